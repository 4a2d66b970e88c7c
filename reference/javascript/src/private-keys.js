// Reads an Ed25519 private key: OpenSSH's own form (its PROTOCOL.key), PKCS #8 in PEM, or hex.

import { fromBase64, toHex } from "./hex.js";

/** The bytes, in hex, before the key in PKCS #8 (RFC 8410). */
export const PKCS8 = "302e020100300506032b657004220420";

const ARMOUR = /-----BEGIN ([A-Z ]*)PRIVATE KEY-----([^-]*)-----END /;
const ENCRYPTED = "privateKey has a passphrase, which this library cannot use";

/** @param {string} text */
const hexOf = (text) => toHex(new TextEncoder().encode(text));

/** A string of SSH's wire form, in hex. @param {string} text */
const wire = (text) => text.length.toString(16).padStart(8, "0") + hexOf(text);

const OPENSSH_START = hexOf("openssh-key-v1\0");
const PUBLIC = `${wire("ssh-ed25519")}00000020(?<public>.{64})`;
// After the public key come a length, one number twice, the public key again, and both keys.
const OPENSSH = new RegExp(
  `^${OPENSSH_START}${wire("none").repeat(2)}000000000000000100000033${PUBLIC}.{8}(?<check>.{8})\\k<check>` +
    `${wire("ssh-ed25519")}00000020\\k<public>00000040(?<secret>.{64})\\k<public>`,
);

/** @param {string} base64 */
function decoded(base64) {
  try {
    return toHex(fromBase64(base64));
  } catch {
    return "";
  }
}

/**
 * The 32 bytes of RFC 8032 in hex, and the public key if the text states it.
 * No message holds any of the text.
 * @param {string} text
 * @returns {{secret: string, public?: string}}
 */
export function parsePrivateKey(text) {
  if (typeof text !== "string") throw new TypeError("privateKey must be the key's text");
  if (/^[0-9a-f]{64}$/i.test(text.trim())) return { secret: text.trim() };
  const [, kind, base64 = ""] = ARMOUR.exec(text) ?? [];
  const hex = decoded(base64);
  const hasCipher = hex.startsWith(OPENSSH_START) && !hex.startsWith(OPENSSH_START + wire("none"));
  if (kind === "ENCRYPTED " || hasCipher) throw new TypeError(ENCRYPTED);
  if (hex.startsWith(PKCS8) && hex.length === PKCS8.length + 64) return { secret: hex.slice(-64) };
  const { secret, public: stated } = OPENSSH.exec(hex)?.groups ?? {};
  if (secret) return { secret, public: stated };
  throw new TypeError(
    "privateKey must be the text of an Ed25519 private key: OpenSSH, PEM or 64 hex digits",
  );
}
