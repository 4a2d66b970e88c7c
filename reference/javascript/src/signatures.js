// A seal's Ed25519 signature (`seal-signature`).

import { fromBase64, fromHex, toHex } from "./hex.js";
import { PKCS8, parsePrivateKey } from "./private-keys.js";

/** @typedef {{key: string, sign: (digest: string) => Promise<string>}} Signer */

const P = 2n ** 255n - 19n;
const L = 2n ** 252n + 27742317777372353535851937790883648493n;
const E = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
const SMALL_ORDER = [0n, 1n, P - 1n, E, P - E];

/** @param {string} digest */
const message = (digest) =>
  new TextEncoder().encode(`DSSEv1 28 application/vnd.turnrec.seal 64 ${digest}`);

/** @param {string} hex */
const littleEndian = (hex) => BigInt(`0x${toHex(fromHex(hex).reverse())}`);

/** @param {string} point */
function isStrong(point) {
  const y = BigInt.asUintN(255, littleEndian(point));
  return y < P && !SMALL_ORDER.includes(y);
}

/** @param {string} key @param {string} signature @param {string} digest */
export async function signatureHolds(key, signature, digest) {
  const [r, s] = [signature.slice(0, 64), signature.slice(64)];
  if (!isStrong(key) || !isStrong(r) || littleEndian(s) >= L) return false;
  try {
    const imported = await crypto.subtle.importKey("raw", fromHex(key), "Ed25519", false, [
      "verify",
    ]);
    return await crypto.subtle.verify("Ed25519", imported, fromHex(signature), message(digest));
  } catch (error) {
    // An engine may refuse a key that is off the curve. One without Ed25519 has no verdict to give.
    if (error instanceof Error && error.name === "DataError") return false;
    throw error;
  }
}

/** @param {string} privateKey @returns {Promise<Signer>} */
export async function makeSigner(privateKey) {
  const parsed = parsePrivateKey(privateKey);
  // WebCrypto takes a private key only in a wrapper.
  const wrapped = fromHex(PKCS8 + parsed.secret);
  const secret = await crypto.subtle.importKey("pkcs8", wrapped, "Ed25519", true, ["sign"]);
  const { x = "" } = await crypto.subtle.exportKey("jwk", secret);
  const key = toHex(fromBase64(x.replaceAll("-", "+").replaceAll("_", "/")));
  if (key !== (parsed.public ?? key)) throw new TypeError("privateKey is damaged");
  return {
    key,
    sign: async (digest) => toHex(await crypto.subtle.sign("Ed25519", secret, message(digest))),
  };
}
