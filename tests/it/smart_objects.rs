//! Slots, alarms, guns and hiding places.

use std::collections::BTreeSet;

use bevy_ai_director::{
    actor::HidingIn,
    behaviour::{ActionPhase, HiderFound, ObjectUsed},
    brain::{SlotClaims, SmartObject},
    knowledge::Tip,
    orders::Duty,
    sim::{RunSeed, StableIds, Tick},
};

use crate::harness::*;

fn base(seed: u64) -> Game {
    let mut game = Game::on_defaults(DirectorPlugin::xy().seed(seed));
    record::<ObjectUsed>(&mut game);
    record::<HiderFound>(&mut game);
    game
}

fn object(game: &mut Game, activity: &str, position: Vec3) -> Entity {
    game.spawn((SmartObject::new(activity), placed(position, EAST)))
}

fn uses(game: &Game, phase: ActionPhase) -> Vec<Entity> {
    let all = game
        .log::<ObjectUsed>()
        .iter()
        .filter(|it| it.phase == phase);
    all.map(|it| it.object).collect()
}

#[test]
fn each_user_gets_a_slot_of_its_own_and_one_too_many_is_refused() {
    let mut game = base(0);
    let slots = [at(-1.0, 0.0), at(1.0, 0.0)];
    let bench = game.spawn((
        SmartObject::new("sit").with_slots(slots),
        placed(at(0.0, 5.0), Vec2::Y),
    ));
    let npcs = [-2.0, 2.0, 0.0].map(|x| game.puppet(at(x, 0.0), EAST));
    let orders = npcs.map(|npc| game.order(npc, Order::interact(game.id(bench))));
    game.run(8.0);
    assert_eq!(
        orders.map(|id| game.outcome(id)),
        [None, None, Some(Outcome::Failed(Failure::Taken))]
    );
    for (npc, slot) in npcs.into_iter().zip(slots) {
        assert!(
            game.position(npc).distance(slot + at(0.0, 5.0)) < 0.4 && game.facing(npc).y > 0.99
        );
    }
}

#[test]
fn no_slot_is_held_twice_or_leaked_whoever_goes_when() {
    let mut most_held = 0;
    for seed in 0..10 {
        let (mut game, mut random) = (
            base(seed),
            RunSeed::new(seed).stream(default(), "chaos", Tick(0)),
        );
        let (mut npcs, mut objects) = (Vec::new(), Vec::new());
        for _ in 0..1500 {
            let spot = at(random.between(-4.0, 4.0), random.between(-4.0, 4.0));
            let (npc, thing) = (random.pick(&npcs).copied(), random.pick(&objects).copied());
            match (random.between(0.0, 130.0) as u8, npc.zip(thing)) {
                (0..3, _) => npcs.push(game.of_type(
                    random.pick(&["civilian", "guard"]).unwrap(),
                    spot,
                    EAST,
                )),
                (3..5, _) => {
                    let kind =
                        SmartObject::new(*random.pick(&["sit", "sit", "gun", "alarm"]).unwrap());
                    objects.push(
                        game.spawn((kind.with_slots([Vec3::ZERO, Vec3::X]), placed(spot, EAST))),
                    );
                }
                (5, Some((npc, _))) => game.despawn(npc),
                (6, Some((_, thing))) => game.despawn(thing),
                (7, Some((npc, _))) => game.insert(
                    npc,
                    *random
                        .pick(&[
                            Condition::Dead,
                            Condition::Absent,
                            Condition::Stunned,
                            Condition::Active,
                        ])
                        .unwrap(),
                ),
                (8, Some((npc, _))) => game.insert(npc, bevy::ecs::entity_disabling::Disabled),
                (9, Some((_, thing))) => _ = game.get_mut::<SmartObject>(thing).slots.pop(),
                (10, Some((npc, _))) => _ = game.order(npc, Order::move_to(spot)),
                (11..30, Some((npc, thing))) => {
                    _ = game.order(npc, Order::interact(game.id(thing)))
                }
                _ => {}
            }
            npcs.retain(|&npc| game.world().get_entity(npc).is_ok());
            objects.retain(|&thing| game.world().get_entity(thing).is_ok());
            game.tick();
            let mut held = BTreeSet::new();
            for (npc, target, slot) in game.res::<SlotClaims>().iter() {
                let [npc, thing] =
                    [npc, target].map(|id| game.res::<StableIds>().entity(id).unwrap());
                assert!(
                    held.insert((target, slot))
                        && slot < game.get::<SmartObject>(thing).slots.len()
                );
                assert_eq!(
                    game.get::<Duty>(npc).order().unwrap().task,
                    Order::interact(target).task
                );
            }
            most_held = most_held.max(held.len());
        }
        npcs.iter().for_each(|&npc| game.despawn(npc));
        game.tick();
        assert_eq!(game.res::<SlotClaims>().iter().count(), 0);
        let ended =
            uses(&game, ActionPhase::Done).len() + uses(&game, ActionPhase::Interrupted).len();
        assert_eq!(uses(&game, ActionPhase::Began).len(), ended);
    }
    assert!(most_held > 5);
}

