//! Guard posts, patrol routes and gaze sweeps that a designer sets for one NPC.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;
use crate::sim::Axes;

/// An NPC's own guard post or patrol route, with or without a Commander. The NPC still leaves to investigate
/// and fight, and returns afterwards.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{actor::{Scan, Station, Stop}, prelude::*};
/// # let mut world = World::new();
/// let door = Station::post(Vec3::new(4.0, 0.0, 9.0), Dir3::X);
/// world.spawn((Brain::default(), door.with_leash(8.0), Scan::new(90.0, 10.0)));
///
/// let wall = Station::back_and_forth([
///     Stop::at(Vec3::ZERO).waiting(4.0).facing(Dir3::NEG_Z),
///     Stop::at(Vec3::X * 12.0).waiting(0.0),
///     Stop::at(Vec3::X * 30.0).waiting(6.0).scanning(120.0),
/// ]);
/// world.spawn((Brain::default(), wall));
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct Station {
    /// A single stop is a guard post. Several are patrolled in order, in a loop.
    pub stops: Vec<Stop>,
    /// Maximum metres from the nearest stop, except to pursue an attacker or a seen enemy. `None` uses the tuning.
    pub leash: Option<f32>,
}

impl Station {
    /// A place to stand, facing one way.
    pub fn post(position: Vec3, facing: Dir3) -> Self {
        Self::route([Stop::at(position).facing(facing)])
    }

    /// A looping patrol. The guard joins at the nearest stop, or at the next stop if already between the two.
    pub fn route(stops: impl IntoIterator<Item = impl Into<Stop>>) -> Self {
        Self {
            stops: stops.into_iter().map(Into::into).collect(),
            leash: None,
        }
    }

    /// A route that is walked to its end, and back by the same stops.
    pub fn back_and_forth(stops: impl IntoIterator<Item = impl Into<Stop>>) -> Self {
        let mut station = Self::route(stops);
        let inner = station.stops.get(1..station.stops.len().saturating_sub(1));
        let back = Vec::from_iter(inner.into_iter().flatten().rev().copied());
        station.stops.extend(back);
        station
    }

    /// Sets how many metres from its nearest stop the NPC may go to investigate.
    pub fn with_leash(self, metres: f32) -> Self {
        let leash = Some(metres);
        Self { leash, ..self }
    }

    /// Whether the station is valid. If it is not, the reason is logged.
    pub(crate) fn is_usable(&self, axes: &Axes) -> bool {
        let is_a_place = |stop: &Stop| axes.point(stop.position).is_usable();
        let is_invalid = |metres: f32| metres.is_nan() || metres < 0.0;
        let fault = if self.stops.is_empty() {
            "it has no stops"
        } else if !self.stops.iter().all(is_a_place) {
            "a position is not a number, or is over 100 km out"
        } else if !self.stops.iter().all(|stop| stop.pause.is_usable()) {
            "a wait or a scan is negative or not a number"
        } else if self.leash.is_some_and(is_invalid) {
            "its leash is negative or not a number"
        } else {
            return true;
        };
        error_once!("a `Station` is ignored: {fault}");
        false
    }
}

/// One stop of a patrol.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stop {
    /// Where it is.
    pub position: Vec3,
    /// What is done there.
    pub pause: Pause,
}

/// What a patrol does at a [`Stop`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pause {
    /// Seconds to wait. `None` uses the tuning's `patrol_pause`.
    pub wait: Option<f32>,
    /// The direction to face. With `None` the NPC keeps the facing that it arrived with.
    pub facing: Option<Dir3>,
    /// The full width of the arc that the NPC scans once while it waits, in degrees.
    pub scan: f32,
}

impl Pause {
    pub(crate) fn is_usable(&self) -> bool {
        let is_a_length = |length: f32| (0.0..f32::INFINITY).contains(&length);
        self.wait.is_none_or(is_a_length) && is_a_length(self.scan)
    }
}

impl Stop {
    /// A stop with the usual pause.
    pub fn at(position: Vec3) -> Self {
        let pause = default();
        Self { position, pause }
    }

    /// Sets the seconds to wait there.
    pub fn waiting(mut self, seconds: f32) -> Self {
        self.pause.wait = Some(seconds);
        self
    }

    /// Sets the way to face there.
    pub fn facing(mut self, direction: Dir3) -> Self {
        self.pause.facing = Some(direction);
        self
    }

    /// Sets the degrees to look over while waiting there.
    pub fn scanning(mut self, degrees: f32) -> Self {
        self.pause.scan = degrees;
        self
    }
}

impl From<Vec3> for Stop {
    fn from(position: Vec3) -> Self {
        Self::at(position)
    }
}

type Phase = Option<f32>;

settings! {
    /// How a camera, or a guard at a post, sweeps its gaze to each side of the way that it faces.
    ///
    /// A camera in a squad that has none sweeps by the default.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Scan {
        /// The whole width of the sweep, in degrees. At 0 it looks one way.
        arc: f32 = 80.0, [0, 360, "°"];
        /// Seconds for one sweep there and back. It rests at each end for a sixth of that.
        period: f32 = 12.0, [0.5, 3600, "s"];
        /// The share of a sweep that is behind it when the run begins. With `None` each NPC has its own.
        phase: Phase = None;
    }
}

impl Scan {
    /// A sweep over so many degrees, there and back in so many seconds.
    pub fn new(degrees: f32, seconds: f32) -> Self {
        Self {
            arc: degrees,
            period: seconds,
            phase: None,
        }
    }

    /// The gaze offset in radians from the middle of `arc` degrees, at the fraction `share` of one sweep.
    pub(crate) fn angle(arc: f32, share: f32) -> f32 {
        let triangle = 1.0 - ((share + 0.25).rem_euclid(1.0) * 4.0 - 2.0).abs();
        (triangle * 1.5).clamp(-1.0, 1.0) * arc.to_radians() / 2.0
    }
}
