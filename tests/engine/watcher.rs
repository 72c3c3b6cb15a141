//! A file that is saved takes effect with no call from the game.

use std::{
    fs,
    time::{Duration, Instant},
};

use crate::harness::*;

#[test]
fn a_saved_tuning_file_takes_effect_while_the_game_runs() {
    let folder = tempfile::Builder::new()
        .prefix("my assets")
        .tempdir()
        .unwrap();
    let save = |seconds: f32| {
        fs::write(
            folder.path().join("tuning.ron"),
            format!("(knowledge: (call_time: {seconds}))"),
        )
        .unwrap()
    };
    save(2.0);
    let file_path = folder.path().to_str().unwrap().to_owned();
    let mut game = Game::extended(DirectorPlugin::xy(), |app| {
        let assets = AssetPlugin {
            file_path,
            watch_for_changes_override: Some(true),
            ..default()
        };
        app.add_plugins((TaskPoolPlugin::default(), assets))
            .finish();
    });
    game.insert_resource(DesignFiles::default().tuning("tuning.ron"));
    for seconds in [2.0, 3.0] {
        save(seconds);
        let began = Instant::now();
        while game.res::<Tuning>().knowledge.call_time != seconds {
            assert!(
                began.elapsed() < Duration::from_secs(60),
                "{seconds} never came"
            );
            game.tick();
        }
    }
}
