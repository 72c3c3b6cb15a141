//! Prints a line for each public item in a file of rustdoc's JSON.
//!
//! The traits of a type get a line each, without their methods.

use std::collections::BTreeSet;

/// Traits that are a detail of the compiler or of Bevy's derives.
const UNLISTED: &[&str] = &[
    "Freeze",
    "Unpin",
    "UnsafeUnpin",
    "UnwindSafe",
    "RefUnwindSafe",
    "StructuralPartialEq",
    "PartialReflect",
    "FromReflect",
    "GetTypeRegistration",
    "TypePath",
    "Typed",
    "Struct",
    "TupleStruct",
    "Enum",
];

/// The name of the trait, if the line is an implementation of one.
fn implemented(line: &str) -> Option<&str> {
    let (path, _) = line.strip_prefix("impl")?.split_once(" for ")?;
    path.rsplit([':', ' ']).next()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args()
        .nth(1)
        .ok_or("name a file of rustdoc's JSON")?;
    let api = public_api::Builder::from_rustdoc_json(file)
        .omit_blanket_impls(true)
        .build()?;
    let of_traits = api
        .items()
        .filter(|item| implemented(&item.to_string()).is_some());
    let of_traits = BTreeSet::from_iter(of_traits.map(|item| item.id()));
    for item in api.items() {
        let line = item.to_string().replace("bevy_ai_director::", "");
        let is_method = item
            .parent_id()
            .is_some_and(|parent| of_traits.contains(&parent))
            && !line.starts_with("pub type");
        if !is_method && implemented(&line).is_none_or(|name| !UNLISTED.contains(&name)) {
            println!("{line}");
        }
    }
    Ok(())
}
