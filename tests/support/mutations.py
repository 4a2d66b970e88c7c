"""Originals in which one value is of the wrong type, or is missing."""

import json

WRONG = [None, True, -1.5, "", "\ud83d?", [], [[7]], {}, {"type": {}}]
# The members that say what kind of object they are in.
_TAGS = ("type", "subtype", "role", "content_type", "source", "from", "item")


def mutations(value, seen, wrong=WRONG):
    """Each change of `value`, with its path. `seen` gathers the kinds of place already changed."""
    value = json.loads(json.dumps(value))  # So that no two places share an object.
    for holder, key, path in _places(value, "", seen):
        before = holder.copy()
        for each in wrong:
            holder[key] = each
            yield f"{path} = {each!r}", value
        del holder[key]
        yield f"{path} is missing", value
        holder.clear()
        holder.update(before) if isinstance(holder, dict) else holder.extend(before)


def _places(value, path, seen):
    if isinstance(value, dict):
        tags = [value[name] for name in _TAGS if isinstance(value.get(name), str)]
        steps = [(name, f"{path}({' '.join(tags)})/{name}") for name in value]
    else:
        steps = [(n, f"{path}[]") for n in range(len(value))] if isinstance(value, list) else []
    for key, below in steps:
        if below not in seen:
            seen.add(below)
            yield value, key, below
        yield from _places(value[key], below, seen)
