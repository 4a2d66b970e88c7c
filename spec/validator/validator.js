// Takes a record from the text area or from a file, and checks it. turnrec/ is a link to the
// JavaScript implementation's source, and the site's build adds js-yaml.js.

import { example } from "./example.js";
import { decompressed, foreignFormat, readerFor, startOf, Unreadable } from "./input-file.js";
import { isKeyFile, keys, loadKeyFiles } from "./keys.js";
import { invalidResult, notRecordResult, uncheckedResult, validResult } from "./report.js";
import { audit } from "./turnrec/audit/audit.js";

/** A text area that holds more than this makes the page slow. */
const MAX_SHOWN_BYTES = 500_000;

const [root, textarea, picker, verdict, report] = ["tool", "text", "file", "verdict", "report"].map(
  (suffix) => document.getElementById(`validator-${suffix}`),
);

// A page of the site cannot write its own head. The theme needs its inline scripts and styles.
const policy = document.createElement("meta");
policy.httpEquiv = "Content-Security-Policy";
policy.content = "default-src 'self' 'unsafe-inline' data:; form-action 'none'";
document.head.append(policy);

const defaultPlaceholder = textarea.placeholder;
let latestRun = 0;
let typingTimer;
/** A function that checks the latest input again, for example after the keys have changed. */
let recheck;

function selectLine(line) {
  const lines = textarea.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  textarea.focus();
  textarea.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  textarea.scrollTo(0, (line - 2) * Number.parseFloat(getComputedStyle(textarea).lineHeight));
}

/** Validates and audits the text or bytes, and returns what `display` shows. */
async function resultFor(source, name) {
  const start = startOf(source);
  const result = await readerFor(start, name)(source);
  if (result.record)
    return validResult(result.record, await audit(result.record, keys.trust), keys);
  if (/^\ufffd\ufffd(.\0|\0.)/s.test(start))
    return uncheckedResult("The file is in UTF-16. Save it as UTF-8.");
  const format = foreignFormat(start, name, result.problems);
  return format
    ? notRecordResult(format)
    : invalidResult(result, textarea.value ? selectLine : undefined);
}

function errorMessage(error) {
  if (error instanceof Unreadable) return error.message;
  if (!crypto.subtle) return "A browser checks digests only on HTTPS or localhost.";
  return `The browser could not do it: ${error.message}`;
}

function display({ state = "", trust = "", headline = [], judgement = "", details = [] }) {
  Object.assign(root.dataset, { state, trust });
  verdict.replaceChildren(...headline);
  if (judgement) verdict.append(judgement);
  report.replaceChildren(...details);
}

/** Checks what `load` returns and shows the result, unless newer input has arrived meanwhile. */
async function check(load, name = "") {
  clearTimeout(typingTimer);
  const run = ++latestRun;
  recheck = () => check(load, name);
  textarea.placeholder = defaultPlaceholder;
  display({ state: "busy", headline: ["Checking…"] });
  let result = {};
  try {
    const source = await load();
    if (run !== latestRun) return;
    recheck = () => check(() => source, name);
    if (typeof source !== "string") showFile(source);
    else if (source !== textarea.value) textarea.value = source;
    if (name || source.trim()) result = await resultFor(source, name);
  } catch (error) {
    if (error instanceof Unreadable && run === latestRun) textarea.value = "";
    result = uncheckedResult(errorMessage(error));
  }
  if (run !== latestRun) return;
  if (name) result.headline.push(` (${name})`);
  display(result);
}

/** Puts a file in the text area, unless it is too large or its line numbers would differ there. */
function showFile(bytes) {
  const text = bytes.length > MAX_SHOWN_BYTES ? "" : new TextDecoder().decode(bytes);
  textarea.value = /\r(?!\n)|\0/.test(text) ? "" : text;
  if (bytes.length > 0 && !textarea.value)
    textarea.placeholder = "The file is checked, but not shown here";
}

const checkFile = (file) => check(() => decompressed(file), file.name);

function checkSoon() {
  clearTimeout(typingTimer);
  latestRun++;
  root.dataset.state = "busy";
  typingTimer = setTimeout(recheck, 200);
}

keys.changed = checkSoon;
textarea.addEventListener("input", () => {
  recheck = () => check(() => textarea.value);
  checkSoon();
});
document.getElementById("validator-example").addEventListener("click", () => check(example));
document.getElementById("validator-choose").addEventListener("click", () => picker.click());
function checkPicked() {
  if (picker.files.length > 0) checkFile(picker.files[0]);
  picker.value = ""; // So that the same file can be chosen again, once it is fixed.
}
picker.addEventListener("change", checkPicked);

// A file may be dropped anywhere, since a near miss would make the browser leave the page.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  root.classList.add("dropping");
});
addEventListener("dragleave", () => root.classList.remove("dropping"));
addEventListener("drop", (event) => {
  root.classList.remove("dropping");
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  const files = Map.groupBy(event.dataTransfer.files, (file) => isKeyFile(file, event.target));
  if (files.has(true)) loadKeyFiles(files.get(true));
  if (files.has(false)) checkFile(files.get(false)[0]);
});
// Something may have been given before this script had loaded, or been put back by the browser.
check(() => textarea.value);
checkPicked();
