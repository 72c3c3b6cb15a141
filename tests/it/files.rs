//! Reading levels, tuning, NPC types and scenarios, and refusing bad ones with the cause.

use bevy_ai_director::{sandbox::Scenario, sim::FileError};

use crate::harness::*;

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@T\nG..\n";

#[track_caller]
pub fn assert_refused<T>(result: Result<T, FileError>, words: &[&str]) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_map_reads_the_same_however_it_was_saved() {
    let grid = TileGrid::from_map(MAP.as_bytes()).unwrap();
    let blocked = [(0, 0), (1, 0), (2, 0), (0, 1), (3, 1)].map(|cell| grid.is_blocked(cell.into()));
    assert_eq!(blocked, [false, true, true, false, true]);
    let windows = format!("\u{feff}{}\r\n", MAP.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [windows.as_bytes(), &utf16] {
        assert_eq!(TileGrid::from_map(file).as_ref(), Ok(&grid));
    }
}

#[test]
fn a_bad_map_is_refused_with_the_place_and_the_cause() {
    let read = |from: &str, to: &str| TileGrid::from_map(MAP.replace(from, to).as_bytes());
    assert_refused(read("G..", "G?."), &["line 6, column 2", "'?'"]);
    assert_refused(read("G..", "G."), &["line 6", "needs 3"]);
    assert_refused(read("height 2", "height 3"), &["3 rows", "there are 2"]);
    assert_refused(read("width 3", "width 99999999"), &["line 3", "4096"]);
    assert_refused(TileGrid::from_map(&[0x89, 0x50, 0, 0]), &["UTF-8"]);
}

#[test]
fn a_tuning_file_changes_only_what_it_names() {
    let file = b"(pacing: (personality: (predator: (fire_rate: 2))))";
    let wanted = edited::<Tuning>(|tuning| tuning.pacing.personality.predator.fire_rate = 2.0);
    assert_eq!(Tuning::default().overlaid(file), Ok(wanted));
    assert_eq!(Tuning::default().check(), Ok(()));
}

#[test]
fn a_bad_tuning_file_is_refused_with_the_line_the_field_and_the_range() {
    let read = |file: &str| Tuning::default().overlaid(file.as_bytes());
    assert_refused(
        read("(\nknowledge: (call_time: -1))"),
        &["line 2", "call_time", "from 0 to 60"],
    );
    assert_refused(
        read("(knowledge: (cal_time: 1))"),
        &["cal_time", "call_time"],
    );
    assert_refused(read("(version: 2, later: true)"), &["version 2"]);
}

#[test]
fn npc_types_are_added_from_a_file_and_checked() {
    let read = |file: &str| NpcTypes::default().overlaid(file.as_bytes());
    let types = read(r#"(types: {"ogre": (health: 400, figure: (radius: 0.9))})"#).unwrap();
    assert_eq!(
        types
            .get("ogre")
            .map(|ogre| (ogre.health, ogre.figure.radius)),
        Some((400.0, 0.9))
    );
    assert!(types.get("guard").is_some());
    assert_refused(
        read(r#"(types: {"ogre": (attacks: [(range: 0)])})"#),
        &["ogre.attacks.0.range"],
    );
}

#[test]
fn a_scenario_that_does_not_fit_together_is_refused() {
    let read = |file: &str| Scenario::from_ron(file.as_bytes());
    assert_refused(
        read(r#"(loners: [(kind: "gard", at: (1, 1))])"#),
        &["gard", "guard"],
    );
    assert_refused(
        read(r#"(ground: ["@@", ".."], start: (0.5, 1.5))"#),
        &["start", "wall"],
    );
    assert_refused(read("(props: [(at: (1, 1))])"), &["prop", "radius"]);
    assert_refused(read("(player: (speed: -1))"), &["player.speed"]);
}

/// A text as editors save it. Lines that begin with `//` are comments in every format.
fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    let wide =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        marked.into(),
        windows.into(),
        text.replace('\n', "\r").into(),
        text.replace(": ", ":\t")
            .replace("width ", "width\t")
            .into(),
        text.replace('\n', " \t\n").into(),
        format!("// Заметка 📝\n\n{text}\n\n// The end").into(),
        text.trim_end().into(),
        text.replace(".0", "").replace(")\n)", "),\n)").into(),
    ]
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    fn same<T: std::fmt::Debug, E: std::fmt::Debug>(
        text: &str,
        read: impl Fn(&[u8]) -> Result<T, E>,
    ) {
        let wanted = format!("{:?}", read(text.as_bytes()).unwrap());
        for (index, file) in as_people_save(text).iter().enumerate() {
            assert_eq!(
                format!("{:?}", read(file).unwrap()),
                wanted,
                "form {index} of {text}"
            );
        }
    }
    same(MAP, TileGrid::from_map);
    same("(\nknowledge: (call_time: 2.0)\n)\n", |file| {
        Tuning::default().overlaid(file)
    });
    same(
        "(\ntypes: {\"守衛\": (health: 7.0), \"fox\": (health: 9.0)}\n)\n",
        |file| NpcTypes::default().overlaid(file),
    );
    same(
        "(\ncues: [(when: On(\"тревога\"), action: Place(kind: \"守衛\", radius: 2.0))]\n)\n",
        SpawnPlan::from_ron,
    );
    same(
        "(\nbriefing: \"مرحبا\",\nstart: (3.0, 4.0)\n)\n",
        Scenario::from_ron,
    );
    let lab = bevy_ai_director::lab::Lab::new(bevy_ai_director::sandbox::Sandbox);
    same(
        "(\nsequence: [(name: \"試験\", seconds: 1.0, metrics: [\"shots\"], both: (heat: 2.0))]\n)\n",
        |file| {
            lab.sequence(&bevy_ai_director::lab::Experiments::from_ron(file).unwrap())
                .map(|table| table.rows)
        },
    );
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let deep = format!("(types: {{\"a\": (tags: {}", "[".repeat(1_000_000));
    assert_refused(NpcTypes::default().overlaid(deep.as_bytes()), &["line 1"]);
    assert_refused(
        Scenario::from_ron(format!("(tuning: {}", "(".repeat(1_000_000)).as_bytes()),
        &["line 1"],
    );
    assert_refused(Tuning::default().overlaid(&vec![b' '; 5 << 20]), &["4 MiB"]);
    assert_refused(TileGrid::from_map(&vec![0; 129 << 20]), &["128 MiB"]);
    assert_refused(
        NpcTypes::default().overlaid(br#"(types: {"a": (), "a": ()})"#),
        &["\"a\" is there twice"],
    );
}
