// Takes records from the text area or from files, and checks them. turnrec/ is a link to the
// JavaScript implementation's source, and the site's build adds js-yaml.js.

import { example, exampleKeyOf } from "./example.js";
import { withExcerpts } from "./excerpts.js";
import { decompressed, foreignFormat, formOf, keyText, startOf, Unreadable } from "./input-file.js";
import { addKey, keys, loadKeyFiles } from "./keys.js";
import {
  combinedResult,
  invalidResult,
  notRecordResult,
  uncheckedResult,
  validResult,
  verdictOf,
} from "./report.js";
import { audit } from "./turnrec/audit/audit.js";
import { readForm } from "./turnrec/record.js";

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

// The theme's keys p, n, comma and full stop follow these links, and the input would be lost.
for (const link of document.querySelectorAll("link[rel=prev], link[rel=next]")) link.remove();

const defaultPlaceholder = textarea.placeholder;
let latestRun = 0;
let typingTimer;
/** What is checked. Each input has a `name`, and a `load` that gives its text or bytes. */
let inputs = [];
/** The inputs before those, which come back if all that replaced them was a key. */
let earlierInputs = [];

function selectLine(line) {
  const lines = textarea.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  textarea.focus();
  textarea.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  textarea.scrollTo(0, (line - 2) * Number.parseFloat(getComputedStyle(textarea).lineHeight));
}

/** Puts a record in the text area, unless it is too large or its line numbers would differ there. */
function show(source) {
  const isText = typeof source === "string";
  if (!isText && source.length > MAX_SHOWN_BYTES) return false;
  const text = isText ? source : new TextDecoder().decode(source);
  if (!isText && /\r(?!\n)|\0/.test(text)) return false;
  if (textarea.value !== text) textarea.value = text;
  return true;
}

function trust(key, input) {
  const others = inputs.filter((each) => each !== input);
  if (input) setInputs(others.length > 0 ? others : earlierInputs);
  addKey(key);
  verdict.focus(); // The button that had the focus is gone.
}

/** Validates and audits one input. `showIfAlone` is given each source that may be displayed. */
async function resultFor(input, showIfAlone) {
  const { name = "", load } = input;
  const source = await load();
  const { start, isUtf16 } = startOf(source);
  const form = formOf(start, name);
  const { record, problems, truncated } = await readForm(form, source);
  if (record) {
    showIfAlone(source);
    const key = exampleKeyOf(record);
    return validResult(record, await audit(record, keys.trust), keys, key && (() => trust(key)));
  }
  // A file that is not a record is never displayed, since it may be a secret.
  const format = foreignFormat(start, name, problems);
  if (format?.privateKey) showIfAlone("");
  const asKey = () => (name ? { text: keyText(source), file: name } : { text: source });
  if (format) return notRecordResult(format, () => trust(asKey(), input));
  if (isUtf16) return uncheckedResult("The file is in UTF-16. Save it as UTF-8.");
  const select = showIfAlone(source) ? selectLine : undefined;
  return invalidResult(withExcerpts(problems, form, source), truncated, select);
}

function failure(error) {
  if (error instanceof Unreadable) return uncheckedResult(error.message);
  if (!crypto.subtle)
    return uncheckedResult("A browser checks digests only on HTTPS or localhost.");
  return uncheckedResult(`The browser could not do it: ${error.message}`);
}

/** Takes the last verdict away at once, and drops the result of any check that is under way. */
function invalidate() {
  clearTimeout(typingTimer);
  verdict.dataset.state = inputs.length > 0 ? "busy" : "";
  verdict.replaceChildren(inputs.length > 0 ? "Checking…" : "");
  report.replaceChildren();
  return ++latestRun;
}

/** Checks every input. `reveal` scrolls to the verdict, which a phone has below the screen. */
async function check({ reveal = false } = {}) {
  const run = invalidate();
  const showIfAlone = (source) => run === latestRun && inputs.length === 1 && show(source);
  const results = [];
  for (const input of inputs) {
    results.push({ name: input.name, ...(await resultFor(input, showIfAlone).catch(failure)) });
    if (run !== latestRun) return;
  }
  if (results.length === 0) return;
  const result = results.length === 1 ? results[0] : combinedResult(results);
  verdict.dataset.state = result.state;
  verdict.replaceChildren(...verdictOf(result));
  report.replaceChildren(...result.details());
  if (reveal) verdict.scrollIntoView({ block: "nearest" });
}

function checkSoon() {
  invalidate();
  typingTimer = setTimeout(check, 200);
}

function setInputs(given) {
  [earlierInputs, inputs] = [inputs, given];
  textarea.value = "";
  textarea.placeholder = given.some(({ name }) => name)
    ? `Not shown here: ${given.length > 1 ? "the files" : "the file"} named below`
    : defaultPlaceholder;
  check({ reveal: true });
}

/** An input that is loaded once, so that a change of keys checks the same bytes again. */
function inputOf(load, name) {
  let source;
  return { name, load: () => (source ??= load()) };
}

const checkFiles = (files) =>
  setInputs([...files].map((file) => inputOf(() => decompressed(file), file.name)));

function checkTyped() {
  const text = textarea.value;
  [earlierInputs, inputs] = [[], text.trim() ? [{ load: () => text }] : []];
  textarea.placeholder = defaultPlaceholder;
  checkSoon();
}

function checkPicked() {
  if (picker.files.length > 0) checkFiles(picker.files);
  picker.value = ""; // So that the same file can be chosen again, once it is fixed.
}

keys.changed = checkSoon;
textarea.addEventListener("input", checkTyped);
picker.addEventListener("change", checkPicked);
document.getElementById("validator-choose").addEventListener("click", () => picker.click());
document
  .getElementById("validator-example")
  .addEventListener("click", () => setInputs([inputOf(example)]));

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
  // A key is trusted only where the user says so: one that came with a record proves nothing.
  if (event.target.closest?.("#validator-trust")) loadKeyFiles(event.dataTransfer.files);
  else checkFiles(event.dataTransfer.files);
});
// Something may have been given before this script had loaded, or been put back by the browser.
checkTyped();
checkPicked();
