// Searches the text of a view's rows, folded or not. A search that moves the page gets one entry in
// the browser's history, so Back, Esc and an emptied box all return to where it started.

import { byId, counted, formatNumber } from "./dom.js";
import { unfoldAround } from "./parts.js";
import {
  currentRow,
  isSearchEntry,
  markTarget,
  pushSearchEntry,
  savePosition,
  savePositionSoon,
  scrollToRow,
  scrollToText,
  showToolbar,
} from "./position.js";
import { rowLists, visibleList } from "./row-list.js";

/** The elements of a row that are searched. A folded part's preview only repeats its text. */
const SEARCHED = ".text, pre:not(.changes *), .label, div.part > .preview, .body > b";
/** These match only as a whole, so that t5 does not find t50. */
const IDS = ".who > .id, .replaces > .id";

const textCache = new WeakMap();
/** A row's searched elements, as `[element, text, isId]`. */
function textsOf(row) {
  if (!textCache.has(row)) {
    const elements = [...row.querySelectorAll(`${IDS}, ${SEARCHED}`)];
    const described = (element) => [element, element.textContent, element.localName === "a"];
    textCache.set(row, elements.map(described));
  }
  return textCache.get(row);
}

/** A pattern for the query that ignores case, the kind of white space, and hidden asterisks. */
function patternOf(query) {
  const literal = (each) => (each === " " ? "\\s+" : each.replace(/[$()*+.?[\\\]^{|}]/, "\\$&"));
  return new RegExp([...query.replace(/\s+/g, " ")].map(literal).join("(?:\\*\\*)?"), "giu");
}

/** Every match in a view, in order. The count and the steps both come from this list. */
function matchesIn(rowList, query) {
  const [pattern, matches] = [patternOf(query), []];
  for (const id of rowList.ids) {
    for (const [element, text, isId] of textsOf(rowList.element(id))) {
      if (isId && text !== query) continue;
      for (const { 0: found, index } of text.matchAll(pattern))
        matches.push({ id, element, isId, start: index, end: index + found.length });
    }
  }
  return matches;
}

/** The DOM Range of a match, which may span several text nodes. */
function rangeOf({ element, start, end }) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let [node, nodeStart] = [walker.nextNode(), 0];
  const boundaryAt = (offset) => {
    while (offset > nodeStart + node.length)
      [nodeStart, node] = [nodeStart + node.length, walker.nextNode()];
    return [node, offset - nodeStart];
  };
  const range = new Range();
  // A start at the very end of a node is taken for the start of the next.
  const [first, offset] = boundaryAt(start + 1);
  range.setStart(first, offset - 1);
  range.setEnd(...boundaryAt(end));
  return range;
}

function highlight(name, matches) {
  CSS.highlights?.set(name, new Highlight(...matches.map(rangeOf)));
}

/** The current search. `index` is that of the match that the page shows, if it shows one. */
let state = { query: "", matches: [] };
const typedQuery = () => byId("search").value.trim();

function countLabel({ query, rowList, matches, index }) {
  if (index !== undefined) return `${formatNumber(index + 1)} of ${formatNumber(matches.length)}`;
  if (matches.length > 0) return counted(matches.length, "match", "matches");
  const elsewhere =
    query && rowList.name !== "history" && matchesIn(rowLists.get("history"), query).length;
  return query && (elsewhere ? `none, ${formatNumber(elsewhere)} in the whole history` : "none");
}

/** Counts the matches in the view that is on screen, and goes to none of them. */
export function countMatches() {
  const [query, rowList] = [typedQuery(), visibleList()];
  const isSame = query === state.query && rowList === state.rowList;
  const matches = isSame ? state.matches : query ? matchesIn(rowList, query) : [];
  state = { query, rowList, matches };
  document.body.classList.toggle("shows-asterisks", query.includes("*"));
  for (const name of ["match", "current"]) highlight(name, []);
  byId("found").replaceChildren(countLabel(state));
}

/** The entry with the query as its id, or else the nearest match from the current row on. */
function firstIndex(direction) {
  const { rowList, matches } = state;
  const named = matches.findIndex(({ isId }) => isId);
  if (named >= 0) return named;
  const here = Math.max(0, rowList.ids.indexOf(currentRow()?.dataset.id));
  const earlier = new Set(rowList.ids.slice(0, here));
  return matches.filter(({ id }) => earlier.has(id)).length - (direction < 0 ? 1 : 0);
}

function showMatch() {
  const { rowList, matches, index } = state;
  const match = matches[index];
  const row = rowList.find(match.id);
  if (!match.element.matches(".label")) unfoldAround(match.element);
  markTarget(row);
  if (!byId("bar").contains(document.activeElement)) row.focus({ preventScroll: true });
  scrollToRow(row, "nearest");
  scrollToText(rangeOf(match));
  const near = matches.slice(Math.max(0, index - 500), index + 500);
  const inRow = near.filter(({ id }) => id === match.id);
  highlight("match", inRow);
  highlight("current", [match]);
  byId("found").replaceChildren(countLabel(state));
  savePositionSoon(row);
}

/** What the box held when it last got the focus, until another search starts from there. */
let queryAtFocus;

/** Goes to the next (1) or previous (-1) match. */
export function search(direction) {
  if (typedQuery() !== state.query) countMatches();
  const { matches, index } = state;
  if (matches.length === 0) return;
  const isAnother = queryAtFocus?.startsWith(state.query) === false;
  if (isAnother) queryAtFocus = undefined;
  if (isAnother || !isSearchEntry()) pushSearchEntry();
  const next = index === undefined ? firstIndex(direction) : index + direction;
  state.index = (next + matches.length) % matches.length;
  showMatch();
}

let typingTimer;

/** Empties the box, and returns to where the search started. */
export function cancelSearch() {
  clearTimeout(typingTimer);
  const hasMoved = state.query && isSearchEntry();
  byId("search").value = "";
  countMatches();
  if (!hasMoved) return;
  savePosition();
  history.back();
}

export function focusSearchBox() {
  savePosition();
  byId("search").focus({ preventScroll: true });
  byId("search").select();
  showToolbar();
}

byId("search").addEventListener("focus", () => {
  queryAtFocus = typedQuery();
});
byId("search").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    if (!typedQuery()) cancelSearch();
    else if (typedQuery() !== state.query) search(1);
  }, 250);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  clearTimeout(typingTimer);
  if (event.key === "Enter") return search(event.shiftKey ? -1 : 1);
  if (event.key === "ArrowDown" && typedQuery() !== state.query) search(1);
  byId("search").blur();
  if (event.key === "Escape") cancelSearch();
  else document.querySelector(".target")?.focus({ preventScroll: true });
});
byId("previous").addEventListener("click", () => search(-1));
byId("next").addEventListener("click", () => search(1));
