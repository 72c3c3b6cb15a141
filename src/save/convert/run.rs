//! Converting axes, and what the AI keeps about any actor.

use super::Recorded;
use crate::actor::{AlertLevel, Condition, Detail, DetailHints, Home, Pose, Reason, WaveNumber};
use crate::save::schema;
use crate::sim::{Axes, Point, StableId, Tick};
use crate::space::Tags;

unchanged!(StableId, Tick, Tags);
unchanged!(AlertLevel, Condition, Detail, Reason, WaveNumber);

fields!(Point => schema::Point { ground, height });
fields!(Pose => schema::Pose { at, velocity, facing });
fields!(DetailHints => schema::DetailHints { casts_shadows, can_be_damaged });

impl Recorded for Axes {
    type Record = schema::Axes;

    fn record(&self) -> schema::Axes {
        schema::Axes {
            plane: self.plane(),
            units_per_metre: self.units_per_metre(),
        }
    }

    fn restore(record: schema::Axes) -> Self {
        Self::new(record.plane, record.units_per_metre)
    }
}

impl Recorded for Home {
    type Record = Option<schema::Home>;

    fn record(&self) -> Self::Record {
        self.0.map(|(position, facing)| schema::Home {
            position,
            facing,
            is_given: !self.1,
        })
    }

    fn restore(record: Self::Record) -> Self {
        record.map_or(Self::default(), |home| {
            Self(Some((home.position, home.facing)), !home.is_given)
        })
    }
}
