//! Save conversions for messages that the AI has yet to read.

use bevy::prelude::*;

use super::{EntityNames, RecordedWithEntities};
use crate::actor::{Crime, Fired, Hurt, Noise, Split};
use crate::brain::{DriveAttack, EndCrossing, Impulse};
use crate::knowledge::{Forget, Tip};
use crate::save::schema::{self, SavedEntity};
use crate::sim::EntityMap;

impl RecordedWithEntities for Entity {
    type Record = SavedEntity;

    fn record(&self, names: &mut EntityNames) -> SavedEntity {
        names.name(*self)
    }

    fn restore(record: SavedEntity, entities: &EntityMap) -> Self {
        record.find(entities)
    }
}

impl RecordedWithEntities for Option<Entity> {
    type Record = Option<SavedEntity>;

    fn record(&self, names: &mut EntityNames) -> Self::Record {
        self.map(|entity| names.name(entity))
    }

    fn restore(record: Self::Record, entities: &EntityMap) -> Self {
        record.map(|entity| entity.find(entities))
    }
}

/// Implements `RecordedWithEntities` for a message. List a struct's entity fields, then `;` and its other fields;
/// or list an enum's variants, each of which holds one entity.
macro_rules! message {
    ($name:ident { $($entity:ident),*; $($field:ident),* }) => {
        impl RecordedWithEntities for $name {
            type Record = schema::$name;

            fn record(&self, _names: &mut EntityNames) -> schema::$name {
                let Self { $($entity,)* $($field,)* } = Clone::clone(self);
                schema::$name { $($entity: $entity.record(_names),)* $($field,)* }
            }

            fn restore(record: schema::$name, _entities: &EntityMap) -> Self {
                let schema::$name { $($entity,)* $($field,)* } = record;
                Self { $($entity: RecordedWithEntities::restore($entity, _entities),)* $($field,)* }
            }
        }
    };
    ($name:ident: $($variant:ident)|*) => {
        impl RecordedWithEntities for $name {
            type Record = schema::$name;

            fn record(&self, names: &mut EntityNames) -> schema::$name {
                match *self {
                    $(Self::$variant(npc) => schema::$name::$variant(names.name(npc)),)*
                }
            }

            fn restore(record: schema::$name, entities: &EntityMap) -> Self {
                match record {
                    $(schema::$name::$variant(npc) => Self::$variant(npc.find(entities)),)*
                }
            }
        }
    };
}

message!(Noise { maker; position, range, kind, tags, thrown_from });
message!(Hurt { target, attacker; amount, direction });
message!(Fired { shooter; });
message!(Crime { culprit; });
message!(Split { ; kind, count, position, wave });
message!(Tip { to; subject, position, radius, alarm, tags, read });
message!(Forget { who; subject });
message!(Impulse { npc; velocity });
message!(DriveAttack: Advance | Cancel);
message!(EndCrossing: Done | Failed);
