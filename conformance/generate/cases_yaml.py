"""Section 3: the YAML form."""

import json

from build import chained, header, note, record, redact, reply, spell, text, user
from kit import EMPTY, check, invalid, valid, view

HEAD = 'type: header\nturnrec: "1.0"\nid: r\n'
NOTE = "type: note\nid: n1\nkind: test\n"
AFTER = "---\ntype: note\nid: n2\nkind: test\n"


def reads(name, description, stored, entries, *views):
    views = views or [EMPTY]
    valid(f"yaml-scalars/{name}", description, entries, *views, stored=stored, form="yaml")


def meta_reads(name, description, block, **meta):
    stored = f"{HEAD}---\n{NOTE}meta:\n{block}"
    reads(name, description, stored, record(note(meta=meta)))


def scalars(name, description, pairs):
    block = "  x:\n" + "".join(f"  - {spelled}\n" for spelled, _ in pairs)
    meta_reads(name, description, block, x=[value for _, value in pairs])


def strings(name, description, words):
    scalars(name, description, [(word, word) for word in words.split()])


def rejects(name, description, document, code=None, before="---\n", after=AFTER):
    """The faulty document stands between two sound ones, and starts on line 4."""
    lines = (4, 3 + (before + document).count("\n"))
    invalid(name, description, HEAD + before + document + after, lines, code=code, form="yaml")


def rejects_value(name, description, spelled):
    rejects(name, description, f"{NOTE}meta:\n  x: {spelled}\n")


strings("yes-and-no", "YAML 1.1's booleans are strings.", "no No NO yes Yes on off Off y n Y N")
strings("underscores", "Digits with underscores are strings.", "1_000 1_0.5 0x_1 0o1_0 1_")
strings("base-60", "Numbers with colons are strings.", "1:30 190:20:30 1:30.5")
strings("timestamps", "Dates are strings.", "2026-01-09 2026-01-09T13:50:58Z 2026-1-9t1:02:03.10")
strings("near-numbers", "Near misses of numbers are strings.", "0b11 -0x1 +0o7 0X1F 0O7 0o8 1e . +")
strings("near-words", "Near misses of words are strings.", "tRUE nULL None NaN inf .Nan -.nan")
strings("special-keys", "The signs = and << are strings as values.", "= <<")
strings("other-digits", "Digits outside ASCII are strings.", "\u0661\u0662 \uff11")
scalars("leading-zero", "A leading zero is decimal.", [("010", 10), ("089", 89), ("-007", -7)])
scalars("octal-and-hex", "0o and 0x mark octal and hex.", [("0o10", 8), ("0x1F", 31), ("0xa", 10)])
scalars(
    "floats",
    "A float needs no point, and no sign in its exponent.",
    [("1e3", 1000), ("1E-7", 1e-7), (".5", 0.5), ("-.5", -0.5), ("1.", 1), ("+1.5e1", 15)],
)
scalars(
    "901-digits",
    "One is spelled with 900 zeros.",
    [(f"1{'0' * 900}e-900", 1), (f"{'0' * 900}1", 1)],
)
scalars("largest", "A number is 2^53 - 1.", [("0x1FFFFFFFFFFFFF", 2**53 - 1), ("+12", 12)])
scalars(
    "booleans",
    "True and false have three spellings each.",
    [(s, True) for s in ("true", "True", "TRUE")]
    + [(s, False) for s in ("false", "False", "FALSE")],
)
scalars("nulls", "Null has five spellings.", [(s, None) for s in ("null", "Null", "NULL", "~", "")])
scalars(
    "quoted",
    "A quoted scalar is a string.",
    [('"1"', "1"), ("'true'", "true"), ('"null"', "null"), ("''", ""), ("'it''s \\n'", "it's \\n")],
)
scalars(
    "escapes",
    "Double quotes allow YAML's escapes.",
    [(r'"\0\a\b\t\n\v\f\r\e\ \"\/\\"', '\0\a\b\t\n\v\f\r\x1b "/\\'),
     (r'"\N\_\L\P\xe9\u20ac\U0001F600"', "\x85\xa0\u2028\u2029é€😀")],
)  # fmt: skip
scalars("surrogate-pair", "Two escapes make one character.", [(r'"\ud83d\ude00"', "😀")])
scalars(
    "signs-inside-text",
    "Signs of anchors, tags and comments inside a scalar are text.",
    [(s, s) for s in ("a &b *c !d %e", "a#b", "a:b")] + [('"&a"', "&a"), ("a # b", "a")],
)
for name, character in [("0085", "\x85"), ("2028", "\u2028"), ("2029", "\u2029")]:
    words = f"a {character} b"
    scalars(
        f"u{name}-breaks-no-line",
        f"U+{name} is text in quoted, plain and block scalars, and does not end a comment.",
        [(f'"{words}"', words), (f"'{words}'", words), (words, words),
         (f"|-\n    a{character}b", f"a{character}b"), (f"a # b{character}  - c", "a")],
    )  # fmt: skip
