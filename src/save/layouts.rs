//! Golden tests: a serialized layout does not change without its version number, and no state goes unsaved.

use std::{collections::BTreeSet, fs, path::Path};

use bevy::prelude::*;

use super::{
    exact::REVISION,
    records::RECORDS,
    schema::{self, file},
};
use crate::plugin::DirectorPlugin;
use crate::sim::{RunState, SaveSection, state::layout::SerializedLayout};

fn state() -> RunState {
    let mut app = App::new();
    app.add_plugins(DirectorPlugin::default());
    app.world().resource::<RunState>().clone()
}

fn layouts(sections: &[SaveSection]) -> impl Iterator<Item = (&'static str, SerializedLayout)> {
    let layout = |section: &SaveSection| (section.name, (section.layout)());
    sections.iter().map(layout)
}

/// `KEEP_LAYOUT=1` writes the golden file for a new version or revision. It never overwrites an existing file.
#[track_caller]
fn assert_matches_golden(
    file: &str,
    layouts: impl Iterator<Item = (&'static str, SerializedLayout)>,
    remedy: &str,
) {
    let mut definitions = BTreeSet::new();
    let roots = layouts.map(|(name, root)| format!("{name}: {}", root.describe(&mut definitions)));
    let mut lines = Vec::from_iter(BTreeSet::from_iter(roots));
    lines.extend(definitions);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saves");
    let path = path.join(file);
    if !path.exists() && std::env::var_os("KEEP_LAYOUT").is_some() {
        fs::write(&path, lines.join("\n") + "\n").unwrap();
    }
    let golden = fs::read_to_string(&path)
        .unwrap_or_else(|_| panic!("{file} is missing; KEEP_LAYOUT=1 writes it"));
    let golden = BTreeSet::from_iter(golden.lines());
    let now = BTreeSet::from_iter(lines.iter().map(String::as_str));
    let (gone, new) = (golden.difference(&now), now.difference(&golden));
    assert!(golden == now, "{remedy}\nwas {gone:#?}\nis {new:#?}");
}

#[test]
fn the_exact_resume_part_has_the_layout_of_its_revision() {
    assert_matches_golden(
        &format!("exact_resume_{REVISION}.txt"),
        layouts(&state().exact),
        "the exact-resume part has changed: raise `REVISION`, and delete the last one's file",
    );
}

#[test]
fn the_records_have_the_layout_of_their_version() {
    let [commander, director] = crate::integrations::model::saved_layouts();
    let others = [
        ("(the file)", SerializedLayout::of::<file::Contents>()),
        ("(a model's Commander)", commander),
        ("(a model's Director)", director),
    ];
    assert_matches_golden(
        &format!("version_{}/layout.txt", schema::VERSION),
        layouts(&RECORDS).chain(others),
        "a record has changed: raise `VERSION`, and add a step to `migrate`",
    );
}

#[test]
fn all_state_that_a_reset_clears_is_in_a_save_under_a_name_of_its_own() {
    let state = state();
    let sections = || RECORDS.iter().chain(&state.exact);
    let is_unsaved = |name: &&&str| sections().all(|section| section.covers != **name);
    let unsaved = Vec::from_iter(state.declared.iter().filter(is_unsaved));
    assert!(unsaved.is_empty(), "{unsaved:?}");
    let names = BTreeSet::from_iter(sections().map(|section| section.name));
    assert_eq!(names.len(), sections().count());
}
