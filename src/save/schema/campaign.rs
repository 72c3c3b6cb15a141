//! Records of flow, of what is dealt along a route, and of rewards.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::Vec3;

use crate::actor::{Faction, Threat};
use crate::sim::StableId;
use crate::space::Tags;
use crate::spawning::{SetPiece, SetPieces, SlotState};

/// A piece of ground: the column and row of a 4 m square, its height in steps of 1.5 m, and a bit for each of its
/// 1 m cells, row by row.
pub type Ground = [i32; 4];

records! {
    /// Where the players are along the level. Lengths are in metres.
    pub struct Flow {
        /// How many routes the run has had.
        pub routes: u32,
        /// Each player.
        pub players: Vec<PlayerFlow>,
        /// The greatest flow that any has had.
        pub furthest: f32,
        /// The ground that they have seen.
        pub cleared: BTreeSet<Ground>,
    }

    /// One player along the level.
    pub struct PlayerFlow {
        /// The protagonist.
        pub id: StableId,
        /// Metres along the route.
        pub flow: f32,
        /// Whether it is far from every teammate.
        pub has_strayed: bool,
        /// Its walks to the two ends.
        pub distances: Distances,
    }

    /// Walks to the two ends of the route, in metres.
    pub struct Distances {
        pub from_start: f32,
        pub to_exit: f32,
    }

    /// How badly the team needs supplies.
    pub struct Need {
        /// From 0 to 1.
        pub team: f32,
        /// What it remembers of each player.
        pub players: BTreeMap<StableId, PlayerNeed>,
    }

    /// One player's part of the need.
    pub struct PlayerNeed {
        /// Seconds since its last attack, if it has made one.
        pub idle: Option<f32>,
        /// The fraction of health that it lost without fighting back.
        pub given_away: f32,
        /// The most health that it has lately lacked, as a fraction.
        pub wounds: f32,
    }

    /// What is dealt along one route.
    #[derive(Default)]
    pub struct Campaign {
        /// Which of the run's routes it is.
        pub route: u32,
        /// Whether the band has had its first pass.
        pub has_begun: bool,
        /// The dormant wanderers on ground that the band has reached.
        pub counts: BTreeMap<Ground, u32>,
        /// How many wanderers the level was dealt.
        pub dealt: u32,
        /// How many have been made real, less those that were put back or added.
        pub drawn: i64,
        /// The cost that the team has outrun.
        pub owed: f32,
        /// The furthest flow when that was last worked out.
        pub settled: f32,
        /// How many ambushes have been placed or passed over.
        pub ambushes: u32,
        /// What the slots were dealt from.
        pub deck: Option<SetPieces>,
        /// The set pieces, in the route's order.
        pub slots: Vec<Slot>,
    }

    /// One set piece.
    pub struct Slot {
        /// Where it is, as a share of the route.
        pub share: f32,
        /// What it holds.
        pub piece: SetPiece,
        /// Whether that has happened.
        pub state: SlotState,
        /// The ticket of its boss.
        pub ticket: Option<u64>,
    }

    /// One supply spot.
    pub struct SupplySpot {
        /// What it was last given.
        pub item: Option<String>,
        /// How many of that.
        pub count: u32,
        /// Whether a player has seen it.
        pub is_seen: bool,
    }

    /// The kills that rewards are announced for.
    pub struct Kills {
        /// The NPCs whose present death has been counted.
        pub counted: BTreeSet<StableId>,
        /// Those since the last tick.
        pub unannounced: Vec<Kill>,
    }

    /// An NPC as it was when it was killed.
    pub struct Kill {
        pub id: StableId,
        pub kind: String,
        pub threat: Threat,
        pub faction: Faction,
        pub tags: Tags,
        pub position: Vec3,
    }
}
