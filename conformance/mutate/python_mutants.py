"""Small changes to Python source. javascript_mutants.mjs makes the same kinds."""

import ast
from itertools import accumulate

SWAPS = {
    ast.Lt: "<=",
    ast.LtE: "<",
    ast.Gt: ">=",
    ast.GtE: ">",
    ast.Eq: "!=",
    ast.NotEq: "==",
    ast.In: "not in",
    ast.NotIn: "in",
    ast.Is: "is not",
    ast.IsNot: "is",
    ast.Add: "-",
    ast.Sub: "+",
}
OPPOSITES = {"all": "any", "any": "all", "max": "min"}
# Their arguments are a problem's message and pointer, which the suite does not judge.
REPORTS = ("rejection", "problem", "self._break", "UsageError")


def changes(node):
    """Pairs of a node and the text that takes its place."""
    text = ast.unparse
    match node:
        case ast.Compare(left, [op], [right]) | ast.BinOp(left, op, right) if type(op) in SWAPS:
            yield node, f"(({text(left)}) {SWAPS[type(op)]} ({text(right)}))"
        case ast.BoolOp(op, values):
            for dropped in values:
                yield dropped, str(isinstance(op, ast.And))
        case ast.If(test) | ast.IfExp(test):
            yield from ((test, "True"), (test, "False"))
        case ast.For(iter=over) | ast.comprehension(iter=over) if not isinstance(over, ast.Tuple):
            yield over, f"__import__('itertools').islice({text(over)}, 16)"
        case ast.Constant(bool(value)):
            yield node, str(not value)
        case ast.Constant(int(value)):
            yield node, str(value + 1)
        case ast.Name(id) if id in OPPOSITES:
            yield node, OPPOSITES[id]
        case ast.Tuple(elts) | ast.Set(elts):
            for each in elts:
                if isinstance(each, ast.Constant) and isinstance(each.value, str):
                    yield each, repr("other")
        case (
            ast.Expr(ast.Call()) | ast.AugAssign() | ast.Assign([ast.Attribute() | ast.Subscript()])
        ):
            yield node, "pass"


def is_wording(node):
    match node:
        case ast.Assign([ast.Name("message" | "advice" | "cause")]) | ast.JoinedStr():
            return True
    return isinstance(node, ast.Call) and ast.unparse(node.func) in REPORTS


def mutants_of(root, file):
    source = (root / file).read_text("ascii")  # The tree's columns count bytes.
    starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def visit(node, scope, around):
        if is_wording(node):
            return
        if isinstance(node, ast.FunctionDef) and not around:
            scope, around = node.name, ast.get_source_segment(source, node)
        for old, new in changes(node):
            start = starts[old.lineno] + old.col_offset
            yield {
                "file": file,
                "line": old.lineno,
                "scope": scope,
                "start": start,
                "new": new,
                "old": source[start : starts[old.end_lineno] + old.end_col_offset],
                "around": around or source[starts[old.lineno] : starts[old.lineno + 1]],
            }
        for name, value in ast.iter_fields(node):
            if name not in ("annotation", "returns", "decorator_list"):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield from visit(child, scope, around)

    return visit(ast.parse(source), "", "")
