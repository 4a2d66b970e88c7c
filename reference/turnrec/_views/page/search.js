// Searches the record's outline, so that it also finds what is folded or not yet in the page.

import { byId, counted, number } from "./dom.js";
import { listings, shown } from "./listing.js";
import { barEnd, current, reveal, saveSoon } from "./place.js";
import { rows, textOf } from "./record.js";

/** What is searched in a row's element. A piece's folded line only repeats its text. */
const SEARCHED = ".text, pre:not(.changes *), .label, div.piece > .gist, .body > b";

const searchable = new Map();
function textsOf(id) {
  const { event, pieces = [] } = rows.get(id);
  const all = (piece) => [piece.label, textOf(piece), (piece.fields ?? []).map(({ old }) => old)];
  if (!searchable.has(id)) searchable.set(id, [event, pieces.map(all)].flat(3).filter(Boolean));
  return searchable.get(id);
}

/** A pattern for the words as they are typed, in any case and however the lines break. */
function patternOf(words) {
  const escaped = words.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return new RegExp(escaped.replace(/\s+/g, "\\s+"), "giu");
}

function rangesIn(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let [node, passed] = [walker.nextNode(), 0];
  const point = (offset) => {
    while (offset > passed + node.length)
      [passed, node] = [passed + node.length, walker.nextNode()];
    return [node, offset - passed];
  };
  return [...element.textContent.matchAll(pattern)].map((match) => {
    const range = new Range();
    // A start at the very end of a node is taken for the start of the next.
    const [first, offset] = point(match.index + 1);
    range.setStart(first, offset - 1);
    range.setEnd(...point(match.index + match[0].length));
    return range;
  });
}

function paint(name, ranges) {
  if (CSS.highlights) CSS.highlights.set(name, new Highlight(...ranges.slice(0, 2000)));
}

/** The search that is under way: its entries, and the matches in the one that is being shown. */
let found = {};

function showMatch(row, range) {
  const holder = range?.startContainer.parentElement;
  const folded = holder?.closest(".long")?.querySelector(".more") ?? holder?.closest(".piece");
  if (folded?.matches("details")) folded.open = true;
  document.querySelector(".target")?.classList.remove("target");
  row.classList.add("target");
  if (!row.contains(document.activeElement) && document.activeElement.closest(".chunk"))
    row.focus({ preventScroll: true });
  reveal(row, "nearest");
  const { top, bottom } = (range ?? row).getBoundingClientRect();
  if (top < barEnd() || bottom > innerHeight) scrollBy(0, top - innerHeight / 3);
  paint("match", found.ranges);
  paint("current", range ? [range] : []);
  saveSoon(row);
}

function begin(words, listing) {
  const pattern = patternOf(words);
  const holds = (id) => textsOf(id).some((text) => text.search(pattern) >= 0);
  const ids = listing.ids.filter(holds);
  const here = Math.max(0, listing.ids.indexOf(current()?.dataset.id));
  const passed = new Set(listing.ids.slice(0, here));
  const elsewhere = ids.length > 0 ? 0 : listings.get("history").ids.filter(holds).length;
  const at = ids.filter((id) => passed.has(id)).length - 1;
  return { words, listing, pattern, ids, elsewhere, at, ranges: [], match: 0 };
}

/** Goes to the next or previous match. A new search starts at the reader's place. */
export function search(by) {
  const [words, listing] = [byId("search").value.trim(), shown()];
  if (words !== found.words || listing !== found.listing) {
    found = words ? begin(words, listing) : {};
    if (by < 0) found.at++;
  }
  const { ids = [], pattern, elsewhere } = found;
  if (ids.length === 0) {
    for (const name of ["match", "current"]) paint(name, []);
    const other = elsewhere ? `, ${number(elsewhere)} in the whole history` : "";
    byId("found").replaceChildren(words && `none${other}`);
    return;
  }
  found.match += by;
  if (!found.ranges[found.match]) {
    found.at = (found.at + by + ids.length) % ids.length;
    const elements = listing.find(ids[found.at]).querySelectorAll(SEARCHED);
    found.ranges = [...elements].flatMap((element) => rangesIn(element, pattern));
    found.match = by > 0 ? 0 : found.ranges.length - 1;
  }
  const entries = counted(ids.length, "entry", "entries");
  byId("found").replaceChildren(`${number(found.at + 1)} of ${entries}`);
  showMatch(listing.find(ids[found.at]), found.ranges[found.match]);
}

export function startSearch() {
  byId("search").focus({ preventScroll: true });
  byId("search").select();
  if (byId("bar").getBoundingClientRect().bottom > innerHeight) byId("bar").scrollIntoView();
}

let typing;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => byId("search").value.trim() !== found.words && search(1), 250);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  clearTimeout(typing);
  if (event.key === "Enter") return search(event.shiftKey ? -1 : 1);
  byId("search").blur();
  document.querySelector(".target")?.focus({ preventScroll: true });
});
byId("previous").addEventListener("click", () => search(-1));
byId("next").addEventListener("click", () => search(1));
