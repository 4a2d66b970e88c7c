// Words a verdict and its details. Whatever comes from the record becomes a text node.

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
const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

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

function signers(record) {
  const signed = record.seals.findLast((seal) => seal.key);
  const after =
    signed && record.entries.length - 1 - record.entries.findIndex(({ id }) => id === signed.id);
  const notes = [];
  if (!signed) notes.push("Nobody has signed this record.");
  else if (after) notes.push(`No signature covers the last ${counted(after, "entry", "entries")}.`);
  if (signed) {
    const [late] = record.verify({ keys: [signed.key], at: signed.id }).problems;
    if (late) notes.push(`Redacted after it was signed: at line ${late.line}, ${late.message}.`);
  }
  const cells = ({ id, line, key, digest }) => [
    `${line}`,
    code(id),
    [
      element("div", {}, key ? ["signed by ", code(key)] : "not signed"),
      element("div", {}, "digest ", code(digest)),
    ],
  ];
  const said = notes.map((note) => paragraph(element("strong", {}, note)));
  return section("Signers", ["Line", "Seal", "Key and digest"], record.seals, cells, ...said);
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

export function valid(record) {
  const integrity =
    record.digests.length > 0 ? "Every digest holds" : "It is plain: it has no digests";
  const signed = record.seals.some((seal) => seal.key) ? ", and every signature" : "";
  const details = [signers(record), context(record)];
  if (record.unknown.length > 0) {
    const note = paragraph("A later version added these. They are kept, and never reach a model.");
    const cells = ({ line, pointer }) => [`${line}`, code(pointer)];
    details.push(section("Not understood", ["Line", "Member"], record.unknown, cells, note));
  }
  const size = counted(record.entries.length, "entry", "entries");
  return {
    state: "valid",
    words: [element("strong", {}, "Valid."), ` ${size}. ${integrity}${signed}.`],
    details,
  };
}
