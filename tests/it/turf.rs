//! What is derived from the level, and the position query.

use std::sync::{Arc, Mutex};

use bevy_ai_director::{
    commander::{CommanderPlan, CommanderView},
    space::{PlaceKind, PositionQuery, Reservations},
};

use crate::harness::*;

/// A room with a pillar, and a door in its east wall at (13.5, 6).
fn room() -> Game {
    let mut game = Game::new();
    game.level(&[
        "@@@@@@@@@@@@@@................",
        "@............@................",
        "@............@................",
        "@....@@@.....@................",
        "@............@................",
        "@.............................",
        "@.............................",
        "@............@................",
        "@............@................",
        "@............@................",
        "@............@................",
        "@@@@@@@@@@@@@@................",
    ]);
    game.tick();
    game
}

#[test]
fn a_turf_knows_its_posts_route_cover_choke_point_and_exit() {
    let mut game = room();
    let seen = Arc::new(Mutex::new(None));
    let keep = seen.clone();
    let squad = game.spawn((
        Turf::new(at(7.0, 6.0), 8.0),
        Commander::new(move |view: &CommanderView| {
            *keep.lock().unwrap() = Some(view.turf.clone());
            CommanderPlan::default()
        }),
    ));
    game.spawn((
        Brain::default(),
        MemberOf(squad),
        placed(at(7.0, 6.0), EAST),
    ));
    game.tick();
    let turf = seen.lock().unwrap().clone().unwrap();
    let spots = |kind| {
        turf.of_kind(kind)
            .map(|place| place.position)
            .collect::<Vec<_>>()
    };
    let is_door = |spot: &Vec3| spot.distance(at(13.5, 6.0)) < 2.0;
    assert!(
        matches!(spots(PlaceKind::Exit)[..], [exit] if is_door(&exit)),
        "{:?}",
        spots(PlaceKind::Exit)
    );
    // The gaps beside the pillar are narrow too.
    let chokes = spots(PlaceKind::ChokePoint);
    assert!(chokes.iter().any(is_door) && chokes.iter().all(|spot| is_door(spot) || spot.y > 8.0));
    assert!(
        spots(PlaceKind::Cover)
            .iter()
            .any(|spot| spot.distance(at(6.5, 8.5)) < 2.0)
    );
    assert!(spots(PlaceKind::Post).len() >= 3 && turf.stops()[0].len() >= 3);
    assert!(
        turf.places()
            .iter()
            .all(|place| game.layout().is_walkable(place.position, 0.3))
    );
}

#[test]
fn each_kind_of_query_finds_a_spot_that_fits_it() {
    let game = room();
    let find = |query: PositionQuery| {
        query
            .find(game.layout(), &mut Reservations::default())
            .unwrap()
            .position
    };
    let sees = |a, b| game.layout().can_see(a, b, 1.4);
    let (me, enemy, door) = (at(4.0, 5.5), at(22.0, 6.0), at(13.5, 6.0));
    assert!(sees(me, enemy) && !sees(find(PositionQuery::cover(me, enemy)), enemy));

    let firing = find(PositionQuery::firing(me, enemy, 12.0));
    assert!(sees(firing, enemy) && firing.distance(enemy) < 12.0);
    let flank = find(PositionQuery::flanking(me, enemy, 12.0, me));
    assert!(sees(flank, enemy) && (flank - enemy).angle_between(me - enemy).to_degrees() >= 60.0);
    let ambush = find(PositionQuery::ambush(me, enemy, door - Vec3::X * 2.0, 12.0));
    assert!(!sees(ambush, enemy) && sees(ambush, door - Vec3::X * 2.0));
}

#[test]
fn a_query_reserves_its_spot_favours_the_designers_and_can_come_up_empty() {
    let game = room();
    let (query, mut taken) = (
        PositionQuery::new(at(3.5, 3.5), at(3.5, 3.5), 6.0),
        Reservations::default(),
    );
    let [first, second] = [(); 2].map(|()| query.find(game.layout(), &mut taken).unwrap().position);
    assert!(first == at(3.5, 3.5) && second.distance(first) >= 1.8);
    let query = query.preferring([at(7.2, 4.1)]);
    assert_eq!(
        query.find(game.layout(), &mut taken).unwrap().position,
        at(7.2, 4.1)
    );
    assert_eq!(
        query.filter(|_| false).find(game.layout(), &mut taken),
        None
    );
    assert_eq!(
        PositionQuery::cover(Vec3::NAN, Vec3::ZERO).find(game.layout(), &mut taken),
        None
    );
}
