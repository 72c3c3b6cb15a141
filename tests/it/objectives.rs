//! How a Commander carries out each objective.

use bevy_ai_director::{
    knowledge::Tip,
    orders::{Duty, ObjectiveEnded, Task},
};

use crate::harness::*;

const THERE: Vec3 = Vec3::new(40.0, 0.0, 0.0);

fn squad_of(kinds: &[&str]) -> (Game, Entity, Vec<Entity>) {
    let mut game = Game::new();
    let npcs: Vec<_> = (0..)
        .zip(kinds)
        .map(|(y, kind)| game.of_type(kind, at(0.0, y as f32 * 1.5), EAST))
        .collect();
    let squad = game.squad(None, &npcs);
    (game, squad, npcs)
}

fn achieve(game: &mut Game, squad: Entity, objective: Objective, seconds: f32) -> Option<Outcome> {
    let id = game.res_mut::<Orders>().assign(squad, objective);
    let ended = |game: &Game| {
        game.log::<ObjectiveEnded>()
            .iter()
            .find(|ended| ended.id == id)
            .map(|ended| ended.outcome)
    };
    game.until(seconds, |game| ended(game).is_some());
    ended(game)
}

fn arrived(game: &Game, npcs: &[Entity]) -> Vec<bool> {
    npcs.iter()
        .map(|&npc| game.position(npc).distance(THERE) < 10.0)
        .collect()
}

#[test]
fn each_objective_sends_the_right_members_and_ends_as_it_should() {
    use ObjectiveKind::*;
    for (kind, outcome, going) in [
        (Reinforce, Some(Outcome::Done), 3),
        (Sweep, Some(Outcome::Done), 3),
        (Investigate, Some(Outcome::Done), 2),
        (Withdraw, Some(Outcome::Done), 4),
        (Hold, None, 4),
    ] {
        let (mut game, squad, npcs) = squad_of(&["guard", "guard", "guard", "gunner"]);
        assert_eq!(
            achieve(&mut game, squad, Objective::new(kind, THERE), 45.0),
            outcome,
            "{kind}"
        );
        let arrived = arrived(&game, &npcs);
        assert_eq!(
            arrived.iter().filter(|&&there| there).count(),
            going,
            "{kind}"
        );
        assert_eq!(arrived[3], going == 4, "the gunner is the last to go");
    }
}

#[test]
fn a_party_marches_in_formation_and_refills_when_its_leader_drops_off() {
    let (mut game, squad, npcs) = squad_of(&["guard"; 4]);
    game.res_mut::<Orders>().assign(
        squad,
        Objective::new(ObjectiveKind::Hold, THERE).with_units(3),
    );
    game.run(5.0);
    let offsets = npcs
        .iter()
        .filter_map(|&npc| match game.get::<Duty>(npc).order()?.task {
            Task::Follow { offset, .. } => Some(offset),
            _ => None,
        });
    assert!(matches!(offsets.collect::<Vec<_>>()[..], [a, b] if a.x == -b.x && a.y < 0.0));
    let leader = *npcs
        .iter()
        .find(|&&npc| game.doing(npc) == Some(OrderKind::Move))
        .unwrap();
    game.insert(leader, Condition::Absent);
    game.run(25.0);
    assert_eq!(
        arrived(&game, &npcs).iter().filter(|&&there| there).count(),
        3
    );
}

#[test]
fn the_route_goes_around_known_danger() {
    let side_taken = |danger: Vec3| {
        let (mut game, squad, npcs) = squad_of(&["guard"]);
        game.wall(at(20.0, 0.0), 24.0, 4.0);
        game.send(Tip::new(squad, Subject::Actor(StableId::chosen(1)), danger));
        game.res_mut::<Orders>()
            .assign(squad, Objective::new(ObjectiveKind::Withdraw, THERE));
        game.until(20.0, |game| game.position(npcs[0]).x > 20.0)
            .unwrap();
        game.position(npcs[0]).y.signum()
    };
    assert_eq!(
        [side_taken(at(20.0, 6.0)), side_taken(at(20.0, -6.0))],
        [-1.0, 1.0]
    );
}

#[test]
fn an_objective_that_cannot_be_met_fails_with_the_reason() {
    let (mut game, squad, _) = squad_of(&["guard"; 2]);
    game.wall(THERE, 30.0, 30.0);
    let outcome = achieve(
        &mut game,
        squad,
        Objective::new(ObjectiveKind::Sweep, THERE),
        5.0,
    );
    assert!(
        matches!(outcome, Some(Outcome::Failed(Failure::NoPath(_)))),
        "{outcome:?}"
    );

    let (mut game, squad, _) = squad_of(&["camera"]);
    let outcome = achieve(
        &mut game,
        squad,
        Objective::new(ObjectiveKind::Sweep, THERE),
        5.0,
    );
    assert_eq!(outcome, Some(Outcome::Failed(Failure::Unable)));
}
