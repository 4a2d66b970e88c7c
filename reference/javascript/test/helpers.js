import assert from "node:assert/strict";
import { read } from "../src/index.js";

export const PRIVATE_KEY = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
export const KEY = "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8";

export const repository = new URL("../../../", import.meta.url);
export const header = { type: "header", turnrec: "1.0", id: "r" };
export const seal = (id) => ({ type: "seal", id });

export const turn = (id, parent, more) => ({
  type: "turn",
  id,
  parent,
  role: "user",
  author: { kind: "human" },
  origin: "supplied",
  parts: [{ type: "text", text: `Text of ${id}.` }],
  ...more,
});

/** A path of turns, t0 to t(length - 1). */
export const turns = (length) =>
  Array.from({ length }, (_, index) => turn(`t${index}`, index ? `t${index - 1}` : null));

/** JSON Lines, in which a string stands for itself. */
export const lines = (...entries) =>
  entries.map((each) => (typeof each === "string" ? each : JSON.stringify(each))).join("\n");

export const brief = ({ problems }) =>
  problems.map(({ line, code, pointer }) => `${line} ${code} ${pointer}`.trim());

export async function valid(text) {
  const { record, problems } = await read(text);
  assert.deepEqual(problems, []);
  return record;
}

/** A turn for a writer, which gives it its id and parent. */
export const said = (text, more) =>
  turn(undefined, undefined, { parts: [{ type: "text", text }], ...more });
