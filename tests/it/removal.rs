//! Removing a component or a resource undoes it, and nothing is left waiting for what has gone.

use bevy_ai_director::{
    actor::{Actor, Home, Modifiers, Threat},
    brain::{Approach, Dodge, Shield, Specialty, Stance},
    director::{DirectorPlan, DirectorView},
    orders::{Mission, ObjectiveEnded},
    pacing::Difficulty,
    perception::Daylight,
    space::Tags,
};

use crate::harness::*;

fn remove<B: Bundle>(game: &mut Game, entity: Entity) {
    game.world_mut().entity_mut(entity).remove::<B>();
}

fn endings(game: &Game, id: OrderId) -> Vec<Outcome> {
    let own = game
        .log::<ObjectiveEnded>()
        .iter()
        .filter(|ended| ended.id == id);
    own.map(|ended| ended.outcome).collect()
}

fn hold(game: &mut Game, squad: Entity) -> OrderId {
    game.res_mut::<Orders>()
        .assign(squad, Objective::new(ObjectiveKind::Hold, at(5.0, 0.0)))
}

#[test]
fn an_npc_with_its_specialty_removed_has_no_shield_and_turns_as_usual() {
    let seconds_to_turn = |is_removed: bool| {
        let mut game = Game::new();
        let npc = game.of_type("bulwark", Vec3::ZERO, EAST);
        game.order(npc, Order::hold());
        game.run(0.5);
        if is_removed {
            remove::<Specialty>(&mut game, npc);
        }
        game.order(npc, Order::hold_at(Vec3::ZERO, Some(at(9.0, 0.0))));
        game.run(0.1);
        let own = game.world().entity(npc);
        assert_eq!(
            [own.contains::<Shield>(), own.contains::<Stance>()],
            [!is_removed; 2]
        );
        game.order(npc, Order::hold_at(Vec3::ZERO, Some(at(-9.0, 0.1))));
        game.until(20.0, |game| game.facing(npc).x < -0.99).unwrap()
    };
    assert_near(seconds_to_turn(true) * 4.0, seconds_to_turn(false), 0.2);
}

#[test]
fn a_component_that_an_actor_needs_goes_back_to_its_default() {
    type Settings = (
        (
            Modifiers,
            Senses,
            Locomotion,
            Attacks,
            Dodge,
            Approach,
            Mover,
            Threat,
            Home,
        ),
        Common,
    );
    type Common = (Exposure, Tags, Faction, Condition, Vitals, Figure, Actor);
    let hash = |is_edited: bool| {
        let mut game = Game::new();
        let (player, npc) = (game.player(at(6.0, 0.0)), game.npc(Vec3::ZERO, EAST));
        if is_edited {
            game.get_mut::<Modifiers>(npc).speed = 0.0;
            game.get_mut::<Exposure>(player).visibility = 0.0;
            game.insert(player, Faction(7));
            remove::<Settings>(&mut game, npc);
            remove::<(Common, PlayerView)>(&mut game, player);
        }
        game.run(6.0);
        assert!(!game.log::<Strike>().is_empty());
        game.hash()
    };
    assert_eq!(hash(true), hash(false));
}

#[test]
fn a_bystander_that_is_no_longer_an_actor_is_not_seen() {
    let mut game = Game::new();
    let guard = game.puppet(Vec3::ZERO, EAST);
    let [kept, removed] =
        [3.0, 4.0].map(|x| game.spawn((Actor, Faction::PLAYERS, Transform::from_xyz(x, 0.0, 0.0))));
    remove::<Actor>(&mut game, removed);
    game.run(3.0);
    assert!(game.watches(guard, kept) && !game.watches(guard, removed));
}

#[test]
fn a_resource_that_the_game_writes_goes_back_to_its_default() {
    let mut game = Game::new();
    game.insert_resource(Daylight::Night)
        .insert_resource(Difficulty::Hard);
    game.tick();
    let world = game.world_mut();
    world.remove_resource::<Daylight>();
    world.remove_resource::<Difficulty>();
    world.remove_resource::<SpawnPlan>();
    world.remove_resource::<Tuning>();
    world.remove_resource::<Knobs>();
    game.tick();
    assert_eq!(
        (
            *game.res::<Daylight>(),
            *game.res::<Difficulty>(),
            *game.res::<Tuning>()
        ),
        default()
    );
}

