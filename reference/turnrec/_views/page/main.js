// Starts the page: renders it, and handles links, the URL's fragment and keyboard shortcuts.

import { renderAudit } from "./audit.js";
import { byId, formatNumber, html } from "./dom.js";
import { drawPicture, renderOverview } from "./picture.js";
import {
  cancelSave,
  moveFocus,
  restorePosition,
  savePosition,
  savePositionSoon,
  scrollToRow,
  setAllOpen,
  switchView,
} from "./position.js";
import { countBy, items, rows, successor, view } from "./record.js";
import { rowLists, showView, visibleList } from "./row-list.js";
import { foldState, STANDING_MEANINGS } from "./rows.js";
import { focusSearchBox, search } from "./search.js";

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
  const lead = html("p", {}, `${successor} is given this, in this order.`, recipientNote);
  byId("context-view").append(html("div", { class: "intro" }, lead, html("ul", {}, standings)));
}

/** Reads the URL's fragment: #history or #context, and optionally a slash and an entry's id. */
function parseFragment() {
  const [first, ...rest] = location.hash.slice(1).split("/");
  const [name, id] = rowLists.has(first) ? [first, rest.join("/")] : ["history", first];
  if (!id || rowLists.get(name).ids.includes(id)) return { name, id };
  if (!rows.has(id)) return { name, notice: `This record has no entry ${id.slice(0, 140)}.` };
  const notice = `The next model does not read ${id}, so it is shown in the whole history.`;
  return { name: "history", id, notice };
}

/** Shows the saved position, or else the view and entry that the URL's fragment names. */
function showFragment() {
  cancelSave();
  const { name, id, notice = "" } = parseFragment();
  byId("notice").replaceChildren(notice);
  document.querySelector(".target")?.classList.remove("target");
  if (history.state) return restorePosition(history.state);
  const rowList = showView(name);
  const row = rowList.find(id);
  if (row) {
    row.classList.add("target");
    scrollToRow(row, "start");
    row.focus({ preventScroll: true });
  } else if (notice) byId("bar").scrollIntoView({ block: "nearest" });
  else if (rowList.section.getBoundingClientRect().top < 0) rowList.section.scrollIntoView();
}

function followLink(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest(".switch")) {
    if (link.id !== `to-${visibleList().name}`) switchView();
    return;
  }
  history.pushState(null, "", link.getAttribute("href"));
  showFragment();
}

function toggleFolds() {
  foldState.open = !foldState.open;
  byId("unfold").setAttribute("aria-pressed", foldState.open);
  setAllOpen(foldState.open);
}

const shortcuts = new Map([
  ["j", () => moveFocus(1)],
  ["k", () => moveFocus(-1)],
  ["v", switchView],
  ["u", toggleFolds],
  ["/", focusSearchBox],
  ["n", () => search(1)],
  ["N", () => search(-1)],
]);
addEventListener("keydown", (event) => {
  const action = shortcuts.get(event.key);
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.id === "search")
    return;
  event.preventDefault();
  byId("notice").replaceChildren();
  action();
});
history.scrollRestoration = "manual";
// A click or Enter may follow a link, so the position is saved before other listeners run.
addEventListener("click", savePosition, { capture: true });
addEventListener("keydown", (event) => event.key === "Enter" && savePosition(), { capture: true });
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
renderContextIntro();
showFragment();
