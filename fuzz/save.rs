//! A kept save of any version with some of its values changed, and its checksum made good again. It
//! is migrated, restored, and played for a moment.
#![no_main]

use std::cell::RefCell;

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_ai_director::{prelude::*, save::state_hash};
use ciborium::Value;
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};

const HEADER: usize = 36;

struct Scene {
    app: App,
    /// The mark and the version.
    start: &'static [u8],
    contents: Value,
}

fn scene(file: &'static [u8], plugin: DirectorPlugin) -> Scene {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .update();
    let contents = decompress_to_vec(&file[HEADER..]).unwrap();
    Scene {
        app,
        start: &file[..12],
        contents: ciborium::from_reader(&contents[..]).unwrap(),
    }
}

macro_rules! scenes {
    ($($name:literal: $plugin:expr),*) => {
        vec![$(
            scene(include_bytes!(concat!("../tests/saves/version_1/", $name, ".save")), $plugin),
            scene(include_bytes!(concat!("../tests/saves/version_2/", $name, ".save")), $plugin),
        )*]
    };
}

thread_local! {
    static SCENES: RefCell<Vec<Scene>> = RefCell::new(scenes!(
        "base": DirectorPlugin::xy(),
        "floors": DirectorPlugin::default(),
        "specialists": DirectorPlugin::xy().units_per_metre(32.0),
        "waves": DirectorPlugin::xy()
    ));
}

fn encoded(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

fn awkward(choice: u8) -> Value {
    let floats = [0.0, -1.0, 1e-40, 1e9, -3e38, f64::INFINITY, f64::NAN];
    let integers = [0, 1, 1 << 31, u32::MAX.into(), 1 << 62, u64::MAX];
    let others = [Value::Null, Value::Array(Vec::new()), "".into()];
    let floats = floats.into_iter().map(Value::from);
    let all = floats.chain(integers.map(Value::from)).chain(others);
    all.cycle().nth(choice.into()).unwrap()
}

/// Goes down into a value, a byte of the input for each level, and changes what is there.
fn edit(value: &mut Value, input: &mut impl Iterator<Item = u8>) -> Option<()> {
    let choice = input.next()?;
    let index = |length: usize| usize::from(choice).checked_rem(length);
    match value {
        _ if choice == 255 => *value = awkward(input.next()?),
        Value::Map(entries) => match (choice, index(entries.len())) {
            (254, _) => _ = entries.remove(usize::from(input.next()?).checked_rem(entries.len())?),
            (253, at) => edit(&mut entries[at?].0, input)?,
            (_, at) => edit(&mut entries[at?].1, input)?,
        },
        Value::Array(items) => match (choice, index(items.len())) {
            (254, _) => _ = items.pop(),
            (253, _) => items.push(items.first()?.clone()),
            (_, at) => edit(&mut items[at?], input)?,
        },
        Value::Bytes(bytes) => match ciborium::from_reader::<Value, _>(&bytes[..]) {
            Ok(mut inner) if choice < 224 && encoded(&inner) == *bytes => {
                edit(&mut inner, input)?;
                *bytes = encoded(&inner);
            }
            _ => {
                let at = usize::from(u16::from_le_bytes([input.next()?, input.next()?]));
                let at = at.checked_rem(bytes.len())?;
                bytes[at] = input.next()?;
            }
        },
        Value::Bool(flag) => *flag = !*flag,
        Value::Float(_) => *value = awkward(choice % 7),
        Value::Integer(_) if choice < 128 => *value = choice.into(),
        Value::Integer(_) => *value = awkward(7 + choice % 6),
        _ => *value = awkward(choice),
    }
    Some(())
}

fn sealed(start: &[u8], contents: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec(contents, 0);
    let numbers = [
        packed.len() as u64,
        contents.len() as u64,
        xxhash_rust::xxh3::xxh3_64(&packed),
    ];
    [start, numbers.map(u64::to_le_bytes).as_flattened(), &packed].concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    SCENES.with_borrow_mut(|scenes| {
        let mut choices = input.iter().copied();
        let first = choices.next().unwrap_or(0);
        // A few play for long enough that every Commander decides.
        let ticks = if first >= 240 { 70 } else { 6 };
        let index = usize::from(first) % scenes.len();
        let Scene {
            app,
            start,
            contents,
        } = &mut scenes[index];
        _ = Snapshot::from_bytes(input);
        _ = Snapshot::from_bytes(&sealed(start, input));
        let mut contents = contents.clone();
        for _ in 0..4 {
            edit(&mut contents, &mut choices);
        }
        let Ok(snapshot) = Snapshot::from_bytes(&sealed(start, &encoded(&contents))) else {
            return;
        };
        let before = state_hash(app.world());
        if snapshot.rebuild_actors(app.world_mut()).is_err() {
            assert!(snapshot.restore(app.world_mut()).is_err());
            return assert_eq!(state_hash(app.world()), before);
        }
        snapshot.restore(app.world_mut()).unwrap();
        (0..ticks).for_each(|_| app.update());
    });
});
