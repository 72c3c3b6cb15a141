//! A run that is saved and loaded goes on as if it had not been.

mod game_records;
mod kept;
mod patched;
mod public_state;
mod replanning;
mod stages;
mod tamper;
mod tick_rates;

use std::collections::BTreeSet;

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::{
    actor::Modifiers,
    brain::{Impulse, Specialty},
    commander::{CommanderPlan, CommanderPolicy, CommanderView, Tactic},
    knowledge::Tip,
    lab::Testbed,
    perception::Noticeable,
    sandbox::{Checkpoint, Headless, Sandbox, Scenario, Start},
    save::{Resume, SaveError, Snapshot, state_hash},
    sim::{RunSeed, StableIds, Tick},
    space::{Door, DoorState, NavLink, Tags},
};

use crate::{harness::*, hordes, search, unpack};
use stages::Counting;

fn entity(game: &Game, id: StableId) -> Entity {
    game.res::<StableIds>().entity(id).unwrap()
}

fn scenario(name: &str) -> Scenario {
    let (_, file) = Sandbox::SHIPPED
        .iter()
        .find(|(shipped, _)| *shipped == name)
        .unwrap();
    Scenario::from_ron(file).unwrap()
}

fn played(scenario: &Scenario) -> Headless {
    let start = Start::new(scenario.clone(), 3).played_by(scenario.bot);
    Headless::new(start, default())
}

/// So many different ticks of a run's first 45 s.
fn random_ticks(name: &str, count: usize) -> BTreeSet<u64> {
    let mut random = RunSeed::new(1).stream(default(), name, Tick(0));
    let mut ticks = BTreeSet::new();
    while ticks.len() < count {
        ticks.insert(random.between(0.0, 45.0 * HZ) as u64);
    }
    ticks
}

fn through_bytes(snapshot: &Snapshot) -> Snapshot {
    Snapshot::from_bytes(&snapshot.to_bytes()).unwrap()
}

fn saved(world: &World) -> Vec<u8> {
    Snapshot::take(world).unwrap().to_bytes()
}

#[track_caller]
fn assert_same(one: &World, other: &World) {
    if state_hash(one) != state_hash(other) {
        let [ones, others] = [one, other].map(|world| {
            let save = saved(world);
            let records = unpack::records(&save).into_iter();
            let records = records.map(|(name, value)| (name.into(), value));
            Vec::from_iter(records.chain(tamper::sections(&save)))
        });
        let differing = ones.iter().zip(&others).filter(|(a, b)| a != b);
        let differing = differing.map(|((name, _), _)| name);
        let tick = Snapshot::take(one).unwrap().tick();
        panic!("on {tick:?} these differ: {:?}", Vec::from_iter(differing));
    }
}

/// Plays a scenario twice. One run moves to a new app, or reloads in its own, at 100 random ticks.
fn assert_survives_saves(name: &str) {
    let scenario = scenario(name);
    let (mut continuous, mut reloaded) = (played(&scenario), played(&scenario));
    for (index, tick) in random_ticks(name, 100).into_iter().enumerate() {
        let seconds = (tick - continuous.clock().tick().0) as f32 / HZ;
        continuous.run_for(seconds);
        reloaded.run_for(seconds);
        assert_same(continuous.world(), reloaded.world());
        let mut checkpoint = Checkpoint::take(reloaded.world_mut()).unwrap();
        checkpoint.snapshot = through_bytes(&checkpoint.snapshot);
        match index % 2 {
            0 => reloaded = played(&default()),
            _ => reloaded.run_for(0.25),
        }
        let restored = checkpoint.load(reloaded.world_mut()).unwrap();
        assert!(restored.is_whole() && restored.resume == Resume::Exact);
        assert_same(continuous.world(), reloaded.world());
    }
    continuous.run_for(5.0);
    reloaded.run_for(5.0);
    assert_same(continuous.world(), reloaded.world());
    assert_eq!(continuous.score(), reloaded.score());
}

/// The same through `Testbed::save` and `load`, into a new start of the scenario each time.
fn assert_survives_a_file(name: &str) {
    let scenario = scenario(name);
    let (mut continuous, mut reloaded) = (played(&scenario), played(&scenario));
    for _ in 0..8 {
        let snapshot = through_bytes(&Sandbox.save(reloaded.world_mut()).unwrap());
        reloaded = played(&scenario);
        let restored = Sandbox.load(reloaded.world_mut(), &snapshot).unwrap();
        assert!(restored.is_whole());
        continuous.run_for(5.3);
        reloaded.run_for(5.3);
        assert_same(continuous.world(), reloaded.world());
        assert_eq!(continuous.score(), reloaded.score());
    }
}

