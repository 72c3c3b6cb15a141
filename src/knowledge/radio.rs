//! An NPC's radio, and the jammers that cut it off.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Contacts, contacts::AllClear};
use crate::actor::{DueList, Pose};
use crate::perception::Subject;
use crate::settings::settings;
use crate::sim::{Axes, Hierarchy, Point, Shared, Tick};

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

/// An NPC's radio link to its Commander. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::knowledge::calls"]
pub struct Radio {
    /// `None` while there is nothing to report.
    pub(crate) call: Option<Shared<Call>>,
    pub(crate) jammed: bool,
}

/// The cap on queued subjects. Without it, the queue of an NPC with nobody to call would grow without limit.
const MAX_UNREPORTED: usize = 16;

/// What an NPC has yet to tell its Commander.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    pub unreported: SmallVec<[Subject; 1]>,
    pub all_clear: Option<Shared<AllClear>>,
    /// `None` until the call starts.
    pub ends: Option<Tick>,
}

impl Radio {
    /// When the call in progress will finish. If the NPC is stopped before then, its report is not delivered.
    pub fn call_ends(&self) -> Option<Tick> {
        self.call.as_ref()?.ends
    }

    /// Whether it is within reach of a [`Jammer`].
    pub fn is_jammed(&self) -> bool {
        self.jammed
    }

    pub(super) fn queue_report(&mut self, subject: Subject) {
        let call = self.call.get_or_insert_default();
        if !call.unreported.contains(&subject) {
            if call.unreported.len() == MAX_UNREPORTED {
                call.unreported.remove(0);
            }
            call.unreported.push(subject);
        }
    }

    pub(super) fn start_call_again(&mut self) {
        self.end_call_at(None);
    }

    pub(super) fn end_call_at(&mut self, tick: Option<Tick>) {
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
    mut radios: Query<(&Pose, &mut Radio)>,
    (due, axes): (Res<DueList>, Res<Axes>),
) {
    let areas = jammers.iter().filter_map(|(entity, jammer)| {
        let placed = transforms.placement(entity)?;
        Some((axes.point(placed.translation()), jammer.radius))
    });
    let areas: Vec<_> = areas.collect();
    due.for_each(&mut radios, |(pose, mut radio)| {
        let covers = |&(middle, radius): &(Point, f32)| {
            pose.at.is_some_and(|at| middle.distance(at) < radius)
        };
        let jammed = areas.iter().any(covers);
        if radio.jammed != jammed {
            radio.jammed = jammed;
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::StableId;

    #[test]
    fn a_call_holds_each_subject_once_and_drops_the_oldest_when_full() {
        let enemy = |id| Subject::Actor(StableId::chosen(id));
        let mut radio = Radio::default();
        for id in (1..=20).chain([20, 10]) {
            radio.queue_report(enemy(id));
        }
        let newest = Vec::from_iter((5..=20).map(enemy));
        assert_eq!(radio.call.unwrap().unreported[..], newest);
    }
}
