//! Which doors, links and areas one search may go through.

use std::sync::Arc;

use bevy::prelude::*;

use crate::sim::{Axes, StableId};
use crate::space::{
    AreaCosts, DoorState, Layout, LinkKind, LinkKinds, PathRequest, Shunned, passages::Gates,
};

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub exit: Vec2,
    /// Whether it may be taken in this direction.
    pub with: bool,
    /// Whether it may be taken in the other.
    pub against: bool,
}

/// What stands in a portal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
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
pub(super) enum Way {
    Open,
    /// The game has to take the NPC through.
    Cross(StableId),
    Barred,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::space) struct Access {
    pub(super) axes: Axes,
    /// With `None` the level has no areas.
    pub(super) costs: Option<AreaCosts>,
    /// The least that a metre can cost.
    pub(super) least_rate: f32,
    gates: Arc<Gates>,
    uses: LinkKinds,
    shunned: Shunned,
    is_backward: bool,
}

impl Access {
    pub fn new(layout: &Layout, uses: LinkKinds) -> Self {
        let costs = layout
            .meshes
            .walls()
            .has_areas()
            .then(|| layout.costs.clone());
        Self {
            least_rate: costs.as_ref().map_or(1.0, AreaCosts::least),
            costs,
            axes: layout.axes,
            gates: layout.gates.clone(),
            uses,
            shunned: Shunned::default(),
            is_backward: false,
        }
    }

    pub(super) fn of(request: &PathRequest, layout: &Layout) -> Self {
        Self {
            shunned: request.shunned,
            ..Self::new(layout, request.uses)
        }
    }

    /// For a search that goes the other way.
    pub(super) fn backward(&self) -> Self {
        Self {
            is_backward: !self.is_backward,
            ..self.clone()
        }
    }

    pub(super) fn way(&self, gate: &Gate) -> Way {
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
