//! A decision model in the stealth scenario. `MODEL_URL` and `MODEL_NAME` say where it is.
//!
//! - `model record TAPE [SECONDS]` plays with it in both slots, and keeps its answers.
//! - `model replay TAPE [SECONDS]` plays the same run again with no server.
//! - Anything else is a command of the lab's, in which the variant `policy` is the model as every
//!   Commander, and `model_director` as every Director.

use std::{env, fs, process::ExitCode, time::Duration};

use bevy::{log::LogPlugin, prelude::*};
use bevy_ai_director::{
    lab::{self, WithPolicies},
    model::{Advisor, ModelServer, ModelSettings, Pace},
    prelude::*,
    sandbox::{BotKind, Headless, Sandbox, Scenario, Start},
    save::state_hash,
};

/// Runs wait for each answer, so the hardware does not matter.
fn connect(records: bool) -> Result<Advisor> {
    let url = env::var("MODEL_URL").map_err(|_| "set MODEL_URL, as in http://127.0.0.1:8080")?;
    let server = ModelServer::new(&url, env::var("MODEL_NAME").unwrap_or("local".to_owned()))?;
    let mut settings = ModelSettings::default();
    (settings.pace, settings.records) = (Pace::Waiting, records);
    Ok(Advisor::with_settings(
        server.timeout(Duration::from_secs(300)),
        settings,
    )?)
}

fn play(advisor: &Advisor, seconds: f32) -> Result {
    let scenario = Scenario::from_ron(include_bytes!("../assets/scenarios/stealth.ron"))?;
    let mut game = Headless::new(
        Start::new(scenario, 1).played_by(BotKind::Average),
        default(),
    );
    let world = game.world_mut();
    for mut commander in world.query::<&mut Commander>().iter_mut(world) {
        *commander = Commander::new(advisor.commander());
    }
    for mut director in world.query::<&mut Director>().iter_mut(world) {
        *director = Director::new(advisor.director());
    }
    game.run_for(seconds);
    println!(
        "{:#?}\nhash {:016x}",
        advisor.stats(),
        state_hash(game.world()).unwrap_or_default()
    );
    Ok(())
}

fn run(arguments: &[&str]) -> Result<ExitCode> {
    let seconds = || arguments.get(2).map_or(Ok(20.0), |text| text.parse());
    match arguments {
        ["record", path, ..] => {
            let advisor = connect(true)?;
            play(&advisor, seconds()?)?;
            fs::write(path, advisor.tape().unwrap_or_default())?;
        }
        ["replay", path, ..] => play(&Advisor::replaying(&fs::read(path)?)?, seconds()?)?,
        _ => {
            let advisor = connect(false)?;
            let shared = advisor.clone();
            let game = WithPolicies::new(Sandbox)
                .commanders("policy", move || Commander::new(advisor.commander()))
                .directors("model_director", move || Director::new(shared.director()));
            return Ok(lab::main(game));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    App::new().add_plugins(LogPlugin::default());
    let arguments: Vec<_> = env::args().skip(1).collect();
    run(&Vec::from_iter(arguments.iter().map(String::as_str))).unwrap_or_else(|fault| {
        eprintln!(
            "error: {}",
            fault.to_string().lines().next().unwrap_or_default()
        );
        ExitCode::from(2)
    })
}
