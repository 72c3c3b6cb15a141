//! Records of messages that the AI has yet to read. Each has the fields of the message of its name.

use bevy::prelude::Vec3;

use super::SavedEntity;
use crate::actor::{AlertLevel, NoiseKind, WaveNumber};
use crate::perception::Subject;
use crate::sim::Tick;
use crate::space::Tags;

records! {
    /// A sound.
    pub struct Noise {
        pub position: Vec3,
        pub range: f32,
        pub kind: NoiseKind,
        pub maker: Option<SavedEntity>,
        pub tags: Tags,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub thrown_from: Option<Vec3>,
    }

    /// A wound.
    pub struct Hurt {
        pub target: SavedEntity,
        pub amount: f32,
        pub attacker: Option<SavedEntity>,
        pub direction: Option<Vec3>,
    }

    /// A protagonist's attack.
    pub struct Fired {
        pub shooter: SavedEntity,
    }

    /// A crime that the game reports.
    pub struct Crime {
        pub culprit: SavedEntity,
    }

    /// A request for NPCs where another fell.
    pub struct Split {
        pub kind: String,
        pub count: u32,
        pub position: Vec3,
        pub wave: WaveNumber,
    }

    /// A contact that the game gives.
    pub struct Tip {
        pub to: SavedEntity,
        pub subject: Subject,
        pub position: Vec3,
        pub radius: f32,
        pub alarm: AlertLevel,
        pub tags: Tags,
        /// When it was first read, if it has had to wait.
        pub read: Option<Tick>,
    }

    /// A contact that the game takes away.
    pub struct Forget {
        pub who: SavedEntity,
        pub subject: Subject,
    }

    /// A knock-back.
    pub struct Impulse {
        pub npc: SavedEntity,
        pub velocity: Vec3,
    }

    /// The game advancing or cancelling an attack.
    pub enum DriveAttack {
        Advance(SavedEntity),
        Cancel(SavedEntity),
    }

    /// The game's answer to a crossing.
    pub enum EndCrossing {
        Done(SavedEntity),
        Failed(SavedEntity),
    }
}
