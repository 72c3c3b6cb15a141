//! Lamps, torches, foliage, surfaces, and the edge of sight.

use bevy_ai_director::{
    actor::HidingIn,
    behaviour::LampLit,
    brain::SmartObject,
    perception::{Daylight, Illumination, Lighting},
    space::{Area, AreaRules, Lamp, LampState},
};

use crate::harness::*;

fn dark() -> Game {
    let mut game = Game::extended(DirectorPlugin::xy(), record::<LampLit>);
    game.insert_resource(Daylight::Dark);
    game
}

fn light_at(game: &mut Game, position: Vec3) -> f32 {
    game.tick();
    let read = |In(at): In<Vec3>, lighting: Lighting| lighting.light_at(at);
    (game.world_mut().run_system_cached_with(read, position)).unwrap()
}

/// Whether a guard at the origin, who faces east, notices a player who stands so many metres ahead.
fn notices(mut game: Game, metres: f32) -> bool {
    let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(at(metres, 0.0)));
    game.until(12.0, |game| game.watches(guard, player))
        .is_some()
}

pub fn rule_area(game: &mut Game, rule: &str, middle: Vec3, size: f32) {
    let file = format!("(areas: {{\"here\": {rule}}})");
    game.insert_resource(AreaRules::default().overlaid(file.as_bytes()).unwrap());
    game.spawn((
        Area::rectangle("here", size, size),
        Transform::from_translation(middle),
    ));
}

#[test]
fn a_lamp_has_a_range_a_cone_and_shadows_and_can_be_moved_and_switched() {
    let mut game = dark();
    let lamp = game.spawn((Lamp::new(10.0).with_cone(90.0), placed(Vec3::ZERO, EAST)));
    game.wall(at(4.0, 2.0), 0.5, 1.5);
    let [near, far, beyond, behind, shaded] =
        [(2.0, 0.0), (8.0, 0.0), (10.5, 0.0), (-2.0, 0.0), (6.0, 3.0)]
            .map(|(x, y)| light_at(&mut game, at(x, y)));
    assert!(near == 1.0 && far > 0.0 && far < 0.3, "{near} {far}");
    assert_eq!([beyond, behind, shaded], [0.0; 3]);
    game.insert(lamp, placed(Vec3::ZERO, WEST));
    assert_eq!(light_at(&mut game, at(-2.0, 0.0)), 1.0);
    game.get_mut::<Lamp>(lamp).state = LampState::Off;
    assert_eq!(light_at(&mut game, at(-2.0, 0.0)), 0.0);
}

#[test]
fn darkness_shortens_the_range_at_which_a_player_is_seen() {
    assert!(!notices(dark(), 5.0) && notices(dark(), 2.5));
    let lit = |lamp: f32| {
        let mut game = dark();
        game.spawn((Lamp::new(5.0), placed(at(lamp, 1.0), EAST)));
        game
    };
    assert!(notices(lit(12.0), 12.0));
    assert!(
        !notices(lit(0.0), 12.0),
        "light on the guard is no help to it"
    );
}

#[test]
fn the_game_reads_how_lit_a_player_is() {
    let mut game = dark();
    game.spawn((Lamp::new(6.0), placed(Vec3::ZERO, EAST)));
    let player = game.player(Vec3::ZERO);
    game.insert(player, Illumination::default());
    let levels = [1.0, 4.0, 7.0].map(|x| {
        game.teleport(player, at(x, 0.0));
        game.tick();
        game.get::<Illumination>(player).get()
    });
    assert!(
        levels[0] == 1.0 && (0.2..0.8).contains(&levels[1]) && levels[2] == 0.0,
        "{levels:?}"
    );
}

#[test]
fn a_torch_shows_what_is_ahead_until_its_bearer_falls() {
    let mut game = dark();
    let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(at(7.0, 0.0)));
    assert_eq!(game.until(6.0, |game| game.watches(guard, player)), None);
    game.get_mut::<Senses>(guard).torch = 12.0;
    assert!(
        game.until(6.0, |game| game.watches(guard, player))
            .is_some()
    );
    game.insert(guard, Condition::Unconscious);
    assert_eq!(light_at(&mut game, at(3.0, 0.0)), 0.0);
}

#[test]
fn a_guard_lights_a_doused_lamp_again_and_leaves_one_that_is_off_or_out_of_sight() {
    for (state, is_hidden, ends) in [
        (LampState::Doused, false, LampState::On),
        (LampState::Doused, true, LampState::Doused),
        (LampState::Broken, false, LampState::Broken),
        (LampState::Off, false, LampState::Off),
    ] {
        for has_squad in [false, true] {
            let mut game = dark();
            let guard = game.npc(Vec3::ZERO, EAST);
            if has_squad {
                game.squad(None, &[guard]);
            }
            if is_hidden {
                game.wall(at(6.0, 0.0), 0.5, 200.0);
            }
            let lamp = game.spawn((
                edited(|lamp: &mut Lamp| lamp.state = state),
                placed(at(9.0, 0.0), EAST),
            ));
            let minded = game.until(20.0, |game| game.alert(guard) > AlertLevel::Calm);
            game.run(20.0);
            let is_amiss = state != LampState::Off && !is_hidden;
            assert_eq!(
                (game.get::<Lamp>(lamp).state, minded.is_some()),
                (ends, is_amiss),
                "{state:?} {has_squad}"
            );
            assert_eq!(
                game.log::<LampLit>().len(),
                usize::from(ends == LampState::On)
            );
        }
    }
}

