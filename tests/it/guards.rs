//! Guards keep the places that a designer gave them.

use bevy_ai_director::{
    actor::{Scan, Station, Stop},
    sandbox::{Headless, Start},
    space::{Place, PlaceKind},
};

use crate::harness::*;

fn game() -> Game {
    Game::on_defaults(DirectorPlugin::xy())
}

fn commanded(game: &mut Game, npcs: &[Entity], radius: f32) -> Entity {
    let squad = game.squad(None, npcs);
    game.insert(squad, Turf::new(Vec3::ZERO, radius));
    squad
}

/// How far from where it is now each NPC gets in so many seconds.
fn furthest<const N: usize>(game: &mut Game, npcs: [Entity; N], seconds: f32) -> [f32; N] {
    let (starts, mut furthest) = (npcs.map(|npc| game.position(npc)), [0.0_f32; N]);
    game.until(seconds, |game| {
        furthest = std::array::from_fn(|index| {
            furthest[index].max(game.position(npcs[index]).distance(starts[index]))
        });
        false
    });
    furthest
}

/// The first of some stops that an NPC comes to.
fn next_stop(game: &mut Game, npc: Entity, stops: &[Vec3]) -> Option<usize> {
    let stop = |game: &Game| {
        stops
            .iter()
            .position(|stop| stop.distance(game.position(npc)) < 0.7)
    };
    game.until(60.0, |game| stop(game).is_some());
    stop(game)
}

#[test]
fn one_guard_looks_into_a_bottle_and_comes_back_to_the_same_post() {
    let posts = [at(-20.0, 0.0), at(0.0, 0.0), at(20.0, 0.0)];
    for (hearer, bottle) in [
        (0, at(-12.0, -6.0)),
        (1, at(8.0, -6.0)),
        (2, at(12.0, -6.0)),
    ] {
        let mut game = game();
        let guards = posts.map(|post| {
            game.spawn((Place::new(PlaceKind::Post), placed(post, Vec2::Y)));
            game.of_type("guard", post, Vec2::Y)
        });
        commanded(&mut game, &guards, 30.0);
        game.run(3.0);
        game.send(Noise::disturbance(bottle, 11.0));
        let gone = furthest(&mut game, guards, 40.0);
        assert_eq!(
            gone.map(|metres| metres > 1.0),
            [0, 1, 2].map(|guard| guard == hearer),
            "{gone:?}"
        );
        for (guard, post) in guards.into_iter().zip(posts) {
            assert!(game.position(guard).distance(post) < 0.5);
        }
    }
}

#[test]
fn a_guard_joins_a_loop_at_the_nearest_stop_or_the_next() {
    let stops = [
        at(-15.0, -15.0),
        at(15.0, -15.0),
        at(15.0, 15.0),
        at(-15.0, 15.0),
    ];
    for (is_its_own, is_commanded) in [(false, true), (true, true), (true, false)] {
        for (start, first) in [
            (at(13.0, 12.0), 2),
            (at(-12.0, 11.0), 3),
            (at(-5.0, -15.0), 1),
        ] {
            let mut game = game();
            let guard = game.of_type("guard", start, EAST);
            if is_its_own {
                game.insert(guard, Station::route(stops));
            }
            for (stop, position) in (0..).zip(stops).filter(|_| !is_its_own) {
                game.spawn((
                    Place::new(PlaceKind::PatrolStop { route: 0, stop }),
                    placed(position, EAST),
                ));
            }
            if is_commanded {
                commanded(&mut game, &[guard], 25.0);
            }
            assert_eq!(
                next_stop(&mut game, guard, &stops),
                Some(first),
                "from {start}"
            );
            game.run(8.0);
            let bottle = stops[(first + 1) % 4] * 0.7;
            game.send(Noise::disturbance(bottle, 40.0));
            game.until(30.0, |game| game.position(guard).distance(bottle) < 6.0)
                .unwrap();
            assert_eq!(
                next_stop(&mut game, guard, &stops),
                Some((first + 1) % 4),
                "from {start}"
            );
        }
    }
}

