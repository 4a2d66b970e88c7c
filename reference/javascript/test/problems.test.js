// What the conformance suite leaves free: pointers, messages, and all after the first problem.

import assert from "node:assert/strict";
import { test } from "node:test";
import { read, write } from "../src/index.js";
import { brief, header, lines, PRIVATE_KEY, seal, turn, turns, valid } from "./helpers.js";

const [t0, t1, t2] = turns(3);
const call = turn("t0", null, {
  role: "assistant",
  parts: [{ type: "tool_call", call: "k", name: "f", arguments: "{}" }],
});
const result = turn("t1", "t0", {
  role: "tool",
  parts: [{ type: "tool_result", call: "k", content: [] }],
});
const torn = (entry) => JSON.stringify(entry).slice(0, 12);
const { text } = await write([header, t0, t1, t2, seal("s")], {
  chain: true,
  privateKey: PRIVATE_KEY,
});
const chained = (await valid(text)).entries;
const altered = (index, change) => chained.with(index, { ...chained[index], ...change });

for (const [name, entries, expected] of [
  ["a torn line", [header, torn(call), result, t2], "2 json-syntax /type"],
  ["a torn header", [torn(header), ...chained.slice(1)], "1 json-syntax /type"],
  ["junk before the header", ["```jsonl", header, t0], "1 json-syntax"],
  ["no header", [t0, t1, t2], "1 header-first /type"],
  ["a misshapen entry", [header, { ...call, role: "bot" }, result], "2 shape /role"],
  ["a missing entry", [header, result, turn("t2", "t0")], "2 reference-earlier /parent"],
  ["two entries swapped", [header, t1, t0, t2], "2 reference-earlier /parent"],
  ["a repeated line", [header, call, call, result], "3 id-unique /id"],
  ["a later major", [{ ...header, turnrec: "2.0" }, "junk"], "1 version-major /turnrec"],
  ["a header without its digest", altered(0, { digest: undefined }), "2 chain-whole /digest"],
  ["a plain tail", [chained[0], t0, t1, t2], "2 chain-whole"],
  ["an altered entry", altered(2, { role: "system" }), "3 entry-digest /digest"],
  ["an altered digest", altered(2, { digest: "a".repeat(64) }), "3 entry-digest /digest"],
  ["an entry cut from a chain", chained.toSpliced(3, 1), "4 entry-digest /digest"],
  ["a forged seal", altered(4, { signature: "1".repeat(128) }), "5 seal-signature /signature"],
  ["a deep fault", [header, '{"meta":{"a/~":[0,1e99]}}'], "2 number-range /meta/a~1~0/1"],
]) {
  test(`${name} is one problem`, async () => {
    assert.deepEqual(brief(await read(lines(...entries))), [expected]);
  });
}

test("separate mistakes are all reported, in line order", async () => {
  const entries = altered(1, { role: "system" }).with(3, { ...chained[3], role: 1, extra: 1 });
  assert.deepEqual(brief(await read(lines(...entries))), [
    "2 entry-digest /digest",
    "4 shape /role",
    "4 shape /extra",
  ]);
});

test("a long list of problems is cut short, and says so", async () => {
  assert.equal((await read("junk\n".repeat(100))).truncated, false);
  const { problems, truncated } = await read("junk\n".repeat(500));
  assert.equal(truncated, true);
  assert.equal(problems.length, 100);
  assert.match(problems.at(-1).message, /only the first 100/);
});

test("a message is short, and holds no control from the record", async () => {
  const role = `\u001b[2J\u009b\u202e${"x".repeat(9999)}`;
  const [{ message }] = (await read(lines(header, { ...t0, role }))).problems;
  assert.match(message, /^expected one of "system", [ -~]{50,200}$/);
});

test("half a surrogate pair in a string is not repaired", async () => {
  const source = lines(header, t0, t1).replace("Text of t1", "\ud83d");
  assert.deepEqual(brief(await read(source)), ["3 utf8"]);
});
