// Takes a record from the box or from a file, and has it checked. turnrec/ is a link to the
// JavaScript implementation's source, and the site's build adds js-yaml.js.

import { audit } from "./audit.js";
import { example } from "./example.js";
import { nameOriginal, opening, readerFor, Unreadable, unpacked } from "./intake.js";
import { isKeyFile, keys, useFiles } from "./keys.js";
import { invalid, notRecord, unchecked, valid } from "./report.js";

/** A box that holds more than this makes the page slow. */
const MOST_SHOWN = 500_000;

const [root, box, picker, verdict, report] = ["tool", "text", "file", "verdict", "report"].map(
  (suffix) => document.getElementById(`validator-${suffix}`),
);

// A page of the site cannot write its own head. The theme needs its inline scripts and styles.
const policy = document.createElement("meta");
policy.httpEquiv = "Content-Security-Policy";
policy.content = "default-src 'self' 'unsafe-inline' data:; form-action 'none'";
document.head.append(policy);

const invitation = box.placeholder;
let latest = 0;
let typing;
/** Checks the latest input anew, as when the keys have changed. */
let again;

function select(line) {
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.scrollTo(0, (line - 2) * Number.parseFloat(getComputedStyle(box).lineHeight));
}

async function judge(source, name) {
  const start = opening(source);
  const result = await readerFor(start, name)(source);
  if (result.record) return valid(result.record, await audit(result.record, keys.trust), keys);
  if (/^\ufffd\ufffd(.\0|\0.)/s.test(start))
    return unchecked("The file is in UTF-16. Save it as UTF-8.");
  const original = nameOriginal(start, name, result.problems);
  return original ? notRecord(original) : invalid(result, box.value ? select : undefined);
}

function explain(error) {
  if (error instanceof Unreadable) return error.message;
  if (!crypto.subtle) return "A browser checks digests only on HTTPS or localhost.";
  return `The browser could not do it: ${error.message}`;
}

function display({ state = "", trust = "", words = [], judgement = "", details = [] }) {
  Object.assign(root.dataset, { state, trust });
  verdict.replaceChildren(...words);
  if (judgement) verdict.append(judgement);
  report.replaceChildren(...details);
}

/** `load` gives the record, and may be overtaken by newer input, whose verdict then stands. */
async function check(load, name = "") {
  clearTimeout(typing);
  const run = ++latest;
  again = () => check(load, name);
  box.placeholder = invitation;
  display({ state: "busy", words: ["Checking…"] });
  let result = {};
  try {
    const source = await load();
    if (run !== latest) return;
    again = () => check(() => source, name);
    if (typeof source !== "string") show(source);
    else if (source !== box.value) box.value = source;
    if (name || source.trim()) result = await judge(source, name);
  } catch (error) {
    if (error instanceof Unreadable && run === latest) box.value = "";
    result = unchecked(explain(error));
  }
  if (run !== latest) return;
  if (name) result.words.push(` (${name})`);
  display(result);
}

/** A file is judged by its bytes. The box shows it only if its lines would be the same there. */
function show(bytes) {
  const text = bytes.length > MOST_SHOWN ? "" : new TextDecoder().decode(bytes);
  box.value = /\r(?!\n)|\0/.test(text) ? "" : text;
  if (bytes.length > 0 && !box.value) box.placeholder = "The file is checked, but not shown here";
}

const checkFile = (file) => check(() => unpacked(file), file.name);

function checkSoon() {
  clearTimeout(typing);
  latest++;
  root.dataset.state = "busy";
  typing = setTimeout(again, 200);
}

keys.changed = checkSoon;
box.addEventListener("input", () => {
  again = () => check(() => box.value);
  checkSoon();
});
document.getElementById("validator-example").addEventListener("click", () => check(example));
document.getElementById("validator-choose").addEventListener("click", () => picker.click());
function checkPicked() {
  if (picker.files.length > 0) checkFile(picker.files[0]);
  picker.value = ""; // So that the same file can be chosen again, once it is mended.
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
  if (files.has(true)) useFiles(files.get(true));
  if (files.has(false)) checkFile(files.get(false)[0]);
});
// Something may have been given before this script had loaded, or been put back by the browser.
check(() => box.value);
checkPicked();
