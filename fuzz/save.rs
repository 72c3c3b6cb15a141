//! A real save with some of its bytes changed, and its checksum made good again.

#![no_main]

use std::cell::RefCell;

use bevy_ai_director::{
    sandbox::{BotKind, Headless, Scenario, Start},
    save::{Snapshot, state_hash},
};
use ciborium::Value;
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};

const HEADER: usize = 36;

thread_local! {
    static FIGHT: RefCell<(Headless, Vec<u8>, Value)> = {
        let scenario = Scenario::from_ron(include_bytes!("../assets/scenarios/arena.ron")).unwrap();
        let mut game = Headless::new(Start::new(scenario, 1).played_by(BotKind::Average), Default::default());
        game.run_for(20.0);
        let save = Snapshot::take(game.world()).unwrap().to_bytes();
        let contents = ciborium::from_reader(&decompress_to_vec(&save[HEADER..]).unwrap()[..]).unwrap();
        RefCell::new((game, save, contents))
    };
}

/// Each edit is a part of the state, an offset in that, and a byte to put there.
fn edited(mut contents: Value, edits: &[u8]) -> Vec<u8> {
    let fields = contents.as_map_mut().unwrap();
    let parts = fields
        .iter_mut()
        .find(|it| it.0.as_text() == Some("parts"))
        .unwrap()
        .1
        .as_map_mut()
        .unwrap();
    for &[part, low, high, byte] in edits.as_chunks().0 {
        let index = usize::from(part) % parts.len();
        let bytes = parts[index].1.as_bytes_mut().unwrap();
        let offset = usize::from(u16::from_le_bytes([low, high])) % bytes.len();
        bytes[offset] = byte;
    }
    let mut bytes = Vec::new();
    ciborium::into_writer(&contents, &mut bytes).unwrap();
    bytes
}

fn sealed(like: &[u8], contents: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec(contents, 0);
    let numbers = [
        packed.len() as u64,
        contents.len() as u64,
        xxhash_rust::xxh3::xxh3_64(&packed),
    ];
    [
        &like[..12],
        numbers.map(u64::to_le_bytes).as_flattened(),
        &packed,
    ]
    .concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    FIGHT.with_borrow_mut(|(game, save, contents)| {
        _ = Snapshot::from_bytes(input);
        _ = Snapshot::from_bytes(&sealed(save, input));
        let snapshot =
            Snapshot::from_bytes(&sealed(save, &edited(contents.clone(), input))).unwrap();
        let before = state_hash(game.world());
        match snapshot.restore(game.world_mut()) {
            Ok(_) => game.run_for(0.15),
            Err(_) => assert_eq!(state_hash(game.world()), before),
        }
    });
});
