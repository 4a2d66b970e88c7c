// Works out what a file is: packed or not, in which form, or no record at all.

import * as jsonLines from "./turnrec/index.js";
import * as yaml from "./turnrec/yaml.js";

/** A file is taken for a compression bomb once it unpacks past both, as `turnrec validate` does. */
const [MOST_BYTES, MOST_TIMES] = [65 * 2 ** 20, 200];

/** The file is at fault, and not the browser. The message is a sentence for the reader. */
export class Unreadable extends Error {}

/** The file's bytes, unpacked if they are gzip under any name. */
export async function unpacked(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const damaged = () => {
    throw new Unreadable(
      "The gzip data is damaged, cut short, or several files joined. Try turnrec validate.",
    );
  };
  const chunks = [];
  for (let size = 0; size <= Math.max(MOST_BYTES, MOST_TIMES * bytes.length); ) {
    const { done, value } = await reader.read().catch(damaged);
    if (done) return join(chunks, size);
    chunks.push(value);
    size += value.length;
  }
  await reader.cancel();
  throw new Unreadable(
    `It unpacks to over 65 MiB and over ${MOST_TIMES} times its size. If you trust it, unpack it first.`,
  );
}

function join(chunks, size) {
  const bytes = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}

/** The start of the file, as text. */
export const opening = (source) =>
  typeof source === "string"
    ? source.slice(0, 65_536)
    : new TextDecoder().decode(source.subarray(0, 65_536));

/** The reader for a file's form: by its name's ending, or else by whether it starts with `{`. */
export function readerFor(start, name) {
  if (/\.ya?ml(\.gz)?$/i.test(name)) return yaml.read;
  return /\.jsonl(\.gz)?$/i.test(name) || /^\s*\{/.test(start) ? jsonLines.read : yaml.read;
}

/** What the first problem of a file in another format can be. */
const FOREIGN = /^(header-first|entry-object|json-syntax|utf8|yaml-.*|limit-.*)$/;
/** A member that marks a record, however broken, in JSON or YAML. */
const OURS =
  /(^|[{,])[ \t]*["']?(turnrec["']?: *["']?\d|type["']?: *["']?(header|turn)["']?[ \t\r]*($|[,}#]))/m;
/** The first that matches names the file. All of these can be imported. */
const ORIGINALS = [
  [/^\s*[[{].*"mapping":\s*\{/s, "a ChatGPT export"],
  [/^\s*[[{].*"chat_messages":\s*\[/s, "a Claude.ai export"],
  [/^\s*\{.*"schema_version":\s*"ATIF/s, "an ATIF trajectory"],
  [/^\s*\{.*"(parentUuid|leafUuid)":/s, "a Claude Code log"],
  [/^\s*\{.*"type":\s*"session_meta"/, "a Codex log"],
  [/^\s*\{"type":\s*"session",/, "a pi log"],
  [/^\s*\{\s*"sessionId":[^{}]*"projectHash":/, "a Gemini CLI log"],
  [/^\s*\{\s*"info":\s*\{\s*"id":\s*"ses_/, "an OpenCode export"],
  [/^\s*[[{].*"conversations":\s*\[\s*\{\s*"(from|value)":/s, "a ShareGPT data set"],
];

/** What a file with these problems is instead of a record, or nothing if it is a faulty record. */
export function nameOriginal(start, name, problems) {
  if (!FOREIGN.test(problems[0].code) || OURS.test(start)) return undefined;
  if (!/^[ \t]*[^\s#]/m.test(start)) return undefined; // Blank, or only comments.
  const known = ORIGINALS.find(([pattern]) => pattern.test(start));
  if (known) return { what: known[1], importable: true };
  if (start.startsWith("PK\x03\x04")) return { what: "a ZIP archive" };
  if (/^\s*[[{]/.test(start)) return { what: "JSON without a turnrec header" };
  if (/\.(md|markdown)(\.gz)?$/i.test(name) || /^(#+ |\*\*\w)/m.test(start))
    return { what: "Markdown" };
  return { what: start.includes("\0") ? "a binary file" : "text without a turnrec header" };
}
