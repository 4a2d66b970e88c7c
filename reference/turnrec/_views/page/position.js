// Saves and restores the scroll position, as an entry's id and its offset from the window's top. An
// offset from the page's top would not do, since rows get their height only when on screen.
// A position's `name` is that of its view. Here a branch's heading counts as a row.

import { byId } from "./dom.js";
import { firstVersion, fragmentFor, rows, viewWith } from "./record.js";
import { rowLists, showView, visibleList } from "./row-list.js";

const ROW_SELECTOR = ".row:not(.branch:not([open]) *), .branch > summary";
const topOf = (element) => element.getBoundingClientRect().top;
/** The y of the toolbar's lower edge, when it sticks to the window's top. */
const toolbarBottom = () => byId("bar").offsetHeight;

function isInViewport(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > toolbarBottom() + 8 && top < innerHeight;
}

function focusedRow() {
  const row = document.activeElement.closest(".row, .branch > summary");
  return row?.checkVisibility() && isInViewport(row) ? row : undefined;
}

/** The focused row if it is on screen, or else the first row that is not scrolled past. */
export function currentRow() {
  const isNotScrolledPast = (element) =>
    element.getBoundingClientRect().bottom > toolbarBottom() + 8;
  const chunks = [...visibleList().section.querySelectorAll(".chunk")];
  const candidates = chunks.find(isNotScrolledPast)?.querySelectorAll(ROW_SELECTOR) ?? [];
  return focusedRow() ?? [...candidates].find(isNotScrolledPast);
}

const positionOf = (row) => ({
  name: visibleList().name,
  id: row.dataset.id,
  heading: row.matches("summary"),
  top: topOf(row),
  focus: row.contains(document.activeElement),
});

/** The current row's position. While the overview is on screen, it is just `scrollY`. */
export function currentPosition() {
  const reading = focusedRow() || topOf(byId("bar")) <= 1;
  const row = reading && currentRow();
  return row ? positionOf(row) : { name: visibleList().name, y: scrollY };
}

/** Turns off the lazy layout of the rows near this one, since their late layout would move it. */
function forceLayout(row) {
  const chunk = row.closest(".chunk");
  for (const each of [chunk.previousSibling, chunk, chunk.nextSibling])
    each?.classList.remove("lazy");
  const all = [...chunk.querySelectorAll(ROW_SELECTOR)];
  const index = all.indexOf(row);
  for (const each of all.slice(Math.max(0, index - 40), index + 40)) each.classList.add("laid-out");
}

export function restorePosition({ name, id, heading, top, focus, y }) {
  const rowList = showView(name);
  const row = rowList.find(id, heading);
  if (!row) return scrollTo(0, y);
  forceLayout(row);
  // The row may have become shorter, and must not end up above the window.
  const wouldBeHidden = top + row.offsetHeight < toolbarBottom() + 8;
  scrollBy(0, topOf(row) - (wouldBeHidden ? toolbarBottom() + 4 : top));
  // Whoever empties the search box may go on typing in it.
  if (focus && document.activeElement !== byId("search")) row.focus({ preventScroll: true });
}

/** `block` is "start" or "nearest", as in `scrollIntoView`. */
export function scrollToRow(row, block) {
  forceLayout(row);
  const { top, bottom } = row.getBoundingClientRect();
  const [toTop, toBottom] = [top - toolbarBottom() - 4, bottom - innerHeight + 16];
  scrollBy(0, block === "start" ? toTop : Math.min(toTop, Math.max(0, toBottom)));
}

/** Scrolls a Range or an element into sight, unless it is there. */
export function scrollToText(text) {
  const { top, bottom } = text.getBoundingClientRect();
  if (top < toolbarBottom() || bottom > innerHeight) scrollBy(0, top - innerHeight / 3);
}

/** Outlines the row that a link or a search has led to, and no other. */
export function markTarget(row) {
  document.querySelector(".target")?.classList.remove("target");
  row?.classList.add("target");
}

/** Scrolls the toolbar into sight, if the overview has pushed it out. */
export function showToolbar() {
  if (byId("bar").getBoundingClientRect().bottom > innerHeight) byId("bar").scrollIntoView();
}

/** Whether a search made the current entry of the browser's history. */
export const isSearchEntry = () => Boolean(history.state?.search);

export function pushSearchEntry() {
  // Saving again would forget which row had the focus before the search box took it.
  if (saveTimer || !history.state) savePosition();
  history.pushState({ ...history.state, search: true }, "");
}

let saveTimer;
let nextFragment;

/** Stores the position in the browser's history, for Back and Reload. */
export function savePosition() {
  history.replaceState({ ...currentPosition(), search: isSearchEntry() }, "", nextFragment);
  cancelSave();
}

/** Saves after a pause, since browsers limit how often the history may be written. */
export function savePositionSoon(row) {
  if (row) nextFragment = fragmentFor(row.dataset.id, visibleList().name);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(savePosition, 150);
}

export function cancelSave() {
  clearTimeout(saveTimer);
  [saveTimer, nextFragment] = [];
}

/** Focuses the next (1) or previous (-1) row. If none has the focus, the first one on screen. */
export function moveFocus(direction) {
  const all = [...visibleList().section.querySelectorAll(ROW_SELECTOR)];
  const row = focusedRow() ? all[all.indexOf(focusedRow()) + direction] : currentRow();
  if (!row) return;
  scrollToRow(row, "nearest");
  row.focus({ preventScroll: true });
  markTarget();
  savePositionSoon(row);
}

/** Folds or unfolds everything, and keeps the current row where it is on screen. */
export function setAllOpen(open) {
  const here = currentPosition();
  const branch = here.id && currentRow().closest(".branch");
  for (const rowList of rowLists.values()) rowList.setAllOpen(open);
  if (branch && !open) Object.assign(here, { id: branch.firstChild.dataset.id, heading: true });
  restorePosition(here);
}

/** The id of the context's item that is, replaces or summarises an entry, if there is one. */
function contextItemFor(id) {
  let row = rows.get(id);
  while (row && !row.standing) row = rows.get(row.into);
  return row?.id;
}

/** The id in the named view that corresponds to an entry, or else to one near it. */
function counterpart(id, name) {
  // A handoff's replacements are listed together, far from the turns that they shorten.
  const first = firstVersion(rows.get(id)).id;
  if (name === "history") return first;
  const { ids } = rowLists.get("history");
  if (name === "messages") {
    const isShown = (each) => viewWith(each, name) === name;
    return ids.slice(0, ids.indexOf(first) + 1).findLast(isShown) ?? ids.find(isShown);
  }
  const near = ids.slice(ids.indexOf(id)).find(contextItemFor) ?? ids.findLast(contextItemFor);
  return contextItemFor(near);
}

let lastSwitch;

/** Shows the same entry in the named view. Switching straight back restores the exact position. */
export function switchView(name) {
  const here = currentPosition();
  const unmoved = JSON.stringify(here) === JSON.stringify(lastSwitch?.to);
  let there = { name, y: scrollY };
  if (unmoved && lastSwitch.from.name === name) there = lastSwitch.from;
  else if (here.id) {
    const id = counterpart(here.id, name);
    const top = id === here.id ? here.top : Math.max(here.top, toolbarBottom() + 4);
    there = { ...there, id, top, focus: here.focus };
  }
  savePosition();
  history.pushState(null, "", there.id ? fragmentFor(there.id, name) : `#${name}`);
  restorePosition(there);
  lastSwitch = { from: here, to: currentPosition() };
  savePosition();
}
