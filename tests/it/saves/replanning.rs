//! A save whose exact-resume part is dropped loses nothing that a player would notice.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ai_director::{
    brain::{AttackPhase, Route, Travel},
    orders::Duty,
    sandbox::{Checkpoint, Headless},
    save::Resume,
    sim::{StableIds, Tick},
};
use ciborium::Value;

use super::{
    assert_same, load, played, public_state, random_ticks, saved, scenario, tamper, through_bytes,
};
use crate::{harness::*, hordes, search, unpack};

fn by_id<C: Component, T>(world: &World, read: impl Fn(&C) -> Option<T>) -> BTreeMap<StableId, T> {
    let ids = world.resource::<StableIds>().iter();
    ids.filter_map(|(id, entity)| Some((id, read(world.get(entity)?)?)))
        .collect()
}

/// Those that have a path and are moving along it.
fn on_their_way(world: &World) -> BTreeSet<StableId> {
    let going = by_id(world, |route: &Route| {
        (route.travel() == Travel::Going).then_some(())
    });
    let moving = by_id(world, |motion: &DesiredMotion| {
        Some(motion.velocity.length() > 0.1)
    });
    going.into_keys().filter(|id| moving[id]).collect()
}

/// Whether an NPC has its path, and a friend is pressed against it.
fn is_held_by_a_friend(world: &World, npc: StableId) -> bool {
    let travel = by_id(world, |route: &Route| Some(route.travel()));
    let places = by_id(world, |transform: &Transform| Some(transform.translation));
    let is_touching =
        |friend: &StableId| *friend != npc && places[friend].distance(places[&npc]) < 0.9;
    travel[&npc] == Travel::Going && travel.keys().any(is_touching)
}

/// What each NPC, Commander and Director knows of, and when it last sensed that.
fn knowledge(world: &World) -> BTreeMap<StableId, Vec<(Subject, Tick)>> {
    by_id(world, |contacts: &Contacts| {
        Some(
            contacts
                .all()
                .iter()
                .map(|contact| (contact.subject, contact.tick))
                .collect(),
        )
    })
}

/// The state of each token that is held or waited for, by the documented record.
fn tokens(world: &World) -> BTreeMap<u64, String> {
    let mut records = unpack::records(&saved(world)).into_iter();
    let (_, tokens) = records.find(|(name, _)| name == "attack_token").unwrap();
    let entry = |(id, token): (Value, Value)| {
        let (state, _) = token.into_map().unwrap().remove(0);
        (id.deserialized().unwrap(), state.into_text().unwrap())
    };
    tokens.into_map().unwrap().into_iter().map(entry).collect()
}

/// Counts the strikes and shots of each swing, by its NPC and the tick on which its strike began.
#[derive(Resource, Default, Clone)]
struct Landed(BTreeMap<(StableId, Tick), u32>);

fn count_landings(
    (mut strikes, mut shots): (MessageReader<Strike>, MessageReader<Shot>),
    npcs: Query<(&StableId, &Attacking)>,
    mut landed: ResMut<Landed>,
) {
    let attackers = strikes.read().map(|strike| strike.attacker);
    for attacker in attackers.chain(shots.read().map(|shot| shot.shooter)) {
        let (&id, attacking) = npcs.get(attacker).unwrap();
        let swing = attacking.swing().unwrap();
        assert_eq!(swing.phase, AttackPhase::Strike);
        *landed.0.entry((id, swing.started)).or_default() += 1;
    }
}

fn counted(mut game: Headless, so_far: Landed) -> Headless {
    game.insert_resource(so_far)
        .add_systems(FixedLast, count_landings);
    game
}

/// At each of 50 ticks of a scenario, plays one second on from a save with no exact-resume part, beside
/// a run that goes on exactly.
pub fn assert_replans(name: &str) {
    let mut continuous = counted(played(&scenario(name)), default());
    let mut travellers = 0;
    for tick in random_ticks(name, 50) {
        continuous.run_for((tick - continuous.clock().tick().0) as f32 / HZ);
        let mut checkpoint = Checkpoint::take(continuous.world_mut()).unwrap();
        let landed = continuous.world().resource::<Landed>();
        let [mut exact, mut replanned] =
            [(); 2].map(|()| counted(played(&default()), landed.clone()));
        checkpoint.load(exact.world_mut()).unwrap();
        checkpoint.snapshot = through_bytes(&checkpoint.snapshot.without_exact_resume());
        let restored = checkpoint.load(replanned.world_mut()).unwrap();
        assert!(restored.is_whole() && restored.resume == Resume::Replanned);
        assert_eq!(
            public_state::read(replanned.world()),
            public_state::read(continuous.world())
        );
        assert_eq!(tokens(replanned.world()), tokens(continuous.world()));

        let mut stalled = on_their_way(continuous.world());
        travellers += stalled.len();
        for step in 0..HZ as u32 {
            exact.run_for(1.0 / HZ);
            replanned.run_for(1.0 / HZ);
            if step == 0 {
                assert_eq!(
                    knowledge(replanned.world()),
                    knowledge(exact.world()),
                    "{tick}"
                );
            }
            // One whose way ends in this second anyway has nowhere to be on its way to.
            let (again, still) = (on_their_way(replanned.world()), on_their_way(exact.world()));
            stalled.retain(|id| !again.contains(id) && still.contains(id));
        }
        stalled.retain(|id| !is_held_by_a_friend(replanned.world(), *id));
        assert_eq!(stalled, default(), "from tick {tick}");
        let landed = &replanned.world().resource::<Landed>().0;
        assert!(landed.values().all(|&count| count == 1), "from tick {tick}");

        // With nobody left to attack, every token comes back.
        let mut players = replanned
            .world_mut()
            .query_filtered::<&mut Condition, With<Protagonist>>();
        for mut player in players.iter_mut(replanned.world_mut()) {
            *player = Condition::Absent;
        }
        replanned.run_for(0.5);
        replanned.run_until(4.0, |world| {
            by_id(world, |attacking: &Attacking| attacking.swing()).is_empty()
        });
        replanned.run_for(0.5);
        assert_eq!(tokens(replanned.world()), default(), "from tick {tick}");
    }
    assert!(travellers > 0 || name == "gauntlet");
}

