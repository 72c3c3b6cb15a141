//! Which doors and links one search may go through.

use std::sync::Arc;

use crate::sim::{Axes, Point, StableId};
use crate::space::{DoorState, Layout, LinkKind, LinkKinds, PathRequest, Shunned, passages::Gates};

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub exit: Point,
    /// The gate of the other direction.
    pub twin: u32,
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

#[derive(Clone)]
pub(in crate::space) struct Access {
    pub(super) axes: Axes,
    gates: Arc<Gates>,
    uses: LinkKinds,
    shunned: Shunned,
    is_backward: bool,
}

impl Access {
    pub fn new(layout: &Layout, uses: LinkKinds) -> Self {
        Self {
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

    /// For a search that goes from the goal.
    pub(super) fn backward(&self) -> Self {
        Self {
            is_backward: true,
            ..self.clone()
        }
    }

    pub(super) fn way(&self, gate: &Gate) -> Way {
        if gate.link.is_some_and(|it| {
            if self.is_backward {
                !it.against
            } else {
                !it.with
            }
        }) {
            return Way::Barred;
        }
        let through = |id| match self.gates.get(id) {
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
