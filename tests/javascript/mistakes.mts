// tsc must reject each marked line for a user of the installed package, and accept the rest.

import { createWriter, type Entry, read, write } from "turnrec";
import { appendMessages, appendResult, toMessages } from "turnrec/ai";
import type { Turn } from "turnrec/entries";
import { write as writeYaml } from "turnrec/yaml";

declare const streamed: ReturnType<typeof import("ai").streamText>;
const writer = await createWriter();
const turn = { type: "turn", role: "user", author: { kind: "human" }, origin: "supplied" } as const;
await writer.append({ ...turn, parts: [] }, { type: "rewind", parent: null });
await appendResult(writer, streamed);

// @ts-expect-error
export const entry: Entry = { type: "trun", prats: [] };
// @ts-expect-error
await write([{ type: "trun", prats: [] }]);
// @ts-expect-error
await writeYaml([{ type: "trun", prats: [] }]);
// @ts-expect-error
await writer.append({ type: "trun", prats: [] });
// @ts-expect-error
await writer.append({ ...turn, prats: [] });
// @ts-expect-error
await writer.append({ ...turn, parts: [{ type: "text" }] });
// @ts-expect-error
await writer.summary({ text: "No sources.", author: { kind: "harness" } });
// @ts-expect-error
await appendMessages(writer, [{ role: "robot", content: "" }]);
// @ts-expect-error
toMessages(await writer.read()).messages[0]?.parts;

for (const each of (await read("")).record?.entries ?? []) {
  if (each.type === "turn") each satisfies Turn;
  // @ts-expect-error
  each.type === "trun";
  // @ts-expect-error
  each.parts;
}
