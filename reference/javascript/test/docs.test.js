// Runs the examples of the README and of the specification.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { write } from "../src/index.js";
import { KEY, PRIVATE_KEY, repository, valid } from "./helpers.js";

const folder = new URL("..", import.meta.url);
const block = (url, info) => readFileSync(url, "utf8").split(`\`\`\`${info}\n`)[1].split("```")[0];
const example = (form, title) =>
  block(new URL("spec/1.0/index.md", repository), `${form} title="${title}"`);

test("the README's example prints what the README says", () => {
  const readme = new URL("README.md", folder);
  const options = { cwd: folder, input: block(readme, "js"), encoding: "utf8" };
  const printed = execFileSync(process.execPath, ["--input-type=module"], options);
  assert.equal(printed, block(readme, "text"));
});

test("the specification's contexts and lineage", async () => {
  for (const title of ["trip: context", "trip: lineage", "tools: context"]) {
    const [name, question] = title.split(": ");
    const record = await valid(example("jsonl", name));
    assert.deepEqual(record[question](), JSON.parse(example("json", title)));
  }
});

test("the specification's worked example is written, verified and redacted", async () => {
  const record = await valid(example("jsonl", "worked"));
  const bare = record.entries.map(({ digest, key, signature, ...rest }) => rest);
  const { text } = await write(bare, { chain: true, privateKey: PRIVATE_KEY });
  assert.deepEqual((await valid(text)).entries, record.entries);
  assert.deepEqual(record.verify({ keys: [KEY] }).problems, []);
  const redacted = await valid((await record.redact([{ id: "t1", part: 0 }])).text);
  assert.deepEqual(redacted.entries[1], JSON.parse(example("json", "worked: redacted")));
});
