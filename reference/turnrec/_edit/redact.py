"""Redacting a record by text or by entry."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from turnrec._core.digests import fully_redacted, redacted_meta, redacted_part, units
from turnrec._core.errors import Error, UsageError, warn
from turnrec._core.graph import NODES, Graph
from turnrec._core.record import Record, graph_of, inputs_behind, record_from
from turnrec._core.text import quote
from turnrec._core.types import Entry, Part
from turnrec._edit import fingerprints, matching, scanner, texts
from turnrec._edit.copies import Copies
from turnrec._edit.literals import Literals, Repeats
from turnrec._files.compose import now
from turnrec._files.draft import Draft
from turnrec._history.known import known, known_entry
from turnrec._history.marks import is_import_note
from turnrec._history.parts import has_parts, is_gone, only, without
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
    match: Pattern | Iterable[Pattern | matching.Finder],
    ids: str | Iterable[str],
    keep_rest: bool,
    secrets: bool = False,
) -> tuple[Record, RedactionReport]:
    patterns: list[matching.Finder] = [
        compile_pattern(each)
        for each in ([match] if isinstance(match, str | re.Pattern) else match)
    ]
    graph = graph_of(record)
    whole = {graph.link(id).id for id in ([ids] if isinstance(ids, str) else ids)}
    if not patterns and not whole and not secrets:
        raise UsageError("say what to redact: a pattern to match, an entry, or secrets")
    given, chained = patterns.copy(), Draft(record).record()
    if scanned := {secret.text for secret in scanner.secrets_in(record)} if secrets else ():
        patterns.append(re.compile("|".join(map(re.escape, sorted(scanned, key=len)[::-1]))))
    direct, matched = patterns.copy(), matching.matched_texts(record, patterns)
    if repeated := {text for text in matched if len(text) >= _SHORTEST_REPEAT}:
        patterns.append(Repeats(repeated))
    hits = _hits(chained, patterns)
    if digests := _digests(chained, hits, whole):
        patterns.append(digests)
        hits |= _hits((chained[id] for id in _hits(chained, [digests])), patterns)
    copies = Copies(chained, hits, whole, patterns)
    entries, rests = [], {}
    for entry in chained:
        new, rest = _redact_entry(entry, patterns, hits.get(entry["id"], {}), copies, whole)
        entries.append(new)
        if rest is not None and graph.links[entry["id"]].kind in ("turn", "summary"):
            rests[entry["id"]] = rest
    found = [*_outside_units(record, patterns), *_derived(graph, entries, rests, whole)]
    found += _originals(graph, entries, whole)
    if not _changed_units(chained, entries):
        cause = "no part or `meta` matches" if given or whole else "the scanner finds no secret"
        raise NothingToRedact("\n".join([f"{cause}, so nothing was redacted", *found]))
    for entry in filter(fingerprints.has_originals_digest, entries):
        entry["meta"] = redacted_meta(entry["meta"])
    redacted = _changed_units(chained, entries)
    found += _unmatched(record, given, redacted)
    draft = Draft(record_from(inputs_behind(record), entries))
    replacements = _replace(draft, record, rests) if keep_rest else {}
    if replacements:
        _copy_import_notes(draft, record, redacted.keys() - whole, patterns)
    result, seal = draft.record(), None
    if record[-1]["type"] == "seal" and (replacements or _redacts_context(record, result)):
        seal = record[-1]["id"]
    origins = {
        id: copy.origin
        for id, copy in copies.found.items()
        if id not in whole and not matching.matching_parts(record[id]["parts"], direct)
    }
    return result, RedactionReport(redacted, replacements, tuple(found), seal, origins)


def without_originals_digests(record: Record) -> Record:
    """The record with its import notes' `meta` redacted, and a copy of each that lacks `sha256`."""
    ids = {entry["id"] for entry in record if fingerprints.has_originals_digest(entry)}
    entries = (fully_redacted(entry) if entry["id"] in ids else entry for entry in record)
    draft = Draft(record_from(inputs_behind(record), entries))
    _copy_import_notes(draft, record, ids, ())
    return draft.record()


def _hits(
    entries: Iterable[Entry], patterns: matching.Patterns
) -> dict[str, dict[int, matching.Spans]]:
    """The parts that match, by entry and index."""
    found = {e["id"]: matching.matching_parts(e.get("parts", []), patterns) for e in entries}
    return {id: parts for id, parts in found.items() if parts}


def _digests(
    record: Record, hits: Mapping[str, Container[int]], whole: set[str]
) -> Literals | None:
    """Finds the digests of the parts that go."""
    going, staying = [], []
    for entry in record:
        for index, part in enumerate(entry.get("parts", ())):
            if entry["id"] in whole or index in hits.get(entry["id"], ()):
                going.append(part)
            else:
                staying.append(part)
    digests = fingerprints.digests_of(going, staying)
    return Literals(digests) if digests else None


def _changed_units(old: Record, new: list[Entry]) -> dict[str, list[str]]:
    """Their JSON Pointers, by entry id."""
    changed = {}
    for before, after in zip(old, new, strict=True):
        pairs = zip(units(before), units(after), strict=True)
        if paths := [path for (path, was), (_, unit) in pairs if was is not unit]:
            changed[before["id"]] = ["/" + "/".join(map(str, path)) for path in paths]
    return changed


