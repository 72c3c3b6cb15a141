//! Forbidden ground: the plan's areas, and the game's own filter.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Player, SpawnContext};
use crate::spawning::SpawnSource;

/// A place at which something may be about to appear.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpawnCandidate<'a> {
    /// Where its feet would be.
    pub position: Vec3,
    /// The name of its NPC type, or of its item.
    pub kind: &'a str,
    /// What asks for it. It is `None` for a supply.
    pub source: Option<SpawnSource>,
}

/// The game's own rule for where things may appear, on top of the crate's. Insert it again whenever what it has
/// captured changes. Hand-placed NPCs and splits do not go through it.
///
/// It is called for many places on some ticks, and for a run to replay it must give the same answers.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::spawning::SpawnFilter;
/// let campfire = Vec3::new(10.0, 0.0, 4.0);
/// App::new().insert_resource(SpawnFilter::new(move |spawn| spawn.position.distance(campfire) > 25.0));
/// ```
#[derive(Resource, Clone)]
pub struct SpawnFilter(Arc<dyn Fn(&SpawnCandidate) -> bool + Send + Sync>);

impl SpawnFilter {
    /// Allows only the places for which `allows` is true.
    pub fn new(allows: impl Fn(&SpawnCandidate) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(allows))
    }
}

impl SpawnContext<'_> {
    /// Whether a body is at least partly in one of the plan's forbidden areas or safe rooms.
    pub fn is_in_forbidden_area(&self, at: Vec3, radius: f32) -> bool {
        let (plan, at) = (self.plan(), self.layout.axes.point(at));
        [&plan.forbidden, &plan.safe_rooms]
            .into_iter()
            .any(|names| self.layout.touches_area(at, radius, names))
    }

    /// Whether someone is standing, and all who are stand in the plan's safe rooms.
    pub fn is_team_in_a_safe_room(&self) -> bool {
        let is_inside = |player: &Player| {
            self.layout.touches_area(
                self.layout.axes.point(player.position),
                0.0,
                &self.plan().safe_rooms,
            )
        };
        self.standing_players().next().is_some() && self.standing_players().all(is_inside)
    }

    /// Whether an area or the game's filter rules a place out.
    pub fn is_forbidden(
        &self,
        position: Vec3,
        radius: f32,
        kind: &str,
        source: Option<SpawnSource>,
    ) -> bool {
        let candidate = SpawnCandidate {
            position,
            kind,
            source,
        };
        self.is_in_forbidden_area(position, radius)
            || self.filter.is_some_and(|filter| !filter.0(&candidate))
    }
}
