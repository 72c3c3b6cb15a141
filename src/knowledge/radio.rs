//! An NPC's radio, and the jammers that cut it off.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Contacts, contacts::AllClear};
use crate::actor::{Awake, Coasting, Pose};
use crate::perception::Subject;
use crate::settings::settings;
use crate::sim::{Axes, Hierarchy, Shared, Tick, parallel};

settings! {
    /// Cuts off the NPCs around this entity's transform: they neither report nor are told anything,
    /// and drop off their Commander's roster until they leave.
    #[derive(Component)]
    #[reflect(Component)]
    #[type_path = "bevy_ai_director::knowledge::calls"]
    #[require(Transform)]
    pub struct Jammer {
        /// How far it reaches, in metres.
        radius: f32 = 10.0, [0, 100_000, "m"];
    }
}

impl Jammer {
    /// A jammer that reaches `radius` metres.
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }
}

/// An NPC's line to its Commander. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::knowledge::calls"]
pub struct Radio {
    /// `None` while it has nothing to say.
    pub(crate) call: Option<Shared<Call>>,
    pub(crate) jammed: bool,
}

/// What an NPC has yet to tell its Commander.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    pub unreported: SmallVec<[Subject; 1]>,
    pub all_clear: Option<Shared<AllClear>>,
    /// `None` until it gets to speak.
    pub ends: Option<Tick>,
}

impl Radio {
    /// When the call that it is making will be through. Stop it before then and nobody learns.
    pub fn call_ends(&self) -> Option<Tick> {
        self.call.as_ref()?.ends
    }

    /// Whether it is within reach of a [`Jammer`].
    pub fn is_jammed(&self) -> bool {
        self.jammed
    }

    pub(super) fn note(&mut self, subject: Subject) {
        // An NPC with nobody to call would otherwise collect every subject of its life.
        const MOST: usize = 16;
        let call = self.call.get_or_insert_default();
        if !call.unreported.contains(&subject) {
            if call.unreported.len() == MOST {
                call.unreported.remove(0);
            }
            call.unreported.push(subject);
        }
    }

    pub(super) fn start_call_again(&mut self) {
        self.end_call_at(None);
    }

    pub(crate) fn end_call_at(&mut self, tick: Option<Tick>) {
        if let Some(call) = &mut self.call {
            call.ends = tick;
        }
    }

    /// Clears the NPC's contacts around a place where it found nobody, and calls that in.
    pub(crate) fn found_nobody(
        &mut self,
        contacts: &mut Contacts,
        (position, radius): (Vec3, f32),
        since: Tick,
        axes: &Axes,
    ) {
        let empty = AllClear {
            position,
            radius,
            tick: since,
        };
        contacts.clear(empty, axes);
        self.call.get_or_insert_default().all_clear = Some(empty.into());
    }
}

pub(crate) fn jam(
    jammers: Query<(Entity, &Jammer)>,
    transforms: Hierarchy,
    mut radios: Query<(&Pose, &mut Radio, &Coasting), Awake>,
    axes: Res<Axes>,
) {
    let areas = jammers.iter().filter_map(|(entity, jammer)| {
        let placed = transforms.placement(entity)?;
        Some((axes.point(placed.translation()), jammer.radius))
    });
    let areas: Vec<_> = areas.collect();
    parallel::for_each_cheap(&mut radios, |(pose, mut radio, coasting)| {
        if coasting.0 {
            return;
        }
        let inside = |at| {
            areas
                .iter()
                .any(|(middle, radius)| middle.distance(at) < *radius)
        };
        let jammed = !areas.is_empty() && pose.at.is_some_and(inside);
        if radio.jammed != jammed {
            radio.jammed = jammed;
        }
    });
}
