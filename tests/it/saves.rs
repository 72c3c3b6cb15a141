//! A run that is saved and loaded goes on as if it had not been.

mod reading;
mod stages;
mod write_version_1;

use std::{collections::BTreeSet, fs, path::Path};

use bevy_ai_director::{
    brain::Impulse,
    commander::{CommanderPlan, CommanderPolicy, CommanderView, Tactic},
    knowledge::Tip,
    lab::Testbed,
    sandbox::{Checkpoint, Headless, Sandbox, Scenario, Start},
    save::{SaveError, Snapshot, state_hash},
    sim::{RunSeed, Tick},
    space::{Door, DoorState},
};
use ciborium::Value;

use crate::{harness::*, hordes, search, unpack};

fn through_bytes(snapshot: &Snapshot) -> Snapshot {
    Snapshot::from_bytes(&snapshot.to_bytes()).unwrap()
}

fn saved(world: &World) -> Vec<u8> {
    Snapshot::take(world).unwrap().to_bytes()
}

#[track_caller]
fn assert_same(one: &World, other: &World) {
    if state_hash(one) != state_hash(other) {
        let [ones, others] = [one, other].map(|it| unpack::parts(&saved(it)));
        let differing = ones
            .iter()
            .zip(&others)
            .filter(|(a, b)| a != b)
            .map(|it| &it.0.0);
        let tick = Snapshot::take(one).unwrap().tick();
        panic!("on {tick:?} these differ: {:?}", Vec::from_iter(differing));
    }
}

/// Plays a scenario twice. One run moves to a new app, or reloads in its own, at 100 random ticks.
fn assert_survives_saves(name: &str) {
    const TICKS: f32 = 45.0 * HZ;
    let (_, file) = Sandbox::SHIPPED.iter().find(|it| it.0 == name).unwrap();
    let scenario = Scenario::from_ron(file).unwrap();
    let game = |scenario: &Scenario| {
        Headless::new(
            Start::new(scenario.clone(), 3).played_by(scenario.bot),
            default(),
        )
    };
    let (mut unbroken, mut broken) = (game(&scenario), game(&scenario));
    let (mut random, mut ticks) = (
        RunSeed::new(1).stream(default(), name, Tick(0)),
        BTreeSet::new(),
    );
    while ticks.len() < 100 {
        ticks.insert(random.between(0.0, TICKS) as u64);
    }
    for (index, tick) in ticks.into_iter().enumerate() {
        let seconds = (tick - unbroken.clock().tick().0) as f32 / HZ;
        unbroken.run_for(seconds);
        broken.run_for(seconds);
        assert_same(unbroken.world(), broken.world());
        let mut checkpoint = Checkpoint::take(broken.world_mut()).unwrap();
        checkpoint.snapshot = through_bytes(&checkpoint.snapshot);
        match index % 2 {
            0 => broken = game(&default()),
            _ => broken.run_for(0.25),
        }
        assert!(checkpoint.load(broken.world_mut()).unwrap().is_whole());
        assert_same(unbroken.world(), broken.world());
    }
    unbroken.run_for(5.0);
    broken.run_for(5.0);
    assert_same(unbroken.world(), broken.world());
    assert_eq!(unbroken.score(), broken.score());
}

macro_rules! scenarios {
    ($($name:ident),*) => {
        mod a_hundred_saves_leave_the_hash_of {
            $(#[test]
            fn $name() {
                super::assert_survives_saves(stringify!($name));
            })*
        }

        #[test]
        fn every_shipped_scenario_is_saved_here() {
            let mut shipped = Sandbox::SHIPPED.iter().map(|it| it.0);
            assert!(shipped.all(|name| [$(stringify!($name),)* "experiments"].contains(&name)));
        }
    };
}

scenarios!(arena, stealth, horde, roster, standard, gauntlet);

/// The game's half of a load, for one whose entities are all there, and then the AI's.
fn load(game: &mut Game, snapshot: &Snapshot) {
    for actor in snapshot.actors() {
        let entity = game
            .res::<bevy_ai_director::sim::StableIds>()
            .entity(actor.id)
            .unwrap();
        actor
            .transform
            .into_iter()
            .for_each(|it| game.insert(entity, it));
        actor
            .condition
            .into_iter()
            .for_each(|it| game.insert(entity, it));
    }
    assert!(
        through_bytes(snapshot)
            .restore(game.world_mut())
            .unwrap()
            .is_whole()
    );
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
    let meddle = |game: &mut Game, door, tick| match tick {
        9 => _ = game.wall(at(30.0, 12.0), 1.0, 20.0),
        20 => game.get_mut::<Door>(door).state = DoorState::Locked,
        33 => _ = game.wall(at(60.0, 25.0), 1.0, 20.0),
        _ => {}
    };
    for save_at in [0, 1, 4, 9, 10, 12, 20, 21, 34, 50] {
        let [(mut unbroken, npcs, door), (mut broken, _, its_door)] = [hall(), hall()];
        hordes::send_all(&mut unbroken, &npcs[20..]);
        for (index, &npc) in npcs[..20].iter().enumerate() {
            unbroken.order(npc, Order::move_to(at(41.5 + index as f32 * 4.0, 30.5)));
        }
        for tick in 0..save_at + 70 {
            if tick == save_at {
                load(&mut broken, &Snapshot::take(unbroken.world()).unwrap());
            }
            meddle(&mut unbroken, door, tick);
            meddle(&mut broken, its_door, tick);
            unbroken.tick();
            if tick >= save_at {
                broken.tick();
            }
        }
        assert_same(unbroken.world(), broken.world());
    }
}

