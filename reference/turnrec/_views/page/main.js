// Puts the page together: the two views, their addresses, and the keys.

import { tellAudit } from "./audit.js";
import { byId, html, number } from "./dom.js";
import { listings, show, shown } from "./listing.js";
import { describe, draw } from "./picture.js";
import { forget, restore, reveal, save, saveSoon, step, switchView, unfold } from "./place.js";
import { items, rows, successor, tally, view } from "./record.js";
import { folding, STANDINGS } from "./rows.js";
import { search, startSearch } from "./search.js";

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

/** What the address names: #history or #context, and after a slash perhaps an entry. */
function addressed() {
  const [first, ...rest] = location.hash.slice(1).split("/");
  const [name, id] = listings.has(first) ? [first, rest.join("/")] : ["history", first];
  if (!id || listings.get(name).ids.includes(id)) return { name, id };
  if (!rows.has(id)) return { name, notice: `This record has no entry ${id.slice(0, 140)}.` };
  const notice = `The next model does not read ${id}, so it is shown in the whole history.`;
  return { name: "history", id, notice };
}

function route() {
  forget();
  const { name, id, notice = "" } = addressed();
  byId("notice").replaceChildren(notice);
  document.querySelector(".target")?.classList.remove("target");
  if (history.state) return restore(history.state);
  const listing = show(name);
  const row = listing.find(id);
  if (row) {
    row.classList.add("target");
    reveal(row, "start");
    row.focus({ preventScroll: true });
  } else if (notice) byId("bar").scrollIntoView({ block: "nearest" });
  else if (listing.section.getBoundingClientRect().top < 0) listing.section.scrollIntoView();
}

function follow(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest(".switch")) {
    if (link.id !== `to-${shown().name}`) switchView();
    return;
  }
  history.pushState(null, "", link.getAttribute("href"));
  route();
}

function toggleFolds() {
  folding.open = !folding.open;
  byId("unfold").setAttribute("aria-pressed", folding.open);
  unfold(folding.open);
}

const keys = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["v", switchView],
  ["u", toggleFolds],
  ["/", startSearch],
  ["n", () => search(1)],
  ["N", () => search(-1)],
]);
addEventListener("keydown", (event) => {
  const act = keys.get(event.key);
  if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target.id === "search")
    return;
  event.preventDefault();
  byId("notice").replaceChildren();
  act();
});
history.scrollRestoration = "manual";
// Either may lead elsewhere, so the place is saved before anything else hears of it.
addEventListener("click", save, { capture: true });
addEventListener("keydown", (event) => event.key === "Enter" && save(), { capture: true });
addEventListener("click", follow);
addEventListener("scroll", () => saveSoon());
addEventListener("popstate", route);
byId("unfold").addEventListener("click", toggleFolds);

tellAudit();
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