#[test]
fn a_runner_finds_out_at_the_panel_that_it_is_broken_and_another_is_rung() {
    let mut game = base(0);
    game.wall(at(0.0, 25.0), 400.0, 1.0);
    let guards = [0.0, 2.0, 4.0].map(|y| game.of_type("guard", at(0.0, y), EAST));
    let squad = game.squad(None, &guards);
    game.insert(squad, Turf::new(Vec3::ZERO, 20.0));
    let far = game.of_type("guard", at(0.0, 35.0), EAST);
    let [broken, sound] = [-6.0, -14.0].map(|x| object(&mut game, SmartObject::ALARM, at(x, 0.0)));
    game.get_mut::<SmartObject>(broken).is_working = false;
    game.player(at(7.0, 2.0));
    let is_broken = |it: &&OrderEnded| it.outcome == Outcome::Failed(Failure::Broken);
    game.until(15.0, |game| {
        game.log::<OrderEnded>().iter().any(|it| is_broken(&it))
    })
    .unwrap();
    let runner = game.log::<OrderEnded>().iter().find(is_broken).unwrap().npc;
    assert!(
        game.position(runner).distance(at(-6.0, 0.0)) < 1.5 && game.alert(far) == AlertLevel::Calm
    );
    game.until(15.0, |game| game.alert(far) >= AlertLevel::Alert)
        .unwrap();
    game.run(10.0);
    assert_eq!(uses(&game, ActionPhase::Done), [sound]);
}

#[test]
fn a_squad_mans_a_post_in_peace_and_a_gun_in_a_fight() {
    let mut game = base(0);
    let guards = [0.0, 2.0, 4.0].map(|y| game.of_type("guard", at(0.0, y), EAST));
    let squad = game.squad(None, &guards);
    game.insert(squad, Turf::new(Vec3::ZERO, 10.0));
    let (post, gun) = (
        object(&mut game, SmartObject::GUARD, at(3.0, 0.0)),
        object(&mut game, SmartObject::GUN, at(2.0, 3.0)),
    );
    game.run(10.0);
    assert_eq!(uses(&game, ActionPhase::Began), [post]);
    let player = game.player(at(13.0, 0.0));
    game.send(Noise::gunfire(at(13.0, 0.0), 40.0).by(player));
    let is_mounted = |shot: &Shot| {
        shot.from.xy().distance(Vec2::new(2.0, 3.0)) < 1.0
            && shot.attack == SmartObject::MOUNTED_ATTACK
    };
    assert!(
        game.until(20.0, |game| game
            .log::<Shot>()
            .iter()
            .filter(|it| is_mounted(it))
            .count()
            > 8)
            .is_some()
    );
    game.despawn(gun);
    game.run(0.1);
    assert!(guards.iter().all(|&npc| {
        game.get::<Attacks>(npc)
            .iter()
            .all(|it| it.name != SmartObject::MOUNTED_ATTACK)
    }));
}

#[test]
fn a_guard_who_saw_the_player_hide_goes_straight_to_that_place() {
    let mut game = base(0);
    let guard = game.sentry(Vec3::ZERO);
    let lockers =
        [at(4.0, 2.0), at(9.0, 0.0)].map(|spot| object(&mut game, SmartObject::HIDE, spot));
    let player = game.player(at(9.0, 0.0));
    game.until(5.0, |game| game.watches(guard, player)).unwrap();
    game.insert(player, HidingIn(lockers[1]));
    game.until(6.0, |game| !game.log::<HiderFound>().is_empty())
        .unwrap();
    assert_eq!(uses(&game, ActionPhase::Began), [lockers[1]]);
    assert!(game.world().get::<HidingIn>(player).is_none());
}

#[test]
fn two_in_one_place_are_found_in_the_same_order_whoever_got_in_first() {
    for order in [[0, 1], [1, 0]] {
        let mut game = base(0);
        let guard = game.sentry(Vec3::ZERO);
        let locker = object(&mut game, SmartObject::HIDE, at(9.0, 0.0));
        let players = [0.0, 0.5].map(|y| game.player(at(9.0, y)));
        game.until(5.0, |game| game.watches(guard, players[0]))
            .unwrap();
        for index in order {
            game.insert(players[index], HidingIn(locker));
        }
        game.until(6.0, |game| !game.log::<HiderFound>().is_empty());
        let found = game.log::<HiderFound>().iter().map(|found| found.hider);
        assert_eq!(Vec::from_iter(found), players);
    }
}

/// The lockers that a search opens, with the player in one of them from the start, until it is found.
fn opened(seed: u64, hideout: usize, is_tipped_off: bool) -> (Vec<Entity>, bool) {
    let mut game = base(seed);
    let guards = [0.0, 2.0].map(|y| game.of_type("guard", at(0.0, y), EAST));
    let squad = game.squad(None, &guards);
    let spots = [at(8.0, 3.0), at(10.0, -3.0), at(13.0, 2.0), at(200.0, 0.0)];
    let lockers = spots.map(|spot| object(&mut game, SmartObject::HIDE, spot));
    let player = game.spawn((
        Protagonist,
        HidingIn(lockers[hideout]),
        placed(spots[hideout], EAST),
    ));
    if is_tipped_off {
        game.send(Tip::new(
            squad,
            Subject::Actor(game.id(player)),
            at(10.0, 0.0),
        ));
    }
    let found = game.until(30.0, |game| !game.log::<HiderFound>().is_empty());
    (uses(&game, ActionPhase::Done), found.is_some())
}

#[test]
fn searchers_look_in_hiding_places_without_knowing_which_is_taken() {
    assert_eq!(opened(0, 0, false), (Vec::new(), false));
    let mut finds = 0;
    for seed in 0..6 {
        let (all, _) = opened(seed, 3, true);
        for hideout in 0..3 {
            let (until_found, is_found) = opened(seed, hideout, true);
            assert!(all.starts_with(&until_found), "seed {seed}");
            finds += u32::from(is_found);
        }
    }
    assert!((6..18).contains(&finds), "{finds}");
}
