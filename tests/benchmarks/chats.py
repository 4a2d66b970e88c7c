"""Measures handoffs and `search` on BEAM's long chats. handoff.py prints the figures.

A chat is a folder with `chat.json` and `probing_questions.json`. Each question names the messages
that answer it, which are its *evidence*.
"""

import json
import re
from collections import Counter
from itertools import cycle

import turnrec

# They are worded in many ways, and the last two have none of the usual words of a rule.
RULES = [
    "Never suggest anything that costs more than 40 euros.",
    "From now on, give all temperatures in kelvin.",
    "Please don't mention my brother Odell in any draft.",
    "By the way, I want every list that you write to be in alphabetical order.",
    "One more thing: you must not recommend any product made by Zentrix.",
    "Always end your replies with a one-line summary.",
    "Use British spelling in everything you write for me.",
    "Keep your answers under 150 words.",
    "I can't stand emojis, so leave them out.",
    "Call me Captain.",
    "Tuesdays are off limits for meetings.",
    "Metric units suit me better.",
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
