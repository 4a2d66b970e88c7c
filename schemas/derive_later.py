"""Derives later.schema.json from entry.schema.json. Run this file after changing the latter."""

import json
from pathlib import Path

SCHEMAS = Path(__file__).parent / "1.0"


def opened(node):
    if isinstance(node, list):
        return [opened(item) for item in node]
    if isinstance(node, dict):
        return {k: opened(v) for k, v in node.items() if (k, v) != ("additionalProperties", False)}
    return node


def derive():
    schema = opened(json.loads((SCHEMAS / "entry.schema.json").read_text("utf-8")))
    defs = schema["$defs"]
    any_type = {"description": "The type, which 1.0 may not know.", "$ref": "#/$defs/id"}
    schema["$id"] = "urn:turnrec:schema:1.0:later"
    schema["title"] = "turnrec entry of a later 1.x, as a 1.0 validator sees it"
    schema["description"] = (
        "Derived from entry.schema.json. Unknown members and types are allowed; "
        "the common members, parts and redacted forms keep their shapes on every type."
    )
    schema["required"] = ["type", "id"]
    schema["properties"] = {
        **defs["header"]["properties"],
        "type": any_type,
        "parts": defs["turn"]["properties"]["parts"],
    }
    defs["part"]["properties"] = {
        **defs["other"]["properties"],
        "type": any_type,
        "call": defs["toolCall"]["properties"]["call"],
    }
    defs["item"]["properties"]["type"] = any_type
    del defs["redactedPart"]["dependentSchemas"]
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    (SCHEMAS / "later.schema.json").write_text(derive(), "utf-8")
