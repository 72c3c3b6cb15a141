//! Records of an NPC's progress: its order, link crossings, attacks, dodges and specialist state.

use bevy::prelude::{Vec2, Vec3};

use super::{OrderId, Point};
use crate::brain::{AttackPhase, Travel};
use crate::sim::{StableId, Tick};
use crate::space::LinkKind;

records! {
    /// How far an NPC has got with its order.
    pub struct OrderProgress {
        /// The order.
        pub order: Option<OrderId>,
        /// What it remembers about it.
        pub notes: Option<Notes>,
        /// How many of its `via` positions are behind it.
        pub passed: u32,
        /// Whether it has announced `Interacting`.
        pub interacted: bool,
        /// The cover that it is in, or was last in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cover: Option<Cover>,
    }

    /// Where an NPC keeps out of fire that it cannot return.
    pub struct Cover {
        /// The place.
        pub spot: Vec3,
        /// Where it supposes the attacker to be.
        pub threat: Vec3,
        /// When it comes out.
        pub until: Tick,
        /// Whether no path led to where it could hit back.
        pub is_cut_off: bool,
    }

    /// The blackboard of a task or a specialist. Each gives the fields its own meaning.
    pub struct Notes {
        /// How far it has got.
        pub stage: u32,
        /// How often something has happened.
        pub count: u32,
        /// How much of something it has done.
        pub amount: f32,
        /// When something began.
        pub since: Option<Tick>,
        /// A position or a direction.
        pub spot: Option<Vec3>,
    }

    /// The part of an NPC's route that replanning would not recover.
    pub struct Journey {
        /// How it is getting on. One that is on its way is `Planning`, as this holds no path.
        pub travel: Travel,
        /// The goal that it has come to rest at, in metres. Others arrive by getting to it.
        pub rest: Option<Vec2>,
        /// Its state at doors and links, if it has used any.
        pub links: Option<Links>,
    }

    /// An NPC's state at doors and links.
    pub struct Links {
        /// The one that it is waiting at for the game, with its kind and its far end.
        pub crossing: Option<(StableId, LinkKind, Point)>,
        /// When that crossing counts as failed.
        pub deadline: Tick,
        /// Where it should be, and when it goes on by itself, unless the crossing is the game's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub automatic: Option<(Point, Tick)>,
        /// Where it has yet to be put down.
        pub landing: Option<Point>,
        /// Those that it failed at, each with the time until which it avoids it.
        pub shunned: Vec<(StableId, Tick)>,
        /// How many crossings have failed on the way to this goal.
        pub failures: u32,
    }

    /// The phase of an attack that is under way.
    pub struct Swing {
        /// The attack's index among the NPC's.
        pub attack: u32,
        /// The phase.
        pub phase: AttackPhase,
        /// When it began.
        pub started: Tick,
        /// How many ticks it takes.
        pub ticks: u32,
    }

    /// What an NPC keeps from the start of an attack until all have cooled down.
    pub struct AttackCooldowns {
        /// For each attack, the seconds at a fire rate of 1 until it may start again.
        pub waits: Vec<f32>,
        /// When that was so.
        pub cooled: Tick,
        /// Who the attack is for. It is `None` once it has hit, so it cannot hit again.
        pub target: Option<StableId>,
        /// Where it is aimed.
        pub aim: Point,
        /// The velocity of its lunge, in metres per second.
        pub lunge: Vec2,
    }

    /// An NPC's place in the line to attack. No other record counts tokens.
    pub enum AttackToken {
        /// It wants none.
        None,
        /// It is waiting for one.
        Waiting(Claim),
        /// It has one.
        Granted(Claim),
        /// It is attacking with one.
        Taken(Claim),
    }

    /// What a token is for.
    pub struct Claim {
        /// Who is to be attacked.
        pub target: StableId,
        /// The attack's index.
        pub attack: u32,
        /// When it asked, or was granted it.
        pub since: Tick,
    }

    /// Whether an NPC can dodge.
    pub enum DodgeReflex {
        /// It can.
        Ready,
        /// It has seen a shot, and moves at this time.
        ReactingUntil(Tick),
        /// It has tried, and cannot again until this time.
        RestingUntil(Tick),
    }

    /// What a rally has done to an NPC.
    pub struct Effects {
        /// Multiplies its speed.
        pub speed: f32,
        /// Multiplies its damage.
        pub damage: f32,
        /// When that wears off.
        pub until: Option<Tick>,
    }

    /// A specialist's state.
    pub struct Stance {
        /// What it remembers.
        pub notes: Notes,
        /// Whether its death has had its effect.
        pub fallen: bool,
    }
}
