// Builds the verdict and its details. Whatever comes from the record becomes a text node.

import { shortened } from "./excerpts.js";
import { counted } from "./turnrec/audit/audit.js";

const SPECIFICATION = new URL("../1.0/", import.meta.url);
const [INSTALL, IMPORTING] = ["../install/", "../manual/import/"].map(
  (path) => new URL(path, import.meta.url).href,
);
const ROWS_PER_PAGE = 200;
// Controls and bidirectional overrides, which would hide or reorder the text around them.
const CONTROL_CHARACTERS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const printable = (text) =>
  text.replace(
    CONTROL_CHARACTERS,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) {
    if (child) created.append(typeof child === "string" ? printable(child) : child);
  }
  return created;
}

const code = (text) => element("code", {}, text);
const paragraph = (...children) => element("p", {}, ...children);
// In a new tab, so that the page keeps what it was given.
const link = (href, text) => element("a", { href, target: "_blank" }, text);
const button = (text, onclick) =>
  element("button", { type: "button", className: "md-button", onclick }, text);

/** A heading and a table with a row for each of `list`. A long table has a "Show more" button. */
function tableSection(title, headings, list, cells, ...notes) {
  const body = element("tbody", {});
  const more = element("button", { type: "button", className: "md-button" });
  const showMore = () => {
    const row = (each) => cells(each).map((cell) => element("td", {}, cell));
    const next = list.slice(body.rows.length, body.rows.length + ROWS_PER_PAGE);
    body.append(...next.map((each) => element("tr", {}, row(each))));
    more.textContent = `Show more (${counted(list.length - body.rows.length, "row")} left)`;
    more.hidden = body.rows.length === list.length;
  };
  more.addEventListener("click", showMore);
  showMore();
  const head = element(
    "tr",
    {},
    headings.map((name) => element("th", { scope: "col" }, name)),
  );
  const table = element(
    "table",
    { className: "validator-table" },
    element("thead", {}, head),
    body,
  );
  const heading = element("h2", {}, title);
  return element("section", { ariaLabel: title }, heading, notes, list.length > 0 && table, more);
}

// A result has a `state`, which gives its colour; a `lead` and a `rest`, which are its verdict;
// and `details`, a function that builds the rest of its report.

/** Each state, the worst first, with the words that count files in it. */
const STATES = {
  invalid: "not valid",
  untrusted: "not trusted",
  foreign: "not a record",
  unchecked: "not checked",
  findings: "valid with findings",
  unknown: "valid with no checked signer",
  trusted: "valid and trusted",
};

export function verdictOf({ lead, rest, name }) {
  const file = name && element("bdi", { className: "validator-name" }, name);
  return [element("strong", {}, lead), element("span", {}, ` ${rest} `, file)];
}

/** The result of several files. It has the state of the worst, which is listed first. */
export function combinedResult(results) {
  const byState = Map.groupBy(results, ({ state }) => state);
  const states = Object.keys(STATES).filter((state) => byState.has(state));
  const counts = states.map((state) => `${byState.get(state).length} ${STATES[state]}`);
  const fileReport = (result) => {
    const summary = element("summary", { className: "validator-verdict" }, verdictOf(result));
    summary.dataset.state = result.state;
    const report = element("details", { className: "validator-file" }, summary);
    report.addEventListener("toggle", () => report.append(...result.details()), { once: true });
    return report;
  };
  return {
    state: states[0],
    lead: `${counted(results.length, "file")}: ${counts.join(", ")}.`,
    rest: "Open a file below to see its report.",
    details: () => states.flatMap((state) => byState.get(state)).map(fileReport),
  };
}

export const uncheckedResult = (why) => ({
  state: "unchecked",
  lead: "Not checked.",
  rest: why,
  details: () => [paragraph("This says nothing about whether the record is valid.")],
});

