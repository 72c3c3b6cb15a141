//! Where a placed NPC stands, and how it faces.

use super::*;

#[test]
fn an_npc_stands_on_its_marker_and_faces_as_that_does_whatever_its_figure() {
    for turning in [Turning::WithTransform, Turning::Apart] {
        let mut game = game_with(DirectorPlugin::default());
        let kind = edited(|kind: &mut NpcType| {
            (
                kind.figure.foot_offset,
                kind.figure.forward,
                kind.figure.turning,
            ) = (0.9, Some(Dir3::Z), turning);
            kind.fallback = Fallback::KeepOrder;
        });
        game.res_mut::<NpcTypes>().insert("doll", kind).unwrap();
        let level = game.spawn(Transform::from_xyz(0.0, 2.0, 0.0).with_scale(Vec3::splat(2.0)));
        let npc = game.spawn((AiNpc::new("doll"), AiFacing(Dir3::X), ChildOf(level)));
        game.run(0.1);
        let pose = game.get::<Pose>(npc);
        assert!(
            pose.position(game.res())
                .unwrap()
                .abs_diff_eq(Vec3::Y * 2.0, 1e-3)
        );
        assert!(pose.facing(game.res()).abs_diff_eq(Vec3::X, 1e-3));
        assert_eq!(
            game.get::<Transform>(npc).rotation == Quat::IDENTITY,
            turning == Turning::Apart
        );
    }
}

#[test]
fn an_npc_that_is_placed_where_it_cannot_walk_is_a_fault() {
    for (position, sentry, count) in [
        ([0.0; 3], false, 0),
        ([5.0, 1.0, 5.0], false, 1),
        ([5.0, 1.0, 5.0], true, 0),
        ([30.0, 0.0, 0.0], false, 1),
    ] {
        let mut game = floored();
        game.spawn((
            edited(|npc: &mut AiNpc| npc.sentry = sentry),
            Transform::from_translation(position.into()),
        ));
        game.run(5.0);
        assert_eq!(faults(&game).len(), count, "{position:?}");
    }
}

#[test]
fn an_npc_stands_on_its_marker_by_the_figure_that_an_observer_gave_it() {
    let mut game = floored();
    game.add_observer(|npc: On<Add, NpcTypeName>, mut commands: Commands| {
        commands.entity(npc.entity).insert((
            edited(|figure: &mut Figure| figure.foot_offset = 0.9),
            Mover::Game,
        ));
    });
    let npc = game.spawn(AiNpc::default());
    game.tick();
    assert_eq!(game.position(npc), Vec3::Y * 0.9);
}
