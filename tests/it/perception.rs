//! What an NPC sees, hears and feels.

use bevy_ai_director::{
    knowledge::{Forget, Tip},
    perception::Daylight,
    save::Snapshot,
    sim::BackendSystems,
    space::SightLines,
};

use crate::{harness::*, hordes};

/// A guard at the origin that faces east and never turns, and a player.
fn watch(position: Vec3) -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(position));
    (game, guard, player)
}

fn time_to_notice(position: Vec3, prepare: impl FnOnce(&mut Game, Entity, Entity)) -> Option<f32> {
    let (mut game, guard, player) = watch(position);
    prepare(&mut game, guard, player);
    game.until(30.0, |game| game.watches(guard, player))
}

fn plain(position: Vec3) -> Option<f32> {
    time_to_notice(position, |_, _, _| {})
}

#[test]
fn only_what_is_in_the_cone_and_in_range_is_noticed() {
    assert!(plain(at(15.0, 0.0)).is_some());
    assert_eq!(plain(at(17.0, 0.0)), None);
    assert!(plain(at(5.0, 6.0)).is_some());
    assert_eq!(plain(at(3.0, 6.0)), None);
    assert_eq!(plain(at(-2.0, 0.0)), None);
}

#[test]
fn the_meter_fills_faster_for_a_near_central_moving_and_well_lit_target() {
    let usual = plain(at(10.0, 0.0)).unwrap();
    assert!(plain(at(3.0, 0.0)).unwrap() < usual * 0.7);
    assert!(plain(at(7.0, 7.14)).unwrap() > usual * 1.3);
    let dim = time_to_notice(at(10.0, 0.0), |game, _, player| {
        game.get_mut::<Exposure>(player).visibility = 0.5;
    });
    assert_near(dim.unwrap(), usual * 2.0, 0.2);

    let (mut game, guard, player) = watch(at(10.0, -1.0));
    let moving = game.until(30.0, |game| {
        game.get_mut::<Transform>(player).translation.y += 3.0 / HZ;
        game.watches(guard, player)
    });
    assert!(moving.unwrap() < usual * 0.8);
}

#[test]
fn the_meter_drains_when_the_target_is_hidden() {
    let (mut game, guard, player) = watch(at(10.0, 0.0));
    game.run(1.0);
    let level = game.get::<Awareness>(guard).highest();
    assert!((0.3..0.9).contains(&level), "{level}");
    game.teleport(player, at(-10.0, 0.0));
    game.run(1.0);
    assert_near(game.get::<Awareness>(guard).highest(), level - 0.25, 0.03);
    game.run(3.0);
    assert_eq!(game.get::<Awareness>(guard).iter().count(), 0);
}

#[test]
fn a_noticed_target_is_kept_beyond_the_range_for_gaining_it() {
    let (mut game, guard, player) = watch(at(5.0, 0.0));
    game.run(2.0);
    game.teleport(player, at(21.0, 0.0));
    game.run(5.0);
    assert!(game.watches(guard, player));
    game.teleport(player, at(24.0, 0.0));
    game.run(0.2);
    assert!(!game.watches(guard, player));
}

#[test]
fn night_and_the_aggro_knob_scale_sight() {
    let night = |game: &mut Game, _, _| _ = game.insert_resource(Daylight::Night);
    assert!(time_to_notice(at(11.0, 0.0), night).is_some());
    assert_eq!(time_to_notice(at(11.4, 0.0), night), None);
    let keen = |game: &mut Game, _, _| game.res_mut::<Knobs>().aggro_range = 2.0;
    assert!(time_to_notice(at(30.0, 0.0), keen).is_some());
}

#[test]
fn a_horde_notices_at_once_from_far_behind() {
    let horde = |game: &mut Game, npc, _| game.insert(npc, Senses::horde());
    assert!(time_to_notice(at(-490.0, 0.0), horde).unwrap() <= 0.1);
    assert_eq!(time_to_notice(at(-510.0, 0.0), horde), None);
}

