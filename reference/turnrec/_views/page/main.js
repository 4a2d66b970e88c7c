// Starts the page: renders it, and handles links, the URL's fragment and keyboard shortcuts.

import { renderAudit } from "./audit.js";
import { byId, counted, formatNumber, html } from "./dom.js";
import { foldState, unfoldAround } from "./parts.js";
import { drawPicture, renderOverview } from "./picture.js";
import {
  cancelSave,
  markTarget,
  moveFocus,
  restorePosition,
  savePosition,
  savePositionSoon,
  scrollToRow,
  scrollToText,
  setAllOpen,
  showToolbar,
  switchView,
} from "./position.js";
import { countBy, items, rows, successor, turns, view } from "./record.js";
import { FOLDS, rowLists, showView, visibleList } from "./row-list.js";
import { STANDING_MEANINGS } from "./rows.js";
import { cancelSearch, countMatches, focusSearchBox, search } from "./search.js";

function renderContextIntro() {
  const counts = countBy(items.map((item) => item.standing));
  const standings = Object.entries(STANDING_MEANINGS).map(([standing, meaning]) =>
    html(
      "li",
      {},
      html(
        "span",
        { class: `standing ${standing}` },
        `${formatNumber(counts.get(standing) ?? 0)} ${standing}`,
      ),
      ` ${meaning}`,
    ),
  );
  const recipientNote =
    view.recipient && !view.successor && ` Standing is as for ${view.recipient}, which wrote last.`;
  const holesNote =
    view.context_with_holes.length > items.length &&
    " A dashed box marks where turns are left out. The model does not read those boxes.";
  const lead = html(
    "p",
    {},
    `${successor} is given this, in this order.`,
    holesNote,
    recipientNote,
  );
  byId("context-view").append(html("div", { class: "intro" }, lead, html("ul", {}, standings)));
}

function renderMessagesIntro() {
  const count = turns.filter((turn) => turn.by_user).length;
  const lead = count
    ? `The user's ${counted(count, "message")}, with the replies and without the work in between.`
    : "The user wrote none of these turns.";
  byId("messages-view").append(html("p", { class: "intro" }, lead));
}

/** Reads the URL's fragment: a view's name, and optionally a slash and an entry's id. */
function parseFragment() {
  const [first, ...rest] = location.hash.slice(1).split("/");
  const [name, id] = rowLists.has(first) ? [first, rest.join("/")] : ["history", first];
  if (!id || rowLists.get(name).ids.includes(id)) return { name, id };
  if (!rows.has(id)) return { name, notice: `This record has no entry ${id.slice(0, 140)}.` };
  const reason =
    name === "context" ? `The next model does not read ${id}` : `${id} is no message or reply`;
  return { name: "history", id, notice: `${reason}, so it is shown in the whole history.` };
}

/** Shows the saved position, or else the view and entry that the URL's fragment names. */
function showFragment() {
  cancelSave();
  const { name, id, notice = "" } = parseFragment();
  byId("notice").replaceChildren(notice);
  markTarget();
  const rowList = showView(history.state?.name ?? name);
  countMatches();
  if (history.state) return restorePosition(history.state);
  const row = rowList.find(id);
  if (row) {
    markTarget(row);
    scrollToRow(row, "start");
    row.focus({ preventScroll: true });
  } else if (notice) byId("bar").scrollIntoView({ block: "nearest" });
  else if (rowList.section.getBoundingClientRect().top < 0) rowList.section.scrollIntoView();
}

function changeView(name) {
  if (name === visibleList().name) return;
  byId("notice").replaceChildren();
  switchView(name);
  showToolbar();
  countMatches();
}

const toggleView = (name) => changeView(visibleList().name === name ? "history" : name);

function followLink(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest(".switch")) return changeView(link.hash.slice(1));
  history.pushState(null, "", link.getAttribute("href"));
  showFragment();
  const { quotation } = link.dataset;
  const mark = quotation && document.querySelector(`.target [data-mark="${quotation}"]`);
  if (mark) {
    unfoldAround(mark);
    scrollToText(mark);
  }
}

/** Unfolds a row, or folds it if nothing in it is folded. */
function toggleRow(row) {
  const folds = [...row.querySelectorAll(FOLDS)];
  const open = folds.some((each) => !each.open);
  for (const each of folds) each.open = open;
  scrollToRow(row, "nearest");
}

function toggleFolds() {
  foldState.open = !foldState.open;
  byId("unfold").setAttribute("aria-pressed", foldState.open);
  setAllOpen(foldState.open);
}

const shortcuts = new Map([
  ["j", () => moveFocus(1)],
  ["k", () => moveFocus(-1)],
  ["v", () => toggleView("context")],
  ["m", () => toggleView("messages")],
  ["u", toggleFolds],
  ["/", focusSearchBox],
  ["n", () => search(1)],
  ["N", () => search(-1)],
  ["Escape", cancelSearch],
]);
addEventListener("keydown", (event) => {
  const isOnRow = event.key === "Enter" && event.target.matches(".row");
  const action = isOnRow ? () => toggleRow(event.target) : shortcuts.get(event.key);
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.id === "search")
    return;
  event.preventDefault();
  byId("notice").replaceChildren();
  action();
});
history.scrollRestoration = "manual";
// A click or Enter may follow a link, so the position is saved before other listeners run.
addEventListener("click", savePosition, { capture: true });
addEventListener(
  "keydown",
  ({ key, target }) => key === "Enter" && target.id !== "search" && savePosition(),
  { capture: true },
);
// Tab reaches the links in the clipped end of a long text too.
addEventListener("keyup", ({ key, target }) => {
  if (key === "Tab" && target.matches(".long .text a")) unfoldAround(target);
});
addEventListener("click", followLink);
addEventListener("scroll", () => savePositionSoon());
addEventListener("popstate", showFragment);
byId("unfold").addEventListener("click", toggleFolds);

renderAudit();
renderOverview();
drawPicture();
let drawnWidth = byId("picture").clientWidth;
new ResizeObserver(() => {
  if (drawnWidth === byId("picture").clientWidth) return;
  drawnWidth = byId("picture").clientWidth;
  requestAnimationFrame(drawPicture);
}).observe(byId("picture"));
renderMessagesIntro();
renderContextIntro();
showFragment();
