"""Redacting a record by text or by entry.

Throughout, `named` has the ids of the entries that the user named, which are redacted entirely.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from turnrec._core.digests import redacted_meta, redacted_part, units
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.graph import NODES, Graph
from turnrec._core.known import known, known_entry
from turnrec._core.record import Record, graph_of, input_files_of, record_from
from turnrec._core.text import quote
from turnrec._core.types import Entry, Part
from turnrec._edit import clean, fingerprints, scanner, search, texts
from turnrec._edit.copies import Copies
from turnrec._edit.draft import Draft
from turnrec._edit.literals import Literals
from turnrec._edit.tokens import Spans
from turnrec._files.compose import now
from turnrec._history.marks import is_import_note
from turnrec._history.parts import fully_redacted, has_parts, is_fully_redacted, only, without

Pattern = str | re.Pattern[str]

# In characters. A shorter match recurs by chance, so only its pattern finds it.
_SHORTEST_REPEAT = 4
# Members outside units that hold free text, which a careless writer may have put a secret in.
_FREE_TEXT = ("id", "thread", "stop", "kind", "author", "to", "budget", "call")


class NothingToRedact(Error):
    """No unit of the record matches."""


@dataclass(frozen=True)
class RedactionReport:
    """What a redaction did.

    `redacted` has the JSON Pointers of the redacted parts and `meta` objects, by entry id.
    `replacements` has the id of each cleaned replacement, by the id of the entry that it replaces.
    `copies` has the entries that went because they were copied, each with the entry it was from.
    `outdated_seal` is the seal at the old record's end, if the context has changed since.
    """

    redacted: dict[str, list[str]]
    replacements: dict[str, str]
    warnings: tuple[str, ...]
    outdated_seal: str | None
    copies: dict[str, str]


def redact(
    record: Record,
    *,
    match: Pattern | Iterable[Pattern] = (),
    entries: str | Iterable[str] = (),
    secrets: bool = False,
    keep_rest: bool = False,
    report: Callable[[RedactionReport], object] | None = None,
) -> Record:
    """Redacts each unit in which a regular expression matches, and all units of `entries`.

    `secrets` adds the keys and passwords that a scanner finds, and needs the extra of that name.
    What was copied from a redacted unit, as into a handoff's cuts and briefing, goes with it. So
    does the `meta` of an import's note, whose `sha256` would confirm a guess at the secret.

    No digest changes, but a plain record is chained first. `keep_rest` appends replacements that
    hold all but the matches. Raises Error if there is nothing to redact, and warns where the text
    may live on, as in a summary. `report` is called with what was done.
    """
    redacted, done = redaction(record, match, entries, keep_rest, secrets)
    if report is not None:
        report(done)
    warn(record.id, done.warnings)
    return redacted


def redaction(
    record: Record,
    match: Pattern | Iterable[Pattern | search.Finder],
    ids: str | Iterable[str],
    keep_rest: bool,
    secrets: bool = False,
) -> tuple[Record, RedactionReport]:
    """What `redact` makes and its report, with no warning issued."""
    if isinstance(match, str | re.Pattern):
        match = [match]
    given, graph = list(map(compile_pattern, match)), graph_of(record)
    named = {graph.link(id).id for id in ([ids] if isinstance(ids, str) else ids)}
    if not given and not named and not secrets:
        raise UsageError("say what to redact: a pattern to match, an entry, or secrets")
    chained, direct = Draft(record).record(), given.copy()
    if secrets and (scanned := {secret.text for secret in scanner.secrets_in(record)}):
        direct.append(re.compile("|".join(map(re.escape, sorted(scanned, key=len)[::-1]))))
    patterns, matches = _with_other_forms(chained, direct, named)
    copies = Copies(chained, matches, named, patterns)

    entries, cleaned = [], {}
    for entry in chained:
        new, parts = _redact_entry(entry, patterns, matches.get(entry["id"], {}), copies, named)
        entries.append(new)
        if parts is not None and has_parts(entry):
            cleaned[entry["id"]] = parts
    warnings = [
        *_skeleton_warnings(record, patterns),
        *_derived_warnings(graph, entries, cleaned, named),
        *_original_warnings(graph, entries, named),
    ]
    if entries == list(chained):
        cause = "no part or `meta` matches" if given or named else "the scanner finds no secret"
        raise NothingToRedact("\n".join([f"{cause}, so nothing was redacted", *warnings]))
    for entry in filter(fingerprints.has_originals_digest, entries):
        entry["meta"] = redacted_meta(entry["meta"])
    redacted = _changed_units(chained, entries)
    warnings += _unmatched_warnings(record, given, redacted)

    draft, replacements = Draft(record_from(input_files_of(record), entries)), {}
    if keep_rest and cleaned:
        replacements = clean.add_replacements(
            ((record[id], parts) for id, parts in cleaned.items()),
            {link.thread: link.id for link in graph.links.values() if link.kind in NODES},
            lambda turn: draft.add({"time": now(), **turn}),
        )
        _copy_import_notes(draft, record, redacted.keys() - named, patterns)
    result, seal = draft.record(), None
    if record[-1]["type"] == "seal" and (replacements or _redacts_context(record, result)):
        seal = record[-1]["id"]
    origins = {
        id: copy.origin
        for id, copy in copies.found.items()
        if id not in named and not search.matching_parts(record[id]["parts"], direct)
    }
    return result, RedactionReport(redacted, replacements, tuple(warnings), seal, origins)


def without_originals_digests(record: Record) -> Record:
    """The record with its import notes' `meta` redacted, and a copy of each that lacks `sha256`."""
    ids = {entry["id"] for entry in record if fingerprints.has_originals_digest(entry)}
    entries = (fully_redacted(entry) if entry["id"] in ids else entry for entry in record)
    draft = Draft(record_from(input_files_of(record), entries))
    _copy_import_notes(draft, record, ids, ())
    return draft.record()


