"""Two writers share a file, against a list that says what it should hold."""

import tempfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import turnrec
from support.seeded import seeded

KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
either = st.integers(0, 1)
texts = st.text(st.characters(codec="utf-8"), max_size=8)


class Writers(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "log.turnrec.jsonl")
        self.writers = [turnrec.Writer(self.path, fsync=False) for _ in range(2)]
        self.entries, self.stored = list(turnrec.read(self.path)), b""
        self.tip, self.contexts, self.calls = None, {None: []}, []

    def teardown(self):
        for writer in self.writers:
            writer.close()
        self.folder.cleanup()

    def node(self, entry, context=None):
        assert entry["parent"] == self.tip
        appended = [*self.contexts[self.tip], entry["id"]]
        self.tip = entry["id"]
        self.contexts[self.tip] = appended if context is None else context
        self.entries.append(entry)

    @rule(who=either, text=texts)
    def user(self, who, text):
        self.node(self.writers[who].user(text))
        assert self.entries[-1]["parts"][0]["text"] == text

    @rule(who=either)
    def call(self, who):
        self.calls.append(f"k{len(self.calls)}")
        part = {"type": "tool_call", "call": self.calls[-1], "name": "look", "arguments": "{}"}
        turn = {"role": "assistant", "author": {"kind": "model"}, "origin": "generated"}
        self.node(self.writers[who].append({"type": "turn", **turn, "parts": [part]}))

    @precondition(lambda self: self.calls)
    @rule(who=either, text=texts, data=st.data())
    def result(self, who, text, data):
        self.node(self.writers[who].result(data.draw(st.sampled_from(self.calls)), text))

    @rule(who=either, dropped=st.integers(0, 3))
    def trim(self, who, dropped):
        context = self.contexts[self.tip][dropped:]
        cut = {"method": "trim", "context": context, "author": {"kind": "harness"}}
        self.node(self.writers[who].append({"type": "compaction", **cut}), context)

    @rule(who=either, data=st.data())
    def rewind(self, who, data):
        self.tip = data.draw(st.sampled_from(list(self.contexts)))
        self.entries.append(self.writers[who].append({"type": "rewind", "parent": self.tip}))

    @rule(who=either)
    def seal(self, who):
        self.entries.append(self.writers[who].seal(sign_with=KEY))
        assert turnrec.verify(self.path, trust=KEY.public_key()).seal == self.entries[-1]["id"]

    @rule(who=either, fault=st.integers(0, 2))
    def refused(self, who, fault):
        writer = self.writers[who]
        attempts = [
            lambda: writer.result("no-such-call", "a"),
            lambda: writer.user("\ud83d"),
            lambda: writer.append({"type": "note", "id": self.entries[-1]["id"], "kind": "a"}),
        ]
        with pytest.raises(turnrec.InvalidRecord):
            attempts[fault]()

    @rule(who=either)
    def reopen(self, who):
        self.writers[who].close()
        self.writers[who] = turnrec.Writer(self.path, fsync=False)

    @rule(who=either)
    def look(self, who):
        assert list(self.writers[who].record) == self.entries

    @invariant()
    def the_file_only_grows_and_holds_what_was_appended(self):
        before, self.stored = self.stored, self.path.read_bytes()
        assert self.stored.startswith(before)
        record = turnrec.read(self.path)
        assert list(record) == self.entries
        assert [item.id for item in record.context().items] == self.contexts[self.tip]


TestWriters = Writers.TestCase
TestWriters.settings = seeded(25, stateful_step_count=20)
