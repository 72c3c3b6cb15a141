//! The workbench, worked by a pointer.

mod designer;

use std::{fs, path::Path, time::Duration};

use bevy::time::TimeUpdateStrategy;
use bevy_ai_director::{
    debug::{Layers, WorkbenchPlugin},
    lab::Wish,
    pacing::{IntensityCurve, Phase},
    sandbox::{BotKind, SandboxPlugin, Start},
    sim::Clock,
    spawning::{Composition, Telegraph, Wave},
};

use crate::harness::*;
use designer::Designer;

/// How far from a setting's name the right part of its slider is.
const SLIDER: f32 = 215.0;

fn plain() -> Designer {
    Designer::new(DirectorPlugin::xy(), default(), record::<Telegraph>)
}

fn saving_to(file: &Path) -> Designer {
    Designer::new(
        DirectorPlugin::xy(),
        WorkbenchPlugin::default().saving_to(file),
        |_| {},
    )
}

#[track_caller]
fn assert_shows(designer: &mut Designer, pieces: &[&str]) {
    let text = designer.read();
    assert!(
        pieces.iter().all(|piece| text.contains(piece)),
        "not all of {pieces:?} in {text}"
    );
}

#[test]
fn with_every_panel_and_layer_shown_the_run_has_the_same_hash() {
    let sandbox = |app: &mut App| _ = app.add_plugins(SandboxPlugin);
    let mut on = Designer::new(DirectorPlugin::xy(), default(), sandbox);
    let mut off = Game::extended(DirectorPlugin::xy(), sandbox);
    on.insert_resource(edited(|layers: &mut Layers| {
        [
            layers.sounds,
            layers.paths,
            layers.navmesh,
            layers.cover,
            layers.zones,
            layers.spawns,
        ] = [true; 6];
    }));
    for game in [&mut *on, &mut off] {
        game.insert_resource(Pacing::On);
        Start::new(shipped("arena"), 5)
            .played_by(BotKind::Average)
            .apply(game.world_mut());
        game.res_mut::<Spawner>()
            .send(Wave::new(6.0, Composition::of("grunt")));
    }
    for panel in ["Tune", "Watch", "Ask why", "Look back", "See"] {
        on.click(panel);
        for _ in 0..8 {
            on.run(0.5);
            off.run(0.5);
            on.read();
            assert_eq!(on.hash(), off.hash(), "{panel}");
        }
    }
    assert!(on.res::<Spawner>().spent() > 0.0);
}

#[test]
fn the_fire_rate_slider_makes_npcs_shoot_faster_and_is_kept_by_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let shots = |game: &mut Game| {
        game.of_type("guard", Vec3::ZERO, EAST);
        game.player(at(5.0, 0.0));
        game.run(15.0);
        game.log::<Shot>().len()
    };
    let mut designer = saving_to(&folder.path().join("ai/tuning.ron"));
    designer.click_beside("fire rate", SLIDER);
    designer.click("Save");
    let file_path = folder.path().to_str().unwrap().to_owned();
    let mut restarted = Game::extended(DirectorPlugin::xy(), |app| {
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin {
                file_path,
                ..default()
            },
        ))
        .finish();
    });
    restarted.insert_resource(DesignFiles::default().tuning("ai/tuning.ron"));
    restarted
        .until(5000.0, |game| {
            game.res::<Knobs>() == designer.res::<Knobs>()
        })
        .unwrap();
    let [usual, tuned, kept] = [&mut Game::new(), &mut designer, &mut restarted].map(shots);
    assert!(
        tuned * 2 > usual * 3 && kept * 2 > usual * 3,
        "{usual} {tuned} {kept}"
    );
    designer.click("reset");
    assert_eq!(*designer.res::<Knobs>(), default());
}

#[test]
fn a_save_writes_only_the_edits_and_keeps_the_designers_comments() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tuning.ron");
    for old in [
        "// mine (ours)\r\n(\r\n    knowledge: (call_time: 2 /* slow */, spread: 1), // kept\r\n)\r\n",
        "\u{feff}Tuning(knobs: (), knowledge: ( /* slow */ spread: 1)) // kept",
    ] {
        fs::write(&file, old).unwrap();
        let mut designer = saving_to(&file);
        designer.click_beside("fire rate", SLIDER);
        designer.type_in("Find a setting", "call time");
        designer.click_beside("call time", 0.0);
        designer.click_beside("0.6", -30.0);
        designer.click("Save");
        let new = fs::read_to_string(&file).unwrap();
        let wanted = edited(|tuning: &mut Tuning| {
            (tuning.knowledge.call_time, tuning.knowledge.spread) =
                (designer.res::<Tuning>().knowledge.call_time, 1.0);
        });
        assert!(wanted.knowledge.call_time > 2.0);
        assert_eq!(
            Tuning::default().overlaid(new.as_bytes()),
            Ok(wanted),
            "{new}"
        );
        assert_eq!(
            Knobs::default().overlaid(new.as_bytes()),
            Ok(*designer.res())
        );
        assert!(
            new.contains("/* slow */") && new.contains("// kept"),
            "{new}"
        );
    }
}

#[test]
fn a_save_keeps_a_windows_accent_in_a_comment() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tuning.ron");
    fs::write(&file, b"// r\xE9glages\n()").unwrap();
    let mut designer = saving_to(&file);
    designer.click_beside("fire rate", SLIDER);
    designer.click("Save");
    let new = fs::read_to_string(&file).unwrap();
    assert!(
        new.starts_with("// réglages") && new.contains("fire_rate"),
        "{new}"
    );
}

