//! Smart objects: things in the level that offer slots for an activity, and the record of who holds each slot.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Attack;
use crate::orders::OrderId;
use crate::sim::{StableId, Tick};
use crate::space::Tags;

/// Something at this entity's transform that NPCs use: a bench, a stove, a guard post, an alarm, a gun or a locker.
///
/// An Interact order on it claims its nearest free slot, or fails. The slot is held for exactly as long as that
/// order lasts. An NPC on a slot faces the way that the transform does.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::brain::SmartObject;
/// # let mut world = World::new();
/// let bench = SmartObject::new("sit").with_slots([Vec3::X * -0.5, Vec3::X * 0.5]);
/// world.spawn((bench, Transform::from_xyz(3.0, 0.0, 7.0)));
/// world.spawn((SmartObject::new(SmartObject::ALARM), Transform::from_xyz(0.0, 1.3, 5.0)));
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct SmartObject {
    /// What it is for: one of the constants here, or a word of the game's.
    pub activity: String,
    /// Where each user stands, relative to the transform.
    pub slots: Vec<Vec3>,
    /// Seconds that one use takes. With `None` it goes on until the order ends.
    pub duration: Option<f32>,
    /// Whether it works. Nobody knows that it does not until they get there.
    pub is_working: bool,
    /// How far an alarm is heard, in metres.
    pub range: f32,
    /// What its user attacks with.
    pub attack: Option<Attack>,
}

impl SmartObject {
    /// A post, which a Commander mans in its routine.
    pub const GUARD: &str = "guard";
    /// An alarm, which tells every friend in its `range` what the user knows.
    pub const ALARM: &str = "alarm";
    /// A mounted gun, which a Commander mans in a fight.
    pub const GUN: &str = "gun";
    /// A place for [`HidingIn`](crate::actor::HidingIn). An NPC that uses it looks inside.
    pub const HIDE: &str = "hide";
    /// The name that a user's [`Attacks`](crate::brain::Attacks) and shots give to an object's `attack`.
    pub const MOUNTED_ATTACK: &str = "mounted gun";

    /// An object with one slot, at its transform. An alarm or a hiding place takes 1.5 s to use, and a gun has an attack.
    pub fn new(activity: impl Into<String>) -> Self {
        let activity = activity.into();
        let gun = || Attack {
            range: 30.0,
            wind_up: 0.1,
            recovery: 0.05,
            interval: 0.25,
            shot_speed: 30.0,
            ..Attack::ranged()
        };
        Self {
            slots: vec![Vec3::ZERO],
            duration: matches!(&*activity, Self::ALARM | Self::HIDE).then_some(1.5),
            is_working: true,
            range: 60.0,
            attack: (activity == Self::GUN).then(gun),
            activity,
        }
    }

    /// Sets where its users stand, relative to the transform.
    pub fn with_slots(self, slots: impl IntoIterator<Item = Vec3>) -> Self {
        let slots = slots.into_iter().collect();
        Self { slots, ..self }
    }
}

/// One NPC's hold on one slot.
#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub object: StableId,
    pub slot: u32,
    /// The claim lasts as long as this order does.
    pub order: OrderId,
    /// When the NPC began to use the object, if it has.
    pub since: Option<Tick>,
}

/// Who holds which slot of which [`SmartObject`], as of the last tick. The crate writes it.
#[derive(Resource, Reflect, Clone, Debug, Default)]
#[reflect(Resource)]
pub struct SlotClaims {
    pub(crate) by_npc: BTreeMap<StableId, Claim>,
    /// When each alarm was last raised, and each hiding place last searched or passed over.
    pub(crate) last_used: BTreeMap<StableId, Tick>,
}

impl SlotClaims {
    /// Each NPC that holds a slot, with the object and the slot's index.
    pub fn iter(&self) -> impl Iterator<Item = (StableId, StableId, usize)> + '_ {
        (self.by_npc.iter()).map(|(&npc, claim)| (npc, claim.object, claim.slot as usize))
    }

    /// The object that an NPC has got to, and is using.
    pub fn used_by(&self, npc: StableId) -> Option<StableId> {
        let claim = self.by_npc.get(&npc)?;
        claim.since.map(|_| claim.object)
    }

    /// How many slots are held, for each object that has any held.
    pub(crate) fn counts(&self) -> BTreeMap<StableId, usize> {
        let mut counts = BTreeMap::new();
        for claim in self.by_npc.values() {
            *counts.entry(claim.object).or_default() += 1;
        }
        counts
    }
}