#[test]
fn a_fight_round_a_wall_goes_on_after_a_resource_that_the_crate_writes_is_removed() {
    use bevy_ai_director::{pacing::*, space::*, spawning::Spawner};
    fn without<R: Resource>(world: &mut World) {
        assert!(world.remove_resource::<R>().is_some());
    }
    let removals: [fn(&mut World); _] = [
        without::<KillStreak>,
        without::<RunProgress>,
        without::<Spawner>,
        without::<Rhythm>,
        without::<Orders>,
        without::<Mood>,
        without::<Heat>,
        without::<Intensity>,
        without::<Pressure>,
        without::<CounterTactics>,
        without::<EffectiveKnobs>,
        without::<Challenge>,
        without::<Layout>,
        without::<SightLines>,
        without::<PathRequests>,
    ];
    for (index, remove) in removals.into_iter().enumerate() {
        let mut game = Game::on_defaults(DirectorPlugin::xy());
        game.fence(at(4.0, 0.0), 0.3, 6.0);
        game.player(Vec3::ZERO);
        let grunt = game.of_type("grunt", at(9.0, 0.0), WEST);
        game.run(1.0);
        remove(game.world_mut());
        let arrival = game.until(10.0, |game| {
            let position = game.position(grunt);
            assert!((position.x - 4.0).abs() > 0.15 || position.y.abs() > 3.0);
            position.length() < 2.0
        });
        assert!(arrival.is_some(), "removal {index}");
    }
}

#[test]
fn the_objective_of_a_squad_that_is_wiped_out_fails_once() {
    let ways: [fn(&mut Game, Entity); 4] = [
        |game, npc| game.insert(npc, Condition::Dead),
        |game, npc| game.insert(npc, Condition::Absent),
        |game, npc| remove::<MemberOf>(game, npc),
        Game::despawn,
    ];
    for lose in ways {
        let mut game = Game::new();
        let members = [0.0, 2.0].map(|y| game.npc(at(0.0, y), EAST));
        let squad = game.squad(None, &members);
        let id = hold(&mut game, squad);
        game.run(1.0);
        lose(&mut game, members[0]);
        game.run(2.0);
        assert_eq!(endings(&game, id), []);
        lose(&mut game, members[1]);
        game.run(2.0);
        assert_eq!(endings(&game, id), [Outcome::Failed(Failure::OutOfAction)]);
    }
}

#[test]
fn a_squad_that_is_yet_to_get_its_members_keeps_its_objective() {
    let mut game = Game::new();
    let squad = game.squad(None, &[]);
    let id = hold(&mut game, squad);
    game.run(2.0);
    let npc = game.npc(at(-10.0, 0.0), EAST);
    game.insert(npc, MemberOf(squad));
    game.run(10.0);
    assert!(endings(&game, id).is_empty() && game.position(npc).x > -2.0);
}

#[test]
fn an_objective_ends_with_its_commander_or_its_director() {
    let mut game = Game::new();
    let base = game.spawn(Director::new(|view: &DirectorView| {
        let mut plan = DirectorPlan::default();
        let hold = Objective::new(ObjectiveKind::Hold, at(5.0, 0.0));
        plan.objectives.extend(
            view.squads
                .iter()
                .map(|squad| (squad.id, Some(hold.clone()))),
        );
        plan
    }));
    let npc = game.npc(Vec3::ZERO, EAST);
    let squad = game.squad(Some(base), &[npc]);
    game.run(1.0);
    let directors = game.get::<Mission>(squad).id().unwrap();
    remove::<Director>(&mut game, base);
    game.run(0.1);
    assert_eq!(endings(&game, directors), [Outcome::Replaced]);

    let games = hold(&mut game, squad);
    game.run(0.1);
    remove::<Commander>(&mut game, squad);
    game.run(0.1);
    assert_eq!(endings(&game, games), [Outcome::Failed(Failure::Gone)]);
}
