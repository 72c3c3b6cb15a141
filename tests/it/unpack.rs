//! Decodes a save by its documented format, independently of the crate's reader.

use bevy::{
    prelude::*,
    reflect::{TypeRegistration, serde::TypedReflectSerializer},
};
use bevy_ai_director::save::Snapshot;
use ciborium::Value;

const HEADER: usize = 36;
/// The types in the exact-resume part that can be reflected. Its encoding does not say what is a number.
const REFLECTED: [&str; 9] = [
    "SteeringState",
    "Glide",
    "Route",
    "Motion",
    "OrderProgress",
    "DesiredMotion",
    "ApproachVariation",
    "Players",
    "PathRequests",
];
/// Its other sections that hold numbers, which are searched for the bytes of a NaN.
const PACKED: [&str; 3] = ["level", "navmesh", "path_work"];

pub fn parse(bytes: &[u8]) -> Value {
    ciborium::from_reader(bytes).unwrap()
}

/// The value under a name in a map.
pub fn field<'a>(map: &'a mut Value, name: &str) -> &'a mut Value {
    let mut fields = map.as_map_mut().unwrap().iter_mut();
    let found = fields.find(|(key, _)| key.as_text() == Some(name));
    &mut found.unwrap_or_else(|| panic!("it has no {name}")).1
}

/// Each record, by name.
pub fn records(save: &[u8]) -> Vec<(String, Value)> {
    let records = field(&mut parse(&inflated(save)), "records").clone();
    let records = records.into_map().unwrap().into_iter();
    records
        .map(|(name, bytes)| (name.into_text().unwrap(), parse(bytes.as_bytes().unwrap())))
        .collect()
}

pub fn inflated(save: &[u8]) -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(&save[HEADER..]).unwrap()
}

/// The names of the parts of the state that hold a NaN.
pub fn state_with_nan(world: &World) -> Vec<String> {
    fn has_nan(value: &Value) -> bool {
        match value {
            Value::Float(number) => number.is_nan(),
            Value::Array(items) => items.iter().any(has_nan),
            Value::Map(fields) => fields.iter().any(|(_, field)| has_nan(field)),
            _ => false,
        }
    }
    let save = Snapshot::take(world).unwrap().to_bytes();
    let mut all = records(&save);
    let registry = world.resource::<AppTypeRegistry>().read();
    for name in REFLECTED {
        let mut kinds = registry.iter_with_data::<ReflectComponent>();
        let has_name =
            |kind: &TypeRegistration| kind.type_info().type_path_table().short_path() == name;
        let (_, component) = kinds.find(|(kind, _)| has_name(kind)).unwrap();
        for own in world
            .iter_entities()
            .filter_map(|entity| component.reflect(entity))
        {
            let own = TypedReflectSerializer::new(own.as_partial_reflect(), &registry);
            all.push((name.to_owned(), Value::serialized(&own).unwrap()));
        }
    }
    all.retain(|(_, value)| has_nan(value));
    let mut contents = parse(&inflated(&save));
    let sections = field(field(&mut contents, "exact_resume"), "sections");
    let packed = PACKED.into_iter().filter(|name| {
        let mut words = field(sections, name).as_bytes().unwrap().windows(4);
        words.any(|word| matches!(word, [0, 0, 0xC0, 0x7F | 0xFF]))
    });
    let found = all.into_iter().map(|(name, _)| name);
    found.chain(packed.map(str::to_owned)).collect()
}
