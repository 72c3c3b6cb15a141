//! The top level of a save, and its list of actors.

use std::collections::BTreeMap;

use bevy::prelude::{Transform, Vec2};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::actor::{
    Condition, Exposure, Faction, Figure, Modifiers, PlayerView, Scan, Station, Threat, Vitals,
    Vulnerability,
};
use crate::brain::{Approach, Attacks, Dodge, Fallback, Locomotion, Mover};
use crate::commander::Turf;
use crate::perception::{Noticeable, Senses};
use crate::sim::{Plane, SaveSections, StableId, Tick};
use crate::space::{AreaCosts, DoorState, Tags};

records! {
    /// All that is inside a file's envelope.
    pub struct Contents {
        /// The last tick that had run.
        pub tick: Tick,
        /// The axes and units of the saved positions.
        pub axes: Axes,
        /// Every entity that had an id, in the order of the ids.
        pub actors: Vec<Actor>,
        /// The CBOR of each of the crate's records, by name. State whose record is missing starts afresh.
        pub records: SaveSections,
        /// The game's own records, by their names.
        pub game_records: BTreeMap<String, GameRecord>,
        /// What only an exact resume needs, unless that has been dropped.
        pub exact_resume: Option<ExactResume>,
    }

    /// The runtime structs that can be recomputed, as they were.
    pub struct ExactResume {
        /// Only a build with the same revision reads the sections.
        pub revision: u32,
        /// Each in postcard's encoding, by its name.
        pub sections: SaveSections,
    }

    /// A record that the game added.
    pub struct GameRecord {
        /// Its CBOR, in which each entity is an index into `entities`.
        pub value: ByteBuf,
        /// The entities that it names.
        pub entities: Vec<SavedEntity>,
    }

    /// The game's axes and scale.
    pub struct Axes {
        /// Which axes are the ground.
        pub plane: Plane,
        /// How many of the game's units make a metre.
        pub units_per_metre: f32,
    }

    /// A position in metres, whatever the game's axes.
    pub struct Point {
        /// Along the ground.
        pub ground: Vec2,
        /// Above it.
        pub height: f32,
    }

    /// An entity that a record names.
    #[derive(Copy)]
    pub enum SavedEntity {
        /// The entity with this id.
        Is(StableId),
        /// An entity that was despawned or has no id. The number keeps different entities distinct.
        Gone(u32),
    }

    /// What the game had written to an entity that has an id. A component that it lacked is left out.
    pub struct Actor {
        /// Its id.
        pub id: StableId,
        /// What it is to the AI.
        pub role: ActorRole,
        /// The name of its NPC type.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub kind: Option<String>,
        /// Relative to any parent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub transform: Option<Transform>,
        /// Its health.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub vitals: Option<Vitals>,
        /// Whether it was on its feet.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub condition: Option<Condition>,
        /// Its faction.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub faction: Option<Faction>,
        /// A Commander's territory.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub turf: Option<Turf>,
        /// A door's state.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub door: Option<DoorState>,
        /// Whether a link could be used.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub link_enabled: Option<bool>,
        /// The remaining components, which version 1 did not save.
        #[serde(default)]
        pub details: Option<ActorDetails>,
    }

    /// More game-written components. Any that had its default value is left out.
    pub struct ActorDetails {
        /// How easy an actor was to notice.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub exposure: Option<Exposure>,
        /// The game's labels.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub tags: Option<Tags>,
        /// An NPC's slows and buffs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub modifiers: Option<Modifiers>,
        /// What an NPC does when nobody commands it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub fallback: Option<Fallback>,
        /// An actor's settings, where they were not those of its type.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub settings: Option<Box<Settings>>,
        /// An NPC's own post or route.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub station: Option<Station>,
        /// How it swept its gaze.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub scan: Option<Scan>,
        /// What a protagonist's player could see.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub view: Option<PlayerView>,
        /// How alarming it was, if it was out of place.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub noticeable: Option<Noticeable>,
        /// What an actor passed for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub disguise: Option<crate::actor::Disguise>,
        /// Its lamp.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub lamp: Option<crate::space::Lamp>,
        /// Whether a smart object worked.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub is_working: Option<bool>,
        /// Whether it had Bevy's `Disabled`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub disabled: bool,
    }

    /// Per-actor overrides: each component that differed from the actor's NPC type, or from the default if the
    /// actor has no type.
    #[derive(Debug, Default)]
    pub struct Settings {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub figure: Option<Figure>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub senses: Option<Senses>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub locomotion: Option<Locomotion>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub areas: Option<AreaCosts>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub approach: Option<Approach>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub attacks: Option<Attacks>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dodge: Option<Dodge>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub threat: Option<Threat>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub vulnerability: Option<Vulnerability>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub mover: Option<Mover>,
        /// The name of its behaviour, which is empty for none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub behaviour: Option<String>,
        /// The specialist's name, which is empty for none, and its settings in RON.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub specialty: Option<(String, String)>,
    }
}

/// What an entity with a [`StableId`] is to the AI.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActorRole {
    /// It has [`Protagonist`](crate::actor::Protagonist).
    Protagonist,
    /// It has a [`Brain`](crate::brain::Brain).
    Npc,
    /// It is any other [`Actor`](crate::actor::Actor).
    Bystander,
    /// It has a [`Commander`](crate::commander::Commander).
    Commander,
    /// It has a [`Director`](crate::director::Director).
    Director,
    /// Anything else, such as a door, a link, a place or a zone.
    Fixture,
}
