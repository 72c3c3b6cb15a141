//! The contacts of one NPC, squad or base: merging, fading and clearing.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{AlertDecay, Contact, KnowledgeTuning};
use crate::actor::{AlertLevel, Cadences, Detail, ThinkRate};
use crate::perception::Subject;
use crate::settings::Live;
use crate::sim::{Axes, Clock, StableId, Tick, parallel};

/// The most contacts that one owner holds. A new one evicts the least alarming, oldest first.
const MAX_CONTACTS: usize = 16;

/// Unknown things within this many metres of each other are merged into one contact.
const MERGE_DISTANCE: f32 = 4.0;

/// Seconds for which a contact counts as current. A less precise update does not replace a current contact,
/// and an update to an older contact triggers a decision at once.
const CURRENT_SECONDS: f32 = 1.5;

/// Seconds between updates of confidence and radius.
const FADE_INTERVAL: f32 = 0.125;
/// `FADE_INTERVAL` in a crowd, at high detail. It is the usual think interval, so the contacts are in the cache.
const FADE_INTERVAL_IN_CROWD: f32 = 0.25;

/// What an NPC, a Commander or a Director believes. The crate writes it.
///
/// A game adds to it with a [`Tip`](crate::knowledge::Tip) and takes from it with [`Forget`](crate::knowledge::Forget).
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[require(StableId, AlertLevel, AlertDecay)]
pub struct Contacts {
    pub(crate) known: SmallVec<[Contact; 1]>,
    /// Set when the owner has learned something that should trigger a decision now.
    pub(crate) news: bool,
}

/// A place that was looked at and found empty.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct AllClear {
    pub position: Vec3,
    pub radius: f32,
    /// Contacts that were sensed after this are kept.
    pub tick: Tick,
}

impl Contacts {
    /// Every contact, in the order that they were first made.
    pub fn all(&self) -> &[Contact] {
        &self.known
    }

    /// The contact about a subject. If there are several for `Subject::Unknown`, returns the oldest.
    pub fn about(&self, subject: Subject) -> Option<&Contact> {
        self.known.iter().find(|known| known.subject == subject)
    }

    /// Adds a contact, or merges it with the one about the same subject.
    pub(super) fn learn(&mut self, mut new: Contact, axes: &Axes, clock: &Clock) {
        let is_about_the_same = |old: &Contact| match (old.subject, new.subject) {
            (Subject::Actor(a) | Subject::Body(a), Subject::Actor(b) | Subject::Body(b)) => a == b,
            (Subject::Unknown, Subject::Unknown) => {
                axes.distance(old.position, new.position) < MERGE_DISTANCE
            }
            (old, new) => old == new,
        };
        let mut same = self.known.iter().position(is_about_the_same);
        // The subject changed between `Actor` and `Body`: the actor has fallen, or got up again.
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
            match (self.known.len() >= MAX_CONTACTS)
                .then(|| ranks.min())
                .flatten()
            {
                Some((least, _)) if rank(&new) < least => return,
                Some((_, index)) => _ = self.known.remove(index),
                None => {}
            }
            return self.known.push(new);
        };
        let is_current = clock.since(old.tick) < CURRENT_SECONDS;
        let is_vaguer = is_current && new.radius > old.radius;
        self.news |= new.alarm > old.alarm || (!is_current && new.tick > old.tick);
        if new.alarm < old.alarm {
            new.is_recurring = old.is_recurring;
        }
        // A blown disguise stays in the contact, so that a call that is under way still tells of it.
        if new.exposed().is_some() {
            self.news |= old.guise != new.guise;
            old.guise.clone_from(&new.guise);
        } else if old.exposed().is_some() {
            new.guise.clone_from(&old.guise);
        }
        // Merging never lowers the alarm, so an identified enemy stays identified while its contact lasts.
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

    /// Drops expired contacts. The rest lose confidence, and those that can move gain radius.
    fn fade(&mut self, seconds: f32, clock: &Clock, tuning: &KnowledgeTuning) {
        self.known.retain(|known| !clock.reached(known.expires));
        for known in &mut self.known {
            let passed = seconds.min(clock.since(known.tick));
            let left = clock.until(known.expires);
            known.confidence *= left / (left + passed);
            if !matches!(known.subject, Subject::Body(_) | Subject::Object(_)) {
                known.radius += tuning.spread * passed;
            }
        }
    }
}

