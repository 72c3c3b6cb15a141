//! Navigation queries for the game: paths, reachability and distances for one NPC.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::actor::Figure;
use crate::brain::Locomotion;
use crate::sim::RandomStream;
use crate::space::{Agent, AreaCosts, Hull, Layout, NoPath, Path, STOREY};

/// Navigation queries that use an NPC's current position, radius, usable links, jump limits and area costs.
///
/// Positions are in the game's units, and lengths in metres. Every query fails before the NPC's first tick.
/// Queries run immediately and outside the tick's budget, so request long paths on events, and not for every
/// NPC on every tick.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{brain::Navigation, prelude::*};
/// fn send_the_nearest(guards: Query<Entity, With<Brain>>, ways: Navigation, mut orders: ResMut<Orders>) {
///     let alarm = Vec3::new(4.0, 0.0, 9.0);
///     let able = guards.iter().filter_map(|guard| Some((ways.distance(guard, alarm)?, guard)));
///     if let Some((_, guard)) = able.min_by(|a, b| a.0.total_cmp(&b.0)) {
///         orders.issue(guard, Order::move_to(alarm));
///     }
/// }
/// # bevy::ecs::system::assert_is_system(send_the_nearest);
/// ```
#[derive(SystemParam)]
pub struct Navigation<'w, 's> {
    layout: Res<'w, Layout>,
    npcs: Query<'w, 's, NavigatorData>,
}

type NavigatorData = (
    &'static crate::actor::Pose,
    &'static Figure,
    &'static Locomotion,
    Option<&'static AreaCosts>,
);

/// One NPC, and the level with its area costs.
struct Navigator {
    at: Vec3,
    agent: Agent,
    hull: Hull,
    layout: Layout,
}

impl Navigator {
    /// Whether an NPC standing at `end` is on `wanted`, or near enough to touch it.
    fn is_at(&self, end: Vec3, wanted: Vec3) -> bool {
        let [end, wanted] = [end, wanted].map(|at| self.layout.axes.point(at));
        end.ground.distance(wanted.ground) <= self.agent.radius * 1.5 + 0.05
            && (end.height - wanted.height).abs() < STOREY
            && !self.layout.is_barred(end, wanted)
    }

    fn goes_straight_to(&self, to: Vec3) -> bool {
        let [from, to] = [self.at, to].map(|at| self.layout.axes.point(at));
        let (layout, hull) = (&self.layout, self.hull);
        to.is_usable()
            && layout.is_lane_clear(from, to, hull, hull.radius * 0.9)
            && !layout.is_inside(to, hull)
    }
}

impl Navigation<'_, '_> {
    /// The path that the NPC would take. As with an order, it ends as near to `to` as the NPC can stand.
    pub fn path(&self, npc: Entity, to: Vec3) -> Result<Path, NoPath> {
        let navigator = self.navigator(npc).ok_or(NoPath::StartOffMesh)?;
        if navigator.hull.hover.is_some() && navigator.goes_straight_to(to) {
            return Ok(Path::walk([to]));
        }
        let layout = &navigator.layout;
        layout.path_up_to(navigator.at, to, navigator.agent, f32::INFINITY)
    }

    /// Whether the NPC can get to a position, or near enough to touch it. This runs no path search.
    pub fn can_reach(&self, npc: Entity, to: Vec3) -> bool {
        self.navigator(npc).is_some_and(|navigator| {
            let (layout, agent) = (&navigator.layout, navigator.agent);
            let is_there =
                |end| navigator.is_at(end, to) && layout.connects(navigator.at, end, agent);
            (navigator.hull.hover.is_some() && navigator.goes_straight_to(to))
                || layout
                    .nearest_standing_room(to, agent)
                    .is_some_and(is_there)
        })
    }

    /// How far it has to go to get to a position, if it [can](Self::can_reach).
    pub fn distance(&self, npc: Entity, to: Vec3) -> Option<f32> {
        let (navigator, path) = (self.navigator(npc)?, self.path(npc, to).ok()?);
        (navigator.is_at(path.steps().last()?.end(), to))
            .then(|| path.length(navigator.at, &navigator.layout.axes))
    }

    /// The reachable position nearest to `wanted`, searching up to `reach` metres from it (capped at 64). The
    /// result is accurate to about half a metre.
    pub fn nearest_reachable(&self, npc: Entity, wanted: Vec3, reach: f32) -> Option<Vec3> {
        let npc = self.navigator(npc)?;
        npc.layout
            .nearest_reachable(npc.at, wanted, reach, npc.agent)
    }

    /// A uniformly random reachable position within `radius` metres of `middle`, or `None` if 256 tries find
    /// none.
    pub fn random_reachable(
        &self,
        npc: Entity,
        middle: Vec3,
        radius: f32,
        random: &mut RandomStream,
    ) -> Option<Vec3> {
        const TRIES: usize = 256;
        let Navigator {
            at, agent, layout, ..
        } = self.navigator(npc)?;
        (0..TRIES).find_map(|_| {
            let offset = random.direction() * radius * random.unit().sqrt();
            let column = middle + layout.axes.vector(offset);
            let mut floors = layout.floors_at(column, agent.radius);
            floors.retain(|&spot| {
                layout.axes.distance(spot, middle) <= radius
                    && layout.is_walkable(spot, agent.radius)
                    && layout.connects(at, spot, agent)
            });
            random.pick(&floors).copied()
        })
    }

    /// Whether it can go to a position in a straight line, past no wall, ledge, shut door or area that
    /// it forbids.
    pub fn is_line_clear(&self, npc: Entity, to: Vec3) -> bool {
        self.navigator(npc)
            .is_some_and(|navigator| navigator.goes_straight_to(to))
    }

    fn navigator(&self, npc: Entity) -> Option<Navigator> {
        let (pose, figure, locomotion, costs) = self.npcs.get(npc).ok()?;
        Some(Navigator {
            at: pose.position(&self.layout.axes)?,
            agent: locomotion.agent(figure),
            hull: locomotion.hull(figure),
            layout: costs.map_or_else(
                || self.layout.clone(),
                |costs| self.layout.with_costs(costs),
            ),
        })
    }
}
