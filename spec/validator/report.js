// Words a verdict and its details. Whatever comes from the record becomes a text node.

import { counted } from "./audit.js";

const SPECIFICATION = new URL("../1.0/", import.meta.url);
const [INSTALL, IMPORTING] = ["../install/", "../manual/import/"].map(
  (path) => new URL(path, import.meta.url).href,
);
const PAGE = 200;
// Controls and bidirectional overrides, which would hide or reorder the text around them.
const ACTIVE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const printable = (text) =>
  text.replace(ACTIVE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) {
    if (child) made.append(typeof child === "string" ? printable(child) : child);
  }
  return made;
}

const code = (text) => element("code", {}, text);
const paragraph = (...children) => element("p", {}, ...children);

/** A heading and a table. A long one grows a page at a time. */
function section(title, heads, list, cells, ...notes) {
  const body = element("tbody", {});
  const more = element("button", { type: "button", className: "md-button" });
  const grow = () => {
    const row = (each) => cells(each).map((cell) => element("td", {}, cell));
    const next = list.slice(body.rows.length, body.rows.length + PAGE);
    body.append(...next.map((each) => element("tr", {}, row(each))));
    more.textContent = `Show more (${counted(list.length - body.rows.length, "row")} left)`;
    more.hidden = body.rows.length === list.length;
  };
  more.addEventListener("click", grow);
  grow();
  const head = element(
    "tr",
    {},
    heads.map((name) => element("th", { scope: "col" }, name)),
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

export const unchecked = (why) => ({
  state: "unchecked",
  words: [element("strong", {}, "Not checked."), ` ${why}`],
});

/** `select` shows a line in the box, if the record is there. */
export function invalid({ problems, truncated }, select) {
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
  const tally = truncated ? ` Checking stopped after ${count}; there are more.` : ` ${count}.`;
  return {
    state: "invalid",
    words: [element("strong", {}, "Not valid."), tally],
    details: [section("Problems", ["Line", "Rule", "Problem"], problems, cells)],
  };
}

export function notRecord({ what, importable }) {
  const link = (href, words) => element("a", { href }, words);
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
    words: [element("strong", {}, "Not a record."), ` This looks like ${what}.`],
    details: [advice],
  };
}

function findings(record, found) {
  const cells = ({ code: kind, entry, message }) => [
    [code(entry), element("small", {}, `line ${record.find(entry).line}`)],
    kind,
    message,
  ];
  return section("Findings", ["Entry", "Kind", "Finding"], found, cells);
}

function quotations(checked) {
  const cells = ({ summary, text, verdict, message }) => [
    code(summary),
    element("bdi", {}, text),
    [element("b", {}, verdict), element("small", {}, message)],
  ];
  const others = checked.filter(({ byUser }) => !byUser).length;
  const note = `${counted(others, "quotation is", "quotations are")} not found in the user's messages.`;
  const heads = ["Summary", "Quotation", "Who wrote it"];
  return section("Quotations", heads, checked, cells, others > 0 && paragraph(note));
}

function signers({ entries }, seals, judged) {
  const standing = (trusted) => (trusted ? "trusted" : judged ? "not trusted" : "not checked");
  const cells = ({ id, line, signer, trusted, digest }) => [
    [code(id), element("small", {}, `line ${line}`)],
    signer && element("b", {}, standing(trusted)),
    [signer ? `signed by ${signer}` : "not signed", element("small", {}, `digest ${digest}`)],
  ];
  const last = seals.findLast(({ key }) => key);
  const after = entries.length - 1 - entries.findIndex(({ id }) => id === last?.id);
  const uncovered =
    after > 0 && `No signature covers the last ${counted(after, "entry", "entries")}.`;
  const note = last ? uncovered : "Nobody has signed this record.";
  return section("Signers", ["Seal", "Trust", "Signer"], seals, cells, note && paragraph(note));
}

function limits(unchecked) {
  const all = [...unchecked, "what a summary means: quotations are checked by their words"];
  const listed = all.map((what) => element("li", {}, what));
  const title = "Not checked";
  const list = element("ul", {}, listed);
  return element("section", { ariaLabel: title }, element("h2", {}, title), list);
}

/** Anyone can make and sign a valid record, so only a key that the reader gave turns it green. */
function judge({ seals, findings: found }, { fault }) {
  const { signer, trusted } = seals.at(-1) ?? {};
  const said = (lead, rest) => paragraph(element("b", {}, lead), ` ${rest}`);
  if (found.length > 0) {
    const lead = `But it has ${counted(found.length, "finding")}.`;
    return ["findings", said(lead, fault && "The signer is not checked: your key cannot be used.")];
  }
  if (trusted) return ["trusted", said("No findings.", `Signed by ${signer}, which you trust.`)];
  if (!signer)
    return ["unknown", said("Its last seal is not signed,", "so anyone could have made it.")];
  const advice = fault ? "Your key cannot be used." : "Give the sender’s public key to check it.";
  return ["unknown", said("The signer is not checked.", `It is ${signer}. ${advice}`)];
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

function context(record) {
  const { tip, items } = record.context();
  const cells = ({ id, fidelity, depth, standing }) => {
    const { entry } = record.find(id);
    const said =
      fidelity === "gap" ? ["[history is missing here]"] : entry.parts.slice(0, 4).map(partPreview);
    const text = said.join(" ").replace(/\s+/g, " ");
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
  const tally = [...fates].map(([fate, turns]) => `${turns.length.toLocaleString("en")} ${fate}`);
  const lead = paragraph(
    `The next model reads ${counted(items.length, "item")}`,
    tip && [" at ", code(tip)],
    tally.length > 0 ? `. The turns' fates: ${tally.join(", ")}.` : ".",
  );
  return section(
    "Context",
    ["Item", "Seat, author", "Fidelity, standing", "Text"],
    items,
    cells,
    lead,
  );
}

export function valid(record, audited, keys) {
  const integrity =
    record.digests.length > 0 ? "Every digest holds" : "It is plain: it has no digests";
  const signed = record.seals.some((seal) => seal.key) ? ", and every signature" : "";
  const details = [
    ...(audited.findings.length > 0 ? [findings(record, audited.findings)] : []),
    ...(audited.quotations.length > 0 ? [quotations(audited.quotations)] : []),
    signers(record, audited.seals, keys.trust !== undefined),
    limits(audited.unchecked),
    context(record),
  ];
  const [trust, judgement] = judge(audited, keys);
  if (record.unknown.length > 0) {
    const note = paragraph("A later version added these. They are kept, and never reach a model.");
    const cells = ({ line, pointer }) => [`${line}`, code(pointer)];
    details.push(section("Not understood", ["Line", "Member"], record.unknown, cells, note));
  }
  const size = counted(record.entries.length, "entry", "entries");
  return {
    state: "valid",
    trust,
    judgement,
    words: [element("strong", {}, "Valid."), ` ${size}. ${integrity}${signed}.`],
    details,
  };
}
