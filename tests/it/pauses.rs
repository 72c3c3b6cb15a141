//! Holding the AI, or disabling one entity, loses nothing.

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::{
    brain::{Crossing, Impulse, ManualCrossings, Shield, SlotClaims},
    knowledge::Tip,
    space::{AreaRules, Door, DoorState},
    spawning::Spawner,
};

use crate::harness::*;

#[derive(Resource)]
struct Paused;

fn pausable() -> Game {
    Game::extended(DirectorPlugin::xy(), |app| {
        app.configure_sets(
            FixedUpdate,
            DirectorSystems::All.run_if(not(resource_exists::<Paused>)),
        );
    })
}

fn pause(game: &mut Game, ticks: u32) {
    game.insert_resource(Paused);
    (0..ticks).for_each(|_| game.tick());
    game.world_mut().remove_resource::<Paused>();
}

fn enable(game: &mut Game, entity: Entity) {
    game.world_mut().entity_mut(entity).remove::<Disabled>();
}

#[test]
fn resources_that_are_removed_during_a_pause_come_back_after_it() {
    let mut game = pausable();
    game.tick();
    let world = game.world_mut();
    world.remove_resource::<AreaRules>();
    world.remove_resource::<SlotClaims>();
    world.remove_resource::<Spawner>();
    pause(&mut game, 3);
    game.tick();
    let world = game.world_mut();
    assert!(world.contains_resource::<AreaRules>() && world.contains_resource::<SlotClaims>());
    assert!(world.contains_resource::<Spawner>());
}

#[test]
fn the_end_of_a_crossing_outlasts_a_pause_of_the_ai_or_of_the_npc() {
    let seconds_to_go_on = |hold: fn(&mut Game, Entity)| {
        let mut game = pausable();
        game.insert_resource(ManualCrossings::All);
        game.level(&[".....", ".....", "@@.@@", ".....", "....."]);
        let door = game.spawn((Door::new(1.0), Transform::from_xyz(2.5, 2.5, 0.0)));
        let npc = game.puppet(at(2.5, 0.5), Vec2::Y);
        let id = game.order(npc, Order::move_to(at(2.5, 4.5)));
        game.until(5.0, |game| !game.log::<Crossing>().is_empty())
            .unwrap();
        game.get_mut::<Door>(door).state = DoorState::Open;
        game.send(EndCrossing::Done(npc));
        hold(&mut game, npc);
        game.until(5.0, |game| game.outcome(id) == Some(Outcome::Done))
    };
    let unbroken = seconds_to_go_on(|_, _| {}).unwrap();
    assert_eq!(seconds_to_go_on(|game, _| pause(game, 4)), Some(unbroken));
    assert_eq!(seconds_to_go_on(|game, _| pause(game, 500)), Some(unbroken));
    let disabled = seconds_to_go_on(|game, npc| {
        game.insert(npc, Disabled);
        game.run(20.0);
        enable(game, npc);
    });
    assert_eq!(disabled, Some(unbroken));
}

#[test]
fn every_kind_of_message_is_read_once_after_a_pause() {
    let hash_after = |ticks: u32, is_sent: bool| {
        let mut game = pausable();
        let player = game.player(at(-30.0, 0.0));
        let [hearer, victim, informed, pushed] =
            [0.0, 20.0, 40.0, 60.0].map(|y| game.npc(at(0.0, y), EAST));
        game.run(0.5);
        if is_sent {
            let tip = Tip::new(informed, Subject::Actor(game.id(player)), at(9.0, 40.0));
            game.send(Noise::disturbance(at(4.0, 0.0), 10.0));
            game.send(Hurt::new(victim, 5.0).by(player));
            game.send(Fired::by(player));
            game.send(tip);
            game.send(Impulse::new(pushed, at(6.0, 0.0)));
        }
        pause(&mut game, ticks);
        game.run(0.2);
        assert_eq!(game.alert(hearer) > AlertLevel::Calm, is_sent);
        game.hash()
    };
    assert_eq!(hash_after(30, true), hash_after(0, true));
    assert_ne!(hash_after(30, false), hash_after(0, true));
}

#[test]
fn an_npc_that_is_spawned_disabled_is_like_any_other_once_enabled() {
    let fight = |is_disabled_at_first: bool| {
        let mut game = Game::new();
        game.player(Vec3::ZERO);
        if !is_disabled_at_first {
            game.run(1.0);
        }
        let bulwark = game.of_type("bulwark", at(12.0, 0.0), WEST);
        game.get_mut::<Figure>(bulwark).radius = -1.0;
        if is_disabled_at_first {
            game.insert(bulwark, Disabled);
            game.run(1.0);
            enable(&mut game, bulwark);
        }
        game.run(1.0);
        (
            game.get::<Shield>(bulwark).arc(),
            game.get::<Figure>(bulwark).radius,
            game.position(bulwark),
        )
    };
    assert_eq!(fight(true), fight(false));
    assert_eq!(fight(true).0, Some(140.0));
}

#[test]
fn what_has_a_disabled_parent_stays_where_it_is_and_moves_with_it() {
    let mut game = Game::new();
    let parent = game.spawn(Transform::from_xyz(20.0, 0.0, 0.0));
    let wall = game.wall(Vec3::ZERO, 2.0, 2.0);
    let (player, guard) = (game.player(at(0.0, 8.0)), game.puppet(at(14.0, 8.0), EAST));
    for child in [wall, player] {
        game.insert(child, ChildOf(parent));
    }
    game.insert(parent, Disabled);
    game.run(3.0);
    let is_wall_at = |game: &Game, x: f32| !game.layout().can_see(at(x, -3.0), at(x, 3.0), 1.0);
    assert!(is_wall_at(&game, 20.0) && !is_wall_at(&game, 0.0));
    assert_eq!(game.contact(guard, player).unwrap().position, at(20.0, 8.0));
    game.teleport(parent, at(30.0, 0.0));
    game.tick();
    assert!(is_wall_at(&game, 30.0) && !is_wall_at(&game, 20.0));
}
