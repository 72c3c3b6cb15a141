//! The `outpost` example, with no window.

#[allow(dead_code)]
#[path = "../../examples/outpost/game/mod.rs"]
mod game;

use avian3d::PhysicsPlugins;
use bevy_ai_director::{
    actor::Disguise, avian::Avian3dPlugin, brain::Crossing, sim::Tick, space::LinkKind,
};
use game::{
    alarm::Alarm,
    gun::{GUN, Hit},
    household::{LAUNDRY, PANEL},
    intruder::{Deed, Intruder},
    ladders::Climbing,
    level::{START, UPSTAIRS, WAIST},
};

use crate::harness::*;

/// The game, its intruder and its guards: two of the yard, two of the house, and the captain.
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
        .query_filtered::<Entity, With<MemberOf>>()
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
            .all(|ended| !matches!(ended.outcome, Outcome::Failed(_))),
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
        guards
            .iter()
            .any(|&guard| game.position(guard).distance(PANEL) < 1.8)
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
fn a_guard_mans_the_terrace_gun_against_an_intruder_in_the_yard() {
    let (mut game, intruder, guards) = outpost();
    game.teleport(guards[2], GUN + Vec3::new(2.0, WAIST, -1.0));
    game.teleport(intruder, Vec3::new(-2.0, WAIST, 10.0));
    game.get_mut::<Exposure>(intruder).visibility = 1.0;
    game.send(Hurt::new(guards[2], 1.0).by(intruder));
    let is_hit = |game: &mut Game| {
        let mut hits = game.res::<Messages<Hit>>().iter_current_update_messages();
        hits.any(|hit| (hit.shooter, hit.target) == (guards[2], intruder))
    };
    assert!(game.until(15.0, is_hit).is_some());
    assert!(game.position(guards[2]).xz().distance(GUN.xz()) < 1.0);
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

#[derive(Clone, Copy, PartialEq, Debug)]
enum Approach {
    Shadows,
    Disguise,
    Force,
}

/// Plays the mission with the player's own controls, after a wait. Returns whether it was won, and whether any
/// guard ever took the intruder for an enemy.
fn attempt(approach: Approach, wait: f32) -> (bool, bool) {
    let (mut game, intruder, guards) = outpost();
    game.get_mut::<Exposure>(intruder).visibility = 1.0;
    game.run(wait);
    let (ladder, door, office) = (
        Vec2::new(-7.7, 2.0),
        Vec2::new(1.6, 0.0),
        Vec2::new(3.4, 0.0),
    );
    let (corner, terrace, plans) = (
        Vec2::new(-14.0, 5.0),
        Vec2::new(-4.5, -0.2),
        Vec2::new(5.3, 2.2),
    );
    let (go, use_it) = (|at| (at, None), |at| (at, Some(Deed::Use)));
    let mut legs = vec![
        go(corner),
        go(Vec2::new(-10.0, 3.5)),
        use_it(ladder),
        go(terrace),
        use_it(door),
        go(office),
        go(plans),
    ];
    legs.extend([
        go(office),
        use_it(door),
        go(terrace),
        use_it(Vec2::new(-6.0, 2.0)),
        go(Vec2::new(-10.0, 3.5)),
        go(corner),
        go(START.xz()),
    ]);
    if approach == Approach::Disguise {
        legs.insert(0, (LAUNDRY.xz() + Vec2::X, Some(Deed::Trick)));
    }
    legs.reverse();
    let mut was_exposed = false;
    game.until(40.0, |game| {
        was_exposed |= guards
            .iter()
            .any(|&guard| game.alert(guard) == AlertLevel::Combat);
        let (at, Some(&(goal, deed))) = (game.position(intruder), legs.last()) else {
            return true;
        };
        let is_near = |&&guard: &&Entity| {
            game.get::<Condition>(guard).is_standing() && game.position(guard).distance(at) < 1.6
        };
        let foe = guards
            .iter()
            .find(is_near)
            .filter(|_| approach == Approach::Force);
        let blow = foe.map(|&guard| {
            if game.get::<Condition>(guard).can_act() {
                Deed::Shove
            } else {
                Deed::Use
            }
        });
        let is_climbing = game.world().get::<Climbing>(intruder).is_some();
        let mut controls = game.get_mut::<Intruder>(intruder);
        (controls.movement, controls.runs) = ((goal - at.xz()).normalize_or_zero(), true);
        if blow.is_some() {
            controls.deed = blow;
        } else if !is_climbing && goal.distance(at.xz()) < 0.3 {
            controls.deed = deed;
            legs.pop();
        }
        was_exposed && approach != Approach::Force
    });
    assert_eq!(
        game.world().get::<Disguise>(intruder).is_some(),
        approach == Approach::Disguise
    );
    let state = game.get::<Intruder>(intruder);
    (
        state.has_plans && state.caught == 0 && legs.is_empty(),
        was_exposed,
    )
}

#[test]
fn the_mission_can_be_won_by_the_shadows_at_the_right_moment() {
    assert_eq!(attempt(Approach::Shadows, 0.0), (true, false));
}

#[test]
fn at_a_worse_moment_it_can_be_won_in_a_disguise_or_by_force() {
    assert_eq!(attempt(Approach::Disguise, 12.0), (true, false));
    assert_eq!(attempt(Approach::Force, 12.0), (true, true));
}
