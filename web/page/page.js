// The page round the game: it checks the browser, shows progress and faults, and keeps the address a link to the run.

const [canvas, cover, message, again, progress] =
  ["#game", "#cover", "#message", "#again", "progress"].map((name) => document.querySelector(name));

// A module whose one function returns a 128-bit vector of zeros.
const VECTOR_MODULE = Uint8Array.of(
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
  1, 5, 1, 0x60, 0, 1, 0x7b,
  3, 2, 1, 0,
  10, 22, 1, 20, 0, 0xfd, 12, ...Array(16).fill(0), 11,
);

function missingFeature() {
  if (!globalThis.WebAssembly) return "WebAssembly";
  if (!WebAssembly.validate(VECTOR_MODULE)) return "WebAssembly's vector instructions";
  if (!document.createElement("canvas").getContext("webgl2")) return "WebGL 2";
}

function fail(text) {
  // The first fault is the cause, and later ones follow from it.
  if (message.getAttribute("role") === "alert") return;
  message.setAttribute("role", "alert");
  message.textContent = text;
  [cover.hidden, progress.hidden, again.hidden] = [false, true, false];
}

function showProgress(bytes) {
  const megabytes = (count) => (count / 1e6).toFixed(1);
  progress.value = bytes;
  message.textContent =
    bytes < progress.max ? `Downloading: ${megabytes(bytes)} of ${megabytes(progress.max)} MB` : "Starting";
}

function follow(showcase) {
  const status = JSON.parse(showcase.status() ?? "null");
  if (!status?.tick || message.getAttribute("role") === "alert") return;
  if (!cover.hidden) {
    cover.hidden = true;
    canvas.focus();
  }
  const query = `?${new URLSearchParams(Object.entries(status.link).filter(([, value]) => value !== null))}`;
  if (location.search !== query) history.replaceState(null, "", query);
}

async function main() {
  const missing = missingFeature();
  if (missing) {
    return fail(`This browser cannot run the showcase: it lacks ${missing}, or has that switched off.`);
  }
  showProgress(0);
  let showcase;
  try {
    showcase = await (await import("./load.js")).load(showProgress);
  } catch (fault) {
    return fail(`The showcase did not load: ${fault.message ?? fault}.`);
  }
  addEventListener("error", (event) => fail(`The game stopped: ${event.message}`));
  addEventListener("unhandledrejection", (event) => fail(`The game stopped: ${event.reason}`));
  canvas.addEventListener("webglcontextlost", () => fail("The game stopped: the browser took its graphics away."));
  // The game takes every key that reaches its canvas, so the browser's shortcuts are kept from it.
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(event.key)) event.stopPropagation();
  }, { capture: true });

  const link = new URLSearchParams(location.search);
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;
  try {
    showcase.play(link.get("scenario") ?? "stealth", link.get("seed") ?? "1", link.get("size"), isTouchScreen);
  } catch (fault) {
    return fail(typeof fault === "string" ? `This link is wrong. ${fault}` : `The game did not start: ${fault}`);
  }
  setInterval(() => follow(showcase), 200);
  globalThis.showcase = showcase;
}

main();
