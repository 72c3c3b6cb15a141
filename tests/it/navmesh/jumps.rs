//! Automatic off-mesh links: the drops and jumps that the bake finds.

use bevy_ai_director::{
    brain::{Crossing, EndCrossing},
    space::{LinkKind, LinkKinds},
};

use super::*;

/// Whether an NPC with a drop height, a jump distance and a jump height gets from one place to another,
/// and by how many jumps.
fn jumps(game: &mut Game, limits: [f32; 3], from: Vec3, to: Vec3) -> Option<usize> {
    let (npc, before) = (game.puppet_at(from), game.log::<Crossing>().len());
    game.insert(
        npc,
        edited(|own: &mut Locomotion| {
            [own.drop_height, own.jump_distance, own.jump_height] = limits
        }),
    );
    let is_there = run_to(game, npc, to).0 == DONE && game.position(npc).distance(to) < 0.2;
    game.despawn(npc);
    let crossings = &game.log::<Crossing>()[before..];
    assert!(
        crossings
            .iter()
            .all(|jump| jump.kind == LinkKind::Jump && jump.link == Entity::PLACEHOLDER)
    );
    is_there.then_some(crossings.len())
}

fn answering(mut game: Game) -> Game {
    game.add_systems(
        FixedLast,
        |mut crossings: MessageReader<Crossing>, mut ends: MessageWriter<EndCrossing>| {
            ends.write_batch(
                crossings
                    .read()
                    .map(|crossing| EndCrossing::Done(crossing.npc)),
            );
        },
    );
    game
}

#[test]
fn a_ledge_is_dropped_from_and_jumped_on_to_within_an_npcs_limits() {
    // The second lies over a corner of four tiles.
    for x in [4.0, 14.0] {
        let mut game = answering(on_ground(60.0));
        game.spawn(cuboid([x, 0.0, x], [x + 4.0, 2.0, x + 4.0]));
        let (top, ground) = (Vec3::new(x + 2.0, 2.0, x + 2.0), on(x - 3.0, x + 2.0));
        assert_eq!(jumps(&mut game, [0.0; 3], top, ground), None);
        assert_eq!(jumps(&mut game, [1.9, 0.0, 0.0], top, ground), None);
        assert_eq!(jumps(&mut game, [2.0, 0.0, 0.0], top, ground), Some(1));
        assert_eq!(jumps(&mut game, [2.0, 0.0, 1.9], ground, top), None);
        assert_eq!(jumps(&mut game, [0.0, 0.0, 2.0], ground, top), Some(1));
    }
}

#[test]
fn a_gap_is_jumped_if_it_is_narrow_enough_and_nothing_is_in_the_way() {
    let mut game = answering(Game::solid());
    game.spawn(cuboid([8.0, -1.0, 0.0], [15.0, 0.0, 6.0]));
    let far = game.spawn(cuboid([17.0, -1.0, 0.0], [24.0, 0.0, 6.0]));
    let [from, to] = [10.0, 22.0].map(|x| on(x, 3.0));
    assert_eq!(jumps(&mut game, [0.0, 1.9, 0.0], from, to), None);
    assert_eq!(jumps(&mut game, [0.0, 2.0, 0.0], from, to), Some(1));
    assert_eq!(jumps(&mut game, [0.0, 2.0, 0.0], to, from), Some(1));
    for wall in [
        cuboid([16.0, -1.0, -1.0], [16.1, 1.0, 7.0]),
        cuboid([16.0, 1.4, -1.0], [16.1, 3.0, 7.0]),
    ] {
        let wall = game.spawn(wall);
        game.run(0.6);
        assert_eq!(jumps(&mut game, [0.0, 2.0, 0.0], from, to), None);
        game.despawn(wall);
    }
    game.get_mut::<Transform>(far).translation.x += 5.0;
    game.run(0.6);
    assert_eq!(
        jumps(&mut game, [0.0, 2.0, 0.0], from, to + Vec3::X * 5.0),
        None
    );
}

#[test]
fn no_jump_leads_through_a_wall_or_is_taken_by_one_that_uses_none() {
    let mut game = answering(on_ground(30.0));
    hut(&mut game, Transform::default(), 0.1);
    assert_eq!(
        jumps(&mut game, [2.0, 4.0, 2.0], on(0.0, 8.0), Vec3::ZERO),
        None
    );

    game.spawn(cuboid([6.0, 0.0, 6.0], [10.0, 1.0, 10.0]));
    game.run(0.6);
    let npc = game.puppet_at(Vec3::new(8.0, 1.0, 8.0));
    game.insert(
        npc,
        edited(|own: &mut Locomotion| (own.drop_height, own.uses) = (3.0, LinkKinds::NONE)),
    );
    assert_eq!(run_to(&mut game, npc, on(0.0, 8.0)).0, UNREACHABLE);
}

#[test]
fn a_jump_that_fails_is_avoided_for_the_next_one() {
    let mut game = on_ground(30.0);
    game.spawn(cuboid([0.0, 0.0, 0.0], [6.0, 2.0, 6.0]));
    let npc = game.puppet_at(Vec3::new(3.0, 2.0, 3.0));
    game.get_mut::<Locomotion>(npc).drop_height = 2.5;
    let id = game.order(npc, Order::move_to(on(-4.0, 3.0)));
    for (count, end) in [(1, EndCrossing::Failed(npc)), (2, EndCrossing::Done(npc))] {
        assert!(
            game.until(8.0, |game| game.log::<Crossing>().len() == count)
                .is_some()
        );
        game.send(end);
    }
    game.until(8.0, |game| game.outcome(id).is_some());
    assert_eq!(game.outcome(id), DONE);
    assert!(
        game.log::<Crossing>()[0]
            .to
            .distance(game.log::<Crossing>()[1].to)
            > 0.5
    );
}
