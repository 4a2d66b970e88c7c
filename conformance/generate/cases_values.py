"""Sections 2 and 3: bytes, JSON, numbers, limits and lines."""

# The tables have one case a row.
# ruff: noqa: E501

import gzip
import io
import json

from build import Spelled, chained, handoff, header, jsonl, note, record, reply, spell, text, user
from kit import EMPTY, invalid, valid, view

BOM = "\ufeff"
HEAD, U1, A1 = map(spell, record(user("u1"), reply("a1")))
U1_ONLY, BOTH = view("u1", "u1"), view("a1", "u1, a1 own")


def holding(spelled):
    return record(note(meta={"x": Spelled(spelled)}))


def raw(data):
    return data.decode("utf-8", "surrogateescape")


for name, what, data in [
    ("latin-1", "a Latin-1 letter", b"caf\xe9"),
    ("lone-continuation", "a continuation byte alone", b"\x80"),
    ("cut-sequence", "the first two bytes of three", b"\xe2\x82"),
    ("overlong-2", "a slash in two bytes", b"\xc0\xaf"),
    ("overlong-3", "a slash in three bytes", b"\xe0\x80\xaf"),
    ("overlong-nul", "U+0000 in two bytes", b"\xc0\x80"),
    ("encoded-surrogate", "the three bytes of U+D800", b"\xed\xa0\x80"),
    ("cesu-8", "a surrogate pair in six bytes", b"\xed\xa0\xbd\xed\xb8\x80"),
    ("above-unicode", "the four bytes of U+110000", b"\xf4\x90\x80\x80"),
    ("byte-ff", "the byte FF", b"\xff"),
]:
    invalid(f"utf8/{name}", f"A string holds {what}.", holding(f'"{raw(data)}"'))
invalid("utf8/in-key", "A key holds the byte FF.", holding('{"\udcff":1}'))
invalid("utf8/utf-16", "The file is UTF-16.", (BOM + HEAD).encode("utf-16-le"), 1)
invalid("utf8/cut-bom", "The file starts with half a byte order mark.", "\udcef\udcbb" + HEAD, 1)
with gzip.GzipFile(fileobj=(PACKED := io.BytesIO()), mode="wb", compresslevel=0, mtime=0) as file:
    file.write(f"{HEAD}\n".encode())
invalid("utf8/gzip", "The bytes are gzip data, which no adapter unpacks.", PACKED.getvalue(), 1)
for place in range(3):
    near = bytes(byte ^ (0x80 if n == place else 0) for n, byte in enumerate(BOM.encode()))
    description = f"Byte {place + 1} of the byte order mark is wrong."
    invalid(f"utf8/near-bom-{place + 1}", description, near + HEAD.encode(), 1)
valid(
    "utf8/every-length",
    "A text holds the first and last character of each UTF-8 length, and U+FFFD.",
    chained(user("u1", text("\x7f\x80\u07ff\u0800\ud7ff\ue000\ufffd\U00010000\U0010ffff"))),
    U1_ONLY,
)

for name, spelled in [
    ("array", "[]"),
    ("string", '"turn"'),
    ("number", "1"),
    ("null", "null"),
    ("boolean", "false"),
]:
    invalid(f"entry-object/{name}", f"A line is {spelled}.", record(Spelled(spelled)))
invalid("entry-object/record-in-array", "The file is one array of entries.", [record(user("u1"))])

