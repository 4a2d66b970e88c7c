// What `turnrec audit` says: who signed, the findings, who wrote each quotation, and what could
// not be checked.

import { byId, counted, formatNumber, html } from "./dom.js";
import { fragmentFor, linkTo, rows, view } from "./record.js";

/** More findings than this are folded, so that the picture stays on screen. */
const MAX_UNFOLDED_FINDINGS = 5;
const { signed, findings, unchecked, quotations } = view.audit;
const doubted = new Map(Object.entries(view.audit.doubted));

export const findingsByEntry = Map.groupBy(findings, ({ entry }) => entry);
export const signedSeals = new Map(signed.map((seal) => [seal.id, seal]));

/** Text and elements that name a seal's signer, and say whether the key is trusted. */
export function signerLabel({ signer, trusted }) {
  const [className, text] = trusted
    ? ["trusted", "trusted"]
    : trusted === null
      ? ["", "key not checked"]
      : ["alarm", "not trusted"];
  return [`by ${signer} `, html("span", { class: `trust ${className}` }, text)];
}

/** A link to a quotation's mark in the text of a summary. */
function quotationLink(index, id = quotations[index].summary, viewName = "history") {
  const attributes = { href: fragmentFor(id, viewName), "data-quotation": index };
  return html("a", attributes, '"', html("bdi", {}, quotations[index].text), '"');
}

/** The spans (see text.js) of the flagged and unchecked quotations in a part of a summary. */
export function quotationSpans(id, partIndex) {
  return (doubted.get(id) ?? []).flatMap(({ quotation, spans }) => {
    const { verdict, message } = quotations[quotation];
    const title = `${verdict === "flagged" ? "This" : "Not checked:"} ${message}`;
    const wrap = (node) => html("mark", { class: verdict, title, "data-mark": quotation }, node);
    return spans.filter(([part]) => part === partIndex).map(([, ...range]) => [...range, wrap]);
  });
}

/** A line for each of a summary's quotations with this verdict: "flagged" or "unchecked". */
export function quotationNotes(id, verdict, viewName) {
  return (doubted.get(id) ?? [])
    .filter(({ quotation }) => quotations[quotation].verdict === verdict)
    .map(({ quotation }) => {
      const [link, { message }] = [quotationLink(quotation, id, viewName), quotations[quotation]];
      return verdict === "flagged"
        ? html("p", { class: "finding" }, link, ` ${message}`)
        : html("p", { class: "doubt" }, link, ` was not checked: ${message}`);
    });
}

/** The visible findings and the folded ones. Each code gets a turn, so none hides another. */
function findingLists() {
  const groups = [...Map.groupBy(findings, ({ code }) => code).values()];
  const ranked = groups.flatMap((group) => group.map((each, rank) => [rank, each]));
  const unfolded = new Set(
    ranked
      .sort(([a], [b]) => a - b)
      .slice(0, MAX_UNFOLDED_FINDINGS)
      .map(([, finding]) => finding),
  );
  // The header has no row to link to.
  const listItem = ({ entry, message }) =>
    html(
      "li",
      { class: "finding" },
      rows.has(entry) ? linkTo(entry) : "The header",
      `: ${message}`,
    );
  const list = (isUnfolded) =>
    html("ul", {}, findings.filter((each) => unfolded.has(each) === isUnfolded).map(listItem));
  const more = html("summary", {}, `${formatNumber(findings.length - unfolded.size)} more`);
  return [list(true), findings.length > unfolded.size && html("details", {}, more, list(false))];
}

/** The heading counts the quotations that are not the user's, so that folding does not hide them. */
function quotationList() {
  const notByUser = quotations.filter(({ by_user }) => !by_user).length;
  const warning = notByUser > 0 && `, ${formatNumber(notByUser)} not found in the user's messages`;
  const listItem = ({ summary, verdict, message, source }, index) =>
    html(
      "li",
      {},
      linkTo(summary),
      ": ",
      verdict === "found"
        ? ['"', html("bdi", {}, quotations[index].text), '"']
        : quotationLink(index),
      ` ${verdict}: `,
      rows.has(source) ? html("a", { href: fragmentFor(source) }, message) : message,
    );
  return html(
    "details",
    { id: "quotations" },
    html("summary", {}, counted(quotations.length, "quotation"), warning),
    html("ul", {}, quotations.map(listItem)),
  );
}

export function renderAudit() {
  const count = findings.length > 0 ? counted(findings.length, "finding") : "No findings";
  const lastSeals = new Map(signed.map((seal) => [seal.signer, seal]));
  const uncoveredNote = ({ after }) =>
    after > 0 && ` It does not cover the last ${counted(after, "entry", "entries")}.`;
  const signers = [...lastSeals.values()].map((seal) =>
    html("li", {}, "Seal ", linkTo(seal.id), " is signed ", signerLabel(seal), uncoveredNote(seal)),
  );
  const uncheckedQuotations = quotations.flatMap(({ summary, verdict }, index) =>
    verdict === "unchecked"
      ? [["the quotation ", quotationLink(index), " in ", linkTo(summary)]]
      : [],
  );
  const notChecked = [
    ...unchecked,
    ...uncheckedQuotations,
    "what a summary means: quotations are checked by their words",
  ];
  const howToCheck = html(
    "p",
    { id: "how-to-check" },
    "To check the key, get the signer's public key and make this page again with ",
    html("code", {}, "--trust KEY.pub"),
    ".",
  );
  const children = [
    html(
      "div",
      { class: "verdict" },
      html("b", { class: findings.length > 0 ? "alarm" : "" }, count),
      html(
        "ul",
        { id: "signers" },
        lastSeals.size > 0 ? signers : html("li", {}, "Nobody has signed this record."),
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
        notChecked.map((what) => html("li", {}, what)),
      ),
    ),
    signed.some(({ trusted }) => trusted === null) && howToCheck,
    findings.length > 0 && html("div", { id: "findings" }, findingLists()),
  ];
  byId("audit").append(...children.filter(Boolean));
}
