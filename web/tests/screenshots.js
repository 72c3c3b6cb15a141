// Takes a picture of each scene at the size of a desktop and of a phone, at its start and as a bot plays it.
// Usage: node tests/screenshots.js FOLDER [SECONDS_OF_PLAY]

import { DESKTOP, PHONE, frames, start, until } from "./browser.js";

const [folder, seconds = 12] = process.argv.slice(2);
const { open, stop } = await start();
const onItsSide = { ...PHONE, viewport: { width: 844, height: 390 } };
for (const [size, device] of Object.entries({ desktop: DESKTOP, phone: PHONE, sideways: onItsSide })) {
  for (const [scenario, rate] of [["stealth", 64], ["campaign", 64], ["swarm", 32]]) {
    const page = await open(`?scenario=${scenario}`, device);
    await until(page, ({ tick }, rate) => tick > rate * 2, rate);
    await page.screenshot({ path: `${folder}/${scenario}-${size}-start.png` });
    await page.keyboard.down("b");
    await frames(page);
    await until(page, ({ tick }, end) => tick > end, rate * seconds);
    await page.screenshot({ path: `${folder}/${scenario}-${size}-play.png` });
    await page.close();
  }
}
await stop();
