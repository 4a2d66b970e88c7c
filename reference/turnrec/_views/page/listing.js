// A view's rows. They are made a chunk at a time, so that a long record opens at once.

import { findingsOn } from "./audit.js";
import { byId, counted, html, number } from "./dom.js";
import { preview, rows, view } from "./record.js";
import { fold, folding, rowElement } from "./rows.js";

const CHUNK = 50;

class Listing {
  #blocks;
  #made = 0;
  #elements = new Map();
  #sides = new Map();
  #unfilled = [];

  constructor(name, blocks) {
    this.name = name;
    this.section = byId(`${name}-view`);
    this.ids = blocks.flatMap((block) => block.ids ?? block);
    this.#blocks = blocks;
  }

  #row(id) {
    this.#elements.set(id, rowElement(rows.get(id), this.name));
    return this.#elements.get(id);
  }

  #side({ label, ids, started }) {
    const read = ids.filter((id) => rows.get(id).standing).length;
    const findings = ids.flatMap((id) => findingsOn.get(id) ?? []);
    const amiss = findings.filter(({ code }) => code !== "unsealed").length;
    const late = ids.filter((id) => rows.get(id).changes?.unsealed).length;
    const heading = [
      html("b", {}, label),
      amiss > 0 && html("b", { class: "alarm" }, counted(amiss, "finding")),
      late > 0 && html("b", { class: "alarm" }, `${number(late)} added after the seal`),
      ` ${counted(ids.length, "entry", "entries")}, ${read ? number(read) : "none"} in the context `,
      html("span", { class: "gist" }, started ?? preview(rows.get(ids[0]))),
    ];
    const made = () => ids.map((id) => this.#row(id));
    const side = fold("side", heading, () => html("div", {}, made()));
    side.element.firstChild.dataset.id = ids[0];
    side.element.open = folding.open;
    if (folding.open) side.fill();
    for (const id of ids) this.#sides.set(id, side);
    this.#unfilled.push(side);
    return side.element;
  }

  #grow() {
    const blocks = this.#blocks.slice(this.#made, this.#made + CHUNK);
    if (blocks.length === 0) return false;
    const made = blocks.map((block) => (block.ids ? this.#side(block) : this.#row(block)));
    this.section.append(html("div", { class: this.#made ? "chunk later" : "chunk" }, made));
    this.#made += blocks.length;
    return true;
  }

  #fillOne() {
    const side = this.#unfilled.pop();
    side?.fill();
    return side !== undefined;
  }

  /** Makes the rest between frames, so that the browser's own search finds every row. */
  complete() {
    const until = performance.now() + 15;
    let more = true;
    do more = this.#grow() || this.#fillOne();
    while (more && performance.now() < until);
    this.section.setAttribute("aria-busy", more);
    if (more) setTimeout(() => this.complete());
  }

  unfold(open) {
    while (open && this.#fillOne());
    for (const each of this.section.querySelectorAll("details:not(.sources, .changes)"))
      each.open = open;
  }

  /** An entry's row, with its side opened. With `heading`, that side's heading as it is. */
  find(id, heading = false) {
    if (!this.ids.includes(id)) return undefined;
    while (!this.#elements.has(id) && !this.#sides.has(id) && this.#grow());
    const side = this.#sides.get(id);
    if (side && heading) return side.element.firstChild;
    if (side) {
      side.fill();
      side.element.open = true;
    }
    return this.#elements.get(id);
  }
}

export const listings = new Map([
  ["history", new Listing("history", view.history)],
  ["context", new Listing("context", view.context)],
]);

export const shown = () => [...listings.values()].find(({ section }) => !section.hidden);

export function show(name) {
  for (const [each, { section }] of listings) {
    section.hidden = each !== name;
    byId(`to-${each}`).setAttribute("aria-current", each === name);
  }
  const listing = listings.get(name);
  if (!listing.section.hasAttribute("aria-busy")) listing.complete();
  return listing;
}
