//! The `coop` example over UDP on loopback, in simulated time. `plugin` tests the library alone.

#[path = "../examples/coop"]
#[allow(dead_code, reason = "the example's `main` uses the rest")]
mod coop {
    pub mod check;
    pub mod client;
    pub mod protocol;
    pub mod server;
    pub mod transport;
}
mod plugin;

use std::time::Duration;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ai_director::{
    brain::{Dodging, Shield, Stance},
    prelude::*,
};
use bevy_replicon::prelude::*;
use bevy_replicon_renet::netcode::NetcodeClientTransport;

use check::{
    Options,
    compare::Comparison,
    history::{History, Topic, Track, Value},
    network::{Network, Paused},
};
use coop::*;
use protocol::{Input, Player};

fn options(npcs: u32, seconds: u32) -> Options {
    Options {
        game: server::Game { npcs, seed: 1 },
        seconds,
        delay: 100,
        loss: 5,
        real_time: false,
        plain: false,
    }
}

fn run(network: &mut Network, seconds: f32) {
    network.run_for(Duration::from_secs_f32(seconds)).unwrap();
}

/// A game with one NPC, and idle clients on perfect connections.
fn idle_clients(count: u32) -> Network {
    let mut options = options(1, 0);
    (options.delay, options.loss) = (0, 0);
    let mut network = Network::new(&options).unwrap();
    for number in 1..=count {
        network.join(number).unwrap();
    }
    for client in &mut network.clients {
        client.app.insert_resource(client::BotPlays(false));
    }
    run(&mut network, 0.5);
    assert_eq!(players(&mut network.server).len(), count as usize);
    network
}

fn players(app: &mut App) -> Vec<u64> {
    let mut players = app.world_mut().query::<&Player>();
    players.iter(app.world()).map(|player| player.0).collect()
}

/// How far the only player moves in half a second, if its client sends `copies` of an input on each tick.
fn distance_moved(network: &mut Network, movement: Vec2, copies: usize) -> f32 {
    let position = |network: &mut Network| {
        let world = network.server.world_mut();
        let mut players = world.query_filtered::<&Transform, With<Player>>();
        players.single(world).unwrap().translation
    };
    let (start, fire) = (position(network), Vec2::ZERO);
    for _ in 0..32 {
        let world = network.clients[0].app.world_mut();
        world.write_message_batch(vec![Input { movement, fire }; copies]);
        network.step().unwrap();
    }
    position(network).distance(start)
}

#[test]
fn two_clients_show_every_phase_alert_and_mood_through_delay_and_loss() {
    let report = check::run(&options(4, 6)).unwrap();
    assert!(report.passes(), "{report}");
    assert_eq!(report.clients.len(), 2);
    for client in &report.clients {
        let phases = &client.comparison.tallies[&Topic::Phases];
        assert!(phases.expected > 20, "{report}");
        assert!(phases.lags.iter().all(|&ticks| ticks >= 7), "{report}");
        assert!(client.down.lost > 10 && client.up.lost > 10, "{report}");
        assert!((1..client.down.bytes).contains(&client.log_bytes));
    }
}

#[test]
fn the_check_fails_if_clients_cannot_connect() {
    let mut options = options(1, 3);
    options.loss = 100;
    assert!(!check::run(&options).unwrap().passes());
}

#[test]
fn the_check_finds_that_plain_replication_misses_phases() {
    let mut options = options(4, 4);
    (options.plain, options.loss) = (true, 25);
    let report = check::run(&options).unwrap();
    let phases = &report.clients[0].comparison.tallies[&Topic::Phases];
    assert!((1..phases.expected).contains(&phases.missed), "{report}");
    assert!(!report.passes());
}

#[test]
fn the_comparison_finds_one_missing_swapped_or_wrong_value() {
    let mut network = Network::new(&options(4, 0)).unwrap();
    network.join(1).unwrap();
    run(&mut network, 4.0);
    network.server.insert_resource(Paused);
    run(&mut network, 1.0);
    let server = network.server.world().resource::<History>();
    let client = network.clients[0].app.world().resource::<History>();
    let faults = |edit: &dyn Fn(&mut History)| {
        let mut client = client.clone();
        edit(&mut client);
        let faults = Comparison::of(server, &client, server.joins[&1]).faults();
        faults.join(", ")
    };
    fn longest(history: &mut History, topic: Topic) -> &mut Track {
        let tracks = history.tracks.iter_mut().filter(|(key, _)| key.1 == topic);
        tracks.max_by_key(|(_, track)| track.len()).unwrap().1
    }
    assert_eq!(faults(&|_| {}), "");
    let lost_phase = faults(&|it| _ = longest(it, Topic::Phases).remove(1));
    assert_eq!(lost_phase, "Phases: 1 missed");
    let swapped = faults(&|it| longest(it, Topic::Phases).swap(0, 1));
    assert_eq!(swapped, "Phases: 1 missed, Phases: 1 wrong");
    let lost_alert = faults(&|it| _ = longest(it, Topic::Alerts).pop());
    assert_eq!(lost_alert, "Alerts: 1 missed, Alerts: 1 stale");
    assert!(faults(&|it| it.moods[200].1.dread += 0.01).starts_with("Mood"));

    // An NPC that went before the client came is no miss.
    let (mut server, gone) = (server.clone(), Entity::from_raw_u32(9999).unwrap());
    let alerted = vec![(1, Value::Alert(AlertLevel::Alert))];
    server.tracks.insert((gone, Topic::Alerts), alerted);
    for (last_seen, passes) in [(2, true), (server.now, false)] {
        server.last_seen.insert(gone, last_seen);
        let faults = Comparison::of(&server, client, server.joins[&1]).faults();
        assert_eq!(faults.is_empty(), passes);
    }
}

