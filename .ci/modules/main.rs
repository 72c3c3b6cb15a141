//! Checks the modules.
fn main() {}
