export { read } from "./record.js";
export { write } from "./write.js";

/** @typedef {import("./types.js").Entry} Entry */
/** @typedef {import("./types.js").Problem} Problem */
/** @typedef {import("./record.js").ValidRecord} ValidRecord */