macro_rules! scenarios {
    ($($name:ident),*) => {
        mod a_hundred_saves_leave_the_hash_of {
            $(#[test]
            fn $name() {
                super::assert_survives_saves(stringify!($name));
            })*
        }

        mod fifty_saves_with_no_exact_resume_lose_nothing_of {
            $(#[test]
            fn $name() {
                super::replanning::assert_replans(stringify!($name));
            })*
        }

        mod a_file_of_the_labs_leaves_the_hash_and_the_score_of {
            $(#[test]
            fn $name() {
                super::assert_survives_a_file(stringify!($name));
            })*
        }

        #[test]
        fn every_shipped_scenario_is_saved_here() {
            let scenarios = Sandbox::SHIPPED.iter().filter(|it| Scenario::from_ron(it.1).is_ok());
            assert_eq!(BTreeSet::from_iter(scenarios.map(|it| it.0)), [$(stringify!($name)),*].into());
        }
    };
}

scenarios!(
    arena, stealth, night, horde, roster, standard, gauntlet, campaign
);

/// The game's half of a load, and then the AI's.
#[track_caller]
fn load(game: &mut Game, snapshot: &Snapshot) -> Resume {
    let snapshot = through_bytes(snapshot);
    snapshot.rebuild_actors(game.world_mut()).unwrap();
    let restored = snapshot.restore(game.world_mut()).unwrap();
    assert!(restored.is_whole(), "{restored:?}");
    restored.resume
}

#[test]
fn fields_searches_and_rebuilds_that_are_under_way_go_on() {
    // What the game does to its level, by the tick that it has come to.
    let hall = || {
        let (mut game, npcs, _) = hordes::hall();
        game.res_mut::<Tuning>().space.path_steps = 60;
        let door = game.spawn((
            Door::new(3.0).with_state(DoorState::Open),
            placed(at(22.0, 20.0), EAST),
        ));
        (game, npcs, door)
    };
    let edit_level = |game: &mut Game, door, tick| match tick {
        9 => _ = game.wall(at(30.0, 12.0), 1.0, 20.0),
        20 => game.get_mut::<Door>(door).state = DoorState::Locked,
        33 => _ = game.wall(at(60.0, 25.0), 1.0, 20.0),
        _ => {}
    };
    for save_at in [0, 1, 4, 9, 10, 12, 20, 21, 34, 50] {
        let [(mut continuous, npcs, door), (mut reloaded, _, its_door)] = [hall(), hall()];
        hordes::send_all(&mut continuous, &npcs[20..]);
        for (index, &npc) in npcs[..20].iter().enumerate() {
            continuous.order(npc, Order::move_to(at(41.5 + index as f32 * 4.0, 30.5)));
        }
        for tick in 0..save_at + 70 {
            if tick == save_at {
                load(&mut reloaded, &Snapshot::take(continuous.world()).unwrap());
            }
            edit_level(&mut continuous, door, tick);
            edit_level(&mut reloaded, its_door, tick);
            continuous.tick();
            if tick >= save_at {
                reloaded.tick();
            }
        }
        assert_same(continuous.world(), reloaded.world());
    }
}

#[test]
fn a_search_goes_on_and_nothing_that_was_learned_after_the_save_survives() {
    let [(mut continuous, ..), (mut reloaded, squad, npcs, player)] =
        [(); 2].map(|()| search::lose_the_player(Some(at(38.0, 1.0))));
    let snapshot = Snapshot::take(reloaded.world()).unwrap();
    reloaded.teleport(player, reloaded.position(npcs[0]) + at(0.4, 0.0));
    reloaded.run(3.0);
    assert_ne!(reloaded.tactic(squad), Tactic::Search);
    load(&mut reloaded, &snapshot);
    assert_eq!(reloaded.tactic(squad), Tactic::Search);
    continuous.run(8.0);
    reloaded.run(8.0);
    assert_same(continuous.world(), reloaded.world());
}

#[test]
fn messages_and_orders_that_the_ai_has_yet_to_read_reach_other_entities() {
    let cast = |padding: usize| {
        let mut game = Game::new();
        (0..padding).for_each(|_| _ = game.spawn(()));
        let npcs = [0.0, 40.0, 80.0, 120.0, 160.0].map(|x| game.puppet(at(x, 0.0), EAST));
        game.tick();
        (game, npcs)
    };
    let [(mut first, npcs), (mut second, others)] = [0, 7].map(cast);
    first.send(Noise::disturbance(at(2.0, 0.0), 9.0));
    first.send(Hurt::new(npcs[1], 5.0).travelling(Vec3::X));
    first.send(Tip::new(npcs[2], Subject::Unknown, at(80.0, 9.0)));
    first.send(Impulse::new(npcs[3], at(0.0, 9.0)));
    let order = first.order(npcs[4], Order::move_to(at(161.0, 0.0)));
    second.send(Noise::gunfire(at(160.0, 2.0), 9.0));
    load(&mut second, &Snapshot::take(first.world()).unwrap());
    first.run(2.0);
    second.run(2.0);
    assert_eq!(
        others.map(|npc| second.contacts(npc).len()),
        [1, 1, 1, 0, 0]
    );
    assert!(second.position(others[3]).y > 0.3);
    assert_eq!(second.outcome(order), Some(Outcome::Done));
    assert_same(first.world(), second.world());
}

