"""Writes the pages of spec/reference. Run this file after changing what they are made from."""

import ast
import inspect
import json
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path

import click

from turnrec._cli import main
from turnrec._conformance.cases import load_cases

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "spec" / "reference"
COMMAND = "python spec/generate/reference.py"


def table(*rows):
    lines = ["| " + " | ".join(cell.replace("|", "&#124;") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def prose(text):
    """Plain text with `code` in it, as Markdown."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    pieces[::2] = (re.sub(r"[*_\[\]]", r"\\\g<0>", p).replace("<", "&lt;") for p in pieces[::2])
    return "".join(pieces)


def codes(names, joint=", "):
    return joint.join(f"`{name}`" for name in names)


# The fields, from the schema.

ENTRIES = ["header", "turn", "summary", "cut", "handoff", "rewind", "note", "seal"]
PARTS = ["text", "reasoning", "toolCall", "toolResult", "file", "tools", "other"]


def fields():
    defs = json.loads((ROOT / "schemas" / "1.0" / "entry.schema.json").read_bytes())["$defs"]
    yield "# Fields"
    yield (
        "Every member that [`entry.schema.json`](../1.0/entry.schema.json) allows. The rules that"
        " span entries are in the [specification](../1.0/index.md)."
    )
    left = dict(defs)
    for title, choice, names in [("Entries", None, ENTRIES), ("Parts", "part", PARTS)]:
        first = defs[names[0]]["properties"]
        shared = {
            member: shape
            for member, shape in first.items()
            if all(defs[name]["properties"].get(member) == shape for name in names)
        }
        required = set.intersection(*(set(defs[name]["required"]) for name in names))
        yield f"## {title}"
        if choice:
            yield f"### {heading(choice)}"
            yield described(left.pop(choice))
        yield "Each has these members, besides its own."
        yield members(shared, required)
        for name in names:
            yield from definition(name, left.pop(name), shared)
    left.pop("compaction")  # It only chooses between `summary` and `cut`.
    objects = {name: shape for name, shape in left.items() if shape.get("type") == "object"}
    yield "## Objects"
    for name, shape in objects.items():
        yield from definition(name, shape, {})
    yield "## Values"
    for name, shape in left.items():
        if name not in objects:
            yield f"### {heading(name)}"
            yield described(shape)
            yield f"Type: {kind(shape)}"


def heading(name):
    return re.sub("[A-Z]", r" \g<0>", name).capitalize()


def link(reference):
    words = heading(reference.rpartition("/")[2]).lower()
    return f"[{words}](#{words.replace(' ', '-')})"


def described(shape):
    """The description, and the definitions that the shape chooses from."""
    choices = re.findall(r'"(?:then|else)": \{"\$ref": "(.*?)"', json.dumps(shape))
    one_of = f" It is one of: {', '.join(map(link, choices))}." if choices else ""
    return prose(shape["description"]) + one_of


def definition(name, shape, shared):
    yield f"### {heading(name)}"
    yield described(shape)
    if "additionalProperties" in shape or "dependentSchemas" in shape:
        own = {member: each for member, each in shape["properties"].items() if member not in shared}
        yield members(own, shape.get("required", ()), shape.get("dependentRequired", {}))


def members(properties, required, needs=None):
    def needed(member):
        others = [other for other, named in (needs or {}).items() if member in named]
        return "yes" if member in required else f"with {codes(others)}" if others else ""

    rows = [(f"`{m}`", kind(s), needed(m), prose(s["description"])) for m, s in properties.items()]
    return table(("Member", "Type", "Required", "Meaning"), *rows)


def kind(shape):
    if "$ref" in shape:
        return link(shape["$ref"])
    if "const" in shape or "enum" in shape:
        return codes(map(json.dumps, shape.get("enum") or [shape["const"]]))
    name = shape["type"] if isinstance(shape["type"], str) else " or ".join(shape["type"])
    if shape.get("minLength") or shape.get("minItems"):
        name = f"non-empty {name}"
    if "items" in shape:
        return f"{name} of {'distinct ' * shape.get('uniqueItems', 0)}{kind(shape['items'])}"
    if "properties" in shape:
        return f"object with {codes(shape['properties'])}"
    if hexadecimal := re.fullmatch(r"\^\[0-9a-f\]\{(\d+)\}\$", shape.get("pattern", "")):
        return f"string of {hexadecimal[1]} hex digits"
    return name


# The problem codes, from the specification's rules and the conformance cases.

REJECTS = r"MUST\s+(reject|fail)"


def problems():
    examples = {}
    for case in sorted(load_cases(), key=lambda case: bool(case.features)):
        for check in case.checks:
            for problem in check.expect.get("problems", ()):
                if problem["code"] == case.rule:
                    examples.setdefault(case.rule, case.description)
    yield "# Problem codes"
    yield (
        "A problem's code is the id of the rule that is broken. Follow it for the whole rule. The"
        " examples are from the [conformance cases](../conformance/cases/README.md)."
    )
    spec = (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8")
    for title, section in re.findall(r"(?ms)^## \d+\. (.*?)\n(.*?)(?=^## |\Z)", spec):
        rows = [
            (f"[`{id}`](../1.0/index.md#{id})", gist(text), prose(examples[id]))
            for id, text in re.findall(r"(?ms)^#### `(.*?)`\n(.*?)(?=^#|\Z)", section)
            if id in examples and re.search(REJECTS, text)
        ]
        if rows:
            yield f"## {title}"
            yield table(("Code", "Rule", "Example"), *rows)


def gist(rule):
    """The sentence that says what to reject."""
    text = re.sub(r":\n\n(?s:.*)", " …", rule)  # A list follows.
    text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", " ".join(text.split()))
    return next(each for each in re.split(r"(?<=\.) ", text) if re.search(REJECTS, each))


# The commands, from their click definitions.


def contexts():
    top = click.Context(main, info_name="turnrec", **main.context_settings)
    yield top
    yield from below(top)


def below(parent):
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield context
        if isinstance(context.command, click.Group):
            yield from below(context)


def paragraphs(command):
    return inspect.cleandoc(command.help).split("\n\n")


def example(paragraph):
    """The commands, if this paragraph of a help text is an example."""
    found = re.fullmatch(r"(?s)\x08\nExamples?:\n(.*)", paragraph)
    return found and re.sub(r"(?m)^  ", "", found[1])


def commands():
    yield "# Commands"
    for context in contexts():
        command = context.command
        if context.parent:
            yield f"## {context.command_path.removeprefix('turnrec ')}"
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"`{usage}`"
        for paragraph in paragraphs(command):
            if shown := example(paragraph):
                yield f"<!-- run by: tests/docs/test_reference.py -->\n```sh\n{shown}\n```"
            elif paragraph.startswith("\b"):
                yield f"```text\n{paragraph[2:]}\n```"
            else:
                yield prose(paragraph)
        options = command.params if context.parent else command.get_params(context)
        options = [each for each in options if isinstance(each, click.Option) and not each.hidden]
        helps = (option.get_help_record(context) for option in options)
        if rows := [(f"`{flags.replace('|', ', ')}`", prose(text)) for flags, text in helps]:
            yield table(("Option", "Meaning"), *rows)


# The Python names, from their source, where annotations are as they were written.


@cache
def source(module):
    path = Path(find_spec(module).origin)
    return ast.parse((path.with_suffix(".pyi") if module == "turnrec" else path).read_bytes())


@cache
def find(module, name):
    """The module that defines a name, and the definition. None if it is not turnrec's."""
    for node in source(module).body:
        targets = [ast.unparse(each) for each in getattr(node, "targets", ())]
        if isinstance(node, ast.AnnAssign):
            targets = [ast.unparse(node.target)]
        if name in (getattr(node, "name", None), *targets) and "overload" not in decorators(node):
            return module, node
    for node in ast.walk(source(module)):
        if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
            home = resolve_name("." * node.level + node.module, module)
            return find(home, name) if home.startswith("turnrec") else None
    return None


def decorators(node):
    return [ast.unparse(each) for each in getattr(node, "decorator_list", ())]


def signature(node, name):
    arguments = ast.unparse(node.args).replace("'", '"')
    listed = re.split(r", (?![^\[(]*[\])])(?=\*|\w+[:=])", arguments)
    listed = [re.sub(r"(: .*)=", r"\1 = ", each) for each in listed if each != "self"]
    result = ast.unparse(node.returns).replace("'", '"')
    if "property" in decorators(node):
        return f"{name}: {result}"
    if "st.composite" in decorators(node):  # Hypothesis supplies the first argument.
        listed, result = listed[1:], f"SearchStrategy[{result}]"
    returns = "" if node.name == "__init__" else f" -> {result}"
    line = f"{name}({', '.join(listed)}){returns}"
    broken = "".join(f"    {each},\n" for each in listed)
    return line if len(line) <= 80 else f"{name}(\n{broken}){returns}"


def stub(*lines):
    return "\n".join(["```pyi", *lines, "```"])


def docstring(node):
    return [prose(each) for each in (ast.get_docstring(node) or "").split("\n\n") if each]


def declared(name, node):
    if isinstance(node, ast.FunctionDef):
        return [stub(signature(node, name)), *docstring(node)]
    if not isinstance(node, ast.ClassDef):
        return [stub(ast.unparse(node).replace("'", '"'))]
    methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    bases = f"({', '.join(map(ast.unparse, node.bases + node.keywords))})" * bool(node.bases)
    attributes = [ast.unparse(e).replace("'", '"') for e in node.body if type(e) is ast.AnnAssign]
    lines = [f"class {name}{bases}{':' * bool(attributes)}", *(f"    {a}" for a in attributes)]
    lines += [signature(each, name) for each in methods if each.name == "__init__"]
    blocks = [stub(*lines), *docstring(node)]
    for method in methods:
        if not method.name.startswith("_"):
            blocks += declared(f"{name}.{method.name}", method)
    return blocks


def public():
    """The public names of each module. `turnrec.types` repeats a few of `turnrec`'s."""
    types = [name for name in vars(import_module("turnrec.types")) if not name.startswith("_")]
    return {
        "turnrec": import_module("turnrec").__all__,
        "turnrec.types": types,
        "turnrec.strategies": import_module("turnrec.strategies").__all__,
    }


def python():
    yield "# Python"
    yield "Functions and classes are imported from `turnrec`, unless a heading says otherwise."
    sections, names = {"Functions": [], "Classes": []}, public()
    repeated = sorted(set(names["turnrec"]) & set(names["turnrec.types"]))
    for module in names:
        for name in sorted(names[module]):
            _, node = find(module, name)
            if module == "turnrec":
                title = "Functions" if isinstance(node, ast.FunctionDef) else "Classes"
                sections[title].append((name, node))
            elif name not in repeated:
                sections.setdefault(module, []).append((name, node))
    for title, named in sections.items():
        yield f"## {title}"
        if title == "turnrec.types":
            yield f"Every type that a signature names. The module also has {codes(repeated)}."
        for name, node in named:
            yield f"### `{name}`"
            yield from declared(name, node)
    yield "## turnrec.entries"
    yield from docstring(source("turnrec.entries"))
    yield "[Fields](fields.md) lists the members of each type."
    aliases = (each for each in source("turnrec.entries").body if isinstance(each, ast.Assign))
    text = inspect.getsource(import_module("turnrec.entries"))
    yield stub(*(ast.get_source_segment(text, each) for each in aliases))


PAGES = {"fields.md": fields, "problems.md": problems, "commands.md": commands, "python.md": python}


def page(name):
    title, *rest = PAGES[name]()
    return "\n\n".join([title, f"<!-- Generated by `{COMMAND}`. -->", *rest]) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (REFERENCE / name).write_text(page(name), "utf-8")
