// Serves web/dist on loopback, and opens it in headless Chromium.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const DIST = `${ROOT}web/dist`;

// A software renderer on a busy machine draws about a frame a second.
export const PATIENCE = 300_000;

export const DESKTOP = { viewport: { width: 1280, height: 720 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** `scale` is the screen's pixels for each of the page's. A software renderer takes its time by their number. */
export async function start(scale = 1) {
  const server = createServer(sirv(DIST, { dev: true })).listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `http://127.0.0.1:${server.address().port}/`;
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", `--force-device-scale-factor=${scale}`],
  });

  /** Opens the page, after `prepare` has had it. Its `errors` are those of the console, and uncaught ones. */
  async function open(query, device = DESKTOP, prepare = () => {}) {
    const page = await browser.newPage({ ...device, deviceScaleFactor: scale });
    page.setDefaultTimeout(PATIENCE);
    page.errors = [];
    page.on("pageerror", (fault) => page.errors.push(fault.message));
    page.on("console", (line) => {
      // Bevy logs its errors as plain lines.
      if (line.type() === "error" || line.text().includes("ERROR")) page.errors.push(line.text());
    });
    await prepare(page);
    await page.goto(address + query);
    return page;
  }

  /** Loads the wasm with no game. Returns a function that calls one of its headless runs on a scenario's bytes. */
  async function headless() {
    const page = await open("", DESKTOP, (page) => page.route("**/page.js", (route) => route.fulfill({ contentType: "text/javascript", body: "" })));
    const build = readdirSync(DIST).find((name) => name !== "index.html");
    await page.evaluate(async (file) => {
      globalThis.showcase = await (await import(file)).load();
    }, `/${build}/load.js`);
    return (name, file, seed, amount) => page.evaluate(
      ([name, file, seed, amount]) => showcase[name](Uint8Array.from(file), BigInt(seed), amount),
      [name, [...file], seed, amount],
    );
  }

  async function stop() {
    await browser.close();
    server.close();
  }

  return { open, headless, stop };
}

export const status = (page) => page.evaluate(() => JSON.parse(showcase.status()));

/** Waits until the game's status passes a test, which runs in the page. */
export async function until(page, test, argument) {
  const passes = `(${test})(JSON.parse(showcase.status()), ${JSON.stringify(argument)})`;
  await page.waitForFunction(`document.querySelector("[role=alert]") || (document.querySelector("#cover").hidden && ${passes})`);
  const [fault] = await page.getByRole("alert").allTextContents();
  if (fault) throw new Error(`${fault}\n${page.errors.join("\n")}`);
}

/** Lets some frames run, so that the game has seen the last input. */
export const frames = (page, count = 3) => page.evaluate(async (count) => {
  for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
}, count);

/** Runs the `replay` example, which `REPLAY` names, and returns what it prints. */
export function native(...args) {
  if (!process.env.REPLAY) throw new Error("set REPLAY to the path of the built `replay` example");
  return execFileSync(process.env.REPLAY, args.map(String), { encoding: "utf8", maxBuffer: 1 << 26 }).trim();
}
