//! A list that mostly has one item, which then lies in its NPC's row and costs no read from the heap.
//!
//! A field of this type needs `#[serde(with = "few")]`.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) type Few<T> = smallvec::SmallVec<[T; 1]>;

pub(crate) fn serialize<T: Serialize, S: Serializer>(
    items: &Few<T>,
    output: S,
) -> Result<S::Ok, S::Error> {
    items[..].serialize(output)
}

pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<Few<T>, D::Error> {
    Vec::deserialize(input).map(Few::from_iter)
}
