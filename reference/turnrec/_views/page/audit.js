// What `turnrec audit` says: who signed, the findings, who wrote each quotation, and what could
// not be checked.

import { byId, counted, html, number } from "./dom.js";
import { address, linkTo, rows, view } from "./record.js";

/** More findings than this are folded, so that the picture stays in sight. */
const MOST_FINDINGS = 5;
const { signed, findings, unchecked, quotations } = view.audit;

export const findingsOn = Map.groupBy(findings, ({ entry }) => entry);
export const signatures = new Map(signed.map((seal) => [seal.id, seal]));

export function signature({ signer, trusted }) {
  const [style, words] = trusted
    ? ["trusted", "trusted"]
    : trusted === null
      ? ["", "key not checked"]
      : ["alarm", "not trusted"];
  return [`by ${signer} `, html("span", { class: `trust ${style}` }, words)];
}

/** Many findings of one kind must not push another kind out of sight. */
function findingLists() {
  const kinds = [...Map.groupBy(findings, ({ code }) => code).values()];
  const ranked = kinds.flatMap((kind) => kind.map((each, rank) => [rank, each]));
  const first = new Set(
    ranked
      .sort(([a], [b]) => a - b)
      .slice(0, MOST_FINDINGS)
      .map(([, e]) => e),
  );
  // The header has no row to lead to.
  const item = ({ entry, message }) =>
    html(
      "li",
      { class: "finding" },
      rows.has(entry) ? linkTo(entry) : "The header",
      `: ${message}`,
    );
  const list = (shown) =>
    html("ul", {}, findings.filter((each) => first.has(each) === shown).map(item));
  const more = html("summary", {}, `${number(findings.length - first.size)} more`);
  return [list(true), findings.length > first.size && html("details", {}, more, list(false))];
}

/** The heading counts the quotations that are not the user's, so that folding does not hide them. */
function quotationList() {
  const others = quotations.filter(({ by_user }) => !by_user).length;
  const warning = others > 0 && `, ${number(others)} not found in the user's messages`;
  const item = ({ summary, text, verdict, message, source }) =>
    html(
      "li",
      {},
      linkTo(summary),
      ': "',
      html("bdi", {}, text),
      `" ${verdict}: `,
      rows.has(source) ? html("a", { href: address(source) }, message) : message,
    );
  return html(
    "details",
    { id: "quotations" },
    html("summary", {}, counted(quotations.length, "quotation"), warning),
    html("ul", {}, quotations.map(item)),
  );
}

export function tellAudit() {
  const count = findings.length > 0 ? counted(findings.length, "finding") : "No findings";
  const last = new Map(signed.map((seal) => [seal.signer, seal]));
  const rest = ({ after }) =>
    after > 0 && ` It does not cover the last ${counted(after, "entry", "entries")}.`;
  const signers = [...last.values()].map((seal) =>
    html("li", {}, "Seal ", linkTo(seal.id), " is signed ", signature(seal), rest(seal)),
  );
  const limits = [...unchecked, "what a summary means: quotations are checked by their words"];
  const parts = [
    html(
      "div",
      { class: "verdict" },
      html("b", { class: findings.length > 0 ? "alarm" : "" }, count),
      html(
        "ul",
        { id: "signers" },
        last.size > 0 ? signers : html("li", {}, "Nobody has signed this record."),
      ),
    ),
    quotations.length > 0 && quotationList(),
    html(
      "details",
      { id: "unchecked" },
      html("summary", {}, "What was not checked"),
      html(
        "ul",
        {},
        limits.map((what) => html("li", {}, what)),
      ),
    ),
    findings.length > 0 && html("div", { id: "findings" }, findingLists()),
  ];
  byId("audit").append(...parts.filter(Boolean));
}
