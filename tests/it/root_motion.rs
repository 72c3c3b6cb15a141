//! NPCs whose animation sets their speed.

use bevy_ai_director::brain::RootMotion;

use crate::harness::*;

#[test]
fn the_animation_sets_the_speed_and_the_crate_the_heading() {
    for speed in [0.4, 9.0] {
        let mut game = Game::new();
        game.wall(at(2.0, 0.0), 0.5, 3.0);
        let (npc, goal) = (game.puppet(Vec3::ZERO, EAST), at(4.0, 0.0));
        let id = game.order(npc, Order::move_to(goal).at(Gait::Run));
        let (mut last, mut walked) = (Vec3::ZERO, 0.0);
        let seconds = game.until(30.0, |game| {
            let is_going = game.get::<DesiredMotion>(npc).velocity != Vec3::ZERO;
            game.insert(npc, RootMotion(if is_going { speed } else { 0.0 }));
            walked += std::mem::replace(&mut last, game.position(npc)).distance(last);
            assert!(game.layout().is_walkable(last, 0.25));
            game.outcome(id).is_some()
        });
        assert_eq!(game.outcome(id), Some(Outcome::Done));
        assert!(
            last.distance(goal) < 0.3 && walked < 8.0,
            "{walked} m to {last}"
        );
        assert_near(walked / seconds.unwrap(), speed, speed * 0.2);
    }
}

#[test]
fn an_animation_that_stands_still_is_not_being_stuck() {
    for speed in [0.0, -1.0, f32::NAN] {
        let mut game = Game::new();
        let npc = game.puppet(Vec3::ZERO, EAST);
        game.insert(npc, RootMotion(speed));
        assert_eq!(
            game.carry_out(npc, Order::move_to(at(9.0, 0.0)), 15.0),
            None
        );
        assert_eq!(game.position(npc), Vec3::ZERO);
        assert_near(game.get::<DesiredMotion>(npc).velocity.x, 1.7, 0.01);
    }
}

#[test]
fn an_animation_that_runs_on_carries_it_the_way_that_it_faces_as_far_as_a_wall() {
    let mut game = Game::new();
    game.wall(at(2.0, 0.0), 1.0, 9.0);
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.insert(npc, RootMotion(1.0));
    game.run(3.0);
    assert!(
        game.position(npc).abs_diff_eq(at(1.2, 0.0), 0.02),
        "{}",
        game.position(npc)
    );
}
