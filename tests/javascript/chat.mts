// An app that uses the installed package. The test runs `start`, hands off, and runs `resume`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import type { Writer } from "turnrec";
import { appendMessages, appendResult, appendTools, summaryFrom, toMessages } from "turnrec/ai";
import { openWriter } from "turnrec/node";
import { z } from "zod";

type Reply = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;

const tools = {
  forecast: tool({
    description: "The weather in a city.",
    inputSchema: z.object({ city: z.string() }),
    execute: ({ city }) => ({ city, sky: city === "Graz" ? "dry" : "wet" }),
  }),
};

function scripted(provider: string, modelId: string, ...replies: Reply["content"][]) {
  const usage = {
    inputTokens: { total: 40, noCache: 30, cacheRead: 10, cacheWrite: undefined },
    outputTokens: { total: 9, text: 9, reasoning: undefined },
  };
  const finishReason = { unified: "stop", raw: "done" } as const;
  const doGenerate = replies.map((content) => ({ content, usage, finishReason, warnings: [] }));
  return new MockLanguageModelV4({ provider, modelId, doGenerate });
}

const says = (text: string): Reply["content"] => [{ type: "text", text }];
const asks = (city: string): Reply["content"] => [
  { type: "reasoning", text: "Hm.", providerMetadata: { anthropic: { signature: "signed" } } },
  { type: "tool-call", toolCallId: "0", toolName: "forecast", input: JSON.stringify({ city }) },
];

async function chat(writer: Writer, model: MockLanguageModelV4, content: string) {
  await appendMessages(writer, [{ role: "user", content }], { user: { kind: "human" } });
  const { instructions, messages, tip } = toMessages(await writer.read(), { model });
  const stopWhen = stepCountIs(3);
  const result = await generateText({ model, instructions, messages, tools, stopWhen });
  assert.deepEqual((await appendResult(writer, result, { parent: tip })).losses, []);
}

async function start(writer: Writer) {
  await appendMessages(writer, [{ role: "system", content: "You plan trips." }]);
  await appendTools(writer, tools);
  const model = scripted("anthropic.messages", "claude-sonnet-4-6", asks("Graz"), says("Dry."));
  await chat(writer, model, "No flights, ever. Rain in Graz?");
  await writer.seal();
}

async function resume(writer: Writer) {
  const record = await writer.read();
  const keys = [readFileSync("key.pub", "utf8")];
  assert.deepEqual(record.verify({ keys }).problems, []);
  assert.deepEqual((await record.audit({ keys })).findings, []);
  const summary = 'The user said "No flights, ever". Graz is dry.';
  const model = scripted("openai.responses", "gpt-5.2", asks("Linz"), says("Wet."), says(summary));
  await chat(writer, model, "And in Linz?");
  console.log(JSON.stringify(model.doGenerateCalls[0]?.prompt));

  const { instructions, messages } = toMessages(record, { model });
  const written = await summaryFrom(await generateText({ model, instructions, messages }));
  const sources = record.context().items.map(({ id }) => id);
  const to = { provider: "google", model: "gemini-3-pro" };
  await writer.handoff({ to, summary: { ...written, sources } });
  await writer.seal({ privateKey: readFileSync("key", "utf8") });
}

const [step, path = ""] = process.argv.slice(2);
const writer = await openWriter(path);
await (step === "start" ? start : resume)(writer);
await writer.close();
