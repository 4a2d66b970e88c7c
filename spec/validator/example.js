import { toHex } from "./turnrec/hex.js";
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

// The key is new at each visit and never leaves the page, so trusting it admits no other record.
const privateKey = toHex(crypto.getRandomValues(new Uint8Array(32)));
let publicKey;

/** A short signed record. */
export async function example() {
  const { text: written } = await write(ENTRIES, { chain: true, privateKey });
  publicKey = JSON.parse(written.trim().split("\n").at(-1)).key;
  return written;
}

/** The example's public key, as a key file, if it signed the record's last seal. */
export const exampleKeyOf = ({ seals }) =>
  publicKey && seals.at(-1)?.key === publicKey && { text: publicKey, file: "the example’s key" };
