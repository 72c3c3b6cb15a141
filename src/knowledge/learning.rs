//! Turns percepts into contacts. Repeated disturbances and earlier attacks raise an NPC's alarm.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Alarms, Contact, Contacts, KnowledgeTuning, Losses, Radio};
use crate::actor::{AlertLevel, Condition, DueList, MemberOf, Pose, Thinks};
use crate::perception::{
    KnownDisguises, Percept, PerceptionTuning, Percepts, Source, Subject, recognition::Verdict,
};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Point, StableId, StableIds};
use crate::space::Lamp;

type Learner<'a> = (
    &'a StableId,
    &'a Condition,
    &'a mut Contacts,
    &'a mut Radio,
    &'a mut KnownDisguises,
    Option<&'a MemberOf>,
);

#[derive(SystemParam)]
pub(super) struct Learners<'w, 's> {
    npcs: Query<'w, 's, Learner<'static>>,
    losses: Query<'w, 's, &'static Losses>,
    alarms: Alarms<'w, 's>,
    due: ResMut<'w, DueList>,
    ids: Res<'w, StableIds>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<KnowledgeTuning>>,
    lamps: Query<'w, 's, (), With<Lamp>>,
    perception: Res<'w, Live<PerceptionTuning>>,
}

pub(crate) fn learn_percepts(mut percepts: ResMut<Percepts>, mut learners: Learners) {
    for percept in percepts.drain(..) {
        learners.learn(percept);
    }
    learners.alarms.announce();
}

/// An NPC that wakes from a knock-out knows that it was attacked.
pub(crate) fn notice_own_knockout(
    mut npcs: Query<(Entity, &Condition, &Pose), Thinks>,
    mut learners: Learners,
) {
    let mut changed = Vec::new();
    learners
        .due
        .for_each_busy(&mut npcs, |(npc, condition, pose)| {
            let wariness = learners.alarms.wariness(npc);
            let was_down = wariness.is_some_and(|wariness| wariness.is_down);
            let is_down =
                condition.can_be_woken() || (was_down && *condition == Condition::Stunned);
            if is_down != was_down {
                changed.push((npc, is_down, pose.at.filter(|_| condition.can_act())));
            }
        });
    for (npc, is_down, woke_at) in changed {
        let alarms = &mut learners.alarms;
        alarms.edit_wariness(npc, |wariness, _, _| wariness.is_down = is_down);
        if let Some(at) = woke_at {
            alarms.make_wary(npc, learners.axes.position(at));
            learners.learn_of_attacker(npc, Subject::Unknown, at);
        }
    }
}

impl Learners<'_, '_> {
    fn learn(&mut self, percept: Percept) {
        let observer = percept.observer;
        let Ok((_, &condition, .., squad)) = self.npcs.get(observer) else {
            return;
        };
        let recorded = squad.and_then(|squad| self.losses.get(squad.0).ok());
        if recorded.is_some_and(|losses| losses.covers(percept.subject)) {
            return;
        }
        let verdict = percept.guise.as_ref().map(|guise| guise.verdict);
        match (percept.source, percept.subject, percept.origin) {
            _ if verdict == Some(Verdict::Passes) => self.drop_suspicion(observer, percept.subject),
            // A trespasser is challenged, and does not add to the disturbances that alert an NPC.
            _ if verdict == Some(Verdict::Trespassing) => self.add_contact(percept, false),
            (Source::Damage, by, Some(origin)) => {
                let from = (origin.bearing, self.axes.position(origin.guess));
                self.alarms.edit_wariness(observer, |wariness, clock, _| {
                    wariness.record_attack(by, from, clock)
                });
                if condition.is_standing() {
                    self.add_contact(percept, false);
                }
            }
            (_, Subject::Body(friend), _) if percept.alarm > AlertLevel::Calm => {
                self.alarms
                    .make_wary(observer, self.axes.position(percept.at));
                self.add_contact(percept, false);
                self.witness_attack_on(observer, friend);
            }
            (_, Subject::Object(friend), _) if percept.condition == Some(Condition::Stunned) => {
                self.add_contact(percept, false);
                self.witness_attack_on(observer, friend);
            }
            (Source::Sight | Source::Sound, Subject::Actor(_) | Subject::Unknown, _)
                if percept.alarm < AlertLevel::Alert =>
            {
                self.weigh_disturbance(percept)
            }
            (Source::Sight, Subject::Object(id), _)
                if self
                    .ids
                    .entity(id)
                    .is_some_and(|it| self.lamps.contains(it)) =>
            {
                self.weigh_disturbance(percept)
            }
            _ => self.add_contact(percept, false),
        }
    }

