//! Golden saves: those that each release wrote load completely, and play on.

use std::{collections::BTreeSet, fs, path::PathBuf};

use bevy_ai_director::{
    actor::{CompanionOf, Crime, Disguise, Fired, HidingIn, WaveNumber},
    behaviour::{Acting, Behaviour, BehaviourState, ChallengeStage, Challenged},
    brain::{Crossing, Route, SlotClaims, Stance, Travel},
    commander::{SquadStatus, Tactic},
    lab::Testbed,
    npc_type::NpcTypeName,
    orders::{Duty, Mission, ObjectiveEnded},
    pacing::{Flow, Need},
    perception::KnownDisguises,
    sandbox::Sandbox,
    save::{ActorRole, Resume},
    sim::{Clock, Tick},
    space::{Door, DoorState},
    spawning::{Reward, SlotState, SupplyChanged, Telegraph, TelegraphCancelled, WaveEnded},
};

use super::{entity, load, played, public_state, saved, scenario, stages::*, tamper};
use crate::{campaign, harness::*, unpack};

const SCENES: [&str; 6] = [
    "base",
    "crowd",
    "floors",
    "specialists",
    "unstarted",
    "waves",
];

fn path(version: u8, file: &str) -> PathBuf {
    let folder = format!("tests/saves/version_{version}");
    [env!("CARGO_MANIFEST_DIR"), &folder, file].iter().collect()
}

/// `KEEP_SAVES=1` makes those of a new version from the last one's. It never writes over a file.
fn file(version: u8, name: &str) -> Vec<u8> {
    let path = path(version, &format!("{name}.save"));
    if !path.exists() && std::env::var_os("KEEP_SAVES").is_some() {
        let last = loaded_from(&file(version - 1, name), name);
        fs::write(&path, saved(last.world())).unwrap();
    }
    fs::read(path).unwrap()
}

/// A scene as each version saved it, just loaded.
fn loaded(name: &str) -> impl Iterator<Item = Game> {
    let newest = saved(Game::new().world())[8];
    (1..=newest).map(move |version| loaded_from(&file(version, name), name))
}

fn loaded_from(file: &[u8], name: &str) -> Game {
    let (snapshot, mut game) = (Snapshot::from_bytes(file).unwrap(), stage(name));
    let actors = snapshot.actors().iter();
    for fixture in actors.filter(|actor| actor.role == ActorRole::Fixture && name == "arena") {
        game.spawn(fixture.id);
    }
    // Version 1 does not say what an NPC with no type falls back on.
    for npc in snapshot
        .actors()
        .iter()
        .filter(|actor| actor.role == ActorRole::Npc)
    {
        if npc.kind.is_none() {
            game.spawn((npc.id, Brain::new(Fallback::KeepOrder)));
        }
    }
    load(&mut game, &snapshot);
    game
}

/// Loads a scene that began with version 2. With `KEEP_SAVES` set, a missing file is first made by `play`.
fn kept_from_version_2(name: &str, play: impl FnOnce(&mut Game)) -> Game {
    let (path, mut game) = (path(2, &format!("{name}.save")), stage(name));
    if !path.exists() && std::env::var_os("KEEP_SAVES").is_some() {
        let mut played = stage(name);
        play(&mut played);
        let snapshot = Snapshot::take(played.world()).unwrap();
        fs::write(&path, snapshot.without_exact_resume().to_bytes()).unwrap();
    }
    let snapshot = Snapshot::from_bytes(&fs::read(path).unwrap()).unwrap();
    load(&mut game, &snapshot);
    game
}

/// The scene that version 2 added: a wounded player a third of the way along a street, just loaded.
fn route() -> Game {
    kept_from_version_2("route", |game| {
        let player = game.spawn((
            Protagonist,
            Vitals::new(70.0, 100.0),
            placed(campaign::START, EAST),
        ));
        game.tick();
        campaign::travel(game, player, at(65.0, 6.5), |_| {});
        let npc = all::<Brain>(game)[0];
        game.insert(npc, Condition::Dead);
        game.tick();
    })
}

