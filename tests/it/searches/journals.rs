//! Journals: resuming, and shards.

use std::fs;

use bevy_ai_director::lab::Experiments;

use super::{Formula, tune::feasible};

fn comparison(seconds: u32) -> Experiments {
    let text = format!(
        r#"(compare: [(seconds: {seconds}, seeds: 20, metrics: ["damage"], variant: (bot: expert))])"#
    );
    Experiments::from_ron(text.as_bytes()).unwrap()
}

#[test]
fn a_search_that_was_killed_goes_on_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let whole = Formula::default().lab().tune(&feasible()).unwrap();

    let lab = Formula::default().lab().journal(&path).unwrap();
    let stopper = lab.stopper();
    let lab = lab.on_progress(move |progress| {
        if progress.done == 500 {
            stopper.stop();
        }
    });
    assert!(lab.tune(&feasible()).unwrap().interrupted);
    drop(lab);
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 7]).unwrap();

    let game = Formula::default();
    let resumed = game.lab().journal(&path).unwrap().tune(&feasible());
    assert_eq!(resumed.unwrap(), whole);
    assert!(game.played() < whole.runs - 490, "{}", game.played());
}

#[test]
fn shards_merge_to_what_one_machine_gives() {
    let folder = tempfile::tempdir().unwrap();
    let (file, merger) = (comparison(0), Formula::default());
    let mut merged = merger.lab();
    for number in 1..=3 {
        let (game, path) = (Formula::default(), folder.path().join(number.to_string()));
        let shard = game.lab().shard(number, 3).unwrap().journal(&path);
        shard.unwrap().compare(&file).unwrap();
        assert!((12..=14).contains(&game.played()));
        merged = merged.merging(&path).unwrap();
    }
    let whole = Formula::default().lab().compare(&file).unwrap();
    assert_eq!(merged.compare(&file).unwrap().rows, whole.rows);
    assert_eq!(merger.played(), 6, "each side of each shard is checked");
    merged.compare(&comparison(1)).unwrap();
    assert_eq!(merger.played(), 46, "another experiment shares no run");
}

#[test]
fn the_journal_of_a_game_that_has_changed_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let lab = Formula::default().lab().journal(&path).unwrap();
    lab.compare(&comparison(0)).unwrap();
    drop(lab);
    let patched = Formula {
        patch: 0.1,
        ..Formula::default()
    };
    let lab = patched.lab().journal(&path).unwrap();
    let results = lab.compare(&comparison(0)).unwrap();
    assert!(!results.passed() && results.rows.iter().all(|row| row.pairs == 0));
    assert!(format!("{results:?}").contains("the game has changed"));
}

#[test]
fn a_file_that_is_no_journal_is_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    fs::write(&path, "my notes").unwrap();
    assert!(Formula::default().lab().journal(&path).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "my notes");
}
