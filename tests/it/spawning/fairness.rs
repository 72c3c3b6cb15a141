//! Places that are refused, and what happens then.

use super::*;

#[test]
fn with_everything_in_sight_it_waits_and_then_the_boss_comes_with_no_burst() {
    let (mut game, player) = field();
    game.insert(player, PlayerView::AllRound);
    let plan = SpawnPlan::default()
        .with_cue(
            When::At(0.0),
            Action::Wave(Wave::new(6.0, Composition::of("tank"))),
        )
        .with_cue(
            When::Every {
                seconds: 5.0,
                from: 0.0,
            },
            Action::Wave(grunts(5)),
        );
    game.insert_resource(plan);
    game.run(60.5);
    assert_eq!(
        (spawns(&game), game.res::<Spawner>().spent(), why(&game)),
        (0, 0.0, Some(Wait::InSight))
    );
    game.insert(player, SCREEN);
    game.run(4.4);
    assert_eq!(spawns(&game), 6);
    assert!(
        game.log::<SpawnRequest>()
            .iter()
            .any(|request| request.kind == "tank")
    );
}

#[test]
fn turning_to_look_or_a_door_that_opens_during_the_telegraph_cancels_it() {
    for has_door in [false, true] {
        let (mut game, player) = field();
        let cone = |direction| PlayerView::Cone {
            direction,
            width: 90.0,
            range: 100.0,
        };
        game.insert(player, cone(Vec3::NEG_X));
        let other = game.player(at(0.0, 3.0));
        game.insert(other, cone(if has_door { Vec3::X } else { Vec3::NEG_X }));
        let door = has_door.then(|| game.wall(at(10.0, 0.0), 1.0, 12.0));
        game.spawn((
            Place::new(PlaceKind::SpawnPoint),
            placed(at(20.0, 0.0), EAST),
        ));
        send(&mut game, grunts(1).shaped(Shape::Points));
        game.run(1.49);
        assert_eq!(game.log::<Telegraph>()[0].position, at(20.0, 0.0));
        match door {
            Some(door) => game.despawn(door),
            None => game.insert(other, cone(Vec3::X)),
        }
        game.run(5.0);
        assert_eq!(
            (spawns(&game), game.log::<TelegraphCancelled>()[0].why),
            (0, Wait::InSight)
        );
    }
}

#[test]
fn a_spawn_that_is_moved_elsewhere_gets_a_new_ticket() {
    let (mut game, player) = field();
    send(&mut game, grunts(1));
    game.run(1.0);
    let first = game.log::<Telegraph>()[0].clone();
    game.teleport(player, first.position * 0.5);
    game.run(3.0);
    assert_eq!(game.log::<TelegraphCancelled>()[0].ticket, first.ticket);
    assert_ne!(game.log::<SpawnRequest>()[0].ticket, first.ticket);
}

#[test]
#[cfg(feature = "navmesh")]
fn a_point_that_is_missing_too_near_or_sealed_in_is_refused() {
    let (mut game, _) = field();
    send(&mut game, grunts(1).shaped(Shape::Points));
    game.run(1.0);
    assert_eq!(why(&game), Some(Wait::NoPoints));
    game.spawn((
        Place::new(PlaceKind::SpawnPoint),
        placed(at(5.0, 0.0), EAST),
    ));
    game.run(1.0);
    assert_eq!(why(&game), Some(Wait::TooNear));
    for (x, y, width, depth) in [
        (26.0, 0.0, 1.0, 9.0),
        (34.0, 0.0, 1.0, 9.0),
        (30.0, 4.0, 9.0, 1.0),
        (30.0, -4.0, 9.0, 1.0),
    ] {
        game.wall(at(x, y), width, depth);
    }
    game.spawn((
        Place::new(PlaceKind::SpawnPoint),
        placed(at(30.0, 0.0), EAST),
    ));
    game.run(5.0);
    assert_eq!((spawns(&game), why(&game)), (0, Some(Wait::Unreachable)));
}

#[test]
fn a_view_around_the_player_goes_where_the_player_goes() {
    let (mut game, player) = field();
    let far = at(300.0, -200.0);
    game.insert(
        player,
        (PlayerView::Around(Vec2::new(60.0, 20.0)), placed(far, EAST)),
    );
    send(&mut game, grunts(12));
    game.run(10.0);
    assert_eq!(spawns(&game), 12);
    for request in game.log::<SpawnRequest>() {
        let off = (request.transform.translation - far).abs();
        assert!(off.x > 30.0 || off.y > 10.0, "{off}");
    }
}

#[test]
fn a_body_that_shows_only_through_a_slit_neither_appears_nor_is_reclaimed() {
    let (mut game, player) = field();
    record::<Reclaim>(&mut game);
    game.insert(player, PlayerView::AllRound);
    // One wall hides its middle and its right side, and the other its left side.
    game.wall(at(15.0, -2.98), 1.0, 6.0);
    game.wall(at(45.0, 3.2), 1.0, 6.0);
    game.spawn((
        Place::new(PlaceKind::SpawnPoint),
        placed(at(60.0, 0.0), EAST),
    ));
    send(&mut game, grunts(1).shaped(Shape::Points));
    let shutter = game.wall(at(30.0, 0.0), 1.0, 6.0);
    game.until(4.0, |game| spawns(game) == 1).unwrap();
    kill_all(&mut game);
    game.despawn(shutter);
    send(&mut game, grunts(1).shaped(Shape::Points));
    game.until(4.0, |game| spawns(game) == 2).unwrap();
    let is_at_the_point = |index: usize| game.log::<Telegraph>()[index].position == at(60.0, 0.0);
    assert_eq!([0, 1].map(is_at_the_point), [true, false]);

    // The same slit, for an NPC that is far enough off to be a straggler.
    let npc = npcs(&mut game)[0];
    game.teleport(npc, at(130.0, 0.0));
    game.wall(at(100.0, 3.25), 1.0, 6.0);
    game.run(10.0);
    assert!(game.log::<Reclaim>().is_empty());
    game.wall(at(30.0, 0.0), 1.0, 6.0);
    assert!(
        game.until(10.0, |game| !game.log::<Reclaim>().is_empty())
            .is_some()
    );
}
