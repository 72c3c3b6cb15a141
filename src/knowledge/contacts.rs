//! The contacts of one NPC, squad or base: merging, fading and clearing.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{AlertDecay, Contact, KnowledgeTuning};
use crate::actor::AlertLevel;
use crate::perception::Subject;
use crate::settings::Live;
use crate::sim::{Axes, Clock, StableId, Tick, parallel};

/// The most contacts that one mind holds. The least pressing gives way to a new one.
const MOST: usize = 16;

/// Unknown things within this many metres of each other are taken for the same thing.
const SAME_PLACE: f32 = 4.0;

/// Seconds for which a contact counts as current: vaguer news does not replace it, and news after
/// a longer gap is worth a decision at once.
const CURRENT: f32 = 1.5;

/// Seconds between updates of confidence and radius.
const FADE_INTERVAL: f32 = 0.125;

/// What an NPC, a Commander or a Director believes. The crate writes it.
///
/// A game adds to it with a [`Tip`](crate::knowledge::Tip) and takes from it with [`Forget`](crate::knowledge::Forget).
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[require(StableId, AlertLevel, AlertDecay)]
pub struct Contacts {
    pub(crate) known: SmallVec<[Contact; 1]>,
    /// Something has been learned that its owner should decide on now.
    pub(crate) news: bool,
}

/// A place that was looked at and found empty.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct AllClear {
    pub position: Vec3,
    pub radius: f32,
    /// What was sensed after this stands.
    pub tick: Tick,
}

impl Contacts {
    /// Every contact, in the order that they were first made.
    pub fn all(&self) -> &[Contact] {
        &self.known
    }

    /// The contact about a subject. Of several unknown things, it is the oldest.
    pub fn about(&self, subject: Subject) -> Option<&Contact> {
        self.known.iter().find(|known| known.subject == subject)
    }

    pub(super) fn learn(&mut self, mut new: Contact, axes: &Axes, clock: &Clock) {
        let is_about_the_same = |old: &Contact| match (old.subject, new.subject) {
            (Subject::Actor(a) | Subject::Body(a), Subject::Actor(b) | Subject::Body(b)) => a == b,
            (Subject::Unknown, Subject::Unknown) => {
                axes.distance(old.position, new.position) < SAME_PLACE
            }
            (old, new) => old == new,
        };
        let mut same = self.known.iter().position(is_about_the_same);
        // It has fallen, or got up again.
        if let Some(index) = same.take_if(|index| self.known[*index].subject != new.subject) {
            if new.enemy().is_some() && self.known[index].tick >= new.tick {
                return;
            }
            self.known.remove(index);
        }
        let same = same.map(|index| &mut self.known[index]);
        let Some(old) = same else {
            self.news = true;
            let rank = |contact: &Contact| (contact.alarm, contact.tick);
            let ranks = self.known.iter().map(rank).zip(0..);
            match (self.known.len() >= MOST).then(|| ranks.min()).flatten() {
                Some((least, _)) if rank(&new) < least => return,
                Some((_, index)) => _ = self.known.remove(index),
                None => {}
            }
            return self.known.push(new);
        };
        let is_current = clock.since(old.tick) < CURRENT;
        let is_vaguer = is_current && new.radius > old.radius;
        self.news |= new.alarm > old.alarm || (!is_current && new.tick > old.tick);
        if new.alarm < old.alarm {
            new.is_recurring = old.is_recurring;
        }
        // An enemy that was found stays found while its trail is warm.
        new.alarm = new.alarm.max(old.alarm);
        new.expires = new.expires.max(old.expires);
        if new.tick < old.tick || is_vaguer || (new.tick == old.tick && new.radius >= old.radius) {
            (old.alarm, old.expires, old.is_recurring) = (new.alarm, new.expires, new.is_recurring);
        } else {
            *old = new;
        }
    }

    pub(super) fn forget(&mut self, subject: Subject) {
        self.known.retain(|known| known.subject != subject);
    }

    pub(crate) fn clear(&mut self, empty: AllClear, axes: &Axes) {
        self.known.retain(|known| {
            known.tick > empty.tick || axes.distance(known.position, empty.position) > empty.radius
        });
    }
}

pub(crate) fn fade(
    mut minds: Query<(&StableId, &mut Contacts)>,
    clock: Res<Clock>,
    tuning: Res<Live<KnowledgeTuning>>,
) {
    let cadence = clock.every(FADE_INTERVAL);
    parallel::for_each_if(
        &mut minds,
        |(id, contacts)| cadence.is_due(**id) && !contacts.known.is_empty(),
        |(_, mut contacts)| {
            contacts.known.retain(|known| !clock.reached(known.expires));
            for known in &mut contacts.known {
                let passed = cadence.seconds.min(clock.since(known.tick));
                let left = clock.until(known.expires);
                known.confidence *= left / (left + passed);
                if !matches!(known.subject, Subject::Body(_) | Subject::Object(_)) {
                    known.radius += tuning.spread * passed;
                }
            }
        },
    );
}
