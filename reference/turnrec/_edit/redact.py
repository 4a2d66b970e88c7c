"""Redacting a record by text or by entry."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from turnrec._core.digests import redacted_meta, redacted_part, units
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.graph import NODES, Graph
from turnrec._core.record import Record, graph_of, input_files_of, record_from
from turnrec._core.text import quote
from turnrec._core.types import Entry, Part
from turnrec._edit import clean, fingerprints, scanner, search, texts
from turnrec._edit.copies import Copies
from turnrec._edit.draft import Draft
from turnrec._edit.literals import Literals, WholeTokens
from turnrec._files.compose import now
from turnrec._history.known import known, known_entry
from turnrec._history.marks import is_import_note
from turnrec._history.parts import fully_redacted, has_parts, is_fully_redacted, only, without
from turnrec._history.versions import made_from

Pattern = str | re.Pattern[str]

# In characters. A shorter match stands in other places by chance, so only its pattern finds it.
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
    patterns: list[search.Finder] = [
        compile_pattern(each)
        for each in ([match] if isinstance(match, str | re.Pattern) else match)
    ]
    graph = graph_of(record)
    whole = {graph.link(id).id for id in ([ids] if isinstance(ids, str) else ids)}
    if not patterns and not whole and not secrets:
        raise UsageError("say what to redact: a pattern to match, an entry, or secrets")
    given, chained = patterns.copy(), Draft(record).record()
    if secrets and (scanned := {secret.text for secret in scanner.secrets_in(record)}):
        patterns.append(re.compile("|".join(map(re.escape, sorted(scanned, key=len)[::-1]))))
    direct, matched = patterns.copy(), search.matched_texts(record, patterns)
    if repeated := {text for text in matched if len(text) >= _SHORTEST_REPEAT}:
        patterns.append(WholeTokens(repeated))
    hits = _matching_parts(chained, patterns)
    if digests := _digest_finder(chained, hits, whole):
        patterns.append(digests)
        hits |= _matching_parts(
            (chained[id] for id in _matching_parts(chained, [digests])), patterns
        )
    copies = Copies(chained, hits, whole, patterns)
    entries, cleaned_parts = [], {}
    for entry in chained:
        new, cleaned = _redact_entry(entry, patterns, hits.get(entry["id"], {}), copies, whole)
        entries.append(new)
        if cleaned is not None and graph.links[entry["id"]].kind in ("turn", "summary"):
            cleaned_parts[entry["id"]] = cleaned
    found = [
        *_skeleton_warnings(record, patterns),
        *_derived_warnings(graph, entries, cleaned_parts, whole),
    ]
    found += _original_warnings(graph, entries, whole)
    if not _changed_units(chained, entries):
        cause = "no part or `meta` matches" if given or whole else "the scanner finds no secret"
        raise NothingToRedact("\n".join([f"{cause}, so nothing was redacted", *found]))
    for entry in filter(fingerprints.has_originals_digest, entries):
        entry["meta"] = redacted_meta(entry["meta"])
    redacted = _changed_units(chained, entries)
    found += _unmatched_warnings(record, given, redacted)
    draft = Draft(record_from(input_files_of(record), entries))
    replacements = _add_replacements(draft, record, cleaned_parts) if keep_rest else {}
    if replacements:
        _copy_import_notes(draft, record, redacted.keys() - whole, patterns)
    result, seal = draft.record(), None
    if record[-1]["type"] == "seal" and (replacements or _redacts_context(record, result)):
        seal = record[-1]["id"]
    origins = {
        id: copy.origin
        for id, copy in copies.found.items()
        if id not in whole and not search.matching_parts(record[id]["parts"], direct)
    }
    return result, RedactionReport(redacted, replacements, tuple(found), seal, origins)


def without_originals_digests(record: Record) -> Record:
    """The record with its import notes' `meta` redacted, and a copy of each that lacks `sha256`."""
    ids = {entry["id"] for entry in record if fingerprints.has_originals_digest(entry)}
    entries = (fully_redacted(entry) if entry["id"] in ids else entry for entry in record)
    draft = Draft(record_from(input_files_of(record), entries))
    _copy_import_notes(draft, record, ids, ())
    return draft.record()


def _matching_parts(
    entries: Iterable[Entry], patterns: search.Patterns
) -> dict[str, dict[int, search.Spans]]:
    """The parts that match, by entry and index."""
    found = {e["id"]: search.matching_parts(e.get("parts", []), patterns) for e in entries}
    return {id: parts for id, parts in found.items() if parts}


