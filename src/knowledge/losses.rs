//! The bodies that a squad or a base knows of.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Contact;
use crate::actor::{ActorIndex, AlertLevel, Condition};
use crate::perception::Subject;
use crate::sim::{StableId, Tick};

/// The most losses on record. A new one evicts the oldest.
const MAX_LOSSES: usize = 256;

/// A friend whose body was found.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss {
    /// Who it was.
    pub who: StableId,
    /// Where the body lay.
    pub position: Vec3,
    /// When it was found.
    pub tick: Tick,
    /// The state that it was in, if that was seen.
    pub condition: Option<Condition>,
}

/// The losses that a Commander or a Director has on record, oldest first. The crate writes it.
///
/// An NPC whose body nobody has seen is not among them.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Deref)]
#[reflect(Component)]
pub struct Losses(pub(crate) Vec<Loss>);

impl Losses {
    pub(super) fn covers(&self, subject: Subject) -> bool {
        self.0.iter().any(|loss| Subject::Body(loss.who) == subject)
    }

    /// Records a contact if it is a friend's body that was not on record.
    pub(super) fn record(&mut self, contact: &Contact) {
        if let Subject::Body(who) = contact.subject
            && contact.alarm > AlertLevel::Calm
            && !self.covers(contact.subject)
        {
            if self.0.len() == MAX_LOSSES {
                self.0.remove(0);
            }
            self.0.push(Loss {
                who,
                position: contact.position,
                tick: contact.tick,
                condition: contact.condition,
            });
        }
    }
}

/// Removes revived friends from the losses, on the assumption that they have called in.
pub(crate) fn remove_revived(mut records: Query<&mut Losses>, actors: Res<ActorIndex>) {
    let is_revived = |loss: &Loss| {
        actors
            .get(loss.who)
            .is_some_and(|npc| npc.condition.can_act())
    };
    for mut losses in &mut records {
        if losses.0.iter().any(is_revived) {
            losses.0.retain(|loss| !is_revived(loss));
        }
    }
}
