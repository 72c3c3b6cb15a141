//! Types that extend one another, elite modifiers, and rewards.

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::{
    actor::Threat,
    pacing::{Difficulty, Wager},
    save::{Recycle, ResetRun},
    space::Tags,
    spawning::{Composition, Reward, Wave},
};

use crate::harness::*;

#[test]
fn a_type_extends_another_in_any_order_and_follows_later_changes_to_it() {
    let file = br#"(types: {
        "a": (extends: "b", senses: (hearing: 3)),
        "b": (extends: "runner", health: 90, locomotion: (walk: 1)),
    })"#;
    let types = NpcTypes::default().overlaid(file).unwrap();
    let read = |types: &NpcTypes| {
        let own = types.get("a").unwrap();
        [
            own.health,
            own.senses.hearing,
            own.senses.shot_range,
            own.locomotion.walk,
            own.locomotion.run,
        ]
    };
    assert_eq!(read(&types), [90.0, 3.0, 20.0, 1.0, 5.2]);
    assert_eq!(
        NpcTypes::empty()
            .overlaid(types.to_ron().as_bytes())
            .unwrap(),
        types
    );
    let change = br#"(types: {"runner": (health: 5, senses: (hearing: 2, shot_range: 7))})"#;
    assert_eq!(
        read(&types.overlaid(change).unwrap()),
        [90.0, 3.0, 7.0, 1.0, 5.2]
    );
}

#[test]
fn a_missing_parent_or_a_circle_is_refused_with_its_line() {
    for (types, cause) in [
        (r#""a": (extends: "grnut")"#, "no NPC type has that name"),
        (r#""a": (extends: "a")"#, "a circle"),
        (
            r#""a": (extends: "b"), "b": (extends: "c"), "c": (extends: "b")"#,
            "a circle",
        ),
        (r#""grunt": (extends: "wanderer")"#, "a circle"),
    ] {
        let fault = NpcTypes::default().overlaid(format!("(types: {{\n{types}\n}})").as_bytes());
        let fault = fault.unwrap_err().to_string();
        assert!(
            fault.contains(cause) && fault.contains("line 2"),
            "{types}: {fault}"
        );
    }
}

#[test]
fn modifiers_are_bought_only_once_plain_enemies_would_pass_the_cap() {
    for (budget, has_elites) in [(10.0, false), (22.0, true)] {
        let mut game = Game::new();
        record::<SpawnRequest>(&mut game);
        game.spawn((Protagonist, PlayerView::Around(Vec2::splat(10.0))));
        game.res_mut::<Tuning>().spawning.cap = 10;
        game.res_mut::<SpawnPlan>().elites = Composition::of("armoured");
        game.res_mut::<Spawner>()
            .send(Wave::new(budget, Composition::of("grunt")));
        game.run(1.6);
        let requests = game.log::<SpawnRequest>().to_vec();
        let mut spent = 0.0;
        for request in &requests {
            let npc = game.res::<NpcTypes>().bundle_for(request).unwrap();
            let npc = game.spawn(npc);
            let stats = [
                game.get::<Threat>(npc).cost,
                game.get::<Vitals>(npc).max,
                game.get::<Locomotion>(npc).knock_back_resistance,
            ];
            let is_elite = game.get::<Tags>(npc).contains("armoured");
            assert_eq!(
                stats,
                if is_elite {
                    [2.5, 120.0, 0.7]
                } else {
                    [1.0, 40.0, 0.0]
                }
            );
            spent += stats[0];
        }
        game.tick();
        assert_eq!(
            (requests.len(), spent, game.res::<Spawner>().spent()),
            (10, budget, budget)
        );
        assert_eq!(
            requests.iter().any(|request| !request.modifiers.is_empty()),
            has_elites
        );
    }
}

fn with_a_tank() -> (Game, Entity) {
    let mut game = Game::new();
    record::<Reward>(&mut game);
    let npc = game.of_type("tank", at(3.0, 4.0), EAST);
    game.insert(npc, Brain::new(Fallback::KeepOrder));
    (game, npc)
}

#[test]
fn a_kill_is_rewarded_once_however_the_game_disposes_of_the_body() {
    type Dispose = fn(&mut EntityWorldMut);
    let ways: [(Dispose, usize); 9] = [
        (|npc| *npc.get_mut().unwrap() = Condition::Dead, 1),
        (
            |npc| _ = npc.insert(Condition::Dead).insert(Condition::Absent),
            1,
        ),
        (|npc| _ = npc.insert(Condition::Absent), 1),
        (|npc| _ = npc.insert(Disabled), 1),
        (
            |npc| _ = npc.insert((Condition::Absent, Vitals::full(9.0))),
            1,
        ),
        (|npc| npc.reborrow_scope(|npc| Recycle.apply(npc)), 1),
        (|_| {}, 1),
        (
            |npc| {
                _ = npc
                    .insert(Condition::Downed)
                    .insert((Condition::Active, Vitals::full(9.0)))
            },
            0,
        ),
        (|npc| npc.get_mut::<Vitals>().unwrap().health = 1.0, 0),
    ];
    for (index, (dispose, expected)) in ways.into_iter().enumerate() {
        let (mut game, npc) = with_a_tank();
        game.tick();
        game.get_mut::<Vitals>(npc).health = 0.0;
        dispose(&mut game.world_mut().entity_mut(npc));
        game.run(1.0);
        game.despawn(npc);
        game.run(0.1);
        assert_eq!(game.log::<Reward>().len(), expected, "way {index}");
        for reward in game.log::<Reward>() {
            assert_eq!(
                (reward.amount, reward.kind.as_str(), reward.position),
                (6.0, "tank", at(3.0, 4.0))
            );
        }
    }
}

#[test]
fn a_reward_follows_the_difficulty_and_the_wager_and_no_friend_or_old_body_brings_one() {
    let (mut game, npc) = with_a_tank();
    game.insert_resource(Difficulty::Hard)
        .insert_resource(Wager(3.0));
    let friend = game.puppet(Vec3::ZERO, EAST);
    game.insert(friend, (Faction::PLAYERS, Condition::Dead));
    game.insert(npc, Condition::Dead);
    game.tick();
    let snapshot = Snapshot::take(game.world()).unwrap();
    snapshot.rebuild_actors(game.world_mut()).unwrap();
    snapshot.restore(game.world_mut()).unwrap();
    game.run(0.5);
    ResetRun::with_seed(2).apply(game.world_mut());
    game.run(0.5);
    game.despawn(npc);
    game.tick();
    assert_eq!(
        Vec::from_iter(game.log::<Reward>().iter().map(|reward| reward.amount)),
        [6.0 * 1.5 * 3.0]
    );
}
