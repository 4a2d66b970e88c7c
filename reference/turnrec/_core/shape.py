"""The rule `shape`. jsonschema-rs decides; jsonschema, the reference engine, explains a failure."""

import json
from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any

from turnrec._bundled import bundled
from turnrec._core.errors import InvalidRecord, Problem, problem
from turnrec._core.text import quote

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPE_NAMES = {
    "string": "a string",
    "integer": "a whole number",
    "object": "an object",
    "array": "an array",
    "boolean": "true or false",
    "null": "null",
}
# By member, an allowed value that its `enum` lacks, since the schema defines that case separately.
_NOT_IN_ENUM = {"method": "summary", "kind": "model"}
_MAX_ERRORS = 20


def check(entry: object, minor: int) -> bool:
    """Raises InvalidRecord for a wrong shape. Returns whether the entry has later 1.x members."""
    if matcher(False)(entry):
        return False
    if minor > 0 and matcher(True)(entry):
        return True
    raise InvalidRecord(explain(entry, minor > 0))


def is_part(value: object) -> bool:
    """Whether a value has the shape of a part of 1.0."""
    turn = {"type": "turn", "id": "t", "parent": None, "role": "tool", "author": {"kind": "tool"}}
    try:
        return matcher(False)({**turn, "origin": "supplied", "parts": [value]})
    except ValueError:  # It is not JSON.
        return False


@cache
def schema(later: bool) -> dict[str, Any]:
    """The schema of 1.0, or the one that lets a later 1.x add members and types."""
    name = "later.schema.json" if later else "entry.schema.json"
    with open(bundled("schemas", "1.0", name), "rb") as file:
        loaded: dict[str, Any] = json.load(file)
    return loaded


@cache
def matcher(later: bool) -> Callable[[Any], bool]:
    """A function that says whether an entry has the shape of 1.0 or, with `later`, of any 1.x."""
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(_optimised(schema(later))).is_valid


def _optimised(node: Any) -> Any:
    """The same schema, arranged so that jsonschema-rs does less work."""
    if not isinstance(node, dict):
        return node
    node = {name: _optimised(value) for name, value in node.items()}
    if node.get("not", {}).get("pattern") == "\\n":
        del node["not"]  # Here `$` is the end of the text, so no line feed can slip through.
    if cases := node.pop("allOf", None):
        # Each is a case for one `type`, so the first that applies is the only one.
        node["allOf"] = [reduce(lambda rest, case: {**case, "else": rest}, reversed(cases))]
    return node


def explain(entry: object, later: bool) -> list[Problem]:
    """What is wrong with the shape of an entry: at most one problem a member."""
    found: dict[str, Problem] = {}
    for error in _errors(entry, later):
        for each in _problems(error):
            found.setdefault(each.pointer, each)
    return list(found.values())[:_MAX_ERRORS]


def unknown_members(entry: object, line: int) -> list[Problem]:
    """What 1.0 does not define, in an entry that is valid under a later 1.x (`later-minor`)."""
    message = "not defined in 1.0; it is kept and hashed, and reaches no model"
    return [Problem("later-minor", line, each.pointer, message) for each in explain(entry, False)]


def _errors(entry: Any, later: bool) -> Iterator["ValidationError"]:
    import jsonschema

    return islice(jsonschema.Draft202012Validator(schema(later)).iter_errors(entry), _MAX_ERRORS)


def _problems(error: "ValidationError") -> Iterator[Problem]:
    """The problems, each with advice, that one of jsonschema's errors stands for."""
    path = list(error.absolute_path)
    value: Any = error.instance
    wanted: Any = error.validator_value
    definition: Any = error.schema
    if "propertyNames" in error.absolute_schema_path:
        message = f"{quote(value)} may not stand beside `redacted`; remove it"
        yield problem("shape", message, *path, value)
    elif error.validator == "required":
        for name in wanted:
            if name not in value:
                about = definition.get("properties", {}).get(name, {}).get("description")
                message = f"`{name}` is missing; add it" + (f". {about}" if about else "")
                yield problem("shape", message, *path, name)
    elif error.validator == "dependentRequired":
        for name, (other,) in wanted.items():
            if name in value and other not in value:
                message = f"`{name}` needs `{other}`; give both or neither"
                yield problem("shape", message, *path, other)
    elif error.validator == "additionalProperties":
        for name in _NOT_IN_ENUM:
            allowed = definition["properties"].get(name, {}).get("enum")
            if allowed and value.get(name) not in allowed:
                return  # Until that member is corrected, nobody knows which others belong.
        for name in islice((k for k in value if k not in definition["properties"]), _MAX_ERRORS):
            advice = _suggest(name, definition["properties"]) or "; move it to the entry's `meta`"
            yield problem("shape", f"{quote(name)} is not a member here{advice}", *path, name)
    else:
        yield problem(
            "shape", _message(str(error.validator), wanted, value, definition, path), *path
        )


def _message(keyword: str, wanted: Any, value: Any, definition: Any, path: list[Any]) -> str:
    if keyword == "type":
        names = [wanted] if isinstance(wanted, str) else wanted
        advice = "; put it in quotes" if "string" in names and type(value) in (int, float) else ""
        kinds = " or ".join(_TYPE_NAMES[name] for name in names)
        return f"must be {kinds}, not {quote(value)}{advice}"
    if keyword == "enum":
        allowed = [*wanted, _NOT_IN_ENUM[path[-1]]] if path[-1] in _NOT_IN_ENUM else wanted
        return f"must be one of {', '.join(allowed)}, not {quote(value)}{_suggest(value, allowed)}"
    if keyword in ("minItems", "minLength"):
        return "must not be empty"
    if keyword == "uniqueItems":
        return "lists a value twice; keep one"
    if isinstance(value, dict):  # `anyOf` and `not`, which apply to no other object.
        return "a file needs `data` or `uri`, never both, or else at least a `name`"
    return f"{quote(value)} is not of the right form. {definition['description']}"


def _suggest(word: object, known: Any) -> str:
    """A hint that names the one of `known` that is closest to `word`, or else an empty string."""
    import difflib

    close = isinstance(word, str) and difflib.get_close_matches(word[:64].lower(), known, 1, 0.75)
    return f"; did you mean `{close[0]}`?" if close else ""