#[test]
fn the_crate_writes_shown_components_only_on_change() {
    #[derive(Resource, Default)]
    struct Changes(std::collections::BTreeSet<&'static str>);

    fn watch<C: Component + Clone + PartialEq + std::fmt::Debug>(
        changed: Query<(Entity, &C), Changed<C>>,
        mut last: Local<EntityHashMap<C>>,
        mut changes: ResMut<Changes>,
    ) {
        for (entity, new) in &changed {
            if let Some(old) = last.insert(entity, new.clone()) {
                assert_ne!(old, *new);
                changes.0.insert(std::any::type_name::<C>());
            }
        }
    }

    let mut network = Network::new(&options(4, 0)).unwrap();
    let combat = (watch::<Attacking>, watch::<Dodging>, watch::<Shield>);
    let others = (watch::<Stance>, watch::<Awareness>, watch::<AlertLevel>);
    let server = network.server.init_resource::<Changes>();
    server.add_systems(FixedLast, (combat, others));
    network.step().unwrap();
    // A player stands by each NPC, and every half second a shot is on its way to each.
    let world = network.server.world_mut();
    let mut npcs = world.query_filtered::<&Transform, With<Brain>>();
    let beside = |npc: &Transform| Transform::from_translation(npc.translation + npc.up() * 1.5);
    let players = Vec::from_iter(npcs.iter(world).map(|npc| (Protagonist, beside(npc))));
    world.spawn_batch(players);
    for _ in 0..6 {
        let world = network.server.world_mut();
        let shot = |npc: &Transform| {
            let from = Transform::from_translation(npc.translation + npc.up() * 4.0);
            (Projectile::new(Faction::PLAYERS, npc.down() * 10.0), from)
        };
        let shots = Vec::from_iter(npcs.iter(world).map(shot));
        world.spawn_batch(shots);
        run(&mut network, 0.5);
    }
    let changes = &network.server.world().resource::<Changes>().0;
    assert_eq!(changes.len(), 6, "only these changed: {changes:?}");
}

#[test]
fn bad_or_repeated_input_gives_no_speed() {
    let network = &mut idle_clients(1);
    assert_eq!(distance_moved(network, Vec2::NAN, 1), 0.0);
    assert_eq!(distance_moved(network, Vec2::INFINITY, 1), 0.0);
    for (movement, copies) in [(Vec2::Y, 1), (Vec2::Y * f32::MAX, 1), (Vec2::Y, 10)] {
        let metres = distance_moved(network, movement, copies);
        assert!((2.0..2.41).contains(&metres), "{metres} for {movement}");
    }
    run(network, 0.6);
    assert_eq!(distance_moved(network, Vec2::Y, 0), 0.0, "silence stops it");
}

#[test]
fn a_client_that_floods_is_dropped_and_the_other_plays_on() {
    let mut network = idle_clients(2);
    for _ in 0..32 {
        let world = network.clients[0].app.world_mut();
        world.write_message_batch([Input::default(); 100]);
        network.step().unwrap();
    }
    run(&mut network, 0.5);
    assert_eq!(players(&mut network.server), [2]);
    assert_eq!(players(&mut network.clients[1].app), [2]);
    let state = network.clients[0].app.world().resource::<State<_>>();
    assert_eq!(*state, ClientState::Disconnected);
}

#[test]
fn a_client_that_leaves_takes_its_player_with_it() {
    let mut network = idle_clients(2);
    let world = network.clients[1].app.world_mut();
    world.resource_mut::<NetcodeClientTransport>().disconnect();
    run(&mut network, 0.5);
    assert_eq!(players(&mut network.server), [1]);
    assert_eq!(players(&mut network.clients[0].app), [1]);
}
