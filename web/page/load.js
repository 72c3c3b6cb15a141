// Downloads the wasm module, and unpacks and compiles it as it arrives.

import init, * as showcase from "./showcase.js";
import initUnpacker, { Unpacker } from "./unpack.js";

async function download(name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

/** Resolves to the module's exports. `onProgress` gets the bytes that have arrived so far. */
export async function load(onProgress = () => {}) {
  const [packed] = await Promise.all([download("showcase.xz"), initUnpacker({ module_or_path: download("unpack_bg.wasm") })]);
  const unpacker = Unpacker.start();
  let arrived = 0;
  const wasm = packed.body.pipeThrough(new TransformStream({
    transform(chunk, next) {
      onProgress(arrived += chunk.length);
      next.enqueue(unpacker.push(chunk));
    },
  }));
  await init({ module_or_path: new Response(wasm, { headers: { "Content-Type": "application/wasm" } }) });
  return showcase;
}
