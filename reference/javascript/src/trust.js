// The public keys that the user trusts, and what their files call them, as `_files/trust.py`
// reads them.

import { fromBase64, fromHex, toBase64, toHex } from "./hex.js";
import { groupBy } from "./values.js";

/** @typedef {{text: string, file?: string}} KeyFile */
/** @typedef {{key: string, name?: string, refusal?: string}} KeyLine */

const FIELD = /^((?:"(?:\\.|[^"\\])*"|[^\s"])+)\s+/;
const SSH_KEY = /^((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S*)\s*(.*)$/;
const OPTION = /([^,="]+)(?:=(?:"((?:\\.|[^"\\])*)"|([^,]*)))?/g;
const IS_OPTIONS = /=|^(cert-authority|restrict|no-\S+|verify-required|pty)(,|$)/i;
const PEM = /^-----BEGIN PUBLIC KEY-----(.*?)-----END PUBLIC KEY-----/gms;
const LOOKS_LIKE_KEYS = /^[0-9a-f]{64}$|\n|(ssh|ecdsa)-|-----BEGIN/i;
const REVOKED = "it is revoked";
// The bytes, in hex, before an Ed25519 key in SSH's wire form, and in PEM's DER.
const [SSH_PREFIX, DER_PREFIX] = [
  "0000000b7373682d6564323535313900000020",
  "302a300506032b6570032100",
];

/** A key cannot be used. The message is shown to the user. */
export class BadKey extends Error {}

/** @param {string} base64 */
function hexOf(base64) {
  try {
    return toHex(fromBase64(base64));
  } catch {
    throw new BadKey("The key cannot be read: it is damaged or cut short.");
  }
}

/** @param {string} prefix @param {string} hex */
const keyAfter = (prefix, hex) =>
  hex.startsWith(prefix) && hex.length === prefix.length + 64 ? hex.slice(-64) : undefined;

/** The key's fingerprint, as `ssh-keygen -l` prints it. @param {string} key */
async function fingerprint(key) {
  const wire = fromHex(SSH_PREFIX + key);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", wire));
  return `SHA256:${toBase64(digest).replace(/=+$/, "")}`;
}

/** OpenSSH's times are local, unless they end in Z. @param {string} text */
function timeOf(text) {
  const [, digits = "", zone] = /^(\d{8}|\d{12}|\d{14})(Z|UTC)?$/i.exec(text) ?? [];
  const iso = digits.padEnd(14, "0").replace(/(....)(..)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:$6");
  const time = Date.parse(iso + (zone ? "Z" : ""));
  // Date takes 30 February for a day in March.
  if (Number.isNaN(time) || !new Date(`${iso}Z`).toISOString().startsWith(iso))
    throw new BadKey(`"${text}" is not a time, which is YYYYMMDD[HHMM[SS]][Z].`);
  return time;
}

/**
 * Why the markers and options before a key forbid it to sign. Undefined if they do not.
 * @param {string[]} fields
 */
function refusalIn(fields) {
  const marks = fields.filter((field) => field[0] === "@").map((mark) => mark.toLowerCase());
  if (marks.includes("@revoked")) return REVOKED;
  const listed = fields.filter((field) => IS_OPTIONS.test(field)).join(",");
  const options = [...listed.matchAll(OPTION)].map(([, name = "", quoted, bare]) => [
    name.toLowerCase(),
    quoted ?? bare ?? "",
  ]);
  if (marks.length > 0 || options.some(([name, value]) => name === "cert-authority" && !value))
    return "it is listed only as an authority for certificates";
  for (const [name = "", value = ""] of options) {
    if (["valid-before", "expiry-time"].includes(name) && timeOf(value) < Date.now())
      return `it has expired (${name} ${value})`;
    if (name === "valid-after" && timeOf(value) > Date.now())
      return `it is not valid yet (${name} ${value})`;
  }
  return undefined;
}

/**
 * A line of KEY.pub, authorized_keys or allowed_signers. All after its first key is a comment.
 * @param {string} line
 * @param {string | undefined} file
 * @returns {Partial<KeyLine>}
 */
function parseKeyLine(line, file) {
  if (/^[0-9a-f]{64}$/i.test(line)) return { key: line.toLowerCase(), name: file };
  const fields = [];
  let rest = line;
  while (!SSH_KEY.test(rest)) {
    const field = FIELD.exec(rest);
    if (!field || field[0][0] === "#" || fields.push(field[1] ?? "") > 3) return {};
    rest = rest.slice(field[0].length);
  }
  const [, type, data = "", comment] = SSH_KEY.exec(rest) ?? [];
  if (type !== "ssh-ed25519") return {};
  const key = keyAfter(SSH_PREFIX, hexOf(data));
  if (!key) throw new BadKey("The key cannot be read: it is damaged or cut short.");
  const principal = fields
    .find((field) => field[0] !== "@" && !IS_OPTIONS.test(field))
    ?.replace(/^"+|"+$/g, "");
  const name = (principal !== "*" && principal) || comment || file;
  return { key, name, refusal: refusalIn(fields) };
}

/** @param {KeyFile} source @returns {KeyLine[]} */
function parseKeyFile({ text, file }) {
  const what = file ?? "This";
  if (text.includes("PRIVATE KEY"))
    throw new BadKey(`${what} is a private key. Give its public half (KEY.pub).`);
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const blocks = [...lines.join("\n").matchAll(PEM)];
  const found = [
    ...blocks.map(([, data = ""]) => ({ key: keyAfter(DER_PREFIX, hexOf(data)), name: file })),
    ...lines.map((line) => parseKeyLine(line, file)),
  ].flatMap(({ key, ...rest }) => (key ? { key, ...rest } : []));
  if (found.length > 0) return found;
  throw new BadKey(`${what} holds no Ed25519 public key in OpenSSH, PEM or hex form.`);
}

/** The keys are in hex. A key that one file revokes is trusted by none. */
export class Trust {
  #linesByKey;

  /** @param {KeyFile[]} sources */
  constructor(sources = []) {
    const all = sources.flatMap(parseKeyFile);
    this.#linesByKey = groupBy(all, ({ key }) => key);
    const revoked = new Set(all.filter((each) => each.refusal === REVOKED).map(({ key }) => key));
    const accepted = all.filter(({ key, refusal }) => !refusal && !revoked.has(key));
    this.keys = new Set(accepted.map(({ key }) => key));
  }

  /**
   * The key's name and fingerprint. The name comes from the user's files, never from a record.
   * @param {string} key
   */
  async signer(key) {
    const named = (this.#linesByKey.get(key) ?? []).filter(({ name }) => name);
    const name = (named.find(({ refusal }) => !refusal) ?? named[0])?.name;
    return name ? `${name} (${await fingerprint(key)})` : fingerprint(key);
  }

  /** Names a signer that is not trusted, and says why if a file does. @param {string} key */
  async untrustedSigner(key) {
    const refusals = (this.#linesByKey.get(key) ?? []).flatMap(({ refusal }) => refusal ?? []);
    const why = refusals.includes(REVOKED) ? REVOKED : refusals.at(-1);
    return `${await this.signer(key)}, which is not trusted${why ? `: ${why}` : ""}`;
  }
}

/**
 * A string that is neither a key nor a file of them matches nothing, and is no error (section 9).
 * @param {readonly string[]} keys Each is hex, or the text of a file of keys.
 */
export const trustIn = (keys) =>
  new Trust(keys.flatMap((text) => (LOOKS_LIKE_KEYS.test(text) ? { text } : [])));
