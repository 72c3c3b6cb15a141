// Times the AI's tick for a horde in wasm and in native code, in turns, and fails if wasm takes over twice as long.

import { readFileSync } from "node:fs";
import { ROOT, native, start } from "./browser.js";

const [NPCS, ROUNDS, MOST] = [5000, 5, 2];
const path = `${ROOT}assets/scenarios/swarm.ron`;
const { headless, stop } = await start();
const inWasm = await headless();

const rounds = [];
for (let seed = 1; seed <= ROUNDS; seed++) {
  const ours = JSON.parse(native("time", path, seed, NPCS));
  const wasm = JSON.parse(await inWasm("time", readFileSync(path), seed, NPCS));
  const ratio = Number((wasm.median_ms / ours.median_ms).toFixed(2));
  rounds.push({ npcs: wasm.npcs, native_ms: ours.median_ms, wasm_ms: wasm.median_ms, ratio, same_hash: ours.hash === wasm.hash });
}
await stop();

console.table(rounds);
const ratio = rounds.map((round) => round.ratio).sort((one, other) => one - other)[ROUNDS >> 1];
console.log(`The median ratio is ${ratio}.`);
process.exitCode = Number(ratio > MOST || !rounds.every((round) => round.same_hash));
