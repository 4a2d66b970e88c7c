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
