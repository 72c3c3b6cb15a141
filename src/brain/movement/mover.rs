//! The kinematic mover: applies desired motion to transforms, for games with no character controller.

use bevy::{ecs::query::QueryData, math::Affine3A, prelude::*};

use crate::actor::{Coasting, Figure, Pose, Turning};
use crate::brain::{Brain, DesiredMotion, Locomotion, Mover, Route, Travel};
use crate::sim::{Clock, Hierarchy, Point, parallel};
use crate::space::{AreaCosts, Layouts};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Moved {
    transform: &'static mut Transform,
    pose: &'static mut Pose,
    motion: &'static DesiredMotion,
    figure: &'static Figure,
    mover: &'static Mover,
    locomotion: &'static Locomotion,
    coasting: &'static Coasting,
    route: &'static mut Route,
    costs: Option<&'static AreaCosts>,
}

type Children<'w, 's> = Query<'w, 's, Moved, (With<Brain>, With<ChildOf>)>;
type Roots<'w, 's> = Query<'w, 's, Moved, (With<Brain>, Without<ChildOf>)>;

pub(crate) fn move_npcs(
    mut transforms: ParamSet<(Hierarchy, Children, Roots)>,
    children: Query<(Entity, &ChildOf), With<Brain>>,
    (layouts, clock): (Layouts, Res<Clock>),
) {
    let helper = transforms.p0();
    let space = |parent: &ChildOf| helper.space(parent.parent()).affine();
    let spaces = Vec::from_iter(children.iter().map(|(npc, parent)| (npc, space(parent))));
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

/// Moves and turns one NPC. `space` is its parent's world transform, if it has a parent.
#[inline]
fn advance(mut npc: MovedItem, space: Option<&Affine3A>, layouts: &Layouts, dt: f32) {
    let (motion, figure, mover) = (npc.motion, npc.figure, *npc.mover);
    let layout = layouts.of(npc.costs);
    let axes = layout.axes;
    let (Some(at), facing) = (npc.pose.at, axes.flatten(motion.facing)) else {
        return;
    };
    let turns = facing != Vec2::ZERO && facing != npc.pose.facing;
    if turns && figure.turning == Turning::Apart {
        npc.pose.facing = facing;
    }
    let is_on_a_link = !npc.coasting.0 && npc.route.travel() == Travel::Crossing;
    let may_land = is_on_a_link && motion.velocity == Vec3::ZERO;
    let landing = may_land.then(|| npc.route.links.take_landing()).flatten();
    if mover == Mover::Game {
        return;
    }
    let velocity = axes.ground(motion.velocity + motion.push);
    let moves = mover == Mover::Kinematic && (velocity != Vec2::ZERO || motion.rise != 0.0);
    if moves || landing.is_some() {
        let (hull, rise) = (npc.locomotion.hull(figure), motion.rise * dt);
        let step = velocity * dt;
        let is_clear = is_on_a_link
            || (step.length() < motion.room.min(hull.radius * 0.8)
                && !layout.has_mesh()
                && !layout.has_areas());
        let end = match is_clear {
            true => at.moved(step),
            false => layout.shift(at, step, hull),
        };
        let end = match landing {
            Some(landing) => layout.floor_under(landing, hull.radius).unwrap_or(landing),
            None if npc.locomotion.flies && !is_on_a_link => layout.lift(end, rise, hull),
            None => end.raised(rise),
        };
        let moved = axes.position(Point::new(end.ground - at.ground, end.height - at.height));
        let local = space.map_or(moved, |space| space.inverse().transform_vector3(moved));
        if local.is_finite() {
            npc.transform.translation += local;
        }
    }
    if turns && figure.turning == Turning::WithTransform {
        let turn = axes.turn(npc.pose.facing, facing);
        let local = space.map_or(turn, |space| {
            let (_, rotation, _) = space.to_scale_rotation_translation();
            rotation.inverse() * turn * rotation
        });
        if local.is_finite() {
            npc.transform.rotation = (local * npc.transform.rotation).normalize();
        }
    }
}
