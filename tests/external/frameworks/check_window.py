"""Each framework holds a long conversation through a client with `window`, in each API."""

import asyncio
import json
import re

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import turnrec
from support.applications import (
    APIS,
    CHAT,
    MESSAGES,
    RESPONSES,
    assert_true_to,
    replies,
    text_read,
    user,
)
from support.scripted import THINK

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
every_api = pytest.mark.parametrize("api", APIS, ids=lambda api: api.format)
TURNS, WINDOW, PROMPT = 300, 8000, "You plan trips."
RULE, FACT = "Never suggest a flight.", "The locker code is 4711."
RECORD = "records/trip.turnrec.jsonl"


def forecast(city: str) -> str:
    """The weather in a city."""
    return f"Dry in {city}. " + "A light wind comes from the west. " * 12


def question(n):
    asked = f"What is there to see at stop {n}, and how do I get there from the station?"
    return f"{asked} {RULE}" if n == 20 else asked


def script(n):
    """The replies of turn `n`. The fact is in a tool's result, which the window soon loses."""
    answer = [THINK, f"At stop {n}, see the market. " + "It is a short walk uphill. " * 10]
    if n == TURNS - 1:
        return [[("search_conversation", {"query": "locker code"})], answer]
    if n % 3 == 0:
        return [[THINK, ("forecast", {"city": f"Wien. {FACT}" if n == 3 else f"Town {n}"})], answer]
    return [answer]


def recording(api, **options):
    client = anthropic.AsyncAnthropic() if api is MESSAGES else openai.AsyncOpenAI()
    return turnrec.recording(client, "records", **options)


def talk(server, api, ask):
    async def run():
        for n in range(TURNS):
            server.replies += script(n)
            await ask(question(n))

    server.window = WINDOW
    with turnrec.conversation("trip"):
        asyncio.run(run())
    assert server.refused == []
    sent = list(map(json.dumps, server.requests))
    first = next(n for n, request in enumerate(sent) if RULE in request)
    assert first < 30
    assert all(RULE in request for request in sent[first:])
    assert (FACT in sent[-2], FACT in sent[-1]) == (False, True)
    assert "call search_conversation" in sent[-1]
    record = turnrec.read(RECORD)
    assert_true_to(server.requests, api.format, record, read=text_read)
    assert [e for e in record if e.get("role") == "assistant" and "replaces" not in e] == replies(
        record
    )
    assert 10 < sum(entry["type"] == "compaction" for entry in record) < 80
    assert list(turnrec.audit(turnrec.seal(record)).findings) == []


@every_api
def test_pydantic_ai(api, server):
    client = recording(api, window=WINDOW)
    if api is MESSAGES:
        model = AnthropicModel(api.model, provider=AnthropicProvider(anthropic_client=client))
    else:
        kind = OpenAIChatModel if api is CHAT else OpenAIResponsesModel
        model = kind(api.model, provider=OpenAIProvider(openai_client=client))
    tools, history = [forecast, *turnrec.RecallTools(client)], []
    agent = pydantic_ai.Agent(model, instructions=PROMPT, tools=tools)

    async def ask(text):
        history[:] = (await agent.run(text, message_history=history)).all_messages()

    talk(server, api, ask)


def chat_model(api, client):
    if api is MESSAGES:
        return ChatAnthropic(model=api.model, max_tokens=1000, async_client=client)
    clients = {"root_async_client": client, "async_client": client.chat.completions}
    return ChatOpenAI(model=api.model, use_responses_api=api is RESPONSES, **clients)


def asking(graph):
    config = {"configurable": {"thread_id": "a"}}
    return lambda text: graph.ainvoke({"messages": [user(text)]}, config)


@every_api
def test_langgraph(api, server):
    client = recording(api, window=WINDOW)
    tools, model = [forecast, *turnrec.RecallTools(client)], chat_model(api, client)
    graph = create_agent(model, tools, system_prompt=PROMPT, checkpointer=InMemorySaver())
    talk(server, api, asking(graph))


@pytest.mark.parametrize("api", [CHAT, RESPONSES], ids=lambda api: api.format)
def test_the_agents_sdk(api, server):
    agents.set_default_openai_client(client := recording(api, window=WINDOW))
    agents.set_default_openai_api("responses" if api is RESPONSES else "chat_completions")
    tools = list(map(agents.function_tool, [forecast, *turnrec.RecallTools(client)]))
    agent = agents.Agent("Planner", model=api.model, instructions=PROMPT, tools=tools)
    session = agents.SQLiteSession("a")
    talk(server, api, lambda text: agents.Runner.run(agent, text, session=session))


@every_api
def test_langchains_summaries_have_their_sources(api, server):
    model = chat_model(api, recording(api))
    middleware = SummarizationMiddleware(model, trigger=("messages", 12), keep=("messages", 4))
    graph = create_agent(
        model,
        [forecast],
        system_prompt=PROMPT,
        middleware=[middleware],
        checkpointer=InMemorySaver(),
    )
    prompts = {}

    def answer(request, number):
        if "tools" not in request:
            prompts[gist := f"The gist, number {number}."] = json.dumps(request)
            return [gist]
        if number % 4 == 0:
            return [("forecast", {"city": f"Town {number}"})]
        return [f"See the market, number {number}."]

    async def run():
        for n in range(20):
            await asking(graph)(question(n))

    server.answer = answer
    with turnrec.conversation("trip"):
        asyncio.run(run())
    record = turnrec.read(RECORD)
    assert_true_to(server.requests, api.format, record, read=text_read)
    summaries = [entry for entry in record if entry.get("method") == "summary"]
    assert len(summaries) == len(prompts) > 3
    for summary, (gist, prompt) in zip(summaries, prompts.items(), strict=True):
        assert (summary["inferred"], summary["author"]["model"]) == (True, f"{api.model}-0101")
        assert gist in [part["text"] for part in summary["parts"] if "author" not in part]
        sources = json.dumps([record[id]["parts"] for id in summary["sources"]])
        for marks in r"at stop \d+", r"number \d+", r"Town \d+":
            assert set(re.findall(marks, sources)) == set(re.findall(marks, prompt))
    turns = record.lineage().turns
    assert {turn.fate for turn in turns} <= {"verbatim", "summary", "edited"}
    assert len(turns) > 40
