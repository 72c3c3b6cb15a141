//! Damage sense: being hurt gives an NPC the bearing of its attacker, and no more.

use bevy::prelude::*;

use super::{Origin, Percept, PerceptionTuning, Percepts, Senses, Subject};
use super::{deeds::Deeds, recognition::Regard};
use crate::actor::{ActorIndex, Alliances, Disguise, Hurt, IndexedActor};
use crate::settings::Live;
use crate::sim::{Clock, Inbox, StableId};
use crate::space::Layout;

/// A victim's confidence in its guess of the attacker's position.
const CONFIDENCE: f32 = 0.5;

/// The gap between two bodies over which one can strike the other, in metres.
const ARMS_LENGTH: f32 = 1.5;

pub(crate) fn sense_damage(
    mut wounds: Inbox<Hurt>,
    ids: Query<(&StableId, Has<Senses>)>,
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PerceptionTuning>>,
    (mut deeds, clock, disguises): (ResMut<Deeds>, Res<Clock>, Query<&Disguise>),
    mut percepts: ResMut<Percepts>,
) {
    for wound in wounds.read() {
        let actor = |entity| actors.get(*ids.get(entity).ok()?.0);
        let attacker = wound.attacker.and_then(actor);
        if let Some((attacker, victim)) = attacker.zip(actor(wound.target))
            && attacker.id != victim.id
        {
            deeds.record_attack(attacker, &clock);
            deeds.record(victim, |deed| deed.fight = Some(clock.tick()));
        }
        // A fallen victim gets no contact, but its percept is still needed for friends who see it fall.
        let victim = ids.get(wound.target).ok().filter(|(_, senses)| *senses);
        let Some(victim) = victim.and_then(|(&id, _)| actors.get(id)) else {
            continue;
        };
        if attacker.is_some_and(|other| !alliances.are_hostile(victim.faction, other.faction)) {
            continue;
        }
        let given = wound.direction.map(|way| -layout.axes.flatten(way));
        let toward_attacker = attacker.map(|other| other.at.ground - victim.at.ground);
        let bearing = given.or(toward_attacker).unwrap_or_default();
        let origin = Origin::new(victim.at, bearing, tuning.attacker_guess, &layout);
        let subject = attacker.map_or(Subject::Unknown, |other| Subject::Actor(other.id));
        // A victim knows who struck it from arm's length, even if it is too stunned to turn round.
        let is_known =
            |other: &&IndexedActor| other.may_pass && other.touches(victim, ARMS_LENGTH, &layout);
        let disguise = attacker
            .filter(is_known)
            .and_then(|other| disguises.get(other.entity).ok());
        percepts.push(Percept {
            guise: disguise.and_then(|disguise| Regard::Culprit(&disguise.role).guise()),
            confidence: CONFIDENCE,
            origin: Some(origin),
            ..Percept::unseen_attacker(wound.target, subject, origin.guess, &tuning)
        });
    }
}