/// Another of version 2, just loaded: a trespasser who is being warned, a thief before a witness, a player in a
/// locker with a companion beside it, and a civilian six seconds into ten on a seat.
fn village() -> Game {
    kept_from_version_2("village", |game| {
        let [trespasser, thief, hider] = [at(-50.0, 0.0), at(5.0, 200.0), at(300.0, 0.0)]
            .map(|spot| game.spawn((Protagonist, Disguise::new("cook"), placed(spot, EAST))));
        game.sentry(Vec3::ZERO);
        let [idler, companion] = [("civilian", at(0.0, 100.0)), ("companion", at(303.0, 0.0))]
            .map(|(kind, spot)| game.of_type(kind, spot, EAST));
        game.insert(idler, Behaviour::new("idler"));
        game.insert(companion, CompanionOf(hider));
        game.insert(hider, HidingIn(entity(game, LOCKER)));
        game.run(3.0);
        game.teleport(trespasser, at(4.0, 0.0));
        game.of_type("civilian", at(0.0, 200.0), EAST);
        game.send(Crime::by(thief));
        game.run(3.0);
        game.send(Crime::by(thief));
        game.send(Fired::by(thief));
    })
}

fn all<C: Component>(game: &mut Game) -> Vec<Entity> {
    let mut query = game.world_mut().query_filtered::<Entity, With<C>>();
    let mut all = Vec::from_iter(query.iter(game.world()));
    all.sort_by_key(|&entity| game.id(entity));
    all
}

fn standing_at(game: &mut Game, position: Vec3) -> Entity {
    let npcs = all::<Brain>(game).into_iter();
    let gap = |&npc: &Entity| game.position(npc).distance(position).to_bits();
    npcs.min_by_key(gap).unwrap()
}

#[track_caller]
fn assert_reads_as_kept(game: &Game, name: &str) {
    let kept = fs::read_to_string(path(1, &format!("{name}.jsonl"))).unwrap();
    let now = public_state::read(game.world());
    assert_eq!(now.len(), kept.lines().count(), "{name}");
    for (now, kept) in now.iter().zip(kept.lines()) {
        let difference = public_state::difference(now, &serde_json::from_str(kept).unwrap());
        assert_eq!(difference, None, "in {name}, for id {}", now["id"]);
    }
}

#[test]
fn a_game_reads_from_each_what_it_read_in_the_first_release() {
    for name in SCENES {
        loaded(name).for_each(|game| assert_reads_as_kept(&game, name));
    }
    assert_reads_as_kept(&loaded_from(&file(1, "arena"), "arena"), "arena");
}

/// This reaches what a game cannot read, such as budgets and what the heuristics remember.
#[test]
fn each_version_of_a_scene_comes_to_the_same_records() {
    for name in SCENES {
        let mut versions = loaded(name).map(|game| unpack::records(&saved(game.world())));
        let first = versions.next().unwrap();
        for (old, new) in versions.flat_map(|records| first.iter().zip(records)) {
            let (record, _) = &new;
            let is_unsaid = name == "unstarted" && record == "clock";
            assert!(*old == new || is_unsaid, "{record} of {name}");
        }
    }
}

#[test]
fn every_record_holds_something_in_one_of_them() {
    let mut blank = unpack::records(&saved(Game::new().world()));
    for name in SCENES.into_iter().chain(["arena"]) {
        let filled = unpack::records(&saved(loaded_from(&file(1, name), name).world()));
        blank.retain(|record| filled.contains(record));
    }
    for game in [route(), village()] {
        let filled = unpack::records(&saved(game.world()));
        blank.retain(|record| filled.contains(record));
    }
    assert_eq!(Vec::from_iter(blank.iter().map(|(name, _)| name)), [""; 0]);
}

#[test]
fn each_order_and_objective_under_way_ends_exactly_once() {
    for (name, mut game) in SCENES
        .iter()
        .flat_map(|name| loaded(name).map(move |game| (name, game)))
    {
        let (npcs, squads) = (all::<Duty>(&mut game), all::<Mission>(&mut game));
        let orders = Vec::from_iter(npcs.iter().filter_map(|&npc| game.get::<Duty>(npc).id()));
        let objectives = squads
            .iter()
            .filter_map(|&squad| game.get::<Mission>(squad).id());
        let objectives = Vec::from_iter(objectives);
        game.run(8.0);
        // What has no end of its own, such as a patrol, ends with its holder.
        npcs.iter()
            .chain(&squads)
            .for_each(|&holder| game.despawn(holder));
        game.tick();
        assert!(
            orders.iter().all(|&id| game.outcome(id).is_some()),
            "{name}"
        );
        for id in objectives {
            let ends = game.log::<ObjectiveEnded>().iter();
            assert_eq!(ends.filter(|ended| ended.id == id).count(), 1, "{name}");
        }
    }
}

