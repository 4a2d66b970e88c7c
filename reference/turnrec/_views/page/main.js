// Puts the page together: the two views, their addresses, and the keys.

import { byId, counted, html, number } from "./dom.js";
import { describe, draw } from "./picture.js";
import { items, preview, rows, successor, tally, view } from "./record.js";
import { fold, folding, rowElement, STANDINGS } from "./rows.js";

const CHUNK = 50;

/** A view's rows. They are made a chunk at a time, so that a long record opens at once. */
class Listing {
  #blocks;
  #made = 0;
  #elements = new Map();
  #sides = new Map();

  constructor(section, blocks) {
    this.section = section;
    this.#blocks = blocks;
  }

  #row(id) {
    this.#elements.set(id, rowElement(rows.get(id)));
    return this.#elements.get(id);
  }

  #side({ label, ids }) {
    const read = ids.filter((id) => rows.get(id).standing).length;
    const heading = [
      html("b", {}, label),
      ` ${counted(ids.length, "entry", "entries")}, ${read ? number(read) : "none"} in the context `,
      html("span", { class: "gist" }, preview(rows.get(ids[0]))),
    ];
    const side = fold("side", heading, () =>
      html(
        "div",
        {},
        ids.map((id) => this.#row(id)),
      ),
    );
    side.element.open = folding.open;
    for (const id of ids) this.#sides.set(id, side);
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

  /** Makes the rest between frames, so that the browser's own search finds every row. */
  complete() {
    const until = performance.now() + 15;
    let more = this.#grow();
    while (more && performance.now() < until) more = this.#grow();
    this.section.setAttribute("aria-busy", more);
    if (more) setTimeout(() => this.complete());
  }

  find(id) {
    while (!this.#elements.has(id) && !this.#sides.has(id) && this.#grow());
    const side = this.#sides.get(id);
    if (side) {
      side.fill();
      side.element.open = true;
    }
    return this.#elements.get(id);
  }
}

const listings = new Map([
  ["history", new Listing(byId("history-view"), view.history)],
  ["context", new Listing(byId("context-view"), view.context)],
]);
let shown;

function introduceContext() {
  const counts = tally(items.map((item) => item.standing));
  const standings = Object.entries(STANDINGS).map(([standing, meaning]) =>
    html(
      "li",
      {},
      html(
        "span",
        { class: `standing ${standing}` },
        `${number(counts.get(standing) ?? 0)} ${standing}`,
      ),
      ` ${meaning}`,
    ),
  );
  const whose =
    view.recipient && !view.successor && ` Standing is as for ${view.recipient}, which wrote last.`;
  const lead = html("p", {}, `${successor} is given this, in this order.`, whose);
  byId("context-view").append(html("div", { class: "intro" }, lead, html("ul", {}, standings)));
}

function reveal(row, block) {
  // Its chunk is laid out for good, or the row would move once the browser got round to that.
  const chunk = row.closest(".chunk");
  for (const each of [chunk.previousSibling, chunk, chunk.nextSibling])
    each?.classList.remove("later");
  row.scrollIntoView({ block });
  row.focus({ preventScroll: true });
}

/** Shows what the address names: #history or #context, and after a slash perhaps an entry. */
function route() {
  const [name, id] = location.hash.slice(1).split("/");
  const before = shown;
  shown = listings.has(name) ? name : "history";
  for (const [each, { section }] of listings) {
    section.hidden = each !== shown;
    byId(`to-${each}`).setAttribute("aria-current", each === shown);
  }
  const listing = listings.get(shown);
  if (shown !== before) listing.complete();
  document.querySelector(".target")?.classList.remove("target");
  const row = id && listing.find(id);
  if (row) {
    row.classList.add("target");
    reveal(row, "start");
  } else if (before && listing.section.getBoundingClientRect().top < 0) {
    listing.section.scrollIntoView();
  }
}

/** Moves to the next or previous row, or else to the first one in sight. */
function step(by) {
  const all = [...listings.get(shown).section.querySelectorAll(".row:not(.side:not([open]) *)")];
  const at = all.indexOf(document.activeElement.closest(".row"));
  const inSight = (row) =>
    row.closest(".chunk").getBoundingClientRect().bottom > 60 &&
    row.getBoundingClientRect().bottom > 60;
  const row = at < 0 ? all.find(inSight) : all[at + by];
  if (row) reveal(row, "nearest");
}

function switchView() {
  const id = document.activeElement.closest(".row")?.dataset.id;
  const other = shown === "history" ? "context" : "history";
  location.hash = rows.get(id)?.standing ? `${other}/${id}` : other;
}

const keys = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["v", switchView],
]);
addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys.get(event.key)?.();
});
addEventListener("hashchange", route);
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) route();
});
byId("unfold").addEventListener("click", () => {
  folding.open = !folding.open;
  byId("unfold").setAttribute("aria-pressed", folding.open);
  for (const each of document.querySelectorAll("details:not(.sources)")) each.open = folding.open;
});

describe();
draw();
let drawnAt = byId("picture").clientWidth;
new ResizeObserver(() => {
  if (drawnAt === byId("picture").clientWidth) return;
  drawnAt = byId("picture").clientWidth;
  requestAnimationFrame(draw);
}).observe(byId("picture"));
introduceContext();
route();
