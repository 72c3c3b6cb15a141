//! Converting awareness, contacts, calls and losses.

use bevy::prelude::*;

use super::Recorded;
use crate::knowledge::{
    Contact, Contacts, Loss, Losses, Nerves, Radio,
    calls::Call,
    contacts::AllClear,
    wariness::{Attacked, Wariness},
};
use crate::perception::{Awareness, Incoming, Meter, Source, Subject, sight::Familiar};
use crate::save::schema;
use crate::sim::StableId;

unchanged!(Source, Subject);

newtype!(Awareness => Vec<schema::Meter>);
fields!(Meter => schema::Meter { target, level, in_sight, noticed, seen });
newtype!(Incoming => Option<Vec2>);

fields!(Contacts => schema::Contacts { known, news });
fields!(Contact => schema::Contact {
    subject, source, position, velocity, confidence, radius, alarm, tick, expires, witness,
    condition, tags, is_recurring
});
fields!(Nerves => schema::AlertDecay { cools, wariness });
fields!(Wariness => schema::Wariness { earlier, latest, span, scene, attack, is_down });
fields!(Attacked => schema::Attacked { by, bearing, guess, tick, began });
fields!(Radio => schema::Radio { call, jammed });
fields!(Call => schema::Call { unreported, all_clear, ends });
fields!(AllClear => schema::AllClear { position, radius, tick });
newtype!(Losses => Vec<schema::Loss>);
fields!(Loss => schema::Loss { who, position, tick, condition });

impl Recorded for Familiar {
    type Record = Vec<StableId>;

    fn record(&self) -> Self::Record {
        self.all().to_vec()
    }

    fn restore(record: Self::Record) -> Self {
        Self((!record.is_empty()).then(|| record.into()))
    }
}
