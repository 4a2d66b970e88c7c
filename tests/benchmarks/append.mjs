// The time that Node's writer takes for each 10,000 turns of one growing record, one append a turn.
// Run it with `node tests/benchmarks/append.mjs`, after `npm ci` in reference/javascript.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { appendMessages } from "../../reference/javascript/src/ai/index.js";
import { openWriter } from "../../reference/javascript/src/node/index.js";

const [TURNS, ROUNDS] = [10_000, 4];
const message = { role: "user", content: "x".repeat(500) };
const folder = mkdtempSync(join(tmpdir(), "turnrec-"));

console.log("fsync\tturns so far\tseconds\tCPU seconds");
for (const fsync of [true, false]) {
  const writer = await openWriter(join(folder, `${fsync}.turnrec.jsonl`), { fsync });
  for (let round = 1; round <= ROUNDS; round++) {
    const [start, used] = [performance.now(), process.cpuUsage()];
    for (let turn = 0; turn < TURNS; turn++) await appendMessages(writer, [message]);
    const { user, system } = process.cpuUsage(used);
    const seconds = [(performance.now() - start) / 1e3, (user + system) / 1e6];
    console.log([fsync, round * TURNS, ...seconds.map((each) => each.toFixed(1))].join("\t"));
  }
  await writer.close();
}
rmSync(folder, { recursive: true });