#[test]
fn a_guard_waits_and_faces_as_each_stop_says() {
    for (is_its_own, is_commanded) in [(false, true), (true, true), (true, false)] {
        let mut game = game();
        let stops = [
            (at(0.0, 0.0), 3.0, Dir3::Y),
            (at(8.0, 0.0), 7.0, Dir3::NEG_Y),
        ];
        let guard = game.of_type("guard", at(-3.0, 0.0), EAST);
        if is_its_own {
            game.insert(
                guard,
                Station::route(
                    stops.map(|(at, wait, facing)| Stop::at(at).waiting(wait).facing(facing)),
                ),
            );
        }
        for (stop, (at, wait, facing)) in (0..).zip(stops).filter(|_| !is_its_own) {
            game.spawn((
                Place::new(PlaceKind::PatrolStop { route: 0, stop }).waiting(wait),
                placed(at, facing.xy()),
            ));
        }
        if is_commanded {
            commanded(&mut game, &[guard], 25.0);
        }
        for (stop, wait, facing) in stops.into_iter().cycle().take(4) {
            next_stop(&mut game, guard, &[stop]).unwrap();
            game.run(2.0);
            assert!(game.facing(guard).dot(facing.xy()) > 0.99);
            let stayed = game
                .until(20.0, |game| game.position(guard).distance(stop) > 0.7)
                .unwrap();
            assert_near(stayed + 2.0, wait + 0.6, 0.7);
        }
    }
}

#[test]
fn a_guard_with_a_post_of_its_own_fights_and_comes_back() {
    for is_commanded in [false, true] {
        let mut game = game();
        let guard = game.of_type("fox", at(3.0, 3.0), WEST);
        game.insert(guard, Station::post(Vec3::ZERO, Dir3::X));
        if is_commanded {
            commanded(&mut game, &[guard], 10.0);
        }
        game.run(6.0);
        let player = game.player(at(8.0, 0.0));
        assert!(
            game.until(20.0, |game| !game.log::<Strike>().is_empty())
                .is_some()
        );
        game.despawn(player);
        game.run(100.0);
        assert!(game.position(guard).length() < 0.5 && game.facing(guard).x > 0.99);
    }
}

#[test]
fn each_camera_has_its_own_sweep() {
    for is_commanded in [false, true] {
        let mut game = game();
        let cameras =
            [(0.0, 40.0, 6.0), (5.0, 140.0, 20.0), (10.0, 0.0, 5.0)].map(|(y, arc, period)| {
                let camera = game.of_type("camera", at(0.0, y), EAST);
                game.insert(camera, Scan::new(arc, period));
                (camera, arc)
            });
        if is_commanded {
            commanded(&mut game, &cameras.map(|(camera, _)| camera), 15.0);
        }
        let mut angles = [const { Vec::new() }; 3];
        game.until(25.0, |game| {
            for (angles, (camera, _)) in angles.iter_mut().zip(cameras) {
                angles.push(game.facing(camera).to_angle().to_degrees());
            }
            false
        });
        for (angles, (_, arc)) in angles.into_iter().zip(cameras) {
            assert_near(angles.iter().copied().fold(0.0, f32::max), arc / 2.0, 2.0);
            assert_near(angles.iter().copied().fold(0.0, f32::min), -arc / 2.0, 2.0);
        }
    }
}

#[test]
fn where_a_guard_was_placed_is_its_beat_so_the_goal_room_stays_manned() {
    // With its doorways.
    let room = Rect::new(52.0, 32.0, 66.0, 41.0);
    let mut game = Headless::new(Start::new(shipped("stealth"), 1), default());
    let mut npcs = game.world_mut().query_filtered::<&Transform, With<Brain>>();
    let manned = (0..120).filter(|_| {
        game.run_for(1.0);
        npcs.iter(game.world())
            .any(|npc| room.contains(npc.translation.xy()))
    });
    let seconds = manned.count();
    assert!(seconds > 110, "{seconds} s of 120");
}