scalars(
    "block-scalars",
    "Block scalars keep, fold and chomp line breaks, and are strings.",
    [("|\n    a\n     b\n", "a\n b\n"), ("|+\n    a\n", "a\n\n"), ("|-\n    12", "12"),
     (">\n    a\n    b\n\n    c", "a b\nc\n"), ("|2-\n      a", "  a")],
)  # fmt: skip
scalars(
    "folded-lines",
    "Plain and quoted scalars fold over lines.",
    [("a\n    b", "a b"), ('"a\n\n    b\\\n    c"', "a\nbc")],
)
scalars(
    "markers-in-block",
    "Indented document markers and directives are text.",
    [("|\n    ---\n    ...\n    %YAML 1.1\n    # a", "---\n...\n%YAML 1.1\n# a\n")],
)
scalars(
    "tabs-as-text",
    "A tab is text in quotes and in a block scalar, and may stand in a comment.",
    [('"a\tb"', "a\tb"), ("'a\tb'", "a\tb"), ("|\n    a\tb\n    \tc", "a\tb\n\tc\n"),
     ("a # \tb", "a")],
)  # fmt: skip
scalars(
    "escaped-controls",
    "Escapes give DEL, C1 controls and noncharacters.",
    [(r'"\x7f\x80\x9f\ufffe\uffff"', "\x7f\x80\x9f\ufffe\uffff")],
)
scalars(
    "flow-over-lines",
    "Brackets and quotes go on in lines that are indented by one more space.",
    [("[a,\n   b\n   ]", ["a", "b"]), ("{a:\n   1}", {"a": 1}), ("'a\n   b'", "a b")],
)
scalars(
    "colons-in-flow",
    "In brackets, a colon makes a pair before a space or after a quoted key, and else is text.",
    [("[a: ]", [{"a": None}]), ("[a: 1]", [{"a": 1}]), ('{"a":1}', {"a": 1}), ("[a:b]", ["a:b"])],
)
KEPT = f"---\n{NOTE}meta:\n  x: |+\n    a\n\n"
reads(
    "kept-breaks-at-the-end",
    "A block scalar keeps its empty line before each marker, and at the end of the file.",
    HEAD + KEPT + KEPT.replace("n1", "n2") + "...\n" + KEPT.replace("n1", "n3"),
    record(*({**note(meta={"x": "a\n\n"}), "id": id} for id in ("n1", "n2", "n3"))),
)
meta_reads(
    "string-keys",
    "Quoted keys are strings, and so are no and a date.",
    '  "<<": 1\n  "1": 2\n  no: 3\n  2026-01-09: 4\n  ? a\n  : 5\n  __proto__: 6\n',
    **{"<<": 1, "1": 2, "no": 3, "2026-01-09": 4, "a": 5, "__proto__": 6},
)
meta_reads(
    "128-levels",
    "Sequences reach level 128.",
    f"  x: {'[' * 126}{']' * 126}\n",
    x=json.loads("[" * 126 + "]" * 126),
)

BLOCK = f"{HEAD}---\n{NOTE}meta:\n  x: |\n    a\n    b\n"
for name, description, stored in [
    ("bom", "The file starts with a byte order mark.", "\ufeff" + BLOCK),
    ("crlf", "Lines end in CRLF, which a block scalar reads as LF.", BLOCK.replace("\n", "\r\n")),
    ("cr", "Lines end in CR, which a block scalar reads as LF.", BLOCK.replace("\n", "\r")),
    ("opening-marker", "The first document starts with a marker.", "# a\n--- # b\n" + BLOCK),
    ("end-markers", "Documents end in markers.", BLOCK.replace("---", "...\n---") + "...\n"),
    ("bare-after-end", "Only an end marker parts two documents.", BLOCK.replace("---", "...")),
    ("empty-documents", "Empty documents are skipped.", f"---\n---\n{BLOCK}---\n\n---\n"),
    (
        "comment-document",
        "A document of comments is skipped.",
        BLOCK.replace("---", "---\n# a\n---"),
    ),
]:
    reads(name, description, stored, record(note(meta={"x": "a\nb\n"})))

