//! Which scenario is being played, by whom, and starting it again.

use std::{ffi::OsString, fs, path::PathBuf};

use bevy::{asset::io::file::FileAssetReader, prelude::*};
use bevy_ai_director::{
    debug::Layers,
    pacing::Difficulty,
    prelude::*,
    sandbox::{Bot, BotKind, Checkpoint, Scenario, Start},
    tuning::Preset,
};

/// The asset that holds the designer's edits.
const TUNING: &str = "tuning/mine.ron";

pub fn tuning_file() -> PathBuf {
    FileAssetReader::get_base_path().join("assets").join(TUNING)
}

#[derive(Resource)]
pub struct Session {
    /// The shipped scenarios, and then the one that the command line named if it is a file.
    scenarios: Vec<(String, Scenario)>,
    current: usize,
    seed: u64,
    pub bot: Option<BotKind>,
    /// The preset that has been laid over the scenario's tuning.
    pub preset: Option<Preset>,
    /// The quick save, and which scenario it is of.
    saved: Option<(Checkpoint, usize)>,
}

impl Session {
    pub fn load(wanted: Option<OsString>) -> Result<Self, String> {
        let read = |name: String, file: &[u8]| match Scenario::from_ron(file) {
            Ok(scenario) => Ok((name, scenario)),
            Err(fault) => Err(format!("{name}: {fault}")),
        };
        let shipped = Scenario::SHIPPED
            .iter()
            .map(|(name, file)| read(name.to_string(), file));
        let mut scenarios: Vec<_> = shipped.collect::<Result<_, _>>()?;
        let wanted = wanted.unwrap_or("arena".into());
        let current = scenarios.iter().position(|(name, _)| wanted == **name);
        if current.is_none() {
            let name = wanted.to_string_lossy();
            let file = fs::read(&wanted).map_err(|fault| {
                format!(
                    "{name}: {fault}; name a RON file, or one of arena, stealth, night, horde, campaign and roster"
                )
            })?;
            scenarios.push(read(name.into_owned(), &file)?);
        }
        Ok(Self {
            current: current.unwrap_or(scenarios.len() - 1),
            scenarios,
            seed: 1,
            bot: None,
            preset: None,
            saved: None,
        })
    }

    pub fn name(&self) -> &str {
        &self.scenarios[self.current].0
    }

    pub fn start(&self) -> Start {
        let mut start = Start::new(self.scenarios[self.current].1.clone(), self.seed);
        start.bot = self.bot;
        // `DesignFiles` reports a bad file.
        if let Ok(file) = fs::read(tuning_file()) {
            let Scenario { tuning, knobs, .. } = &mut start.scenario;
            *tuning = tuning.overlaid(&file).unwrap_or(*tuning);
            *knobs = knobs.overlaid(&file).unwrap_or(*knobs);
        }
        start
    }

    /// The same scenario under the next seed. What the designer has edited stays.
    pub fn restart(&mut self, knobs: Knobs, tuning: Tuning, difficulty: Difficulty) -> Start {
        self.seed += 1;
        let mut start = self.start();
        start.scenario.knobs = knobs;
        start.scenario.difficulty = difficulty;
        start.scenario.tuning = tuning;
        start
    }

    pub fn next_scenario(&mut self) -> Start {
        self.current = (self.current + 1) % self.scenarios.len();
        self.preset = None;
        self.bot = self.bot.map(|_| self.fitting_bot());
        self.start()
    }

    /// The bot that shows this scenario best.
    pub fn fitting_bot(&self) -> BotKind {
        match self.name() {
            "stealth" => BotKind::Sneak,
            "night" => BotKind::Shadow,
            _ => BotKind::Average,
        }
    }
}

pub fn quick_save(world: &mut World) {
    match Checkpoint::take(world) {
        Ok(checkpoint) => {
            let mut session = world.resource_mut::<Session>();
            session.saved = Some((checkpoint, session.current));
            info!("saved");
        }
        Err(fault) => error!("not saved: {fault}"),
    }
}

pub fn quick_load(world: &mut World) {
    world.resource_scope(|world, mut session: Mut<Session>| {
        match session
            .saved
            .as_ref()
            .map(|(checkpoint, scenario)| (checkpoint.load(world), *scenario))
        {
            Some((Ok(_), scenario)) => {
                session.current = scenario;
                session.bot = world
                    .query_filtered::<&Bot, crate::IsYou>()
                    .iter(world)
                    .next()
                    .map(|_| session.fitting_bot());
                info!("loaded");
            }
            Some((Err(fault), _)) => error!("not loaded: {fault}"),
            None => info!("nothing is saved yet"),
        }
    });
}

/// A crowd's beliefs about a whole team would hide the fight.
fn choose_layers(scenario: Res<Scenario>, mut layers: ResMut<Layers>) {
    layers.beliefs = scenario.players == 1;
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        choose_layers.run_if(resource_exists_and_changed::<Scenario>),
    );
    if tuning_file().exists() {
        app.insert_resource(DesignFiles::default().tuning(TUNING));
    }
    app.add_systems(Startup, |session: Res<Session>, mut commands: Commands| {
        info!("playing {}", session.name());
        commands.queue(session.start());
    });
}
