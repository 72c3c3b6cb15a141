//! Tuning, NPC types and spawn plans as assets that reload.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use bevy_ai_director::{files::FileRead, sim::Clock, spawning::*};
use tempfile::TempDir;

use crate::harness::*;

const TUNING: &str = "my game/réglages.ron";

struct Studio {
    game: Game,
    folder: TempDir,
}

impl Studio {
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
fn tuning_reloads_and_a_bad_file_leaves_the_last_good_values() {
    let mut studio = Studio::new(
        &[(TUNING, "(knowledge: (call_time: 2))")],
        DesignFiles::default().tuning(TUNING),
    );
    assert_eq!((studio.read(), studio.call_time()), (None, 2.0));
    assert_eq!(
        studio.game.res::<Clock>().tick().0,
        1,
        "the AI waits for its files"
    );
    studio.game.res_mut::<Tuning>().director.help_range = 7.0;
    assert_eq!(
        (
            studio.save(TUNING, "(knowledge: (call_time: 3))"),
            studio.call_time()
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
        let fault = studio.save(TUNING, bad).unwrap();
        assert!(words.iter().all(|it| fault.contains(it)), "{fault}");
        assert_eq!(studio.call_time(), 3.0);
    }
    assert_eq!(
        studio.game.log::<FileRead>()[2].path.path(),
        Path::new(TUNING)
    );
    assert_eq!(
        (studio.save(TUNING, "()"), studio.call_time()),
        (None, Tuning::default().knowledge.call_time)
    );
    assert_eq!(studio.game.res::<Tuning>().director.help_range, 7.0);
}

#[test]
fn a_reloaded_type_reaches_the_living_and_leaves_what_the_game_set() {
    let mut studio = Studio::new(
        &[("types.ron", "()")],
        DesignFiles::default().npc_types("types.ron"),
    );
    studio.read();
    let [fox, guard] = ["fox", "guard"].map(|kind| studio.game.of_type(kind, Vec3::ZERO, EAST));
    studio.game.get_mut::<Senses>(fox).field_of_view = 33.0;
    let before = *studio.game.get::<Senses>(guard);
    assert_eq!(
        studio.save(
            "types.ron",
            r#"(types: {"fox": (senses: (sight_range: 3))})"#
        ),
        None
    );
    let senses = studio.game.get::<Senses>(fox);
    assert_eq!((senses.sight_range, senses.field_of_view), (3.0, 33.0));
    assert_eq!(*studio.game.get::<Senses>(guard), before);
    let fault = studio
        .save("types.ron", "(types: {\"fox\": (\n\nhealth: 0)})")
        .unwrap();
    assert!(
        fault.contains("line 3") && fault.contains("`fox.health` is 0"),
        "{fault}"
    );
    assert_eq!(
        studio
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
            String::from_iter(kinds.iter().map(|it| cue(it)))
        )
    };
    let mut studio = Studio::new(
        &[("plan.ron", &plan(&["fox"]))],
        DesignFiles::default().spawn_plan("plan.ron"),
    );
    record::<SpawnRequest>(&mut studio.game);
    studio.game.add_systems(
        FixedLast,
        |mut asked: MessageReader<SpawnRequest>, types: Res<NpcTypes>, mut commands: Commands| {
            asked
                .read()
                .filter_map(|it| types.bundle_for(it))
                .for_each(|npc| _ = commands.spawn(npc));
        },
    );
    studio.read();
    studio.game.run(0.5);
    let fault = studio.save("plan.ron", &plan(&["fox", "gard"])).unwrap();
    assert!(
        fault.contains("line 3") && fault.contains("\"gard\""),
        "{fault}"
    );
    assert_eq!(studio.save("plan.ron", &plan(&["guard", "fox"])), None);
    studio.game.run(0.5);
    let kinds = studio.game.log::<SpawnRequest>().iter().map(|it| &it.kind);
    assert_eq!(Vec::from_iter(kinds), ["fox", "guard"]);
}

#[test]
fn a_missing_file_is_reported_and_the_ai_goes_on() {
    let mut studio = Studio::new(&[], DesignFiles::default().tuning("absent.ron"));
    assert!(studio.read().unwrap().contains("absent.ron"));
    assert_eq!(studio.game.res::<Clock>().tick().0, 1);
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
            Action::Wave(edited(|it: &mut Wave| it.mix = grunts())),
        );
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
    let mut studio = Studio::new(
        &[("types.ron", &first)],
        DesignFiles::default().npc_types("types.ron"),
    );
    let cause = studio.read().unwrap();
    assert!(
        ["line 2", "snipr", "sniper"]
            .iter()
            .all(|word| cause.contains(word)),
        "{cause}"
    );
    let cause = studio.save("types.ron", &file(r#"(name: "sniper", with: (shfit: 1))"#));
    assert!(cause.unwrap().contains("shfit"));
    assert_eq!(*studio.game.res::<NpcTypes>(), NpcTypes::default());
    assert_eq!(studio.save("types.ron", &file(r#"(name: "sniper")"#)), None);
}
