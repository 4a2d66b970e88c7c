// Says in words what a message has no place for. A note is the harness's remark to the model, and a
// quotation is a record's text between tags that the text cannot close (`text-is-text`).

/** @import { Author, FileItem, Part, ResultItem } from "../entries.js" */

/** @param {string} text */
export const note = (text) => `[Harness note: ${text}]`;

/**
 * A name from the record, made unable to end the note or tag that it is in.
 * @param {string} name
 */
export const safe = (name) => name.replace(/[\p{C}\p{Zl}\p{Zp}"<>[\]]/gu, "_").slice(0, 200);

/** @param {Author} author */
export function nameOf(author) {
  if (author.kind !== "model") {
    const names = { human: "the user", tool: "a tool", harness: "the harness" };
    return { ...names, unknown: "an unknown author" }[author.kind];
  }
  const name = [author.provider, author.model].filter(Boolean).join("/");
  return author.model ? `the model ${safe(name)}` : "a model";
}

/** @param {string} kind @param {Author} author @param {string} text */
export function quotation(kind, author, text) {
  const taken = new Set(text.toLowerCase().match(/quoted\d*/g));
  let tag = "quoted";
  for (let number = 2; taken.has(tag); number++) tag = `quoted${number}`;
  return `<${tag} kind="${kind}" author="${nameOf(author)}">\n${text}\n</${tag}>`;
}

/** @param {Omit<FileItem, "type">} file */
export const fileNote = ({ name, uri, media_type = "unnamed" }) =>
  note(`a file is not attached: ${safe(name ?? uri ?? media_type)}`);

/** What a model can read of a part, as text. @param {Part | ResultItem} part @returns {string} */
export function asText(part) {
  if ("redacted" in part) return "[redacted]";
  if (part.type === "text") return part.text;
  if (part.type === "file") return fileNote(part);
  if (part.type === "tool_call") return `Called ${part.name} with ${part.arguments}`;
  if (part.type !== "tool_result") return "";
  const lines = part.content.map(asText).filter(Boolean);
  return [part.error ? "The call failed:" : "The call gave:", ...lines].join("\n");
}
