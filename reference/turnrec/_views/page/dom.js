// Makes elements. A string always becomes a text node, never markup (`text-is-text`).

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  populate(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

const numberFormat = new Intl.NumberFormat("en");
export const formatNumber = (value) => numberFormat.format(value);
export const counted = (value, noun, plural = `${noun}s`) =>
  `${formatNumber(value)} ${value === 1 ? noun : plural}`;

/** SVG path data for a rectangle. */
export const rectPath = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

const measuringContext = document.createElement("canvas").getContext("2d");
measuringContext.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

/** The width in pixels of a text in the picture. */
export const textWidth = (text) => measuringContext.measureText(text).width;

/** The first of the texts that is at most `maxWidth` pixels wide, or else "". */
export const firstThatFits = (maxWidth, ...texts) =>
  texts.find((text) => textWidth(text) <= maxWidth) ?? "";

/** The text, cut short with an ellipsis if it is wider than `maxWidth` pixels. */
export function truncated(maxWidth, text) {
  let kept = text.slice(0, 80);
  if (kept === text && textWidth(text) <= maxWidth) return text;
  while (kept && textWidth(`${kept}…`) > maxWidth) kept = kept.slice(0, -1);
  return kept && `${kept}…`;
}

/** An SVG text element, or nothing for an empty text. */
export const svgText = (x, y, text, className = "") =>
  text && svg("text", { x, y, class: className }, text);
