//! Polls the configuration files, and applies what has changed in them to the running game.

use std::sync::Arc;

use bevy::asset::{AssetPath, LoadState};
use bevy::ecs::component::Mutable;
use bevy::prelude::*;

use super::{DesignFile, DesignFiles, FileRead, Format};
use crate::behaviour::Behaviours;
use crate::config::{
    npc_type::{NpcTypes, propagate_changes},
    tuning::{self, Tuning},
};
use crate::pacing::{IntensityCurve, Knobs};
use crate::settings::{apply_diff, file::FileError};
use crate::space::AreaRules;
use crate::spawning::SpawnPlan;

type Bytes = Arc<[u8]>;

struct WatchedFile {
    format: Format,
    path: AssetPath<'static>,
    handle: Option<Handle<DesignFile>>,
    /// The latest result from the asset server.
    latest: Option<Result<Bytes, FileError>>,
    last_good: Option<Bytes>,
    /// The message that was last sent about `latest`, so that it is not repeated.
    report: Option<FileRead>,
}

/// The result of overlaying the files in order.
#[derive(Clone)]
struct Config {
    tuning: Tuning,
    knobs: Knobs,
    curve: IntensityCurve,
    types: NpcTypes,
    behaviours: Behaviours,
    areas: AreaRules,
    plan: Option<SpawnPlan>,
}

#[derive(Resource, Default)]
pub(crate) struct ConfigFiles {
    wanted: DesignFiles,
    entries: Vec<WatchedFile>,
    /// The game's values before any file was applied, and the values after the files were last applied.
    configs: Option<(Config, Config)>,
    is_outdated: bool,
}

pub(crate) fn is_ready(files: Res<ConfigFiles>) -> bool {
    !files.is_outdated
}

pub(crate) fn poll_files(world: &mut World) {
    world.try_resource_scope(|world, mut files: Mut<ConfigFiles>| {
        let none = DesignFiles::default();
        let wanted = world.get_resource::<DesignFiles>().unwrap_or(&none);
        if *wanted != files.wanted {
            files.set_wanted(wanted, world);
        }
        let files = &mut *files;
        for entry in &mut files.entries {
            files.is_outdated |= entry.poll(world);
        }
        if files.is_outdated && files.entries.iter().all(|entry| entry.latest.is_some()) {
            files.is_outdated = false;
            files.apply(world);
        }
    });
}

impl ConfigFiles {
    /// Starts loading the files that are new in the list, and keeps the state of the others.
    fn set_wanted(&mut self, wanted: &DesignFiles, world: &World) {
        let server = world
            .get_resource::<AssetServer>()
            .filter(|_| world.contains_resource::<Assets<DesignFile>>());
        let mut old = std::mem::take(&mut self.entries);
        let entry = |(format, path): &(Format, AssetPath<'static>)| {
            let kept = old
                .iter()
                .position(|entry| (entry.format, &entry.path) == (*format, path));
            kept.map(|index| old.swap_remove(index))
                .unwrap_or_else(|| WatchedFile {
                    format: *format,
                    path: path.clone(),
                    handle: server.map(|server| server.load(path)),
                    latest: None,
                    last_good: None,
                    report: None,
                })
        };
        self.entries = wanted.0.iter().map(entry).collect();
        (self.wanted, self.is_outdated) = (wanted.clone(), true);
    }

    fn apply(&mut self, world: &mut World) {
        let (base, old) = self.configs.get_or_insert_with(|| {
            let tuning = world.get_resource::<Tuning>().copied();
            let valid = tuning.filter(|tuning| tuning.check().is_ok());
            let base = Config {
                tuning: valid.unwrap_or_default(),
                knobs: world.get_resource().copied().unwrap_or_default(),
                curve: world.get_resource().cloned().unwrap_or_default(),
                types: world.get_resource().cloned().unwrap_or_default(),
                behaviours: world.get_resource().cloned().unwrap_or_default(),
                areas: world.get_resource().cloned().unwrap_or_default(),
                plan: None,
            };
            (base.clone(), base)
        });
        let mut new = base.clone();
        for entry in &mut self.entries {
            let report = FileRead {
                path: entry.path.clone(),
                fault: entry.overlay(&mut new, world).err(),
            };
            if entry.report.replace(report.clone()).as_ref() != Some(&report) {
                let path = &report.path;
                match &report.fault {
                    Some(fault) => error!("{path}: {fault}; the last good values stay in force"),
                    None => debug!("{path} is in force"),
                }
                world.write_message(report);
            }
        }
        update_resource(world, &old.tuning, &new.tuning);
        update_resource(world, &old.knobs, &new.knobs);
        if old.curve != new.curve {
            world.insert_resource(new.curve.clone());
        }
        if old.areas != new.areas {
            (world.get_resource_or_init::<AreaRules>()).apply_changes(&old.areas, &new.areas);
        }
        if old.behaviours != new.behaviours {
            (world.get_resource_or_init::<Behaviours>())
                .apply_changes(&old.behaviours, &new.behaviours);
        }
        if old.types != new.types {
            propagate_changes(world, &old.types, &new.types);
        }
        if let Some(plan) = new.plan.as_ref().filter(|_| old.plan != new.plan) {
            world.insert_resource(plan.clone());
        }
        *old = new;
    }
}

