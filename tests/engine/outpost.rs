//! The `outpost` example, with no window.

#[allow(dead_code)]
#[path = "../../examples/outpost/game/mod.rs"]
mod game;

use avian3d::PhysicsPlugins;
use bevy_ai_director::{
    avian::Avian3dPlugin,
    brain::{Crossing, Interacting},
    sim::Tick,
    space::LinkKind,
};
use game::{
    alarm::Alarm,
    intruder::{Deed, Intruder},
    level::{START, UPSTAIRS, WAIST},
};

use crate::harness::*;

/// The game, its intruder and its guards: two of the yard, and two of the house.
fn outpost() -> (Game, Entity, Vec<Entity>) {
    let mut game = Game::extended(DirectorPlugin::default(), |app| {
        crate::add_meshes(app.add_plugins(TaskPoolPlugin::default()));
        app.add_plugins((
            TransformPlugin,
            PhysicsPlugins::default(),
            Avian3dPlugin::default(),
            game::plugin,
        ));
        app.finish();
    });
    let world = game.world_mut();
    let intruder = world
        .query_filtered::<Entity, With<Intruder>>()
        .single(world)
        .unwrap();
    let mut guards: Vec<_> = world
        .query_filtered::<Entity, With<Brain>>()
        .iter(world)
        .collect();
    guards.sort_by_key(|&guard| game.id(guard));
    game.get_mut::<Exposure>(intruder).visibility = 0.0;
    game.run(0.2);
    (game, intruder, guards)
}

/// The intruder uses what is at a spot, and slips away.
fn use_at(game: &mut Game, intruder: Entity, spot: Vec3) {
    game.teleport(intruder, spot);
    game.get_mut::<Intruder>(intruder).deed = Some(Deed::Use);
    game.tick();
    game.teleport(intruder, START);
}

fn rings(game: &mut Game) -> bool {
    game.res::<Alarm>().0 > Tick(0)
}

#[test]
fn left_alone_the_guards_walk_both_storeys_and_raise_no_alarm() {
    let (mut game, _, guards) = outpost();
    let (mut lowest, mut highest) = (f32::MAX, f32::MIN);
    let alarm = game.until(70.0, |game| {
        let height = game.position(guards[3]).y - WAIST;
        (lowest, highest) = (lowest.min(height), highest.max(height));
        rings(game)
    });
    assert!(
        alarm.is_none() && lowest < 0.1 && highest > UPSTAIRS - 0.1,
        "{lowest} to {highest}"
    );
    assert!(
        game.log::<OrderEnded>()
            .iter()
            .all(|ended| ended.outcome == Outcome::Replaced),
        "{:?}",
        game.log::<OrderEnded>()
    );
    assert!(
        game.log::<Crossing>()
            .iter()
            .any(|crossing| crossing.kind == LinkKind::Door)
    );
}

#[test]
fn a_guard_takes_the_ladder_both_ways() {
    let (mut game, _, guards) = outpost();
    game.teleport(guards[0], Vec3::new(-10.0, WAIST, 4.0));
    for goal in [Vec3::new(-5.0, UPSTAIRS, 3.5), Vec3::new(-10.0, 0.0, 4.0)] {
        assert_eq!(
            game.carry_out(guards[0], Order::move_to(goal).at(Gait::Run), 6.0),
            Some(Outcome::Done)
        );
        assert!(game.position(guards[0]).distance(goal + Vec3::Y * WAIST) < 0.3);
    }
    assert_eq!(
        game.log::<Crossing>()
            .iter()
            .filter(|crossing| crossing.npc == guards[0] && crossing.kind == LinkKind::Ladder)
            .count(),
        2
    );
}

#[test]
fn an_open_door_sends_a_guard_running_to_the_alarm_which_alerts_everyone() {
    let (mut game, intruder, guards) = outpost();
    use_at(&mut game, intruder, Vec3::new(-3.0, WAIST, 5.8));
    assert!(game.until(60.0, rings).is_some());
    assert!(
        game.position(game.log::<Interacting>()[0].npc)
            .distance(Vec3::new(1.5, 1.3, 5.0))
            < 1.8
    );
    game.run(1.0);
    assert!(
        guards
            .iter()
            .all(|&guard| game.alert(guard) >= AlertLevel::Alert)
    );
}

#[test]
fn a_knocked_out_comrade_brings_the_alarm_and_is_woken() {
    let (mut game, intruder, guards) = outpost();
    let victim = game.get::<Transform>(guards[0]);
    let behind = victim.translation + victim.back() * 1.2;
    use_at(&mut game, intruder, behind);
    assert_eq!(*game.get::<Condition>(guards[0]), Condition::Unconscious);
    assert!(game.until(60.0, rings).is_some());
    assert!(
        game.until(30.0, |game| game.doing(guards[0]).is_some())
            .is_some()
    );
}

#[test]
fn its_drill_takes_its_state_back_from_a_save() {
    let (mut game, ..) = outpost();
    game.run(2.0);
    let (snapshot, hash) = (Snapshot::take(game.world()).unwrap(), game.hash());
    game.run(1.0);
    assert!(snapshot.restore(game.world_mut()).unwrap().is_whole());
    assert_eq!(game.hash(), hash);
}
