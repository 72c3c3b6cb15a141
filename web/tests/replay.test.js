// The page's wasm gives the hashes that native code does. `SECONDS_EACH` and `SEED` make a longer or another run.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";
import { ROOT, native, start } from "./browser.js";

// By then the player of `roster.ron` has been hurt and is healing.
const [seconds, seed] = [Number(process.env.SECONDS_EACH ?? 6), process.env.SEED ?? "2"];
const { headless, stop } = await start();
const inWasm = await headless();
after(stop);

for (const name of readdirSync(`${ROOT}assets/scenarios`)) {
  test(`${name} has the native hash on every tick`, async (context) => {
    const path = `${ROOT}assets/scenarios/${name}`;
    const expected = native("hashes", path, seed, seconds).split("\n");
    const actual = (await inWasm("hashes", readFileSync(path), seed, seconds)).split("\n");
    assert.ok(new Set(expected).size >= seconds * 10, "each tick has a hash of its own");
    assert.equal(actual.length, expected.length);
    assert.equal(expected.findIndex((hash, tick) => hash !== actual[tick]), -1, "the first tick that differs");
    context.diagnostic(`${expected.length - 1} ticks`);
  });
}
