//! Policies and ways of the game's own.

use bevy_ai_director::{
    brain::{BrainView, Notes, Progress, Ways},
    commander::{CommanderPlan, CommanderView, PlanFault, PlanRefused},
    director::{DirectorPlan, DirectorView},
    orders::Mission,
};

use crate::harness::*;

#[test]
fn a_policy_is_set_per_commander_and_keeps_its_state() {
    let mut game = Game::new();
    let (own, usual) = (game.npc(Vec3::ZERO, EAST), game.npc(at(0.0, 50.0), EAST));
    game.squad(None, &[usual]);
    let mut decisions = 0;
    let squad = game.spawn(Commander::new(move |view: &CommanderView| {
        decisions += 1;
        let order = if decisions < 4 {
            Order::hold()
        } else {
            Order::flee(at(1.0, 0.0), 99.0)
        };
        edited(|plan: &mut CommanderPlan| plan.order(view.members[0].id, order))
    }));
    game.insert(own, MemberOf(squad));
    game.run(1.5);
    assert_eq!(
        [own, usual].map(|npc| game.doing(npc)),
        [Some(OrderKind::Hold), Some(OrderKind::Patrol)]
    );
    game.run(3.0);
    assert_eq!(game.doing(own), Some(OrderKind::Flee));
}

#[test]
fn an_invalid_plan_is_refused_with_the_reason_and_the_heuristic_decides() {
    let stranger = StableId::chosen(9);
    for (order, to, words) in [
        (
            Order::hold(),
            Some(stranger),
            "#c9 is not under its command",
        ),
        (
            Order::attack(stranger),
            None,
            "no contact for the target #c9",
        ),
        (Order::move_to(Vec3::NAN), None, "not a number"),
    ] {
        let mut game = Game::new();
        let squad = game.spawn(Commander::new(move |view: &CommanderView| {
            edited(|plan: &mut CommanderPlan| {
                plan.order(to.unwrap_or(view.members[0].id), order.clone())
            })
        }));
        let npc = game.spawn((Brain::default(), MemberOf(squad)));
        game.tick();
        let refused = game.log::<PlanRefused>()[0];
        assert!(
            refused.who == squad && refused.fault.to_string().contains(words),
            "{}",
            refused.fault
        );
        assert_eq!(game.doing(npc), Some(OrderKind::Patrol));
    }
}

#[test]
fn a_director_can_address_all_its_squads_and_cannot_order_an_npc() {
    let mut game = Game::new();
    let base = game.spawn(Director::new(|view: &DirectorView| {
        let (mut plan, sweep) = (
            DirectorPlan::default(),
            Objective::new(ObjectiveKind::Sweep, at(30.0, 0.0)),
        );
        match view.squads[0].objective {
            None => plan.assign_all(view, &sweep),
            Some(_) => plan.assign(view.squads[0].units[0].id, sweep),
        }
        plan
    }));
    let npcs = [0.0, 9.0].map(|y| game.npc(at(0.0, y), EAST));
    let squads = npcs.map(|npc| game.squad(Some(base), &[npc]));
    game.run(5.5);
    assert!(
        squads
            .iter()
            .all(|&squad| game.get::<Mission>(squad).objective().is_some())
    );
    assert_eq!(
        game.log::<PlanRefused>()[0].fault,
        PlanFault::NotUnderCommand(game.id(npcs[0]))
    );
}

#[test]
fn a_way_replaces_one_kind_of_order_for_those_that_have_it() {
    let mut game = Game::new();
    let (stubborn, usual) = (
        game.puppet(Vec3::ZERO, EAST),
        game.puppet(at(0.0, 9.0), EAST),
    );
    let refuse = |_: &BrainView, _: &mut Notes| Progress::failed(Failure::Unable);
    game.insert(stubborn, Ways::default().with(OrderKind::Move, refuse));
    let (goal, unable) = (at(3.0, 3.0), Some(Outcome::Failed(Failure::Unable)));
    assert_eq!(game.carry_out(stubborn, Order::move_to(goal), 9.0), unable);
    assert_eq!(
        game.carry_out(usual, Order::move_to(goal), 9.0),
        Some(Outcome::Done)
    );
    assert_eq!(
        game.carry_out(stubborn, Order::investigate(-goal), 9.0),
        Some(Outcome::Done)
    );
}
