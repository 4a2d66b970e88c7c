// Makes the element for one row of the transcript (`ViewRow` in rows.py).

import { findingsByEntry, quotationNotes, signedSeals, signerLabel } from "./audit.js";
import { diffElement } from "./diff.js";
import { counted, html } from "./dom.js";
import { factList, partElements } from "./parts.js";
import {
  authorClass,
  fateClass,
  fateLabel,
  firstVersion,
  linkTo,
  partText,
  routeLabel,
  rowPreview,
  rows,
} from "./record.js";

export const STANDING_MEANINGS = {
  own: "its own words",
  inherited: "another author's words in its role",
  testimony: "a report of what was said",
  given: "from the user, a tool or the harness",
};

/** A <details> element. `content` is called when it is first opened, or when `fill` is called. */
export function lazyDetails(className, heading, content) {
  const element = html("details", { class: className }, html("summary", {}, heading));
  let filled = false;
  const fill = () => {
    if (!filled) element.append(content());
    filled = true;
  };
  element.addEventListener("toggle", fill);
  return { element, fill };
}

/** A folded list of a summary's sources. */
function sourceList({ sources: ids }) {
  if (ids.length === 0) return html("p", { class: "facts" }, "no sources listed");
  const listItem = (id) => {
    const source = rows.get(id);
    return html("li", {}, linkTo(id), ` ${source.role} `, html("span", {}, rowPreview(source)));
  };
  const heading = `Made from ${counted(ids.length, "source")}`;
  return lazyDetails("sources", heading, () => html("ol", {}, ids.map(listItem))).element;
}

/** A folded diff between a replacement and the turn that it replaces, for the row of either. */
function replacementDiff(row) {
  const [old, later] = row.replaces ? [rows.get(row.replaces), row] : [row, rows.get(row.into)];
  if (!row.replaces && row.fate !== "edited") return undefined;
  const lines = (each) => [each.kind === "text" ? [] : `[${each.label}]`, partText(each)].flat();
  const content = () => {
    const [before, after] = [old, later].map(({ parts }) => parts.flatMap(lines).join("\n"));
    return before === after
      ? html("p", {}, "The text is the same.")
      : diffElement(before, after, 2);
  };
  return lazyDetails("changes", `Changes from ${old.id} to ${later.id}`, content).element;
}

/** The time to the minute, in the zone that the record gives. */
function timeLabel(time) {
  const offset = time.match(/(Z|[+-]\d\d:\d\d)$/)?.[0].replace(/Z|.00:00/, "");
  const zone = offset === undefined ? "(zone unknown)" : `UTC${offset}`;
  return `${time.slice(0, 16).replace("T", " ")} ${zone}`;
}

/** The row's findings. The audit names only the first entry after a seal, but all are marked. */
function warnings({ id, changes: sealChanges = {} }, viewName) {
  const findings = findingsByEntry.get(id) ?? [];
  const redactionNote = findings.some(({ code }) => code === "redacted")
    ? undefined
    : sealChanges.redacted;
  const others = findings.filter(
    ({ code }) => code !== "quotation" && (code !== "unsealed" || !sealChanges.unsealed),
  );
  const texts = [sealChanges.unsealed, redactionNote, ...others.map(({ message }) => message)];
  return [
    ...texts.map((text) => text && html("p", { class: "finding" }, text)),
    ...quotationNotes(id, "flagged", viewName),
  ];
}

/** The role and the author. Only the user's own messages are headed "user". */
function authorElements(row) {
  const { role, author } = row;
  const named = html("span", { class: `author ${authorClass(row)}` }, author);
  if (role !== "user" || row.by_user) return [html("b", {}, role), author !== role && named];
  const inRole = html("small", {}, "in the user role");
  return row.by_model ? [html("b", {}, "model"), inRole, named] : [html("b", {}, author), inRole];
}

/** The row's fate and standing. */
function statusElement(row) {
  const { standing, into } = row;
  return html(
    "div",
    { class: "status" },
    html("span", { class: "fate" }, fateLabel(row), into && [" ", linkTo(into)]),
    standing
      ? html(
          "span",
          { class: `standing ${standing}`, title: STANDING_MEANINGS[standing] },
          standing,
        )
      : html("span", {}, routeLabel(row)),
    row.quoted_in && html("span", {}, "quoted in ", linkTo(row.quoted_in)),
    row.pinned && html("span", { class: "pinned" }, "pinned"),
  );
}

/** `viewName` is a key of `blocksByView`. */
export function rowElement(row, viewName) {
  const id = linkTo(row.id, viewName);
  id.title = "A link to this entry";
  const parts = partElements(row, viewName);
  // A replacement stands where its first version stood, so it is shown with that version's time.
  const { time: said } = firstVersion(row);
  const time = said && html("time", { datetime: said, title: said }, timeLabel(said));
  const replacedAt = row.replaces && row.time ? [`replaced ${timeLabel(row.time)}`] : [];
  const facts = factList({ ...row, facts: [...row.facts, ...replacedAt] });
  const attributes = { "data-id": row.id, tabindex: -1 };
  if (row.event) {
    const title = html("b", {}, row.event);
    const signed = signedSeals.has(row.id) && [" ", ...signerLabel(signedSeals.get(row.id))];
    const body = html("div", { class: "body" }, title, signed, facts, warnings(row), parts);
    const className = `row event is-${row.kind}`;
    return html(
      "article",
      { class: className, ...attributes },
      html("div", { class: "who" }, id, time),
      body,
    );
  }
  const hasText = row.parts.some((each) => each.kind === "text");
  const who = html("div", { class: "who" }, id, authorElements(row), hasText && time);
  const content = parts.length > 0 ? parts : html("div", { class: "part mark" }, "empty");
  const notes = [
    ...quotationNotes(row.id, "unchecked", viewName),
    row.sources && sourceList(row),
    replacementDiff(row),
    facts,
  ];
  const body = html("div", { class: "body" }, warnings(row, viewName), content, notes);
  const className = `row is-${row.role} ${row.standing ? "read" : "unread"}${row.by_user ? " from-user" : ""}`;
  const rail = html("i", { class: `rail ${fateClass(row)}` });
  return html("article", { class: className, ...attributes }, rail, who, body, statusElement(row));
}
