//! Resolves the names in markers: an NPC's squad and station, a squad's or a zone's base, and a base's link.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    actors::Placement,
    faults::Unmatched,
    markers::{AiBase, AiNpc, AiRoute, AiSquad, AiStop, AiZone, name_or},
    names::{NameScope, Names, Scopes},
    shape::AiShape,
    stations::{StationMarkers, facing_in, join, stops_along},
};
use crate::actor::{LinkOf, MemberOf, SquadOf, Station, Stop};
use crate::commander::Turf;
use crate::settings::check;
use crate::sim::{Axes, Hierarchy};
use crate::space::ZoneOf;

/// What a marker last resolved to. It is written again only if that changes, so what the game has set since stays.
#[derive(Component)]
pub(super) struct Resolved<C: Component>(C);

fn write<C: Component + Clone + PartialEq>(
    now: Option<C>,
    last: Option<&Resolved<C>>,
    mut entity: EntityCommands,
) {
    if let Some(now) = now.filter(|now| last.is_none_or(|last| last.0 != *now)) {
        entity.try_insert((now.clone(), Resolved(now)));
    }
}

#[derive(QueryData)]
pub(super) struct NpcMarker {
    entity: Entity,
    marker: &'static AiNpc,
    placement: &'static Placement,
    parent: Option<&'static ChildOf>,
    shape: Option<&'static AiShape>,
    squad: Option<&'static Resolved<MemberOf>>,
    station: Option<&'static Resolved<Station>>,
}

#[derive(QueryData)]
pub(super) struct SquadMarker {
    entity: Entity,
    marker: &'static AiSquad,
    name: Option<&'static Name>,
    base: Option<&'static Resolved<SquadOf>>,
    turf: Option<&'static Resolved<Turf>>,
}

type BaseMarker = (
    Entity,
    &'static AiBase,
    Option<&'static Name>,
    Option<&'static Resolved<LinkOf>>,
);
type ZoneMarker = (Entity, &'static AiZone, Option<&'static Resolved<ZoneOf>>);

type IsEdited = Or<(
    Changed<AiNpc>,
    Added<Placement>,
    Changed<AiSquad>,
    Changed<AiBase>,
    Changed<AiZone>,
    Changed<AiStop>,
    Changed<AiRoute>,
    Changed<AiShape>,
)>;
type HasMoved = (
    Or<(With<AiStop>, With<AiRoute>, With<AiSquad>, With<NameScope>)>,
    Changed<Transform>,
);

#[derive(SystemParam)]
pub(super) struct Edits<'w, 's> {
    edited: Query<'w, 's, (), IsEdited>,
    moved: Query<'w, 's, (), HasMoved>,
    removed: (
        RemovedComponents<'w, 's, AiStop>,
        RemovedComponents<'w, 's, AiSquad>,
        RemovedComponents<'w, 's, AiBase>,
    ),
}

impl Edits<'_, '_> {
    fn any(&mut self) -> bool {
        let (stops, squads, bases) = &mut self.removed;
        let removed = stops.read().count() + squads.read().count() + bases.read().count();
        removed > 0 || !self.edited.is_empty() || !self.moved.is_empty()
    }
}

#[derive(SystemParam)]
pub(super) struct Resolver<'w, 's> {
    scopes: Scopes<'w, 's>,
    unmatched: ResMut<'w, Unmatched>,
    commands: Commands<'w, 's>,
}