def _matching_parts(
    entries: Iterable[Entry], patterns: search.Patterns
) -> dict[str, dict[int, Spans]]:
    """The parts that match, by entry and index."""
    found = {e["id"]: search.matching_parts(e.get("parts", []), patterns) for e in entries}
    return {id: parts for id, parts in found.items() if parts}


def _with_other_forms(
    record: Record, direct: search.Patterns, named: set[str]
) -> tuple[search.Patterns, dict[str, dict[int, Spans]]]:
    """Adds patterns for the matched text and for its digests. Returns all, and what they match."""
    patterns, matched = list(direct), search.matched_texts(record, direct)
    if repeated := {text for text in matched if len(text) >= _SHORTEST_REPEAT}:
        patterns.append(Literals(repeated, whole_tokens=True))
    matches = _matching_parts(record, patterns)
    removed, kept = [], []
    for entry in record:
        for index, part in enumerate(entry.get("parts", ())):
            if entry["id"] in named or index in matches.get(entry["id"], ()):
                removed.append(part)
            else:
                kept.append(part)
    if digests := fingerprints.digests_of(removed, kept):
        patterns.append(Literals(digests))
        with_digest = _matching_parts(record, patterns[-1:])
        matches |= _matching_parts((record[id] for id in with_digest), patterns)
    return patterns, matches


def _changed_units(old: Record, new: list[Entry]) -> dict[str, list[str]]:
    """The JSON Pointers of the units that differ between `old` and `new`, by entry id."""
    changed = {}
    for before, after in zip(old, new, strict=True):
        pairs = zip(units(before), units(after), strict=True)
        if paths := [path for (path, was), (_, unit) in pairs if was is not unit]:
            changed[before["id"]] = ["/" + "/".join(map(str, path)) for path in paths]
    return changed


def _copy_import_notes(
    draft: Draft, record: Record, ids: Container[str], patterns: search.Patterns
) -> None:
    """Appends a copy of each import note among `ids`, without its `sha256` and the matches."""
    for entry in record:
        if entry["id"] in ids and is_import_note(entry):
            facts = without(entry["meta"], "sha256", "salt") if "meta" in entry else {}
            meta = clean.cleaned_value(facts, patterns)
            about = entry.get("about", entry["id"])
            # Numbers are not cleaned, and one may be what matched.
            if not search.in_any(texts.of_meta(meta), patterns):
                draft.add(
                    {"type": "note", "kind": "import", "time": now(), "about": about, "meta": meta}
                )


def _redacts_context(old: Record, new: Record) -> bool:
    """Whether an item of the context is redacted that was not before."""
    was_whole = {item.id for item in old.context().items if item.fidelity != "redacted"}
    return any(item.fidelity == "redacted" and item.id in was_whole for item in new.context().items)


def compile_pattern(pattern: str | search.Finder) -> search.Finder:
    if not isinstance(pattern, str):
        return pattern
    if posix := re.search(r"(?<!\\)\[:[a-z]{4,6}:\]", pattern):
        # Python would take it for a list of characters, and miss what was meant.
        raise UsageError(f"{posix[0]} is not in Python's syntax; write a range, such as [0-9]")
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        message = f"{quote(pattern)} is not a regular expression: {error}"
        raise UsageError(message + "; put \\ before a character that stands for itself") from None


