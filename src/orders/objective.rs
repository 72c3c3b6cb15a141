//! Objectives: what a squad can be told to achieve.

use std::fmt;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Reason;
use crate::sim::Axes;

/// The five kinds of [`Objective`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ObjectiveKind {
    /// Hurry to a fight and join it. It is done once the squad is there and the fighting has stopped.
    Reinforce,
    /// Stay in the area, and fight only from there. It is never done.
    Hold,
    /// Break off and go to the area. It is done on arrival.
    Withdraw,
    /// Take a look at the place. It is done when the squad has looked.
    Investigate,
    /// Search the whole area. It is done when the squad has searched it.
    Sweep,
}

impl fmt::Display for ObjectiveKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// What one squad is to achieve. Who goes, and how, is up to its Commander.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Objective {
    /// What to do.
    pub kind: ObjectiveKind,
    /// The middle of the area.
    pub position: Vec3,
    /// The radius of the area, in metres.
    pub radius: f32,
    /// How many members it needs. With `None` the Commander decides.
    pub units: Option<u32>,
    /// Seconds after which it expires.
    pub lasts: Option<f32>,
    /// Why it was given.
    pub reason: Reason,
}

impl Objective {
    /// An objective for the 8 m around a position.
    pub fn new(kind: ObjectiveKind, position: Vec3) -> Self {
        Self {
            kind,
            position,
            radius: 8.0,
            units: None,
            lasts: None,
            reason: Reason::Unstated,
        }
    }

    /// Sets the radius of the area, in metres.
    pub fn within(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Says how many members it needs.
    pub fn with_units(self, units: u32) -> Self {
        let units = Some(units);
        Self { units, ..self }
    }

    /// Makes it expire after this many seconds.
    pub fn lasting(self, seconds: f32) -> Self {
        let lasts = Some(seconds);
        Self { lasts, ..self }
    }

    /// Says why it is given.
    pub fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// Why the objective is invalid for any squad, if it is.
    pub(crate) fn fault(&self, axes: &Axes) -> Option<&'static str> {
        let is_invalid = |seconds: f32| seconds.is_nan() || seconds < 0.0;
        if !axes.point(self.position).is_usable() {
            Some("its position is not a number, or is over 100 km out")
        } else if !(0.0..f32::INFINITY).contains(&self.radius) {
            Some("its radius is negative or not a number")
        } else if self.lasts.is_some_and(is_invalid) {
            Some("its duration is negative or not a number")
        } else {
            (self.units == Some(0)).then_some("it asks for no units")
        }
    }
}
