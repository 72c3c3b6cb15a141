//! Random acts of a game, for ten million ticks or as many as are named: `cargo bench --bench soak`.

#[path = "../tests/it/chaos/gremlin.rs"]
mod gremlin;
#[path = "../tests/it/unpack.rs"]
mod unpack;

use bevy_ai_director::DirectorPlugin;
use gremlin::{Gremlin, Meddling};

const ROUNDS: u64 = 20;

/// On Linux, the line of the process's status that gives its resident memory.
fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find(|line| line.starts_with("VmRSS"))
        .unwrap_or_default()
        .to_owned()
}

fn main() {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse().ok());
    let (ticks, seed) = (
        numbers.next().unwrap_or(10_000_000),
        numbers.next().unwrap_or(1),
    );
    let [mut plain, mut gremlin] = [Meddling::No, Meddling::Yes]
        .map(|meddling| Gremlin::new(DirectorPlugin::xy(), seed, meddling));
    for round in 1..=ROUNDS {
        gremlin.play_beside(&mut plain, ticks / ROUNDS);
        println!(
            "{} ticks, {} strikes, {}",
            round * (ticks / ROUNDS),
            gremlin.strikes(),
            resident()
        );
    }
    gremlin.assert_nothing_is_left();
    println!("No panic, no NaN, no change from meddling, and nothing is left.");
}
