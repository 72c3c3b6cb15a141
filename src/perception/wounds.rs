//! What being hurt gives away: a bearing, and no more.

use bevy::prelude::*;

use super::{Origin, Percept, PerceptionTuning, Percepts, Senses, Source, Subject};
use crate::actor::{ActorIndex, AlertLevel, Alliances, Hurt};
use crate::settings::Live;
use crate::sim::{Inbox, StableId};
use crate::space::Layout;

/// How sure a victim is of its guess.
const CONFIDENCE: f32 = 0.5;

pub(crate) fn feel(
    mut wounds: Inbox<Hurt>,
    ids: Query<(&StableId, Has<Senses>)>,
    (census, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PerceptionTuning>>,
    mut percepts: ResMut<Percepts>,
) {
    for wound in wounds.read() {
        let victim = ids.get(wound.target).ok().filter(|(_, senses)| *senses);
        let victim = victim.and_then(|(&id, _)| census.get(id));
        // One that has fallen learns nothing, but a friend who sees it fall does.
        let Some(victim) = victim else {
            continue;
        };
        let attacker = wound.attacker.and_then(|entity| ids.get(entity).ok());
        let attacker = attacker.and_then(|(&id, _)| census.get(id));
        if attacker.is_some_and(|other| !alliances.are_hostile(victim.faction, other.faction)) {
            continue;
        }
        let given = wound.direction.map(|way| -layout.axes.flatten(way));
        let bearing = given.or(attacker.map(|other| other.at.ground - victim.at.ground));
        let origin = Origin::new(
            victim.at,
            bearing.unwrap_or_default(),
            tuning.attacker_guess,
            &layout,
        );
        percepts.push(Percept {
            observer: wound.target,
            subject: attacker.map_or(Subject::Unknown, |other| Subject::Actor(other.id)),
            source: Source::Damage,
            at: origin.guess,
            velocity: Vec2::ZERO,
            confidence: CONFIDENCE,
            radius: tuning.attacker_guess / 2.0,
            alarm: AlertLevel::Alert,
            condition: None,
            tags: default(),
            origin: Some(origin),
        });
    }
}
