// Builds the verdict and its details. Whatever comes from the record becomes a text node.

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

export const uncheckedResult = (why) => ({
  state: "unchecked",
  headline: [element("strong", {}, "Not checked."), ` ${why}`],
});

/** `select` selects a line in the text area. It is undefined if the record is not shown there. */
export function invalidResult({ problems, truncated }, select) {
  const cells = ({ line, code: rule, pointer, message }) => [
    select
      ? element(
          "button",
          { type: "button", ariaLabel: `Select line ${line}`, onclick: () => select(line) },
          `${line}`,
        )
      : `${line}`,
    element("a", { href: `${SPECIFICATION}#${rule}`, target: "_blank" }, code(rule)),
    [pointer && code(pointer), ` ${message}`],
  ];
  const count = counted(problems.length, "problem");
  const counts = truncated ? ` Checking stopped after ${count}; there are more.` : ` ${count}.`;
  return {
    state: "invalid",
    headline: [element("strong", {}, "Not valid."), counts],
    details: [tableSection("Problems", ["Line", "Rule", "Problem"], problems, cells)],
  };
}

export function notRecordResult({ what, importable }) {
  const link = (href, text) => element("a", { href }, text);
  const advice = paragraph(
    importable ? "To make a record of it, " : "If it holds a conversation, ",
    link(INSTALL, "install turnrec"),
    " and run ",
    code("turnrec import FILE -o OUT"),
    ". ",
    link(IMPORTING, "Importing"),
    " lists the formats that it reads.",
  );
  return {
    state: "invalid",
    headline: [element("strong", {}, "Not a record."), ` This looks like ${what}.`],
    details: [advice],
  };
}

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

/** A level of trust and its sentence. Anyone can sign a record, so "trusted" needs a given key. */
function trustJudgement({ seals, findings: found }, keys) {
  const { signer, trusted } = seals.at(-1) ?? {};
  const sentence = (lead, rest) => paragraph(element("b", {}, lead), ` ${rest}`);
  if (found.length > 0) {
    const lead = `But it has ${counted(found.length, "finding")}.`;
    return [
      "findings",
      sentence(lead, keys.error && "The signer is not checked: your key cannot be used."),
    ];
  }
  if (trusted)
    return ["trusted", sentence("No findings.", `Signed by ${signer}, which you trust.`)];
  if (!signer)
    return ["unknown", sentence("Its last seal is not signed,", "so anyone could have made it.")];
  const advice = keys.error
    ? "Your key cannot be used."
    : "Give the sender’s public key to check it.";
  return ["unknown", sentence("The signer is not checked.", `It is ${signer}. ${advice}`)];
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
      fidelity === "gap" ? ["[history is missing here]"] : entry.parts.slice(0, 4).map(partPreview);
    const text = previews.join(" ").replace(/\s+/g, " ");
    return [
      code(id),
      [
        entry.type === "turn" ? entry.role : entry.method,
        element("small", {}, authorName(entry.author)),
      ],
      [fidelity, element("small", {}, depth > 1 ? `${standing}, depth ${depth}` : standing)],
      text.length > 140 ? `${text.slice(0, 140).toWellFormed()}…` : text,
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
    ["Item", "Seat, author", "Fidelity, standing", "Text"],
    items,
    cells,
    lead,
  );
}

/** `keys` is the state of the user's trusted keys, from keys.js. */
export function validResult(record, audited, keys) {
  const integrity =
    record.digests.length > 0 ? "Every digest holds" : "It is plain: it has no digests";
  const signed = record.seals.some((seal) => seal.key) ? ", and every signature" : "";
  const details = [
    ...(audited.findings.length > 0 ? [findingsSection(record, audited.findings)] : []),
    ...(audited.quotations.length > 0 ? [quotationsSection(audited.quotations)] : []),
    signersSection(record, audited.seals, keys.trust !== undefined),
    uncheckedSection(audited.unchecked),
    contextSection(record),
  ];
  const [trust, judgement] = trustJudgement(audited, keys);
  if (record.unknown.length > 0) {
    const note = paragraph("A later version added these. They are kept, and never reach a model.");
    const cells = ({ line, pointer }) => [`${line}`, code(pointer)];
    details.push(tableSection("Not understood", ["Line", "Member"], record.unknown, cells, note));
  }
  const size = counted(record.entries.length, "entry", "entries");
  return {
    state: "valid",
    trust,
    judgement,
    headline: [element("strong", {}, "Valid."), ` ${size}. ${integrity}${signed}.`],
    details,
  };
}