#[test]
fn thin_foliage_slows_sight_and_thick_foliage_stops_it() {
    let times = [0.01, 1.5, 5.0].map(|depth| {
        let mut game = Game::new();
        rule_area(&mut game, "(opacity: 0.5)", at(4.0, 0.0), depth);
        let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(at(8.0, 0.0)));
        game.until(15.0, |game| game.watches(guard, player))
    });
    assert!(
        times[0].is_some() && times[1] > times[0].map(|time| time * 1.5) && times[2].is_none(),
        "{times:?}"
    );
}

#[test]
fn a_guard_returns_fire_into_a_bush_until_the_shooting_stops() {
    let mut game = Game::new();
    rule_area(&mut game, "(opacity: 0.5)", at(12.0, 0.0), 10.0);
    let guard = game.of_type("guard", Vec3::ZERO, EAST);
    let player = game.player(at(12.0, 0.0));
    game.insert(guard, Mover::Game);
    assert_eq!(game.until(5.0, |game| game.watches(guard, player)), None);
    let answered = (0..6).find_map(|_| {
        game.send(Noise::gunfire(at(12.0, 0.0), 30.0).by(player));
        game.until(0.5, |game| !game.log::<Shot>().is_empty())
    });
    assert!(answered.is_some());
    game.run(3.0);
    assert!(!game.watches(guard, player));
}

#[test]
fn a_cellar_is_dark_by_day() {
    let mut game = Game::new();
    rule_area(&mut game, "(darkness: 1)", at(8.0, 0.0), 4.0);
    assert_eq!(
        [8.0, 12.0].map(|x| light_at(&mut game, at(x, 0.0))),
        [0.0, 1.0]
    );
    assert!(!notices(game, 8.0));
}

#[test]
fn footsteps_carry_further_on_gravel_and_less_far_on_a_carpet() {
    let furthest = |loudness: f32| {
        let is_heard = |&metres: &u8| {
            let mut game = Game::new();
            rule_area(
                &mut game,
                &format!("(loudness: {loudness})"),
                Vec3::ZERO,
                100.0,
            );
            let (guard, player) = (
                game.puppet(Vec3::ZERO, EAST),
                game.player(at(-f32::from(metres), -1.5)),
            );
            let heard = game.until(0.8, |game| {
                game.get_mut::<Transform>(player).translation.y += 4.0 / HZ;
                !game.contacts(guard).is_empty()
            });
            heard.is_some()
        };
        (1..25).take_while(is_heard).count()
    };
    let [carpet, plain, gravel] = [0.4, 1.0, 2.0].map(furthest);
    assert!(
        carpet < plain && gravel.abs_diff(plain * 2) <= 1,
        "{carpet} {plain} {gravel}"
    );
}

#[test]
fn the_edge_of_sight_catches_motion_more_than_shape() {
    let gain = |degrees: f32| {
        let [still, moving] = [0.0, 3.0].map(|speed| {
            let mut game = Game::new();
            let way = Vec2::from_angle(degrees.to_radians()).extend(0.0);
            let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(way * 12.0));
            game.get_mut::<Exposure>(player).loudness = 0.0;
            game.until(0.25, |game| {
                game.get_mut::<Transform>(player).translation += way * speed / HZ;
                false
            });
            game.get::<Awareness>(guard).highest()
        });
        moving / still
    };
    let (ahead, edge) = (gain(0.0), gain(50.0));
    assert!(edge > ahead * 1.3, "{ahead} {edge}");
}

#[test]
fn a_gunner_in_a_squad_fires_at_a_lit_player_from_its_whole_range() {
    let mut game = dark();
    let gunner = game.of_type("gunner", Vec3::ZERO, EAST);
    game.squad(None, &[gunner]);
    game.spawn((Lamp::new(8.0), placed(at(18.0, 1.0), EAST)));
    let player = game.player(at(18.0, 0.0));
    game.send(Noise::gunfire(at(18.0, 0.0), 40.0).by(player));
    assert!(
        game.until(12.0, |game| !game.log::<Shot>().is_empty())
            .is_some()
    );
    assert!(game.position(gunner).x < 5.0);
}

#[test]
fn a_lamp_that_is_put_out_again_and_again_alerts_a_guard() {
    let mut game = dark();
    let (guard, lamp) = (
        game.sentry(Vec3::ZERO),
        game.spawn((Lamp::default(), placed(at(6.0, 0.0), EAST))),
    );
    let levels = [(); 4].map(|()| {
        game.get_mut::<Lamp>(lamp).state = LampState::Doused;
        game.until(14.0, |game| game.alert(guard) == AlertLevel::Alert)
            .is_some()
    });
    assert!(!levels[0] && levels.contains(&true), "{levels:?}");
}

#[test]
fn a_shot_shows_the_shooter_in_the_dark_and_in_a_locker() {
    for is_hiding in [false, true] {
        let mut game = dark();
        let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(at(7.0, 0.0)));
        if is_hiding {
            let locker = game.spawn((SmartObject::new("hide"), placed(at(7.0, 0.0), EAST)));
            game.insert(player, HidingIn(locker));
        }
        assert_eq!(game.until(3.0, |game| game.watches(guard, player)), None);
        let seen = (0..3).find_map(|_| {
            game.send(Noise::gunfire(at(7.0, 0.0), 30.0).by(player));
            game.until(1.0, |game| game.watches(guard, player))
        });
        assert!(seen.is_some(), "{is_hiding}");
    }
}
