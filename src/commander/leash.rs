//! Leashing: limits how far from its station or its home a guard goes to investigate.

use bevy::prelude::*;

use super::CommanderTuning;
use crate::actor::{Reason, Station};
use crate::sim::Axes;

/// The area that a guard stays in unless it is chasing an enemy.
pub(crate) struct Leash<'a> {
    pub station: Option<&'a Station>,
    pub home: Vec3,
    pub sight_range: f32,
    pub axes: Axes,
}

impl Leash<'_> {
    /// Clamps `wanted` to the leash. Its length depends on `reason`, unless the station sets its own.
    pub fn clamp(&self, wanted: Vec3, reason: &Reason, tuning: &CommanderTuning) -> Vec3 {
        let usual = match reason {
            Reason::HeardSomething | Reason::Glimpsed | Reason::Recurring => tuning.leash,
            Reason::HeardGunfire | Reason::SomethingAmiss => tuning.tactics.leash,
            _ => f32::INFINITY,
        };
        let own = self.station.and_then(|station| station.leash);
        let metres = own.unwrap_or(usual.max(self.sight_range));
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How far a guard goes toward something 100 m from its home.
    fn furthest(station: Option<&Station>, reason: Reason) -> f32 {
        let leash = Leash {
            station,
            home: Vec3::ZERO,
            sight_range: 10.0,
            axes: default(),
        };
        leash.clamp(Vec3::X * 100.0, &reason, &default()).x.round()
    }

    #[test]
    fn the_leash_goes_by_the_reason_unless_the_station_has_its_own() {
        assert_eq!(furthest(None, Reason::HeardSomething), 20.0);
        assert_eq!(furthest(None, Reason::HeardGunfire), 70.0);
        assert_eq!(furthest(None, Reason::EnemySpotted), 100.0);
        let mut post = Station::post(Vec3::X * 50.0, Dir3::X);
        post.leash = Some(5.0);
        assert_eq!(furthest(Some(&post), Reason::HeardGunfire), 55.0);
    }
}
