// Compares texts by their words alone, as `_audit/words.py` does.

/** White space as Python knows it, for use within a character class. */
export const SPACE = String.raw`\p{White_Space}\x1c-\x1f`;
const SPACES = new RegExp(`[${SPACE}]+`, "u");

// In these scripts no space marks the end of a word, so each character counts as one.
const UNSPACED = String.raw`\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af`;
const WORD = new RegExp(String.raw`[[\p{L}\p{N}]--[${UNSPACED}]]+|[\p{L}\p{N}]`, "gv");
const ESCAPE = /\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]/g;
const MOST_LEVELS = 6;

export const oneLine = (text) => text.split(SPACES).filter(Boolean).join(" ");

/** The words in lower case, with one space between them. */
export function wordsOf(text) {
  const plain = text.normalize("NFKC").toLowerCase().replace(/['’]/g, "");
  return (plain.match(WORD) ?? []).join(" ");
}

/** The same for a word and its typo, if that only swaps or doubles letters within a long word. */
export const respelt = (words) =>
  words.replace(
    /(?<![^ ])([a-z])([a-z]{3,})([a-z])(?![^ ])/g,
    (_, first, inner, last) => `${first}-${[...new Set(inner)].sort().join("")}-${last}`,
  );

/** JSON within JSON is common in tool calls. */
function unescaped(text) {
  let plain = text;
  for (let level = 0; level < MOST_LEVELS && plain.includes("\\"); level++)
    plain = plain.replace(ESCAPE, (each) => JSON.parse(`"${each}"`));
  return plain;
}

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));

function textsOf(part) {
  if ("redacted" in part) return [];
  if (part.type === "text" || part.type === "reasoning") return [part.text ?? ""];
  if (part.type === "tool_call") return [part.name, part.arguments];
  if (part.type === "tool_result")
    return part.content.filter(({ type }) => type === "text" || type === "file").flatMap(textsOf);
  if (part.type !== "file") return [];
  const isText = part.media_type?.startsWith("text/");
  return [part.name ?? "", isText ? new TextDecoder().decode(bytesOf(part.data ?? "")) : ""];
}

/** What can be read in the parts, with a space at each end. */
export function wordsIn(parts) {
  const texts = parts.flatMap(textsOf);
  const readings = new Set([texts.join(" "), texts.map(unescaped).join(" ")]);
  return [...readings].map((each) => ` ${wordsOf(each)} `).join("|");
}
