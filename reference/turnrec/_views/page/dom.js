// Makes elements. A string always becomes a text node, never markup (`text-is-text`).

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

const numbers = new Intl.NumberFormat("en");
export const number = (value) => numbers.format(value);
export const counted = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

export const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

/** The width of a label in the picture. */
export const widthOf = (text) => ruler.measureText(text).width;

/** The first of the texts that fits. */
export const fitting = (room, ...texts) => texts.find((text) => widthOf(text) <= room) ?? "";

export function shortened(room, text) {
  let kept = text.slice(0, 80);
  if (kept === text && widthOf(text) <= room) return text;
  while (kept && widthOf(`${kept}…`) > room) kept = kept.slice(0, -1);
  return kept && `${kept}…`;
}

export const label = (x, y, text, style = "") => text && svg("text", { x, y, class: style }, text);
