//! Records of what NPCs, squads and bases have noticed and believe.

use bevy::prelude::{Vec2, Vec3};

use crate::actor::{AlertLevel, Condition};
use crate::perception::{Source, Subject};
use crate::sim::{StableId, Tick};
use crate::space::Tags;

records! {
    /// A disguise, as it was seen.
    pub struct Guise {
        /// What the actor was dressed as.
        pub role: String,
        /// What the observer made of it.
        pub verdict: Verdict,
    }

    /// What an observer made of a disguised actor.
    pub enum Verdict {
        Passes,
        Trespassing,
        Exposed,
    }

    /// How aware an NPC is of one target.
    pub struct Meter {
        /// Who.
        pub target: StableId,
        /// From 0 to 1.
        pub level: f32,
        /// Whether the last sight check saw the target.
        pub in_sight: bool,
        /// Whether the target would be recognized again at once.
        pub noticed: bool,
        /// The last point seen on the target, in centimetres from its feet: two ground axes, then height.
        #[serde(default)]
        pub seen: [i16; 3],
    }

    /// What one NPC, Commander or Director believes.
    pub struct Contacts {
        /// The contacts, in the order that they were first made.
        pub known: Vec<Contact>,
        /// Whether there is new information that no decision has used yet.
        pub news: bool,
    }

    /// One belief.
    pub struct Contact {
        /// What it is about.
        pub subject: Subject,
        /// How it came to be known.
        pub source: Source,
        /// The subject's last known position.
        pub position: Vec3,
        /// The subject's last known velocity, per second.
        pub velocity: Vec3,
        /// From 0 to 1.
        pub confidence: f32,
        /// The current uncertainty of the position, in metres.
        pub radius: f32,
        /// How alarming it is.
        pub alarm: AlertLevel,
        /// When it was last sensed.
        pub tick: Tick,
        /// When it will be forgotten.
        pub expires: Tick,
        /// Who sensed it.
        pub witness: Option<StableId>,
        /// The state that an actor was in.
        pub condition: Option<Condition>,
        /// The game's tags.
        pub tags: Tags,
        /// Whether it alarms only because there have been several like it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub is_recurring: bool,
        /// The disguise that the actor was in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub guise: Option<Guise>,
    }

    /// When an alert level falls.
    pub struct AlertDecay {
        /// When it next falls a step.
        pub cools: Tick,
        /// An NPC's lasting wariness, if anything has happened to it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub wariness: Option<Wariness>,
    }

    /// What an NPC remembers of disturbances after their contacts have expired.
    pub struct Wariness {
        /// How many disturbances it remembered when the latest began.
        pub earlier: f32,
        /// The weight of the latest disturbance, from 0 to 1.
        pub latest: f32,
        /// When the latest disturbance began, and when it was last sensed.
        pub span: (Tick, Tick),
        /// Where it last had cause to search, and when.
        pub scene: Option<(Vec3, Tick)>,
        /// The last wound or near miss.
        pub attack: Option<Attacked>,
        /// Whether it is knocked out or downed.
        pub is_down: bool,
    }

    /// A wound or a near miss.
    pub struct Attacked {
        /// The attacker.
        pub by: Subject,
        /// A unit vector along the ground toward the attacker, or zero.
        pub bearing: Vec2,
        /// The attacker's estimated position.
        pub guess: Vec3,
        /// When.
        pub tick: Tick,
        /// When this period under fire began.
        pub began: Tick,
    }

    /// An NPC's radio link to its Commander.
    pub struct Radio {
        /// Its pending call.
        pub call: Option<Call>,
        /// Whether a jammer cuts it off.
        pub jammed: bool,
    }

    /// A call that has not arrived yet.
    pub struct Call {
        /// The subjects of the contacts that it will report.
        pub unreported: Vec<Subject>,
        /// A place that it will report as empty.
        pub all_clear: Option<AllClear>,
        /// When it will arrive, once it has begun.
        pub ends: Option<Tick>,
    }

    /// A place that was found empty.
    pub struct AllClear {
        /// Its middle.
        pub position: Vec3,
        /// In metres.
        pub radius: f32,
        /// Contacts sensed there after this time are kept.
        pub tick: Tick,
    }

    /// A friend whose body was found.
    pub struct Loss {
        /// Who.
        pub who: StableId,
        /// Where.
        pub position: Vec3,
        /// When.
        pub tick: Tick,
        /// The state that it was in.
        pub condition: Option<Condition>,
    }
}
