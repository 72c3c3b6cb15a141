//! Spawning outside what a player sees, whatever says what that is.

use bevy_ai_director::{
    actor::{Pose, Turning},
    sim::{Axes, BackendSystems},
    space::SightLines,
};

use super::*;

fn places(game: &Game) -> Vec<Vec3> {
    game.log::<SpawnRequest>()
        .iter()
        .map(|request| request.transform.translation)
        .collect()
}

/// Where a ring of 12 comes, which is then left alone for longer than a straggler would be.
fn ring(game: &mut Game) -> Vec<Vec3> {
    send(game, grunts(12));
    game.run(12.0);
    assert_eq!((spawns(game), npcs(game).len()), (12, 12));
    places(game)
}

fn is_on_every_side(places: &[Vec3], half_size: Vec2) -> bool {
    let is_beyond = |way: Vec2| {
        places
            .iter()
            .any(|place| place.xy().dot(way) > half_size.dot(way.abs()))
    };
    [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y]
        .into_iter()
        .all(is_beyond)
        && places
            .iter()
            .all(|place| place.xy().abs().cmpgt(half_size).any())
}

#[test]
fn with_no_view_they_come_from_beyond_sight_on_open_ground_and_from_behind_a_wall_if_there_is_one()
{
    let (mut game, player) = field();
    game.insert(player, PlayerView::default());
    assert!(
        ring(&mut game)
            .iter()
            .all(|place| (40.0..43.0).contains(&place.length()))
    );

    let (mut game, player) = field();
    game.insert(player, PlayerView::default());
    game.wall(at(14.0, 0.0), 1.0, 16.0);
    assert!(
        ring(&mut game)
            .iter()
            .all(|place| place.x > 14.0 && place.length() < 40.0)
    );
}

#[test]
fn a_large_screen_gets_them_from_every_side() {
    // 2560 by 1440 pixels, at 32 and at 16 to the metre.
    for size in [Vec2::new(80.0, 45.0), Vec2::new(160.0, 90.0)] {
        let (mut game, player) = field();
        game.insert(player, PlayerView::Around(size));
        let places = ring(&mut game);
        assert!(is_on_every_side(&places, size / 2.0), "{places:?}");
    }
}

#[test]
fn what_the_games_sight_back_end_hides_is_hidden_from_spawning_and_pacing() {
    const SMOKE: f32 = 10.0;
    let smoke = |mut lines: ResMut<SightLines>| {
        lines
            .iter_mut()
            .filter(|line| (line.from.x > SMOKE) != (line.to.x > SMOKE))
            .for_each(|line| line.dim(0.0));
    };
    for view in [PlayerView::AllRound, PlayerView::default()] {
        let (mut game, player) = field();
        game.insert(player, view);
        game.add_systems(FixedUpdate, smoke.in_set(BackendSystems::Sight));
        let places = ring(&mut game);
        assert!(
            places
                .iter()
                .all(|place| place.x > SMOKE && place.length() < 40.0),
            "{places:?}"
        );
    }

    let intensity_left = |has_smoke: bool| {
        let (mut game, player) = field();
        game.insert_resource(Pacing::On);
        if has_smoke {
            game.add_systems(FixedUpdate, smoke.in_set(BackendSystems::Sight));
        }
        game.puppet(at(12.0, 0.0), EAST);
        game.send(Hurt::new(player, 30.0));
        game.run(15.0);
        game.res::<Intensity>().highest()
    };
    assert_eq!(
        [true, false].map(|has_smoke| intensity_left(has_smoke) > 0.1),
        [false, true]
    );
}

#[test]
fn a_ring_is_round_where_a_running_player_will_be() {
    for view in [
        PlayerView::Around(Vec2::new(24.0, 14.0)),
        PlayerView::default(),
    ] {
        let (mut game, player) = field();
        game.insert(player, view);
        let mut offsets = Vec::new();
        for tick in 0..64 * 10 {
            if tick == 32 {
                send(&mut game, grunts(48));
            }
            let here = at(tick as f32 * 4.0 / HZ, 0.0);
            game.teleport(player, here);
            game.tick();
            offsets.extend(
                places(&game)[offsets.len()..]
                    .iter()
                    .map(|&place| place - here)
                    .collect::<Vec<_>>(),
            );
        }
        let ahead = offsets
            .iter()
            .filter(|offset| offset.x > offset.y.abs())
            .count();
        assert!(
            offsets.len() >= 48 && (10..=16).contains(&ahead),
            "{ahead} of {}",
            offsets.len()
        );
        assert_eq!(game.log::<TelegraphCancelled>(), []);
    }
}

#[test]
fn sprites_come_upright_and_face_their_player() {
    let (mut game, _) = field();
    let mut sprite = game.res::<NpcTypes>().get("grunt").unwrap().clone();
    sprite.figure.turning = Turning::Apart;
    game.res_mut::<NpcTypes>().insert("grunt", sprite).unwrap();
    send(&mut game, grunts(6));
    game.until(3.0, |game| spawns(game) == 6).unwrap();
    game.tick();
    for npc in npcs(&mut game) {
        let facing = game.get::<Pose>(npc).facing(game.res::<Axes>());
        assert_eq!(game.get::<Transform>(npc).rotation, Quat::IDENTITY);
        assert!(facing.angle_between(-game.position(npc)) < 0.1);
    }
}

#[cfg(feature = "camera")]
#[test]
fn with_no_view_they_keep_out_of_what_the_camera_shows() {
    use bevy::camera::CameraProjection;

    for size in [Vec2::new(40.0, 22.0), Vec2::new(160.0, 90.0)] {
        let (mut game, player) = field();
        game.insert(player, PlayerView::default());
        let mut lens = OrthographicProjection::default_2d();
        lens.update(size.x, size.y);
        game.spawn((Camera2d, Projection::Orthographic(lens)));
        let places = ring(&mut game);
        assert!(is_on_every_side(&places, size / 2.0), "{places:?}");
        assert!(
            places
                .iter()
                .all(|place| place.length() < size.length() / 2.0 + 6.0)
        );
    }

    // One that looks ahead over a 3D game's ground, beside one for its menus.
    let mut game = Game::solid();
    record::<SpawnRequest>(&mut game);
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    game.player(Vec3::ZERO);
    game.spawn((Camera2d, Transform::default()));
    game.spawn((Camera3d::default(), Transform::from_xyz(0.0, 2.0, 4.0)));
    assert!(
        ring(&mut game)
            .iter()
            .all(|place| place.angle_between(Vec3::NEG_Z).to_degrees() > 40.0)
    );
}
