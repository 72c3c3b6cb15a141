//! A server and its clients in one process, joined by relays over UDP, and stepped by hand.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_ai_director::{
    prelude::*,
    sim::{RunSeed, Tick},
};
use bevy_ai_director_replicon::DirectorRepliconPlugin;
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};

use super::history::{self, History};
use super::{Options, plain, relay::Relay};
use crate::protocol::{self, TICK};
use crate::transport::{self, Result};
use crate::{client, server::GameSystems};

/// Stops the game while the network goes on.
#[derive(Resource)]
pub struct Paused;

/// The bytes of the plugin's messages that the server has given to the transport, by client.
#[derive(Resource, Default)]
pub struct LogBytes(pub BTreeMap<u64, u64>);

pub struct Peer {
    pub id: u64,
    pub app: App,
    pub relay: Relay,
}

pub struct Network {
    pub server: App,
    pub clients: Vec<Peer>,
    /// The time since the start.
    pub now: Duration,
    address: SocketAddr,
    options: Options,
    started: Instant,
}

impl Network {
    pub fn new(options: &Options) -> Result<Self> {
        let mut server = app(options);
        let is_playing = not(resource_exists::<Paused>);
        server
            .add_plugins(options.game)
            .init_resource::<LogBytes>()
            .configure_sets(FixedUpdate, GameSystems.run_if(is_playing))
            .add_systems(FixedLast, history::record_server);
        if !options.plain {
            let count = count_log_bytes
                .after(ServerSystems::Send)
                .before(ServerSystems::SendPackets);
            server.add_systems(PostUpdate, count);
        }
        let any_port = (Ipv4Addr::LOCALHOST, 0).into();
        let address = transport::listen(&mut server, any_port, Duration::ZERO)?;
        finish(&mut server);
        Ok(Self {
            server,
            clients: Vec::new(),
            now: Duration::ZERO,
            address,
            options: *options,
            started: Instant::now(),
        })
    }

    /// Starts a client that the bot plays. No two may have the same number.
    pub fn join(&mut self, number: u32) -> Result<()> {
        let Options { game, loss, .. } = self.options;
        let random = RunSeed::new(game.seed).stream(StableId::chosen(number), "loss", Tick(0));
        let delay = Duration::from_millis(self.options.delay.into());
        let relay = Relay::new(self.address, delay, f32::from(loss) / 100.0, random)?;
        let (id, mut app) = (number.into(), app(&self.options));
        app.add_plugins(client::plugin)
            .add_systems(Last, history::record_client);
        transport::connect(&mut app, relay.address()?, id, self.now)?;
        finish(&mut app);
        self.clients.push(Peer { id, app, relay });
        Ok(())
    }

    pub fn run_for(&mut self, time: Duration) -> Result<()> {
        let end = self.now + time;
        while self.now < end {
            self.step()?;
        }
        Ok(())
    }

    /// Runs one frame of every app.
    pub fn step(&mut self) -> Result<()> {
        self.now += TICK;
        if self.options.real_time {
            std::thread::sleep(self.now.saturating_sub(self.started.elapsed()));
            self.now = self.started.elapsed();
        }
        for client in &mut self.clients {
            client.relay.deliver(self.now)?;
        }
        self.server.update();
        let ticks = self.server.world().resource::<History>().now;
        for client in &mut self.clients {
            client.app.world_mut().resource_mut::<History>().now = ticks;
            client.app.update();
            if self.options.real_time {
                self.now = self.started.elapsed();
            }
            client.relay.collect(self.now)?;
        }
        Ok(())
    }
}

fn app(options: &Options) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, protocol::plugin))
        .init_resource::<History>();
    match options.plain {
        true => app.add_plugins(plain::plugin),
        false => app.add_plugins(DirectorRepliconPlugin::default()),
    };
    if !options.real_time {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    }
    app
}

/// Readies an app to be stepped by hand. Its systems are too small to gain from threads.
pub fn finish(app: &mut App) {
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

fn count_log_bytes(
    (messages, channels): (Res<ServerMessages>, Res<RepliconChannels>),
    clients: Query<&NetworkId>,
    mut counts: ResMut<LogBytes>,
) {
    // The plugin's channel is the last that was registered.
    let log = channels.server_channels().len() - 1;
    for (client, _, bytes) in messages.iter_sent().filter(|sent| sent.1 == log) {
        if let Ok(id) = clients.get(client) {
            *counts.0.entry(id.get()).or_default() += bytes.len() as u64;
        }
    }
}
