//! Pools of NPCs, and starting a run again.

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::{
    actor::{Home, Split},
    save::{Recycle, ResetRun},
};

use crate::harness::*;

const SEED: u64 = 5;

fn game() -> Game {
    Game::with(DirectorPlugin::xy().seed(SEED))
}

fn reset(game: &mut Game) {
    ResetRun::with_seed(SEED).apply(game.world_mut());
}

fn recycle(game: &mut Game, npc: Entity, kind: &str) {
    let components = game.res::<NpcTypes>().get(kind).unwrap().components();
    let world = game.world_mut();
    world
        .commands()
        .entity(npc)
        .queue(Recycle)
        .insert(components)
        .remove::<Disabled>();
    world.flush();
}

/// Plays a fight with a new player and three new grunts, and gives them and its hash.
fn fight(game: &mut Game) -> ([Entity; 4], u64) {
    let player = game.player(Vec3::ZERO);
    let [a, b, c] = [-3.0, 0.0, 3.0].map(|y| game.of_type("grunt", at(14.0, y), WEST));
    game.run(3.0);
    ([player, a, b, c], game.hash())
}

#[test]
fn a_new_run_keeps_a_home_that_the_game_set_and_no_other() {
    let mut game = game();
    let [given, derived] = [0.0, 9.0].map(|y| game.puppet(at(0.0, y), EAST));
    let home = Home::new(at(7.0, 7.0), Dir3::Y);
    game.insert(given, home);
    game.tick();
    game.teleport(derived, at(3.0, 9.0));
    // It is told from the other after a load too.
    Snapshot::take(game.world())
        .unwrap()
        .restore(game.world_mut())
        .unwrap();
    reset(&mut game);
    game.tick();
    assert_eq!(
        (
            *game.get::<Home>(given),
            game.get::<Home>(derived).position()
        ),
        (home, Some(at(3.0, 9.0)))
    );
}

#[test]
fn what_the_last_run_left_in_a_pool_does_not_change_the_next() {
    let pools: [fn(&mut Game, Entity); 2] = [
        |game, npc| game.insert(npc, Condition::Absent),
        |game, npc| game.insert(npc, (Condition::Dead, Disabled)),
    ];
    for pool in pools {
        let mut game = game();
        let (mut actors, fresh) = fight(&mut game);
        for _ in 0..2 {
            game.despawn(actors[0]);
            actors[1..].iter().for_each(|&npc| pool(&mut game, npc));
            reset(&mut game);
            let again;
            (actors, again) = fight(&mut game);
            assert_eq!(again, fresh);
        }
    }
}

#[test]
fn a_pool_that_was_filled_ahead_keeps_its_place_in_the_order_of_ids() {
    let mut game = game();
    let pool = [(); 3].map(|()| game.of_type("grunt", at(14.0, 0.0), WEST));
    pool.iter().for_each(|&npc| game.insert(npc, Disabled));
    let play = |game: &mut Game| {
        let player = game.player(Vec3::ZERO);
        game.run(0.5);
        recycle(game, pool[0], "grunt");
        game.insert(pool[0], placed(at(14.0, 0.0), WEST));
        game.run(3.0);
        let result = (game.hash(), game.position(pool[0]));
        game.despawn(player);
        game.insert(pool[0], Disabled);
        result
    };
    let fresh = play(&mut game);
    reset(&mut game);
    assert_eq!(play(&mut game), fresh);
}

#[test]
fn one_that_comes_back_from_the_pool_as_it_is_is_saved_like_any_other() {
    let mut game = game();
    let npc = game.of_type("grunt", Vec3::ZERO, EAST);
    game.tick();
    game.insert(npc, Condition::Absent);
    reset(&mut game);
    let player = game.player(at(3.0, 0.0));
    game.insert(npc, Condition::Active);
    game.run(2.0);
    assert!(game.contact(npc, player).is_some());
    let snapshot = Snapshot::take(game.world()).unwrap();
    reset(&mut game);
    assert!(snapshot.restore(game.world_mut()).unwrap().is_whole());
    assert!(game.contact(npc, player).is_some());
}

#[test]
fn a_splitter_splits_once_however_it_is_pooled_on_the_tick_that_it_dies() {
    let dead = || (Condition::Dead, Vitals::new(0.0, 100.0));
    type Pool<'a> = &'a dyn Fn(&mut Game, Entity);
    let ways: [Pool; 7] = [
        &|game, npc| game.insert(npc, (Condition::Absent, dead().1)),
        &|game, npc| game.insert(npc, (dead(), Disabled)),
        &|game, npc| game.insert(npc, (dead().1, Disabled)),
        &|game, npc| {
            game.insert(npc, dead());
            game.insert(npc, (Condition::Absent, Vitals::full(100.0)));
        },
        &|game, npc| {
            game.insert(npc, dead());
            recycle(game, npc, "splitter");
        },
        &|game, npc| {
            game.insert(npc, dead());
            game.tick();
            recycle(game, npc, "splitter");
        },
        &|game, npc| {
            game.insert(npc, dead());
            game.despawn(npc);
        },
    ];
    let splits = |pool: &dyn Fn(&mut Game, Entity)| {
        let mut game = Game::extended(DirectorPlugin::xy(), record::<Split>);
        let npc = game.of_type("splitter", at(4.0, 0.0), EAST);
        game.tick();
        pool(&mut game, npc);
        game.run(0.5);
        Vec::from_iter(
            game.log::<Split>()
                .iter()
                .map(|split| (split.count, split.position.x.round())),
        )
    };
    for (index, pool) in ways.into_iter().enumerate() {
        assert_eq!(splits(pool), [(3, 4.0)], "way {index}");
    }
    assert_eq!(splits(&|game, npc| game.insert(npc, Condition::Absent)), []);
    assert_eq!(splits(&|game, npc| recycle(game, npc, "grunt")), []);
}

#[test]
fn recycling_enables_an_npc_that_was_pooled_as_disabled() {
    let mut game = Game::new();
    let npc = game.npc(Vec3::ZERO, EAST);
    game.tick();
    game.insert(npc, (Condition::Dead, Disabled));
    game.tick();
    Recycle.apply(game.world_mut().entity_mut(npc));
    game.run(1.0);
    assert_eq!(game.doing(npc), Some(OrderKind::Patrol));
}
