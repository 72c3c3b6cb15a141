//! Conversions between the runtime structs and their records in [`schema`](crate::save::schema).
//!
//! Each conversion lists every field of both types, so a new field does not compile until it has been given a
//! place in a record or listed as one that can be recomputed.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::schema::SavedEntity;
use crate::sim::{EntityMap, Shared, StableId};

/// A runtime value that has a record.
pub(crate) trait Recorded {
    type Record;

    fn record(&self) -> Self::Record;
    fn restore(record: Self::Record) -> Self;
}

/// Like `Recorded`, for a value that refers to entities.
pub(crate) trait RecordedWithEntities {
    type Record;

    fn record(&self, names: &mut EntityNames) -> Self::Record;
    fn restore(record: Self::Record, entities: &EntityMap) -> Self;
}

/// Turns a world's entities into [`SavedEntity`]s, for one record.
pub(crate) struct EntityNames<'w> {
    world: &'w World,
    gone: BTreeMap<Entity, u32>,
}

impl<'w> EntityNames<'w> {
    pub fn new(world: &'w World) -> Self {
        let gone = BTreeMap::new();
        Self { world, gone }
    }

    pub fn name(&mut self, entity: Entity) -> SavedEntity {
        let next = self.gone.len() as u32;
        match self.world.get::<StableId>(entity) {
            Some(&id) => SavedEntity::Is(id),
            None => SavedEntity::Gone(*self.gone.entry(entity).or_insert(next)),
        }
    }
}

impl SavedEntity {
    /// Finds the entity. With no match, returns one whose index is so high that no world allocates it.
    pub(crate) fn find(self, entities: &EntityMap) -> Entity {
        let found = match self {
            Self::Is(id) => entities.entity(id),
            Self::Gone(number) => Entity::from_raw_u32(u32::MAX - 2 - number.min(1 << 30)),
        };
        found.unwrap_or(Entity::PLACEHOLDER)
    }
}

/// Implements `Recorded` for a struct. `a as b` renames a field in the record, and the fields after a
/// semicolon are not saved.
macro_rules! fields {
    ($runtime:ty => $record:ty { $($field:ident $(as $name:ident)?),* $(; $($left_out:ident),*)? }) => {
        impl $crate::save::convert::Recorded for $runtime {
            type Record = $record;

            fn record(&self) -> $record {
                type Record = $record;
                let Self { $($field,)* $($($left_out: _,)*)? } = self;
                $(let $field = $crate::save::convert::Recorded::record($field);)*
                Record { $($($name:)? $field),* }
            }

            fn restore(record: $record) -> Self {
                type Record = $record;
                let Record { $($($name:)? $field),* } = record;
                Self {
                    $($field: $crate::save::convert::Recorded::restore($field),)*
                    $($($left_out: Default::default(),)*)?
                }
            }
        }
    };
}

/// Implements `Recorded` for an enum, variant by variant.
macro_rules! variants {
    ($runtime:ty => $record:ty { $($variant:ident $(($($field:ident),*))?),* }) => {
        impl $crate::save::convert::Recorded for $runtime {
            type Record = $record;

            fn record(&self) -> $record {
                type Record = $record;
                match self {
                    $(Self::$variant $(($($field),*))? =>
                        Record::$variant $(($($crate::save::convert::Recorded::record($field)),*))?,)*
                }
            }

            fn restore(record: $record) -> Self {
                type Record = $record;
                match record {
                    $(Record::$variant $(($($field),*))? =>
                        Self::$variant $(($($crate::save::convert::Recorded::restore($field)),*))?,)*
                }
            }
        }
    };
}

/// Implements `Recorded` for a newtype, using the record of its one field.
macro_rules! newtype {
    ($runtime:ty => $record:ty) => {
        impl $crate::save::convert::Recorded for $runtime {
            type Record = $record;

            fn record(&self) -> $record {
                $crate::save::convert::Recorded::record(&self.0)
            }

            fn restore(record: $record) -> Self {
                Self($crate::save::convert::Recorded::restore(record))
            }
        }
    };
}

/// Implements `Recorded` for types that are their own record.
macro_rules! unchanged {
    ($($type:ty),* $(,)?) => {
        $(impl $crate::save::convert::Recorded for $type {
            type Record = Self;

            fn record(&self) -> Self {
                Clone::clone(self)
            }

            fn restore(record: Self) -> Self {
                record
            }
        })*
    };
}

unchanged!(
    bool, u32, u64, f32, f64, [i16; 3], [i32; 3], String, Vec2, Vec3
);

impl<T: Recorded> Recorded for Option<T> {
    type Record = Option<T::Record>;

    fn record(&self) -> Self::Record {
        self.as_ref().map(T::record)
    }

    fn restore(record: Self::Record) -> Self {
        record.map(T::restore)
    }
}

impl<T: Recorded> Recorded for Shared<T> {
    type Record = T::Record;

    fn record(&self) -> T::Record {
        T::record(self)
    }

    fn restore(record: T::Record) -> Self {
        T::restore(record).into()
    }
}

macro_rules! collections {
    ($($runtime:ident => $record:ident $(where $bound:ident)?),*) => {
        $(impl<T: Recorded$(<Record: $bound> + $bound)?> Recorded for $runtime<T> {
            type Record = $record<T::Record>;

            fn record(&self) -> Self::Record {
                self.iter().map(T::record).collect()
            }

            fn restore(record: Self::Record) -> Self {
                record.into_iter().map(T::restore).collect()
            }
        })*
    };
}

type InlineVec<T> = smallvec::SmallVec<[T; 1]>;

collections!(Vec => Vec, InlineVec => Vec, BTreeSet => BTreeSet where Ord);

impl<K: Recorded<Record: Ord> + Ord, V: Recorded> Recorded for BTreeMap<K, V> {
    type Record = BTreeMap<K::Record, V::Record>;

    fn record(&self) -> Self::Record {
        let entry = |(key, value): (&K, &V)| (key.record(), value.record());
        self.iter().map(entry).collect()
    }

    fn restore(record: Self::Record) -> Self {
        record.into_iter().map(<(K, V)>::restore).collect()
    }
}

macro_rules! tuples {
    ($(($($item:ident.$index:tt),*)),*) => {
        $(impl<$($item: Recorded),*> Recorded for ($($item,)*) {
            type Record = ($($item::Record,)*);

            fn record(&self) -> Self::Record {
                ($(self.$index.record(),)*)
            }

            fn restore(record: Self::Record) -> Self {
                ($($item::restore(record.$index),)*)
            }
        })*
    };
}

mod brain;
mod campaign;
mod knowledge;
mod messages;
mod orders;
mod pacing;
mod policies;
mod run;
mod spawning;
mod stealth;

tuples!((A.0, B.1), (A.0, B.1, C.2));
