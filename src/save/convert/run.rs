//! Save conversions for axes, and each actor's pose, home and level of detail.

use super::Recorded;
use crate::actor::{AlertLevel, Condition, Detail, DetailHints, Home, Pose, Reason, WaveNumber};
use crate::save::schema::{file, run};
use crate::sim::{Axes, Point, StableId, Tick};
use crate::space::Tags;

unchanged!(StableId, Tick, Tags);
unchanged!(AlertLevel, Condition, Detail, Reason, WaveNumber);

fields!(Point => file::Point { ground, height });
fields!(Pose => run::Pose { at, velocity, facing });
fields!(DetailHints => run::DetailHints { casts_shadows, can_be_damaged });

impl Recorded for Axes {
    type Record = file::Axes;

    fn record(&self) -> file::Axes {
        file::Axes {
            plane: self.plane(),
            units_per_metre: self.units_per_metre(),
        }
    }

    fn restore(record: file::Axes) -> Self {
        Self::new(record.plane, record.units_per_metre)
    }
}

impl Recorded for Home {
    type Record = Option<run::Home>;

    fn record(&self) -> Self::Record {
        self.0.map(|(position, facing)| run::Home {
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