#[test]
fn a_guard_on_a_beat_watches_the_doorway_behind_it() {
    let mut game = game();
    let [yard, wall, gap] = [
        "..............................",
        "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@",
        "@@@@@@@@@@@@@@..@@@@@@@@@@@@@@",
    ];
    let rows = [[wall].as_slice(), &[yard; 14], &[gap], &[yard; 14], &[wall]].concat();
    game.level(&rows);
    let (doorway, post) = (at(15.0, 15.5), at(15.0, 22.0));
    let guard = game.of_type("guard", post, Vec2::Y);
    let squad = game.squad(None, &[guard]);
    game.insert(squad, Turf::new(post, 14.0));
    let watches = (0..120).filter(|_| {
        game.run(1.0);
        let toward = (doorway - game.position(guard)).xy();
        game.facing(guard).angle_to(toward).abs() < 55_f32.to_radians()
    });
    let seconds = watches.count();
    assert!(seconds > 60, "{seconds} s of 120");
}

#[test]
fn a_trail_of_bottles_leads_a_sentry_no_further_than_its_leash() {
    for (leash, is_commanded) in [
        (None, false),
        (None, true),
        (Some(8.0), false),
        (Some(8.0), true),
    ] {
        let mut game = game();
        let guard = game.of_type("guard", Vec3::ZERO, EAST);
        if let Some(metres) = leash {
            game.insert(guard, Station::post(Vec3::ZERO, Dir3::X).with_leash(metres));
        }
        if is_commanded {
            commanded(&mut game, &[guard], 10.0);
        }
        let mut most = 0.0_f32;
        for _ in 0..20 {
            game.send(Noise::disturbance(
                game.position(guard) + Vec3::X * 10.0,
                15.0,
            ));
            game.until(6.0, |game| {
                most = most.max(game.position(guard).length());
                false
            });
        }
        let limit = leash.unwrap_or(game.res::<Tuning>().commander.leash);
        assert!(
            most > 6.0 && most < limit + 1.5,
            "{most} m on a leash of {limit}"
        );
        game.run(90.0);
        assert!(game.position(guard).length() < 4.0);
    }
}

#[test]
fn a_leash_of_its_own_holds_for_gunfire() {
    for (has_a_maker, is_commanded) in [(false, false), (false, true), (true, false), (true, true)]
    {
        let mut game = game();
        let (guard, player) = (
            game.of_type("guard", Vec3::ZERO, EAST),
            game.player(at(-35.0, 0.0)),
        );
        game.insert(guard, Station::post(Vec3::ZERO, Dir3::X).with_leash(5.0));
        if is_commanded {
            let base = game.spawn(Director::default());
            game.squad(Some(base), &[guard]);
        }
        game.run(1.0);
        let noise = Noise::gunfire(game.position(player), 60.0);
        game.send(if has_a_maker { noise.by(player) } else { noise });
        let [gone] = furthest(&mut game, [guard], 60.0);
        assert!(
            (3.0..6.5).contains(&gone),
            "{gone} m, maker: {has_a_maker}, commanded: {is_commanded}"
        );
    }
}

#[test]
fn a_station_that_cannot_be_used_is_ignored() {
    let stations = [
        Station::route([Vec3::NAN, Vec3::ZERO]),
        Station::route([Vec3::ZERO; 0]),
        Station::route([Stop::at(Vec3::X * 20.0).waiting(-1.0), Vec3::Y.into()]),
        Station::post(Vec3::X * 20.0, Dir3::X).with_leash(f32::NAN),
    ];
    for station in stations {
        let mut game = game();
        let guard = game.of_type("guard", Vec3::ZERO, EAST);
        game.insert(guard, station);
        let [gone] = furthest(&mut game, [guard], 15.0);
        assert!((2.0..4.0).contains(&gone), "{gone}");
    }
}
