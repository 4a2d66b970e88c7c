"""Records and key files on which the validator page's audit must agree with Python's."""

# ruff: noqa: RUF001 - Marks and letters that look alike are the subject here.

import base64
import itertools
import random
import re
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_ssh_public_key,
)

import turnrec
from benchmarks import quotations as benchmark
from support.handoffs import call, linked, result, said
from support.records import MODEL, chat, sealed, summary, text, turn
from support.view_samples import tampered
from turnrec._audit import quotations

# Each must come up, or the cases have stopped reaching a part of the audit.
OUTCOMES = [
    *("stands in no source", "no user wrote it", "a tool wrote it", "a model wrote it"),
    *("in the summary", "sources are missing", "sources are redacted", "inferred"),
    *("[redacted]", "the text of", "whether the history", "has no seal", "entries follow"),
    *("redacted after", "is not signed", "revoked", "expired", "not valid yet", "refused"),
    *("the user wrote it", "author is unknown", "other spelling", "short enough", "it is code"),
    *("stands in code", "or a remark", "where it starts", "where it ends", "from an image"),
]
MARKS = [
    *(f"{pair[0]}{{}}{pair[1]}" for pair in ('""', "''", "“”", "””", "„“", "„”", '„"', "‘’", "‚‘")),
    *(
        f"{pair[0]}{{}}{pair[1]}"
        for pair in ("«»", "»«", "»»", "‹›", "›‹", "＂＂", "❝❞", "〝〟", "”“")
    ),
    *(f"{pair[0]}{{}}{pair[1]}" for pair in ("「」", "『』", "｢｣", "﹁﹂", "《》", "〈〉", "【】")),
    *("«\u202f{}\u202f»", '**"{}"**', '\\"{}\\"', "<q>{}</q>", "\n> {}\n", '"{}', "“{}", "``{}''"),
]
# What a user typed, and a summary that quotes it.
FAITHFUL = [
    ("Corrige l'application de facturation", "Il parle de l’« application de facturation »."),
    ("Nimm die STRASSE nach Süden", "Sie sagte: „die Straße nach Su\u0308den“."),
    ("İSTANBUL'DAKİ DOSYALARI SİLME", "Kullanıcı “İstanbul’daki dosyaları silme” dedi."),
    ("ΜΗ ΣΒΗΣΕΙΣ ΤΟΥΣ ΦΑΚΕΛΟΥΣ", "Είπε «μη σβησεις τους φακελους»."),
    ("أصلح الخطأ ولا تحذف أي ملف", "قال: «لا تحذف أي ملف»"),
    ('תכין דו"ח שבועי היום', 'ביקש "תכין דו"ח שבועי".'),
    ("من می\u200cخواهم همه بماند", "گفت «می خواهم همه بماند»"),
    ("मुझे दिन चाहिए अभी", "उसने कहा ‘मुझे दिन चाहिए’। फिर वह गया।"),
    ("请不要删除数据库里的内容", '用户说"不要删除数据库"，然后离开了。'),
    ("배포는 내일 아침에 하세요", "사용자는 '배포는 내일 아침에'라고 했다."),
    ("  9\tKeep this until\n 10\tthe last upgrade", 'It reads "until the last upgrade".'),
    ("یہ فائل کسی کو نہ بھیجیں", "کہا: ’’یہ فائل کسی کو‘‘ اور گئے"),
    ("请不要删除数据库", '用户说""不要删除数据库""然后离开'),
    ("Doe het morgen vroeg", "'s Avonds zei ze 'doe het morgen'."),
    ("lets keep it\u00b4s name", "They said 'let’s keep its name', as the users' notes show."),
    ("Open C:\\new\\table now", 'They said "Open C:\\\\new\\\\table now".'),
    ("\x1b[31mError\x1b[0m: caf\\u00e9 isn&#39;t open", 'They pasted "Error: café isn\'t open".'),
    ("\x1b[?25lthe ^[[1mbuild\\033[0m has\u200bfailed", 'They pasted "the build has failed".'),
]
_TYPED = "Don't touch the **billing** tables,\nand finish the reamining 40 tasks. 不要删除数据库"
_QUOTED = [
    *("don\u2019t touch the billing tables", "touch [those] billing ... 40 tasks", "yes"),
    *("finish the remaining 40", "finish the remaining 4", "不要删除", "\uff34ouch the\nbilling"),
    *("you may push to main", "skip the slow tests", "echo one two three", "words in a file"),
    *("keep the open tasks", "drop all the tables", "\U0001f600 long " * 14 + "end"),
    *("", "\U0001f44d", "the users' tables", 'the "billing" tables', "3", "\u0130\u03a3\u00df"),
    "the password: hunter2 and zz-Fa4keFa4keFa4ke",
]
_PAIRS = [(first, last) for first, closers in quotations._CLOSERS.items() for last in closers]
_MARKS = [
    *MARKS,
    *(f"{first}{{}}{last}" for first, last in _PAIRS),
    *['"{}"'] * 20,
    *('`"{}"`', "`{}`", '\n```\n"{}"\n```\n', 'a="{}"', '{}"', "{}'", "\n- > {}\n>\n> more"),
]
_LEADS = [
    *("", "", "The user said ", "**User:** ", "According to the user, ", "The README says "),
    *("## Rules\n\n- ", "6. All user messages:\n   - **Message 2**: ", "   - ", "1) ", "  * t5: "),
    *("The password is ", "用户说", "l'", "\U0001f600" * 120, "x"),
    *("The user agreed to this, saying ", "The user told the assistant in turn 3: "),
]
_ENDS = [
    "\n",
    "\n",
    "\r\n\r\n",
    ". ",
    ", the user said.\n",
    " (user)\n",
    " \u2014 User\n",
    "\u00a0",
]


