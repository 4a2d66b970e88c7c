"""Streams, several runs, and each framework's own way to shorten a history, in each API."""

import asyncio
from pathlib import Path

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from agents.extensions.handoff_filters import remove_all_tools
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import turnrec
from support.applications import APIS, CHAT, MESSAGES, RESPONSES, assert_true_to, replies, user
from support.scripted import THINK

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
every_api = pytest.mark.parametrize("api", APIS, ids=lambda api: api.format)
QUESTIONS = ["Rain?", "And the train?", "And back?", "Thanks."]
WORK = [THINK, "Looking.", ("forecast", {"city": "Wien"}), ("forecast", {"city": "Graz"})]


def forecast(city: str) -> str:
    """The weather in a city."""
    return f"Dry in {city}."


def recording(api):
    client = anthropic.AsyncAnthropic() if api is MESSAGES else openai.AsyncOpenAI()
    return turnrec.recording(client, "records")


def checked(server, api):
    """The records. No reply is stored twice, or has lost its author to a copy."""
    records = [turnrec.read(path) for path in Path("records").iterdir()]
    assert_true_to(server.requests, api.format, *records)
    for record in records:
        spoken = [e for e in record if e.get("role") == "assistant" and "replaces" not in e]
        assert spoken == replies(record)
    return sorted(records, key=len, reverse=True)


def trims(record):
    return sum(entry.get("method") == "trim" for entry in record)


@every_api
def test_pydantic_ai_streams_and_keeps_its_last_run(api, server):
    if api is MESSAGES:
        provider = AnthropicProvider(anthropic_client=recording(api))
        model = AnthropicModel(api.model, provider=provider)
    else:
        kind = OpenAIChatModel if api is CHAT else OpenAIResponsesModel
        model = kind(api.model, provider=OpenAIProvider(openai_client=recording(api)))
    agent = pydantic_ai.Agent(model, instructions="You plan trips.", tools=[forecast])

    async def listen(context, events):
        async for _ in events:
            pass

    async def talk():
        history = []
        for question in QUESTIONS:
            run = await agent.run(question, message_history=history, event_stream_handler=listen)
            history = run.new_messages()

    server.replies.append(WORK)
    asyncio.run(talk())
    (record,) = checked(server, api)
    assert all(request["stream"] for request in server.requests)
    assert trims(record) == 2


def chat_model(api):
    client = recording(api)
    if api is MESSAGES:
        return ChatAnthropic(model=api.model, async_client=client)
    clients = {"root_async_client": client, "async_client": client.chat.completions}
    return ChatOpenAI(model=api.model, use_responses_api=api is RESPONSES, **clients)


async def stream_through(graph, thread):
    for question in QUESTIONS:
        asked, config = {"messages": [user(question)]}, {"configurable": {"thread_id": thread}}
        assert [each async for each in graph.astream(asked, config, stream_mode="messages")]


@every_api
def test_langgraph_streams_two_threads_at_once(api, server):
    model = chat_model(api).bind_tools([forecast])

    async def ask(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(ask).add_node(ToolNode([forecast]))
    graph.add_edge(START, "ask").add_conditional_edges("ask", tools_condition)
    graph = graph.add_edge("tools", "ask").compile(InMemorySaver())

    async def talk():
        await asyncio.gather(stream_through(graph, "a"), stream_through(graph, "b"))

    server.replies.append(WORK)
    asyncio.run(talk())
    assert [len(replies(record)) for record in checked(server, api)] == [5, 4]


@every_api
def test_langchain_summarises(api, server):
    model = chat_model(api)
    summaries = SummarizationMiddleware(model, trigger=("messages", 8), keep=("messages", 3))
    graph = create_agent(model, [forecast], middleware=[summaries], checkpointer=InMemorySaver())
    server.replies.append(WORK)
    asyncio.run(stream_through(graph, "a"))
    record, summariser = checked(server, api)
    assert (len(replies(record)), trims(record), len(replies(summariser))) == (5, 1, 1)


@pytest.mark.parametrize("api", [CHAT, RESPONSES], ids=lambda api: api.format)
def test_the_agents_sdk_streams_and_hands_off_with_a_filter(api, server):
    agents.set_default_openai_client(recording(api))
    agents.set_default_openai_api("responses" if api is RESPONSES else "chat_completions")
    booker = agents.Agent("Booker", model=api.model, instructions="You book trains.")
    planner = agents.Agent(
        "Planner",
        model=api.model,
        instructions="You plan trips.",
        tools=[agents.function_tool(forecast)],
        handoffs=[agents.handoff(booker, input_filter=remove_all_tools)],
    )
    session = agents.SQLiteSession("a")

    async def talk():
        for question in QUESTIONS:
            run = agents.Runner.run_streamed(planner, question, session=session)
            assert [event async for event in run.stream_events()]

    server.replies += [WORK, ["It is dry."], [("transfer_to_booker", {})]]
    asyncio.run(talk())
    (record,) = checked(server, api)
    assert "You book trains." in str(server.requests[3])
    assert trims(record) == 2
