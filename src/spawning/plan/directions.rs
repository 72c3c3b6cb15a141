//! Where a spawn comes from, and which player it goes for.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;

/// Where a spawn is, as the players see it.
///
/// On a level with [`Flow`](crate::pacing::Flow) it is judged along the level. On any other it is judged by the way
/// that the spawn's player moves, or faces when still.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// Further along the level than the leader.
    Ahead,
    /// Less far along the level than the last player.
    Behind,
    /// At least 1.5 m higher than its player.
    Above,
    /// Level with the team, to one side.
    Flank,
}

settings! {
    /// The share of NPCs that comes from each [`Direction`], among those that have a fair place. They come in packs.
    /// Where no direction has a fair place, they come from anywhere.
    pub struct Directions {
        /// From further along the level.
        ahead: f32 = 0.0, [0, 1e6];
        /// From the way that the team came.
        behind: f32 = 0.0, [0, 1e6];
        /// From a higher floor.
        above: f32 = 0.0, [0, 1e6];
        /// From one side.
        flank: f32 = 0.0, [0, 1e6];
    }
}

impl Directions {
    /// These directions, with these shares.
    pub fn new(shares: impl IntoIterator<Item = (Direction, f32)>) -> Self {
        let mut all = Self::default();
        for (direction, share) in shares {
            *match direction {
                Direction::Ahead => &mut all.ahead,
                Direction::Behind => &mut all.behind,
                Direction::Above => &mut all.above,
                Direction::Flank => &mut all.flank,
            } += share;
        }
        all
    }

    /// Each direction that has a share.
    pub(crate) fn shares(self) -> impl Iterator<Item = (Direction, f32)> {
        use Direction::{Above, Ahead, Behind, Flank};
        let all = [
            (Ahead, self.ahead),
            (Behind, self.behind),
            (Above, self.above),
            (Flank, self.flank),
        ];
        all.into_iter().filter(|&(_, share)| share > 0.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.shares().next().is_none()
    }
}

settings! {
    /// How many of a wave's NPCs are sent at a player, against 1 for a standing one who is with the team.
    pub struct Favour {
        /// At one who is far from every teammate.
        strayed: f32 = 1.0, [0.01, 100, "×"];
        /// At one who is downed or unconscious, while another is standing.
        downed: f32 = 0.0, [0, 100, "×"];
    }
}