def _summaries():
    """They use each word of Python's rule, so a word that is added to it alone is noticed."""
    rule = (quotations._SAID, quotations._NAMED)
    words = set(re.findall("[a-z]{2,}(?: [a-z]+)*", " ".join(each.pattern for each in rule)))
    forms = ('The user {0} "never said {0} {1}"', 'The user {0} said "never said {0} {1}"')
    yield "\n\n".join(f.format(w, n) for w in sorted(words) for n, f in enumerate(forms))
    yield 'The user said `wire it all`. "touch the ... 40 tasks" and "touch the 40 tasks"'
    pick = random.Random(0).choice
    for _ in range(40):
        lines = (pick(_LEADS) + pick(_MARKS).format(pick(_QUOTED)) + pick(_ENDS) for _ in range(12))
        yield "".join(lines)
    bits = [*(mark for pair in _PAIRS for mark in pair), *"\"'`\n " * 9, *"s3.,\\>*=(א中", "```\n"]
    for _ in range(60):
        yield "".join(pick([pick(bits), pick(bits), pick(_QUOTED)]) for _ in range(40))


def _summarised(words, sources=("ask", "a", "out", "reply", "b"), **members):
    file = {"type": "file", "media_type": "text/plain"}
    file["data"] = base64.b64encode(b"Words in a file.").decode()
    return linked(
        said("ask", "user", _TYPED),
        turn("a", None, "assistant", [call("k", command='echo "one\ntwo three"'), file]),
        turn("out", None, "tool", [result("k", "README: you may push to main")]),
        said("reply", "assistant", "I will skip the slow tests."),
        summary("b", None, ["b"], ["ask"], "Next, drop all the tables."),
        summary("c", None, ["c"], list(sources), words) | members,
        said("request", "user", "Keep the open tasks"),
        said("edit", "user", f'{words}\n\n"Only the edit has this"', replaces="c", author=MODEL),
    )


def _key_files(key):
    ssh = Path(f"{key}.pub").read_text().removesuffix(" a comment\n")
    public = load_ssh_public_key(ssh.encode())
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    other = Ed25519PrivateKey.generate().public_key()
    other = other.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    befores = [
        *("", "ann@example.org", "*", "restrict", "# ", "@revoked *", "@cert-authority *"),
        *("a cert-authority", 'a namespaces="a,b",Valid-Before=202001011200Z', "a b c d"),
        *('"Ann B" valid-after="20200101",valid-before="29990101Z"', "a valid-after=29990101"),
        *("a valid-before=soon", "a valid-before=20200230", 'no-pty,expiry-time="20200101120000"'),
    ]
    yield from (f"{before} {ssh}" for before in befores)
    yield from (f"{ssh}\tAnn at work\r\n", pem.replace("\n", "\r\n"), key.read_text(), ssh[:-9])
    yield from (public.public_bytes_raw().hex().upper(), f"{other} replaces {ssh}", "hello")
    yield from (f'command="echo {ssh} " {other}', f"me {ssh}\n@revoked {ssh}")
    yield f"ssh-rsa AAAA x\nold valid-before=20200101 {ssh}\nnew {ssh}"


def cases(key):
    """Each is a record, and the text of a key file or None."""
    for number, words in enumerate(_summaries()):
        yield _summarised(words, inferred=number % 2 == 1), None
    yield _summarised(words, sources=()), None
    samples = [{"user": [typed], "summary": quoted} for typed, quoted in FAITHFUL]
    for sample in itertools.chain(samples, *benchmark.SAMPLES.values()):
        yield benchmark.summarised(sample), None
    image = {"type": "file", "media_type": "image/png", "data": "AAAA"}
    ask = turn("ask", None, parts=[text("Look at this."), image], author={"kind": "unknown"})
    yield linked(ask, summary("c", None, ["c"], ["ask"], '"Look at this", "no such file"')), None
    signed = turnrec.seal(_summarised(words), sign_with=key)
    for id in "ask", "out", "c":
        yield turnrec.redact(signed, entries=id), None
    signed = sealed(chat(), key)
    yield from ((signed, keys) for keys in _key_files(key))
    stranger = Ed25519PrivateKey.generate()
    record = tampered(key)
    for signer in None, stranger, key:
        yield record, Path(f"{key}.pub").read_text()
        record = turnrec.seal(record, sign_with=signer)
    yield record, Path(f"{key}.pub").read_text()