/// Writes only the fields that changed, so that what the game set in code stays.
fn update_resource<R>(world: &mut World, old: &R, new: &R)
where
    R: Resource<Mutability = Mutable> + Default + PartialReflect + PartialEq,
{
    if old != new {
        apply_diff(old, new, &mut *world.get_resource_or_init::<R>());
    }
}

impl WatchedFile {
    /// Updates `latest` from the asset server, and returns whether it changed.
    fn poll(&mut self, world: &World) -> bool {
        let unreadable = |cause: String| Some(Err(FileError::Unreadable(cause)));
        let server = world.get_resource::<AssetServer>();
        let files = world.get_resource::<Assets<DesignFile>>();
        let now = match (&self.handle, server, files) {
            (Some(handle), Some(server), Some(files)) => match server.load_state(handle) {
                LoadState::Failed(cause) => unreadable(cause.to_string()),
                LoadState::Loaded => files.get(handle).map(|file| Ok(file.0.clone())),
                _ => None,
            },
            _ => unreadable("`DesignFiles` needs Bevy's `AssetPlugin`".to_owned()),
        };
        let is_same = match (&now, &self.latest) {
            (Some(Ok(now)), Some(Ok(before))) => Arc::ptr_eq(now, before),
            (now, before) => now.is_none() || now == before,
        };
        if !is_same {
            (self.latest, self.report) = (now, None);
        }
        !is_same
    }

    /// Overlays the latest bytes, or else the last good ones. A file that was refused is tried again
    /// each time, because a file that it depends on may have been fixed.
    fn overlay(&mut self, config: &mut Config, world: &World) -> Result<(), FileError> {
        let mut try_overlay = |file: &[u8]| {
            match self.format {
                Format::Tuning => {
                    (config.tuning, config.knobs) =
                        tuning::read(file, (config.tuning, config.knobs))?;
                    config.curve = config.curve.overlaid(file)?;
                }
                Format::AreaRules => config.areas = config.areas.clone().overlaid(file)?,
                Format::Behaviours => {
                    config.behaviours = config.behaviours.clone().overlaid(file)?
                }
                Format::NpcTypes => {
                    let types = config.types.clone().overlaid(file)?;
                    if let Some((name, fault)) =
                        types.faulty_specialty(&config.types, world.resource())
                    {
                        return Err(fault.located(file, &format!("types.{name}.specialty")));
                    }
                    let all = [Some(&config.behaviours), world.get_resource()];
                    let is_known = |name: &str| {
                        name.is_empty() || all.iter().flatten().any(|all| all.contains(name))
                    };
                    if let Some((name, kind)) = types
                        .iter()
                        .find(|(_, kind)| !is_known(kind.behaviour.name()))
                    {
                        let (wanted, known) = (
                            kind.behaviour.name(),
                            Vec::from_iter(config.behaviours.names()),
                        );
                        let cause = format!(
                            "{name:?} has the behaviour {wanted:?}, but the behaviours are {known:?}"
                        );
                        return Err(FileError::Inconsistent(cause)
                            .located(file, &format!("types.{name}.behaviour")));
                    }
                    config.types = types;
                }
                Format::SpawnPlan => {
                    let all = [Some(&config.types), world.get_resource()];
                    let all = || all.iter().flatten();
                    config.plan = Some(SpawnPlan::read(
                        file,
                        |kind| all().any(|types| types.get(kind).is_some()),
                        |name| all().any(|types| types.modifier(name).is_some()),
                    )?);
                }
            }
            Ok(())
        };
        let latest = self.latest.clone().transpose();
        match latest.and_then(|file| {
            file.map(|file| try_overlay(&file).map(|()| file))
                .transpose()
        }) {
            Ok(file) => self.last_good = file,
            Err(fault) => {
                self.last_good.take_if(|file| try_overlay(file).is_err());
                return Err(fault);
            }
        }
        Ok(())
    }
}
