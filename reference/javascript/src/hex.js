const DIGITS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** @param {ArrayBuffer | Uint8Array} bytes */
export function toHex(bytes) {
  let hex = "";
  for (const byte of new Uint8Array(bytes)) hex += DIGITS[byte];
  return hex;
}

/** @param {string} hex */
export const fromHex = (hex) =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

/** @param {string} base64 */
export const fromBase64 = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  let binary = "";
  // A call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 0x8000) {
    binary += String.fromCharCode(...bytes.subarray(at, at + 0x8000));
  }
  return btoa(binary);
}
