//! Save conversions for awareness, contacts, calls and losses.

use bevy::prelude::*;

use super::Recorded;
use crate::actor::status::awareness::{Awareness, Meter};
use crate::knowledge::{
    AlertDecay, Contact, Contacts, Loss, Losses, Radio,
    contacts::AllClear,
    radio::Call,
    wariness::{Attacked, Wariness},
};
use crate::perception::{IncomingShot, Source, Subject, senses::SeenObjects};
use crate::save::schema::knowledge;
use crate::sim::StableId;

unchanged!(Source, Subject);

newtype!(Awareness => Vec<knowledge::Meter>);
fields!(Meter => knowledge::Meter { target, level, in_sight, noticed, seen });
newtype!(IncomingShot => Option<Vec2>);

fields!(Contacts => knowledge::Contacts { known, news });
fields!(Contact => knowledge::Contact {
    subject, source, position, velocity, confidence, radius, alarm, tick, expires, witness,
    condition, tags, is_recurring, guise
});
fields!(AlertDecay => knowledge::AlertDecay { cools, wariness });
fields!(Wariness => knowledge::Wariness { earlier, latest, span, scene, attack, is_down });
fields!(Attacked => knowledge::Attacked { by, bearing, guess, tick, began });
fields!(Radio => knowledge::Radio { call, jammed });
fields!(Call => knowledge::Call { unreported, all_clear, ends });
fields!(AllClear => knowledge::AllClear { position, radius, tick });
newtype!(Losses => Vec<knowledge::Loss>);
fields!(Loss => knowledge::Loss { who, position, tick, condition });

impl Recorded for SeenObjects {
    type Record = Vec<StableId>;

    fn record(&self) -> Self::Record {
        self.all().to_vec()
    }

    fn restore(record: Self::Record) -> Self {
        Self((!record.is_empty()).then(|| record.into()))
    }
}
