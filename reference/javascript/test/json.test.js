import assert from "node:assert/strict";
import { test } from "node:test";
import { parseStrictly } from "../src/json.js";
import { parseEntry } from "../src/parse.js";

const SAMPLE = String.raw`{"a":[1,-0.5e+2,true,null,{},[]],"bcd" : {"e":"\n\u00e9\\é"},"fghij":false}`;

test("both parsers agree with JSON.parse on every edit of one character", () => {
  const verdicts = new Set();
  for (let at = 0; at <= SAMPLE.length; at++) {
    for (const put of ["", ...'{}[]:,"\\/ \t\r\f\0\u00a0-+.0eEuxn']) {
      for (const rest of [SAMPLE.slice(at), SAMPLE.slice(at + 1), ""]) {
        const text = SAMPLE.slice(0, at) + put + rest;
        let expected;
        try {
          expected = JSON.parse(text);
        } catch {}
        const parsed = parseStrictly(text);
        assert.deepEqual(parseEntry(text), parsed, text);
        const { value, fault } = parsed;
        verdicts.add(fault?.code);
        // These rules are stricter than JSON.
        if (fault?.code === "number-range" || fault?.code === "entry-object") continue;
        assert.deepEqual(value, expected, text);
      }
    }
  }
  assert.ok(verdicts.has(undefined) && verdicts.has("json-syntax"));
});

test("no spelling of keys and strings hides a duplicate key", () => {
  const strings = ["", ":", '":', "\\", '\\":', " :"].map((each) => JSON.stringify(each));
  for (const key of strings) {
    for (const value of strings) {
      for (const colon of [":", " :", "\t\r:"]) {
        const member = key + colon + value;
        assert.ok(parseEntry(`{"a":[{${member}}]}`).value, member);
        for (const first of [member, `${key}:${value}`]) {
          const { fault } = parseEntry(`{"a":[{${first},${member}}]}`);
          assert.equal(fault?.code, "duplicate-key", member);
        }
      }
    }
  }
});