    /// Forgets someone who turns out to belong there, unless it is already known for an enemy.
    fn drop_suspicion(&mut self, observer: Entity, subject: Subject) {
        if let Ok((_, _, mut contacts, ..)) = self.npcs.get_mut(observer)
            && contacts
                .about(subject)
                .is_some_and(|known| known.alarm < AlertLevel::Alert)
        {
            contacts.forget(subject);
        }
    }

    /// Records a noise, a glimpse or a lamp that is out. Earlier disturbances lower the glimpse threshold, and can escalate it to Alert.
    fn weigh_disturbance(&mut self, mut percept: Percept) {
        let (observer, is_faint) = (percept.observer, percept.alarm == AlertLevel::Calm);
        let weight = if is_faint { percept.confidence } else { 1.0 };
        let is_sound = percept.source == Source::Sound;
        let alarms = &mut self.alarms;
        let Some(earlier) = alarms.edit_wariness(observer, |wariness, clock, tuning| {
            wariness.disturb(weight, is_sound, clock, tuning)
        }) else {
            return;
        };
        let threshold = self.perception.awareness.glimpse_at * (1.0 - earlier);
        if is_faint && (percept.confidence < threshold || percept.confidence == 0.0) {
            return;
        }
        percept.alarm = AlertLevel::Suspicious;
        let is_recurring = earlier + 1.0 >= self.tuning.alarmed_after;
        if is_recurring {
            percept.alarm = AlertLevel::Alert;
            if let Some(origin) = percept.origin {
                percept.at = origin.guess;
                percept.radius = self.perception.attacker_guess / 2.0;
            }
            let scene = Some((self.axes.position(percept.at), self.clock.tick()));
            alarms.edit_wariness(observer, |wariness, _, _| wariness.scene = scene);
        }
        // A faint sighting that passed the threshold counts as a whole glimpse from here on.
        alarms.edit_wariness(observer, |wariness, _, _| wariness.latest = 1.0);
        self.add_contact(percept, is_recurring);
    }

    /// Gives a witness who sees a friend fall or be stunned that friend's guess of the attacker's position.
    fn witness_attack_on(&mut self, witness: Entity, friend: StableId) {
        let since_last_look = self.perception.interval + self.clock.dt() * 2.0;
        if let Some(friend) = self.ids.entity(friend)
            && let Some(attack) = self.alarms.wariness(friend).and_then(|wary| wary.attack)
            && self.clock.since(attack.tick) <= since_last_look
        {
            self.learn_of_attacker(witness, attack.by, self.axes.point(attack.guess));
        }
    }

    fn learn_of_attacker(&mut self, observer: Entity, attacker: Subject, guess: Point) {
        let percept = Percept::unseen_attacker(observer, attacker, guess, &self.perception);
        self.add_contact(percept, false);
    }

    fn add_contact(&mut self, percept: Percept, is_recurring: bool) {
        let observer = percept.observer;
        let Ok((&id, _, mut contacts, mut radio, mut known, _)) = self.npcs.get_mut(observer)
        else {
            return;
        };
        let contact = Contact {
            is_recurring,
            ..Contact::sensed(percept, id, &self.axes, &self.clock, &self.tuning)
        };
        if let Some((actor, role)) = contact.exposed() {
            known.entry(actor, role).is_blown = true;
        }
        // Restart any call in progress, so that the player gets the full call time to stop this report.
        if contact.alarm == AlertLevel::Combat && self.alarms.level(observer) < AlertLevel::Combat {
            radio.start_call_again();
        }
        self.alarms.raise(observer, contact.alarm, contact.reason());
        radio.queue_report(contact.subject);
        if contacts.all().is_empty() {
            self.due.wake(observer);
        }
        contacts.learn(contact, &self.axes, &self.clock);
    }
}
