//! Writes the JavaScript bindings of the showcase and of its unpacker, and compresses the showcase.
//!
//! Usage: `showcase_pack SHOWCASE.wasm UNPACK.wasm FOLDER XZ_PRESET`.

use std::{
    error::Error,
    fs::{self, File},
    io::Write,
    path::Path,
};

use lzma_rust2::{XzOptions, XzWriter};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [showcase, unpacker, output, preset] = &arguments[..] else {
        return Err("give two wasm modules, a folder and an xz preset".into());
    };
    let output = Path::new(output);
    for module in [showcase, unpacker] {
        let mut bindgen = Bindgen::new();
        bindgen.input_path(module).web(true)?;
        bindgen.typescript(false).generate(output)?;
    }
    let plain = output.join("showcase_bg.wasm");
    let options = XzOptions::with_preset(preset.parse()?);
    let mut packed = XzWriter::new(File::create(output.join("showcase.xz"))?, options)?;
    packed.write_all(&fs::read(&plain)?)?;
    packed.finish()?;
    Ok(fs::remove_file(plain)?)
}
