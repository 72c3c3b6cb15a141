//! Builds an NPC's `Station` from the stops or the line that it names.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::{
    ids::{Identity, key_of},
    markers::{AiFacing, AiRoute, AiStop, name_or, name_or_original},
    names::{Names, Scopes},
    shape::AiShape,
};
use crate::actor::{Station, Stop};
use crate::sim::{Axes, Hierarchy};

/// One stop, or all the stops of a line.
pub(super) struct Leg<'a> {
    order: u32,
    key: &'a str,
    stops: Vec<Stop>,
    /// The way to face, if this is the only stop.
    facing: Option<Dir3>,
    back_and_forth: bool,
}

type StopData = (
    Entity,
    &'static AiStop,
    Option<&'static AiFacing>,
    Identity<'static>,
);
type RouteData = (
    Entity,
    &'static AiRoute,
    &'static AiShape,
    Identity<'static>,
);

#[derive(SystemParam)]
pub(super) struct StationMarkers<'w, 's> {
    stops: Query<'w, 's, StopData>,
    routes: Query<'w, 's, RouteData>,
}

/// A marker's own direction along the ground, in the world.
pub(super) fn facing_in(placed: Affine3A, own: Dir3, axes: &Axes) -> Option<Dir3> {
    Dir3::new(axes.lift(axes.flatten(placed.transform_vector3(*own)))).ok()
}

/// The corners of a shape, as stops.
pub(super) fn stops_along(shape: &AiShape, placed: Affine3A, axes: &Axes) -> Vec<Stop> {
    let points = shape.points(axes).into_iter();
    points
        .map(|at| Stop::at(placed.transform_point3(at)))
        .collect()
}

impl StationMarkers<'_, '_> {
    pub fn by_name(&self, hierarchy: &Hierarchy, scopes: &Scopes, axes: &Axes) -> Names<Leg<'_>> {
        let mut names = Names::new("post or route");
        for (entity, marker, facing, identity) in &self.stops {
            let placed = hierarchy.space(entity).affine();
            let facing = facing_in(
                placed,
                facing.map_or(axes.forward(), |facing| facing.0),
                axes,
            );
            let mut stop = Stop::at(placed.translation.into()).scanning(marker.scan);
            if marker.wait > 0.0 {
                (stop.pause.wait, stop.pause.facing) = (Some(marker.wait), facing);
            }
            let (name, copy) = name_or_original(&marker.station, identity.1);
            let leg = Leg {
                order: if marker.order == 0 {
                    copy
                } else {
                    marker.order
                },
                key: key_of(identity),
                stops: vec![stop],
                facing,
                back_and_forth: marker.back_and_forth,
            };
            names.add(name, scopes.of(entity), leg);
        }
        for (entity, marker, shape, identity) in &self.routes {
            let leg = Leg {
                order: 0,
                key: key_of(identity),
                stops: stops_along(shape, hierarchy.space(entity).affine(), axes),
                facing: None,
                back_and_forth: marker.back_and_forth,
            };
            names.add(name_or(&marker.name, identity.1), scopes.of(entity), leg);
        }
        names
    }
}

/// Joins the legs of the station with this name.
pub(super) fn join(name: &str, mut legs: Vec<&Leg>) -> Result<Station, String> {
    let start = |leg: &Leg| {
        leg.stops
            .first()
            .map(|stop| stop.position.to_array().map(f32::to_bits))
    };
    legs.sort_by_key(|leg| (leg.order, leg.key, start(leg)));
    let mut stops = Vec::from_iter(legs.iter().flat_map(|leg| leg.stops.iter().copied()));
    // Two stops are the same route in either order.
    if let Some(pair) = legs
        .windows(2)
        .find(|pair| pair[0].order == pair[1].order && stops.len() > 2)
    {
        return Err(format!(
            "two stops of its route {name:?} have the order {}",
            pair[0].order
        ));
    }
    if let ([post], [leg]) = (&mut stops[..], &legs[..]) {
        post.pause.facing = leg.facing;
    }
    Ok(match legs.iter().any(|leg| leg.back_and_forth) {
        true => Station::back_and_forth(stops),
        false => Station::route(stops),
    })
}
