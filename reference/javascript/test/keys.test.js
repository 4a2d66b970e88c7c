// Keys as ssh-keygen and OpenSSL write them, and the audit that names their signers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createWriter } from "../src/index.js";
import { brief, KEY, said } from "./helpers.js";

const folder = mkdtempSync(join(tmpdir(), "turnrec-"));
after(() => rmSync(folder, { recursive: true }));

function sshKey(name, type = "ed25519", passphrase = "") {
  const path = join(folder, name);
  execFileSync("ssh-keygen", ["-q", "-a1", "-t", type, "-N", passphrase, "-C", name, "-f", path]);
  const [, fingerprint] = String(execFileSync("ssh-keygen", ["-lf", path])).split(" ");
  const [privateKey, publicKey] = [path, `${path}.pub`].map((each) => readFileSync(each, "utf8"));
  return { privateKey, publicKey, fingerprint };
}

const pemKey = (more) =>
  generateKeyPairSync("ed25519", {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem", ...more },
  });

async function signed(privateKey, writer) {
  const signing = writer ?? (await createWriter());
  await signing.seal({ privateKey });
  return signing.read();
}

const app = sshKey("app");

test("OpenSSH and PEM keys sign and verify, with either line end", async () => {
  for (const { privateKey, publicKey } of [app, pemKey()]) {
    for (const end of ["\n", "\r\n"]) {
      const record = await signed(privateKey.replaceAll("\n", end));
      const keys = [`\ufeff${publicKey.replaceAll("\n", end)}`];
      assert.deepEqual(brief(record.verify({ keys })), []);
      assert.deepEqual(brief(record.verify({ keys: [KEY] })), ["2 anchor-key /key"]);
    }
  }
});

test("a revoked or expired key is not trusted", async () => {
  const record = await signed(app.privateKey);
  const lists = [
    [app.publicKey, `@revoked * ${app.publicKey}`],
    [`app valid-before="20000101" ${app.publicKey}`],
  ];
  for (const keys of lists) assert.deepEqual(brief(record.verify({ keys })), ["2 anchor-key /key"]);
  assert.throws(() => record.verify({ keys: [app.privateKey] }), /is a private key/);
});

test("a private key that cannot sign is refused, with the reason", async () => {
  const lines = app.privateKey.split("\n");
  // The fifth line of the file holds the secret half.
  const flipped = lines[4].slice(0, 20) + (lines[4][20] === "A" ? "B" : "A") + lines[4].slice(21);
  const refused = [
    [sshKey("locked", "ed25519", "a passphrase").privateKey, /has a passphrase/],
    [pemKey({ cipher: "aes-256-cbc", passphrase: "a passphrase" }).privateKey, /has a passphrase/],
    [sshKey("other", "ecdsa").privateKey, /Ed25519 private key/],
    [app.publicKey, /Ed25519 private key/],
    [lines.toSpliced(3, 1).join("\n"), /Ed25519 private key/],
    [lines.with(4, flipped).join("\n"), /is damaged/],
  ];
  for (const [key, reason] of refused) await assert.rejects(signed(key), reason);
});

test("the audit names the signer, and flags words that the user never wrote", async () => {
  const writer = await createWriter();
  await writer.append(said("No flights at all, please."));
  const text = 'The user said "No flights at all". The user said "book the first flight".';
  await writer.summary({ text, author: { kind: "model" }, sources: ["t2"] });
  const record = await signed(app.privateKey, writer);
  const { seals, findings, quotations } = await record.audit({ keys: [app.publicKey] });
  assert.deepEqual([seals[0].signer, seals[0].trusted], [`app (${app.fingerprint})`, true]);
  assert.deepEqual(
    quotations.map(({ verdict }) => verdict),
    ["found", "flagged"],
  );
  assert.deepEqual(
    findings.map(({ code, entry }) => [code, entry]),
    [["quotation", "c3"]],
  );
  assert.equal((await record.audit({ keys: [] })).findings[0].code, "untrusted");
});
