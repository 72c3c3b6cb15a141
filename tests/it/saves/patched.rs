//! Loading a save into a game that has been patched since.

use bevy_ai_director::{
    save::ActorRole,
    spawning::{Action, Placed, When},
};

use super::{assert_same, entity, load, stages};
use crate::harness::*;

fn planned(cues: &[(f32, u32)]) -> SpawnPlan {
    cues.iter()
        .fold(default(), |plan: SpawnPlan, &(seconds, count)| {
            let ring = Placed::new("grunt", Vec3::ZERO).ring(count, 5.0);
            plan.with_cue(When::At(seconds), Action::Place(ring))
        })
}

fn with_plan(cues: &[(f32, u32)]) -> Game {
    let mut game = Game::extended(DirectorPlugin::xy(), record::<SpawnRequest>);
    game.insert_resource(planned(cues));
    game.res_mut::<Tuning>().spawning.answer_time = 600.0;
    game
}

#[test]
fn a_cue_that_had_fired_does_not_again_for_an_edit_and_a_new_one_does() {
    let mut old = with_plan(&[(1.0, 2), (1.5, 3)]);
    old.run(2.0);
    let mut new = with_plan(&[(0.5, 7), (1.0, 4), (1.2, 3)]);
    load(&mut new, &Snapshot::take(old.world()).unwrap());
    new.run(1.0);
    assert_eq!(new.log::<SpawnRequest>().len(), 7);
}

#[test]
fn a_plan_that_the_game_had_just_changed_is_a_new_one_after_a_load_too() {
    let (mut old, mut new) = (with_plan(&[(1.0, 2)]), with_plan(&[(1.0, 4)]));
    old.run(2.0);
    old.insert_resource(planned(&[(1.0, 4)]));
    load(&mut new, &Snapshot::take(old.world()).unwrap());
    old.run(1.0);
    new.run(1.0);
    assert_eq!(new.log::<SpawnRequest>().len(), 4);
    assert_same(old.world(), new.world());
}

#[test]
fn npcs_get_their_type_as_it_is_now_and_one_that_has_gone_is_reported() {
    let (mut old, mut new) = (Game::new(), Game::new());
    let guard = old.of_type("guard", Vec3::ZERO, EAST);
    old.of_type("grunt", Vec3::X, EAST);
    let mut keener = old.res::<NpcTypes>().get("guard").unwrap().clone();
    keener.senses.sight_range = 99.0;
    new.insert_resource(NpcTypes::empty());
    new.res_mut::<NpcTypes>().insert("guard", keener).unwrap();
    let snapshot = Snapshot::take(old.world()).unwrap();
    snapshot.rebuild_actors(new.world_mut()).unwrap();
    let restored = snapshot.restore(new.world_mut()).unwrap();
    assert_eq!(Vec::from_iter(restored.unknown_types), ["grunt"]);
    let guard = entity(&new, old.id(guard));
    assert_eq!(new.get::<Senses>(guard).sight_range, 99.0);
}

#[test]
fn a_door_that_was_moved_stays_where_the_level_has_it() {
    let (old, mut new) = (stages::stage("floors"), stages::stage("floors"));
    let snapshot = Snapshot::take(old.world()).unwrap();
    assert!(
        snapshot
            .actors()
            .iter()
            .all(|actor| actor.role == ActorRole::Fixture)
    );
    let door = entity(&new, stages::DOOR);
    new.teleport(door, Vec3::X);
    load(&mut new, &snapshot);
    assert_eq!(new.position(door), Vec3::X);
}
