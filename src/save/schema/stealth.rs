//! Records of disguises, smart objects, behaviours and a squad's precautions.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::{OrderId, knowledge::Contact};
use crate::behaviour::ChallengeStage;
use crate::orders::Failure;
use crate::sim::{StableId, Tick};

records! {
    /// What an NPC holds against one actor in one role.
    pub struct KnownDisguise {
        pub actor: StableId,
        pub role: String,
        /// How often this NPC has challenged it.
        pub warnings: u32,
        pub is_blown: bool,
    }

    /// When an actor last did each kind of deed.
    pub struct Deed {
        pub crime: Option<Tick>,
        pub fight: Option<Tick>,
        pub gunfire: Option<Tick>,
    }

    /// A guard's challenge of a trespasser.
    pub struct Challenge {
        pub guard: StableId,
        pub stage: ChallengeStage,
        /// When the stage runs out.
        pub ends: Tick,
        /// How far from the way out the trespasser may go, in metres.
        pub furthest: f32,
    }

    /// Who holds which slots.
    pub struct SlotClaims {
        pub by_npc: BTreeMap<StableId, Claim>,
        /// When each alarm was last raised, and each hiding place last searched or passed over.
        pub last_used: BTreeMap<StableId, Tick>,
    }

    /// One NPC's hold on one slot.
    pub struct Claim {
        pub object: StableId,
        pub slot: u32,
        /// The order that made it.
        pub order: OrderId,
        /// When the NPC began to use the object.
        pub since: Option<Tick>,
    }

    /// Where an NPC has got to in its behaviour.
    pub struct BehaviourState {
        pub routine: Cursor,
        /// The routine starts its next round no sooner than this.
        pub next_round: Tick,
        pub reaction: Option<Running>,
        /// When each reaction last ended, and when it may start again.
        pub ended: BTreeMap<String, (Tick, Tick)>,
        pub flags: BTreeSet<String>,
        /// The order of the step that runs.
        pub order: Option<OrderId>,
        /// The game's action that the step announced.
        pub action: Option<String>,
        /// The objects that it could not use, and when.
        pub unusable: BTreeMap<StableId, Tick>,
        /// The last step that failed, and why.
        pub failure: Option<(String, Failure)>,
        /// What it set out to report, and has yet to tell anyone.
        pub untold: Option<Cause>,
        /// A panic that it has just sensed: the danger, and when it began.
        pub caught: Option<(Vec3, Tick)>,
        /// When its last panic ended.
        pub calmed: Tick,
    }

    /// A place in a routine or a reaction.
    pub struct Cursor {
        /// A hash of the steps. With another, they start again.
        pub digest: u64,
        /// An index into the compiled steps.
        pub step: u32,
        /// Seconds that count toward the step's time.
        pub spent: f32,
    }

    /// A reaction that is under way.
    pub struct Running {
        pub name: String,
        pub cursor: Cursor,
        pub cause: Cause,
        /// When the panic that it spreads began.
        pub panic: Option<Tick>,
    }

    /// What set a reaction off.
    pub struct Cause {
        pub position: Vec3,
        pub contact: Option<Contact>,
        /// When the panic began, if that is the cause.
        pub panic: Option<Tick>,
    }

    /// What a squad's free patrols remember.
    #[derive(Default)]
    pub struct FreePatrols {
        /// When each point was last looked at.
        pub looked: Vec<(Vec3, Tick)>,
        /// Where an intruder is first known to have been.
        pub first_sign: Option<Vec3>,
        /// The ways that intruders came, the latest first.
        pub entries: Vec<Vec3>,
        /// When the squad last had an incident on its hands.
        pub incident: Option<Tick>,
    }

    /// A squad's radio check.
    #[derive(Default)]
    pub struct RadioCheck {
        /// Those who are to answer, each with its last known position.
        pub roll: BTreeMap<StableId, Vec3>,
        /// When it was last made.
        pub called: Tick,
    }
}