TALK = chained(user("u1", text("no"), time="2026-01-09T13:50:58"), reply("a1", usage={"input": 10}))
reads(
    "json-documents",
    "Each document is an entry's JSON, on the line of its marker.",
    "".join(f"--- {spell(entry)}\n" for entry in TALK),
    TALK,
    view("a1", "u1, a1 own"),
)
valid(
    "redaction/yaml",
    "A part of a YAML record is redacted.",
    TALK,
    view("a1", "u1, a1 own"),
    [check("verifier", "redact", {"entries": redact(TALK, "u1/0")},
           units=[{"id": "u1", "part": 0}])],
    stored="".join(f"--- {spell(entry)}\n" for entry in TALK),
    form="yaml",
)  # fmt: skip
reads(
    "same-digests",
    "A chained record in block style has the digests of its JSON Lines form.",
    f"""{HEAD}digest: "{TALK[0]["digest"]}"
---
type: turn
id: u1
parent:
time: 2026-01-09T13:50:58
role: user
author: {{kind: human}}
origin: supplied
parts:
  - type: text
    text: no
    salt: "{TALK[1]["parts"][0]["salt"]}"
digest: "{TALK[1]["digest"]}"
---
type: turn
id: a1
parent: u1
role: assistant
author: {{kind: model, provider: acme, model: alpha, named_by: response}}
origin: generated
usage: {{input: 010}}
parts: [{{type: text, text: Hello., salt: "{TALK[2]["parts"][0]["salt"]}"}}]
digest: "{TALK[2]["digest"]}"
""",
    TALK,
    view("a1", "u1, a1 own"),
)
reads("no-final-lf", "The last line does not end in LF.", HEAD[:-1], [header()])
invalid(
    "yaml-scalars/version-as-number",
    "An unquoted 1.0 is a number, and so no version.",
    HEAD.replace('"', ""),
    (1, 3),
    code="shape",
    form="yaml",
)
rejects("yaml-scalars/id-as-number", "An id is 1e3.", NOTE.replace("n1", "1e3"), "shape")
rejects(
    "yaml-scalars/yes-as-boolean",
    "A member that takes a boolean is yes.",
    "{type: compaction, id: c1, parent: null, method: trim, context: [],\n"
    " author: {kind: harness}, inferred: yes}\n",
    "shape",
)

for name, description, spelled in [
    ("open-quote", "A double quote is not closed.", '"a'),
    ("open-single-quote", "A single quote is not closed.", "'a"),
    ("open-sequence", "A flow sequence is not closed.", "[a, b"),
    ("open-mapping", "A flow mapping is not closed.", "{a: b"),
    ("crossed-brackets", "A brace closes a bracket.", "[a}"),
    ("two-colons", "A line holds two keys.", "a: b"),
    ("unknown-escape", "A string holds an unknown escape.", r'"\q"'),
    ("escape-above-unicode", "An escape gives U+110000.", r'"\U00110000"'),
    ("reserved-sign", "A plain scalar starts with @.", "@a"),
    ("text-after-quote", "Text follows a closing quote.", '"a" b'),
    ("bad-indentation", "A key is indented less than its sibling.", "1\n y: 2"),
    ("tab-indentation", "A key is indented with a tab.", "\n\ty: 2"),
    ("raw-control", "A plain scalar holds U+0001.", "a\x01b"),
    ("raw-del", "A plain scalar holds U+007F.", "a\x7fb"),
    ("raw-c1", "A block scalar holds U+0080.", "|\n    a\x80b"),
    ("c1-in-comment", "A comment holds U+009F.", '"a" # \x9f'),
]:
    rejects_value(f"yaml-syntax/{name}", description, spelled)
rejects("yaml-syntax/json-lines", "Two objects have no marker between them.", "{a: 1}\n{a: 2}\n")

for name, description, spelled in [
    ("core-tag", "A scalar has the tag !!str.", "!!str 1"),
    ("mapping-tag", "A mapping has the tag !!map.", "!!map {a: 1}"),
    ("binary-tag", "A scalar has the tag !!binary.", "!!binary aGk="),
    ("local-tag", "A scalar has a local tag.", "!mine a"),
    ("bare-tag", "A scalar has the tag !.", "! a"),
    ("anchor", "A scalar has an anchor that nothing uses.", "&a 1"),
    ("anchor-on-sequence", "A sequence has an anchor that nothing uses.", "&a [1]"),
    ("anchor-on-key", "A key has an anchor.", "{&a b: 1}"),
    ("alias", "An alias repeats a value.", "[&a 1, *a]"),
    ("alias-without-anchor", "An alias has no anchor.", "*a"),
    ("merge-key", "A plain << is a key.", "\n    <<: {a: 1}"),
    ("integer-key", "A key is an integer.", "{1: a}"),
    ("float-key", "A key is a float.", "{1e3: a}"),
    ("boolean-key", "A key is a boolean.", "{true: a}"),
    ("null-key", "A key is null.", "{~: a}"),
    ("sequence-key", "A key is a sequence.", "{[a]: b}"),
    ("mapping-key", "A key is a mapping.", "\n    ? {a: b}\n    : c"),
]:
    rejects_value(f"yaml-subset/{name}", description, spelled)
