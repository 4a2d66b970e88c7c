// Shows how one text became another: by line, and within changed lines by word.

import { counted, html } from "./dom.js";

/** A comparison that needs a larger table is given as one removal and one addition. */
const MOST_CELLS = 2_000_000;
const SIGNS = { del: "removed", ins: "added" };

/** Runs of `[tag, tokens]`, from a longest common subsequence. `span` is what both have. */
function compare(before, after) {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [a, b] = [before, after].map((all) => all.slice(head, all.length - tail));
  const runs = [];
  const add = (tag, token) => {
    if (runs.at(-1)?.[0] !== tag) runs.push([tag, []]);
    runs.at(-1)[1].push(token);
  };
  for (const token of before.slice(0, head)) add("span", token);
  let [i, j] = [0, 0];
  if (a.length * b.length <= MOST_CELLS) {
    const width = b.length + 1;
    const common = new Uint16Array((a.length + 1) * width);
    for (let x = a.length - 1; x >= 0; x--) {
      for (let y = b.length - 1, at = x * width + y; y >= 0; y--, at--) {
        common[at] =
          a[x] === b[y] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
      }
    }
    while (i < a.length && j < b.length) {
      if (a[i] === b[j]) {
        add("span", a[i++]);
        j++;
      } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) add("del", a[i++]);
      else add("ins", b[j++]);
    }
  }
  for (const token of a.slice(i)) add("del", token);
  for (const token of b.slice(j)) add("ins", token);
  for (const token of before.slice(before.length - tail)) add("span", token);
  return runs;
}

const linesOf = (text) => (text ? text.split("\n") : []);
const wordsOf = (lines) => lines.join("\n").match(/[\p{L}\p{N}_]+|[ \t]+|./gsu) ?? [];

/** Lines that were all removed, all added or all kept. Each gets its sign from the style. */
function block(tag, stretches) {
  const lines = [html("span")];
  for (const [text, marked] of stretches) {
    for (const [index, line] of text.split("\n").entries()) {
      if (index > 0) {
        lines.at(-1).append("\n");
        lines.push(html("span"));
      }
      if (line) lines.at(-1).append(marked ? html("mark", {}, line) : line);
    }
  }
  lines.at(-1).append("\n");
  return html(tag, tag in SIGNS ? { title: SIGNS[tag] } : {}, lines);
}

const plain = (tag, lines) => block(tag, [[lines.join("\n")]]);

/** Words are marked only where the two have enough in common for that to help. */
function changed(removed, added) {
  const runs = compare(wordsOf(removed), wordsOf(added)).map(([tag, all]) => [tag, all.join("")]);
  const size = (tag) => runs.reduce((sum, run) => sum + (run[0] === tag ? run[1].length : 0), 0);
  const alike = size("span") > Math.min(size("del"), size("ins"));
  const side = (tag) =>
    runs.flatMap(([of, text]) =>
      of === tag || of === "span" ? [[text, alike && of === tag]] : [],
    );
  return [block("del", side("del")), block("ins", side("ins"))];
}

/** With `around`, only so many unchanged lines are shown beside a change. */
export function difference(before, after, around = Infinity) {
  const runs = compare(linesOf(before), linesOf(after));
  const blocks = [];
  for (let at = 0; at < runs.length; at++) {
    const [tag, lines] = runs[at];
    const [head, tail] = [at > 0 ? around : 0, at < runs.length - 1 ? around : 0];
    if (tag === "del" && runs[at + 1]?.[0] === "ins") blocks.push(changed(lines, runs[++at][1]));
    else if (tag === "span" && around < Infinity && lines.length > head + tail + 2) {
      const skipped = html("i", {}, counted(lines.length - head - tail, "unchanged line"));
      const [first, last] = [lines.slice(0, head), lines.slice(lines.length - tail)];
      blocks.push([head > 0 && plain(tag, first), skipped, tail > 0 && plain(tag, last)]);
    } else blocks.push(plain(tag, lines));
  }
  return html("pre", { class: "diff" }, blocks.flat());
}

/** A patch has its signs in its own text. */
export function patch(text) {
  const tags = { "+": "ins", "-": "del" };
  const line = (each) => {
    const tag = /^(\+\+\+|---) /.test(each) ? "span" : (tags[each[0]] ?? "span");
    return html(tag, {}, `${each}\n`);
  };
  return html("pre", { class: "diff patch" }, linesOf(text.replace(/\n$/, "")).map(line));
}
