// Works out what an input file is: gzip or not, JSON Lines or YAML, or no record at all.

import { JSON_LINES } from "./turnrec/lines.js";
import { BadKey, Trust } from "./turnrec/trust.js";
import { YAML } from "./turnrec/yaml-form.js";

/** A file that decompresses past both limits is refused as a bomb, as `turnrec validate` does. */
const [MAX_BYTES, MAX_RATIO] = [65 * 2 ** 20, 200];

/** The file is at fault, and not the browser. The message is shown to the user. */
export class Unreadable extends Error {}

export async function bytesOf(file) {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Unreadable("It cannot be read. If it is a folder, give the files that are in it.");
  }
}

/** The text of a key file, which is UTF-16 if PowerShell's > saved it. */
export function keyText(bytes) {
  const encoding =
    bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : bytes.includes(0) ? "utf-16le" : "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

/** The file's bytes, decompressed if they are gzip, whatever the file's name. */
export async function decompressed(file) {
  const bytes = await bytesOf(file);
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const damaged = () => {
    throw new Unreadable(
      "The gzip data is damaged, cut short, or several files joined. Try turnrec validate.",
    );
  };
  const chunks = [];
  for (let size = 0; size <= Math.max(MAX_BYTES, MAX_RATIO * bytes.length); ) {
    const { done, value } = await reader.read().catch(damaged);
    if (done) return join(chunks, size);
    chunks.push(value);
    size += value.length;
  }
  await reader.cancel();
  throw new Unreadable(
    `It unpacks to over 65 MiB and over ${MAX_RATIO} times its size. If you trust it, unpack it first.`,
  );
}

function join(chunks, size) {
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** The start of the file, as text, and whether the file is in UTF-16. */
export function startOf(source) {
  const head = source.slice(0, 65_536);
  const isText = typeof head === "string";
  const text = isText ? head : new TextDecoder().decode(head);
  const isUtf16 = /^\ufffd\ufffd(.\0|\0.)/s.test(text);
  return { start: isUtf16 && !isText ? keyText(head) : text, isUtf16 };
}

/** A file's stored form: by its name's ending, or else by whether it starts with `{`. */
export function formOf(start, name) {
  if (/\.ya?ml(\.gz)?$/i.test(name)) return YAML;
  return /\.jsonl(\.gz)?$/i.test(name) || /^\s*\{/.test(start) ? JSON_LINES : YAML;
}

export const holdsPrivateKey = (text) => /-BEGIN [A-Z\d ]*PRIVATE KEY|^PuTTY-User-Key/.test(text);

function holdsPublicKey(text) {
  try {
    return Boolean(new Trust([{ text }]));
  } catch (error) {
    if (error instanceof BadKey) return false;
    throw error;
  }
}

/** The codes that the first problem can have when the file is in another format. */
const FOREIGN_FILE_CODES = /^(header-first|entry-object|json-syntax|utf8|yaml-.*|limit-.*)$/;
/** A member that marks a record, however broken, in JSON or YAML. */
const RECORD_MEMBER =
  /(^|[{,])[ \t]*["']?(turnrec["']?: *["']?\d|type["']?: *["']?(header|turn)["']?[ \t\r]*($|[,}#]))/m;
/** Formats that turnrec can import. The first pattern that matches names the file's format. */
const FOREIGN_FORMATS = [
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

/** Names the format of a file that failed to validate. Undefined if it is just a faulty record. */
export function foreignFormat(start, name, problems) {
  if (!FOREIGN_FILE_CODES.test(problems[0].code) || RECORD_MEMBER.test(start)) return undefined;
  if (!/^[ \t]*[^\s#]/m.test(start)) return undefined; // Blank, or only comments.
  const known = FOREIGN_FORMATS.find(([pattern]) => pattern.test(start));
  if (known) return { what: known[1], importable: true };
  if (holdsPrivateKey(start)) return { what: "a private key", privateKey: true };
  if (holdsPublicKey(start)) return { what: "a public key", publicKey: true };
  if (/^(ssh|ecdsa|sk)-\S+ AAAA|^-----BEGIN PUBLIC KEY/.test(start))
    return { what: "a public key that is damaged, or is not Ed25519", unusableKey: true };
  if (start.startsWith("PK\x03\x04")) return { what: "a ZIP archive" };
  if (/^\s*[[{]/.test(start)) return { what: "JSON without a turnrec header" };
  if (/\.(md|markdown)(\.gz)?$/i.test(name) || /^(#+ |\*\*\w)/m.test(start))
    return { what: "Markdown" };
  return { what: start.includes("\0") ? "a binary file" : "text without a turnrec header" };
}