/// Has a state, and no way to take it back.
struct SavesButCannotLoad;

impl CommanderPolicy for SavesButCannotLoad {
    fn decide(&mut self, _: &CommanderView) -> CommanderPlan {
        default()
    }

    fn save(&self) -> Vec<u8> {
        vec![1]
    }
}

#[test]
fn a_policy_takes_its_state_back_and_one_that_cannot_is_reported() {
    let squad = |commander: Commander| {
        let mut game = Game::new();
        let squad = game.spawn(commander);
        game.spawn((Brain::default(), MemberOf(squad)));
        (game.id(squad), game)
    };
    let [(id, mut first), (_, mut second)] =
        [(); 2].map(|()| squad(Commander::new(Counting::default())));
    first.run(5.0);
    let snapshot = Snapshot::take(first.world()).unwrap();
    load(&mut second, &snapshot);
    first.run(3.0);
    second.run(3.0);
    assert_same(first.world(), second.world());
    let (_, mut plain) = squad(default());
    let restored = snapshot.restore(plain.world_mut()).unwrap();
    assert_eq!(restored.reset_policies, [id]);
    let (_, mut game) = squad(Commander::new(SavesButCannotLoad));
    let own = Snapshot::take(game.world()).unwrap();
    let restored = own.restore(game.world_mut()).unwrap();
    assert_eq!(restored.to_string(), "policies started afresh: 1");
    assert!(restored.reset_policies == [id] && !restored.is_whole());
}

#[test]
fn the_list_of_actors_is_enough_to_rebuild_them_in_a_new_world_or_the_same() {
    let mut game = stages::stage("floors");
    let (player, guard) = (game.player(Vec3::ONE), game.of_type("guard", Vec3::X, EAST));
    let puppet = game.puppet_at(Vec3::Z);
    let [door, ladder] = [stages::DOOR, stages::LADDER].map(|id| entity(&game, id));
    game.get_mut::<Exposure>(player).visibility = 0.3;
    game.insert(
        player,
        (PlayerView::Around(Vec2::ONE), Tags::new(["thief"])),
    );
    game.get_mut::<Modifiers>(guard).speed = 0.5;
    game.get_mut::<Attacks>(guard)[0].damage = 77.0;
    game.get_mut::<Figure>(player).radius = 0.5;
    game.insert(
        puppet,
        (
            Locomotion::fixed(),
            Mover::Game,
            Specialty::new("howler", "(interval: 1)"),
        ),
    );
    game.get_mut::<Door>(door).state = DoorState::Locked;
    game.insert(door, Noticeable::default());
    game.get_mut::<NavLink>(ladder).enabled = false;
    let snapshot = through_bytes(&Snapshot::take(game.world()).unwrap());
    let ids = [player, guard, puppet].map(|actor| game.id(actor));

    game.despawn(puppet);
    game.insert(guard, Disabled);
    game.insert(guard, (Modifiers::default(), Attacks::default()));
    game.insert(guard, (Locomotion::fixed(), Specialty::new("sniper", "()")));
    game.insert(player, (Exposure::default(), Tags::default()));
    game.insert(ladder, Noticeable::default());
    game.get_mut::<Door>(door).state = DoorState::Open;
    game.of_type("tank", Vec3::Y, EAST);
    for mut game in [game, stages::stage("floors")] {
        load(&mut game, &snapshot);
        let [player, guard, puppet] = ids.map(|id| entity(&game, id));
        let [door, ladder] = [stages::DOOR, stages::LADDER].map(|id| entity(&game, id));
        assert_eq!(game.get::<Exposure>(player).visibility, 0.3);
        assert_eq!(
            *game.get::<PlayerView>(player),
            PlayerView::Around(Vec2::ONE)
        );
        assert!(game.get::<Tags>(player).contains("thief"));
        assert_eq!(game.get::<Modifiers>(guard).speed, 0.5);
        assert_eq!(game.get::<Attacks>(guard)[0].damage, 77.0);
        assert_eq!(game.get::<Figure>(player).radius, 0.5);
        assert_eq!(*game.get::<Locomotion>(puppet), Locomotion::fixed());
        assert_eq!(
            *game.get::<Specialty>(puppet),
            Specialty::new("howler", "(interval: 1)")
        );
        assert_eq!(game.get::<Brain>(puppet).fallback, Fallback::KeepOrder);
        assert_eq!(game.get::<Door>(door).state, DoorState::Locked);
        assert!(!game.get::<NavLink>(ladder).enabled);
        let is_noticeable = |fixture| game.world().get::<Noticeable>(fixture).is_some();
        assert_eq!([door, ladder].map(is_noticeable), [true, false]);
        assert_eq!(
            Snapshot::take(game.world()).unwrap().actors(),
            snapshot.actors()
        );
    }
}

