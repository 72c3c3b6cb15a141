//! Compiles the DetourCrowd harness against Debian's `librecast-dev`.

use std::{env, process::Command};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/detour.cpp");
    let program = format!("{}/detour", env::var("OUT_DIR")?);
    let status = Command::new(env::var("CXX").unwrap_or("c++".to_owned()))
        .args([
            "-O2",
            "-std=c++17",
            "-Wall",
            "-Werror",
            "src/detour.cpp",
            "-o",
            &program,
        ])
        .args(["-lRecast", "-lDetour", "-lDetourCrowd"])
        .status()?;
    if !status.success() {
        return Err("the DetourCrowd harness needs a C++ compiler and `librecast-dev`".into());
    }
    Ok(())
}
