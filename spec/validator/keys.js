// The box for the keys that the reader trusts.

import { counted } from "./audit.js";
import { BadKey, Trust } from "./trust.js";

const [box, picker, button, status] = ["keys", "key-file", "key-choose", "key-status"].map((name) =>
  document.getElementById(`validator-${name}`),
);

/** As `turnrec` reads no more of a key file. */
const MOST_BYTES = 2 ** 20;

/** The reader's `trust`, if keys are given. If they cannot be read, `fault` says why. */
export const keys = { trust: undefined, fault: "", changed: () => {} };

function use(sources) {
  Object.assign(keys, { trust: undefined, fault: "" });
  try {
    if (sources.length > 0) keys.trust = new Trust(sources);
  } catch (error) {
    if (!(error instanceof BadKey)) throw error;
    keys.fault = error.message;
  }
  box.ariaInvalid = Boolean(keys.fault);
  const size = keys.trust?.keys.size;
  status.replaceChildren(keys.trust ? `You trust ${counted(size, "key")}.` : keys.fault);
  keys.changed();
}

async function sourceOf(file) {
  const bytes = new Uint8Array(await file.slice(0, MOST_BYTES).arrayBuffer());
  // PowerShell's > saves UTF-16.
  const encoding =
    bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : bytes.includes(0) ? "utf-16le" : "utf-8";
  return { file: file.name, text: new TextDecoder(encoding).decode(bytes) };
}

export async function useFiles(files) {
  const sources = await Promise.all([...files].map(sourceOf));
  use(sources);
  // What was chosen by mistake may be a private key, which is not to be put on the screen.
  box.value = keys.fault ? "" : sources.map(({ text }) => text.trim()).join("\n");
}

/** Whether a dropped file is meant for this box. */
export const isKeyFile = (file, target) =>
  target === box || /\.(pub|pem)$|^(allowed_signers|authorized_keys)/i.test(file.name);

const useBox = () => use(box.value.trim() ? [{ text: box.value }] : []);
box.addEventListener("input", useBox);
button.addEventListener("click", () => picker.click());
function usePicked() {
  if (picker.files.length > 0) useFiles(picker.files);
  picker.value = "";
}
picker.addEventListener("change", usePicked);
useBox();
usePicked();
