//! The check: two bots play through bad connections, one of them joining late, and must show what the server had.

pub mod compare;
pub mod history;
pub mod network;
mod plain;
mod relay;
mod report;

use std::time::Duration;

use bevy::prelude::*;
use clap::value_parser;

use crate::{server::Game, transport::Result};
use compare::Comparison;
use history::History;
use network::{LogBytes, Network, Paused};
use report::{ClientReport, Report};

/// How long the network runs on after the game has stopped, for what is on its way to arrive.
const DRAIN: Duration = Duration::from_secs(3);

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Options {
    #[command(flatten)]
    pub game: Game,
    /// How long the game lasts. The second client joins a third of the way in.
    #[arg(long, default_value_t = 120, value_parser = value_parser!(u32).range(3..=3600))]
    pub seconds: u32,
    /// Milliseconds of delay, each way.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u16).range(..=1000))]
    pub delay: u16,
    /// The percentage of packets that is lost, each way.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u8).range(..=100))]
    pub loss: u8,
    /// Runs by the wall clock, and not in simulated time.
    #[arg(long)]
    pub real_time: bool,
    /// Replicates the AI's components as they are, and none of its messages, to show what the plugin is for.
    #[arg(long)]
    pub plain: bool,
}

pub fn run(options: &Options) -> Result<Report> {
    let length = Duration::from_secs(options.seconds.into());
    let mut network = Network::new(options)?;
    let mut starts = Vec::new();
    for (number, time) in [(1, length / 3), (2, length - length / 3)] {
        starts.push(network.now);
        network.join(number)?;
        network.run_for(time)?;
    }

    // Traffic is counted before the pause, which would lower it.
    let log_bytes = &network.server.world().resource::<LogBytes>().0;
    let clients = network.clients.iter().zip(starts);
    let mut clients = Vec::from_iter(clients.map(|(client, start)| ClientReport {
        start,
        time: network.now - start,
        down: client.relay.to_client,
        up: client.relay.to_server,
        log_bytes: log_bytes.get(&client.id).copied().unwrap_or_default(),
        comparison: default(),
    }));
    network.server.insert_resource(Paused);
    network.run_for(DRAIN)?;

    let server = network.server.world().resource::<History>();
    for (report, client) in clients.iter_mut().zip(&network.clients) {
        let joined = server.joins.get(&client.id).copied().unwrap_or_default();
        report.comparison = Comparison::of(server, client.app.world().resource(), joined);
    }
    let options = *options;
    Ok(Report { options, clients })
}
