// What the conformance suite leaves free or does not reach, in YAML.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { read, write } from "../src/yaml.js";
import { brief, header, KEY, PRIVATE_KEY, repository, seal, turn, turns } from "./helpers.js";

const HEADER = 'type: header\nturnrec: "1.0"\nid: r\n';
const note = (meta) => `${HEADER}---\n# A note.\ntype: note\nid: n\nkind: k\nmeta:\n  ${meta}\n`;

for (const [name, text, expected] of [
  ["a misshapen entry", note("salt: 1"), "6 shape /meta/salt"],
  ["a stray bracket", note("a: [}\n  b: 1"), "10 yaml-syntax"],
  ["a control in a comment", note("a: 1 # \x01"), "10 yaml-syntax"],
  ["a tag", note("a: [0, {b: !x 1}]"), "6 yaml-subset /meta/a/1/b"],
  ["an alias of nothing", note("a: *b"), "6 yaml-subset /meta/a"],
  ["an integer that overflows", note(`a: ${"9".repeat(400)}`), "6 number-range /meta/a"],
  ["nesting past the parser's stack", note(`a: ${"[".repeat(99_999)}`), "6 limit-depth"],
  ["a byte order mark before a marker", `${HEADER}\ufeff---\n${HEADER}`, "1 yaml-syntax"],
]) {
  test(`${name} is one problem, with its place`, async () => {
    for (const end of ["\n", "\r\n", "\r"]) {
      assert.deepEqual(brief(await read(text.replaceAll("\n", end))), [expected]);
    }
  });
}

test("a closing bracket under its key is explained", async () => {
  const [{ line, message }] = (await read(note("a: [\n    1\n  ]"))).problems;
  assert.equal(line, 12);
  assert.match(message, /the closing line too/);
});

test("empty lines after an escaped line break are kept", async () => {
  const { record } = await read(note('a: "b \\\n\n \n   c\\\\\n\n   d\\\n   e"'));
  assert.equal(record.entries[1].meta.a, "b \n\nc\\\nde");
});

test("a signed record is written, redacted and still verified, as YAML throughout", async () => {
  const entries = [header, ...turns(2), seal("s")];
  const { text } = await write(entries, { chain: true, privateKey: PRIVATE_KEY });
  const redacted = await (await read(text)).record.redact([{ id: "t0", part: 0 }]);
  assert.match(redacted.text, /^type: header\n/);
  assert.doesNotMatch(redacted.text, /Text of t0/);
  const { record } = await read(redacted.text);
  assert.deepEqual(record.verify({ keys: [KEY], allowRedacted: true }).problems, []);
});

test("an object that is used twice gives no alias, and an undefined member is absent", async () => {
  const author = { kind: "human" };
  const parts = [{ type: "text", text: "a", author, origin: undefined }];
  const { text } = await write([header, turn("t", null, { author, parts })]);
  const [, written] = (await read(text)).record.entries;
  assert.deepEqual(written.parts, [{ type: "text", text: "a", author }]);
});

test("a writer's problem has its entry's place for a line", async () => {
  assert.deepEqual(brief(await write([header, turn("t", "x")])), ["2 reference-earlier /parent"]);
});

test("the YAML records that a release stored are valid", async () => {
  const folder = new URL("tests/releases/020af46/records/", repository);
  const names = readdirSync(folder).filter((name) => name.includes(".yaml"));
  assert.ok(names.length > 0);
  for (const name of names) {
    const bytes = readFileSync(new URL(name, folder));
    assert.deepEqual((await read(name.endsWith(".gz") ? gunzipSync(bytes) : bytes)).problems, []);
  }
});