def _redact_entry(
    entry: Entry,
    patterns: search.Patterns,
    matches: dict[int, Spans],
    copies: Copies,
    named: set[str],
) -> tuple[Entry, list[Part] | None]:
    """The entry after redaction and, if it lost a part, the parts of its cleaned replacement."""
    new, parts = entry.copy(), entry.get("parts", [])
    copy, is_named = copies.found.get(entry["id"]), entry["id"] in named
    if "meta" in entry and (
        is_named
        or copies.has_copied_meta(entry)
        or search.in_any(texts.of_meta(entry["meta"]), patterns)
    ):
        new["meta"] = redacted_meta(entry["meta"])
    # Nothing of an emptied part is kept in the replacement.
    emptied = {n for n, part in enumerate(parts) if is_named and "redacted" not in part}
    removed = {*matches, *emptied, *(copy.parts if copy else ())}
    if not removed:
        return new, None
    if copy:
        if copy.is_named:
            emptied |= copy.parts
        patterns = [*patterns, copies.fragments]
    new["parts"] = [redacted_part(part) if n in removed else part for n, part in enumerate(parts)]
    retagged = fingerprints.with_new_tags(parts)
    parts = [retagged[n] if n in removed else part for n, part in enumerate(parts)]
    matches = search.matching_parts(parts, patterns)
    cleaned = []
    for index, part in enumerate(parts):
        if "redacted" in part or index in emptied:
            cleaned += clean.placeholder(part)
        elif index in removed and index in matches:
            cleaned += clean.cleaned(part, patterns, matches[index])
        else:
            cleaned.append(part)
    return new, cleaned


def _derived_warnings(
    graph: Graph, entries: list[Entry], redacted: Iterable[str], named: set[str]
) -> Iterable[str]:
    """Warnings for summaries and edits that were made from what is now redacted, and stay."""
    origins = {graph.links[id]: id for id in redacted}
    for entry, link in zip(entries, graph.links.values(), strict=True):
        made_from = (origins[each] for each in (*link.sources, link.replaces) if each in origins)
        if (origin := next(made_from, None)) is None:
            continue
        origins.setdefault(link, origin)
        # A pattern finds the same text in a copy, but not its paraphrase in a summary.
        is_readable_edit = origin in named and not is_fully_redacted(entry)
        if is_readable_edit or (link.depth and link.id not in named):
            what = "summary" if link.depth else "replacement"
            yield (
                f"the {what} {link.id} was made from {origin} and may still tell what was"
                f" redacted; read it, or redact it too (--entry {link.id})"
            )


def _original_warnings(graph: Graph, entries: list[Entry], named: set[str]) -> Iterable[str]:
    """Warnings for what a wholly redacted replacement was made from."""
    copies = {graph.links[id]: id for id in named}
    for entry in reversed(entries):
        link = graph.links[entry["id"]]
        if link not in copies:
            continue
        if link.replaces:
            copies.setdefault(link.replaces, copies[link])
        if any("redacted" not in part for part in entry.get("parts", ())):
            yield (
                f"{copies[link]} replaces {link.id}, which may still hold what was redacted;"
                f" read it, or redact it too (--entry {link.id})"
            )


def _skeleton_warnings(record: Record, patterns: search.Patterns) -> Iterable[str]:
    """Warnings for matches in members that no redaction can remove, such as an id."""
    if not patterns:
        return
    first: dict[str, str] = {}
    for entry in record:
        for name, value in _skeleton_text(entry):
            if name not in first and search.in_any(texts.of_value(value), patterns):
                first[name] = entry["id"]
    for name, id in first.items():
        yield f"`{name}` of {id} matches too, and it stays when a part or `meta` is redacted"


def _skeleton_text(entry: Entry) -> Iterable[tuple[str, object]]:
    """What may be free text in an entry's skeleton, by member: 1.0's, and a later version's."""
    skeleton = without(entry, "meta", "parts")
    defined: Any = known_entry(skeleton) or only(skeleton, "id", "time", "digest")
    yield from _free_text(skeleton, defined)
    for part in map(redacted_part, entry.get("parts", ())):
        yield from _free_text(part, known(part) or only(part, "redacted", "origin"))


def _free_text(members: Mapping[str, Any], defined: Any) -> Iterable[tuple[str, object]]:
    for name, value in members.items():
        if name not in defined:
            yield name, {name: value}
        elif value != defined[name]:
            yield name, list(set(texts.of_value(value)) - set(texts.of_value(defined[name])))
        if name in _FREE_TEXT and name in defined:
            kept = defined[name]
            yield name, list(kept.values()) if isinstance(kept, dict) else kept


def _unmatched_warnings(
    record: Record, patterns: search.Patterns, ids: Iterable[str]
) -> Iterable[str]:
    for number, pattern in enumerate(patterns, 1):
        if not any(search.in_any(texts.of_entry(record[id]), [pattern]) for id in ids):
            yield f"pattern {number} matches nothing"  # The pattern itself may be the secret.
