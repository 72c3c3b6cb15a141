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
        /// The blackboard of the order's task.
        pub notes: Option<Notes>,
        /// How many of the order's `via` positions the NPC has passed.
        pub passed: u32,
        /// Whether it has announced `Interacting`.
        pub interacted: bool,
        /// The cover that it is in, or was last in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cover: Option<Cover>,
    }

    /// Where an NPC shelters from fire that it cannot return.
    pub struct Cover {
        /// The place.
        pub spot: Vec3,
        /// Where it supposes the attacker to be.
        pub threat: Vec3,
        /// When it comes out.
        pub until: Tick,
        /// Whether no path led to a position from which the NPC could hit back.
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
        /// The travel state. A moving NPC is saved as `Planning`, because this record holds no path.
        pub travel: Travel,
        /// The goal at which the NPC has stopped, in metres. Other NPCs count as arrived on reaching this NPC.
        pub rest: Option<Vec2>,
        /// Its state at doors and links, if it has used any.
        pub links: Option<Links>,
    }

    /// An NPC's state at doors and links.
    pub struct Links {
        /// The door or link where the NPC is waiting for the game, with its kind and its far end.
        pub crossing: Option<(StableId, LinkKind, Point)>,
        /// When that crossing counts as failed.
        pub deadline: Tick,
        /// Where the NPC should be and when it continues automatically, unless the game drives the crossing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub automatic: Option<(Point, Tick)>,
        /// The landing point that the NPC has yet to be moved to.
        pub landing: Option<Point>,
        /// The doors and links that the NPC failed to cross, each with the time until which it is avoided.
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
        /// When `waits` was last updated.
        pub cooled: Tick,
        /// The attack's target. Cleared once the attack hits, so that it cannot hit twice.
        pub target: Option<StableId>,
        /// Where it is aimed.
        pub aim: Point,
        /// The velocity of its lunge, in metres per second.
        pub lunge: Vec2,
    }

    /// An NPC's attack token state. No other record counts tokens.
    pub enum AttackToken {
        /// The NPC does not want a token.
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
        /// The NPC has seen a shot, and dodges at this time.
        ReactingUntil(Tick),
        /// The NPC has tried to dodge, and cannot try again until this time.
        RestingUntil(Tick),
    }

    /// The buffs that a rally has given an NPC.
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
        /// The specialist's blackboard.
        pub notes: Notes,
        /// Whether the specialist's on-death effect has run.
        pub fallen: bool,
    }
}
