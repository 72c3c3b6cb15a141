//! The errors of plan validation, and the message that reports them.

use bevy::prelude::*;

use crate::sim::StableId;

/// Why a Commander's or a Director's plan is invalid.
#[derive(thiserror::Error, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanFault {
    /// It names a member or a squad that is not in the view.
    #[error("{0} is not under its command")]
    NotUnderCommand(StableId),
    /// It orders an attack on someone that the view has no contact for.
    #[error("it has no contact for the target {0}")]
    UnknownTarget(StableId),
    /// It ends an objective, and there is none.
    #[error("it reports an outcome, and has no objective")]
    NoObjective,
    /// An order or an objective cannot be carried out by anyone.
    #[error("what it gives {to} makes no sense: {cause}")]
    #[non_exhaustive]
    Senseless {
        /// Who it is for.
        to: StableId,
        /// What is wrong with it.
        cause: &'static str,
    },
}

/// A policy's plan was refused, and the heuristic decided instead.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlanRefused {
    /// The Commander or the Director.
    pub who: Entity,
    /// Why.
    pub fault: PlanFault,
}

impl PlanRefused {
    pub(crate) fn new(who: Entity, fault: PlanFault) -> Self {
        warn_once!("the plan of {who} is refused: {fault}; `PlanRefused` reports any more");
        Self { who, fault }
    }
}
