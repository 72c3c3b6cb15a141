//! The plugin's promises, one at a time.

mod pair;

use bevy::prelude::*;
use bevy_ai_director::{
    actor::Actor,
    brain::{Notes, Stance},
    commander::Bark,
    npc_type::NpcTypeName,
    perception::Meter,
    prelude::*,
    sim::{Clock, RunSeed, Tick},
};
use bevy_ai_director_replicon::{DirectorRepliconPlugin, ShownTick};
use bevy_replicon::{postcard, prelude::*, test_app::ServerTestAppExt};
use serde::{Serialize, de::DeserializeOwned};

use crate::protocol::TICK;
use AlertLevel::{Alert, Calm, Combat, Suspicious};
use pair::{Heard, Hidden, Nameless, Packet, Pair};

const LEVELS: [AlertLevel; 6] = [Suspicious, Combat, Alert, Combat, Calm, Alert];

/// Makes a value that only the crate can construct, from its fields.
fn from_fields<T: DeserializeOwned>(fields: impl Serialize) -> T {
    postcard::from_bytes(postcard::to_slice(&fields, &mut [0; 128]).unwrap()).unwrap()
}

/// Gives each entity each of `LEVELS` for one tick, and returns what each tick sent.
fn flicker(pair: &mut Pair, entities: &[Entity]) -> [Vec<Packet>; 6] {
    LEVELS.map(|level| {
        for &entity in entities {
            pair.edit(entity).insert(level);
        }
        pair.tick()
    })
}

fn calm_npc(pair: &mut Pair) -> Entity {
    let npc = pair.spawn(Calm);
    pair.run(16);
    npc
}

fn shown_tick(pair: &Pair) -> Tick {
    pair.client.world().resource::<ShownTick>().0
}

fn ticks_behind(pair: &Pair) -> u64 {
    pair.server.world().resource::<Clock>().tick().0 - shown_tick(pair).0
}

#[test]
fn a_slow_client_shows_each_change_for_a_frame() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    let slow = bevy::time::TimeUpdateStrategy::ManualDuration(TICK * 8);
    pair.client.insert_resource(slow);
    let sent = flicker(&mut pair, &[npc]);
    pair.frame(sent.concat());
    (0..8).for_each(|_| pair.frame([]));
    assert_eq!(pair.shown_alerts(npc)[1..], LEVELS);
}

#[test]
fn two_lost_messages_in_a_row_need_no_resend() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    let [_, _, third, _, _, sixth] = flicker(&mut pair, &[npc]);
    pair.frame([third, sixth].concat());
    pair.run(16);
    assert_eq!(pair.shown_alerts(npc)[1..], LEVELS);
}

#[test]
fn messages_that_come_in_reverse_are_shown_in_order() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    for packets in flicker(&mut pair, &[npc]).into_iter().rev() {
        pair.frame(packets);
    }
    pair.run(16);
    assert_eq!(pair.shown_alerts(npc)[1..], LEVELS);
}

#[test]
fn a_late_spawn_loses_nothing_and_holds_up_nobody_else() {
    let mut pair = Pair::connected();
    let (old, new) = (calm_npc(&mut pair), pair.spawn(()));
    let sent = flicker(&mut pair, &[old, new]).concat().into_iter();
    let (log, spawn): (Vec<_>, Vec<_>) = sent.partition(|it| it.0 == pair.log_channel());
    pair.frame(log);
    pair.run(20);
    assert_eq!(pair.shown_alerts(old)[1..], LEVELS);
    assert_eq!(pair.local(new), None);
    pair.frame(spawn);
    pair.run(8);
    assert_eq!(pair.shown_alerts(new), LEVELS);
}

#[test]
fn after_a_long_outage_a_client_skips_to_the_present() {
    let mut pair = Pair::apart(Some(DirectorPlugin::xy()));
    pair.connect();
    pair.listen_for::<Bark>();
    let npc = calm_npc(&mut pair);
    let bark: Bark = from_fields((npc, Reason::Routine));
    pair.server.world_mut().write_message(bark);
    let mut backlog = flicker(&mut pair, &[npc]).concat();
    (0..64 * 3).for_each(|_| backlog.extend(pair.tick()));
    pair.frame(backlog);
    assert_eq!(pair.shown_alerts(npc), [Calm, Alert]);
    pair.run(64 * 3);
    assert!(ticks_behind(&pair) <= 16);
    assert!(pair.client.world().resource::<Heard<Bark>>().0.is_empty());
}

