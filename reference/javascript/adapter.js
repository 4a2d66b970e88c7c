// The conformance adapter. The protocol is in conformance/README.md.

import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { read, write } from "./src/index.js";
import { parseLines } from "./src/lines.js";

/**
 * @typedef {import("./src/verify.js").VerifyOptions & {
 *   recipient?: {provider?: string, model: string}, units?: {id: string, part?: number}[],
 *   allow_redacted?: boolean, chain?: boolean, private_key?: string,
 * }} Options
 */

/** @param {Uint8Array} bytes @param {Options} options */
async function writeEntries(bytes, { chain, private_key: privateKey }) {
  const entries = [];
  /** @type {number[]} */
  const lines = [];
  let unreadable;
  for (const { line, value, fault } of parseLines(bytes)) {
    if (!value) {
      unreadable = { problems: [{ line, ...fault }] };
      break;
    }
    entries.push(value);
    lines.push(line);
  }
  if (unreadable && entries.length === 0) return unreadable;
  const { text, problems } = await write(entries, { chain, privateKey });
  if (text !== null) return unreadable ?? { text };
  return { problems: problems.map((each) => ({ ...each, line: lines[each.line - 1] ?? 1 })) };
}

/** @param {string} operation @param {string} file @param {Options} options */
async function answer(operation, file, options) {
  const bytes = await readFile(file);
  if (operation === "write") return writeEntries(bytes, options);
  const { record, problems } = await read(bytes);
  if (!record) return { problems };
  switch (operation) {
    case "validate":
      return { problems };
    case "context":
      return record.context(options);
    case "lineage":
      return record.lineage(options);
    case "digests":
      return { digests: record.digests };
    case "verify":
      return record.verify({ ...options, allowRedacted: options.allow_redacted });
    case "redact": {
      const { text, problems } = await record.redact(options.units ?? []);
      if (text === null) return { problems };
      return { entries: Array.from(parseLines(text), ({ value }) => value) };
    }
    default:
      throw new Error(`unknown operation: ${operation}`);
  }
}

/** @param {object} value */
const print = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);

const [command, file, options = "{}"] = process.argv.slice(2);
if (command === "describe") print({ level: "verifier", features: ["write"], serve: true });
else if (command === "serve") {
  for await (const line of createInterface({ input: process.stdin })) {
    const question = JSON.parse(line);
    print(await answer(question.operation, question.file, question.options ?? {}));
  }
} else if (command && file) print(await answer(command, file, JSON.parse(options)));
else {
  process.stderr.write("usage: javascript describe | serve | OPERATION FILE OPTIONS_JSON\n");
  process.exitCode = 2;
}
