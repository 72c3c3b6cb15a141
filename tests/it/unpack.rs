//! The insides of a save, read by the documented format and not by the crate.

use ciborium::Value;

const HEADER: usize = 36;

/// Each part of the state, by name.
pub fn parts(save: &[u8]) -> Vec<(String, Value)> {
    let parse = |bytes: &[u8]| ciborium::from_reader::<Value, _>(bytes).unwrap();
    let contents = parse(&inflated(save)).into_map().unwrap();
    let (_, parts) = contents
        .into_iter()
        .find(|it| it.0.as_text() == Some("parts"))
        .unwrap();
    let parts = parts.into_map().unwrap().into_iter();
    parts
        .map(|(name, bytes)| (name.into_text().unwrap(), parse(bytes.as_bytes().unwrap())))
        .collect()
}

pub fn inflated(save: &[u8]) -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(&save[HEADER..]).unwrap()
}

/// The names of the parts that hold a NaN.
pub fn parts_with_nan(save: &[u8]) -> Vec<String> {
    fn has_nan(value: &Value) -> bool {
        match value {
            Value::Float(number) => number.is_nan(),
            Value::Array(items) => items.iter().any(has_nan),
            Value::Map(fields) => fields.iter().any(|it| has_nan(&it.1)),
            _ => false,
        }
    }
    parts(save)
        .into_iter()
        .filter(|it| has_nan(&it.1))
        .map(|it| it.0)
        .collect()
}