for name, description, spelled in [
    ("in-meta", "An object in meta has a key twice.", '{"a":1,"a":2}'),
    ("same-value", "A key stands twice with one value.", '{"a":1,"a":1}'),
    ("apart", "Other keys stand between the two.", '{"a":1,"b":{"c":2},"a":3}'),
    ("in-array", "An object inside arrays has a key twice.", '[[{"a":1,"a":2}]]'),
    ("escaped", "One of the two keys is an escape.", r'{"a":1,"\u0061":2}'),
    ("escaped-pair", "One of the two keys is a surrogate pair.", r'{"😀":1,"\ud83d\ude00":2}'),
    ("escaped-slash", "One of the two keys is an escaped slash.", r'{"/":1,"\/":2}'),
    ("empty-key", "The empty key stands twice.", '{"":1,"":2}'),
    ("null-first", "The first of the two values is null.", '{"a":null,"a":1}'),
    ("proto", "The key __proto__ stands twice.", '{"__proto__":1,"__proto__":2}'),
    ("escaped-quote", "One escaped quote stands beside it.", r'{"a":1,"a":2,"b":"\u0022"}'),
    ("space-before-colon", "A space follows the second key.", '{"a":1,"a" :2}'),
    ("tab-before-colon", "A tab follows the second key.", '{"a":1,"a"\t:2}'),
    ("ends-in-backslash", "The key ends in an escaped backslash.", r'{"a\\":1,"a\u005c":2}'),
    ("escaped-quotes", "Two escaped quotes stand beside it.", r'{"a":1,"a":2,"b":"\u0022\u0022"}'),
    ("after-backslash", "A string before it ends in a backslash.", r'{"a":"\\","a" :":"}'),
]:
    invalid(f"duplicate-key/{name}", description, holding(spelled))
invalid("duplicate-key/entry-id", "A turn has two ids.", record(Spelled(U1[:-1] + ',"id":"u2"}')))
invalid(
    "duplicate-key/part-text",
    "A part has two texts.",
    record(user("u1", Spelled('{"type":"text","text":"Yes.","text":"No."}'))),
)
valid(
    "duplicate-key/near-misses",
    "Keys differ only in case or normal form, or stand in different objects or in a string.",
    chained(note(meta={"a": {"a": 1}, "A": [{"a": 1}], "é": 1, "e\u0301": '{"a":1,"a":2}'})),
    EMPTY,
)
valid(
    "duplicate-key/object-built-ins",
    "Keys have the names of JavaScript's built-in members.",
    chained(note(meta={"__proto__": {"a": 1}, "constructor": 1, "toJSON": 2, "length": 3})),
    EMPTY,
)

for name, description, spelled in [
    ("high", "A string is a high surrogate.", r'"\ud83d"'),
    ("low", "A string is a low surrogate.", r'"\ude00"'),
    ("capitals", "A surrogate is spelled in capitals.", r'"\uDBFF"'),
    ("reversed", "The low half stands before the high half.", r'"\ude00\ud83d"'),
    ("two-highs", "A high half stands before a whole pair.", r'"\ud83d\ud83d\ude00"'),
    ("high-then-escape", "Another escape follows the high half.", r'"\ud83d\u0041"'),
    ("apart", "A letter stands between the halves.", r'"\ud83dx\ude00"'),
    ("two-strings", "The halves are in two strings.", r'["\ud83d","\ude00"]'),
    ("after-backslash", "What looks like the high half is plain text.", r'"\\ud83d\ude00"'),
    ("in-key", "A key is a high surrogate.", r'{"\ud83d":1}'),
]:
    invalid(f"lone-surrogate/{name}", description, holding(spelled))
for name, description, spelled, value in [
    ("pair", "Two escapes make one character.", r'"\ud83d\uDE00"', "😀"),
    ("not-an-escape", "An escaped backslash stands before ud83d.", r'"\\ud83d"', r"\ud83d"),
    ("nul-character", "A text holds U+0000.", r'"a\u0000b"', "a\0b"),
    ("noncharacters", "A text holds noncharacters.", '"\\uffff\ufffe\ufdd0"', "\uffff\ufffe\ufdd0"),
]:
    entries = chained(user("u1", text(Spelled(spelled, value))))
    valid(f"lone-surrogate/{name}", description, entries, U1_ONLY)

for name, spelled in [
    ("two-to-the-53", "9007199254740992"),
    ("minus-two-to-the-53", "-9007199254740992"),
    ("odd-above", "9007199254740993"),
    ("rounds-up", "9007199254740991.5"),
    ("with-fraction", "9007199254740992.0"),
    ("exponent", "1e16"),
    ("above-64-bits", "18446744073709551616"),
    ("large-double", "1.5e300"),
    ("overflow", "1e400"),
    ("negative-overflow", "-1E+400"),
    ("huge-exponent", "1e99999999999999999999"),
]:
    invalid(f"number-range/{name}", f"A number is {spelled}.", holding(spelled))
