import json

import jsonschema
import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

import turnrec
from support.records import HEADER, MODEL, chat, jsonl, sealed, summary, text, turn
from support.seeded import scaled
from turnrec._core import shape, values
from turnrec._core.digests import entry_digest

KEYS = st.text(st.sampled_from('a1"\\\x00\x7fé\u2028\ud7ff\ue000\uff5e\U0001f600'), max_size=3)
NUMBERS = st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(-(2**53) + 1, 2**53 - 1)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
# JSON as text, where duplicate keys, odd escapes and odd numbers can be written.
STRINGS = st.lists(
    st.sampled_from(["a", "\\u0061", '\\"', "\\u0022", "\\\\", "u0022", "\\ud83d", "\\ude00", "é"]),
    max_size=3,
).map(lambda pieces: '"' + "".join(pieces) + '"')
LITERALS = st.sampled_from(
    ["1", "-0", "1.0", "1e400", "1e-400", "9007199254740991", "9007199254740992", "NaN", "01"]
) | st.sampled_from(
    ["9007199254740991.4", "1" + "0" * 25, "null", "true", "0.1", "[" * 129 + "]" * 129]
)
TEXTS = st.recursive(
    STRINGS | LITERALS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda each: "[" + ",".join(each) + "]")
        | st.lists(
            st.tuples(STRINGS, st.sampled_from([":", ": "]), inner).map("".join), max_size=3
        ).map(lambda each: "{" + ",".join(each) + "}")
    ),
    max_leaves=8,
)
seeded = settings(max_examples=scaled(400), derandomize=True, deadline=None)


# Each canonical form is worked out from the text of RFC 8785, section 3.2.
VECTORS = {
    "white space goes": (' { "b" :\t[ 1 ,\r\n 2 ] , "a" : { } } ', '{"a":{},"b":[1,2]}'),
    "literals": ("[null, true, false, []]", "[null,true,false,[]]"),
    "lists keep their order, and objects in them are sorted": (
        '[3, {"y": {"n": 1, "m": 2}, "x": 0}, 1]',
        '[3,{"x":0,"y":{"m":2,"n":1}},1]',
    ),
    "keys sort as text, with no locale": (
        '{"b":0, "\u00e4":0, "ab":0, "a":0, "Z":0, "9":0, "10":0, "":0}',
        '{"":0,"10":0,"9":0,"Z":0,"a":0,"ab":0,"b":0,"\u00e4":0}',
    ),
    "keys sort by UTF-16 code units": (
        '{"\uff21":1, "\U0001f682":2, "\ud7ff":3}',
        '{"\ud7ff":3,"\U0001f682":2,"\uff21":1}',
    ),
    "keys sort before they are escaped": (r'{"A":1, "\"":2, "\t":3}', r'{"\t":3,"\"":2,"A":1}'),
    "short escapes": (r'"\u0008\u0009\u000A\u000C\u000D\u0022\u005C"', r'"\b\t\n\f\r\"\\"'),
    "other controls are in lower case": (r'"\u0000\u000B\u001F"', r'"\u0000\u000b\u001f"'),
    "nothing else is escaped": (r'"\/\u007f\u2028\ud83d\ude82"', '"/\x7f\u2028\U0001f682"'),
    "text is not normalised": (r'["e\u0301", "\u00e9"]', '["e\u0301","\u00e9"]'),
    "whole numbers have no point": ("[7.0, 7e2, 0.7E+1, -0.0, -0]", "[7,700,7,0,0]"),
    "fractions take the fewest digits": (
        "[2.500, 0.10000000000000001, 0.30000000000000004]",
        "[2.5,0.1,0.30000000000000004]",
    ),
    "an exponent starts below 1e-6": ("[1e-6, 0.00000099, 5E-324]", "[0.000001,9.9e-7,5e-324]"),
    "the largest safe numbers": (
        "[9007199254740991, -9.007199254740991e15]",
        "[9007199254740991,-9007199254740991]",
    ),
}


@pytest.mark.parametrize("name", VECTORS)
def test_the_canonical_form_is_rfc_8785s(name):
    source, expected = VECTORS[name]
    assert values.canonical(values.parse(source.encode())) == expected.encode()


