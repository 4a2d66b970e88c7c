// The conformance adapter. The protocol is in conformance/README.md.

import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { JSON_LINES } from "./src/lines.js";
import { readForm } from "./src/record.js";
import { writeForm } from "./src/write.js";

// js-yaml is optional. Without it, the adapter does not declare the feature `yaml`.
const yaml = await import("./src/yaml-form.js").catch((error) => {
  if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
});

/** @param {boolean} isYaml */
function storedForm(isYaml) {
  if (!isYaml) return JSON_LINES;
  if (!yaml) throw new Error("YAML needs the package js-yaml");
  return yaml.YAML;
}

/**
 * @typedef {import("./src/verify.js").VerifyOptions & {
 *   recipient?: {provider?: string, model: string}, units?: {id: string, part?: number}[],
 *   allow_redacted?: boolean, form?: string, chain?: boolean, private_key?: string,
 * }} Options
 */

/** @param {Uint8Array} bytes @param {Options} options */
async function writeEntries(bytes, { form, chain, private_key: privateKey }) {
  const entries = [];
  /** @type {number[]} */
  const lines = [];
  let unreadable;
  for (const { line, value, fault } of JSON_LINES.parse(bytes)) {
    if (!value) {
      unreadable = { problems: [{ line, ...fault }] };
      break;
    }
    entries.push(value);
    lines.push(line);
  }
  if (unreadable && entries.length === 0) return unreadable;
  const { text, problems } = await writeForm(storedForm(form === "yaml"), entries, {
    chain,
    privateKey,
  });
  if (text !== null) return unreadable ?? { text };
  return { problems: problems.map((each) => ({ ...each, line: lines[each.line - 1] ?? 1 })) };
}

/** @param {string} operation @param {string} file @param {Options} options */
async function answer(operation, file, options) {
  const bytes = await readFile(file);
  if (operation === "write") return writeEntries(bytes, options);
  const form = storedForm(file.endsWith(".yaml"));
  const { record, problems } = await readForm(form, bytes);
  if (!record) return { problems };
  switch (operation) {
    case "validate":
      return { problems };
    case "context":
      return record.context(options);
    case "lineage":
      return record.lineage(options);
    case "entries":
      return { entries: record.entries };
    case "digests":
      return { digests: record.digests };
    case "verify":
      return record.verify({ ...options, allowRedacted: options.allow_redacted });
    case "redact": {
      const { text, problems } = await record.redact(options.units ?? []);
      if (text === null) return { problems };
      return { entries: Array.from(form.parse(text), ({ value }) => value) };
    }
    default:
      throw new Error(`unknown operation: ${operation}`);
  }
}

/** The library throws these two for a caller's error. @param {unknown} error */
function refusal(error) {
  if (error instanceof RangeError || error instanceof TypeError) return { error: error.message };
  throw error;
}

/** @param {object} value */
const print = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);

const [command, file, options = "{}"] = process.argv.slice(2);
const features = yaml ? ["write", "yaml"] : ["write"];
if (command === "describe") print({ level: "verifier", features, serve: true, errors: true });
else if (command === "serve") {
  for await (const line of createInterface({ input: process.stdin })) {
    const question = JSON.parse(line);
    print(await answer(question.operation, question.file, question.options ?? {}).catch(refusal));
  }
} else if (command && file) print(await answer(command, file, JSON.parse(options)).catch(refusal));
else {
  process.stderr.write("usage: javascript describe | serve | OPERATION FILE OPTIONS_JSON\n");
  process.exitCode = 2;
}
