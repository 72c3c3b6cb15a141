// The page as a visitor meets it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { DESKTOP, PHONE, frames, start, status, until } from "./browser.js";

const { open, stop } = await start(0.5);
after(stop);

/** Opens a scene, plays it, and checks that the console has no error. */
async function play(query, device, steps) {
  const page = await open(query, device);
  try {
    await until(page, () => true);
    await steps(page);
    assert.deepEqual(page.errors, []);
  } finally {
    await page.close();
  }
}

/** egui takes a click only on what it has already drawn under the pointer. */
async function click(page, x, y) {
  await page.mouse.move(x, y);
  await frames(page);
  await page.mouse.click(x, y);
  await frames(page, 5);
}

/** A slider follows only a button that is still down when a frame runs. */
async function slideTo(page, x, y) {
  for (const step of [() => page.mouse.move(x, y), () => page.mouse.down(), () => page.mouse.up()]) {
    await step();
    await frames(page);
  }
}

test("keys move the player, and a guard notices", () => play("", DESKTOP, async (page) => {
  const before = await status(page);
  assert.deepEqual([before.player, before.is_noticed], [[4.5, 5.5], false]);
  assert.equal(new URL(page.url()).search, "?scenario=stealth&seed=1");
  // North along the wall, and then east to the gate, which a guard watches.
  await page.keyboard.down("w");
  await until(page, ({ player }) => player[1] > 25.3);
  await page.keyboard.up("w");
  await page.keyboard.down("d");
  await until(page, ({ player, is_noticed }) => player[0] > 6 && is_noticed);
}));

test("two thumbs move and shoot", () => play("?scenario=campaign", PHONE, async (page) => {
  const screen = await page.context().newCDPSession(page);
  const touch = async (type, ...places) => {
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints: places.map(([x, y], id) => ({ x, y, id })) });
    await frames(page);
  };
  const before = await status(page);
  assert.equal(before.shots, 0);
  await touch("touchStart", [80, 716], [300, 716]);
  await touch("touchMove", [140, 716], [300, 656]);
  await until(page, ({ player, shots }, x) => player[0] > x + 1.5 && shots > 0, before.player[0]);
}));

test("a link gives the scenario, the seed and the size, and follows the slider", () => {
  const query = "?scenario=swarm&seed=18446744073709551615&size=60";
  return play(query, DESKTOP, async (page) => {
    await until(page, ({ npcs }) => npcs === 60);
    assert.equal(new URL(page.url()).search, query);
    await slideTo(page, 975, 98);
    await page.waitForURL((url) => url.searchParams.get("size") > 100);
    await until(page, ({ npcs, link }) => npcs === link.size);
  });
});

test("another scene ends a pause, and the link follows", () => play("", DESKTOP, async (page) => {
  await page.keyboard.down("p");
  await frames(page, 5);
  const { tick } = await status(page);
  await frames(page, 5);
  assert.equal((await status(page)).tick, tick);
  await click(page, 1092, 32);
  await page.waitForURL((url) => url.search === "?scenario=campaign&seed=1");
}));

test("an edit in the workbench downloads as a tuning file", () => play("", DESKTOP, async (page) => {
  await click(page, 1135, 66);
  const download = async () => {
    const [file] = await Promise.all([page.waitForEvent("download"), click(page, 910, 109)]);
    assert.equal(file.suggestedFilename(), "tuning.ron");
    return readFileSync(await file.path(), "utf8").split("\n");
  };
  const before = await download();
  await slideTo(page, 1112, 193);
  const edited = (await download()).filter((line, index) => line !== before[index]);
  assert.equal(edited.length, 1, edited.join("\n"));
  assert.match(edited[0], /^ *fire_rate: /);
}));

for (const [name, query, prepare, words] of [
  ["a wrong scenario", "?scenario=<b>moon</b>", undefined, /"<b>moon<\/b>" is none of arena, stealth/],
  ["a wrong seed", "?seed=-1", undefined, /seed "-1" is not a whole number/],
  ["a wrong size", "?scenario=swarm&size=99999999", undefined, /size "99999999" is not a whole number from 50/],
  ["no WebGL", "", (page) => page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null"), /lacks WebGL 2/],
  ["no WebAssembly", "", (page) => page.addInitScript("delete globalThis.WebAssembly"), /lacks WebAssembly,/],
  ["a failed download", "", (page) => page.route("**/*.xz", (route) => route.fulfill({ status: 503 })), /answered 503/],
]) {
  test(`the page names ${name}`, async () => {
    const page = await open(query, DESKTOP, prepare);
    assert.match(await page.getByRole("alert").textContent(), words);
    await page.close();
  });
}