invalid(
    "number-range/5000-digits",
    "A number has 5,000 digits.",
    holding("<REPEAT>"),
    repeat=("9", 5000),
)
invalid(
    "number-range/901-digits-above",
    "10^16 is spelled with 900 zeros.",
    holding(f"1{'0' * 900}e-884"),
)
invalid(
    "number-range/in-budget",
    "A window is 2^53.",
    record(handoff("h1", "", budget={"window": 2**53, "used": 0, "reserve": 0})),
)
invalid(
    "number-range/in-usage",
    "A token count is 2^53.",
    record(reply("a1", usage={"input": 2**53})),
)
for name, description, pairs in [
    ("largest", "Numbers are 2^53 - 1 in size.", [("9007199254740991", 2**53 - 1), ("-9.007199254740991e15", 1 - 2**53)]),
    ("rounds-down", "A number above the limit rounds down to it.", [("9007199254740991.4", 2**53 - 1)]),
    ("spellings-of-one", "One is spelled in five ways.", [(s, 1) for s in ("1.0", "1e0", "10E-1", "0.1e+1", "1.00000000000000000001")]),
    ("zeros", "Negative zero and underflow are zero.", [(s, 0) for s in ("-0", "-0.0", "1e-400", "0e999")]),
    ("smallest", "Numbers are subnormal.", [("4.9e-324", 5e-324), ("2.2250738585072011e-308", 2.225073858507201e-308)]),
    ("ties-to-even", "Numbers lie half way between two doubles.", [("4503599627370496.5", 2**52), ("4503599627370497.5", 2**52 + 2)]),
    ("901-digits", "One is spelled with 900 zeros before or after the point.", [(f"1{'0' * 900}e-900", 1), (f"0.{'0' * 899}1e900", 1)]),
    ("tie-broken-late", "The 900th digit after the point breaks a tie.", [(f"4503599627370496.5{'0' * 898}1", 2**52 + 1)]),
    ("long-exponent", "An exponent has thirty leading zeros, or twenty digits.", [(f"1e{'0' * 30}1", 10), ("0e" + "9" * 20, 0), ("1e-" + "9" * 20, 0)]),
]:  # fmt: skip
    entries = chained(note(meta={"x": [Spelled(*pair) for pair in pairs]}))
    valid(f"number-range/{name}", description, entries, EMPTY)
valid(
    "number-range/whole-count",
    "Token counts are whole numbers spelled 12.0, 1e2 and -0.",
    chained(
        reply(
            "a1",
            usage={
                "input": Spelled("12.0", 12),
                "output": Spelled("1e2", 100),
                "reasoning": Spelled("-0", 0),
            },
        )
    ),
    view("a1", "a1 own"),
)
valid(
    "number-range/whole-budget",
    "A budget's counts are whole numbers spelled 100.0, 6e1 and -0.0.",
    chained(
        handoff("h1", "", budget={"window": 100.0, "used": Spelled("6e1", 60), "reserve": -0.0})
    ),
    view("h1", ""),
)
valid(
    "number-range/digits-in-string",
    "A string holds a number that is out of range.",
    chained(note(meta={"x": "9007199254740993", "1e400": ":1e400,"})),
    EMPTY,
)

