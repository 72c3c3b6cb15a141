//! `Layout`: sight, walkability and path queries on the level, for policies, bots and tools.

mod areas;
#[cfg(any(
    feature = "avian2d",
    feature = "avian3d",
    feature = "rapier2d",
    feature = "rapier3d"
))]
mod bodies;
pub(crate) mod by_costs;
pub(crate) mod movement;
pub(crate) mod moving_platform;
#[cfg(feature = "navmesh")]
mod paths;
pub(crate) mod revisions;
pub(crate) mod sound;

use std::f32::consts::{FRAC_PI_4, TAU};
use std::sync::Arc;

use bevy::prelude::*;

#[cfg(feature = "navmesh")]
use super::nav::{access::Access, mesh::variants::NavMeshes};
use super::{
    Agent, AreaCosts, NoPath, Path, SpaceTuning, level::passages::PassageStates, walls::Walls,
};
use crate::sim::{Axes, Point};
use movement::Hull;
use moving_platform::MovingPlatform;
use revisions::Revisions;

/// How far a small room reaches from someone who is in it, in metres.
const SMALL_ROOM: f32 = 8.0;

/// The level's geometry, without any actors. Cloning it is cheap.
///
/// It is a resource, and every view holds one. Positions are in the game's axes and units, and
/// radii and heights in metres.
#[derive(Resource, Clone, Debug, Default)]
pub struct Layout {
    pub(crate) axes: Axes,
    pub(super) walls: Arc<Walls>,
    /// Which doors are open, and which links are enabled.
    pub(crate) gates: Arc<PassageStates>,
    pub(crate) tuning: SpaceTuning,
    /// Counts rebuilds of the navmesh and changes of doors, each of which may outdate a path.
    pub(crate) revisions: Revisions,
    pub(crate) costs: AreaCosts,
    /// The floors that are moving.
    pub(crate) platforms: Arc<[MovingPlatform]>,
    #[cfg(feature = "navmesh")]
    pub(super) meshes: Arc<NavMeshes>,
}

impl Layout {
    /// The game's axes and scale.
    pub fn axes(&self) -> Axes {
        self.axes
    }

    /// The same level with an NPC's own area costs. Paths, sliding, walkability and a
    /// [`PositionQuery`](crate::space::PositionQuery) all use those costs.
    pub fn with_costs(&self, costs: &AreaCosts) -> Self {
        Self {
            costs: costs.over(&self.costs),
            ..self.clone()
        }
    }