impl Resolver<'_, '_> {
    /// Relates an entity to the one that a field of its marker names.
    fn relate<C: Component + Clone + PartialEq>(
        &mut self,
        (entity, field, name): (Entity, &'static str, &str),
        names: &Names<Entity>,
        (relation, last): (impl Fn(Entity) -> C, Option<&Resolved<C>>),
    ) {
        let found = match names.one(name, self.scopes.of(entity)) {
            _ if name.trim().is_empty() => Ok(None),
            Ok(&other) if other == entity => Err(format!("its `{field}` is itself")),
            Ok(&other) => Ok(Some(relation(other))),
            // What it named has been unloaded, which is no mistake.
            Err(_) if last.is_some() => Ok(None),
            Err(cause) => Err(cause),
        };
        let found = self.unmatched.check((entity, field), found).flatten();
        write(found, last, self.commands.entity(entity));
    }
}

pub(super) fn resolve_references(
    mut edits: Edits,
    (npcs, squads): (Query<NpcMarker>, Query<SquadMarker>),
    (bases, zones): (Query<BaseMarker>, Query<ZoneMarker>),
    (stations, hierarchy, axes): (StationMarkers, Hierarchy, Res<Axes>),
    mut resolver: Resolver,
) {
    if !edits.any() {
        return;
    }
    let (mut squad_names, mut base_names) = (Names::new("squad"), Names::new("base"));
    for (base, marker, name, _) in &bases {
        base_names.add(name_or(&marker.name, name), resolver.scopes.of(base), base);
    }
    for (base, marker, _, last) in &bases {
        resolver.relate((base, "link", &marker.link), &base_names, (LinkOf, last));
    }
    for (zone, marker, last) in &zones {
        resolver.relate((zone, "base", &marker.base), &base_names, (ZoneOf, last));
        let has_base = Some(()).filter(|()| !marker.base.trim().is_empty());
        resolver.unmatched.check(
            (zone, "has base"),
            has_base.ok_or("it names no base".into()),
        );
    }
    for squad in &squads {
        let (entity, marker) = (squad.entity, squad.marker);
        squad_names.add(
            name_or(&marker.name, squad.name),
            resolver.scopes.of(entity),
            entity,
        );
        resolver.relate(
            (entity, "base", &marker.base),
            &base_names,
            (SquadOf, squad.base),
        );
        if (marker.radius, marker.free_patrols, marker.radio_check) != (0.0, 0, 0.0) {
            let ground = (marker.radius != 0.0)
                .then(|| Turf::new(hierarchy.space(entity).translation(), marker.radius));
            let turf = (ground
                .unwrap_or_default()
                .with_free_patrols(marker.free_patrols))
            .with_radio_check(marker.radio_check);
            let turf = check(&turf)
                .map(|()| turf)
                .map_err(|fault| fault.to_string());
            let turf = resolver.unmatched.check((entity, "radius"), turf);
            write(turf, squad.turf, resolver.commands.entity(entity));
        }
    }
    let stations = stations.by_name(&hierarchy, &resolver.scopes, &axes);
    for npc in &npcs {
        let (entity, name) = (npc.entity, npc.marker.station.trim());
        resolver.relate(
            (entity, "squad", &npc.marker.squad),
            &squad_names,
            (MemberOf, npc.squad),
        );
        let station = match stations.all(name, resolver.scopes.of(entity)) {
            _ if name.is_empty() => Ok(npc.own_station(&hierarchy, &axes)),
            Ok(legs) => join(name, legs).map(Some),
            Err(_) if npc.station.is_some() => Ok(None),
            Err(cause) => Err(cause),
        };
        let station = resolver
            .unmatched
            .check((entity, "station"), station)
            .flatten();
        write(station, npc.station, resolver.commands.entity(entity));
    }
}

impl NpcMarkerItem<'_, '_> {
    /// A loop along a line of its own, or a sentry's post. Both start where it was placed.
    fn own_station(&self, hierarchy: &Hierarchy, axes: &Axes) -> Option<Station> {
        let outer = self.parent.map_or(default(), |parent| {
            hierarchy.space(parent.parent()).affine()
        });
        let placed = outer * self.placement.transform.compute_affine();
        let mut start = Stop::at(placed.translation.into());
        match self.shape {
            Some(line @ AiShape::Line(_)) => Some(Station::route(
                [vec![start], stops_along(line, placed, axes)].concat(),
            )),
            _ => {
                start.pause.facing = facing_in(placed, self.placement.facing, axes);
                self.marker.sentry.then(|| Station::route([start]))
            }
        }
    }
}