def test_the_rfcs_own_vectors(corpus):
    inputs = sorted((corpus / "jcs" / "input").iterdir())
    assert len(inputs) == 6
    for path in inputs:
        expected = (corpus / "jcs" / "output" / path.name).read_bytes()
        assert values.canonical(json.loads(path.read_bytes())) == expected, path.name


@seeded
@given(VALUES)
@example({"\uff5e": 1, "\U0001f600": 2})
@example([1e-7, 1.0, -0.0])
def test_the_fast_and_exact_canonical_forms_agree(value):
    assert values.canonical(value) == rfc8785.dumps(value)


@seeded
@given(TEXTS)
@example('{"a":1,"a":"\\u0022\\u0022"}')
@example('{"a":"\\\\u0022","\\u0061":1}')
def test_the_fast_and_exact_parsers_agree(source):
    def fast(raw):
        value = values.parse(raw)
        if not values.sortable(value):
            values.check_values(value)
        return value

    def outcome(parse):
        try:
            return rfc8785.dumps(parse(source.encode()))
        except turnrec.InvalidRecord as error:
            return error.problems

    assert outcome(fast) == outcome(values.parse_exactly)


@seeded
@given(
    st.dictionaries(KEYS, VALUES, max_size=3), st.text(), st.sampled_from([3, 3.0]), st.booleans()
)
def test_the_checker_accepts_the_digests_of_the_exact_route(meta, words, count, later):
    salt = {"salt": "0" * 32}
    header = {**HEADER, "turnrec": "1.1" if later else "1.0"}
    entry = turn("t", None, parts=[text(words) | salt], meta=meta | salt, usage={"input": count})
    if later:
        entry["parts"][0]["more"] = meta
    header["digest"] = entry_digest(header, "", rfc8785.dumps)
    entry["digest"] = entry_digest(entry, header["digest"], rfc8785.dumps)
    assert turnrec.validate([header, entry]) == []


CALL = {"type": "tool_call", "call": "k", "name": "f", "arguments": "{}", "author": MODEL}
RESULT = {"type": "tool_result", "content": [text("a"), {"type": "file", "data": "AA=="}]}
ENTRIES = [
    *sealed([*chat(1), turn("a", "t1", "assistant", [CALL, RESULT], usage={"input": 1})]),
    *turnrec.redact(sealed(chat(1)), entries="t1"),
    summary("c", None, ["c"], []),
    {"type": "handoff", "id": "h", "parent": None, "to": {"model": "m"}, "context": ["a", "b"]},
]


@seeded
@given(st.data(), st.booleans())
def test_the_fast_and_reference_schema_engines_agree(data, later):
    entry = json.loads(json.dumps(data.draw(st.sampled_from(ENTRIES))))
    _, holder = data.draw(
        st.sampled_from([p for p in values.walk(entry) if isinstance(p[1], dict)])
    )
    name = data.draw(st.sampled_from([*holder, "redacted", "uri", "call", "key", "extra"]))
    if data.draw(st.booleans()):
        holder.pop(name, None)
    else:
        holder[name] = data.draw(VALUES | st.sampled_from(["a\n", "gap", "model", "0" * 64, 2.0]))
    valid = jsonschema.Draft202012Validator(shape.schema(later)).is_valid(entry)
    assert shape.matcher(later)(entry) == valid
    assert (shape.explain(entry, later) == []) == valid


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (float("nan"), "number-range"),
        (2**53, "number-range"),
        ("\ud83d", "lone-surrogate"),
        (b"bytes", "json-syntax"),
        ({1: "a"}, "json-syntax"),
    ],
)
def test_a_python_value_that_json_cannot_hold_is_refused_and_not_coerced(value, code):
    (found,) = turnrec.validate([{**HEADER, "meta": {"a": value}}])
    assert (found.code, found.line, found.pointer) == (code, 1, "/meta/a")


def test_a_value_that_holds_itself_is_refused():
    loop = {}
    loop["again"] = loop
    assert turnrec.validate([{**HEADER, "meta": loop}])[0].code == "limit-depth"


def test_a_duplicate_key_is_located(run):
    line = jsonl([HEADER]).replace(b"}", b', "meta": {"a/b": [{"k": 1, "k": 2}]}}')
    report = json.loads(run("validate", "-", "--json", input=line).stdout)
    assert report["problems"][0]["pointer"] == "/meta/a~1b/0/k"
