//! Which doors, links and areas one search may go through.

use std::sync::Arc;

use bevy::prelude::*;

use super::paths::AvoidedLinks;
use crate::sim::{Axes, StableId};
use crate::space::{AreaCosts, DoorState, LinkKind, LinkKinds, level::passages::PassageStates};

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub exit: Vec2,
    /// Whether it may be taken in this direction.
    pub with: bool,
    /// Whether it may be taken in the other.
    pub against: bool,
}

/// What stands in a portal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gate {
    pub id: StableId,
    /// The other leaf of a double door, where a body is in the way of both.
    pub beside: Option<StableId>,
    pub kind: LinkKind,
    /// A door has none: its portal is walked through like any other.
    pub link: Option<Link>,
    /// What crossing it counts for, in metres.
    pub cost: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Way {
    Open,
    /// The game has to take the NPC through.
    Cross(StableId),
    Barred,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Access {
    pub(crate) axes: Axes,
    /// With `None` the level has no areas.
    pub(crate) costs: Option<AreaCosts>,
    /// The least that a metre can cost.
    pub(crate) least_rate: f32,
    pub(crate) gates: Arc<PassageStates>,
    pub(crate) uses: LinkKinds,
    pub(crate) shunned: AvoidedLinks,
    pub(crate) is_backward: bool,
}

impl Access {
    /// For a search that goes the other way.
    pub(crate) fn backward(&self) -> Self {
        Self {
            is_backward: !self.is_backward,
            ..self.clone()
        }
    }

    pub(crate) fn way(&self, gate: &Gate) -> Way {
        if gate.link.is_some_and(|link| {
            if self.is_backward {
                !link.against
            } else {
                !link.with
            }
        }) {
            return Way::Barred;
        }
        let through = |id| match self
            .gates
            .get(id)
            .or(id.is_of_found_link().then_some(DoorState::Closed))
        {
            // It is gone, and the mesh has yet to catch up.
            None if gate.link.is_some() => Way::Barred,
            None | Some(DoorState::Open) => Way::Open,
            Some(DoorState::Closed)
                if self.uses.contains(gate.kind) && !self.shunned.contains(&Some(id)) =>
            {
                Way::Cross(id)
            }
            Some(_) => Way::Barred,
        };
        through(gate.id).max(gate.beside.map_or(Way::Open, through))
    }
}
