// The rows of each view. They are rendered a chunk at a time, so that a long record opens at once.

import { findingsByEntry } from "./audit.js";
import { byId, counted, formatNumber, html } from "./dom.js";
import { factList, foldState } from "./parts.js";
import { blocksByView, idsOf, linkTo, rowPreview, rows } from "./record.js";
import { lazyDetails, rowElement } from "./rows.js";

const CHUNK_SIZE = 50;
/** What "Unfold all" opens. */
export const FOLDS = "details:not(.sources, .changes)";

/** The marker for turns that a view does not have (`Omitted` in selections.py). */
function omittedElement({ label, first, last, facts }) {
  const range = html("span", {}, linkTo(first), first !== last && [" to ", linkTo(last)]);
  const details = facts.map((fact) => html("span", {}, fact));
  return html("p", { class: "omitted facts" }, html("b", {}, label), range, details);
}

class RowList {
  #blocks;
  #renderedCount = 0;
  #elements = new Map();
  #branchById = new Map();
  #unfilledBranches = [];

  constructor(name, blocks) {
    this.name = name;
    this.section = byId(`${name}-view`);
    this.ids = idsOf(blocks);
    this.#blocks = blocks;
  }

  /** An entry's row, which may not be in the page yet. */
  element(id) {
    if (!this.#elements.has(id)) this.#elements.set(id, rowElement(rows.get(id), this.name));
    return this.#elements.get(id);
  }

  #renderBlock(block) {
    if (typeof block === "string") return this.element(block);
    return block.ids ? this.#renderBranch(block) : omittedElement(block);
  }

  #renderBranch({ label, ids, started_by, exits }) {
    const inContext = ids.filter((id) => rows.get(id).standing).length;
    const findings = ids.flatMap((id) => findingsByEntry.get(id) ?? []);
    const findingCount = findings.filter(({ code }) => code !== "unsealed").length;
    const unsealedCount = ids.filter((id) => rows.get(id).changes?.unsealed).length;
    const heading = [
      html("b", {}, label),
      findingCount > 0 && html("b", { class: "alarm" }, counted(findingCount, "finding")),
      unsealedCount > 0 &&
        html("b", { class: "alarm" }, `${formatNumber(unsealedCount)} added after the seal`),
      ` ${counted(ids.length, "entry", "entries")}, ${inContext ? formatNumber(inContext) : "none"} in the context `,
      html("span", { class: "preview" }, started_by ?? rowPreview(rows.get(ids[0]))),
    ];
    const content = () =>
      html(
        "div",
        {},
        ids.map((id) => this.element(id)),
        factList({ links: exits }),
      );
    const branch = lazyDetails("branch", heading, content);
    branch.element.firstChild.dataset.id = ids[0];
    branch.element.open = foldState.open;
    if (foldState.open) branch.fill();
    for (const id of ids) this.#branchById.set(id, branch);
    this.#unfilledBranches.push(branch);
    return branch.element;
  }

  #renderChunk() {
    const blocks = this.#blocks.slice(this.#renderedCount, this.#renderedCount + CHUNK_SIZE);
    if (blocks.length === 0) return false;
    const elements = blocks.map((block) => this.#renderBlock(block));
    this.section.append(
      html("div", { class: this.#renderedCount ? "chunk lazy" : "chunk" }, elements),
    );
    this.#renderedCount += blocks.length;
    return true;
  }

  #fillNextBranch() {
    const branch = this.#unfilledBranches.pop();
    branch?.fill();
    return branch !== undefined;
  }

  /** Renders the remaining rows between frames, so that the browser's own search finds every row. */
  renderRest() {
    const deadline = performance.now() + 15;
    let more = true;
    do more = this.#renderChunk() || this.#fillNextBranch();
    while (more && performance.now() < deadline);
    this.section.setAttribute("aria-busy", more);
    if (more) setTimeout(() => this.renderRest());
  }

  setAllOpen(open) {
    while (open && this.#fillNextBranch());
    // A search makes rows before they are in the page.
    const waiting = [...this.#elements.values()].filter((row) => !row.isConnected);
    for (const root of [this.section, ...waiting])
      for (const each of root.querySelectorAll(FOLDS)) each.open = open;
  }

  /** An entry's row, after opening its branch. With `heading`, the branch's heading, left folded. */
  find(id, heading = false) {
    if (!this.ids.includes(id)) return undefined;
    while (
      !this.#elements.get(id)?.isConnected &&
      !this.#branchById.has(id) &&
      this.#renderChunk()
    );
    const branch = this.#branchById.get(id);
    if (branch && heading) return branch.element.firstChild;
    if (branch) {
      branch.fill();
      branch.element.open = true;
    }
    return this.#elements.get(id);
  }
}

export const rowLists = new Map(
  Object.entries(blocksByView).map(([name, blocks]) => [name, new RowList(name, blocks)]),
);

export const visibleList = () => [...rowLists.values()].find(({ section }) => !section.hidden);

/** Shows the named view, hides the others, and returns the view's RowList. */
export function showView(name) {
  for (const [each, { section }] of rowLists) {
    section.hidden = each !== name;
    byId(`to-${each}`).setAttribute("aria-current", each === name);
  }
  const rowList = rowLists.get(name);
  if (!rowList.section.hasAttribute("aria-busy")) rowList.renderRest();
  return rowList;
}