#[test]
fn a_search_goes_on_and_nothing_that_was_learned_after_the_save_survives() {
    let [(mut unbroken, ..), (mut broken, squad, npcs, player)] =
        [(); 2].map(|()| search::lose_the_player(Some(at(38.0, 1.0))));
    let snapshot = Snapshot::take(broken.world()).unwrap();
    broken.teleport(player, broken.position(npcs[0]) + at(0.4, 0.0));
    broken.run(3.0);
    assert_ne!(broken.tactic(squad), Tactic::Search);
    load(&mut broken, &snapshot);
    assert_eq!(broken.tactic(squad), Tactic::Search);
    unbroken.run(8.0);
    broken.run(8.0);
    assert_same(unbroken.world(), broken.world());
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

/// Sends its member a metre further on each decision.
#[derive(Default)]
struct Counting(u8);

impl CommanderPolicy for Counting {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        self.0 += 1;
        edited(|plan: &mut CommanderPlan| {
            plan.order(view.members[0].id, Order::move_to(at(self.0.into(), 0.0)))
        })
    }

    fn save(&self) -> Vec<u8> {
        vec![self.0]
    }

    fn load(&mut self, state: &[u8]) -> Result {
        self.0 = *state.first().ok_or("no count")?;
        Ok(())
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
    assert_eq!(
        snapshot.restore(plain.world_mut()).unwrap().reset_policies,
        [id]
    );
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

/// A save with other contents, and a header that fits them.
fn resealed(save: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut contents = unpack::inflated(save);
    edit(&mut contents);
    let packed = miniz_oxide::deflate::compress_to_vec(&contents, 1);
    let numbers = [
        packed.len() as u64,
        contents.len() as u64,
        xxhash_rust::xxh3::xxh3_64(&packed),
    ];
    [
        &save[..12],
        &numbers.map(u64::to_le_bytes).concat(),
        &packed,
    ]
    .concat()
}

#[test]
fn a_truncated_damaged_or_newer_save_is_refused_and_changes_nothing() {
    let (mut game, ..) = search::lose_the_player(None);
    let save = saved(game.world());
    game.run(1.0);
    let hash = game.hash();
    let mut refusal = |file: &[u8]| {
        let result = Snapshot::from_bytes(file).and_then(|it| it.restore(game.world_mut()));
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
    assert!(refusal(&with(8, 2)).to_string().contains("version 2"));
    assert!(
        refusal(&with(99, !save[99]))
            .to_string()
            .contains("checksum")
    );
    assert!(matches!(refusal(&with(26, 1)), SaveError::TooLarge { .. }));
    assert_eq!(refusal(b"(version: 1)"), SaveError::NotASave);
    let misnamed = resealed(&save, |contents| {
        let at = contents
            .windows(10)
            .position(|it| it == b"wary_until")
            .unwrap();
        contents[at] = b'x';
    });
    let cause = refusal(&misnamed).to_string();
    assert!(
        cause.contains("\"commander\"") && cause.contains("wary_until"),
        "{cause}"
    );
    assert_eq!(game.hash(), hash);
    let elsewhere = Snapshot::from_bytes(&save)
        .unwrap()
        .restore(Game::solid().world_mut());
    assert!(matches!(elsewhere, Err(SaveError::OtherAxes { .. })));
}

/// Whether everything in `old` is in `new`, which may have gained fields.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Map(new), Value::Map(old)) => old
            .iter()
            .all(|(key, old)| new.iter().any(|(name, new)| name == key && holds(new, old))),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

/// The files are never rewritten. `KEEP_SAVE=path` makes one for a new version.
#[test]
fn the_kept_save_of_every_version_loads_whole_and_plays_on() {
    let arena = || {
        Headless::new(
            Start::new(shipped("arena"), 1).played_by(shipped("arena").bot),
            default(),
        )
    };
    if let Ok(path) = std::env::var("KEEP_SAVE") {
        let mut game = arena();
        game.run_for(50.0);
        fs::write(path, saved(game.world())).unwrap();
    }
    let newest = saved(arena().world())[8];
    for version in 1..=newest {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/saves/version_{version}/arena.save"));
        let file = fs::read(path).unwrap();
        let snapshot = Snapshot::from_bytes(&file).unwrap();
        let mut game = Game::new();
        game.spawn(shipped("arena").ground);
        snapshot
            .actors()
            .iter()
            .for_each(|actor| recreate(&mut game, actor));
        assert!(snapshot.restore(game.world_mut()).unwrap().is_whole());
        let again = unpack::parts(&saved(game.world()));
        for (name, old) in unpack::parts(&file) {
            assert!(
                again
                    .iter()
                    .any(|(new, value)| *new == name && holds(value, &old)),
                "{name} has lost something"
            );
        }
        game.run(5.0);
        assert!(!game.log::<OrderIssued>().is_empty());
    }
}

fn recreate(game: &mut Game, actor: &bevy_ai_director::save::SavedActor) {
    use bevy_ai_director::save::ActorRole;
    let entity = game.spawn((actor.id, actor.transform.unwrap_or_default()));
    let kind = actor
        .kind
        .as_ref()
        .and_then(|name| game.res::<NpcTypes>().get(name));
    match (actor.role, kind.map(NpcType::components)) {
        (ActorRole::Npc, Some(components)) => game.insert(entity, components),
        (ActorRole::Npc, None) => game.insert(entity, Brain::default()),
        (ActorRole::Protagonist, _) => game.insert(entity, Protagonist),
        (ActorRole::Commander, _) => game.insert(entity, Commander::default()),
        (ActorRole::Director, _) => game.insert(entity, Director::default()),
        _ => {}
    }
    actor
        .vitals
        .zip(actor.condition)
        .into_iter()
        .for_each(|it| game.insert(entity, it));
}
