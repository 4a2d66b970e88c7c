"""A made-up secret in a conversation, and the search for what is left of it."""

import json

import turnrec
from support.handoffs import call, linked, result, rounds, said, stored
from support.records import turn
from turnrec._audit.audit import audit_of
from turnrec._formats.table import FORMATS
from turnrec._views.outline import outline
from turnrec._views.page import page

# It has spaces and quotes, so a cut may fall within it.
SECRET = 'Qz7Lm2Xv5 Nc"7Bt1Yr4 Ew9As3Df6 Gh8Jk0Po2 Iu4Zx6Cv8 Bn1Mq3We5'
PATTERN = r'Qz7Lm2Xv5 Nc".+?Mq3We5'
# Where it can be planted, and the entry that then holds it.
HOLDERS = {"request": "first", "command": "a", "path": "a", "result": "out", "reply": "reply"}
EXPORTS = [name for name, row in FORMATS.items() if row.exported]


def runs_in(*texts):
    plain = "\n".join(texts).replace("\\", "")
    return [SECRET[n : n + 12] for n in range(len(SECRET) - 11) if SECRET[n : n + 12] in plain]


def everything_readable(record, number):
    """The file, the page, searches, and a quarter of the exports, which `number` chooses."""
    yield stored(record).decode()
    yield page(record, outline(record, "r"), audit_of(record)).decode()
    for format in EXPORTS[number % 4 :: 4]:
        for history in False, True:
            yield json.dumps(turnrec.to_format(record, format, history=history))
    for words in SECRET.split():
        yield from (hit.snippet for hit in turnrec.search(record, words, everything=True))


def planted(where, before, after):
    words = "x " * (before // 2) + SECRET + " y" * (after // 2)
    made = {"command": call("s", command=words), "path": call("s", file_path=words)}
    return linked(
        said("first", "user", words if where == "request" else "Go."),
        turn("a", None, "assistant", [made.get(where, call("s", command="env"))]),
        turn("out", None, "tool", [result("s", words if where == "result" else "ok")]),
        said("reply", "assistant", words if where == "reply" else "Done."),
        said("next", "user", "Go on."),
        *rounds(12),
    )
