//! The small kinematic mover, for games with no character controller.

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::{Brain, DesiredMotion, Locomotion, Mover, Route};
use crate::actor::{Figure, Pose, Turning};
use crate::sim::{Clock, Point};
use crate::space::Layout;

type Moved<'a> = (
    &'a mut Transform,
    &'a mut Pose,
    &'a DesiredMotion,
    &'a Figure,
    &'a Mover,
    &'a Locomotion,
    &'a mut Route,
);

pub(super) fn apply(
    mut transforms: ParamSet<(TransformHelper, Query<Moved, With<Brain>>)>,
    children: Query<(Entity, &ChildOf), With<Brain>>,
    roots: Query<Entity, (With<Brain>, Without<ChildOf>)>,
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut spaces: Local<Vec<(Entity, Affine3A)>>,
) {
    let helper = transforms.p0();
    spaces.clear();
    spaces.extend(children.iter().map(|(npc, parent)| {
        let space = helper.compute_global_transform(parent.parent());
        (npc, space.unwrap_or_default().affine())
    }));
    let mut npcs = transforms.p1();
    let axes = layout.axes;
    let children = spaces.iter().map(|(npc, space)| (*npc, Some(space)));
    for (npc, space) in roots.iter().map(|npc| (npc, None)).chain(children) {
        let Ok((mut transform, mut pose, motion, figure, mover, locomotion, mut route)) =
            npcs.get_mut(npc)
        else {
            continue;
        };
        let (Some(at), facing) = (pose.at, axes.flatten(motion.facing)) else {
            continue;
        };
        let turns = facing != Vec2::ZERO && facing != pose.facing;
        if turns && figure.turning == Turning::Apart {
            pose.facing = facing;
        }
        let landing = route.bypass_change_detection().links.landing.take();
        if *mover == Mover::Game {
            continue;
        }
        let velocity = axes.ground(motion.velocity + motion.push);
        let moves = *mover == Mover::Kinematic && (velocity != Vec2::ZERO || motion.rise != 0.0);
        if moves || landing.is_some() {
            let (hull, rise) = (locomotion.hull(figure), motion.rise * clock.dt());
            let end = match (landing, layout.shift(at, velocity * clock.dt(), hull)) {
                (Some(landing), _) => layout.floor_under(landing, hull.radius).unwrap_or(landing),
                (None, end) if locomotion.flies => layout.lift(end, rise, hull),
                (None, end) => end.raised(rise),
            };
            let moved = axes.position(Point::new(end.ground - at.ground, end.height - at.height));
            let local = space.map_or(moved, |space| space.inverse().transform_vector3(moved));
            if local.is_finite() {
                transform.translation += local;
            }
        }
        if turns && figure.turning == Turning::WithTransform {
            let turn = axes.turn(pose.facing, facing);
            let local = space.map_or(turn, |space| {
                let (_, rotation, _) = space.to_scale_rotation_translation();
                rotation.inverse() * turn * rotation
            });
            if local.is_finite() {
                transform.rotation = (local * transform.rotation).normalize();
            }
        }
    }
}