#[test]
fn a_strike_that_has_landed_does_not_again_from_any_tick_of_a_fight() {
    let strikes = |drops: bool| {
        let mut game = Game::new();
        game.player(Vec3::ZERO);
        game.of_type("grunt", at(1.2, 0.0), WEST);
        game.until(5.0, |game| {
            if drops {
                load(
                    game,
                    &Snapshot::take(game.world()).unwrap().without_exact_resume(),
                );
            }
            false
        });
        game.log::<Strike>().len()
    };
    assert!(strikes(false) > 2);
    assert_eq!(strikes(true), strikes(false));
}

#[test]
fn a_runner_keeps_its_pace_through_a_load_on_every_tick() {
    let [steady, loaded] = [false, true].map(|drops| {
        let mut game = Game::new();
        let npc = game.puppet(Vec3::ZERO, EAST);
        game.order(npc, Order::move_to(at(90.0, 0.0)).at(Gait::Run));
        game.run(1.0);
        game.until(3.0, |game| {
            if drops {
                load(
                    game,
                    &Snapshot::take(game.world()).unwrap().without_exact_resume(),
                );
            }
            false
        });
        game.position(npc).x
    });
    assert_near(loaded, steady, 0.2);
}

#[test]
fn a_coasting_crowd_at_any_detail_is_on_its_way_again_within_a_second() {
    let (mut game, npcs, _) = hordes::hall();
    game.res_mut::<Tuning>().pacing.detail.enabled = true;
    game.player(at(110.0, 200.0));
    let orders = hordes::send_all(&mut game, &npcs);
    game.run(6.0);
    let mut stalled = on_their_way(game.world());
    assert!(stalled.len() > 280);
    let snapshot = Snapshot::take(game.world()).unwrap().without_exact_resume();
    load(&mut game, &snapshot);
    game.until(1.0, |game| {
        stalled = &stalled - &on_their_way(game.world());
        false
    });
    assert_eq!(stalled, default());
    let ids = npcs.iter().map(|&npc| game.get::<Duty>(npc).id().unwrap());
    assert_eq!(Vec::from_iter(ids), orders);
}

#[test]
fn another_revision_or_other_features_drop_the_part_unread() {
    let (game, ..) = search::lose_the_player(None);
    let save = saved(game.world());
    let edits: [fn(&mut Value); 2] = [
        |exact| {
            *unpack::field(exact, "revision") = u32::MAX.into();
            *unpack::field(unpack::field(exact, "sections"), "route") = Value::Bytes(vec![9]);
        },
        |exact| _ = unpack::field(exact, "sections").as_map_mut().unwrap().pop(),
    ];
    let [mut dropped, mut other] = [(); 2].map(|()| search::lose_the_player(None).0);
    load(
        &mut dropped,
        &Snapshot::from_bytes(&save).unwrap().without_exact_resume(),
    );
    for edit in edits {
        let edited = tamper::resealed(&save, |all| edit(unpack::field(all, "exact_resume")));
        other.run(1.0);
        let resume = load(&mut other, &Snapshot::from_bytes(&edited).unwrap());
        assert_eq!(resume, Resume::Replanned);
        assert_same(other.world(), dropped.world());
    }
}

#[test]
fn paths_are_planned_on_the_level_that_came_with_the_save_and_not_on_the_last() {
    let mut old = Game::new();
    let npc = old.puppet(Vec3::ZERO, EAST);
    let order = old.order(npc, Order::move_to(at(6.0, 0.0)));
    old.run(0.5);
    let mut new = Game::new();
    let block = new.wall(Vec3::ZERO, 300.0, 300.0);
    new.run(0.1);
    new.despawn(block);
    load(
        &mut new,
        &Snapshot::take(old.world()).unwrap().without_exact_resume(),
    );
    new.run(4.0);
    assert_eq!(new.outcome(order), Some(Outcome::Done));
}