SIZE = 64 * 2**20
BIG_HEAD = spell(header(meta={"x": "<REPEAT>"}))
ROOM = SIZE - len(BIG_HEAD.replace("<REPEAT>", ""))
valid(
    "limit-size/at-limit",
    "A line has exactly 64 MiB, between a byte order mark and CRLF.",
    None,
    EMPTY,
    stored=f"{BOM}{BIG_HEAD}\r\n",
    repeat=("a", ROOM),
)
invalid("limit-size/one-over", "A line has one byte too many.", BIG_HEAD, 1, repeat=("a", ROOM + 1))
invalid(
    "limit-size/second-cr",
    "A line of 64 MiB ends in two CRs, and one of them counts.",
    BIG_HEAD + "\r\r\n",
    1,
    repeat=("a", ROOM),
)
invalid(
    "limit-size/bytes-not-characters",
    "A line of two-byte characters is over the limit in bytes only.",
    BIG_HEAD + "\n",
    1,
    repeat=("é", ROOM // 2 + 1),
)
invalid(
    "limit-size/blank-line",
    "A blank line has one byte too many.",
    f"{HEAD}\n<REPEAT>\n{U1}\n",
    2,
    repeat=(" ", SIZE + 1),
)
invalid(
    "first-problem/size-before-utf8",
    "A line is too long, and starts with the byte FF.",
    f"{HEAD}\n\udcff<REPEAT>\n",
    2,
    code="limit-size",
    repeat=("a", SIZE),
)

# The entry is level 1 and its meta level 2.
for name, opening, closing in [("arrays", "[", "]"), ("objects", '{"a":', "}")]:
    deepest = opening * 126 + "0" + closing * 126
    entries = chained(note(meta={"x": json.loads(deepest)}))
    valid(f"limit-depth/128-{name}", f"Nested {name} reach level 128.", entries, EMPTY)
    over = holding(opening + deepest + closing)
    invalid(f"limit-depth/129-{name}", f"Nested {name} reach level 129.", over)
valid(
    "limit-depth/128-every-scalar",
    "The array at level 128 holds every kind of scalar, which is no level of its own.",
    chained(note(meta={"x": json.loads("[" * 126 + 'null,true,0.5,"a"' + "]" * 126)})),
    EMPTY,
)
invalid("limit-depth/empty-at-129", "Level 129 is an empty array.", holding("[" * 127 + "]" * 127))
invalid(
    "limit-depth/20000-arrays",
    "Arrays nest deep enough to exhaust a call stack.",
    holding("[" * 20000 + "]" * 20000),
)
valid(
    "limit-depth/wide-and-quoted",
    "Two hundred arrays stand side by side, and two hundred brackets in a string.",
    record(note(meta={"x": [[]] * 200, "y": '"' + "[" * 200})),
    EMPTY,
)

# The note, its type, id, kind and meta, the array and its last element are seven values.
valid(
    "limit-values/at-limit",
    "An entry has exactly 1,000,000 values, of which some are empty and one holds commas.",
    holding(r'[<REPEAT>[],{},[ ],"\",[{",0]'),
    EMPTY,
    repeat=("0,", 1_000_000 - 11),
)
invalid(
    "limit-values/one-over",
    "An entry has 1,000,001 values.",
    holding("[<REPEAT>0]"),
    repeat=("0,", 1_000_000 - 6),
)
invalid(
    "limit-values/every-kind-counts",
    "An entry of every kind of value has a few too many.",
    holding('[<REPEAT>{"a":[]}]'),
    repeat=('[],{},null,true,"",[0,0,0],', (1_000_001 - 8) // 9 + 1),
)

for name, description, stored in [
    ("crlf", "Lines end in CRLF.", f"{HEAD}\r\n{U1}\r\n{A1}\r\n"),
    ("bom", "The file starts with a byte order mark.", f"{BOM}{HEAD}\n{U1}\n{A1}\n"),
    ("bom-then-blank", "The byte order mark has a line to itself.", f"{BOM}\n{HEAD}\n{U1}\n{A1}"),
    ("no-final-lf", "The last line does not end in LF.", f"{HEAD}\n{U1}\n{A1}"),
    ("final-cr", "The file ends in CR.", f"{HEAD}\n{U1}\n{A1}\r"),
    ("blank-lines", "Blank lines stand all about.", f"\n \t\n{HEAD}\n\r\r\n{U1}\n\n{A1}\n\n \r"),
    ("padded", "Spaces, tabs and CRs surround entries.", f" \t{HEAD} \n\r{U1}\t\r \n{A1}\n"),
    ("cr-between-tokens", "A CR stands inside an entry.", f"{HEAD}\n{{\r{U1[1:]}\n{A1}\n"),
]:
    valid(f"lines/{name}", description, None, BOTH, stored=stored)
for name, character in [("2028", "\u2028"), ("2029", "\u2029"), ("0085", "\x85"), ("feff", BOM)]:
    entries = chained(user("u1", text(f"{character}a{character}b")))
    valid(f"lines/u{name}-in-text", f"A text holds U+{name.upper()} unescaped.", entries, U1_ONLY)
valid(
    "lines/long-record",
    "A path is 1,500 nodes long.",
    record(user("u1"), *(handoff(str(n), "", to={}) for n in range(1498)), user("u2")),
    view("u2", "u2", "u1 dropped, u2"),
)
U2028 = jsonl(record(user("u1", text("a\u2028b\x85c"))))
for name, description, stored, line in [
    ("blank-lines-count", "Blank lines stand before a fault.", f"\n{HEAD}\n \n\r\n{{\n", 5),
    ("crlf-counts-once", "CRLFs stand before a fault.", f"{HEAD}\r\n{U1}\r\n{{\r\n", 3),
    ("u2028-does-not-count", "U+2028 and U+0085 stand before a fault.", U2028 + "{\n", 3),
    ("cr-ends-no-line", "Only a CR stands between two entries.", f"{HEAD}\r{U1}\r", 1),
    ("u2028-ends-no-line", "Only U+2028 stands between two entries.", f"{HEAD}\u2028{U1}\n", 1),
    ("two-boms", "The file starts with two byte order marks.", f"{BOM}{BOM}{HEAD}\n", 1),
    ("bom-on-line-2", "The second line starts with a byte order mark.", f"{HEAD}\n{BOM}{U1}\n", 2),
    ("form-feed-line", "A line holds only a form feed.", f"{HEAD}\n\f\n{U1}\n", 2),
    ("vertical-tab-line", "A line holds only a vertical tab.", f"{HEAD}\n\v\n{U1}\n", 2),
    ("no-break-space-line", "A line holds only U+00A0.", f"{HEAD}\n\xa0\n{U1}\n", 2),
    ("nul-line", "The file ends in NUL bytes.", f"{HEAD}\n\0\0\0", 2),
]:
    invalid(f"lines/{name}", description, stored, line, code="json-syntax")

for name, spelled in [
    ("nan", "NaN"),
    ("infinity", "Infinity"),
    ("minus-infinity", "-Infinity"),
    ("comma-ends-array", "[1,]"),
    ("comma-ends-object", '{"a":1,}'),
    ("missing-comma", "[1 2]"),
    ("missing-colon", '{"a" 1}'),
    ("crossed-brackets", "[1}"),
    ("comment", "/* one */ 1"),
    ("single-quotes", "'a'"),
    ("bare-key", "{a:1}"),
    ("half-quoted-key", '{a":1}'),
    ("capital-true", "True"),
    ("leading-zero", "01"),
    ("leading-plus", "+1"),
    ("leading-point", ".5"),
    ("trailing-point", "1."),
    ("empty-exponent", "1e"),
    ("lone-minus", "-"),
    ("hexadecimal", "0x10"),
    ("arabic-digit", "1\u0661"),
    ("unknown-escape", r'"\x41"'),
    ("short-escape", r'"\u12"'),
    ("signed-escape", r'"\u+123"'),
    ("raw-tab", '"a\tb"'),
    ("raw-cr", '"a\rb"'),
    ("raw-nul", '"a\0b"'),
    ("form-feed-as-space", "\f1"),
]:
    invalid(f"json-syntax/{name}", f"A value is spelled {spelled!a}.", holding(spelled))
for name, description, stored, line in [
    ("torn-last-line", "The last line is cut short.", f"{HEAD}\n{U1}\n{A1[:-20]}", 3),
    ("torn-middle-line", "A line in the middle is cut short.", f"{HEAD}\n{U1[:-1]}\n{A1}\n", 2),
    ("two-entries", "A line holds two entries.", f"{HEAD}\n{U1}{A1}\n", 2),
    ("comma-after-entry", "A comma follows an entry.", f"{HEAD},\n{U1}\n", 1),
    ("comment-line", "A line is a comment.", f"{HEAD}\n# one\n{U1}\n", 2),
    ("indented", "An entry is spread over several lines.", json.dumps(header(), indent=1), 1),
]:
    invalid(f"json-syntax/{name}", description, stored, line)
SPACED = r' { "a" : [ "\ud83d\ude00" , { } , [ ] , 1 ] } '.replace(" ", " \t\r")
valid(
    "json-syntax/spaced-tokens",
    "Spaces, tabs and CRs stand between all tokens, among which is a surrogate pair.",
    chained(note(meta={"x": Spelled(SPACED, {"a": ["😀", {}, [], 1]})})),
    EMPTY,
)
valid(
    "json-syntax/every-escape",
    "A text uses every escape.",
    chained(user("u1", text(Spelled(r'"\"\\\/\b\f\n\r\t\u00e9\u00E9"', '"\\/\b\f\n\r\téé')))),
    U1_ONLY,
)
