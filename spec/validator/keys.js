// The text area and file picker for the public keys that the user trusts.

import { bytesOf, holdsPrivateKey, keyText, Unreadable } from "./input-file.js";
import { counted } from "./turnrec/audit/audit.js";
import { BadKey, Trust } from "./turnrec/trust.js";

const [textarea, picker, button, status] = ["keys", "key-file", "key-choose", "key-status"].map(
  (name) => document.getElementById(`validator-${name}`),
);

/** The `turnrec` command reads no more of a key file than this. */
const MAX_BYTES = 2 ** 20;

/** `trust` is set if keys are given. If they cannot be read, `error` says why. */
export const keys = { trust: undefined, error: "", changed: () => {} };
let accepted = [];

function setKeys(sources, unreadable = "") {
  Object.assign(keys, { trust: undefined, error: unreadable });
  try {
    if (sources.length > 0) keys.trust = new Trust(sources);
  } catch (error) {
    if (!(error instanceof BadKey)) throw error;
    keys.error = error.message;
  }
  accepted = keys.error ? [] : sources;
  textarea.ariaInvalid = Boolean(keys.error);
  const size = keys.trust?.keys.size;
  status.replaceChildren(keys.trust ? `You trust ${counted(size, "key")}.` : keys.error);
  keys.changed();
}

/** A file that was refused may be a private key, so only accepted ones are shown. */
function showKeys(sources, unreadable) {
  setKeys(sources, unreadable);
  textarea.value = accepted.map(({ text }) => text.trim()).join("\n");
}

export const addKey = (source) => showKeys([...accepted, source]);

export async function loadKeyFiles(files) {
  const sourceOf = async (file) => ({
    file: file.name,
    text: keyText(await bytesOf(file.slice(0, MAX_BYTES))),
  });
  try {
    showKeys(await Promise.all([...files].map(sourceOf)));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    showKeys([], error.message);
  }
}

function loadTypedKeys() {
  setKeys(textarea.value.trim() ? [{ text: textarea.value }] : []);
  // Not at once: one insertion can fire several events, and the next would clear the message.
  if (holdsPrivateKey(textarea.value)) requestAnimationFrame(() => (textarea.value = ""));
}

function loadPickedFiles() {
  if (picker.files.length > 0) loadKeyFiles(picker.files);
  picker.value = "";
}

textarea.addEventListener("input", loadTypedKeys);
button.addEventListener("click", () => picker.click());
picker.addEventListener("change", loadPickedFiles);
loadTypedKeys();
loadPickedFiles();
