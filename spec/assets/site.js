// What the theme lacks on a narrow screen: a menu that a keyboard can work, and tables that fit.

const drawer = document.getElementById("__drawer");
const menu = document.querySelector(".md-sidebar--primary");
const menuButton = document.querySelector(".md-header label[for=__drawer]");
/** Below this width the theme hides the menu, as site.css says too. */
const narrow = matchMedia("(max-width: 76.234375em)");

// The theme's controls are labels of hidden checkboxes. It clicks a focused label on Enter.
const labels = menu.querySelectorAll("label:is(.md-nav__link, .md-nav__title):not([for=__drawer])");
function makeLabelsFocusable() {
  for (const label of labels) label.tabIndex = narrow.matches ? 0 : -1;
}
narrow.addEventListener("change", makeLabelsFocusable);
makeLabelsFocusable();
Object.assign(menuButton, { tabIndex: 0, role: "button", ariaLabel: "Menu", ariaExpanded: false });

// The list of results is out of sight whenever Tab comes to it. The arrow keys reach its links.
document.querySelector(".md-search__scrollwrap")?.setAttribute("tabindex", -1);

function focusMenu(preferred) {
  const isShown = (control) => control?.checkVisibility({ visibilityProperty: true });
  const controls = menu.querySelectorAll("label[tabindex], a.md-nav__link");
  [preferred, ...controls].find(isShown)?.focus({ preventScroll: true });
}

drawer.addEventListener("change", () => {
  menuButton.ariaExpanded = drawer.checked;
  if (drawer.checked) focusMenu();
});
// A section's panel replaces the list that it was opened from, and the other way round.
menu.addEventListener("change", ({ target }) => {
  if (narrow.matches) focusMenu(menu.querySelector(`label.md-nav__link[for="${target.id}"]`));
});
// The open menu covers the page, so it closes when the focus leaves it.
document.addEventListener("focusin", ({ target }) => {
  if (drawer.checked && target !== menuButton && !menu.contains(target)) drawer.click();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && drawer.checked) {
    drawer.click();
    menuButton.focus();
  } else if (event.key === " " && event.target.matches("label[tabindex]")) {
    event.preventDefault();
    event.target.click();
  }
});

// A table that is wider than the page becomes a list, in which each cell names its column.
const content = document.querySelector(".md-content__inner");
const tables = [...content.querySelectorAll("table:not([class])")];
for (const table of tables) {
  const [head, ...rows] = table.rows;
  for (const cell of rows.flatMap((row) => [...row.cells]))
    cell.dataset.column = head.cells[cell.cellIndex].textContent;
}
let fittedWidth;
function fitTables() {
  if (content.clientWidth === fittedWidth) return;
  fittedWidth = content.clientWidth;
  for (const table of tables) table.removeAttribute("data-stacked");
  const tooWide = tables.filter((table) => table.scrollWidth > fittedWidth + 1);
  for (const table of tooWide) table.setAttribute("data-stacked", "");
}
addEventListener("resize", fitTables);
fitTables();
