import { write } from "./turnrec/index.js";

const model = (name) => ({ kind: "model", provider: "acme", model: name, named_by: "response" });
const text = (content) => [{ type: "text", text: content }];

const ENTRIES = [
  { type: "header", turnrec: "1.0", id: "trip" },
  {
    type: "turn",
    id: "t1",
    parts: text("Plan a trip. No flights."),
    parent: null,
    role: "user",
    author: { kind: "human" },
    origin: "supplied",
  },
  {
    type: "turn",
    id: "t2",
    parts: text("Night train to Vienna, then ..."),
    parent: "t1",
    role: "assistant",
    author: model("planner-1"),
    origin: "generated",
  },
  {
    type: "compaction",
    id: "c1",
    parts: text("Chose the night train."),
    parent: "t2",
    method: "summary",
    context: ["t1", "c1"],
    sources: ["t1", "t2"],
    author: model("mini-1"),
  },
  {
    type: "handoff",
    id: "h1",
    parent: "c1",
    to: { provider: "acme", model: "planner-2" },
    context: ["t1", "c1"],
    pins: ["t1"],
  },
  { type: "seal", id: "s1" },
];

/** A short record, signed by a key that is made for it and thrown away. */
export async function example() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  const privateKey = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return (await write(ENTRIES, { chain: true, privateKey })).text;
}