#[test]
fn a_late_joiner_gets_the_present_state_and_no_brain() {
    let mut pair = Pair::apart(Some(DirectorPlugin::xy()));
    let types = NpcTypes::default();
    let grunt = pair.spawn(types.get("grunt").unwrap().components());
    let player = pair.spawn((Protagonist, Transform::from_xyz(0.0, 3.0, 0.0)));
    pair.server.world_mut().resource_mut::<Mood>().urgency = 0.2;
    (0..32).for_each(|_| pair.server.update());
    pair.listen_for::<Strike>();
    pair.connect();

    assert_eq!(pair.shown_alerts(grunt), [Combat]);
    assert_eq!(pair.shown::<NpcTypeName>(grunt).unwrap().name(), "grunt");
    let id = *pair.shown::<StableId>(player).unwrap();
    let awareness = pair.shown::<Awareness>(grunt).unwrap();
    assert!(awareness.of(id).unwrap().is_watched());
    assert_eq!(pair.client.world().resource::<Mood>().urgency, 0.2);
    assert!(pair.shown::<Brain>(grunt).is_none() && pair.shown::<StableId>(grunt).is_none());
    assert!(!pair.client.world().contains_resource::<Clock>());

    pair.run(64 * 2);
    let strike = &pair.client.world().resource::<Heard<Strike>>().0[0];
    assert_eq!(Some(strike.attacker), pair.local(grunt));
    assert_eq!(Some(strike.target), pair.local(player));
    assert!((2..=6).contains(&ticks_behind(&pair)));
    let server = pair.server.world();
    let now = server.resource::<Clock>().tick();
    assert_eq!(server.resource::<ShownTick>().0, now);
}

#[test]
fn nothing_is_sent_of_a_hidden_or_unreplicated_npc() {
    let mut pair = Pair::connected();
    let hidden = pair.spawn((Calm, Hidden));
    let unreplicated = pair.server.world_mut().spawn(Calm).id();
    let sizes = |pair: &mut Pair, entities: &[Entity]| {
        let sent = flicker(pair, entities).concat();
        let log = sent.iter().filter(|it| it.0 == pair.log_channel());
        let sizes = Vec::from_iter(log.map(|it| it.1.len()));
        pair.frame(sent);
        sizes
    };
    pair.run(8);
    let idle = sizes(&mut pair, &[]);
    for npc in [hidden, unreplicated] {
        let bark: Bark = from_fields((npc, Reason::Routine));
        pair.server.world_mut().write_message(bark);
    }
    assert_eq!(sizes(&mut pair, &[hidden, unreplicated]), idle);
    pair.edit(hidden).remove::<Hidden>();
    assert!(sizes(&mut pair, &[]) > idle);
    pair.run(16);
    assert_eq!(pair.shown_alerts(hidden), [Alert]);
}

#[test]
fn an_npc_that_is_hidden_for_a_tick_comes_back_whole() {
    let mut pair = Pair::connected();
    let npc = pair.spawn((Alert, Nameless));
    pair.run(16);
    let before = pair.local(npc);
    pair.edit(npc).insert(Hidden);
    pair.run(1);
    pair.edit(npc).remove::<Hidden>();
    pair.run(16);
    assert_ne!(pair.local(npc), before);
    assert_eq!(pair.shown(npc), Some(&Alert));
}

