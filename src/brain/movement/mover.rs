//! The small kinematic mover, for games with no character controller.

use bevy::ecs::query::QueryItem;
use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::actor::{Coasting, Figure, Pose, Turning};
use crate::brain::{Brain, DesiredMotion, Locomotion, Mover, Route, Travel};
use crate::sim::{Clock, Hierarchy, Point, parallel};
use crate::space::{AreaCosts, Layouts};

type Moved<'a> = (
    &'a mut Transform,
    &'a mut Pose,
    &'a DesiredMotion,
    &'a Figure,
    &'a Mover,
    &'a Locomotion,
    &'a Coasting,
    &'a mut Route,
    Option<&'a AreaCosts>,
);

type Children<'w, 's> = Query<'w, 's, Moved<'static>, (With<Brain>, With<ChildOf>)>;
type Roots<'w, 's> = Query<'w, 's, Moved<'static>, (With<Brain>, Without<ChildOf>)>;

pub(crate) fn apply(
    mut transforms: ParamSet<(Hierarchy, Children, Roots)>,
    children: Query<(Entity, &ChildOf), With<Brain>>,
    (layouts, clock): (Layouts, Res<Clock>),
) {
    let helper = transforms.p0();
    let space = |parent: &ChildOf| helper.space(parent.parent()).affine();
    let spaces: Vec<_> = children
        .iter()
        .map(|(npc, parent)| (npc, space(parent)))
        .collect();
    let mut children = transforms.p1();
    for (npc, space) in &spaces {
        if let Ok(npc) = children.get_mut(*npc) {
            advance(npc, Some(space), &layouts, clock.dt());
        }
    }
    parallel::for_each(&mut transforms.p2(), |npc| {
        advance(npc, None, &layouts, clock.dt())
    });
}

/// `space` is its parent's, if it has one.
#[inline]
fn advance(
    (mut transform, mut pose, motion, figure, &mover, locomotion, coasting, mut route, costs): QueryItem<
        Moved,
    >,
    space: Option<&Affine3A>,
    layouts: &Layouts,
    dt: f32,
) {
    let layout = layouts.of(costs);
    let axes = layout.axes;
    let (Some(at), facing) = (pose.at, axes.flatten(motion.facing)) else {
        return;
    };
    let turns = facing != Vec2::ZERO && facing != pose.facing;
    if turns && figure.turning == Turning::Apart {
        pose.facing = facing;
    }
    let landing =
        (!coasting.0 && motion.velocity == Vec3::ZERO && route.travel() == Travel::Crossing)
            .then(|| route.links.take_landing())
            .flatten();
    if mover == Mover::Game {
        return;
    }
    let velocity = axes.ground(motion.velocity + motion.push);
    let moves = mover == Mover::Kinematic && (velocity != Vec2::ZERO || motion.rise != 0.0);
    if moves || landing.is_some() {
        let (hull, rise) = (locomotion.hull(figure), motion.rise * dt);
        let step = velocity * dt;
        let is_on_a_link = !coasting.0 && route.travel() == Travel::Crossing;
        let is_clear = is_on_a_link
            || (step.length() < motion.room.min(hull.radius * 0.8)
                && !layout.has_mesh()
                && !layout.has_areas());
        let end = match (
            landing,
            if is_clear {
                at.moved(step)
            } else {
                layout.shift(at, step, hull)
            },
        ) {
            (Some(landing), _) => layout.floor_under(landing, hull.radius).unwrap_or(landing),
            (None, end) if locomotion.flies && !is_on_a_link => layout.lift(end, rise, hull),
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
