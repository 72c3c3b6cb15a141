//! Keeping up with the files, and putting what they say in force.

use std::sync::Arc;

use bevy::asset::{AssetPath, LoadState};
use bevy::prelude::*;

use super::{DesignFiles, FileRead, Format, loader::DesignFile};
use crate::config::{
    npc_type::{NpcTypes, revise},
    tuning::{self, Tuning},
};
use crate::pacing::Knobs;
use crate::settings::{carry_over, file::FileError};
use crate::spawning::SpawnPlan;

type Bytes = Arc<[u8]>;

struct Entry {
    format: Format,
    path: AssetPath<'static>,
    handle: Option<Handle<DesignFile>>,
    /// What the asset server last gave.
    latest: Option<Result<Bytes, FileError>>,
    last_good: Option<Bytes>,
    /// What has been said of the latest.
    report: Option<FileRead>,
}

/// What files add up to.
#[derive(Clone)]
struct Design {
    tuning: Tuning,
    knobs: Knobs,
    types: NpcTypes,
    plan: Option<SpawnPlan>,
}

#[derive(Resource, Default)]
pub(crate) struct ConfigFiles {
    wanted: DesignFiles,
    entries: Vec<Entry>,
    /// What the game had before any file, and what the files last made of that.
    designs: Option<(Design, Design)>,
    is_outdated: bool,
}

pub(crate) fn is_ready(shelf: Res<ConfigFiles>) -> bool {
    !shelf.is_outdated
}

pub(crate) fn follow(world: &mut World) {
    world.try_resource_scope(|world, mut shelf: Mut<ConfigFiles>| {
        let none = DesignFiles::default();
        let wanted = world.get_resource::<DesignFiles>().unwrap_or(&none);
        if *wanted != shelf.wanted {
            shelf.restock(wanted, world);
        }
        let has_news = shelf
            .entries
            .iter_mut()
            .fold(false, |any, entry| entry.poll(world) | any);
        shelf.is_outdated |= has_news;
        if shelf.is_outdated && shelf.entries.iter().all(|entry| entry.latest.is_some()) {
            shelf.is_outdated = false;
            shelf.put_in_force(world);
        }
    });
}

impl ConfigFiles {
    fn restock(&mut self, wanted: &DesignFiles, world: &World) {
        let server = world
            .get_resource::<AssetServer>()
            .filter(|_| world.contains_resource::<Assets<DesignFile>>());
        let mut old = std::mem::take(&mut self.entries);
        let entry = |(format, path): &(Format, AssetPath<'static>)| {
            let kept = old
                .iter()
                .position(|it| (it.format, &it.path) == (*format, path));
            kept.map(|index| old.swap_remove(index))
                .unwrap_or_else(|| Entry {
                    format: *format,
                    path: path.clone(),
                    handle: server.map(|it| it.load(path)),
                    latest: None,
                    last_good: None,
                    report: None,
                })
        };
        self.entries = wanted.0.iter().map(entry).collect();
        (self.wanted, self.is_outdated) = (wanted.clone(), true);
    }

    fn put_in_force(&mut self, world: &mut World) {
        let (base, old) = self.designs.get_or_insert_with(|| {
            let tuning = world
                .get_resource::<Tuning>()
                .filter(|it| it.check().is_ok())
                .copied()
                .unwrap_or_default();
            let base = Design {
                tuning,
                knobs: world.get_resource().copied().unwrap_or_default(),
                types: world.get_resource().cloned().unwrap_or_default(),
                plan: None,
            };
            (base.clone(), base)
        });
        let mut new = base.clone();
        for entry in &mut self.entries {
            let report = FileRead {
                path: entry.path.clone(),
                fault: entry.lay_over(&mut new, world).err(),
            };
            if entry.report.replace(report.clone()).as_ref() != Some(&report) {
                match &report.fault {
                    Some(fault) => error!(
                        "{}: {fault}; the last good values stay in force",
                        report.path
                    ),
                    None => debug!("{} is in force", report.path),
                }
                world.write_message(report);
            }
        }
        if old.tuning != new.tuning {
            carry_over(
                &old.tuning,
                &new.tuning,
                &mut *world.get_resource_or_init::<Tuning>(),
            );
        }
        if old.knobs != new.knobs {
            carry_over(
                &old.knobs,
                &new.knobs,
                &mut *world.get_resource_or_init::<Knobs>(),
            );
        }
        if old.types != new.types {
            revise(world, &old.types, &new.types);
        }
        if let Some(plan) = new.plan.as_ref().filter(|_| old.plan != new.plan) {
            world.insert_resource(plan.clone());
        }
        *old = new;
    }
}

impl Entry {
    /// Says whether the asset server has something new.
    fn poll(&mut self, world: &World) -> bool {
        let unreadable = |cause: String| Some(Err(FileError::Unreadable(cause)));
        let now = match (
            &self.handle,
            world.get_resource::<AssetServer>(),
            world.get_resource::<Assets<DesignFile>>(),
        ) {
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

    /// Lays on the latest bytes, or else the last good ones. A file that was refused is tried again
    /// each time, because another may have been mended.
    fn lay_over(&mut self, design: &mut Design, world: &World) -> Result<(), FileError> {
        let mut lay = |file: &[u8]| {
            match self.format {
                Format::Tuning => {
                    (design.tuning, design.knobs) =
                        tuning::read(file, (design.tuning, design.knobs))?
                }
                Format::NpcTypes => {
                    let types = design.types.clone().overlaid(file)?;
                    if let Some((name, fault)) =
                        types.faulty_specialty(&design.types, world.resource())
                    {
                        return Err(fault.located(file, &format!("types.{name}.specialty")));
                    }
                    design.types = types;
                }
                Format::SpawnPlan => {
                    let all = [Some(&design.types), world.get_resource()];
                    design.plan = Some(SpawnPlan::read(file, |kind| {
                        all.iter().flatten().any(|it| it.get(kind).is_some())
                    })?);
                }
            }
            Ok(())
        };
        let latest = self.latest.clone().transpose();
        match latest.and_then(|file| file.map(|file| lay(&file).map(|()| file)).transpose()) {
            Ok(file) => self.last_good = file,
            Err(fault) => {
                self.last_good.take_if(|file| lay(file).is_err());
                return Err(fault);
            }
        }
        Ok(())
    }
}