#[test]
fn a_client_learns_no_plans_and_no_meters_but_those_of_players_it_sees() {
    let mut pair = Pair::connected();
    let ids = [1, 2, 3].map(StableId::chosen);
    let player = pair.spawn((Protagonist, ids[0]));
    let hidden = pair.spawn((Protagonist, ids[1], Hidden));
    let mut notes = Notes::default();
    (notes.stage, notes.count, notes.spot) = (2, 7, Some(Vec3::ONE));
    let stance: Stance = from_fields((notes, false));
    let awareness = Awareness::from_iter(ids.map(|id| Meter::new(id, 0.999, true)));
    let npc = pair.spawn((stance, awareness));
    pair.listen_for::<Strike>();
    for target in [player, hidden] {
        let strike: Strike = from_fields((npc, target, "bite", 1.0_f32, Vec3::X));
        pair.server.world_mut().write_message(strike);
    }
    pair.run(16);

    assert_eq!(pair.shown(npc), Some(&Stance::new(2, None)));
    let meters = Vec::from_iter(pair.shown::<Awareness>(npc).unwrap().iter().copied());
    assert_eq!(meters, [Meter::new(ids[0], 254.0 / 255.0, true)]);
    let strikes = pair.client.world().resource::<Heard<Strike>>().0.iter();
    let targets = Vec::from_iter(strikes.map(|strike| strike.target));
    assert_eq!(targets, [pair.local(player).unwrap(), Entity::PLACEHOLDER]);
}

#[test]
fn an_npc_that_is_despawned_as_it_speaks_is_heard() {
    let mut pair = Pair::connected();
    pair.listen_for::<Bark>();
    let npc = calm_npc(&mut pair);
    let local = pair.local(npc).unwrap();
    let bark: Bark = from_fields((npc, Reason::Custom("farewell".to_owned())));
    pair.server.world_mut().write_message(bark);
    pair.edit(npc).despawn();
    pair.run(16);
    let barks = pair.client.world().resource::<Heard<Bark>>().0.iter();
    let heard = Vec::from_iter(barks.map(|bark| (bark.npc, bark.reason.to_string())));
    assert_eq!(heard, [(local, "farewell".to_owned())]);
}

#[test]
fn a_removed_component_is_removed_on_the_client() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    assert_eq!(pair.shown(npc), Some(&Calm));
    pair.edit(npc).remove::<AlertLevel>();
    pair.run(16);
    assert!(pair.local(npc).is_some() && pair.shown::<AlertLevel>(npc).is_none());
}

#[test]
fn the_shown_tick_follows_a_reset_and_a_change_of_tick_rate() {
    let mut pair = Pair::apart(Some(DirectorPlugin::xy()));
    pair.connect();
    pair.run(30);
    let reset = bevy_ai_director::save::ResetRun::with_seed(2);
    pair.server.world_mut().commands().queue(reset);
    pair.server.world_mut().flush();
    pair.run(20);
    assert!((10..20).contains(&shown_tick(&pair).0));
    let mut time = pair.server.world_mut().resource_mut::<Time<Fixed>>();
    time.set_timestep_hz(32.0);
    pair.run(64);
    assert!((2..=8).contains(&ticks_behind(&pair)));
}

#[test]
fn a_client_can_connect_again() {
    let mut pair = Pair::apart(Some(DirectorPlugin::xy()));
    pair.connect();
    let npc = calm_npc(&mut pair);
    pair.server.disconnect_client(&mut pair.client);
    assert_eq!(shown_tick(&pair), Tick(0));
    pair.edit(npc).insert(Combat);
    pair.connect();
    assert_eq!(pair.shown_alerts(npc), [Combat]);
}

#[test]
fn the_mood_gives_no_hidden_actor_away() {
    let plugin = DirectorRepliconPlugin::default();
    for (plugin, chaos) in [(plugin.clone(), 0.0), (plugin.always_sending_mood(), 0.4)] {
        let mut pair = Pair::with(None, plugin);
        let mut mood = pair.server.world_mut().resource_mut::<Mood>();
        (mood.chaos, mood.urgency) = (0.4, 0.2);
        let shown = |pair: &Pair| {
            let mood = pair.client.world().resource::<Mood>();
            (mood.chaos, mood.urgency)
        };
        pair.connect();
        assert_eq!(shown(&pair), (0.4, 0.2));
        let lurker = pair.spawn((Actor, Hidden));
        pair.run(16);
        assert_eq!(shown(&pair), (chaos, 0.2));
        pair.edit(lurker).despawn();
        pair.run(16);
        assert_eq!(shown(&pair), (chaos, 0.2));
    }
}

