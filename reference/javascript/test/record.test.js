import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { read, write } from "../src/index.js";
import { brief, header, KEY, lines, PRIVATE_KEY, seal, turn, turns, valid } from "./helpers.js";

const signed = { chain: true, privateKey: PRIVATE_KEY };
const sealed = await valid((await write([header, ...turns(2), seal("s")], signed)).text);

test("bytes, a buffer and a string read alike", async () => {
  const bytes = new TextEncoder().encode(`\ufeff${lines(header)}\r\n`);
  for (const source of [bytes, bytes.buffer, `\ufeff${lines(header)}`]) {
    assert.deepEqual((await valid(source)).entries, [header]);
  }
  await assert.rejects(read([header]), TypeError);
});

test("names that objects inherit are ordinary keys and ids", async () => {
  const meta = JSON.parse('{"__proto__":{"salt":1},"constructor":2,"toJSON":3}');
  const entries = [header, turn("__proto__", null, { meta }), turn("constructor", "__proto__")];
  const { text } = await write(entries, { chain: true });
  const record = await valid(text);
  assert.deepEqual(Object.keys(record.find("__proto__").entry.meta), [
    ...Object.keys(meta),
    "salt",
  ]);
  assert.equal(record.context().items.length, 2);
  const altered = text.replace('{"salt":1}', '{"salt":2}');
  assert.deepEqual(brief(await read(altered)), ["2 entry-digest /digest"]);
  assert.deepEqual(brief(await read(lines({ ...header, ["__proto__"]: {} }))), [
    "1 shape /__proto__",
  ]);
});

test("long paths and long chains of replacements need no stack", async () => {
  const length = 20_000;
  const entries = turns(length).map((each) => ({ ...each, replaces: each.parent ?? undefined }));
  const record = await valid((await write([header, ...entries])).text);
  assert.deepEqual(record.context().items, [
    { id: `t${length - 1}`, fidelity: "edited", depth: 0, standing: "given" },
  ]);
  assert.deepEqual(record.lineage().turns, [{ id: "t0", fate: "edited" }]);
});

test("what a later version adds is listed", async () => {
  const later = { ...header, turnrec: "1.1", mood: 1 };
  const parts = [{ type: "video", frames: 1 }];
  const record = await valid(lines(later, turn("t", null, { parts }), { type: "vote", id: "v" }));
  assert.deepEqual(record.unknown, [
    { line: 1, pointer: "/mood" },
    { line: 2, pointer: "/parts/0" },
    { line: 3, pointer: "" },
  ]);
});

test("a chained record is continued, and its seals keep their signers", async () => {
  const more = [...sealed.entries, turn("t2", "t1"), seal("s2")];
  const record = await valid((await write(more, { chain: true })).text);
  assert.deepEqual(record.seals, [
    { id: "s", line: 4, digest: sealed.digests[3], key: KEY },
    { id: "s2", line: 6, digest: record.digests[5], key: null },
  ]);
  const forged = more.with(1, { ...more[1], role: "system" });
  assert.deepEqual(brief(await write(forged, signed)), ["2 entry-digest /digest"]);
});

test("each seal lists the redactions of its own context", async () => {
  const [a, b] = ["a".repeat(64), "b".repeat(64)];
  const hidden = (redacted) => [{ type: "text", redacted }];
  const entries = [
    [header, turn("t0", null, { parts: hidden(a) })],
    [turn("t1", "t0", { parts: hidden(b) })],
    [turn("t2", "t1", { replaces: "t0" })],
    [{ type: "rewind", id: "back", parent: "t0" }],
    [turn("t3", null)],
  ].flatMap((group, index) => [...group, seal(`s${index}`)]);
  const record = await valid((await write(entries, signed)).text);
  const lists = record.seals.map(({ id }) => record.find(id).entry.redactions);
  assert.deepEqual(lists, [[a], [a, b], [b], [a], undefined]);
});

test("writing leaves the given entries unchanged", async () => {
  const entries = [header, turn("t", null, { meta: {} }), seal("s")];
  const before = structuredClone(entries);
  await valid((await write(entries, signed)).text);
  assert.deepEqual(entries, before);
});

test("a value that JSON cannot hold is refused", async () => {
  const cycle = {};
  cycle.x = cycle;
  for (const [x, code] of [
    [Number.NaN, "number-range"],
    [2 ** 53, "number-range"],
    [1n, "json-syntax"],
    [new Map(), "json-syntax"],
    [[undefined], "json-syntax"],
    ["\ud800", "lone-surrogate"],
    [cycle, "limit-depth"],
  ]) {
    const { text, problems } = await write([{ ...header, meta: { x } }]);
    assert.deepEqual([text, problems[0].code], [null, code]);
  }
});

test("an anchor fails closed", () => {
  assert.deepEqual(brief(sealed.verify({ keys: [KEY.toUpperCase()] })), []);
  assert.deepEqual(brief(sealed.verify()), ["4 anchor-seal"]);
  assert.deepEqual(brief(sealed.verify({ keys: [], digests: sealed.digests })), [
    "4 anchor-key /key",
  ]);
});

test("a plain record is not redacted", async () => {
  const record = await valid(lines(header, "", turn("t", null)));
  const refused = await record.redact([{ id: "t", part: 0 }]);
  assert.deepEqual([refused.text, brief(refused)], [null, ["3 chain-needed /parts/0/redacted"]]);
});

test("a caller's mistake throws", async () => {
  assert.throws(() => sealed.context({ at: "nowhere" }), RangeError);
  assert.throws(() => sealed.verify({ keys: KEY }), TypeError);
  await assert.rejects(sealed.redact([{ id: "t0", part: 1 }]), /has no part 1/);
  await assert.rejects(sealed.redact([{ id: "t0" }]), /has no meta/);
  await assert.rejects(write([header], { privateKey: PRIVATE_KEY }), /needs chain/);
  await assert.rejects(write([header], { chain: true, privateKey: "00" }), /64 hex digits/);
});

test("WebCrypto gives the digests that Node's own hash gives", async () => {
  const parts = Array.from({ length: 300 }, (_, index) => ({ type: "text", text: `é${index}` }));
  const entries = [header, ...turns(200), turn("wide", null, { parts })];
  const { text } = await write(entries, { chain: true });
  const program = `delete process.getBuiltinModule;
    const { read } = await import("${new URL("../src/index.js", import.meta.url)}");
    const { readFileSync } = await import("node:fs");
    console.log((await read(readFileSync(0))).record.digests.length);`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", program], {
    input: text,
  });
  assert.equal(String(printed), "202\n");
});