#[test]
fn unread_messages_and_the_games_last_orders_take_effect() {
    for mut game in loaded("base") {
        let [timed, _, tipped, forgetful, pushed, hurt] =
            [50.0, 90.0, 170.0, 210.0, 250.0, 290.0].map(|x| standing_at(&mut game, at(x, 200.0)));
        assert_eq!(game.contacts(forgetful).len(), 1);
        let left = 26.0 - game.res::<Clock>().since(Tick(1));
        let hold = game.get::<Duty>(timed).id().unwrap();
        game.tick();
        let source = |npc| game.contacts(npc).first().map(|contact| contact.source);
        assert_eq!(
            [tipped, forgetful, pushed, hurt].map(source),
            [
                Some(Source::Hint),
                None,
                Some(Source::Sound),
                Some(Source::Damage)
            ]
        );
        assert!(game.contacts(pushed)[0].tags.contains("pistol"));
        assert_eq!(game.doing(forgetful), Some(OrderKind::Move));
        let gone = Outcome::Failed(Failure::Gone);
        let is_gone = |outcome: &Outcome| *outcome == gone;
        let orders = game.log::<OrderEnded>().iter().map(|ended| ended.outcome);
        let objectives = game
            .log::<ObjectiveEnded>()
            .iter()
            .map(|ended| ended.outcome);
        assert_eq!(
            (
                orders.filter(is_gone).count(),
                objectives.filter(is_gone).count()
            ),
            (1, 1)
        );
        let expired_after = game.until(30.0, |game| game.outcome(hold).is_some());
        assert_near(expired_after.unwrap(), left, 0.05);
        assert!(game.position(pushed).y > 200.5);
    }
}

#[test]
fn policies_and_a_search_go_on_from_where_they_were() {
    for mut game in loaded("base") {
        let counted = standing_at(&mut game, at(100.0, -100.0));
        let goal = |game: &Game| game.get::<Duty>(counted).order()?.destination();
        let searcher = standing_at(&mut game, at(9.0, 6.5));
        let squad = game.get::<MemberOf>(searcher).0;
        let cells = |game: &Game| {
            let belief = game.get::<SquadStatus>(squad).belief.iter();
            BTreeSet::from_iter(belief.map(|(cell, _)| cell.floor().as_ivec3().to_array()))
        };
        let (before, likely) = (goal(&game).unwrap(), cells(&game));
        let moved = |game: &mut Game| goal(game).is_some_and(|goal| goal != before);
        game.until(1.1, moved).unwrap();
        assert_eq!(goal(&game), Some(before + Vec3::X));
        game.run(0.6);
        assert_eq!(game.tactic(squad), Tactic::Search);
        let now = cells(&game);
        assert!(now != likely && now.intersection(&likely).count() * 2 > likely.len());
    }
}

#[test]
fn those_who_come_to_a_goal_arrive_behind_those_who_had_come_to_rest_there() {
    for mut game in loaded("crowd") {
        let npcs = all::<Brain>(&mut game).into_iter().take(60);
        let orders = Vec::from_iter(npcs.filter_map(|npc| game.get::<Duty>(npc).id()));
        assert!((10..50).contains(&orders.len()));
        game.until(48.0, |game| {
            orders.iter().all(|&id| game.outcome(id).is_some())
        });
        assert!(
            orders
                .iter()
                .all(|&id| game.outcome(id) == Some(Outcome::Done))
        );
    }
}

#[test]
fn those_at_a_door_or_on_a_link_wait_for_the_game_and_are_not_announced_again() {
    for mut game in loaded("floors") {
        let [opener, climber, unlucky, landing] = all::<Brain>(&mut game)[..] else {
            panic!("there are four");
        };
        let order = |npc| game.get::<Duty>(npc).id().unwrap();
        let orders = [opener, climber, landing].map(order);
        game.run(2.0);
        let travel = |npc| game.get::<Route>(npc).travel();
        assert_eq!([opener, climber].map(travel), [Travel::Crossing; 2]);
        assert!(game.position(landing).y < 0.5);
        game.send(EndCrossing::Done(climber));
        let door = entity(&game, DOOR);
        game.get_mut::<Door>(door).state = DoorState::Open;
        game.send(EndCrossing::Done(opener));
        game.run(8.0);
        assert_eq!(orders.map(|id| game.outcome(id)), [Some(Outcome::Done); 3]);
        let crossings = game.log::<Crossing>().iter();
        let crossings = Vec::from_iter(crossings.map(|crossing| (crossing.npc, crossing.link)));
        assert_eq!(crossings, [(unlucky, entity(&game, LADDER))]);
    }
}