/** `select` selects a line in the text area. It is undefined if the record is not shown there. */
export function invalidResult(problems, truncated, select) {
  const cells = ({ line, code: rule, pointer, message, id, excerpt }) => [
    select
      ? element(
          "button",
          { type: "button", ariaLabel: `Select line ${line}`, onclick: () => select(line) },
          `${line}`,
        )
      : `${line}`,
    link(`${SPECIFICATION}#${rule}`, code(rule)),
    id && code(id),
    [pointer && code(pointer), ` ${message}`, excerpt && element("samp", {}, excerpt)],
  ];
  const count = counted(problems.length, "problem");
  const headings = ["Line", "Rule", "Entry", "Problem"];
  return {
    state: "invalid",
    lead: "Not valid.",
    rest: truncated ? `Checking stopped after ${count}; there are more.` : `${count}.`,
    details: () => [tableSection("Problems", headings, problems, cells)],
  };
}

function adviceFor({ importable, privateKey, publicKey, unusableKey }, trustIt) {
  if (privateKey)
    return [paragraph("It is not shown here. To check a signer, give the public key (KEY.pub).")];
  if (unusableKey) return [paragraph("Records are signed with Ed25519 keys only.")];
  if (publicKey)
    return [
      paragraph("Trust it only if you know that it is the sender’s."),
      button("Trust this key", trustIt),
    ];
  const advice = paragraph(
    importable ? "To make a record of it, " : "If it holds a conversation, ",
    link(INSTALL, "install turnrec"),
    " and run ",
    code("turnrec import FILE -o OUT"),
    ". ",
    link(IMPORTING, "Importing"),
    " lists the formats that it reads.",
  );
  return [advice];
}

/** `trustIt` adds the file to the trusted keys, and is offered if the file is a public key. */
export const notRecordResult = (format, trustIt) => ({
  state: "foreign",
  lead: "Not a record.",
  rest: `This looks like ${format.what}.`,
  details: () => adviceFor(format, trustIt),
});

function findingsSection(record, found) {
  const cells = ({ code: kind, entry, message }) => [
    [code(entry), element("small", {}, `line ${record.find(entry).line}`)],
    kind,
    message,
  ];
  return tableSection("Findings", ["Entry", "Kind", "Finding"], found, cells);
}

function quotationsSection(checked) {
  const cells = ({ summary, text, verdict, message }) => [
    code(summary),
    element("bdi", {}, text),
    [element("b", {}, verdict), element("small", {}, message)],
  ];
  const others = checked.filter(({ byUser }) => !byUser).length;
  const note = `${counted(others, "quotation is", "quotations are")} not found in the user's messages.`;
  const headings = ["Summary", "Quotation", "Who wrote it"];
  return tableSection("Quotations", headings, checked, cells, others > 0 && paragraph(note));
}

function signersSection({ entries }, seals, hasKeys) {
  const trustLabel = (trusted) => (trusted ? "trusted" : hasKeys ? "not trusted" : "not checked");
  const cells = ({ id, line, signer, trusted, digest }) => [
    [code(id), element("small", {}, `line ${line}`)],
    signer && element("b", {}, trustLabel(trusted)),
    [signer ? `signed by ${signer}` : "not signed", element("small", {}, `digest ${digest}`)],
  ];
  const last = seals.findLast(({ key }) => key);
  const after = entries.length - 1 - entries.findIndex(({ id }) => id === last?.id);
  const uncovered =
    after > 0 && `No signature covers the last ${counted(after, "entry", "entries")}.`;
  const note = last ? uncovered : "Nobody has signed this record.";
  return tableSection(
    "Signers",
    ["Seal", "Trust", "Signer"],
    seals,
    cells,
    note && paragraph(note),
  );
}

function uncheckedSection(unchecked) {
  const all = [...unchecked, "what a summary means: quotations are checked by their words"];
  const listed = all.map((what) => element("li", {}, what));
  const title = "Not checked";
  const list = element("ul", {}, listed);
  return element("section", { ariaLabel: title }, element("h2", {}, title), list);
}

