//! The query filter: which doors, off-mesh links and areas one search may go through.

use std::sync::Arc;

use bevy::prelude::*;

use super::paths::AvoidedLinks;
use crate::sim::{Axes, StableId};
use crate::space::{AreaCosts, DoorState, LinkKind, LinkKinds, level::passages::PassageStates};

/// One direction of an off-mesh link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OffMeshLink {
    pub exit: Vec2,
    /// Whether it may be taken in this direction.
    pub forward: bool,
    /// Whether it may be taken in the opposite direction.
    pub backward: bool,
}

/// The door or off-mesh link in a portal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gate {
    pub id: StableId,
    /// The other leaf of a double door, where the agent needs both to pass.
    pub other_leaf: Option<StableId>,
    pub kind: LinkKind,
    /// `None` for a door, whose portal is walked through like any other.
    pub link: Option<OffMeshLink>,
    /// The cost of crossing it, in metres.
    pub cost: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Traversal {
    Open,
    /// The game has to take the NPC through.
    Cross(StableId),
    Blocked,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Access {
    pub axes: Axes,
    /// With `None` the level has no areas.
    pub costs: Option<AreaCosts>,
    /// The least that a metre can cost.
    pub least_rate: f32,
    pub gates: Arc<PassageStates>,
    pub uses: LinkKinds,
    pub shunned: AvoidedLinks,
    pub is_backward: bool,
}

impl Access {
    /// The same filter for a search that runs from the goal to the start.
    pub fn backward(&self) -> Self {
        Self {
            is_backward: !self.is_backward,
            ..self.clone()
        }
    }

    pub fn traversal(&self, gate: &Gate) -> Traversal {
        let is_allowed = |link: OffMeshLink| match self.is_backward {
            true => link.backward,
            false => link.forward,
        };
        if !gate.link.is_none_or(is_allowed) {
            return Traversal::Blocked;
        }
        // A generated jump has no entity, so it has no state of its own.
        let fallback = |id: StableId| id.is_of_found_link().then_some(DoorState::Closed);
        let through = |id| match self.gates.get(id).or(fallback(id)) {
            // The link was despawned, and the mesh has not been rebuilt yet.
            None if gate.link.is_some() => Traversal::Blocked,
            None | Some(DoorState::Open) => Traversal::Open,
            Some(DoorState::Closed)
                if self.uses.contains(gate.kind) && !self.shunned.contains(&Some(id)) =>
            {
                Traversal::Cross(id)
            }
            Some(_) => Traversal::Blocked,
        };
        through(gate.id).max(gate.other_leaf.map_or(Traversal::Open, through))
    }
}
