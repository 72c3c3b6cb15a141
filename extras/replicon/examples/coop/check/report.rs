//! What a check found, and how it is printed.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::{Options, compare::Comparison, relay::Traffic};
use crate::protocol::TICK;

/// The bytes of IPv4 and UDP headers in a packet.
const HEADERS: u64 = 28;

pub struct ClientReport {
    /// When it began to connect.
    pub start: Duration,
    /// The time from then to the end of the game, over which traffic was counted.
    pub time: Duration,
    pub down: Traffic,
    pub up: Traffic,
    pub log_bytes: u64,
    pub comparison: Comparison,
}

pub struct Report {
    pub options: Options,
    pub clients: Vec<ClientReport>,
}

impl Report {
    pub fn passes(&self) -> bool {
        let mut clients = self.clients.iter();
        clients.all(|client| client.comparison.faults().is_empty())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Options { game, .. } = self.options;
        writeln!(
            f,
            "{} NPCs for {} s, seed {}, with {} ms of delay and {}% loss each way",
            game.npcs, self.options.seconds, game.seed, self.options.delay, self.options.loss
        )?;
        for (number, client) in (1..).zip(&self.clients) {
            let start = client.start.as_secs_f32();
            writeln!(f, "\nClient {number}, from {start:.1} s")?;
            write_comparison(f, &client.comparison)?;
            write_traffic(f, client, game.npcs)?;
            for fault in client.comparison.faults() {
                writeln!(f, "  FAULT {fault}")?;
            }
        }
        write!(f, "\n{}", if self.passes() { "PASSED" } else { "FAILED" })
    }
}

fn write_comparison(f: &mut Formatter, comparison: &Comparison) -> fmt::Result {
    let heading = "server  missed   wrong   lag in ms: median   99%  most";
    writeln!(f, "{:12}{heading}", "")?;
    for (topic, tally) in &comparison.tallies {
        let name = format!("{topic:?}");
        let (expected, missed, wrong) = (tally.expected, tally.missed, tally.wrong);
        write!(f, "  {name:8}{expected:8}{missed:8}{wrong:8}{:14}", "")?;
        let mut lags = tally.lags.clone();
        lags.sort_unstable();
        for percentile in [50, 99, 100] {
            if let Some(&ticks) = lags.get(lags.len().saturating_sub(1) * percentile / 100) {
                write!(f, "{:6}", (TICK * ticks as u32).as_millis())?;
            }
        }
        writeln!(f)?;
    }
    let (frames, error) = (comparison.frames, comparison.mood_error);
    writeln!(
        f,
        "  Mood: within {error:.5} of the server's on {frames} frames"
    )
}

fn write_traffic(f: &mut Formatter, client: &ClientReport, npcs: u32) -> fmt::Result {
    let seconds = client.time.as_secs_f64();
    for (way, traffic) in [("Down", client.down), ("Up", client.up)] {
        let Traffic { packets, lost, .. } = traffic;
        let rate = traffic.bytes as f64 / seconds;
        writeln!(
            f,
            "  {way}: {packets} packets, {lost} lost, {rate:.0} bytes/s"
        )?;
    }
    let per_npc = |bytes: u64| bytes as f64 / seconds / f64::from(npcs);
    writeln!(
        f,
        "  Bytes per NPC per second: {:.0} of UDP payload, {:.0} with headers, {:.0} in the plugin's log",
        per_npc(client.down.bytes),
        per_npc(client.down.bytes + client.down.packets * HEADERS),
        per_npc(client.log_bytes),
    )
}
