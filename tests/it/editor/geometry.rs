//! Doors, tiles and the extents of levels.

use super::*;

#[test]
fn a_door_spans_its_walls_stays_still_when_its_leaf_moves_and_goes_with_it() {
    for along in [Vec3::X, Vec3::Y] {
        let mut game = game();
        for side in [-1.0, 1.0] {
            game.wall(along * side, 1.0, 1.0);
        }
        let marker = edited(|door: &mut AiDoor| door.state = DoorState::Locked);
        let leaf = game.spawn((
            marker,
            AiShape::rectangle(Rect::from_center_size(Vec2::ZERO, Vec2::ONE)),
        ));
        game.run(0.1);
        game.teleport(leaf, at(9.0, 9.0));
        game.run(0.1);
        let (door, through) = (**game.get::<Doorway>(leaf), along.yxz());
        assert_eq!(game.get::<Door>(door).width, 1.0);
        assert!(
            !game
                .layout()
                .can_see(along * 0.3 - through, along * 0.3 + through, 1.0)
        );
        game.despawn(leaf);
        game.run(0.1);
        assert!(game.layout().can_see(-through, through, 1.0));
    }
}

#[test]
fn tiles_are_merged_and_a_changed_one_touches_only_its_chunk() {
    let (mut game, mut shapes) = (game(), TileShapes::default());
    let wall = TileShape::new([(
        Surface::Wall(default()),
        vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y],
    )]);
    for cell in (-16..16).flat_map(|x| (0..3).map(move |y| IVec2::new(x, y))) {
        shapes.set(cell, &wall, cell.as_vec2());
    }
    let layer = game.spawn(shapes);
    let counts = |game: &mut Game| {
        game.tick();
        let chunks = game.get::<Children>(layer).iter();
        Vec::from_iter(chunks.map(|chunk| game.get::<Obstacle>(chunk).outlines().len()))
    };
    assert_eq!(counts(&mut game), [1, 1]);
    game.get_mut::<TileShapes>(layer).clear(IVec2::new(4, 1));
    assert_eq!(counts(&mut game), [1, 4]);
    assert_eq!(
        [3.5, 4.5].map(|x| game.layout().is_walkable(at(x, 1.5), 0.3)),
        [false, true]
    );
}

#[test]
fn npcs_keep_to_the_extents_of_levels() {
    let mut game = game_with(DirectorPlugin::xy().units_per_metre(3.0));
    for corner in [at(0.0, 0.0), at(10.0, 0.0), at(10.0, 10.0), at(-12.0, 0.0)] {
        game.spawn((
            LevelExtent::rectangle(Rect::new(0.0, 0.0, 10.0, 10.0)),
            Transform::from_translation(corner),
        ));
    }
    let npc = game.puppet(at(2.0, 8.0), EAST);
    let id = game.order(npc, Order::move_to(at(12.0, 18.0)));
    game.until(9.0, |game| {
        let at = game.position(npc);
        assert!(at.x > 10.0 || at.y < 10.0, "{at}");
        false
    });
    assert_eq!(game.outcome(id), Some(Outcome::Done));
    assert!(!game.layout().is_reachable(at(5.0, 5.0), at(-7.0, 5.0), 0.3));
}

#[test]
fn square_doors_side_by_side_are_the_leaves_of_one() {
    for along in [Vec3::X, Vec3::Y] {
        let mut game = game();
        for place in [-1.0, 3.0] {
            game.wall(along * place, 1.0, 1.0);
        }
        let (square, through) = (
            AiShape::rectangle(Rect::from_center_size(Vec2::ZERO, Vec2::ONE)),
            along.yxz(),
        );
        let middles = [0.0, 1.0, 2.0].map(|place| along * place);
        for middle in middles {
            game.spawn((
                AiDoor::default(),
                square.clone(),
                Transform::from_translation(middle),
            ));
        }
        game.run(0.1);
        let is_clear = |middle: Vec3| {
            game.layout().can_see(
                middle + along * 0.3 - through,
                middle + along * 0.3 + through,
                1.0,
            )
        };
        assert_eq!(middles.map(is_clear), [false; 3]);
    }
}

#[test]
fn a_door_that_is_half_under_the_floor_still_spans_its_walls() {
    let mut game = floored();
    for z in [-2.0, 2.0] {
        game.spawn((
            LevelMesh::cuboid(Vec3::splat(2.0)),
            Transform::from_xyz(0.0, 1.0, z),
        ));
    }
    let cube = LevelMesh::cuboid(Vec3::splat(2.0));
    game.spawn((
        AiDoor::default(),
        AiShape::Solids(vec![
            cube.triangles()
                .iter()
                .flat_map(|face| face.vertices)
                .collect(),
        ]),
    ));
    game.run(0.1);
    assert!(
        !game
            .layout()
            .can_see(Vec3::new(-2.0, 0.0, 0.5), Vec3::new(2.0, 0.0, 0.5), 0.5)
    );
}
