// Prints small changes to the named files, as JSON. python_mutants.py makes the same kinds.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const ts = createRequire(new URL("../../reference/javascript/", import.meta.url))("typescript");

const SWAPS = new Map([
  ["<", "<="],
  ["<=", "<"],
  [">", ">="],
  [">=", ">"],
  ["===", "!=="],
  ["!==", "==="],
  ["+", "-"],
  ["-", "+"],
]);
const OPPOSITES = new Map([
  ["true", "false"],
  ["false", "true"],
  ["some", "every"],
  ["every", "some"],
  ["max", "min"],
]);
/** Their arguments are a problem's message and pointer, which the suite does not judge. */
const REPORTS = ["fault", "reject", "this.reject", "this.expected"];

/** Pairs of a node and the text that takes its place. */
function* changes(node) {
  if (ts.isBinaryExpression(node)) {
    const operator = node.operatorToken.getText();
    if (SWAPS.has(operator)) {
      yield [node, `${node.left.getText()} ${SWAPS.get(operator)} ${node.right.getText()}`];
    } else if (operator === "&&" || operator === "||") {
      for (const side of [node.left, node.right]) {
        if (side.operatorToken?.getText() !== operator) yield [side, String(operator === "&&")];
      }
    }
  } else if (ts.isIfStatement(node) || ts.isConditionalExpression(node)) {
    for (const value of ["true", "false"]) yield [node.condition ?? node.expression, value];
  } else if (ts.isForOfStatement(node)) {
    yield [node.expression, `[...${node.expression.getText()}].slice(0, 16)`];
  } else if (ts.isNumericLiteral(node)) {
    yield [node, String(Number(node.text) + 1)];
  } else if (ts.isArrayLiteralExpression(node)) {
    for (const each of node.elements.filter(ts.isStringLiteral)) yield [each, '"other"'];
  } else if (ts.isExpressionStatement(node)) {
    yield [node, ";"];
  } else if (OPPOSITES.has(node.getText())) {
    yield [node, OPPOSITES.get(node.getText())];
  }
}

const isWording = (node) =>
  (ts.isCallExpression(node) && REPORTS.includes(node.expression.getText())) ||
  (ts.isVariableDeclaration(node) && ["message", "pointer"].includes(node.name.getText()) &&
    node.initializer?.kind !== ts.SyntaxKind.ArrowFunction);

const mutants = [];
for (const file of process.argv.slice(2)) {
  const source = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
  const visit = (node, holder) => {
    if (isWording(node)) return;
    const named =
      ts.isFunctionDeclaration(node) || ts.isClassElement(node) || ts.isVariableDeclaration(node);
    const within = holder ?? (named ? node : undefined);
    for (const [old, text] of changes(node)) {
      const start = old.getStart();
      mutants.push({
        file,
        line: source.getLineAndCharacterOfPosition(start).line + 1,
        scope: within?.name?.getText() ?? "",
        start,
        new: text,
        old: old.getText(),
        around: within?.getText() ?? "",
      });
    }
    ts.forEachChild(node, (child) => visit(child, within));
  };
  visit(source);
}
process.stdout.write(JSON.stringify(mutants));
