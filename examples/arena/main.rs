//! A top-down game that shows the AI at work: `cargo run --example arena --features arena`.
//!
//! Name a scenario to start with another: `arena`, `stealth`, `night`, `horde`, `swarm`, `campaign`, `roster`, or the
//! path of a RON file. The workbench saves to `assets/tuning/mine.ron`, which is laid over each scenario.

mod game;
mod windowless;

use std::{ffi::OsString, fs, process::ExitCode};

use bevy::{asset::io::file::FileAssetReader, prelude::*};
use bevy_ai_director::prelude::*;

use game::Session;

/// The asset that holds the designer's edits.
const TUNING: &str = "tuning/mine.ron";

fn open(wanted: OsString) -> Result<Session, String> {
    let name = wanted.to_string_lossy();
    let mut session = Session::new(1)?;
    if let Err(unknown) = session.choose(&name) {
        let file = fs::read(&wanted).map_err(|fault| format!("{unknown}; as a file: {fault}"))?;
        session.add(&name, &file)?;
        session.choose(&name)?;
    }
    Ok(session)
}

fn main() -> ExitCode {
    let mut session = match open(std::env::args_os().nth(1).unwrap_or("arena".into())) {
        Ok(session) => session,
        Err(cause) => {
            eprintln!("error: {cause}");
            return ExitCode::FAILURE;
        }
    };
    let tuning_file = FileAssetReader::get_base_path().join("assets").join(TUNING);
    session.tuning_file = Some(tuning_file.clone());
    if !windowless::has_display() {
        windowless::play(&session);
        return ExitCode::SUCCESS;
    }
    let window = Window {
        title: "bevy_ai_director arena".to_owned(),
        ..default()
    };
    let mut app = game::app(window, session);
    if tuning_file.exists() {
        app.insert_resource(DesignFiles::default().tuning(TUNING));
    }
    match app.run() {
        AppExit::Success => ExitCode::SUCCESS,
        AppExit::Error(_) => ExitCode::FAILURE,
    }
}
