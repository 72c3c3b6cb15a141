//! `tune`.

use std::{fs, num::NonZeroUsize};

use bevy_ai_director::lab::{Experiments, Tuned, Wish};

use super::Formula;
use crate::harness::*;

const FIELDS: &str = r#"fields: [("knobs.fire_rate", 0.3, 3), ("knobs.enemy_health", 0.3, 3), "knowledge.call_time"]"#;

/// Met by a fire rate of 2 and an enemy health of 0.5.
const TARGETS: &str = r#"targets: [
    (bot: "novice", metric: "damage", wanted: 200), (bot: "expert", metric: "damage", wanted: 20),
]"#;

fn wish(fields: &str) -> Wish {
    Wish::from_ron(format!("(seconds: 0, runs: 800, seeds: 2, {fields})").as_bytes()).unwrap()
}

pub fn feasible() -> Wish {
    wish(&format!("{TARGETS}, {FIELDS}"))
}

fn tuned(wish: &Wish) -> Tuned {
    Formula::default().lab().tune(wish).unwrap()
}

#[test]
fn it_finds_the_tuning_and_says_which_fields_mattered() {
    let found = tuned(&feasible());
    assert!(found.passed && found.loss_before > 20.0, "{found:?}");
    let knobs = Knobs::default().overlaid(found.file.as_bytes()).unwrap();
    assert_near(knobs.fire_rate, 2.0, 0.2);
    assert_near(knobs.enemy_health, 0.5, 0.08);
    for row in &found.fields {
        let is_needed = row.field.starts_with("knobs");
        assert_eq!((row.mattered, row.from != row.to), (is_needed, is_needed));
    }
    let lab = Formula::default().lab().threads(NonZeroUsize::MIN);
    assert_eq!(lab.tune(&feasible()).unwrap(), found);
}

#[test]
fn a_tuning_file_is_a_variant_and_a_bad_one_is_refused_before_any_run() {
    let folder = tempfile::tempdir().unwrap();
    let [file, tuning] = ["compare.ron", "tuned.ron"].map(|name| folder.path().join(name));
    let text = r#"(compare: [(seconds: 0, seeds: 4, variant: "tuned.ron", metrics: ["damage"])])"#;
    fs::write(&file, text).unwrap();
    let game = Formula::default();
    let compare = |text: &str| {
        fs::write(&tuning, text).unwrap();
        game.lab().compare(&Experiments::load(&file).unwrap())
    };
    let fault = compare("(knobs: (fire_rat: 2))").unwrap_err().to_string();
    assert!(
        fault.contains("tuned.ron") && fault.contains("fire_rat"),
        "{fault}"
    );
    assert_eq!(game.played(), 0);
    let row = &compare("(knobs: (fire_rate: 2))").unwrap().rows[0];
    assert!(row.baseline > Some(0.0), "{row:?}");
    assert_eq!(row.variant, row.baseline.map(|it| it * 2.0));
}

#[test]
fn a_wish_that_is_met_already_changes_nothing() {
    let found = tuned(&wish(&format!(
        r#"limits: [(metric: "damage", at_most: 500)], {FIELDS}"#
    )));
    assert!(
        found.passed && found.file == "(\n    version: 1,\n)\n",
        "{found:?}"
    );
}

#[test]
fn it_comes_nearer_than_random_search_with_as_many_runs() {
    let random = tuned(&wish(&format!("{TARGETS}, {FIELDS}, method: random")));
    let guided = tuned(&feasible());
    assert!(guided.loss < random.loss, "{guided:?} {random:?}");
    assert!(guided.runs.abs_diff(random.runs) < 20);
}

#[test]
fn more_seeds_to_confirm_on_are_played_by_the_result_alone() {
    let runs = |seeds: u32| tuned(&wish(&format!("{TARGETS}, {FIELDS}, confirm: {seeds}"))).runs;
    let bots = 2;
    assert_eq!(runs(130) - runs(100), 30 * bots);
}

#[test]
fn a_limit_holds_where_a_target_leaves_room() {
    let found = tuned(&wish(&format!(
        r#"targets: [(metric: "damage", wanted: 200)], limits: [(bot: "expert", metric: "damage", at_most: 18)], {FIELDS}"#
    )));
    assert!(found.passed, "{found:?}");
    assert!(found.limits[0].before > Some(18.0) && found.limits[0].got <= Some(18.0));
}

#[test]
fn a_wish_out_of_reach_is_not_met_and_names_the_field_that_ran_out() {
    let found = tuned(&wish(&format!(
        r#"targets: [(metric: "damage", wanted: 900)], {FIELDS}"#
    )));
    let reason = found.targets[0].reason.as_deref().unwrap();
    assert!(!found.passed && !found.targets[0].met);
    assert!(
        reason.contains("out of reach") && reason.contains("knobs.fire_rate at 3.0"),
        "{reason}"
    );
}

#[test]
fn a_bad_wish_is_refused_with_its_cause_before_the_search() {
    let target = r#"targets: [(metric: "damage", wanted: 200)]"#;
    let limit = r#"limits: [(metric: "damage", at_most: 50)]"#;
    for (text, cause) in [
        (FIELDS.to_owned(), "wishes for nothing"),
        (target.to_owned(), "nothing may move"),
        (
            format!("{target}, {FIELDS}, both: (panics: true)"),
            "it panicked",
        ),
        (format!("{target}, {limit}, {FIELDS}"), "at most 50"),
        (
            format!(r#"{target}, fields: ["knobs.fire"]"#),
            "\"fire_rate\"",
        ),
        (format!(r#"{target}, fields: ["pacing"]"#), "is a group"),
        (
            format!(r#"{target}, fields: [("knobs.fire_rate", -1, 2)]"#),
            "can only be from",
        ),
        (
            format!(r#"targets: [(metric: "harm", wanted: 1)], {FIELDS}"#),
            "\"damage\"",
        ),
        (
            format!(r#"targets: [(bot: "ace", metric: "damage", wanted: 1)], {FIELDS}"#),
            "ace",
        ),
    ] {
        let game = Formula::default();
        let fault = game.lab().tune(&wish(&text)).unwrap_err().to_string();
        assert!(fault.contains(cause), "{fault}");
        assert!(game.played() < 40, "{fault}");
    }
}

#[test]
fn the_file_that_it_starts_from_keeps_its_comments_and_other_settings() {
    let folder = tempfile::tempdir().unwrap();
    let [mine, path] = ["mine.ron", "wish.ron"].map(|name| folder.path().join(name));
    let start = "// mine\n(knobs: (fire_rate: 0.5), knowledge: (spread: 1)) // kept";
    fs::write(mine, start).unwrap();
    let text = format!(r#"(from: "mine.ron", seconds: 0, runs: 800, {TARGETS}, {FIELDS})"#);
    fs::write(&path, text).unwrap();
    let found = tuned(&Wish::load(path).unwrap());
    assert!(found.passed && found.file.starts_with("// mine") && found.file.contains("// kept"));
    assert_near(found.targets[0].before.unwrap() as f32, 50.0, 3.0);
    let tuning = Tuning::default().overlaid(found.file.as_bytes()).unwrap();
    assert_eq!(tuning.knowledge.spread, 1.0);
}
