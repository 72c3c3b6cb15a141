//! A game with Bevy's default plugins but no window or GPU, for the tests and examples of the other packages here.

mod story;
mod timing;
mod walk;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::{RenderApp, RenderPlugin, settings::WgpuSettings, sync_world::SyncWorldPlugin};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_ai_director::{editor::LevelFault, prelude::*, space::Layout};

pub use story::Story;
pub use timing::{LARGE_SIDE, is_large_wall};
pub use walk::Walked;

/// The radius of the NPCs that the harness asks about, in metres.
pub const RADIUS: f32 = 0.3;

#[derive(Resource, Default)]
struct Log {
    faults: Vec<String>,
    strikes: usize,
}

/// A game that runs one tick on each update.
#[derive(Deref, DerefMut)]
pub struct Game(App);

impl Game {
    /// A game whose assets are in this folder, and are reloaded when they are saved.
    pub fn new(assets: &Path, director: DirectorPlugin, extend: impl FnOnce(&mut App)) -> Self {
        let assets = AssetPlugin {
            file_path: std::path::absolute(assets)
                .expect("a folder of assets")
                .display()
                .to_string(),
            watch_for_changes_override: Some(true),
            ..default()
        };
        let no_window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        let no_gpu = RenderPlugin {
            render_creation: WgpuSettings {
                backends: None,
                ..default()
            }
            .into(),
            ..default()
        };
        let quiet = LogPlugin {
            filter: "off,bevy_ai_director=warn,bevy_asset=error,extras_harness=warn".into(),
            ..default()
        };
        let log = |mut faults: MessageReader<LevelFault>,
                   mut strikes: MessageReader<Strike>,
                   mut log: ResMut<Log>| {
            log.faults.extend(faults.read().map(ToString::to_string));
            log.strikes += strikes.read().count();
        };
        let mut app = App::new();
        app.add_plugins(
            DefaultPlugins
                .set(assets)
                .set(no_window)
                .set(no_gpu)
                .set(quiet)
                .disable::<WinitPlugin>(),
        )
        .add_plugins((SyncWorldPlugin, director))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .init_resource::<Log>()
        .add_systems(FixedLast, log);
        // `bevy_ecs_tilemap` cannot be added without one.
        app.insert_sub_app(RenderApp, SubApp::new());
        extend(&mut app);
        app.remove_sub_app(RenderApp);
        app.finish();
        app.cleanup();
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        Self(app)
    }

    /// Starts loading an asset.
    pub fn load<A: Asset>(&self, path: &str) -> Handle<A> {
        self.world().resource::<AssetServer>().load(path.to_owned())
    }

    /// Updates until `done`, which waits on the disk and not on ticks. It panics after 30 s.
    #[track_caller]
    pub fn wait_for(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(
                start.elapsed() < Duration::from_secs(30),
                "it never happened; faults: {:?}",
                self.faults()
            );
            self.update();
        }
    }

    /// Runs whole frames for so many seconds of the game.
    pub fn run(&mut self, seconds: f32) {
        (0..(seconds * 64.0) as u32).for_each(|_| self.update());
    }

    /// Runs ticks with no frames between them until `done`, and says whether that was within so many seconds.
    pub fn tick_until(&mut self, seconds: f32, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        (0..(seconds * 64.0) as u32).any(|_| {
            self.world_mut().run_schedule(FixedUpdate);
            self.world_mut().run_schedule(FixedLast);
            done(self)
        })
    }

    /// The entities that have a component.
    pub fn all<C: Component>(&mut self) -> Vec<Entity> {
        self.world_mut()
            .query_filtered::<Entity, With<C>>()
            .iter(self.world())
            .collect()
    }

    /// The one entity that has a component.
    #[track_caller]
    pub fn only<C: Component>(&mut self) -> Entity {
        let all = self.all::<C>();
        assert_eq!(all.len(), 1, "{}", std::any::type_name::<C>());
        all[0]
    }

    /// A component that the entity must have.
    #[track_caller]
    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).expect("the component")
    }

    /// Where an actor's feet are in the world.
    pub fn feet(&self, actor: Entity) -> Vec3 {
        self.get::<bevy_ai_director::actor::Pose>(actor)
            .position(self.world().resource())
            .unwrap_or(Vec3::NAN)
    }

    /// The level, as the AI has it.
    pub fn layout(&self) -> &Layout {
        self.world().resource()
    }

    /// Whether an NPC could stand at a position.
    pub fn is_free(&self, at: Vec3) -> bool {
        self.layout().is_walkable(at, RADIUS)
    }

    /// The faults of the level so far.
    pub fn faults(&self) -> &[String] {
        &self.world().resource::<Log>().faults
    }
}

/// A copy of a folder of assets, which a test may edit.
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// Copies the files of a folder.
    pub fn copied_from(folder: impl AsRef<Path>) -> Self {
        let copy = tempfile::tempdir().expect("a temporary folder");
        for file in std::fs::read_dir(folder)
            .expect("a folder of assets")
            .flatten()
        {
            std::fs::copy(file.path(), copy.path().join(file.file_name())).expect("a file");
        }
        Self(copy)
    }

    /// The copy's folder.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The text of a file.
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path().join(file)).expect("a text file")
    }

    /// Saves a file with some text replaced, which it must have.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no {old}");
        std::fs::write(self.path().join(file), text.replace(old, new))
            .expect("a file that can be written");
    }
}

/// The arguments of a `walk` example: a folder of assets, a level in it, and the units in a metre.
pub fn arguments() -> (PathBuf, String, f32) {
    let all = Vec::from_iter(std::env::args().skip(1));
    match (&all[..], all.get(2).map_or(Ok(1.0), |units| units.parse())) {
        ([assets, level, ..], Ok(units)) => (assets.into(), level.clone(), units),
        _ => {
            eprintln!(
                "Give a folder of assets, a level in it, and optionally the units in a metre."
            );
            std::process::exit(2)
        }
    }
}
