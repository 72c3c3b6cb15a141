//! A headless game under GGRS's sync test, which seeded bots play.

pub mod rules;

use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_ai_director::{
    prelude::*,
    save::state_hash,
    sim::{RunSeed, Tick},
};
use bevy_ai_director_ggrs::DirectorGgrsPlugin;
use bevy_ggrs::{LocalInputs, LocalPlayers, RollbackFrameCount, prelude::*};

use rules::{DROP_CRATE, FIRE, Size, Tally, USE_DOOR};

type Config = GgrsConfig<u8>;

const FRAME_RATE: u32 = 60;

/// The frames whose checksums differed when they were simulated again.
#[derive(Resource, Default)]
struct Mismatches(Vec<i32>);

#[derive(Deref, DerefMut)]
pub struct Game(App);

impl Game {
    /// A game that goes back `rollback` frames before each new one.
    pub fn new(size: Size, seed: u64, rollback: usize, plugin: DirectorGgrsPlugin) -> Self {
        let session = SessionBuilder::<Config>::new()
            .with_max_prediction_window(rollback + 1)
            .with_check_distance(rollback)
            .start_synctest_session()
            .expect("the window is longer than the rollback");
        let frame = Duration::from_secs(1) / FRAME_RATE;
        let ai = DirectorPlugin::xy().seed(seed).in_schedule(GgrsSchedule);
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin))
            .add_plugins((GgrsPlugin::<Config>::default(), ai, plugin, rules::plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(frame))
            .insert_resource(RollbackFrameRate(FRAME_RATE as usize))
            .insert_resource(Session::SyncTest(session))
            .insert_resource(size)
            .init_resource::<Mismatches>()
            .add_systems(ReadInputs, read_bots)
            .add_observer(|found: On<SyncTestMismatch>, mut all: ResMut<Mismatches>| {
                all.0.extend(&found.mismatched_frames);
            });
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.finish();
        // The first update spawns the level, and runs no frame.
        app.update();
        Self(app)
    }

    /// Plays up to a frame, or to the first mismatch, at which GGRS stops. Returns the frames that differed.
    pub fn play_to(&mut self, frame: i32) -> Vec<i32> {
        while self.frame() < frame && self.world().resource::<Mismatches>().0.is_empty() {
            self.update();
        }
        self.world().resource::<Mismatches>().0.clone()
    }

    pub fn frame(&self) -> i32 {
        self.world().resource::<RollbackFrameCount>().0
    }

    /// The AI's state hash, and what has happened.
    pub fn outcome(&self) -> (Option<u64>, Tally) {
        (state_hash(self.world()), *self.world().resource())
    }
}

/// Each bot keeps a direction for half a second, and presses buttons at random.
fn read_bots(
    (players, frame, seed): (Res<LocalPlayers>, Res<RollbackFrameCount>, Res<RunSeed>),
    mut commands: Commands,
) {
    let frame = u64::from(frame.0.unsigned_abs());
    let input = |&seat: &usize| {
        let stream =
            |purpose, tick| seed.stream(StableId::chosen(seat as u32), purpose, Tick(tick));
        let way = (stream("way", frame / 30).unit() * 8.0) as u8 % 8;
        let mut random = stream("buttons", frame);
        let buttons = [(FIRE, 0.1), (USE_DOOR, 0.02), (DROP_CRATE, 0.01)].into_iter();
        let pressed = buttons.filter(|&(_, chance)| random.chance(chance));
        (seat, pressed.fold(way, |input, (button, _)| input | button))
    };
    commands.insert_resource(LocalInputs::<Config>(players.0.iter().map(input).collect()));
}