#[test]
fn an_obstacle_hides_by_its_flags_and_its_height() {
    let behind = |obstacle: Obstacle| {
        time_to_notice(at(8.0, 0.0), |game, _, _| {
            game.spawn((obstacle, Transform::from_xyz(4.0, 0.0, 0.0)));
        })
    };
    let triangle = [
        Vec2::new(0.0, 2.0),
        Vec2::new(-1.0, -1.0),
        Vec2::new(1.0, -1.0),
    ];
    assert_eq!(behind(Obstacle::polygon(triangle)), None);
    assert_eq!(behind(Obstacle::circle(1.0).blocking(Blocks::Sight)), None);
    assert_eq!(behind(Obstacle::rectangle(1.0, 4.0).with_height(2.0)), None);
    assert!(behind(Obstacle::rectangle(1.0, 4.0).with_height(1.0)).is_some());
    assert!(behind(Obstacle::rectangle(1.0, 4.0).blocking(Blocks::Movement)).is_some());
}

#[test]
fn sight_follows_an_obstacle_that_appears_moves_and_goes() {
    let (mut game, guard, player) = watch(at(5.0, 0.0));
    game.insert(guard, Senses::horde());
    let wall = game.wall(at(2.0, 0.0), 1.0, 2.0);
    for (place, seen) in [
        (at(2.0, 0.0), false),
        (at(2.0, 5.0), true),
        (at(3.0, 0.0), false),
    ] {
        game.teleport(wall, place);
        game.run(0.2);
        assert_eq!(game.watches(guard, player), seen);
    }
    game.despawn(wall);
    game.run(0.2);
    assert!(game.watches(guard, player));
}

#[test]
fn a_back_end_of_the_game_can_dim_sight_lines() {
    let through = |share: f32| {
        time_to_notice(at(10.0, 0.0), |game, _, _| {
            let dim = move |mut lines: ResMut<SightLines>| {
                lines.iter_mut().for_each(|line| line.dim(share))
            };
            game.add_systems(FixedUpdate, dim.in_set(BackendSystems::Sight));
        })
    };
    assert_near(through(0.5).unwrap(), through(1.0).unwrap() * 2.0, 0.2);
    assert_eq!(through(0.0), None);
}

#[test]
fn running_is_heard_and_creeping_is_not() {
    let heard = |speed: f32| {
        let (mut game, guard, player) = watch(at(-4.0, -1.0));
        game.until(0.6, |game| {
            game.get_mut::<Transform>(player).translation.y += speed / HZ;
            false
        });
        game.contact(guard, player).map(|contact| contact.source)
    };
    assert_eq!(heard(5.0), Some(Source::Sound));
    assert_eq!(heard(1.2), None);
}

#[test]
fn gunfire_is_remembered_for_five_seconds_while_doubt_grows() {
    let (mut game, guard, player) = watch(at(-20.0, 0.0));
    game.send(Noise::gunfire(at(-20.0, 0.0), 19.0).by(player));
    game.tick();
    assert!(game.contacts(guard).is_empty());

    game.send(Noise::gunfire(at(-20.0, 0.0), 25.0).by(player));
    game.tick();
    let first = game.contact(guard, player).unwrap().clone();
    assert!(first.position.distance(at(-20.0, 0.0)) <= first.radius);
    assert_eq!(game.alert(guard), AlertLevel::Alert);
    game.run(2.5);
    let later = game.contact(guard, player).unwrap();
    assert_near(later.confidence, first.confidence / 2.0, 0.03);
    assert!(later.radius > first.radius + 3.0);
    assert_near(
        game.until(5.0, |game| game.contacts(guard).is_empty())
            .unwrap(),
        2.5,
        0.15,
    );
}

/// A hall with a crowd at its west end, and a shot just fired behind a wall further east.
fn shot_beside_a_crowd() -> (Game, Vec<Entity>, Vec3) {
    let ((mut game, npcs, _), shot) = (hordes::hall(), at(46.5, 20.5));
    game.wall(at(42.5, 20.0), 1.0, 24.0);
    game.run(1.0);
    game.send(Noise::gunfire(shot, 100.0));
    game.tick();
    (game, npcs, shot)
}

