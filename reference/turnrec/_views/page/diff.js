// Shows how one text became another: by line, and within changed lines by word.

import { counted, html } from "./dom.js";

/** A comparison that needs a larger table is given as one removal and one addition. */
const MAX_TABLE_CELLS = 2_000_000;
const TITLES = { del: "removed", ins: "added" };

/** Runs of `[tag, tokens]`, by longest common subsequence. A tag is del, ins or span (same). */
function diffTokens(before, after) {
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
  if (a.length * b.length <= MAX_TABLE_CELLS) {
    const width = b.length + 1;
    const common = new Uint16Array((a.length + 1) * width);
    for (let x = a.length - 1; x >= 0; x--) {
      for (let y = b.length - 1, index = x * width + y; y >= 0; y--, index--) {
        common[index] =
          a[x] === b[y]
            ? common[index + width + 1] + 1
            : Math.max(common[index + width], common[index + 1]);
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

/** Lines that were all removed, added or kept. A segment is `[text, marked]`. CSS adds + and -. */
function lineBlock(tag, segments) {
  const lines = [html("span")];
  for (const [text, marked] of segments) {
    for (const [index, line] of text.split("\n").entries()) {
      if (index > 0) {
        lines.at(-1).append("\n");
        lines.push(html("span"));
      }
      if (line) lines.at(-1).append(marked ? html("mark", {}, line) : line);
    }
  }
  lines.at(-1).append("\n");
  return html(tag, tag in TITLES ? { title: TITLES[tag] } : {}, lines);
}

const unmarkedBlock = (tag, lines) => lineBlock(tag, [[lines.join("\n")]]);

/** A block of removed lines and one of added lines. If they are alike, changed words are marked. */
function changedBlocks(removed, added) {
  const runs = diffTokens(wordsOf(removed), wordsOf(added)).map(([tag, all]) => [
    tag,
    all.join(""),
  ]);
  const size = (tag) => runs.reduce((sum, run) => sum + (run[0] === tag ? run[1].length : 0), 0);
  const alike = size("span") > Math.min(size("del"), size("ins"));
  const side = (tag) =>
    runs.flatMap(([of, text]) =>
      of === tag || of === "span" ? [[text, alike && of === tag]] : [],
    );
  return [lineBlock("del", side("del")), lineBlock("ins", side("ins"))];
}

/** The diff of two texts, with at most `contextLines` unchanged lines beside each change. */
export function diffElement(before, after, contextLines = Infinity) {
  const runs = diffTokens(linesOf(before), linesOf(after));
  const blocks = [];
  for (let index = 0; index < runs.length; index++) {
    const [tag, lines] = runs[index];
    const [head, tail] = [index > 0 ? contextLines : 0, index < runs.length - 1 ? contextLines : 0];
    if (tag === "del" && runs[index + 1]?.[0] === "ins")
      blocks.push(changedBlocks(lines, runs[++index][1]));
    else if (tag === "span" && contextLines < Infinity && lines.length > head + tail + 2) {
      const skipped = html("i", {}, counted(lines.length - head - tail, "unchanged line"));
      const [first, last] = [lines.slice(0, head), lines.slice(lines.length - tail)];
      blocks.push([
        head > 0 && unmarkedBlock(tag, first),
        skipped,
        tail > 0 && unmarkedBlock(tag, last),
      ]);
    } else blocks.push(unmarkedBlock(tag, lines));
  }
  return html("pre", { class: "diff" }, blocks.flat());
}

/** Colours a patch, whose lines already start with + or -. */
export function patchElement(text) {
  const tags = { "+": "ins", "-": "del" };
  const line = (each) => {
    const tag = /^(\+\+\+|---) /.test(each) ? "span" : (tags[each[0]] ?? "span");
    return html(tag, {}, `${each}\n`);
  };
  return html("pre", { class: "diff patch" }, linesOf(text.replace(/\n$/, "")).map(line));
}
