//! A companion follows, makes way, hides, fights, revives and catches up.

use bevy_ai_director::{
    actor::{CompanionOf, Fired},
    behaviour::CaughtUp,
    brain::Interacting,
};

use crate::harness::*;

/// The game, a player at the origin who faces east, and its companion.
fn pair(position: Vec3) -> (Game, Entity, Entity) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    record::<CaughtUp>(&mut game);
    let player = game.spawn((Protagonist, PlayerView::AllRound, placed(Vec3::ZERO, EAST)));
    let companion = game.of_type("companion", position, EAST);
    game.insert(companion, CompanionOf(player));
    (game, player, companion)
}

#[test]
fn it_keeps_near_without_leading_and_does_not_rest_in_a_doorway() {
    let (mut game, player, companion) = pair(at(-2.0, 0.0));
    for side in [-1.0, 1.0] {
        game.wall(at(30.0, side * 10.6), 1.0, 20.0);
    }
    game.until(16.0, |game| {
        game.walk_toward(player, at(33.5, 0.0), 3.0);
        let offset = game.position(companion) - game.position(player);
        assert!(
            offset.length() < 8.0 && (offset.x < 1.0 || game.position(player).x > 33.0),
            "{offset}"
        );
        false
    });
    assert!(game.position(companion).distance(at(30.0, 0.0)) > 0.9);
    assert_eq!(game.alarms(), [""; 0]);
}

#[test]
fn it_backs_out_of_a_passage_that_the_player_comes_down() {
    let (mut game, player, companion) = pair(at(2.0, 0.0));
    for side in [-1.0, 1.0] {
        game.wall(at(0.0, side), 20.0, 1.0);
    }
    let mut blocked = 0.0;
    let through = game.until(8.0, |game| {
        match game
            .position(companion)
            .distance(game.position(player) + at(0.1, 0.0))
            < 0.6
        {
            true => blocked += 1.0 / HZ,
            false => game.walk_toward(player, at(16.0, 0.0), 4.0),
        }
        game.position(player).x > 15.0
    });
    assert!(through.is_some() && blocked < 1.0, "{blocked}");
}

#[test]
fn it_gets_out_of_a_guards_sight_and_is_not_noticed_first() {
    let (mut game, player, companion) = pair(at(0.0, 3.0));
    game.wall(at(1.0, -1.0), 0.5, 5.0);
    let guard = game.of_type("guard", at(9.0, 0.0), WEST);
    game.run(6.0);
    assert!(
        !game
            .layout()
            .can_see(game.position(guard), game.position(companion), 1.0)
    );
    assert!(game.contacts(guard).is_empty() && game.log::<Shot>().is_empty());
    assert!(game.position(companion).distance(game.position(player)) < 5.0);
}

#[test]
fn it_fights_when_the_player_does() {
    let (mut game, player, companion) = pair(at(-2.0, 1.0));
    let guard = game.of_type("guard", at(9.0, 0.0), EAST);
    let has_shot = |game: &mut Game| {
        game.log::<Shot>()
            .iter()
            .any(|shot| shot.shooter == companion)
    };
    assert_eq!(game.until(5.0, has_shot), None);
    game.send(Fired::by(player));
    game.send(Noise::gunfire(Vec3::ZERO, 30.0).by(player));
    assert!(game.until(5.0, has_shot).is_some());
    assert!(game.contact(companion, guard).is_some());
}

#[test]
fn it_comes_to_revive_a_player_who_is_down() {
    let (mut game, player, companion) = pair(at(-9.0, 0.0));
    game.insert(player, Condition::Downed);
    game.until(6.0, |game| !game.log::<Interacting>().is_empty())
        .unwrap();
    let Interacting { npc, target, .. } = game.log::<Interacting>()[0];
    assert_eq!((npc, target), (companion, player));
}

#[test]
fn it_catches_up_only_while_unseen() {
    for is_hidden in [false, true] {
        let (mut game, player, companion) = pair(at(-40.0, 0.0));
        game.insert(
            player,
            PlayerView::Around(Vec2::splat(if is_hidden { 16.0 } else { 120.0 })),
        );
        game.run(1.5);
        assert_eq!(game.log::<CaughtUp>().len(), usize::from(is_hidden));
        assert!(
            game.log::<CaughtUp>()
                .iter()
                .all(|it| it.to.abs().max_element() > 8.0)
        );
        assert_eq!(game.position(companion).length() < 20.0, is_hidden);
    }
}
