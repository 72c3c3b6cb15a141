//! Which scenario is being played, by whom, and starting it again.

use std::{fs, ops::RangeInclusive, path::PathBuf};

use bevy::prelude::*;
use bevy_ai_director::{
    pacing::Difficulty,
    prelude::*,
    sandbox::{Bot, BotKind, Checkpoint, Scenario, Start},
    spawning::Horde,
    tuning::Preset,
};

/// Ticks per second, for a scenario that names no rate.
const TICK_RATE: f32 = 64.0;

/// A few words that confirm a key whose effect does not show.
#[derive(Message)]
pub struct Notice(pub String);

#[derive(Resource)]
pub struct Session {
    /// The shipped scenarios, and then any that were added.
    scenarios: Vec<(String, Scenario)>,
    current: usize,
    pub seed: u64,
    pub bot: Option<BotKind>,
    /// The preset that has been laid over the scenario's tuning.
    pub preset: Option<Preset>,
    /// The size that replaces the curve of a scenario's horde.
    pub horde_size: Option<u32>,
    /// The file of the designer's edits, which is laid over each scenario. A browser has none.
    pub tuning_file: Option<PathBuf>,
    /// The quick save, and which scenario it is of.
    saved: Option<(Checkpoint, usize)>,
}

impl Session {
    pub const HORDE_SIZES: RangeInclusive<u32> = 50..=10_000;

    pub fn new(seed: u64) -> Result<Self, String> {
        let mut session = Self {
            scenarios: Vec::new(),
            current: 0,
            seed,
            bot: None,
            preset: None,
            horde_size: None,
            tuning_file: None,
            saved: None,
        };
        for (name, file) in Scenario::SHIPPED {
            session.add(name, file)?;
        }
        Ok(session)
    }

    pub fn add(&mut self, name: &str, file: &[u8]) -> Result<(), String> {
        let scenario = Scenario::from_ron(file).map_err(|fault| format!("{name}: {fault}"))?;
        self.scenarios.push((name.to_owned(), scenario));
        Ok(())
    }

    /// Makes the named scenario the one that `start` starts.
    pub fn choose(&mut self, name: &str) -> Result<(), String> {
        let names = Vec::from_iter(self.scenarios.iter().map(|(name, _)| name.as_str()));
        match names.iter().position(|&known| known == name) {
            Some(index) => self.switch_to(index),
            None => return Err(format!("{name:?} is none of {}", names.join(", "))),
        }
        Ok(())
    }

    fn switch_to(&mut self, index: usize) {
        (self.current, self.preset) = (index, None);
        self.bot = self.bot.map(|_| self.fitting_bot());
    }

    pub fn name(&self) -> &str {
        &self.scenarios[self.current].0
    }

    pub fn start(&self) -> Start {
        let mut start = Start::new(self.scenarios[self.current].1.clone(), self.seed);
        start.bot = self.bot;
        start.scenario.tick_rate.get_or_insert(TICK_RATE);
        self.resize_horde(&mut start.scenario.spawns);
        // `DesignFiles` reports a bad file.
        if let Some(Ok(file)) = self.tuning_file.as_ref().map(fs::read) {
            let Scenario { tuning, knobs, .. } = &mut start.scenario;
            *tuning = tuning.overlaid(&file).unwrap_or(*tuning);
            *knobs = knobs.overlaid(&file).unwrap_or(*knobs);
        }
        start
    }

    pub fn resize_horde(&self, plan: &mut SpawnPlan) {
        if let (Some(horde), Some(size)) = (&mut plan.horde, self.horde_size) {
            horde.curve = Horde::new(default(), [(0.0, size)]).curve;
        }
    }

    /// The same scenario under the next seed. What the designer has edited stays.
    pub fn restart(&mut self, knobs: Knobs, tuning: Tuning, difficulty: Difficulty) -> Start {
        self.seed = self.seed.wrapping_add(1);
        let mut start = self.start();
        start.scenario.knobs = knobs;
        start.scenario.difficulty = difficulty;
        start.scenario.tuning = tuning;
        start
    }

    pub fn next_scenario(&mut self) -> Start {
        self.switch_to((self.current + 1) % self.scenarios.len());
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
    let words = match Checkpoint::take(world) {
        Ok(checkpoint) => {
            let mut session = world.resource_mut::<Session>();
            session.saved = Some((checkpoint, session.current));
            "Saved".to_owned()
        }
        Err(fault) => format!("Not saved: {fault}"),
    };
    world.write_message(Notice(words));
}

pub fn quick_load(world: &mut World) {
    let words = world.resource_scope(|world, mut session: Mut<Session>| {
        let Some((checkpoint, scenario)) = &session.saved else {
            return "Nothing is saved yet".to_owned();
        };
        if let Err(fault) = checkpoint.load(world) {
            return format!("Not loaded: {fault}");
        }
        session.current = *scenario;
        let rate = world.resource::<Scenario>().tick_rate.unwrap_or(TICK_RATE);
        world
            .resource_mut::<Time<Fixed>>()
            .set_timestep_hz(rate.into());
        let mut bots = world.query_filtered::<&Bot, super::IsYou>();
        session.bot = bots.iter(world).next().map(|_| session.fitting_bot());
        "Loaded".to_owned()
    });
    world.write_message(Notice(words));
}

pub fn plugin(app: &mut App) {
    let unpause = |mut time: ResMut<Time<Virtual>>| time.unpause();
    app.add_message::<Notice>().add_systems(
        Update,
        unpause.run_if(resource_exists_and_changed::<Scenario>),
    );
    app.add_systems(Startup, |session: Res<Session>, mut commands: Commands| {
        info!("playing {}", session.name());
        commands.queue(session.start());
    });
}
