//! How far from where it belongs a guard goes to look into something.

use bevy::prelude::*;

use super::CommanderTuning;
use crate::actor::{Reason, Station};
use crate::sim::Axes;

/// The ground that a guard keeps to when it has no enemy to go after.
pub(crate) struct Leash<'a> {
    pub station: Option<&'a Station>,
    pub home: Vec3,
    pub sight_range: f32,
    pub axes: Axes,
}

impl Leash<'_> {
    /// The position nearest to `wanted` that it may go to for a reason.
    pub fn clamp(&self, wanted: Vec3, reason: &Reason, tuning: &CommanderTuning) -> Vec3 {
        let usual = match reason {
            Reason::HeardSomething | Reason::Glimpsed | Reason::Recurring => tuning.leash,
            Reason::HeardGunfire | Reason::SomethingAmiss => tuning.tactics.leash,
            _ => f32::INFINITY,
        };
        let metres = self
            .station
            .and_then(|station| station.leash)
            .unwrap_or(usual.max(self.sight_range));
        let stops = self.station.into_iter().flat_map(|station| &station.stops);
        let nearest = stops
            .map(|stop| stop.position)
            .min_by_key(|&at| self.axes.distance(at, wanted).to_bits());
        let anchor = nearest.unwrap_or(self.home);
        match self.axes.distance(anchor, wanted) {
            gap if gap > metres => anchor.lerp(wanted, metres / gap),
            _ => wanted,
        }
    }
}
