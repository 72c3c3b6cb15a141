//! Reports: what a witness tells the guard that it has run to.

use bevy::prelude::*;

use crate::actor::AlertLevel;
use crate::behaviour::{Reported, state::Cause};
use crate::knowledge::{Contact, KnowledgeTuning, Network};
use crate::perception::{Percept, Source, Subject};
use crate::settings::Live;
use crate::sim::{Axes, Clock, StableId, StableIds};

/// A witness, the guard that it has got to, and what it saw.
pub(in crate::behaviour) type Testimony = (StableId, StableId, Cause);

impl Cause {
    /// What a witness has to tell: its contact, or else that something happened about there.
    pub(in crate::behaviour) fn testimony(
        &self,
        witness: (StableId, Entity),
        told: (&Axes, &Clock, &KnowledgeTuning),
    ) -> Contact {
        /// How far out that may be, in metres.
        const VAGUENESS: f32 = 5.0;
        let (axes, clock, tuning) = told;
        self.contact.clone().unwrap_or_else(|| {
            let percept = Percept {
                alarm: AlertLevel::Alert,
                radius: VAGUENESS,
                ..Percept::new(
                    witness.1,
                    Subject::Unknown,
                    Source::Report,
                    axes.point(self.position),
                )
            };
            Contact::sensed(percept, witness.0, axes, clock, tuning)
        })
    }
}

/// Tells each guard the cause of its witness's reaction, and whatever else that witness knows that is alarming.
pub(in crate::behaviour) fn deliver_reports(
    In(testimonies): In<Vec<Testimony>>,
    (mut network, ids): (Network, Res<StableIds>),
    (axes, clock, tuning): (Res<Axes>, Res<Clock>, Res<Live<KnowledgeTuning>>),
    mut reports: MessageWriter<Reported>,
) {
    for (id, guard, cause) in testimonies {
        let Some((witness, guard)) = ids.entity(id).zip(ids.entity(guard)) else {
            continue;
        };
        let others = network.known_to(witness).iter();
        let mut told = Vec::from_iter(others.filter(|it| it.alarm >= AlertLevel::Alert).cloned());
        told.push(cause.testimony((id, witness), (&axes, &clock, &tuning)));
        for mut contact in told {
            contact.source = Source::Report;
            network.hand_over(guard, contact);
        }
        reports.write(Reported { witness, guard });
    }
    network.announce();
}
