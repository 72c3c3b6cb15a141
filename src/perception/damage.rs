//! Damage sense: being hurt gives an NPC the bearing of its attacker, and no more.

use bevy::prelude::*;

use super::{Origin, Percept, PerceptionTuning, Percepts, Senses, Subject};
use crate::actor::{ActorIndex, Alliances, Hurt};
use crate::settings::Live;
use crate::sim::{Inbox, StableId};
use crate::space::Layout;

/// A victim's confidence in its guess of the attacker's position.
const CONFIDENCE: f32 = 0.5;

pub(crate) fn sense_damage(
    mut wounds: Inbox<Hurt>,
    ids: Query<(&StableId, Has<Senses>)>,
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PerceptionTuning>>,
    mut percepts: ResMut<Percepts>,
) {
    for wound in wounds.read() {
        // A fallen victim gets no contact, but its percept is still needed for friends who see it fall.
        let victim = ids.get(wound.target).ok().filter(|(_, senses)| *senses);
        let Some(victim) = victim.and_then(|(&id, _)| actors.get(id)) else {
            continue;
        };
        let attacker = wound.attacker.and_then(|entity| ids.get(entity).ok());
        let attacker = attacker.and_then(|(&id, _)| actors.get(id));
        if attacker.is_some_and(|other| !alliances.are_hostile(victim.faction, other.faction)) {
            continue;
        }
        let given = wound.direction.map(|way| -layout.axes.flatten(way));
        let toward_attacker = attacker.map(|other| other.at.ground - victim.at.ground);
        let bearing = given.or(toward_attacker).unwrap_or_default();
        let origin = Origin::new(victim.at, bearing, tuning.attacker_guess, &layout);
        let subject = attacker.map_or(Subject::Unknown, |other| Subject::Actor(other.id));
        percepts.push(Percept {
            confidence: CONFIDENCE,
            origin: Some(origin),
            ..Percept::unseen_attacker(wound.target, subject, origin.guess, &tuning)
        });
    }
}
