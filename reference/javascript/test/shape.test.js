// shape.js restates the schemas. Here Ajv judges the same entries by the schemas themselves.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { checkShape } from "../src/shape.js";
import { header, repository, turn } from "./helpers.js";

const schemas = ["entry", "later"].map((name) =>
  JSON.parse(readFileSync(new URL(`schemas/1.0/${name}.schema.json`, repository), "utf8")),
);
const hex = (length) => "a".repeat(length);
const author = { kind: "model", provider: "p", model: "m", named_by: "request" };
const node = { id: "n", parent: null, context: ["t"] };
const parts = [
  { type: "text", text: "", author, vendor: { format: "f", data: "" } },
  { type: "reasoning", opaque: { issuer: "i", data: "" } },
  { type: "tool_call", call: "k", name: "f", arguments: "" },
  { type: "tool_result", content: [{ type: "text", text: "" }] },
  { type: "tool_result", content: [{ type: "file", uri: "u" }] },
  { type: "file", data: "AA==" },
  { type: "tools", tools: [{ name: "f" }] },
  { type: "other" },
  { type: "video" },
  { type: "text", redacted: hex(64) },
  { type: "tool_call", call: "k", redacted: hex(64) },
];
const samples = [
  { ...header, meta: { salt: hex(32) }, requires: ["x"] },
  turn("t", null, { parts: [], usage: {}, meta: { redacted: hex(64) } }),
  ...parts.map((part) => turn("t", "p", { parts: [part] })),
  {
    ...node,
    type: "compaction",
    method: "summary",
    author,
    sources: [],
    parts: [{ type: "other" }],
  },
  { ...node, type: "compaction", method: "trim", author },
  { ...node, type: "compaction", method: "gap", author },
  { ...node, type: "handoff", to: {}, budget: { window: 1, used: 0, reserve: 0 } },
  { type: "rewind", id: "w", parent: "t" },
  { type: "note", id: "n", kind: "k" },
  { type: "seal", id: "s", key: hex(64), signature: hex(128), redactions: [hex(64)] },
  { type: "vote", id: "v" },
];

function* objectsIn(value) {
  if (typeof value !== "object" || value === null) return;
  yield value;
  for (const each of Object.values(value)) yield* objectsIn(each);
}

// Every member name and every fixed word of the schemas is tried everywhere.
const nodes = [...objectsIn(schemas)];
const keys = new Set(["extra", ...nodes.flatMap((each) => Object.keys(each.properties ?? {}))]);
const words = new Set(nodes.flatMap((each) => each.enum ?? each.const ?? []));
const values = [undefined, null, true, 0, -1, 1.5, "", "a b", "a\n", "1.1", "01.0", [], {}];
values.push(
  ["a"],
  ["a", "a"],
  [1],
  [{ type: "other" }],
  { kind: "human" },
  hex(32),
  hex(64),
  hex(65),
);

function* mutations(sample) {
  for (const holder of objectsIn(sample)) {
    for (const key of Array.isArray(holder) ? holder.keys() : keys) {
      const old = holder[key];
      for (const value of typeof old === "string" ? [...values, ...words] : values) {
        holder[key] = value;
        yield JSON.parse(JSON.stringify(sample));
      }
      if (old === undefined) delete holder[key];
      else holder[key] = old;
    }
  }
}

function* times() {
  const two = (number) => String(number).padStart(2, "0");
  for (const year of ["0000", "1900", "2000", "2023", "2024"]) {
    for (let month = 0; month <= 13; month++) {
      for (const day of [0, 1, 28, 29, 30, 31, 32]) {
        yield `${year}-${two(month)}-${two(day)}T00:00:00`;
      }
    }
  }
  for (const clock of ["T23:59:60", "T24:00:00", "T00:60:00", "T00:00:61", "t00:00:00", "T00:00"]) {
    for (const end of ["", "Z", "z", ".5", ".", "+23:59", "-24:00", "+0100", "Z\n"]) {
      yield `2024-01-01${clock}${end}`;
    }
  }
}

for (const [index, schema] of schemas.entries()) {
  test(`shape agrees with ${schema.$id}`, () => {
    const matches = new Ajv({ strict: false }).compile(schema);
    const verdicts = new Set();
    const compare = (entry) => {
      const accepted = checkShape(entry, index === 1).faults.length === 0;
      if (accepted !== matches(entry)) assert.fail(`${accepted}: ${JSON.stringify(entry)}`);
      verdicts.add(accepted);
    };
    for (const sample of samples) for (const entry of mutations(sample)) compare(entry);
    for (const time of times()) compare({ ...header, time });
    assert.equal(verdicts.size, 2);
  });
}
