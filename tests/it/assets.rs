//! Tuning, NPC types and spawn plans as assets that reload.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use bevy_ai_director::{
    files::FileRead, pacing::IntensityCurve, sim::Clock, spawning::*, trained::TrainedPolicy,
};
use tempfile::TempDir;

use crate::harness::*;

const TUNING: &str = "my game/réglages.ron";

struct GameWithFiles {
    game: Game,
    folder: TempDir,
}

impl GameWithFiles {
    fn new(files: &[(&str, &str)], wanted: DesignFiles) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("all assets")
            .tempdir()
            .unwrap();
        fs::create_dir(folder.path().join("my game")).unwrap();
        files
            .iter()
            .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let file_path = folder.path().to_str().unwrap().to_owned();
        let mut game = Game::extended(DirectorPlugin::xy(), |app| {
            let assets = AssetPlugin {
                file_path,
                watch_for_changes_override: Some(false),
                ..default()
            };
            app.add_plugins((TaskPoolPlugin::default(), assets))
                .finish();
            record::<FileRead>(app);
        });
        game.insert_resource(wanted);
        Self { game, folder }
    }

    /// Runs until one more file has been read, and gives its fault.
    fn read(&mut self) -> Option<String> {
        let (known, began) = (self.game.log::<FileRead>().len(), Instant::now());
        while self.game.log::<FileRead>().len() == known {
            assert!(
                began.elapsed() < Duration::from_secs(60),
                "nothing was read"
            );
            self.game.tick();
        }
        self.game.log::<FileRead>()[known]
            .fault
            .as_ref()
            .map(ToString::to_string)
    }

    fn save(&mut self, name: &'static str, text: &str) -> Option<String> {
        fs::write(self.folder.path().join(name), text).unwrap();
        self.game.res::<AssetServer>().reload(name);
        self.read()
    }

    fn call_time(&self) -> f32 {
        self.game.res::<Tuning>().knowledge.call_time
    }
}

#[test]
fn a_tuning_files_curve_comes_and_goes_with_its_line() {
    let mut setup = GameWithFiles::new(
        &[(TUNING, "(curve: [(0, 0.2), (1, 0.8)])")],
        DesignFiles::default().tuning(TUNING),
    );
    let middle = |setup: &GameWithFiles| setup.game.res::<IntensityCurve>().at(0.5);
    assert_eq!((setup.read(), middle(&setup)), (None, Some(0.5)));
    let fault = setup.save(TUNING, "(curve: [(0, 2)])").unwrap();
    assert!(fault.contains("from 0 to 1"), "{fault}");
    assert_eq!(middle(&setup), Some(0.5));
    assert_eq!((setup.save(TUNING, "()"), middle(&setup)), (None, None));
}

#[test]
fn a_trained_policy_loads_as_an_asset() {
    let text = TrainedPolicy::shipped().to_ron();
    let mut setup = GameWithFiles::new(&[("mine.policy.ron", &text)], default());
    let handle = setup.game.res::<AssetServer>().load("mine.policy.ron");
    let loaded = |game: &mut Game| game.res::<Assets<TrainedPolicy>>().get(&handle).cloned();
    setup.game.until(5000.0, |game| loaded(game).is_some());
    assert_eq!(loaded(&mut setup.game), Some(TrainedPolicy::shipped()));
}

#[test]
fn tuning_reloads_and_a_bad_file_leaves_the_last_good_values() {
    let mut setup = GameWithFiles::new(
        &[(TUNING, "(knowledge: (call_time: 2))")],
        DesignFiles::default().tuning(TUNING),
    );
    assert_eq!((setup.read(), setup.call_time()), (None, 2.0));
    assert_eq!(
        setup.game.res::<Clock>().tick().0,
        1,
        "the AI waits for its files"
    );
    setup.game.res_mut::<Tuning>().director.help_range = 7.0;
    assert_eq!(
        (
            setup.save(TUNING, "(knowledge: (call_time: 3))"),
            setup.call_time()
        ),
        (None, 3.0)
    );
    for (bad, words) in [
        (
            "(\nknowledge: (\ncall_time: 99))",
            ["line 3", "`call_time`", "from 0 to 60"],
        ),
        (
            "(\nknowledge: (call_tim: 1))",
            ["line 2", "`call_tim`", "`call_time`"],
        ),
    ] {
        let fault = setup.save(TUNING, bad).unwrap();
        assert!(words.iter().all(|word| fault.contains(word)), "{fault}");
        assert_eq!(setup.call_time(), 3.0);
    }
    assert_eq!(
        setup.game.log::<FileRead>()[2].path.path(),
        Path::new(TUNING)
    );
    assert_eq!(
        (setup.save(TUNING, "()"), setup.call_time()),
        (None, Tuning::default().knowledge.call_time)
    );
    assert_eq!(setup.game.res::<Tuning>().director.help_range, 7.0);
}

#[test]
fn a_reloaded_type_reaches_the_living_and_leaves_what_the_game_set() {
    let mut setup = GameWithFiles::new(
        &[("types.ron", "()")],
        DesignFiles::default().npc_types("types.ron"),
    );
    setup.read();
    let [fox, guard] = ["fox", "guard"].map(|kind| setup.game.of_type(kind, Vec3::ZERO, EAST));
    setup.game.get_mut::<Senses>(fox).field_of_view = 33.0;
    let before = *setup.game.get::<Senses>(guard);
    assert_eq!(
        setup.save(
            "types.ron",
            r#"(types: {"fox": (senses: (sight_range: 3))})"#
        ),
        None
    );
    let senses = setup.game.get::<Senses>(fox);
    assert_eq!((senses.sight_range, senses.field_of_view), (3.0, 33.0));
    assert_eq!(*setup.game.get::<Senses>(guard), before);
    let fault = setup
        .save("types.ron", "(types: {\"fox\": (\n\nhealth: 0)})")
        .unwrap();
    assert!(
        fault.contains("line 3") && fault.contains("`fox.health` is 0"),
        "{fault}"
    );
    assert_eq!(
        setup
            .game
            .res::<NpcTypes>()
            .get("fox")
            .unwrap()
            .senses
            .sight_range,
        3.0
    );
}

