// Finds the entry and the text that a problem is about, since a large file is not shown.

import { CR, JSON_LINES, LF, toBytes } from "./turnrec/lines.js";

const MAX_CHARACTERS = 160;

/** The bytes of each line. A lone CR ends a line in YAML (`yaml-syntax`), but not in JSON Lines. */
function* linesOf(bytes, form) {
  const isEnd = (at) =>
    bytes[at] === LF || (bytes[at] === CR && (form !== JSON_LINES || bytes[at + 1] === LF));
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    while (end < bytes.length && !isEnd(end)) end++;
    yield bytes.subarray(start, end);
    end += bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1;
  }
}

export const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

/** Gives each problem the start of its line as `excerpt`, and its entry's `id` if that was read. */
export function withExcerpts(problems, form, source) {
  const byLine = new Map(problems.map(({ line }) => [line, {}]));
  const last = problems.at(-1).line;
  for (const { line, value } of form.parse(source)) {
    if (byLine.has(line) && typeof value?.id === "string")
      byLine.get(line).id = shortened(value.id, MAX_CHARACTERS);
    if (line >= last) break;
  }
  let line = 0;
  for (const bytes of linesOf(toBytes(source), form)) {
    if (++line > last) break;
    if (!byLine.has(line)) continue;
    const start = new TextDecoder().decode(bytes.subarray(0, 4 * (MAX_CHARACTERS + 1)));
    byLine.get(line).excerpt = shortened(start, MAX_CHARACTERS);
  }
  return problems.map((problem) => ({ ...problem, ...byLine.get(problem.line) }));
}
