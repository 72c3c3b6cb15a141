// Downloads and starts the wasm module.

import init, * as showcase from "./showcase.js";

// The file is gzip under a name that no host unpacks, so the download is as small on a host that compresses nothing.
const FILE = new URL("showcase.bin", import.meta.url);

/** Resolves to the module's exports. `onProgress` gets the bytes that have arrived so far. */
export async function load(onProgress = () => {}) {
  const response = await fetch(FILE);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  let arrived = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      onProgress(arrived += chunk.length);
      next.enqueue(chunk);
    },
  });
  const wasm = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  await init({ module_or_path: new Response(wasm, { headers: { "Content-Type": "application/wasm" } }) });
  return showcase;
}