#[test]
fn a_reloaded_plan_fires_its_new_cues_and_not_the_old_ones_again() {
    let cue = |kind: &str| format!("(when: At(0), action: Place(kind: {kind:?})),\n");
    let plan = |kinds: &[&str]| {
        format!(
            "(cues: [\n{}])",
            String::from_iter(kinds.iter().map(|kind| cue(kind)))
        )
    };
    let mut setup = GameWithFiles::new(
        &[("plan.ron", &plan(&["fox"]))],
        DesignFiles::default().spawn_plan("plan.ron"),
    );
    record::<SpawnRequest>(&mut setup.game);
    setup.game.add_systems(
        FixedLast,
        |mut asked: MessageReader<SpawnRequest>, types: Res<NpcTypes>, mut commands: Commands| {
            asked
                .read()
                .filter_map(|request| types.bundle_for(request))
                .for_each(|npc| _ = commands.spawn(npc));
        },
    );
    setup.read();
    setup.game.run(0.5);
    let fault = setup.save("plan.ron", &plan(&["fox", "gard"])).unwrap();
    assert!(
        fault.contains("line 3") && fault.contains("\"gard\""),
        "{fault}"
    );
    assert_eq!(setup.save("plan.ron", &plan(&["guard", "fox"])), None);
    setup.game.run(0.5);
    let kinds = setup
        .game
        .log::<SpawnRequest>()
        .iter()
        .map(|request| &request.kind);
    assert_eq!(Vec::from_iter(kinds), ["fox", "guard"]);
}

#[test]
fn a_missing_file_is_reported_and_the_ai_goes_on() {
    let mut setup = GameWithFiles::new(&[], DesignFiles::default().tuning("absent.ron"));
    assert!(setup.read().unwrap().contains("absent.ron"));
    assert_eq!(setup.game.res::<Clock>().tick().0, 1);
}

/// `WRITE_DEFAULTS=1` writes the files afresh.
#[test]
fn the_files_of_defaults_are_those_of_the_code() {
    let mut types = NpcTypes::empty();
    types.insert("default", default()).unwrap();
    let grunts = || Composition::of("grunt");
    let plan = SpawnPlan::default()
        .with_texture(Texture::new(grunts()))
        .with_cue(
            When::At(0.0),
            Action::Place(Placed::new("grunt", Vec3::ZERO)),
        )
        .with_cue(
            When::On("alarm".to_owned()),
            Action::Wave(edited(|wave: &mut Wave| wave.mix = grunts())),
        );
    let plan = edited(|full: &mut SpawnPlan| {
        *full = plan;
        full.horde = Some(Horde::new(grunts(), [(0.0, 50), (600.0, 500)]));
        full.wanderers = Some(Wanderers::new(grunts()));
        full.ambushes = Some(edited(|ambushes: &mut Ambushes| ambushes.mix = grunts()));
        full.set_pieces = Some(edited(|pieces: &mut SetPieces| {
            pieces.deck = vec![SetPiece::Boss("boss".to_owned()), SetPiece::Nothing]
        }));
        full.supplies = vec![edited(|supply: &mut Supply| {
            supply.item = "medkit".to_owned()
        })];
    });
    let files = [
        ("tuning", Tuning::default().to_ron(default())),
        ("npc_type", types.to_ron()),
        ("spawn_plan", plan.to_ron()),
    ];
    let [tuning, npc_type, spawn_plan] = files.map(|(name, wanted)| {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("assets/defaults/{name}.ron"));
        if std::env::var_os("WRITE_DEFAULTS").is_some() {
            fs::write(&path, &wanted).unwrap();
        }
        let found = fs::read_to_string(path).unwrap();
        assert!(
            found.lines().eq(wanted.lines()),
            "{name}.ron is out of date"
        );
        found.into_bytes()
    });
    let other = Tuning::default().with_preset(bevy_ai_director::tuning::Preset::Chaotic);
    assert_eq!(other.overlaid(&tuning), Ok(Tuning::default()));
    assert_eq!(NpcTypes::empty().overlaid(&npc_type), Ok(types));
    assert_eq!(SpawnPlan::from_ron(&spawn_plan), Ok(plan));
}

#[test]
fn a_misspelt_specialist_or_setting_refuses_the_file_of_types() {
    let file =
        |specialty: &str| format!("(types: {{\n\"tank\": (health: 1, specialty: {specialty})}})");
    let first = file(r#"(name: "snipr")"#);
    let mut setup = GameWithFiles::new(
        &[("types.ron", &first)],
        DesignFiles::default().npc_types("types.ron"),
    );
    let cause = setup.read().unwrap();
    assert!(
        ["line 2", "snipr", "sniper"]
            .iter()
            .all(|word| cause.contains(word)),
        "{cause}"
    );
    let cause = setup.save("types.ron", &file(r#"(name: "sniper", with: (shfit: 1))"#));
    assert!(cause.unwrap().contains("shfit"));
    assert_eq!(*setup.game.res::<NpcTypes>(), NpcTypes::default());
    assert_eq!(setup.save("types.ron", &file(r#"(name: "sniper")"#)), None);
}
