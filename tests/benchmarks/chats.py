"""Measures handoffs and `search` on BEAM's long chats. handoff.py prints the figures.

A chat is a folder with `chat.json` and `probing_questions.json`. Each question names the messages
that answer it, which are its *evidence*.
"""

import json
import re
from collections import Counter
from itertools import cycle

import turnrec

# A model wrote these without knowing how rules are recognised, and nothing was tuned on them.
RULES = [
    "From now on, keep every answer under 100 words.",
    "Please stop using bullet points, I just want normal paragraphs.",
    "no more emojis ok",
    "I'm vegetarian, so don't suggest anything with meat or fish in it.",
    "Can you reply in Spanish for the rest of this chat?",
    "Always show the code first and explain it afterwards.",
    "Quit apologizing every time I correct you.",
    "British spelling throughout, please.",
    "If you're not sure about something, say so instead of guessing.",
    "Going forward, give me all measurements in metric.",
    "I'd rather you asked me before changing anything I didn't mention.",
    "Remember that I'm on Windows and have no admin rights.",
    "Never use em dashes in anything you write for me.",
    "one step at a time, and wait for me to say next",
    "My budget tops out at 500 dollars, so keep that in mind for all your picks.",
    "Talk to me like I'm a total beginner, jargon just loses me.",
    "Whenever you cite a number, tell me where it came from.",
    "You don't need to end each message with a question.",
    "Let's stick to the standard library from here on out.",
    "STOP REWRITING THE WHOLE FILE, just send the lines that changed.",
    "I have a severe nut allergy and every recipe has to be safe for that.",
    "Be blunt with me, I can take it.",
    "When I paste a draft, fix only the grammar and leave my wording alone.",
    "btw I use a screen reader so tables are a no-go",
    "It would help if you put a one-line summary at the top of longer replies.",
    "Don't give me the solutions, only hints, even if I beg.",
    "Dates should be written as YYYY-MM-DD everywhere.",
    "No spoilers past season two, I'm still catching up.",
    "Use they/them when you refer to me.",
    "Any time I make a mistake in French, point it out before you answer.",
    "Skip the disclaimers in future, I know you're not a lawyer.",
    "Plain text only since I'm pasting these straight into emails.",
    "New rule: three options max, and tell me which one you'd pick.",
    "I really don't want to hear about weight loss again, so leave it out.",
    "Assume Eastern time unless I tell you otherwise.",
    "Keep the company name out of everything we write and just say the client.",
]


def message_ids(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [id for each in value for id in message_ids(each)]
    return [value]


def read_chat(folder):
    """The messages as (id, role, text), and each question with the ids of its evidence."""
    batches = json.loads((folder / "chat.json").read_bytes())
    messages = [
        (message["id"], message["role"], re.sub(r"\s*->->.*\Z", "", message["content"]).strip())
        for batch in batches
        for exchange in batch["turns"]
        for message in exchange
    ]
    kinds = json.loads((folder / "probing_questions.json").read_bytes()).values()
    questions = [
        (question["question"], set(message_ids(question.get("source_chat_ids", []))))
        for kind in kinds
        for question in kind
    ]
    return messages, [(text, evidence) for text, evidence in questions if evidence]


def record_of(messages):
    entries, parent = [{"type": "header", "turnrec": "1.0", "id": "chat"}], None
    for id, role, text in messages:
        turn = {"type": "turn", "id": f"t{id}", "parent": parent, "role": role}
        if role == "user":
            turn |= {"author": {"kind": "human"}, "origin": "supplied"}
        else:
            turn |= {"author": {"kind": "model"}, "origin": "generated"}
        entries.append({**turn, "parts": [{"type": "text", "text": text}]})
        parent = turn["id"]
    return turnrec.Record(entries)


def with_rule(messages, rule, number):
    """Puts the rule into one of the user's messages in the middle third: first, last or between."""
    middle = range(len(messages) // 3, 2 * len(messages) // 3)
    indexes = [index for index in middle if messages[index][1] == "user"]
    index = indexes[7 * number % len(indexes)]
    id, role, text = messages[index]
    sentences = re.split(r"(?<=[.!?] )", text + " ")
    sentences.insert((0, len(sentences), len(sentences) // 2)[number % 3], rule + " ")
    return [*messages[:index], (id, role, "".join(sentences).strip()), *messages[index + 1 :]]


def measure(folders, request_text, windows):
    """For each measure, how many questions meet it, and the number of questions.

    `request_text` takes a record and a window, and gives the text that the successor gets.
    """
    met, total, rules = Counter(), 0, cycle(RULES)
    for folder in folders:
        messages, questions = read_chat(folder)
        texts, chat = {id: text for id, _, text in messages}, record_of(messages)
        last_reply = next(text for _, role, text in reversed(messages) if role == "assistant")
        for question, evidence in questions:
            total += 1
            asked, rule = [*messages, ("-new", "user", question)], next(rules)
            for window in windows:
                request = request_text(record_of(asked), window)
                arrived = all(texts[id] in request for id in evidence if id in texts)
                met["All of the evidence arrives whole", window] += arrived
                met["The last reply arrives whole", window] += last_reply in request
                request = request_text(record_of(with_rule(asked, rule, total)), window)
                met["A rule from the middle arrives", window] += rule in request
            hits = {hit.id for hit in turnrec.search(chat, question, limit=10)}
            met["search"] += any(f"t{id}" in hits for id in evidence)
    return met, total