#[test]
fn a_noise_reaches_a_crowd_over_a_few_ticks_and_by_the_way_round_the_walls() {
    let (mut game, mut waiting, shot) = shot_beside_a_crowd();
    let (mut ticks, mut furthest) = (0, 0.0);
    while !waiting.is_empty() {
        let has_heard = |npc: &mut Entity| !game.contacts(*npc).is_empty();
        let heard = Vec::from_iter(waiting.extract_if(.., has_heard));
        assert!((1..150).contains(&heard.len()), "{}", heard.len());
        let nearer = furthest;
        for npc in heard {
            let (layout, own) = (game.layout(), game.position(npc));
            assert!(own.distance(shot) >= nearer - 0.01);
            furthest = own.distance(shot).max(furthest);
            let path = layout.path(shot, own, 0.3).unwrap();
            let metres = path.length(shot, &layout.axes()) + (path.steps().len() - 1) as f32;
            assert_near(game.contacts(npc)[0].radius / 0.15, metres, metres * 0.12);
        }
        game.tick();
        ticks += 1;
    }
    assert!(ticks <= 8, "{ticks}");
}

#[test]
fn a_noise_that_is_under_way_goes_on_after_a_load() {
    let ((mut continuous, ..), (mut reloaded, ..)) = (shot_beside_a_crowd(), shot_beside_a_crowd());
    let snapshot = Snapshot::take(continuous.world()).unwrap();
    reloaded.run(0.5);
    snapshot.restore(reloaded.world_mut()).unwrap();
    continuous.run(0.5);
    reloaded.run(0.5);
    assert_eq!(continuous.hash(), reloaded.hash());
}

#[test]
fn a_wound_gives_away_a_bearing_and_not_a_position() {
    let (mut game, guard, player) = watch(at(-40.0, 0.0));
    game.send(Hurt::new(guard, 5.0).by(player));
    game.tick();
    let contact = game.contact(guard, player).unwrap();
    assert_eq!(contact.source, Source::Damage);
    assert!(contact.position.distance(at(-8.0, 0.0)) < 0.01);
}

#[test]
fn a_bump_from_behind_is_noticed_at_once() {
    let (mut game, guard, player) = watch(at(-0.55, 0.0));
    game.until(0.1, |game| game.watches(guard, player));
    assert_eq!(game.contact(guard, player).unwrap().source, Source::Touch);
}

#[test]
fn the_game_can_give_and_clear_a_contact() {
    let (mut game, guard, player) = watch(at(-40.0, 0.0));
    let (squad, subject) = (game.squad(None, &[guard]), Subject::Actor(game.id(player)));
    game.send(Tip::new(squad, subject, at(3.0, 30.0)));
    game.tick();
    assert_eq!(game.contact(guard, player).unwrap().position, at(3.0, 30.0));
    game.send(Forget::new(guard, subject));
    game.tick();
    assert!(game.contact(guard, player).is_none() && game.contact(squad, player).is_some());
}

#[test]
fn a_guard_under_a_moved_and_rotated_parent_senses_and_walks_in_world_space() {
    let mut game = Game::with(DirectorPlugin::default());
    let quarter = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    let parent = game.spawn(Transform::from_xyz(50.0, 0.0, 0.0).with_rotation(quarter));
    // Its local transform alone would put the origin right in front of it.
    let local = Transform::from_xyz(0.0, 0.0, 2.0);
    let guard = game.spawn((Brain::new(Fallback::KeepOrder), local, ChildOf(parent)));
    let player = game.player(Vec3::ZERO);
    assert_eq!(
        game.until(1.0, |game| game.get::<Awareness>(guard).highest() > 0.0),
        None
    );

    game.teleport(player, Vec3::new(47.0, 0.0, 0.0));
    assert!(
        game.until(2.0, |game| game.watches(guard, player))
            .is_some()
    );

    let goal = Vec3::new(52.0, 0.0, 6.0);
    assert_eq!(
        game.carry_out(guard, Order::move_to(goal), 10.0),
        Some(Outcome::Done)
    );
    let world = *game.get::<Transform>(parent) * *game.get::<Transform>(guard);
    assert!(world.translation.distance(goal) < 0.25);
    assert!(world.forward().dot(Vec3::Z) > 0.99);
}
