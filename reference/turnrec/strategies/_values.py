"""Strings, numbers and `meta`, leaning to those that parsers get wrong."""

from typing import Any

from hypothesis import strategies as st

from turnrec._core.values import MAX_NUMBER

_AWKWARD = (
    *(
        "",
        "a",
        "no",
        "null",
        "1",
        "10",
        "2",
        "1e3",
        "010",
        "1:30",
        "2026-01-09",
        "<<",
        "---",
        "# a",
    ),
    *("a: b", " a ", "a\n", "a\r\nb", "\t", '"', "\\", "\\u0041", "\0", "\x7f", "\x85", "\u2028"),
    *("\ufeff", "\uffff", "\uff5e", "\U0001f600", "\xe9", "e\u0301", "__proto__", "type", "digest"),
)

texts = st.sampled_from(_AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=12)
names = texts.map(lambda text: text or "a")
counts = st.integers(0, MAX_NUMBER)
_numbers = (
    st.integers(-MAX_NUMBER, MAX_NUMBER)
    | st.floats(-MAX_NUMBER, MAX_NUMBER)
    | st.sampled_from([1.0, -0.0, 1e-6, 1e-7, 1e15, 5e-324])
)
json_values: st.SearchStrategy[Any] = st.recursive(
    st.none() | st.booleans() | _numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
metas = st.dictionaries(
    texts.filter(lambda key: key not in ("salt", "redacted")), json_values, max_size=3
)
times = st.builds(
    lambda moment, offset: moment.isoformat() + offset,
    st.datetimes(),
    st.sampled_from(["Z", "", "+05:30", "-00:00"]),
)
