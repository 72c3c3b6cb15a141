//! Looking for an enemy that was lost.

use bevy_ai_director::commander::{Bark, SquadStatus, Tactic};

use crate::harness::*;

/// Four guards who have seen the player in a hall with side rooms, and then lose it for good.
pub fn lose_the_player(hideout: Option<Vec3>) -> (Game, Entity, Vec<Entity>, Entity) {
    let mut game = Game::new();
    game.level(&[
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
        "@@@@..@@@@@@@@@..@@@@@@@@@..@@@@@@@@@@@@",
        "........................................",
        "........................................",
        "........................................",
        "@@@@..@@@@@@@@@..@@@@@@@@@..@@@@@@@..@@@",
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
        "..........@..........@..........@.......",
    ]);
    let npcs = [2.0, 3.0, 4.0, 5.0].map(|x| game.of_type("guard", at(x, 6.5), EAST));
    let squad = game.squad(None, &npcs);
    let player = game.player(at(9.0, 6.5));
    npcs.iter()
        .for_each(|&npc| _ = game.order(npc, Order::hold().lasting(2.5)));
    game.run(3.0);
    assert_eq!(game.alert(squad), AlertLevel::Combat);
    match hideout {
        Some(hideout) => game.teleport(player, hideout),
        None => game.insert(player, Condition::Absent),
    }
    game.until(5.0, |game| game.tactic(squad) == Tactic::Search)
        .unwrap();
    (game, squad, npcs.to_vec(), player)
}

#[test]
fn belief_spreads_over_walkable_ground_at_a_running_pace_and_not_where_members_look() {
    let (mut game, squad, npcs, _) = lose_the_player(None);
    npcs[1..]
        .iter()
        .for_each(|&npc| _ = game.order(npc, Order::hold()));
    game.order(
        npcs[0],
        Order::hold_at(at(27.0, 6.5), Some(at(27.0, 0.0))).at(Gait::Run),
    );
    let furthest = |game: &Game| {
        let belief = &game.get::<SquadStatus>(squad).belief;
        // The room in the north-east corner has no door.
        assert!(belief.iter().all(|(cell, _)| game.layout().is_reachable(
            at(9.0, 6.5),
            *cell,
            0.3
        )));
        belief
            .iter()
            .map(|(cell, _)| cell.distance(at(9.0, 6.5)))
            .fold(0.0, f32::max)
    };
    game.run(1.0);
    let early = furthest(&game);
    game.run(4.0);
    assert_near(furthest(&game) - early, 3.0 * 4.0, 3.5);
    game.run(8.0);
    let belief = &game.get::<SquadStatus>(squad).belief;
    let has = |spot: Vec3| {
        belief
            .iter()
            .any(|(cell, chance)| cell.distance(spot) < 0.1 && *chance > 1e-4)
    };
    assert!(has(at(23.5, 3.5)) && !has(at(26.5, 3.5)));
}

#[test]
fn members_split_up_one_watches_an_exit_and_they_find_a_player_in_a_far_room() {
    let (mut game, _, npcs, player) = lose_the_player(Some(at(30.5, 0.5)));
    let mut widest = 0.0_f32;
    let found = game.until(60.0, |game| {
        widest = npcs
            .iter()
            .map(|&npc| game.position(npc).distance(game.position(npcs[0])))
            .fold(widest, f32::max);
        npcs.iter().any(|&npc| game.watches(npc, player))
    });
    assert!(found.is_some() && widest > 10.0, "{found:?}, {widest}");
    assert!(
        game.log::<OrderIssued>()
            .iter()
            .any(|issued| issued.order.reason == Reason::WatchingExit)
    );
    assert!(
        game.log::<Bark>()
            .iter()
            .any(|bark| bark.reason == Reason::LostTarget)
    );
}

#[test]
fn they_give_up_go_back_and_stay_wary_for_a_while() {
    let (mut game, squad, npcs, _) = lose_the_player(None);
    assert!(
        game.until(61.0, |game| game.tactic(squad) == Tactic::Routine)
            .is_some()
    );
    assert!(
        game.log::<Bark>()
            .iter()
            .any(|bark| bark.reason == Reason::GivingUp)
    );
    game.run(44.0);
    assert!(
        npcs.iter()
            .all(|&npc| game.position(npc).x < 15.0 && game.alert(npc) == AlertLevel::Suspicious)
    );
    game.run(15.0);
    assert!(npcs.iter().all(|&npc| game.alert(npc) == AlertLevel::Calm));
}
