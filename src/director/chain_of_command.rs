//! Checks the chain of command: warns of miswired relationships, and ends orphaned objectives.

use bevy::prelude::*;

use super::Director;
use crate::actor::{LinkOf, Links, Members, SquadOf, Squads};
use crate::commander::Commander;
use crate::orders::{Issuer, Mission, Objective, OrderLog, Outcome};
use crate::sim::{EvenDisabled, StableId};
use crate::space::{Zone, ZoneOf, Zones};

type Lacking<'w, 's, Has, Needs> = Query<'w, 's, Entity, (With<Has>, Without<Needs>)>;

pub(crate) fn warn_of_broken_links(
    (squads, subordinates): (Lacking<Members, Commander>, Lacking<SquadOf, Commander>),
    (bases, linked, linking): (
        Lacking<Squads, Director>,
        Lacking<Links, Director>,
        Lacking<LinkOf, Director>,
    ),
    (owners, zones): (Lacking<Zones, Director>, Lacking<ZoneOf, Zone>),
) {
    if let Some(entity) = squads.iter().next() {
        warn_once!(
            "a `MemberOf` names {entity}, which has no `Commander`; its members use their fallback"
        );
    }
    if let Some(entity) = subordinates.iter().next() {
        warn_once!(
            "{entity} has a `SquadOf` and no `Commander`; an NPC joins a squad with `MemberOf`"
        );
    }
    if let Some(entity) = bases.iter().next() {
        warn_once!(
            "a `SquadOf` names {entity}, which has no `Director`; its squads are on their own"
        );
    }
    if let Some(entity) = linked.iter().chain(&linking).next() {
        warn_once!("{entity} is at one end of a `LinkOf`, and has no `Director`");
    }
    if let Some(entity) = owners.iter().next() {
        warn_once!("a `ZoneOf` names {entity}, which has no `Director`; its zones are not manned");
    }
    if let Some(entity) = zones.iter().next() {
        warn_once!("{entity} has a `ZoneOf` and no `Zone`");
    }
}

/// Ends an objective from a Director once the squad has no Director. It never visits a squad that has one.
pub(crate) fn end_orphaned_objectives(
    mut squads: Query<(&StableId, &mut Mission)>,
    lone_squads: Lacking<Mission, SquadOf>,
    headless_bases: Query<&Squads, (Without<Director>, EvenDisabled)>,
    mut log: ResMut<OrderLog<Objective>>,
) {
    let headless = headless_bases.iter().flat_map(Squads::iter);
    for squad in lone_squads.iter().chain(headless) {
        if let Ok((&id, mut mission)) = squads.get_mut(squad)
            && mission.issuer() == Some(Issuer::Director)
        {
            mission.slot.end((id, squad), Outcome::Replaced, &mut log);
        }
    }
}