#[test]
fn a_save_that_fails_says_why_and_loses_neither_the_file_nor_the_edits() {
    let folder = tempfile::tempdir().unwrap();
    let (file, broken) = (
        folder.path().join("tuning.ron"),
        "(knowledge: (call_tim: 2))",
    );
    fs::write(&file, broken).unwrap();
    let mut designer = saving_to(&file);
    designer.click_beside("fire rate", SLIDER);
    designer.click("Save");
    assert_shows(&mut designer, &["Not saved", "call_tim"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), broken);
    fs::write(&file, "()").unwrap();
    designer.res_mut::<Knobs>().fire_rate = 0.75;
    designer.click("Save");
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("fire_rate: 0.75")
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_drawn_curve_is_kept_as_a_wish_beside_the_designers_other_wishes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wish.ron");
    fs::write(&file, "(runs: 500) // kept").unwrap();
    let mut designer = saving_to(&folder.path().join("tuning.ron"));
    designer.click("Draw the curve");
    designer.drag("intense", "end of the run");
    designer.click("Keep as a wish");
    assert_shows(&mut designer, &["Kept in"]);
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.contains("runs: 500") && text.contains("// kept"));
    assert!(Wish::load(&file).is_ok(), "{text}");
    let list = &text[text.find('[').unwrap()..=text.find(']').unwrap()];
    let curve = IntensityCurve::default().overlaid(format!("(curve: {list})").as_bytes());
    let curve = curve.unwrap();
    for (progress, intensity) in [(0.0, 0.95), (0.4, 0.5), (0.75, 0.1)] {
        assert_near(curve.at(progress).unwrap(), intensity, 0.08);
    }
}

#[test]
fn heat_and_phase_can_be_pinned_and_a_wave_forced() {
    let mut designer = plain();
    designer.insert_resource(Pacing::On);
    let player = designer.player(Vec3::ZERO);
    designer.wall(at(8.0, 0.0), 1.0, 20.0);
    designer.click("Pin heat");
    designer.click("relax");
    designer.run(60.0);
    assert_eq!(
        (
            designer.res::<Heat>().get(),
            designer.res::<Rhythm>().phase()
        ),
        (5.0, Phase::Relax)
    );
    designer.click("Force a wave");
    designer.run(1.0);
    assert!(!designer.log::<Telegraph>().is_empty());
    designer.click("Pin heat");
    designer.click("Pin phase");
    designer.despawn(player);
    designer.run(46.0);
    assert!(designer.res::<Heat>().get() < 4.0 && designer.res::<Rhythm>().phase() != Phase::Relax);
}

#[test]
fn it_pauses_and_steps_one_tick_whichever_schedule_the_tick_is_in() {
    for plugin in [
        DirectorPlugin::xy(),
        DirectorPlugin::xy().in_schedule(Update),
    ] {
        let mut designer = Designer::new(plugin, default(), |_| {});
        designer.insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 64,
        ));
        for (button, ticks) in [("Pause", 0), ("Step", 1), ("Step", 1), ("Resume", 8)] {
            let before = designer.res::<Clock>().tick().0;
            designer.click(button);
            (0..8).for_each(|_| designer.tick());
            assert_eq!(designer.res::<Clock>().tick().0 - before, ticks, "{button}");
        }
        designer.click("Pause");
        bevy_ai_director::save::ResetRun::with_seed(1).apply(designer.world_mut());
        (0..8).for_each(|_| designer.tick());
        assert_eq!(designer.res::<Clock>().tick().0, 0);
    }
}

#[test]
fn it_says_why_and_scrubs_back_to_a_belief_that_has_gone() {
    let mut designer = plain();
    let guard = designer.of_type("guard", Vec3::ZERO, EAST);
    designer.squad(None, &[guard]);
    let player = designer.player(at(4.0, 0.0));
    designer.run(5.0);
    designer.click("Ask why");
    designer.click("⏵");
    designer.click("guard #");
    assert_shows(
        &mut designer,
        &[
            "Order: attack protagonist",
            "From its Commander",
            "at 4.0, 0.0",
            "Seen by itself",
        ],
    );
    designer.insert(player, Condition::Absent);
    designer.run(25.0);
    designer.click("Look back");
    assert_shows(&mut designer, &["It knows of nothing"]);
    (0..102).for_each(|_| designer.click("Earlier"));
    assert_shows(
        &mut designer,
        &[
            "As it was at 0:04",
            "Order: attack protagonist",
            "at 4.0, 0.0",
        ],
    );
}

#[test]
fn it_names_the_rule_that_refused_a_spawn() {
    let mut designer = plain();
    let player = designer.player(Vec3::ZERO);
    designer.insert(player, PlayerView::AllRound);
    designer.click("Force a wave");
    designer.run(1.0);
    designer.click("Ask why");
    assert_shows(
        &mut designer,
        &[
            "Waiting now (wave): every place is in a player's sight",
            " in sight\n",
        ],
    );
}

#[test]
fn the_timeline_of_a_crowd_stays_within_its_memory_and_keeps_its_oldest_moment() {
    let mut designer = plain();
    designer.insert_resource(Time::<Fixed>::from_hz(4.0));
    for index in 0..5000 {
        designer.spawn((
            bevy_ai_director::actor::Actor,
            Transform::from_xyz(index as f32, 0.0, 0.0),
        ));
    }
    (0..120).for_each(|_| designer.tick());
    designer.click("Look back");
    let text = designer.read();
    let line = text
        .lines()
        .find(|line| line.ends_with("of 64 MiB"))
        .unwrap();
    let numbers: Vec<f32> = line.split(' ').flat_map(str::parse).collect();
    assert!(
        numbers[0] < 120.0 && (60.0..=64.0).contains(&numbers[1]),
        "{line}"
    );
    (0..numbers[0] as u32).for_each(|_| designer.click("Earlier"));
    assert_shows(&mut designer, &["As it was at 0:00.3"]);
}
