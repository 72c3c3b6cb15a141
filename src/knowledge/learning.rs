//! Turning percepts into contacts, in the light of what each NPC has been through.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Alarms, Contact, Contacts, KnowledgeTuning, Losses, Radio};
use crate::actor::{AlertLevel, Awake, Condition, MemberOf, Pose};
use crate::perception::{Percept, PerceptionTuning, Percepts, Source, Subject};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Point, StableId, StableIds};

/// How sure an NPC is of what only a bearing tells it.
const CONFIDENCE: f32 = 0.4;

type Learner<'a> = (
    &'a StableId,
    &'a Condition,
    &'a mut Contacts,
    &'a mut Radio,
    Option<&'a MemberOf>,
);

#[derive(SystemParam)]
pub(super) struct Learners<'w, 's> {
    npcs: Query<'w, 's, Learner<'static>>,
    losses: Query<'w, 's, &'static Losses>,
    alarms: Alarms<'w, 's>,
    ids: Res<'w, StableIds>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<KnowledgeTuning>>,
    senses: Res<'w, Live<PerceptionTuning>>,
}

pub(crate) fn learn(mut percepts: ResMut<Percepts>, mut learners: Learners) {
    for percept in percepts.drain(..) {
        learners.consider(percept);
    }
    learners.alarms.announce();
}

/// One that comes round from a knock-out knows that it was attacked.
pub(crate) fn come_round(npcs: Query<(Entity, &Condition, &Pose), Awake>, mut learners: Learners) {
    for (npc, condition, pose) in &npcs {
        let was_down = learners
            .alarms
            .wariness(npc)
            .is_some_and(|wariness| wariness.is_down);
        let is_down = condition.can_be_woken() || (was_down && *condition == Condition::Stunned);
        if is_down != was_down {
            learners
                .alarms
                .edit_wariness(npc, |wariness, _, _| wariness.is_down = is_down);
            if let Some(at) = pose.at.filter(|_| condition.can_act()) {
                learners.alarms.shake(npc, learners.axes.position(at));
                learners.take_in(learners.attack_from(npc, Subject::Unknown, at), false);
            }
        }
    }
}

impl Learners<'_, '_> {
    fn consider(&mut self, percept: Percept) {
        let observer = percept.observer;
        let Ok((_, &condition, .., squad)) = self.npcs.get(observer) else {
            return;
        };
        let recorded = squad.and_then(|squad| self.losses.get(squad.0).ok());
        if recorded.is_some_and(|losses| losses.covers(percept.subject)) {
            return;
        }
        match (percept.source, percept.subject, percept.origin) {
            (Source::Damage, by, Some(origin)) => {
                let from = (origin.bearing, self.axes.position(origin.guess));
                self.alarms.edit_wariness(observer, |wariness, clock, _| {
                    wariness.suffer(by, from, clock)
                });
                if condition.is_standing() {
                    self.take_in(percept, false);
                }
            }
            (_, Subject::Body(friend), _) if percept.alarm > AlertLevel::Calm => {
                self.alarms.shake(observer, self.axes.position(percept.at));
                self.take_in(percept, false);
                self.see_fall(observer, friend);
            }
            (_, Subject::Object(friend), _) if percept.condition == Some(Condition::Stunned) => {
                self.take_in(percept, false);
                self.see_fall(observer, friend);
            }
            (Source::Sight | Source::Sound, Subject::Actor(_) | Subject::Unknown, _)
                if percept.alarm < AlertLevel::Alert =>
            {
                self.weigh(percept)
            }
            _ => self.take_in(percept, false),
        }
    }

    /// A disturbance counts for more the more there have been.
    fn weigh(&mut self, mut percept: Percept) {
        let (observer, is_a_flicker) = (percept.observer, percept.alarm == AlertLevel::Calm);
        let weight = if is_a_flicker {
            percept.confidence
        } else {
            1.0
        };
        let is_a_sound = percept.source == Source::Sound;
        let Some(earlier) = self
            .alarms
            .edit_wariness(observer, |wariness, clock, tuning| {
                wariness.disturb(weight, is_a_sound, clock, tuning)
            })
        else {
            return;
        };
        let threshold = self.senses.awareness.glimpse_at * (1.0 - earlier);
        if is_a_flicker && (percept.confidence < threshold || percept.confidence == 0.0) {
            return;
        }
        percept.alarm = AlertLevel::Suspicious;
        let is_recurring = earlier + 1.0 >= self.tuning.alarmed_after;
        if is_recurring {
            percept.alarm = AlertLevel::Alert;
            if let Some(origin) = percept.origin {
                (percept.at, percept.radius) = (origin.guess, self.senses.attacker_guess / 2.0);
            }
            let scene = Some((self.axes.position(percept.at), self.clock.tick()));
            self.alarms
                .edit_wariness(observer, |wariness, _, _| wariness.scene = scene);
        }
        // A promoted flicker was a glimpse, and counts as one from here on.
        self.alarms
            .edit_wariness(observer, |wariness, _, _| wariness.latest = 1.0);
        self.take_in(percept, is_recurring);
    }

    /// A friend that is seen to fall or be stunned gives away the bearing of whoever brought it down.
    fn see_fall(&mut self, witness: Entity, friend: StableId) {
        let since_last_look = self.senses.interval + self.clock.dt() * 2.0;
        let attack = self
            .ids
            .entity(friend)
            .and_then(|friend| self.alarms.wariness(friend)?.attack);
        if let Some(attack) =
            attack.filter(|attack| self.clock.since(attack.tick) <= since_last_look)
        {
            self.take_in(
                self.attack_from(witness, attack.by, self.axes.point(attack.guess)),
                false,
            );
        }
    }

    fn attack_from(&self, observer: Entity, subject: Subject, at: Point) -> Percept {
        Percept {
            observer,
            subject,
            source: Source::Damage,
            at,
            velocity: Vec2::ZERO,
            confidence: CONFIDENCE,
            radius: self.senses.attacker_guess / 2.0,
            alarm: AlertLevel::Alert,
            condition: None,
            tags: default(),
            origin: None,
        }
    }

    fn take_in(&mut self, percept: Percept, is_recurring: bool) {
        let observer = percept.observer;
        let Ok((&id, _, mut contacts, mut radio, _)) = self.npcs.get_mut(observer) else {
            return;
        };
        let contact = Contact {
            is_recurring,
            ..Contact::sensed(percept, id, &self.axes, &self.clock, &self.tuning)
        };
        // A call about a glimpse would otherwise carry the enemy too, with no time left to stop it.
        if contact.alarm == AlertLevel::Combat && self.alarms.level(observer) < AlertLevel::Combat {
            radio.start_call_again();
        }
        self.alarms.raise(observer, contact.alarm, contact.reason());
        radio.note(contact.subject);
        contacts.learn(contact, &self.axes, &self.clock);
    }
}
