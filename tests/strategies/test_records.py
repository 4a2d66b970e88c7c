"""What holds of every valid record."""

import copy
import io
from contextlib import suppress

import pytest
from hypothesis import Phase, assume, find, given
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

import turnrec
from support.seeded import seeded
from turnrec._conformance.adapter import named_bytes
from turnrec._conformance.judge import difference
from turnrec._core.digests import redacted_meta, redacted_part, with_units
from turnrec._core.values import walk
from turnrec.strategies import faults, records


def written_and_read(entries, form):
    file = named_bytes(b"", form)
    turnrec.write(entries, file)
    return turnrec.read(named_bytes(file.getvalue(), form))


@seeded(60)
@given(records())
def test_write_then_read_is_the_identity_and_both_forms_have_one_digest(entries):
    for form in ("jsonl", "yaml"):
        record = written_and_read(entries, form)
        assert difference(entries, list(record)) is None
        assert record.digest == entries[-1].get("digest")


@seeded(60)
@given(records())
def test_every_prefix_is_valid_and_is_the_record_at_its_last_entry(entries):
    whole = turnrec.Record(entries)
    for length, last in enumerate(entries, 1):
        prefix = turnrec.Record(entries[:length])
        if "thread" not in last:
            assert prefix.context() == whole.context(last["id"])
            assert prefix.lineage() == whole.lineage(last["id"])


@pytest.mark.filterwarnings("ignore:.*may still tell")
@seeded(60)
@given(records(chained=True), st.data())
def test_any_redaction_keeps_every_digest_and_the_context(entries, data):
    def sometimes(redact):
        return lambda unit: redact(unit) if data.draw(st.booleans()) else unit

    some = [with_units(e, sometimes(redacted_part), sometimes(redacted_meta)) for e in entries]
    before, after = turnrec.Record(entries), turnrec.Record(some)
    readable = [e["id"] for e in some if any("salt" in part for part in e.get("parts", ()))]
    for record in [after, turnrec.redact(after, entries=readable)] if readable else [after]:
        assert [entry["digest"] for entry in record] == [entry["digest"] for entry in before]
        assert [(i.id, i.depth, i.standing) for i in record.context().items] == [
            (i.id, i.depth, i.standing) for i in before.context().items
        ]


def changed(value):
    if isinstance(value, str):  # Mostly of the same shape, so that only a digest can tell.
        return value[:-1] + ("0" if value[-1:] != "0" else "1")
    if isinstance(value, list):
        return [*value, *value[:1]] or [None]
    return {**value, "added": 0} if isinstance(value, dict) else int(value == 0)


@seeded(25)
@given(records(chained=True, max_entries=5))
def test_any_change_to_a_sealed_record_is_caught(entries):
    sealed = turnrec.seal(turnrec.Record(entries))
    turnrec.verify(sealed, digest=sealed.digest)
    for (*way, last), value in list(walk(list(sealed)))[1:]:
        for removing in (False, True):
            place = tampered = copy.deepcopy(list(sealed))
            for step in way:
                place = place[step]
            if removing:
                del place[last]
            else:
                place[last] = changed(value)
            with pytest.raises(turnrec.InvalidRecord):
                turnrec.verify(tampered, digest=sealed.digest, allow_redacted=True)


@seeded(40)
@given(records(chained=True), st.data())
def test_redacting_the_context_of_a_sealed_record_is_caught(entries, data):
    sealed = turnrec.seal(turnrec.Record(entries))
    items = (sealed[item.id] for item in sealed.context().items)
    readable = [e["id"] for e in items if any("salt" in part for part in e.get("parts", ()))]
    assume(readable)
    redacted = turnrec.Record(
        with_units(e, redacted_part, redacted_meta) if e["id"] == chosen else e
        for chosen in [data.draw(st.sampled_from(readable))]
        for e in sealed
    )
    turnrec.verify(redacted, digest=sealed.digest, allow_redacted=True)
    with pytest.raises(turnrec.InvalidRecord, match="anchor-redactions"):
        turnrec.verify(redacted, digest=sealed.digest)


def routes(record, id, summaries=()):
    """Every route from an item, one by one as the specification words it."""
    yield id, summaries
    if "replaces" in record[id]:
        yield from routes(record, record[id]["replaces"], summaries)
    for source in record[id].get("sources", ()):
        yield from routes(record, source, (*summaries, id))


@seeded(120)
@given(records(max_entries=20))
def test_lineage_covers_every_turn_once_by_its_best_route(entries):
    record = turnrec.Record(entries)
    position = {entry["id"]: n for n, entry in enumerate(entries)}
    fidelities = {item.id: item.fidelity for item in record.context().items}
    found = [route for id in fidelities for route in routes(record, id)]
    expected = []
    for id in (e["id"] for e in record.path() if e["type"] == "turn" and "replaces" not in e):
        ways = [summaries for end, summaries in found if end == id]
        if id in fidelities or not ways or () in ways:
            expected.append((id, fidelities.get(id, "edited" if ways else "dropped"), None, None))
        else:
            best = min(ways, key=lambda way: (len(way), position[way[-1]]))
            expected.append((id, "summary", len(best), best[-1]))
    assert [(t.id, t.fate, t.summaries, t.read_by) for t in record.lineage().turns] == expected


@seeded(200)
@given(faults())
def test_a_single_fault_is_reported_where_it_was_put(fault):
    first = turnrec.validate(io.BytesIO(fault.data))[0]
    assert (first.code, first.line) == (fault.code, fault.line)


@pytest.mark.slow
def test_generated_records_have_every_shape():
    words = """header turn compaction handoff rewind note seal summary trim gap bookmark text
        reasoning tool_call tool_result file tools other video replaces thread spawned_by quoted
        pins budget usage signature redactions meta time mood"""
    views = "verbatim edited summary redacted gap own inherited testimony given"
    missing = {*words.split(), *(f"is {word}" for word in views.split())}

    def completes(entries):
        for entry in entries:
            parts = (part["type"] for part in entry.get("parts", ()))
            missing.difference_update(entry, parts, [entry["type"], entry.get("method")])
        items = turnrec.Record(entries).context().items
        missing.difference_update(f"is {w}" for i in items for w in (i.fidelity, i.standing))
        return not missing

    with suppress(NoSuchExample):
        find(records(), completes, settings=seeded(5000, phases=[Phase.generate]))
    assert missing == set()
