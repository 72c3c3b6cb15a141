//! Evaluates a behaviour's conditions against what one NPC knows.

use super::file::When;
use super::state::{BehaviourState, Cause};
use super::steps::Mind;
use crate::actor::AlertLevel;
use crate::knowledge::Contact;
use crate::perception::{Daylight, Source, Subject};
use crate::sim::Tick;

/// One evaluation, which finds a cause on the way.
pub(super) struct Evaluation<'a, 'n, 'w, 's> {
    pub mind: &'a Mind<'a, 'n, 'w, 's>,
    pub state: &'a BehaviourState,
    /// Only what was sensed after this counts.
    pub since: Option<Tick>,
    /// Tells the random draws of one tick apart.
    pub salt: &'a str,
    pub cause: Option<Cause>,
}

fn is_of_kind(contact: &Contact, kind: &When) -> bool {
    let is_told = matches!(contact.source, Source::Hint | Source::Report);
    let is_alarming = contact.alarm >= AlertLevel::Alert && !contact.is_recurring;
    match (kind, contact.subject) {
        (When::Alarm, _) => is_told && is_alarming,
        _ if is_told && *kind != When::Enemy => false,
        (When::Enemy, Subject::Actor(_)) => contact.alarm == AlertLevel::Combat,
        (When::Body, Subject::Body(_)) | (When::Amiss, Subject::Object(_)) => {
            contact.alarm > AlertLevel::Calm
        }
        (When::Gunfire, _) => contact.source == Source::Sound && is_alarming,
        (When::Hurt, _) => contact.source == Source::Damage,
        (When::Trespasser, _) => contact.is_trespasser(),
        (When::Disturbance, Subject::Actor(_) | Subject::Unknown) => {
            !is_alarming && !contact.is_trespasser()
        }
        _ => false,
    }
}

impl Evaluation<'_, '_, '_, '_> {
    pub fn holds(&mut self, when: &When) -> bool {
        let (mind, clock) = (self.mind, &*self.mind.world.clock);
        match when {
            When::All(all) => all.iter().all(|when| self.holds(when)),
            When::Any(any) => any.iter().any(|when| self.holds(when)),
            When::Not(inner) => {
                let cause = self.cause.clone();
                let holds = self.holds(inner);
                self.cause = cause;
                !holds
            }
            When::Panic => self.found(self.state.caught.map(|(position, began)| Cause {
                position,
                contact: None,
                panic: Some(began),
            })),
            When::Untold => {
                let untold = self.state.untold.as_ref();
                self.found(untold.filter(|_| mind.report(self.state).is_ok()).cloned())
            }
            &When::Within(metres) => {
                (self.cause.as_ref()).is_some_and(|cause| mind.distance(cause.position) <= metres)
            }
            &When::Wounded(share) => mind.npc.vitals.share() < share,
            When::Night => *mind.world.daylight != Daylight::Day,
            When::Tagged(tag) => mind.npc.tags.contains(tag),
            When::Flag(flag) => self.state.has_flag(flag),
            &When::Chance(chance) => mind.random(self.salt).chance(chance),
            &When::Every(seconds) => {
                let ended = self.state.ended.get(self.salt);
                clock.since(ended.map_or(Tick(0), |&(tick, _)| tick)) >= seconds
            }
            kind => {
                let contacts = mind.npc.contacts.all().iter();
                let new = contacts.filter(|it| Some(it.tick) > self.since && is_of_kind(it, kind));
                let newest = new.max_by_key(|contact| contact.tick);
                self.found(newest.map(|contact| Cause {
                    position: contact.position,
                    contact: Some(contact.clone()),
                    panic: None,
                }))
            }
        }
    }

    fn found(&mut self, cause: Option<Cause>) -> bool {
        cause.map(|cause| self.cause = Some(cause)).is_some()
    }
}
