//! A big-brain Thinker as a Commander and as a Director.

#[path = "../../examples/utility_commander/utility.rs"]
mod utility;

use bevy_ai_director::{
    commander::{CommanderView, SquadStatus, Tactic},
    director::DirectorView,
    knowledge::Tip,
    orders::ObjectiveIssued,
    sandbox::{BotKind, Headless, Start},
    save::state_hash,
    thinker::{Draft, Seen, Thinking, action, bevy015, big_brain::prelude::*, scorer},
};

use crate::harness::*;

#[test]
fn the_utility_commander_plays_the_stealth_scenario_and_replays() {
    let play = |commander: fn() -> Commander| {
        let mut game = Headless::new(
            Start::new(shipped("stealth"), 1).played_by(BotKind::Average),
            default(),
        );
        let world = game.world_mut();
        world
            .query::<&mut Commander>()
            .iter_mut(world)
            .for_each(|mut old| *old = commander());
        let mut tactics = Vec::new();
        game.run_until(25.0, |world| {
            tactics.extend(
                world
                    .query::<&SquadStatus>()
                    .iter(world)
                    .map(|status| status.tactic),
            );
            false
        });
        let world = game.world_mut();
        assert!(
            world
                .query::<&Commander>()
                .iter(world)
                .filter_map(Commander::report)
                .all(|report| report.fallbacks == 0)
        );
        (state_hash(world), tactics)
    };
    let first = play(utility::commander);
    assert!(first == play(utility::commander));
    assert!(first.1.contains(&Tactic::PinAndFlank) && first.1 != play(Commander::default).1);
}

#[test]
fn a_thinker_can_be_a_director() {
    let hold = Objective::new(ObjectiveKind::Hold, at(-9.0, 0.0));
    let given = hold.clone();
    let thinker = Thinker::build().picker(FirstToScore::new(0.5)).when(
        scorer(|view: &DirectorView| view.contacts.len() as f32),
        action(move |view: &DirectorView, plan| {
            plan.assign_all(view, &given);
            ActionState::Success
        }),
    );
    let mut game = Game::new();
    let (base, guard) = (
        game.spawn(Director::new(Thinking::director(thinker))),
        game.npc(Vec3::ZERO, EAST),
    );
    game.squad(Some(base), &[guard]);
    game.run(6.0);
    assert!(game.log::<ObjectiveIssued>().is_empty());
    let player = game.player(game.position(guard) + Vec3::X * 3.0);
    game.send(Noise::gunfire(game.position(player), 30.0).by(player));
    game.run(3.0);
    assert_eq!(game.log::<ObjectiveIssued>()[0].objective, hold);
}

#[test]
fn a_system_of_the_private_world_reads_the_view_and_writes_the_draft() {
    use bevy015::prelude::{Res, ResMut, Update};
    fn send_east(seen: Res<Seen<CommanderView>>, mut draft: ResMut<Draft<CommanderView>>) {
        draft
            .orders
            .insert(seen.0.members[0].id, Order::hold_at(at(6.0, 0.0), None));
    }
    let thinking = Thinking::commander(Thinker::build().picker(Highest))
        .with_systems(|app| _ = app.add_systems(Update, send_east));
    let mut game = Game::new();
    let guard = game.npc(Vec3::ZERO, EAST);
    let squad = game.squad(None, &[guard]);
    game.insert(squad, Commander::new(thinking));
    game.run(8.0);
    assert_near(game.position(guard).x, 6.0, 0.5);
}

#[test]
fn an_action_that_leaves_the_draft_empty_leaves_the_decision_to_the_heuristic() {
    let idle = action(|_: &DirectorView, _| ActionState::Success);
    let thinker = Thinker::build().picker(Highest).otherwise(idle);
    let directors = [
        Director::new(Thinking::director(thinker)),
        Director::default(),
    ];
    let [thought, usual] = directors.map(|director| {
        let mut game = Game::with(DirectorPlugin::xy().seed(1));
        let (base, guard) = (game.spawn(director), game.npc(Vec3::ZERO, EAST));
        game.squad(Some(base), &[guard]);
        game.send(Tip::new(base, Subject::Unknown, at(30.0, 0.0)));
        game.run(6.0);
        Vec::from_iter(
            game.log::<ObjectiveIssued>()
                .iter()
                .map(|issued| issued.objective.clone()),
        )
    });
    assert!(
        thought == usual && !usual.is_empty(),
        "{thought:?} {usual:?}"
    );
}