pub(crate) fn fade(
    mut owners: Query<(
        &StableId,
        &mut Contacts,
        Option<&Detail>,
        Option<&ThinkRate>,
    )>,
    clock: Res<Clock>,
    tuning: Res<Live<KnowledgeTuning>>,
) {
    let interval = if clock.is_crowded() {
        FADE_INTERVAL_IN_CROWD
    } else {
        FADE_INTERVAL
    };
    let (soonest, cadences) = (clock.every(interval), Cadences::new(&clock, interval));
    // A sleeper knows of nothing.
    let is_due = move |&mut (&id, _, _, rate): &mut (&StableId, _, _, Option<&ThinkRate>)| {
        soonest.is_due(id) && rate != Some(&ThinkRate::Asleep)
    };
    parallel::scan(&mut owners, is_due, |(&id, mut contacts, detail, _)| {
        if let Some(seconds) = cadences.turn(id, detail.copied().unwrap_or_default())
            && !contacts.known.is_empty()
        {
            contacts.fade(seconds, &clock, &tuning);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::{AlertLevel::*, *};
    use crate::perception::{Percept, Source};

    const ENEMY: Subject = Subject::Actor(StableId::chosen(1));

    fn at_second(second: u64) -> Clock {
        let tick = Tick(second * 64);
        Clock { tick, ..default() }
    }

    /// Learns of something seen `x` metres along the X axis, which is then remembered for 20 s.
    fn see(contacts: &mut Contacts, subject: Subject, x: f32, alarm: AlertLevel, second: u64) {
        let (axes, clock) = (Axes::default(), at_second(second));
        let at = axes.point(Vec3::X * x);
        let percept = Percept::new(Entity::PLACEHOLDER, subject, Source::Sight, at);
        let contact = Contact::sensed(percept, default(), &axes, &clock, &default());
        contacts.learn(Contact { alarm, ..contact }, &axes, &clock);
    }

    fn positions(contacts: &Contacts) -> Vec<f32> {
        Vec::from_iter(contacts.all().iter().map(|known| known.position.x))
    }

    #[test]
    fn merging_keeps_the_latest_position_and_the_highest_alarm() {
        let mut contacts = Contacts::default();
        see(&mut contacts, ENEMY, 1.0, Combat, 1);
        see(&mut contacts, ENEMY, 30.0, Suspicious, 3);
        see(&mut contacts, ENEMY, 2.0, Suspicious, 2);
        assert_eq!(positions(&contacts), [30.0]);
        assert_eq!(contacts.all()[0].alarm, Combat);
    }

    #[test]
    fn unknown_things_merge_only_when_close_together() {
        let mut contacts = Contacts::default();
        for (second, x) in (1..).zip([0.0, 3.0, 8.0]) {
            see(&mut contacts, Subject::Unknown, x, Suspicious, second);
        }
        assert_eq!(positions(&contacts), [3.0, 8.0]);
    }

    #[test]
    fn a_contact_grows_vaguer_and_then_expires() {
        let mut contacts = Contacts::default();
        see(&mut contacts, ENEMY, 0.0, Combat, 0);
        contacts.fade(10.0, &at_second(10), &default());
        let faded = &contacts.all()[0];
        assert_eq!((faded.confidence, faded.radius), (0.5, 15.0));
        contacts.fade(10.0, &at_second(20), &default());
        assert!(contacts.all().is_empty());
    }

    #[test]
    fn an_all_clear_spares_contacts_that_are_newer_or_further_off() {
        let mut contacts = Contacts::default();
        for (id, x, second) in [(1, 1.0, 1), (2, 2.0, 3), (3, 9.0, 1)] {
            let enemy = Subject::Actor(StableId::chosen(id));
            see(&mut contacts, enemy, x, Combat, second);
        }
        let (position, radius, tick) = (Vec3::ZERO, 5.0, at_second(2).tick);
        contacts.clear(
            AllClear {
                position,
                radius,
                tick,
            },
            &default(),
        );
        assert_eq!(positions(&contacts), [2.0, 9.0]);
    }
}
