//! GGRS's sync test on a small fight.

mod game;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ai_director::{
    commander::{CommanderPlan, CommanderView},
    prelude::*,
};
use bevy_ai_director_ggrs::DirectorGgrsPlugin;
use bevy_ggrs::{GgrsSchedule, Rollback, RollbackFrameCount};

use game::{
    Game,
    rules::{BeforeAi, Size},
};

const SIZE: Size = Size {
    squads: 2,
    commander_ticks: 50,
};

fn small_game(rollback: usize) -> Game {
    let plugin = DirectorGgrsPlugin::default().checksum_every(8);
    Game::new(SIZE, 1, rollback, plugin)
}

#[test]
fn a_fight_has_no_mismatch_and_ends_as_it_does_with_no_rollback() {
    let [mut rolled, mut unbroken] = [8, 0].map(small_game);
    for game in [&mut rolled, &mut unbroken] {
        // With one blow to live, NPCs die and are replaced within the test's few seconds.
        let world = game.world_mut();
        let mut npcs = world.query_filtered::<&mut Vitals, With<Brain>>();
        npcs.iter_mut(world).for_each(|mut npc| npc.health = 1.0);
        assert_eq!(game.play_to(130), [0; 0]);
    }
    assert_eq!(rolled.outcome(), unbroken.outcome());
    let (_, tally) = rolled.outcome();
    let events = [tally.alerts, tally.shots, tally.deaths, tally.spawns];
    let changes = [tally.new_commanders, tally.doors_used, tally.crates];
    assert!(!events.contains(&0) && !changes.contains(&0), "{tally:?}");
}

#[test]
fn an_npc_that_is_disabled_and_enabled_again_is_neither_doubled_nor_lost() {
    const POOLED: StableId = StableId::chosen(900);
    fn pool(world: &mut World) {
        let frame = world.resource::<RollbackFrameCount>().0;
        let mut npcs = world.query::<(Entity, &StableId, Has<Disabled>)>();
        let (npc, ..) = npcs.iter(world).find(|npc| *npc.1 == POOLED).unwrap();
        match frame {
            12 => _ = world.entity_mut(npc).insert(Disabled),
            24 => _ = world.entity_mut(npc).remove::<Disabled>(),
            _ => {}
        }
    }
    let [rolled, unbroken] = [8, 0].map(|rollback| {
        let mut game = small_game(rollback);
        game.world_mut().spawn((Brain::default(), POOLED));
        game.add_systems(GgrsSchedule, pool.before(BeforeAi));
        assert_eq!(game.play_to(40), [0; 0]);
        let world = game.world_mut();
        let mut all = world.query::<(&Rollback, Has<Disabled>)>();
        (all.iter(world).count(), game.outcome())
    });
    assert_eq!(rolled, unbroken);
}

#[test]
fn a_policy_whose_state_is_left_out_gives_a_mismatch() {
    let mut game = small_game(8);
    // A closure has no `save`, so its count goes on through each rollback. Only the AI's hash shows the result.
    let mut decisions = 0.0;
    let policy = move |view: &CommanderView| {
        decisions += 1.0;
        let mut plan = CommanderPlan::default();
        for member in &view.members {
            plan.order(member.id, Order::hold().lasting(100.0 + decisions));
        }
        plan
    };
    let world = game.world_mut();
    let commander = world.spawn(Commander::new(policy)).id();
    world.spawn((Brain::default(), MemberOf(commander)));
    assert_ne!(game.play_to(100), [0; 0]);
}
