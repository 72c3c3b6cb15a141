//! Looking into a save's layers, and changing them behind a good checksum.

use ciborium::Value;

use crate::unpack::{field, inflated, parse};

/// Each section of the exact-resume part, by name.
pub fn sections(save: &[u8]) -> Vec<(Value, Value)> {
    let mut contents = parse(&inflated(save));
    let sections = field(field(&mut contents, "exact_resume"), "sections");
    sections.clone().into_map().unwrap()
}

/// Changes the value that some bytes hold.
pub fn edit_bytes(bytes: &mut Vec<u8>, edit: impl FnOnce(&mut Value)) {
    let mut value = parse(bytes);
    edit(&mut value);
    bytes.clear();
    ciborium::into_writer(&value, bytes).unwrap();
}

/// A save with other contents, and a header that fits them.
pub fn resealed(save: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut contents = inflated(save);
    edit_bytes(&mut contents, edit);
    let packed = miniz_oxide::deflate::compress_to_vec(&contents, 1);
    let numbers = [
        packed.len() as u64,
        contents.len() as u64,
        xxhash_rust::xxh3::xxh3_64(&packed),
    ];
    let numbers = numbers.map(u64::to_le_bytes).concat();
    [&save[..12], &numbers, &packed].concat()
}
