// The entry point `turnrec/ai`, for Vercel's AI SDK. It uses the SDK's types, and none of its code.

export { appendMessages, appendResult, appendTools, summaryFrom } from "./append.js";
export { toMessages } from "./to-messages.js";

/** @typedef {import("./vendor.js").Loss} Loss */