#[test]
fn a_blow_of_the_run_that_a_load_undid_does_not_reach_the_game() {
    let mut game = Game::new();
    game.player(Vec3::ZERO);
    game.of_type("grunt", at(1.2, 0.0), WEST);
    let snapshot = Snapshot::take(game.world()).unwrap();
    let unread = |game: &Game| game.res::<Messages<Strike>>().len();
    game.until(3.0, |game| unread(game) > 0).unwrap();
    load(&mut game, &snapshot);
    assert_eq!(unread(&game), 0);
}

#[test]
fn missing_and_extra_actors_are_reported_and_the_run_goes_on() {
    let (mut game, squad, npcs, _) = search::lose_the_player(None);
    let (snapshot, gone) = (Snapshot::take(game.world()).unwrap(), game.id(npcs[0]));
    game.despawn(npcs[0]);
    let newcomer = game.puppet(at(30.0, 6.5), EAST);
    game.send(Noise::disturbance(at(31.0, 6.5), 3.0));
    game.run(0.5);
    assert!(!game.contacts(newcomer).is_empty());
    let restored = snapshot.restore(game.world_mut()).unwrap();
    assert_eq!(
        (restored.missing, restored.extra),
        (vec![gone], vec![newcomer])
    );
    assert!(game.contacts(newcomer).is_empty());
    let later = game.puppet(at(35.0, 6.5), EAST);
    assert_ne!(game.id(later), game.id(newcomer));
    game.run(2.0);
    assert_eq!(game.tactic(squad), Tactic::Search);
}

#[test]
fn a_truncated_damaged_or_newer_save_is_refused_and_changes_nothing() {
    let (mut game, ..) = search::lose_the_player(None);
    let save = saved(game.world());
    game.run(1.0);
    let hash = game.hash();
    let mut refusal = |file: &[u8]| {
        let result = Snapshot::from_bytes(file).and_then(|snapshot| {
            snapshot.rebuild_actors(game.world_mut())?;
            snapshot.restore(game.world_mut())
        });
        result.expect_err("it was accepted")
    };
    let with = |at: usize, byte: u8| [&save[..at], &[byte], &save[at + 1..]].concat();
    for length in (0..save.len()).step_by(13) {
        assert!(matches!(
            refusal(&save[..length]),
            SaveError::Truncated { .. }
        ));
    }
    for at in (0..40).chain((40..save.len()).step_by(17)) {
        refusal(&with(at, save[at] ^ 4));
    }
    assert!(refusal(&with(8, 99)).to_string().contains("version 99"));
    assert!(
        refusal(&with(99, !save[99]))
            .to_string()
            .contains("checksum")
    );
    assert!(matches!(refusal(&with(26, 1)), SaveError::TooLarge { .. }));
    assert_eq!(refusal(b"(version: 1)"), SaveError::NotASave);
    // Behind a good checksum, each record and each section in turn is cut short.
    let (records, sections) = (unpack::records(&save), tamper::sections(&save));
    let records = records
        .iter()
        .map(|(name, _)| (&["records"][..], name.as_str()));
    let within = ["exact_resume", "sections"];
    let sections = sections
        .iter()
        .filter(|(_, section)| !section.as_bytes().unwrap().is_empty())
        .map(|(name, _)| (&within[..], name.as_text().unwrap()));
    for (path, name) in records.chain(sections) {
        let cut = tamper::resealed(&save, |contents| {
            let layer = path
                .iter()
                .fold(contents, |value, name| unpack::field(value, name));
            unpack::field(layer, name).as_bytes_mut().unwrap().pop();
        });
        let cause = refusal(&cut).to_string();
        assert!(cause.contains(&format!("in its part {name:?}")), "{cause}");
    }
    assert_eq!(game.hash(), hash);
    let elsewhere = Snapshot::from_bytes(&save)
        .unwrap()
        .restore(Game::solid().world_mut());
    assert!(matches!(elsewhere, Err(SaveError::OtherAxes { .. })));
}
