//! The native side of the comparison with wasm: `cargo run --example replay -- hashes SCENARIO.ron SEED SECONDS`
//! prints each tick's state hash, and `time SCENARIO.ron SEED NPCS` what a tick of its horde takes.

mod runs;

use std::{error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "give `hashes SCENARIO.ron SEED SECONDS` or `time SCENARIO.ron SEED NPCS`";
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [command, path, seed, amount] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let (file, seed) = (fs::read(path)?, seed.parse()?);
    let output = match command.as_str() {
        "hashes" => runs::hashes(&file, seed, amount.parse()?)?,
        "time" => runs::time(&file, seed, amount.parse()?)?,
        _ => return Err(USAGE.into()),
    };
    println!("{output}");
    Ok(())
}
