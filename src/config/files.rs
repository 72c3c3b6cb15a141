//! Hot reloading: tuning, NPC types, behaviours, area rules and spawn plans as Bevy assets.

mod loader;
mod reload;

use bevy::asset::AssetPath;
use bevy::prelude::*;

pub(crate) use loader::DesignFile;

use crate::settings::{asset::AssetFile, file::FileError};
use crate::sim::{DirectorSystems, TickSchedule};

/// The RON files that set the game's `Tuning`, `Knobs`, `NpcTypes`, `Behaviours`, `AreaRules` and `SpawnPlan`. Insert or replace it at any time.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::prelude::*;
/// # let mut app = App::new();
/// app.insert_resource(
///     DesignFiles::default()
///         .tuning("ai/tuning.ron")
///         .npc_types("ai/types.ron")
///         .spawn_plan("levels/docks/spawns.ron"),
/// );
/// ```
///
/// The AI is paused until every file has loaded or failed, so that a run replays however slow the disk is.
/// With Bevy's `file_watcher` feature a file that is saved takes effect at once, on living NPCs too. Only
/// the settings that the save changed are written, so what the game set in code stays. A bad file is
/// logged, and its last good values stay in force.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct DesignFiles(Vec<(Format, AssetPath<'static>)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    Tuning,
    AreaRules,
    Behaviours,
    NpcTypes,
    /// Applied last, because a plan refers to NPC types.
    SpawnPlan,
}

impl DesignFiles {
    /// Overlays a file on the tuning, after any tuning files added earlier.
    pub fn tuning(self, path: impl Into<AssetPath<'static>>) -> Self {
        self.with(Format::Tuning, path.into())
    }

    /// Overlays a file on the NPC types, after any type files added earlier.
    pub fn npc_types(self, path: impl Into<AssetPath<'static>>) -> Self {
        self.with(Format::NpcTypes, path.into())
    }

    /// Overlays a file on the [`Behaviours`](crate::behaviour::Behaviours), after any added earlier.
    pub fn behaviours(self, path: impl Into<AssetPath<'static>>) -> Self {
        self.with(Format::Behaviours, path.into())
    }

    /// Overlays a file on the [`AreaRules`](crate::space::AreaRules), after any added earlier.
    pub fn area_rules(self, path: impl Into<AssetPath<'static>>) -> Self {
        self.with(Format::AreaRules, path.into())
    }

    /// Loads the spawn plan from a file, replacing any plan file added earlier.
    pub fn spawn_plan(mut self, path: impl Into<AssetPath<'static>>) -> Self {
        self.0.retain(|(format, _)| *format != Format::SpawnPlan);
        self.with(Format::SpawnPlan, path.into())
    }

    /// The tuning file that is applied last, and so overrides the others.
    #[cfg(all(feature = "inspector", not(target_family = "wasm")))]
    pub(crate) fn last_tuning(&self) -> Option<&AssetPath<'static>> {
        let mut files = self.0.iter().rev();
        files.find_map(|(format, path)| (*format == Format::Tuning).then_some(path))
    }

    fn with(mut self, format: Format, path: AssetPath<'static>) -> Self {
        self.0.push((format, path));
        self.0.sort_by_key(|(format, _)| *format);
        self
    }
}

/// One of the [`DesignFiles`] was read, for the first time or again.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FileRead {
    /// The file's path.
    pub path: AssetPath<'static>,
    /// Why it was refused, if it was.
    pub fault: Option<FileError>,
}

pub(crate) fn plugin(app: &mut App) {
    let schedule = app.world().resource::<TickSchedule>().0;
    app.init_resource::<reload::ConfigFiles>()
        .add_message::<FileRead>()
        .add_systems(PreUpdate, reload::poll_files)
        .configure_sets(schedule, DirectorSystems::All.run_if(reload::is_ready));
    DesignFile::register_loader(app);
}