def _digest_finder(
    record: Record, hits: Mapping[str, Container[int]], whole: set[str]
) -> Literals | None:
    """A finder of the unsalted digests of the parts that are being redacted, if there are any."""
    removed, kept = [], []
    for entry in record:
        for index, part in enumerate(entry.get("parts", ())):
            if entry["id"] in whole or index in hits.get(entry["id"], ()):
                removed.append(part)
            else:
                kept.append(part)
    digests = fingerprints.digests_of(removed, kept)
    return Literals(digests) if digests else None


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
            if not search.in_meta(meta, patterns):
                draft.add(
                    {"type": "note", "kind": "import", "time": now(), "about": about, "meta": meta}
                )


def _redacts_context(old: Record, new: Record) -> bool:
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
    hits: dict[int, search.Spans],
    copies: Copies,
    whole: set[str],
) -> tuple[Entry, list[Part] | None]:
    """The entry after redaction and, if that took a part, the parts of its cleaned replacement."""
    new, parts = entry.copy(), entry.get("parts", [])
    copy, named = copies.found.get(entry["id"]), entry["id"] in whole
    if "meta" in entry and (
        named or copies.is_in_meta(entry) or search.in_meta(entry["meta"], patterns)
    ):
        new["meta"] = redacted_meta(entry["meta"])
    emptied = {n for n, part in enumerate(parts) if named and "redacted" not in part}
    removed = {*hits, *emptied, *(copy.parts if copy else ())}
    if not removed:
        return new, None
    if copy:
        if copy.whole:
            emptied |= copy.parts
        patterns = [*patterns, copies.pieces]
    new["parts"] = [redacted_part(part) if n in removed else part for n, part in enumerate(parts)]
    retagged = fingerprints.with_new_tags(parts)
    parts = [retagged[n] if n in removed else part for n, part in enumerate(parts)]
    hits = search.matching_parts(parts, patterns)
    cleaned = []
    for index, part in enumerate(parts):
        if "redacted" in part or index in emptied:
            cleaned += clean.placeholder(part)
        elif index in removed and index in hits:
            cleaned += clean.cleaned(part, patterns, hits[index])
        else:
            cleaned.append(part)
    return new, cleaned


def _add_replacements(
    draft: Draft, record: Record, cleaned_parts: dict[str, list[Part]]
) -> dict[str, str]:
    """Appends a replacement for each entry id in `cleaned_parts`. Maps old ids to new ones."""
    graph = graph_of(record)
    ends = {link.thread: link.id for link in graph.links.values() if link.kind in NODES}
    replacements = {}
    for id, parts in cleaned_parts.items():
        old = graph.links[id]
        turn: Entry = {"type": "turn", "time": now(), **clean.replacement(record[id], parts)}
        if old.thread:
            turn["parent"], turn["thread"] = ends[old.thread], old.thread
        replacements[id] = ends[old.thread] = draft.add(turn)["id"]
    return replacements


def _derived_warnings(
    graph: Graph, entries: list[Entry], redacted: Iterable[str], whole: set[str]
) -> Iterable[str]:
    """Warnings for summaries and edits that were made from what is now redacted, and stay."""
    readable = {
        entry["id"] for entry in entries if has_parts(entry) and not is_fully_redacted(entry)
    }
    for link, origin in made_from(graph, redacted).items():
        # A pattern finds the same words in a copy, but not their paraphrase in a summary.
        edit = origin in whole and link.id in readable
        if edit or (link.depth and link.id not in whole):
            what = "summary" if link.depth else "replacement"
            yield (
                f"the {what} {link.id} was made from {origin} and may still tell what was"
                f" redacted; read it, or redact it too (--entry {link.id})"
            )


def _original_warnings(graph: Graph, entries: list[Entry], whole: set[str]) -> Iterable[str]:
    """Warnings for what a wholly redacted replacement was made from."""
    copies = {graph.links[id]: id for id in whole}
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
            if name not in first and search.in_value(value, patterns):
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
        if not any(
            search.matching_parts(record[id].get("parts", []), [pattern])
            or search.in_meta(record[id].get("meta", {}), [pattern])
            for id in ids
        ):
            yield f"pattern {number} matches nothing"  # The pattern itself may be the secret.
