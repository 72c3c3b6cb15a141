//! The ids of what a level places, and saves of it.

use super::*;

#[test]
fn a_save_finds_what_a_level_placed_in_a_new_world() {
    let load = |before: usize| {
        let mut game = game();
        (0..before).for_each(|_| _ = game.spawn(Commander::default()));
        let all = PARTS.map(|(class, fields, [x, y])| place(&mut game, class, fields, at(x, y)));
        game.tick();
        (game, all[0])
    };
    let ((mut first, npc), (mut second, again)) = (load(0), load(3));
    first.run(3.0);
    let snapshot = Snapshot::take(first.world_mut()).unwrap();
    assert_eq!(snapshot.rebuild_actors(second.world_mut()).unwrap(), []);
    assert!(snapshot.restore(second.world_mut()).unwrap().is_whole());
    first.run(5.0);
    second.run(5.0);
    assert_eq!(
        (first.position(npc), first.hash()),
        (second.position(again), second.hash())
    );
}

/// Loads a copy of a level with one NPC at an offset, and gives the level and the NPC.
fn load_copy(game: &mut Game, x: f32) -> [Entity; 2] {
    let level = game.spawn((NameScope, Transform::from_xyz(x, 0.0, 0.0)));
    let npc = game.spawn((AiNpc::default(), Name::new("Bob"), ChildOf(level)));
    game.tick();
    [level, npc]
}

#[test]
fn two_copies_of_a_level_have_the_same_ids_in_either_order() {
    let ids = |places: [f32; 2]| {
        let mut game = game();
        places
            .map(|x| load_copy(&mut game, x)[1])
            .map(|npc| game.id(npc))
    };
    let [far, near] = ids([40.0, 0.0]);
    assert_eq!(ids([0.0, 40.0]), [near, far]);
}

#[test]
fn a_load_puts_a_despawned_npc_back_in_its_level() {
    let mut game = game();
    let [level, npc] = load_copy(&mut game, 40.0);
    game.run(2.5);
    let (snapshot, saved) = (
        Snapshot::take(game.world_mut()).unwrap(),
        game.position(npc),
    );
    game.despawn(npc);
    game.tick();
    let again = snapshot.rebuild_actors(game.world_mut()).unwrap()[0];
    assert_eq!(
        (game.get::<ChildOf>(again).parent(), game.position(again)),
        (level, saved)
    );
}
