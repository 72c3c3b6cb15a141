//! Navigation agents: the radius, link kinds and jump limits that decide where an NPC can go.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::space::{LinkKind, LinkKinds};

/// How far an NPC can drop and jump, in whole tenths of a metre.
#[derive(
    Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord,
)]
pub(crate) struct JumpLimits {
    pub down: u8,
    pub across: u8,
    pub up: u8,
}

impl JumpLimits {
    /// From metres, rounded down.
    pub fn new(down: f32, across: f32, up: f32) -> Self {
        let [down, across, up] = [down, across, up].map(|metres| (metres * 10.0 + 0.01) as u8);
        Self { down, across, up }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Agent {
    pub radius: f32,
    pub uses: LinkKinds,
    pub jumps: JumpLimits,
}

impl Agent {
    pub fn new(radius: f32, uses: LinkKinds, jumps: JumpLimits) -> Self {
        let can_jump = uses.contains(LinkKind::Jump);
        Self {
            radius,
            uses,
            jumps: if can_jump { jumps } else { default() },
        }
    }

    /// An agent with the default link kinds and no generated jumps.
    pub fn plain(radius: f32) -> Self {
        Self::new(radius, default(), default())
    }
}

/// The distinct agents of the game's NPC types, whose navmeshes are baked ahead of need.
#[derive(Resource, Default)]
pub(crate) struct ExpectedAgents(pub Vec<Agent>);