#[test]
fn a_client_keeps_up_with_a_fast_forwarded_server() {
    let mut pair = Pair::connected();
    pair.listen_for::<Bark>();
    let npc = calm_npc(&mut pair);
    let mut time = pair.server.world_mut().resource_mut::<Time<Virtual>>();
    time.set_relative_speed(5.0);
    pair.run(64 * 2);
    let bark: Bark = from_fields((npc, Reason::Routine));
    pair.server.world_mut().write_message(bark);
    pair.run(8);
    assert_eq!(pair.client.world().resource::<Heard<Bark>>().0.len(), 1);
}

#[test]
fn a_stage_that_restarts_on_every_tick_holds_up_no_slow_client() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    let slow = bevy::time::TimeUpdateStrategy::ManualDuration(TICK * 4);
    pair.client.insert_resource(slow);
    for frame in 0..20 {
        let sent = [0, 1, 2, 3].map(|tick| {
            let stance = Stance::new(1, Some(Tick(frame * 4 + tick)));
            pair.edit(npc).insert(stance);
            pair.tick()
        });
        pair.frame(sent.concat());
    }
    let since = pair.shown::<Stance>(npc).unwrap().notes().since;
    assert!(since >= Some(Tick(70)), "{since:?}");
}

#[test]
fn a_new_type_name_is_shown_with_the_state_of_its_tick() {
    let mut pair = Pair::connected();
    let name = |name: &str| from_fields::<NpcTypeName>(name);
    let npc = pair.spawn((Combat, name("guard")));
    pair.run(16);
    pair.edit(npc).insert((Calm, name("runner")));
    let mut shown = Vec::from_iter((0..16).map(|_| {
        pair.run(1);
        (pair.shown(npc).cloned(), pair.shown(npc).copied())
    }));
    shown.dedup();
    let states = [(name("guard"), Combat), (name("runner"), Calm)];
    assert_eq!(shown, states.map(|(name, level)| (Some(name), Some(level))));
}

#[test]
fn a_client_that_joins_a_paused_server_gets_the_state() {
    let mut pair = Pair::apart(Some(DirectorPlugin::xy()));
    let old = pair.spawn(Alert);
    (0..8).for_each(|_| pair.server.update());
    let mut time = pair.server.world_mut().resource_mut::<Time<Virtual>>();
    time.pause();
    pair.connect();
    let new = pair.spawn(Combat);
    pair.run(4);
    assert_eq!(
        (pair.shown(old), pair.shown(new)),
        (Some(&Alert), Some(&Combat))
    );
    assert_eq!(ticks_behind(&pair), 0);
    assert!(pair.tick().iter().all(|it| it.0 != pair.log_channel()));
}

#[test]
fn an_npc_that_stays_on_a_client_with_no_news_does_not_freeze() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    pair.edit(npc).insert(bevy::ecs::entity_disabling::Disabled);
    pair.run(16);
    assert!(pair.local(npc).is_some() && pair.shown::<AlertLevel>(npc).is_none());
}

#[test]
fn a_corrupt_log_does_not_crash_a_client() {
    let mut pair = Pair::connected();
    let npc = calm_npc(&mut pair);
    let mut random = RunSeed::new(1).stream(StableId::chosen(0), "corruption", Tick(0));
    for _ in 0..20 {
        for (channel, bytes) in flicker(&mut pair, &[npc]).concat() {
            let mut corrupt = bytes.to_vec();
            for byte in corrupt.iter_mut().filter(|_| channel == pair.log_channel()) {
                if random.chance(0.1) {
                    *byte = random.between(0.0, 256.0) as u8;
                }
            }
            pair.frame([(channel, corrupt.into()), (channel, bytes)]);
        }
    }
    let state = pair.client.world().resource::<State<ClientState>>();
    assert_eq!(*state, ClientState::Connected);
    assert!(pair.shown_alerts(npc).len() > 10);
}

#[test]
fn a_meter_is_kept_in_range_and_an_empty_one_is_left_out() {
    let id = StableId::chosen(1);
    let meters = [f32::NAN, -1.0, 0.5, f32::INFINITY].map(|level| Meter::new(id, level, true));
    let awareness = Awareness::from_iter(meters);
    let kept = Vec::from_iter(awareness.iter().map(|it| (it.level(), it.is_watched())));
    assert_eq!(kept, [(0.5, false), (1.0, true)]);
}
