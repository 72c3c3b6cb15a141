//! Flow: how far along the level each player is, and which ground the players have seen.

pub(crate) mod clearing;

use std::{collections::BTreeSet, sync::Arc};

use bevy::prelude::*;

use super::PacingTuning;
use crate::actor::{ActorIndex, Condition};
use crate::settings::{Live, settings};
use crate::sim::StableId;
use crate::space::{Distances, FlowBakes, FlowMap, GroundKey, Layout, Patch};

settings! {
    /// What follows the level's [`Flow`], once it has a start and an exit. Lengths are in metres.
    pub struct FlowTuning {
        /// Whether the run's progress is the share of the route that has been covered, and not of its time.
        drives_progress: bool = true;
        /// A fade ends once the team has gone this much further.
        fade_distance: f32 = 30.0, [0, 1e6, "m"];
        /// A lull that has had its floor ends once the team has gone this much further.
        lull_distance: f32 = 60.0, [0, 1e6, "m"];
        /// A player has strayed when this far from every teammate.
        stray_distance: f32 = 20.0, [0, 1e6, "m"];
        /// How far off ground counts as seen, unless a player's screen shows more.
        clear_range: f32 = 40.0, [0, 200, "m"];
    }
}

/// Where one player is along the level.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerFlow {
    /// The protagonist.
    pub id: StableId,
    /// Metres along the route. Off walkable ground it is what it last was.
    pub flow: f32,
    /// Whether it has teammates, and is far from all of them.
    pub has_strayed: bool,
    pub(crate) distances: Distances,
}

/// Distance along the level, from a [`LevelStart`](crate::space::PlaceKind::LevelStart) to a
/// [`LevelExit`](crate::space::PlaceKind::LevelExit). The crate writes it.
///
/// On the shortest route it is the metres walked from the start. A side room has the flow of its door.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::pacing::Flow;
/// fn show(flow: Res<Flow>) {
///     if let Some((leader, length)) = flow.leader().zip(flow.length()) {
///         info!("{} leads, with {:.0} m to go", leader.id, length - leader.flow);
///     }
/// }
/// ```
#[derive(Resource, Reflect, Clone, Default)]
#[reflect(Resource)]
pub struct Flow {
    /// How many routes the run has had.
    pub(crate) routes: u32,
    /// In the order of their ids.
    pub(crate) players: Vec<PlayerFlow>,
    pub(crate) furthest: f32,
    #[reflect(ignore)]
    pub(crate) cleared: BTreeSet<GroundKey>,
    #[reflect(ignore)]
    pub(crate) level: Option<(Arc<FlowMap>, Layout)>,
    #[reflect(ignore)]
    pub(crate) still: clearing::StillPlayers,
}

impl Flow {
    /// The length of the route in metres, or `None` if the level has no flow.
    pub fn length(&self) -> Option<f32> {
        Some(self.map()?.length)
    }

    /// The flow of a position in metres, or `None` if it is not on ground that the route is connected to.
    pub fn at(&self, position: Vec3) -> Option<f32> {
        Some(self.map()?.flow(self.distances_at(position)?))
    }

    /// How many metres' walk off the route a position is.
    pub fn detour(&self, position: Vec3) -> Option<f32> {
        Some(self.map()?.detour(self.distances_at(position)?))
    }

    /// The shortest way from the start to the exit, as a position about every metre.
    pub fn route(&self) -> impl Iterator<Item = Vec3> {
        let level = self.level.iter();
        level.flat_map(|(map, layout)| map.route.iter().map(|&(at, _)| layout.axes.position(at)))
    }

    /// Every protagonist that has been on the level's ground, fallen or not, unless it is dead.
    pub fn players(&self) -> &[PlayerFlow] {
        &self.players
    }

    /// Where one protagonist is.
    pub fn of(&self, player: StableId) -> Option<&PlayerFlow> {
        self.players.iter().find(|known| known.id == player)
    }

    /// The player who is furthest along.
    pub fn leader(&self) -> Option<&PlayerFlow> {
        self.players
            .iter()
            .rev()
            .max_by_key(|player| player.flow.to_bits())
    }

    /// The player who lags furthest.
    pub fn last(&self) -> Option<&PlayerFlow> {
        self.players
            .iter()
            .min_by_key(|player| player.flow.to_bits())
    }

    /// The greatest flow that any player has had, in metres.
    pub fn furthest(&self) -> f32 {
        self.furthest
    }

    /// That as a share of the route, from 0 to 1.
    pub fn share(&self) -> Option<f32> {
        /// A player who is this many metres from the end has covered the route.
        const AT_THE_EXIT: f32 = 2.0;
        Some((self.furthest / (self.length()? - AT_THE_EXIT).max(0.01)).min(1.0))
    }

    /// Whether a player has seen the ground at a position, or ground within about 4 m that is open to it.
    pub fn is_cleared(&self, position: Vec3) -> bool {
        self.patch_at(position)
            .is_some_and(|(_, patch)| self.has_seen(patch))
    }

    pub(crate) fn map(&self) -> Option<&FlowMap> {
        self.level.as_ref().map(|(map, _)| &**map)
    }

    pub(crate) fn patch_at(&self, position: Vec3) -> Option<(usize, &Patch)> {
        let (map, layout) = self.level.as_ref()?;
        let index = map.patch_at(layout.axes.point(position), layout)?;
        Some((index, &map.patches[index]))
    }

    pub(crate) fn distances_at(&self, position: Vec3) -> Option<Distances> {
        let (map, layout) = self.level.as_ref()?;
        map.distances_at(layout.axes.point(position), layout)
    }

    pub(crate) fn has_seen(&self, patch: &Patch) -> bool {
        let (keys, overlaps) = patch.overlapping();
        self.cleared.range(keys).any(overlaps)
    }
}

pub(crate) fn follow_players(
    (mut bakes, layout, actors): (ResMut<FlowBakes>, Res<Layout>, Res<ActorIndex>),
    tuning: Res<Live<PacingTuning>>,
    mut flow: ResMut<Flow>,
) {
    if std::mem::take(&mut bakes.is_another_level) {
        *flow = Flow {
            routes: flow.routes.wrapping_add(1),
            ..default()
        };
    }
    let Some(map) = &bakes.current else {
        // The rest is kept, because a level's markers may be missing for a while, as during a load.
        if flow.level.is_some() {
            (flow.level, flow.players) = default();
        }
        return;
    };
    flow.routes = flow.routes.max(1);
    flow.level = Some((map.clone(), layout.clone()));
    let team = || {
        actors
            .protagonists()
            .iter()
            .filter(|player| player.condition != Condition::Dead)
    };
    let mut players = Vec::from_iter(team().filter_map(|player| {
        let last = flow.of(player.id).map(|last| last.distances);
        let distances = map.distances_at(player.at, &layout).or(last)?;
        let (id, flow) = (player.id, map.flow(distances));
        Some((
            PlayerFlow {
                id,
                flow,
                has_strayed: false,
                distances,
            },
            player.at,
        ))
    }));
    for index in 0..players.len() {
        let (own, at) = players[index];
        let others = players.iter().filter(|(other, _)| other.id != own.id);
        let gaps =
            others.map(|(other, there)| at.distance(*there).max((other.flow - own.flow).abs()));
        players[index].0.has_strayed = gaps.reduce(f32::min) > Some(tuning.flow.stray_distance);
        flow.furthest = flow.furthest.max(own.flow);
    }
    flow.players = players.into_iter().map(|(player, _)| player).collect();
}
