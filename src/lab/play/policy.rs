//! Puts a trained policy, or one that is being trained, in command of a run.

use std::{path::Path, sync::Arc};

use bevy::prelude::*;

use crate::commander::Commander;
use crate::director::Director;
use crate::lab::{LabError, files};
use crate::policy::{HasPolicy, PolicyRunner};
use crate::trained::{
    TrainedCommander, TrainedDirector, TrainedPolicy,
    choice::{Chooser, Head},
};

/// A variant whose name ends in this is the path of a trained policy.
pub(crate) const EXTENSION: &str = ".policy.ron";

/// Who answers the Commanders' questions and who the Directors'. A role with nobody keeps the game's policy.
#[derive(Clone, Default)]
pub(crate) struct Choosers {
    pub commander: Option<Arc<dyn Chooser>>,
    pub director: Option<Arc<dyn Chooser>>,
}

/// Reads a policy's file. One with no network is refused, since it would be measured as if it did something.
pub(crate) fn read(path: &Path) -> Result<TrainedPolicy, LabError> {
    let policy = files::read(path, TrainedPolicy::from_ron)?;
    let choosers = Choosers::from(&policy);
    match choosers.commander.or(choosers.director) {
        Some(_) => Ok(policy),
        None => Err(files::refuse(
            path,
            "it has no trained Commander or Director",
        )),
    }
}

impl From<&TrainedPolicy> for Choosers {
    fn from(TrainedPolicy(networks): &TrainedPolicy) -> Self {
        let chooser = |head| {
            let network = networks.get(head);
            network.map(|_| networks.clone() as Arc<dyn Chooser>)
        };
        Self {
            commander: chooser(Head::Tactic),
            director: chooser(Head::Objective),
        }
    }
}

impl Choosers {
    /// Applies to the Commanders and Directors that exist, and to any that are spawned later.
    pub fn install(&self, world: &mut World) {
        if let Some(chooser) = self.commander.clone() {
            install::<Commander>(world, move || {
                Box::new(TrainedCommander::new(chooser.clone()))
            });
        }
        if let Some(chooser) = self.director.clone() {
            install::<Director>(world, move || {
                Box::new(TrainedDirector::new(chooser.clone()))
            });
        }
    }
}

fn install<H: HasPolicy>(
    world: &mut World,
    make: impl Fn() -> Box<H::Policy> + Send + Sync + 'static,
) {
    for mut holder in world.query::<&mut H>().iter_mut(world) {
        *holder.runner_mut() = PolicyRunner::new(make());
    }
    world.add_observer(move |new: On<Insert, H>, mut holders: Query<&mut H>| {
        if let Ok(mut holder) = holders.get_mut(new.entity) {
            *holder.runner_mut() = PolicyRunner::new(make());
        }
    });
}