def _copy_import_notes(
    draft: Draft, record: Record, ids: Container[str], patterns: matching.Patterns
) -> None:
    """Appends what these entries told of an import, less the original's digest and the matches."""
    for entry in record:
        if entry["id"] in ids and is_import_note(entry):
            facts = without(entry["meta"], "sha256", "salt") if "meta" in entry else {}
            meta = matching.cleaned_value(facts, patterns)
            about = entry.get("about", entry["id"])
            # Numbers are not cleaned, and one may be what matched.
            if not matching.in_meta(meta, patterns):
                draft.add(
                    {"type": "note", "kind": "import", "time": now(), "about": about, "meta": meta}
                )


def _redacts_context(old: Record, new: Record) -> bool:
    was_whole = {item.id for item in old.context().items if item.fidelity != "redacted"}
    return any(item.fidelity == "redacted" and item.id in was_whole for item in new.context().items)


def compile_pattern(pattern: str | matching.Finder) -> matching.Finder:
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
    patterns: matching.Patterns,
    hits: dict[int, matching.Spans],
    copies: Copies,
    whole: set[str],
) -> tuple[Entry, list[Part] | None]:
    """The entry after redaction and, if that took a part, the parts of its cleaned replacement."""
    new, parts = entry.copy(), entry.get("parts", [])
    copy, named = copies.found.get(entry["id"]), entry["id"] in whole
    if "meta" in entry and (
        named or copies.is_in_meta(entry) or matching.in_meta(entry["meta"], patterns)
    ):
        new["meta"] = redacted_meta(entry["meta"])
    blank = {n for n, part in enumerate(parts) if named and "redacted" not in part}
    going = {*hits, *blank, *(copy.parts if copy else ())}
    if not going:
        return new, None
    if copy:
        blank |= copy.parts if copy.whole else set()
        patterns = [*patterns, copies.pieces]
    new["parts"] = [redacted_part(part) if n in going else part for n, part in enumerate(parts)]
    retagged = fingerprints.with_new_tags(parts)
    parts = [retagged[n] if n in going else part for n, part in enumerate(parts)]
    hits = matching.matching_parts(parts, patterns)
    rest = []
    for index, part in enumerate(parts):
        if "redacted" in part or index in blank:
            rest += matching.blank(part)
        elif index in going and index in hits:
            rest += matching.cleaned(part, patterns, hits[index])
        else:
            rest.append(part)
    return new, rest


def _replace(draft: Draft, record: Record, rests: dict[str, list[Part]]) -> dict[str, str]:
    graph = graph_of(record)
    ends = {link.thread: link.id for link in graph.links.values() if link.kind in NODES}
    replacements = {}
    for id, parts in rests.items():
        old = graph.links[id]
        turn: Entry = {
            "type": "turn",
            "time": now(),
            "replaces": id,
            "role": record[id]["role"] if old.kind == "turn" else "user",
            "author": record[id]["author"],
            "origin": "supplied",
            "parts": parts,
        }
        if old.thread:
            turn["parent"], turn["thread"] = ends[old.thread], old.thread
        replacements[id] = ends[old.thread] = draft.add(turn)["id"]
    return replacements


def _derived(
    graph: Graph, entries: list[Entry], redacted: Iterable[str], whole: set[str]
) -> Iterable[str]:
    """Warnings for summaries and edits that were made from what is now redacted, and stay."""
    readable = {entry["id"] for entry in entries if has_parts(entry) and not is_gone(entry)}
    for link, origin in made_from(graph, redacted).items():
        # A pattern finds the same words in a copy, but not their paraphrase in a summary.
        edit = origin in whole and link.id in readable
        if edit or (link.depth and link.id not in whole):
            what = "summary" if link.depth else "replacement"
            yield (
                f"the {what} {link.id} was made from {origin} and may still tell what was"
                f" redacted; read it, or redact it too (--entry {link.id})"
            )


def _originals(graph: Graph, entries: list[Entry], whole: set[str]) -> Iterable[str]:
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


def _outside_units(record: Record, patterns: matching.Patterns) -> Iterable[str]:
    first: dict[str, str] = {}
    for entry in record if patterns else ():
        for name, value in _kept_text(entry):
            if name not in first and matching.in_value(value, patterns):
                first[name] = entry["id"]
    for name, id in first.items():
        yield f"`{name}` of {id} matches too, and it stays when a part or `meta` is redacted"


def _kept_text(entry: Entry) -> Iterable[tuple[str, object]]:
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


def _unmatched(record: Record, patterns: matching.Patterns, ids: Iterable[str]) -> Iterable[str]:
    for number, pattern in enumerate(patterns, 1):
        if not any(
            matching.matching_parts(record[id].get("parts", []), [pattern])
            or matching.in_meta(record[id].get("meta", {}), [pattern])
            for id in ids
        ):
            yield f"pattern {number} matches nothing"  # The pattern itself may be the secret.