    /// The same level for a group that keeps together: each area has the highest of its members' costs.
    pub(crate) fn with_costs_of_all<'a>(&self, all: impl Iterator<Item = &'a AreaCosts>) -> Self {
        if !self.has_areas() {
            return self.clone();
        }
        let mut distinct = Vec::from_iter(all);
        distinct.sort_by_key(|costs| costs.digest());
        distinct.dedup_by_key(|costs| costs.digest());
        let each = distinct.into_iter().map(|costs| costs.over(&self.costs));
        let highest = each.reduce(|a, b| a.max_per_area(&b));
        Self {
            costs: highest.unwrap_or_else(|| self.costs.clone()),
            ..self.clone()
        }
    }

    /// The same level with no area costs, for things that ignore areas, such as sound.
    pub(crate) fn without_costs(&self) -> Self {
        Self {
            costs: default(),
            ..self.clone()
        }
    }

    /// Where a line that runs `height` metres above two positions first meets something that
    /// blocks sight, as a fraction of the way. `None` means that the line is clear.
    pub fn sight_hit(&self, from: Vec3, to: Vec3, height: f32) -> Option<f32> {
        let [from, to] = [from, to].map(|at| self.axes.point(at).raised(height));
        self.hit(from, to)
    }

    /// Whether a line that runs `height` metres above two positions is clear.
    pub fn can_see(&self, from: Vec3, to: Vec3, height: f32) -> bool {
        self.sight_hit(from, to, height).is_none()
    }

    /// The far edge of a sight cone, cut short by walls, for drawing. `width` is in degrees.
    pub fn cone(
        &self,
        from: Vec3,
        facing: Vec3,
        (range, width): (f32, f32),
        height: f32,
    ) -> impl Iterator<Item = Vec3> {
        const DEGREES_APART: f32 = 2.5;
        let gaps = (width.clamp(DEGREES_APART, 360.0) / DEGREES_APART) as u16;
        (0..=gaps).map(move |ray| {
            let angle = (f32::from(ray) / f32::from(gaps) - 0.5) * width.to_radians();
            let way = Vec2::from_angle(angle).rotate(self.axes.flatten(facing));
            let end = from + self.axes.vector(way * range);
            from.lerp(end, self.sight_hit(from, end, height).unwrap_or(1.0))
        })
    }

    /// Whether a circle of this radius fits at a position.
    pub fn is_walkable(&self, at: Vec3, radius: f32) -> bool {
        let at = self.axes.point(at);
        at.is_usable() && self.fits(at, radius)
    }

    /// Where a circle ends up when it tries to move by `step`, sliding along walls and following
    /// the floor.
    pub fn slide(&self, from: Vec3, step: Vec3, radius: f32) -> Vec3 {
        let (start, step) = (self.axes.point(from), self.axes.ground(step));
        let end = self.shift(start, step, Hull::walker(radius.max(0.01)));
        let moved = Point::new(end.ground - start.ground, end.height - start.height);
        from + self.axes.position(moved)
    }

    /// Finds a path now, outside the tick's budget. NPCs do not use this, since a long search can
    /// take a millisecond. It may cross the default [`LinkKinds`](crate::space::LinkKinds). Without the `navmesh` feature it
    /// is a straight line.
    pub fn path(&self, from: Vec3, to: Vec3, radius: f32) -> Result<Path, NoPath> {
        self.path_up_to(from, to, Agent::plain(radius), f32::INFINITY)
    }

    /// Like [`Self::path`], but cheaper: it gives up once any path must be over `longest` metres.
    pub(crate) fn path_up_to(
        &self,
        from: Vec3,
        to: Vec3,
        agent: Agent,
        longest: f32,
    ) -> Result<Path, NoPath> {
        let (start, goal) = (self.axes.point(from), self.axes.point(to));
        if !start.is_usable() {
            return Err(NoPath::StartOffMesh);
        }
        if !goal.is_usable() {
            return Err(NoPath::GoalOffMesh);
        }
        #[cfg(feature = "navmesh")]
        {
            let access = Access::new(self, agent.uses);
            self.find_path([start, goal], agent, (access, longest))
        }
        #[cfg(not(feature = "navmesh"))]
        {
            let _ = (agent, longest);
            Ok(Path::walk([to]))
        }
    }

    /// Whether a circle of this radius can walk from one position to the other. This needs no
    /// search. Without the `navmesh` feature it is whether the circle fits at `to`.
    pub fn is_reachable(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        self.is_walkable(to, radius) && self.connects(from, to, Agent::plain(radius))
    }

    /// Whether the walkable ground nearest to two positions is connected.
    pub(crate) fn connects(&self, from: Vec3, to: Vec3, agent: Agent) -> bool {
        #[cfg(feature = "navmesh")]
        {
            let (start, goal) = (self.axes.point(from), self.axes.point(to));
            if !start.is_usable() || !goal.is_usable() {
                return false;
            }
            if let Some(platform) = self.platform_under(start)
                && platform.is_under(goal)
            {
                let [from, to] = [start, goal].map(|at| self.axes.position(platform.to_local(at)));
                return platform.layout(self).connects(from, to, agent);
            }
            let (mesh, access) = (self.meshes.get(agent), Access::new(self, agent.uses));
            let ends = mesh.ends([start, goal], self.tuning.snap_distance, &access);
            ends.is_ok_and(|ends| ends.is_none_or(|ends| mesh.connects(ends, &access)))
        }
        #[cfg(not(feature = "navmesh"))]
        {
            let _ = (from, to, agent);
            true
        }
    }

    /// The reachable position closest to `to`, or `None` if that is over 48 m from it.
    pub(crate) fn closest_approach(&self, from: Vec3, to: Vec3, agent: Agent) -> Option<Vec3> {
        let (start, goal) = (self.axes.point(from), self.axes.point(to));
        if !start.is_usable() || !goal.is_usable() {
            return None;
        }
        #[cfg(feature = "navmesh")]
        match self.platform_under(start) {
            Some(platform) if platform.is_under(goal) && self.connects(from, to, agent) => Some(to),
            Some(_) => Some(from),
            None => {
                let end = self.closest_point([start, goal], agent, &Access::new(self, agent.uses));
                end.map(|end| self.axes.position(end))
            }
        }
        #[cfg(not(feature = "navmesh"))]
        {
            _ = agent;
            Some(to)
        }
    }

    /// Whether a position is in a small sealed room, such as a locked one.
    pub(crate) fn is_shut_in(&self, at: Vec3, agent: Agent) -> bool {
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .into_iter()
            .all(|direction| {
                let furthest = self.closest_approach(
                    at,
                    at + self.axes.vector(direction * SMALL_ROOM * 4.0),
                    agent,
                );
                furthest.is_none_or(|end| self.axes.distance(at, end) <= SMALL_ROOM)
            })
    }

    /// The closest position that `from` reaches to one that [is shut in](Self::is_shut_in), if it is at the room's wall.
    pub(crate) fn outside_of_room(&self, inside: Vec3, from: Vec3, agent: Agent) -> Option<Vec3> {
        let outside = self.closest_approach(from, inside, agent)?;
        (self.axes.distance(outside, inside) <= SMALL_ROOM && !self.is_shut_in(from, agent))
            .then_some(outside)
    }

    /// Ground beside a position that is on something small and unreachable, such as a crate.
    pub(crate) fn ground_beside_perch(&self, perch: Vec3, agent: Agent) -> Option<Vec3> {
        /// The distance from `perch` at which ground is sampled, in metres.
        const SEARCH_RADIUS: f32 = 6.0;
        let bearings = (0..8_u8).map(|turn| Vec2::from_angle(f32::from(turn) * FRAC_PI_4));
        let columns = bearings.map(|way| perch + self.axes.vector(way * SEARCH_RADIUS));
        let in_view = columns
            .flat_map(|column| self.floors_at(column, agent.radius))
            .filter(|&at| self.can_see(perch, at, 1.5) && self.is_walkable(at, agent.radius));
        let mut first = None;
        for at in in_view {
            if self.connects(at, perch, agent) {
                return None;
            }
            first = first.or(Some(at));
        }
        first
    }

    /// Where a path to a position would end, if there is room to stand near it.
    pub(crate) fn nearest_standing_room(&self, wanted: Vec3, agent: Agent) -> Option<Vec3> {
        let path = self.path_up_to(wanted, wanted, agent, 0.0).ok()?;
        path.steps().last().map(|step| step.end())
    }

    /// The position nearest to `wanted`, and within `reach` metres of it, that a circle of this
    /// radius can walk to from `from`. It is found to within about half a metre.
    pub fn reachable_near(
        &self,
        from: Vec3,
        wanted: Vec3,
        reach: f32,
        radius: f32,
    ) -> Option<Vec3> {
        self.nearest_reachable(from, wanted, reach, Agent::plain(radius))
    }

    pub(crate) fn nearest_reachable(
        &self,
        from: Vec3,
        wanted: Vec3,
        reach: f32,
        agent: Agent,
    ) -> Option<Vec3> {
        let (mut best, mut gap) = (None, reach.min(64.0));
        for ring in 0..=u16::MAX {
            let (distance, spots) = (f32::from(ring) * 0.5, (ring * 6).clamp(1, 128));
            if distance > gap || gap.is_nan() {
                break;
            }
            for spot in 0..spots {
                let turn = f32::from(spot) / f32::from(spots) * TAU;
                let column = wanted + self.axes.vector(Vec2::from_angle(turn) * distance);
                for at in self.floors_at(column, agent.radius) {
                    // A floor within a storey of the position counts as being at the same height.
                    let rise = (self.axes.distance(at, column) - movement::STOREY).max(0.0);
                    let away = Vec2::new(distance, rise).length();
                    let is_nearer = away < gap || (best.is_none() && away == gap);
                    if is_nearer
                        && self.is_walkable(at, agent.radius)
                        && self.connects(from, at, agent)
                    {
                        (best, gap) = (Some(at), away);
                    }
                }
            }
        }
        best
    }

    /// Whether two layouts have the same geometry and costs in an area, ignoring door states.
    pub(crate) fn is_the_same_in(&self, other: &Self, area: Rect) -> bool {
        #[cfg(feature = "navmesh")]
        if (self.has_floors() || other.has_floors())
            && !self.meshes.is_the_same_in(&other.meshes, area)
        {
            return false;
        }
        self.costs.digest() == other.costs.digest()
            && self.tuning == other.tuning
            && self.walls.is_the_same_in(&other.walls, area)
    }

    /// Whether two layouts are one snapshot of the level's shapes and doors. This needs no comparison of them.
    pub(crate) fn has_the_same_walls(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.walls, &other.walls) && Arc::ptr_eq(&self.gates, &other.gates)
    }

    /// Whether the level has changed in an area, and the navmesh has not caught up yet.
    pub(super) fn is_rebuilding_in(&self, area: Rect) -> bool {
        #[cfg(feature = "navmesh")]
        return !self.walls.is_the_same_in(self.meshes.walls(), area);
        #[cfg(not(feature = "navmesh"))]
        {
            _ = area;
            false
        }
    }

    /// Whether the level has changed anywhere, and the navmesh has not caught up yet.
    pub(crate) fn is_rebuilding(&self) -> bool {
        #[cfg(feature = "navmesh")]
        if self.meshes.is_retuned(self.tuning.floors) {
            return true;
        }
        self.is_rebuilding_in(Rect::from_center_size(Vec2::ZERO, Vec2::MAX))
    }

    /// The same level with every door open, every link enabled and every floor at rest.
    pub(crate) fn with_doors_open(&self) -> Self {
        Self {
            gates: default(),
            platforms: default(),
            ..self.clone()
        }
    }

    /// The outlines of the navmesh's polygons for this radius, for drawing.
    #[cfg(feature = "navmesh")]
    pub fn navmesh_outlines(&self, radius: f32) -> Vec<Vec<Vec3>> {
        let outlines = self.meshes.get(Agent::plain(radius)).outlines().into_iter();
        let position = |at| self.axes.position(at);
        let in_world = |outline: Vec<Point>| outline.into_iter().map(position).collect();
        outlines.map(in_world).collect()
    }
}
