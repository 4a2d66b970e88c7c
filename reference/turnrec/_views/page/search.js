// Searches the record's outline, so that it also finds what is folded or not yet in the page.

import { byId, counted, formatNumber } from "./dom.js";
import { currentRow, savePositionSoon, scrollToRow, toolbarBottom } from "./position.js";
import { partText, rows } from "./record.js";
import { rowLists, visibleList } from "./row-list.js";

/** The elements of a row that are searched. A folded part's preview only repeats its text. */
const SEARCHED = ".text, pre:not(.changes *), .label, div.part > .preview, .body > b";

const textCache = new Map();
function textsOf(id) {
  const { event, parts = [] } = rows.get(id);
  const all = (part) => [part.label, partText(part), (part.arguments ?? []).map(({ old }) => old)];
  if (!textCache.has(id)) textCache.set(id, [event, parts.map(all)].flat(3).filter(Boolean));
  return textCache.get(id);
}

/** A pattern that matches the query literally, but ignores case and the kind of white space. */
function patternOf(query) {
  const escaped = query.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return new RegExp(escaped.replace(/\s+/g, "\\s+"), "giu");
}

/** A DOM Range for each match in the element. A match may span several text nodes. */
function rangesIn(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let [node, nodeStart] = [walker.nextNode(), 0];
  const boundaryAt = (offset) => {
    while (offset > nodeStart + node.length)
      [nodeStart, node] = [nodeStart + node.length, walker.nextNode()];
    return [node, offset - nodeStart];
  };
  return [...element.textContent.matchAll(pattern)].map((match) => {
    const range = new Range();
    // A start at the very end of a node is taken for the start of the next.
    const [first, offset] = boundaryAt(match.index + 1);
    range.setStart(first, offset - 1);
    range.setEnd(...boundaryAt(match.index + match[0].length));
    return range;
  });
}

function highlight(name, ranges) {
  if (CSS.highlights) CSS.highlights.set(name, new Highlight(...ranges.slice(0, 2000)));
}

/** The current search: the ids of the matching entries, and the matches in the entry on screen. */
let state = {};

function showMatch(row, range) {
  const parent = range?.startContainer.parentElement;
  const folded = parent?.closest(".long")?.querySelector(".more") ?? parent?.closest(".part");
  if (folded?.matches("details")) folded.open = true;
  document.querySelector(".target")?.classList.remove("target");
  row.classList.add("target");
  if (!row.contains(document.activeElement) && document.activeElement.closest(".chunk"))
    row.focus({ preventScroll: true });
  scrollToRow(row, "nearest");
  const { top, bottom } = (range ?? row).getBoundingClientRect();
  if (top < toolbarBottom() || bottom > innerHeight) scrollBy(0, top - innerHeight / 3);
  highlight("match", state.ranges);
  highlight("current", range ? [range] : []);
  savePositionSoon(row);
}

function newSearch(query, rowList) {
  const pattern = patternOf(query);
  const matches = (id) => textsOf(id).some((text) => text.search(pattern) >= 0);
  const ids = rowList.ids.filter(matches);
  const start = Math.max(0, rowList.ids.indexOf(currentRow()?.dataset.id));
  const earlierIds = new Set(rowList.ids.slice(0, start));
  const historyCount = ids.length > 0 ? 0 : rowLists.get("history").ids.filter(matches).length;
  const entryIndex = ids.filter((id) => earlierIds.has(id)).length - 1;
  return { query, rowList, pattern, ids, historyCount, entryIndex, ranges: [], match: 0 };
}

/** Goes to the next (1) or previous (-1) match. A new search starts at the current row. */
export function search(direction) {
  const [query, rowList] = [byId("search").value.trim(), visibleList()];
  if (query !== state.query || rowList !== state.rowList) {
    state = query ? newSearch(query, rowList) : {};
    if (direction < 0) state.entryIndex++;
  }
  const { ids = [], pattern, historyCount } = state;
  if (ids.length === 0) {
    for (const name of ["match", "current"]) highlight(name, []);
    const other = historyCount ? `, ${formatNumber(historyCount)} in the whole history` : "";
    byId("found").replaceChildren(query && `none${other}`);
    return;
  }
  state.match += direction;
  if (!state.ranges[state.match]) {
    state.entryIndex = (state.entryIndex + direction + ids.length) % ids.length;
    const elements = rowList.find(ids[state.entryIndex]).querySelectorAll(SEARCHED);
    state.ranges = [...elements].flatMap((element) => rangesIn(element, pattern));
    state.match = direction > 0 ? 0 : state.ranges.length - 1;
  }
  const entries = counted(ids.length, "entry", "entries");
  byId("found").replaceChildren(`${formatNumber(state.entryIndex + 1)} of ${entries}`);
  showMatch(rowList.find(ids[state.entryIndex]), state.ranges[state.match]);
}

export function focusSearchBox() {
  byId("search").focus({ preventScroll: true });
  byId("search").select();
  if (byId("bar").getBoundingClientRect().bottom > innerHeight) byId("bar").scrollIntoView();
}

let typingTimer;
byId("search").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => byId("search").value.trim() !== state.query && search(1), 250);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  clearTimeout(typingTimer);
  if (event.key === "Enter") return search(event.shiftKey ? -1 : 1);
  byId("search").blur();
  document.querySelector(".target")?.focus({ preventScroll: true });
});
byId("previous").addEventListener("click", () => search(-1));
byId("next").addEventListener("click", () => search(1));
