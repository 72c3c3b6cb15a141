//! A chain of command that is broken, or that leads to the wrong kind of entity.

use bevy::prelude::*;

use super::Director;
use crate::actor::{LinkOf, Links, Members, SquadOf, Squads};
use crate::commander::Commander;
use crate::orders::{Issuer, Mission, Objective, OrderLog, Outcome};
use crate::sim::{EvenDisabled, StableId};
use crate::space::{Zone, ZoneOf, Zones};

type Lacking<'w, 's, Has, Needs> = Query<'w, 's, Entity, (With<Has>, Without<Needs>)>;

pub(crate) fn question(
    (squads, subordinates): (Lacking<Members, Commander>, Lacking<SquadOf, Commander>),
    (bases, linked, linking): (
        Lacking<Squads, Director>,
        Lacking<Links, Director>,
        Lacking<LinkOf, Director>,
    ),
    (owners, zones): (Lacking<Zones, Director>, Lacking<ZoneOf, Zone>),
) {
    if let Some(it) = squads.iter().next() {
        warn_once!(
            "a `MemberOf` names {it}, which has no `Commander`; its members use their fallback"
        );
    }
    if let Some(it) = subordinates.iter().next() {
        warn_once!("{it} has a `SquadOf` and no `Commander`; an NPC joins a squad with `MemberOf`");
    }
    if let Some(it) = bases.iter().next() {
        warn_once!("a `SquadOf` names {it}, which has no `Director`; its squads are on their own");
    }
    if let Some(it) = linked.iter().chain(&linking).next() {
        warn_once!("{it} is at one end of a `LinkOf`, and has no `Director`");
    }
    if let Some(it) = owners.iter().next() {
        warn_once!("a `ZoneOf` names {it}, which has no `Director`; its zones are not manned");
    }
    if let Some(it) = zones.iter().next() {
        warn_once!("{it} has a `ZoneOf` and no `Zone`");
    }
}

/// A Director's objective ends when the squad no longer has one.
pub(crate) fn release_the_undirected(
    mut squads: Query<(Entity, &StableId, &mut Mission, Option<&SquadOf>)>,
    directors: Query<(), (With<Director>, EvenDisabled)>,
    mut ledger: ResMut<OrderLog<Objective>>,
) {
    for (squad, &id, mut mission, base) in &mut squads {
        if mission.issuer() == Some(Issuer::Director)
            && base.is_none_or(|base| !directors.contains(base.0))
        {
            mission
                .slot
                .end((id, squad), Outcome::Replaced, &mut ledger);
        }
    }
}
