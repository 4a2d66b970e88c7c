import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createWriter, InvalidRecord, write } from "../src/index.js";
import { openWriter } from "../src/node/index.js";
import { header, KEY, lines, PRIVATE_KEY, said, turn, valid } from "./helpers.js";

const folder = fs.mkdtempSync(join(tmpdir(), "turnrec-"));
after(() => fs.rmSync(folder, { recursive: true }));
let files = 0;

function file(text) {
  const path = join(folder, `${files++}.turnrec.jsonl`);
  if (text !== undefined) fs.writeFileSync(path, text);
  return path;
}

async function opened(t, path) {
  const writer = await openWriter(path, { fsync: false });
  t.after(() => writer.close());
  return writer;
}

const stored = (path) => valid(fs.readFileSync(path));
const contextOf = async (writer) => (await writer.read()).context().items.map(({ id }) => id);
const model = { kind: "model", model: "m", named_by: "request" };

test("a new file is private, chained, and opens with the recommended bytes", async () => {
  const path = file();
  const writer = await openWriter(path);
  const added = await writer.append(said("a"), said("b"));
  await writer.seal({ privateKey: PRIVATE_KEY });
  await writer.close();
  const record = await stored(path);
  assert.deepEqual(added, record.entries.slice(1, 3));
  assert.deepEqual([added[0].parent, added[1].parent], [null, "t2"]);
  assert.deepEqual(record.verify({ keys: [KEY] }).problems, []);
  assert.equal(fs.statSync(path).mode & 0o777, 0o600);
  assert.match(fs.readFileSync(path, "utf8"), /^\{"type":"header","turnrec":"1\./);
  await assert.rejects(writer.append(said("c")), /closed/);
});

test("an append is synced before it returns, unless fsync is off", async (t) => {
  const handle = await fs.promises.open(file(""));
  const sync = t.mock.method(Object.getPrototypeOf(handle), "sync");
  await handle.close();
  await (await opened(t, file())).append(said("a"));
  assert.equal(sync.mock.callCount(), 0);
  const writer = await openWriter(file());
  assert.equal(sync.mock.callCount(), 2, "the file and its folder");
  await writer.append(said("a"), said("b"));
  assert.equal(sync.mock.callCount(), 3);
  await writer.close();
});

test("more writers than Node has threads make one path, each in the order of its calls", async (t) => {
  const path = file();
  const writers = await Promise.all([...Array(6)].map(() => opened(t, path)));
  const texts = (name) => [...Array(10).keys()].map((count) => `${name} ${count}`);
  await Promise.all(writers.flatMap((w, name) => texts(name).map((text) => w.append(said(text)))));
  const record = await stored(path);
  const all = record.context().items.map(({ id }) => record.find(id).entry.parts[0].text);
  for (const name of writers.keys()) {
    assert.deepEqual(
      all.filter((text) => text.startsWith(`${name} `)),
      texts(name),
    );
  }
  assert.equal((await writers[0].read()).find("t61").line, 61);
});

test("a call with one bad entry adds nothing, and the writer goes on", async (t) => {
  const path = file();
  const writer = await opened(t, path);
  const before = fs.readFileSync(path);
  const bad = [
    [said("b", { role: "robot" }), "shape"],
    [said("b", { parent: "nowhere" }), "reference-earlier"],
    [said("\ud800"), "lone-surrogate"],
    [said("b", { meta: { at: new Date() } }), "json-syntax"],
    [header, "header-first"],
  ];
  for (const [entry, code] of bad) {
    const error = await writer.append(said("a"), entry).catch((thrown) => thrown);
    assert.ok(error instanceof InvalidRecord);
    assert.deepEqual([error.problems[0].code, error.problems[0].line], [code, 3]);
  }
  await assert.rejects(writer.append({ type: "seal" }), /call seal/);
  assert.deepEqual(fs.readFileSync(path), before);
  assert.equal((await writer.append(said("c")))[0].id, "t2");
});

test("a plain record without a last LF stays plain, and no earlier byte changes", async (t) => {
  const text = `\ufeff${lines(header, "\r", turn("t3", null))}`;
  const path = file(text);
  const [one, other] = [await opened(t, path), await opened(t, path)];
  await one.append(said("a"));
  await other.append(said("b"));
  assert.ok(fs.readFileSync(path, "utf8").startsWith(`${text}\n{`));
  assert.deepEqual(await contextOf(one), ["t3", "t4", "t5"]);
  assert.equal((await one.read()).find("t5").line, (await stored(path)).find("t5").line);
  await assert.rejects(one.seal(), /chain-needed/);
});

test("damage is refused with its file and line, whenever it came", async (t) => {
  const whole = (await write([header, turn("t2", null)], { chain: true })).text;
  const next = (await (await createWriter(whole)).append(said("a"))).map(JSON.stringify)[0];
  const damages = [
    ['{"type":"tu', "json-syntax"],
    [`\ufeff${next}\n`, "json-syntax"],
    [`${next.replace('"a"', '"b"')}\n`, "entry-digest"],
  ];
  for (const [damage, code] of damages) {
    const path = file(whole);
    const writer = await opened(t, path);
    fs.appendFileSync(path, damage);
    const message = new RegExp(`^${path} is not a valid record: line 3.*${code}`);
    await assert.rejects(writer.append(said("b")), { message });
    await assert.rejects(openWriter(path), { message });
    assert.equal(fs.readFileSync(path, "utf8"), whole + damage);
  }
  await assert.rejects(openWriter(join(folder, "r.turnrec.yaml")), /only unpacked JSON Lines/);
});

test("what was redacted while a writer was open does not come back", async (t) => {
  const replaced = (path, text) => fs.renameSync(file(text), path);
  for (const rewrite of [replaced, fs.writeFileSync]) {
    const path = file();
    const writer = await opened(t, path);
    await writer.append(said("secret"));
    rewrite(path, (await (await writer.read()).redact([{ id: "t2", part: 0 }])).text);
    await writer.seal({ privateKey: PRIVATE_KEY });
    assert.doesNotMatch(JSON.stringify((await writer.read()).entries), /secret/);
    assert.deepEqual((await stored(path)).verify({ keys: [KEY] }).problems, []);
  }
});

test("a write that fails half-way is taken back", async () => {
  const path = file();
  const program = `
    import { openWriter } from "${new URL("../src/node/index.js", import.meta.url)}";
    process.on("SIGXFSZ", () => {});
    const writer = await openWriter(process.argv[1]);
    await writer.append(${JSON.stringify(said("x".repeat(9000)))}).catch((e) => console.log(e.code));
    await writer.append(${JSON.stringify(said("fits"))});`;
  const limited = ["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, "--input-type=module"];
  assert.equal(String(execFileSync("sh", [...limited, "-e", program, path])), "EFBIG\n");
  assert.equal((await stored(path)).entries.at(-1).parts[0].text, "fits");
});

test("a copied part gets a new salt, and a thread's turns follow one another", async () => {
  const writer = await createWriter();
  const [{ parts }] = await writer.append(said("a"));
  const added = await writer.append(
    said("", { parts, thread: "x" }),
    said("b"),
    said("c", { thread: "x" }),
  );
  assert.notEqual(added[0].parts[0].salt, parts[0].salt);
  assert.deepEqual(
    added.map(({ parent }) => parent),
    [null, "t2", "t3"],
  );
});

test("a summary takes the place of its sources, and of nothing else", async () => {
  const writer = await createWriter();
  await writer.append(said("rules", { role: "system" }), ...[..."abcd"].map((text) => said(text)));
  const sources = await contextOf(writer);
  await writer.append(said("meanwhile"));
  const usage = { input: 9 };
  const made = await writer.summary({
    text: "b, c",
    author: model,
    sources,
    keep: ["t3", "t6"],
    usage,
  });
  assert.deepEqual(
    [made.context, made.sources, made.usage],
    [["t2", "t3", "c8", "t6", "t7"], sources, usage],
  );
  await writer.trim({ drop: ["t6"] });
  const fates = (await writer.read()).lineage().turns.map(({ fate }) => fate);
  assert.deepEqual(fates, ["verbatim", "verbatim", "summary", "summary", "summary", "verbatim"]);
  assert.deepEqual(await contextOf(writer), ["t2", "t3", "c8", "t7"]);
  await assert.rejects(writer.trim({ drop: ["t6"] }), /"t6" is not in the context/);
  await assert.rejects(writer.summary({ text: "x", author: model }), /sources/);
});

test("a handoff's pins and quotations are carried on, through replacements too", async () => {
  const writer = await createWriter();
  await writer.append(said("a"), said("b"), said("c"));
  const to = { provider: "acme", model: "large" };
  const summary = { text: "b", author: model, sources: ["t2", "t3"] };
  const budget = { window: 10, used: 9, reserve: 2 };
  await assert.rejects(writer.handoff({ to, summary, budget }), /budget-fits/);
  const first = await writer.handoff({ to, summary, pins: ["t2"], quoted: ["t4"] });
  assert.deepEqual([first.parent, first.context], ["c5", ["t2", "c5", "t4"]]);
  await writer.append(said("A", { replaces: "t2" }));
  const next = await writer.handoff({ to, summary: { ...summary, sources: ["t7", "c5"] } });
  assert.deepEqual([next.context, next.pins, next.quoted], [["t7", "c8", "t4"], ["t7"], ["t4"]]);
});
