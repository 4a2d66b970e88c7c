// The reader's place: an entry, and how far down the window it stands. A distance from the top of
// the page would not do, as rows get their height only when they come into sight.

import { byId } from "./dom.js";
import { listings, show, shown } from "./listing.js";
import { address, rows } from "./record.js";

const STOPS = ".row:not(.side:not([open]) *), .side > summary";
const topOf = (element) => element.getBoundingClientRect().top;
/** Where the bar ends when it sticks to the window's top. */
export const barEnd = () => byId("bar").offsetHeight;

function inSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > barEnd() + 8 && top < innerHeight;
}

function focused() {
  const stop = document.activeElement.closest(".row, .side > summary");
  return stop?.checkVisibility() && inSight(stop) ? stop : undefined;
}

/** The focused row or heading if it is in sight, or else the first that is not scrolled past. */
export function current() {
  const ahead = (element) => element.getBoundingClientRect().bottom > barEnd() + 8;
  const chunks = [...shown().section.querySelectorAll(".chunk")];
  const stops = chunks.find(ahead)?.querySelectorAll(STOPS) ?? [];
  return focused() ?? [...stops].find(ahead);
}

const placeOf = (stop) => ({
  name: shown().name,
  id: stop.dataset.id,
  heading: stop.matches("summary"),
  top: topOf(stop),
  focus: stop.contains(document.activeElement),
});

/** While the overview is being read, the place is a plain distance. */
export function place() {
  const reading = focused() || topOf(byId("bar")) <= 1;
  const stop = reading && current();
  return stop ? placeOf(stop) : { name: shown().name, y: scrollY };
}

/** Lays out what is around a row for good, or it would move once the browser got round to that. */
function settle(stop) {
  const chunk = stop.closest(".chunk");
  for (const each of [chunk.previousSibling, chunk, chunk.nextSibling])
    each?.classList.remove("later");
  const all = [...chunk.querySelectorAll(STOPS)];
  const at = all.indexOf(stop);
  for (const each of all.slice(Math.max(0, at - 40), at + 40)) each.classList.add("settled");
}

export function restore({ name, id, heading, top, focus, y }) {
  const listing = show(name);
  const stop = listing.find(id, heading);
  if (!stop) return scrollTo(0, y);
  settle(stop);
  // It may be shorter than it was, and is not to end up above the window.
  const lost = top + stop.offsetHeight < barEnd() + 8;
  scrollBy(0, topOf(stop) - (lost ? barEnd() + 4 : top));
  if (focus) stop.focus({ preventScroll: true });
}

export function reveal(stop, block) {
  settle(stop);
  const { top, bottom } = stop.getBoundingClientRect();
  const [toTop, toBottom] = [top - barEnd() - 4, bottom - innerHeight + 16];
  scrollBy(0, block === "start" ? toTop : Math.min(toTop, Math.max(0, toBottom)));
}

let saving;
let nextAddress;

/** Writes the place into the browser's history, from where Back and Reload take it. */
export function save() {
  clearTimeout(saving);
  history.replaceState(place(), "", nextAddress);
  nextAddress = undefined;
}

/** A browser refuses to have its history written many times a second. */
export function saveSoon(stop) {
  if (stop) nextAddress = address(stop.dataset.id, shown().name);
  clearTimeout(saving);
  saving = setTimeout(save, 150);
}

export function forget() {
  clearTimeout(saving);
  nextAddress = undefined;
}

/** Moves to the next or previous row or heading, or else to the first one in sight. */
export function step(by) {
  const all = [...shown().section.querySelectorAll(STOPS)];
  const stop = focused() ? all[all.indexOf(focused()) + by] : current();
  if (!stop) return;
  reveal(stop, "nearest");
  stop.focus({ preventScroll: true });
  document.querySelector(".target")?.classList.remove("target");
  saveSoon(stop);
}

/** Folds or unfolds everything around the row that is being read. */
export function unfold(open) {
  const here = place();
  const side = here.id && current().closest(".side");
  for (const listing of listings.values()) listing.unfold(open);
  if (side && !open) Object.assign(here, { id: side.firstChild.dataset.id, heading: true });
  restore(here);
}

/** The item through which the next model knows of an entry, if it does. */
function readAs(id) {
  let row = rows.get(id);
  while (row && !row.standing) row = rows.get(row.into);
  return row?.id;
}

/** The entry of the other view that is, or comes next after, this one. */
function counterpart({ name, id }) {
  if (name === "context") {
    // A handoff's cuts stand together at its end, far from the turns that they shorten.
    let row = rows.get(id);
    while (row.replaces) row = rows.get(row.replaces);
    return row.id;
  }
  const { ids } = listings.get("history");
  const near = ids.slice(ids.indexOf(id)).find(readAs) ?? ids.findLast(readAs);
  return readAs(near);
}

let switched;

/** The same place in the other view. Switching straight back returns to the very spot. */
export function switchView() {
  const here = place();
  const name = here.name === "history" ? "context" : "history";
  const unmoved = JSON.stringify(here) === JSON.stringify(switched?.to);
  let there = { name, y: scrollY };
  if (unmoved) there = switched.from;
  else if (here.id) {
    const id = counterpart(here);
    const top = id === here.id ? here.top : Math.max(here.top, barEnd() + 4);
    there = { ...there, id, top, focus: here.focus };
  }
  save();
  history.pushState(null, "", there.id ? address(there.id, name) : `#${name}`);
  restore(there);
  switched = { from: here, to: place() };
  save();
}
