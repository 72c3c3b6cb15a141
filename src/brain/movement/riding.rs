//! Moving platforms: carries a riding NPC, with its path, home and order positions.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::actor::{Figure, Home, Pose, Station, ThinkRate, Turning};
use crate::brain::{Locomotion, Mover, Route, tasks::progress::OrderProgress};
use crate::orders::{Duty, OrderKind, Task};
use crate::sim::{Axes, EvenDisabled, Hierarchy, Point};
use crate::space::{Layout, MovingPlatform};

/// A rider that moved this many metres since the last tick was teleported by the game, and is not carried.
const TELEPORT_DISTANCE: f32 = 1.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Rider {
    entity: Entity,
    pose: &'static mut Pose,
    locomotion: &'static Locomotion,
    home: &'static mut Home,
    station: Option<&'static mut Station>,
    duty: &'static mut Duty,
    route: &'static mut Route,
    progress: &'static mut OrderProgress,
    rate: &'static mut ThinkRate,
}

type Bodies<'w, 's> = Query<'w, 's, (&'static mut Transform, &'static Figure, &'static Mover)>;

pub(crate) fn carry_riders(
    mut npcs: Query<Rider>,
    mut transforms: ParamSet<(Hierarchy, Bodies)>,
    parents: Query<&ChildOf, EvenDisabled>,
    layout: Res<Layout>,
) {
    if layout.platforms.is_empty() {
        return;
    }
    let axes = layout.axes;
    for mut npc in &mut npcs {
        let last = npc.pose.at.filter(|_| !npc.locomotion.flies);
        let Some((last, platform)) =
            last.and_then(|at| Some((at, layout.platform_that_carries(at)?)))
        else {
            continue;
        };
        npc.carry_positions(platform, &axes);
        let mut ancestors = parents.iter_ancestors(npc.entity);
        if ancestors.any(|ancestor| ancestor == platform.root) {
            continue;
        }
        let parent = parents.get(npc.entity).ok();
        let space = parent.map(|parent| transforms.p0().space(parent.0));
        let space = space.unwrap_or_default();
        if let Ok((mut transform, figure, Mover::Kinematic)) = transforms.p1().get_mut(npc.entity) {
            let feet = axes
                .point(space.transform_point(transform.translation))
                .raised(-figure.foot_offset);
            let step = axes.position(platform.moved(feet)) - axes.position(feet);
            let step = space.affine().inverse().transform_vector3(step);
            if feet.distance(last) < TELEPORT_DISTANCE && step.is_finite() {
                transform.translation += step;
                let facing = platform
                    .turned(npc.pose.facing)
                    .normalize_or(npc.pose.facing);
                let turn = axes.turn(std::mem::replace(&mut npc.pose.facing, facing), facing);
                if figure.turning == Turning::WithTransform {
                    let outer = space.rotation();
                    transform.rotation =
                        (outer.inverse() * turn * outer * transform.rotation).normalize();
                }
            }
        }
    }
}

impl RiderItem<'_, '_> {
    /// Moves the NPC's stored positions with the platform. Positions off the platform stay where they are.
    fn carry_positions(&mut self, platform: &MovingPlatform, axes: &Axes) {
        let point = |at: Point| platform.carried(at).unwrap_or(at);
        let position = |at: &mut Vec3| {
            *at = platform
                .carried(axes.point(*at))
                .map_or(*at, |now| axes.position(now));
        };
        *self.rate = ThinkRate::EveryTick;
        // A path may lead off a slow platform.
        let on_path = |at| match platform.is_slow() {
            true => point(at),
            false => platform.moved(at),
        };
        self.route.carry(on_path, point);
        let turned = |facing: Vec3| axes.lift(platform.turned(axes.flatten(facing)));
        if let Some((spot, facing)) = &mut self.home.0
            && let Some(now) = platform.carried(axes.point(*spot))
        {
            (*spot, *facing) = (axes.position(now), turned(*facing));
        }
        let turn = |facing: &mut Option<Dir3>| {
            *facing = facing.and_then(|way| Dir3::new(turned(*way)).ok());
        };
        let stations = self.station.iter_mut();
        for stop in stations.flat_map(|station| &mut station.stops) {
            if platform.carried(axes.point(stop.position)).is_some() {
                position(&mut stop.position);
                turn(&mut stop.pause.facing);
            }
        }
        let progress = &mut *self.progress;
        let ordered = progress.overruled.as_mut().map(|own| &mut own.ordered);
        for intent in ordered.into_iter().chain([&mut progress.intent]) {
            let goal = intent.go.iter_mut().map(|go| &mut go.to);
            goal.chain(&mut intent.face).for_each(position);
        }
        if let Some(cover) = &mut progress.cover {
            position(&mut cover.spot);
        }
        let Some(order) = self.duty.slot.current_mut() else {
            return;
        };
        if let Task::Patrol { route, pauses } = &mut order.task {
            let aboard = route
                .iter()
                .zip(pauses)
                .filter(|(at, _)| platform.carried(axes.point(**at)).is_some());
            aboard.for_each(|(_, pause)| turn(&mut pause.facing));
        }
        order.positions_mut().for_each(position);
        // For Investigate and Patrol, `Notes::spot` holds a direction and not a position, so it is not moved.
        if let Some(notes) = &mut progress.notes
            && !matches!(order.kind(), OrderKind::Investigate | OrderKind::Patrol)
        {
            notes.spot.iter_mut().for_each(position);
        }
    }
}