for name, directive in [
    ("yaml-1.2", "%YAML 1.2"),
    ("yaml-1.1", "%YAML 1.1"),
    ("tag", "%TAG !e! tag:example.com,2026:"),
    ("reserved", "%OTHER a"),
]:
    invalid(
        f"yaml-subset/{name}-directive",
        f"The file starts with {directive}.",
        f"{directive}\n---\n{HEAD}{AFTER}",
        (1, 5),
        form="yaml",
    )
rejects(
    "yaml-subset/later-directive",
    "The second document has a directive.",
    NOTE,
    before="...\n%YAML 1.2\n---\n",
)

rejects_value("utf8/yaml", "A YAML scalar holds a Latin-1 letter.", "caf\udce9")
rejects_value("utf8/yaml-comment", "A YAML comment holds the byte FF.", "a # \udcff")
rejects("entry-object/yaml-sequence", "A document is a sequence.", "- a\n")
rejects("entry-object/yaml-null", "A document is the word null, which is not nothing.", "null\n")
rejects("entry-object/yaml-empty-string", "A document is an empty string.", '""\n')
rejects("duplicate-key/yaml-block", "A block mapping has a key twice.", NOTE + "id: n3\n")
rejects_value("duplicate-key/yaml-quoted", "A key stands plain and quoted.", r'{a: 1, "\x61": 2}')
rejects_value("lone-surrogate/yaml", "A YAML escape gives a high surrogate.", r'"\ud83d"')
rejects_value("lone-surrogate/yaml-key", "A YAML key is a low surrogate.", r'{"\ude00": 1}')
for name, spelled in [
    ("infinity", ".inf"),
    ("minus-infinity", "-.INF"),
    ("nan", ".nan"),
    ("two-to-the-53", "9007199254740992"),
    ("hexadecimal", "0x20000000000000"),
    ("overflow", "1e400"),
]:
    rejects_value(f"number-range/yaml-{name}", f"A YAML number is {spelled}.", spelled)
rejects_value("limit-depth/yaml-flow", "Flow sequences reach level 129.", "[" * 127 + "]" * 127)
rejects_value(
    "limit-depth/yaml-block", "Block sequences reach level 129.", "\n  " + "- " * 127 + "a"
)
rejects("id-unique/yaml", "A YAML entry has the header's id.", NOTE.replace("n1", "r"))
for name, ending in [("cr", "\r"), ("crlf", "\r\n")]:
    invalid(
        f"yaml-syntax/lines-end-in-{name}",
        f"Lines end in {name.upper()}, and the third document has an open quote.",
        f'{HEAD}---\n{NOTE}{AFTER}meta: "a\n'.replace("\n", ending),
        (8, 12),
        form="yaml",
    )
# The byte FF spares a parser the 64 MiB: `utf8` comes first only if the size is allowed.
FILLED = HEAD + "# \udcff<REPEAT>\n"
ROOM = 64 * 2**20 - len(FILLED.replace("<REPEAT>", ""))
invalid(
    "limit-size/yaml-what-does-not-count",
    "Without its byte order mark, its CRs and the next marker, a document with the byte FF fits.",
    "\ufeff" + (FILLED + AFTER).replace("\n", "\r\n"),
    (1, 4),
    code="utf8",
    form="yaml",
    repeat=("a", ROOM),
)
invalid(
    "limit-size/yaml-what-counts",
    "With both markers and the end of its unbroken last line, a document is one byte too large.",
    f"---\n{FILLED}...",
    (1, 6),
    form="yaml",
    repeat=("a", ROOM - len("---\n...\n") + 1),
)
invalid(
    "limit-size/yaml",
    "A YAML document has a scalar of 64 MiB.",
    f"{HEAD}---\n{NOTE}meta:\n  x: <REPEAT>\n",
    (4, 9),
    form="yaml",
    repeat=("a", 64 * 2**20),
)
invalid("header-first/yaml-only-comments", "A YAML file has no entry.", "# a\n", 1, form="yaml")
for name, what, spelled in [("syntax", "an open quote", '"a'), ("utf8", "the byte FF", "\udcff")]:
    rejects(
        f"first-problem/yaml-shape-before-later-{name}",
        f"A document has an unknown member, and the next one {what}.",
        NOTE + "colour: red\n",
        "shape",
        after=f"{AFTER}meta: {{x: {spelled}}}\n",
    )
invalid(
    "version-major/yaml",
    "A YAML header has version 2.0.",
    HEAD.replace("1", "2"),
    (1, 3),
    form="yaml",
)