/** The state, lead and first sentences of a valid record. Anyone can sign, so trust needs a key. */
function judgement({ seals, findings }, keys) {
  const { signer, trusted } = seals.at(-1) ?? {};
  const distrusted = new Set(findings.filter((e) => e.code === "untrusted").map((e) => e.entry));
  const stranger = seals.findLast(({ id, key }) => key && distrusted.has(id));
  const count = counted(findings.length, "finding");
  if (stranger) {
    const who = `Seal ${stranger.id} is signed by ${stranger.signer}.`;
    const lead = `${trusted ? "An earlier" : "The"} signer is not trusted.`;
    return ["untrusted", lead, `${who} ${count}.`];
  }
  if (keys.trust && !signer) {
    const what = seals.length > 0 ? "Its last seal is not signed" : "It has no seal";
    return ["untrusted", "Not trusted.", `${what}, so anyone could have made it. ${count}.`];
  }
  const advice = keys.error
    ? "Your key cannot be used."
    : "Give the sender’s public key to check it.";
  if (findings.length > 0) {
    const unchecked = signer && !keys.trust ? `The signer is not checked. ${advice}` : "";
    return ["findings", `Valid, with ${count}.`, unchecked];
  }
  if (trusted)
    return [
      "trusted",
      "Valid, and signed by a key that you trust.",
      `Signer: ${signer}. No findings.`,
    ];
  if (!signer)
    return ["unknown", "Valid, but its last seal is not signed.", "Anyone could have made it."];
  return ["unknown", "Valid, but the signer is not checked.", `Signer: ${signer}. ${advice}`];
}

function authorName({ kind, provider, model = "unnamed model" }) {
  if (kind !== "model") return kind;
  return provider ? `${provider}/${model}` : model;
}

function partPreview(part) {
  if (part.redacted) return "[redacted]";
  if (part.type === "text") return part.text.slice(0, 200);
  if (part.type === "tool_call") return `${part.name}(${part.arguments.slice(0, 200)})`;
  if (part.type !== "tool_result") return `[${part.type}]`;
  return part.content.slice(0, 2).map(partPreview).join(" ");
}

function contextSection(record) {
  const { tip, items } = record.context();
  const cells = ({ id, fidelity, depth, standing }) => {
    const { entry } = record.find(id);
    const previews =
      fidelity === "gap"
        ? ["[history is missing here]"]
        : entry.parts.slice(0, 140).map(partPreview);
    const text = previews.join(" ").replace(/\s+/g, " ");
    return [
      code(id),
      [
        entry.type === "turn" ? entry.role : entry.method,
        element("small", {}, authorName(entry.author)),
      ],
      [fidelity, element("small", {}, depth > 1 ? `${standing}, depth ${depth}` : standing)],
      shortened(text, 140),
    ];
  };
  const fates = Map.groupBy(record.lineage().turns, ({ fate }) => fate);
  const counts = [...fates].map(([fate, turns]) => `${turns.length.toLocaleString("en")} ${fate}`);
  const lead = paragraph(
    `The next model reads ${counted(items.length, "item")}`,
    tip && [" at ", code(tip)],
    counts.length > 0 ? `. The turns' fates: ${counts.join(", ")}.` : ".",
  );
  return tableSection(
    "Context",
    ["Item", "Role, author", "Fidelity, standing", "Text"],
    items,
    cells,
    lead,
  );
}

function unknownSection({ unknown }) {
  const note = paragraph("A later version added these. They are kept, and never reach a model.");
  const cells = ({ line, pointer }) => [`${line}`, code(pointer)];
  return tableSection("Not understood", ["Line", "Member"], unknown, cells, note);
}

/** `keys` is from keys.js. `trustExample` is given if the example's key signed the record. */
export function validResult(record, audited, keys, trustExample) {
  const integrity =
    record.digests.length > 0 ? "Every digest holds" : "It is plain: it has no digests";
  const signed = record.seals.some((seal) => seal.key) ? ", and every signature" : "";
  const size = counted(record.entries.length, "entry", "entries");
  const [state, lead, why] = judgement(audited, keys);
  const sections = () => [
    trustExample &&
      !audited.seals.at(-1).trusted &&
      button("Trust the example’s key", trustExample),
    audited.findings.length > 0 && findingsSection(record, audited.findings),
    audited.quotations.length > 0 && quotationsSection(audited.quotations),
    signersSection(record, audited.seals, keys.trust !== undefined),
    uncheckedSection(audited.unchecked),
    contextSection(record),
    record.unknown.length > 0 && unknownSection(record),
  ];
  // Sound digests are no comfort if the signer is not trusted: a forger's are sound too.
  const rest = state === "untrusted" ? why : `${why} ${size}. ${integrity}${signed}.`.trim();
  return { state, lead, rest, details: () => sections().filter(Boolean) };
}