#[test]
fn the_first_version_gives_the_states_of_doors_and_links_and_no_exact_resume() {
    let snapshot = Snapshot::from_bytes(&file(1, "floors")).unwrap();
    let state = |id| {
        let actor = snapshot
            .actors()
            .iter()
            .find(|actor| actor.id == id)
            .unwrap();
        (actor.door, actor.link_enabled)
    };
    assert_eq!(
        [DOOR, OPEN_DOOR, LADDER, BROKEN_LADDER].map(state),
        [
            (Some(DoorState::Closed), None),
            (Some(DoorState::Open), None),
            (None, Some(true)),
            (None, Some(false))
        ]
    );
    assert_eq!(load(&mut stage("floors"), &snapshot), Resume::Replanned);
}

#[test]
fn specialists_finish_their_moves_and_a_dead_splitter_splits_once() {
    for mut game in loaded("specialists") {
        let npcs = all::<Stance>(&mut game);
        let of_type = |name| {
            let is_it = |&&npc: &&Entity| game.get::<NpcTypeName>(npc).name() == name;
            *npcs.iter().find(is_it).unwrap()
        };
        let mut busy = Vec::from(["sniper", "leaper", "howler"].map(of_type));
        game.until(2.0, |game| {
            busy.retain(|&npc| game.get::<Stance>(npc).notes().stage == 1);
            false
        });
        assert_eq!(busy, []);
        let requests = game.log::<SpawnRequest>().iter();
        assert_eq!(
            Vec::from_iter(requests.map(|request| request.kind.as_str())),
            ["shard"; 3]
        );
    }
}

#[test]
fn each_telegraph_and_wave_in_flight_ends_exactly_once() {
    for mut game in loaded("waves") {
        for player in all::<Protagonist>(&mut game) {
            game.insert(player, PlayerView::Around(Vec2::new(20.0, 14.0)));
        }
        let showing = game.res::<Spawner>().telegraphs();
        let tickets = Vec::from_iter(showing.map(|telegraph| telegraph.ticket));
        let mut answered = 0;
        game.until(40.0, |game| {
            for npc in all::<Brain>(game) {
                game.despawn(npc);
            }
            for request in &game.log::<SpawnRequest>().to_vec()[answered..] {
                game.spawn(game.res::<NpcTypes>().bundle_for(request).unwrap());
                answered += 1;
            }
            false
        });
        assert_eq!(tickets.len(), 3);
        for ticket in tickets {
            let requests = game
                .log::<SpawnRequest>()
                .iter()
                .map(|request| request.ticket);
            let cancelled = game
                .log::<TelegraphCancelled>()
                .iter()
                .map(|message| message.ticket);
            assert_eq!(
                requests
                    .chain(cancelled)
                    .filter(|&ended| ended == ticket)
                    .count(),
                1
            );
            assert!(
                game.log::<Telegraph>()
                    .iter()
                    .all(|shown| shown.ticket != ticket)
            );
        }
        // Two cues had fired, and the game had pulled a trigger and sent a wave.
        let mut ended = Vec::from_iter(game.log::<WaveEnded>().iter().map(|ended| ended.wave));
        ended.sort();
        assert_eq!(ended, [2, 3, 4, 5].map(WaveNumber));
    }
}

#[test]
fn a_first_version_save_that_does_not_say_its_rate_is_taken_at_the_games() {
    let unsaid = tamper::resealed(&file(1, "base"), |contents| {
        let clock = unpack::field(unpack::field(contents, "parts"), "clock");
        tamper::edit_bytes(clock.as_bytes_mut().unwrap(), |clock| {
            let fields = clock.as_map_mut().unwrap();
            fields.retain(|(name, _)| name.as_text() != Some("dt"));
        });
    });
    let (snapshot, mut game) = (Snapshot::from_bytes(&unsaid).unwrap(), stage("base"));
    set_rate(&mut game, 32.0);
    load(&mut game, &snapshot);
    assert_eq!(
        game.res::<Clock>().since(Tick(0)),
        snapshot.tick().0 as f32 / 32.0
    );

    // This one was saved before its first tick, with an order that lasts 20 s.
    let mut game = loaded_from(&file(1, "unstarted"), "unstarted");
    let steps = (1..).find(|_| {
        game.tick();
        !game.log::<OrderEnded>().is_empty()
    });
    assert_near(steps.unwrap() as f32 / 60.0, 20.0, 0.05);
}

