// The text area and file picker for the public keys that the user trusts.

import { counted } from "./turnrec/audit/audit.js";
import { BadKey, Trust } from "./turnrec/trust.js";

const [textarea, picker, button, status] = ["keys", "key-file", "key-choose", "key-status"].map(
  (name) => document.getElementById(`validator-${name}`),
);

/** The `turnrec` command reads no more of a key file than this. */
const MAX_BYTES = 2 ** 20;

/** `trust` is set if keys are given. If they cannot be read, `error` says why. */
export const keys = { trust: undefined, error: "", changed: () => {} };

function setKeys(sources) {
  Object.assign(keys, { trust: undefined, error: "" });
  try {
    if (sources.length > 0) keys.trust = new Trust(sources);
  } catch (error) {
    if (!(error instanceof BadKey)) throw error;
    keys.error = error.message;
  }
  textarea.ariaInvalid = Boolean(keys.error);
  const size = keys.trust?.keys.size;
  status.replaceChildren(keys.trust ? `You trust ${counted(size, "key")}.` : keys.error);
  keys.changed();
}

async function sourceOf(file) {
  const bytes = new Uint8Array(await file.slice(0, MAX_BYTES).arrayBuffer());
  // PowerShell's > saves UTF-16.
  const encoding =
    bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : bytes.includes(0) ? "utf-16le" : "utf-8";
  return { file: file.name, text: new TextDecoder(encoding).decode(bytes) };
}

export async function loadKeyFiles(files) {
  const sources = await Promise.all([...files].map(sourceOf));
  setKeys(sources);
  // A file chosen by mistake may be a private key, which must not be shown.
  textarea.value = keys.error ? "" : sources.map(({ text }) => text.trim()).join("\n");
}

/** Whether a dropped file is a key file, and not a record. */
export const isKeyFile = (file, target) =>
  target === textarea || /\.(pub|pem)$|^(allowed_signers|authorized_keys)/i.test(file.name);

const loadTypedKeys = () => setKeys(textarea.value.trim() ? [{ text: textarea.value }] : []);
textarea.addEventListener("input", loadTypedKeys);
button.addEventListener("click", () => picker.click());
function loadPickedFiles() {
  if (picker.files.length > 0) loadKeyFiles(picker.files);
  picker.value = "";
}
picker.addEventListener("change", loadPickedFiles);
loadTypedKeys();
loadPickedFiles();