#[test]
fn a_damaged_first_version_save_is_refused_with_the_name_of_the_part() {
    let (save, mut game) = (file(1, "floors"), stage("floors"));
    let hash = game.hash();
    for (part, field) in [
        ("route", "travel"),
        ("spawner", "purse"),
        ("rhythm", "beat"),
    ] {
        let damaged = tamper::resealed(&save, |contents| {
            let bytes = unpack::field(unpack::field(contents, "parts"), part);
            let bytes = bytes.as_bytes_mut().unwrap();
            let mut windows = bytes.windows(field.len());
            let at = windows
                .position(|window| window == field.as_bytes())
                .unwrap();
            bytes[at] = b'x';
        });
        let restored =
            Snapshot::from_bytes(&damaged).and_then(|snapshot| snapshot.restore(game.world_mut()));
        let cause = restored.unwrap_err().to_string();
        assert!(
            cause.contains(&format!("{part:?}")) && cause.contains(field),
            "{cause}"
        );
    }
    assert_eq!(game.hash(), hash);
}

#[test]
fn the_sandbox_plays_on_from_a_file_of_the_labs_and_from_a_bare_snapshot() {
    for (version, name, kills) in [(1, "arena", 0), (2, "lab", 6)] {
        let snapshot = Snapshot::from_bytes(&file(version, name)).unwrap();
        let mut game = played(&scenario("arena"));
        assert!(
            Sandbox
                .load(game.world_mut(), &snapshot)
                .unwrap()
                .is_whole()
        );
        assert_eq!(
            (game.clock().tick(), game.score().kills),
            (snapshot.tick(), kills)
        );
        game.run_for(30.0);
        assert!(game.score().kills > kills);
    }
}

#[test]
fn a_route_keeps_its_cleared_ground_its_deal_and_its_supplies() {
    let mut game = route();
    record::<Reward>(&mut game);
    record::<SupplyChanged>(&mut game);
    let slots = game.res::<Spawner>().set_pieces().to_vec();
    game.run(2.0);
    let (flow, spawner) = (game.res::<Flow>(), game.res::<Spawner>());
    assert!(flow.is_cleared(at(25.0, 6.5)) && !flow.is_cleared(at(105.0, 6.5)));
    assert_near(flow.share().unwrap(), 0.33, 0.03);
    assert_near(game.res::<Need>().get(), 0.5, 1e-3);
    assert!(spawner.set_pieces() == slots && slots[0].state == SlotState::Played);
    assert!(
        spawner.supply(StableId::chosen(110)) == Some("medkit")
            && game.log::<SupplyChanged>().is_empty()
    );
    assert!((200..300).contains(&spawner.dormant_wanderers()) && game.log::<Reward>().is_empty());
}

#[test]
fn a_village_keeps_its_challenge_its_witness_its_seat_and_its_companion() {
    let mut game = village();
    record::<Acting>(&mut game);
    record::<Challenged>(&mut game);
    let [_, thief, hider] = all::<Protagonist>(&mut game)[..] else {
        panic!("there are three");
    };
    let [_, _, companion, witness] = all::<Brain>(&mut game)[..] else {
        panic!("there are four");
    };
    assert_eq!(game.get::<CompanionOf>(companion).0, hider);
    assert_eq!(game.get::<HidingIn>(hider).0, entity(&game, LOCKER));
    assert_eq!(
        game.get::<BehaviourState>(witness).reaction(),
        Some("witness")
    );
    assert!(
        game.get::<KnownDisguises>(witness)
            .is_blown(game.id(thief), "cook")
    );
    assert_eq!(game.res::<SlotClaims>().iter().count(), 1);
    assert_near(
        game.until(10.0, |game| !game.log::<Acting>().is_empty())
            .unwrap(),
        4.0,
        0.6,
    );
    assert!(matches!(
        game.log::<Challenged>()[0].stage,
        ChallengeStage::Escorted(_)
    ));
}
