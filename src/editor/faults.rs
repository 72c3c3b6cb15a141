//! Reports mistakes in a level, each once.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::ids::EditorId;
use crate::sim::Clock;

/// Seconds that a name may match nothing before that is reported, since what it names may still be loading.
pub(super) const GRACE: f32 = 2.0;

/// A mistake in an object of a level. It is logged as an error too.
#[derive(Message, thiserror::Error, Clone, Debug, PartialEq, Eq)]
#[error("{label}: {cause}")]
#[non_exhaustive]
pub struct LevelFault {
    /// The object.
    pub object: Entity,
    /// What a designer can find it by.
    pub label: String,
    /// What is wrong with it.
    pub cause: String,
}

impl LevelFault {
    /// A command that reports a fault of its entity.
    pub fn report(cause: impl Into<String>) -> impl EntityCommand<Out = ()> {
        let cause = cause.into();
        move |entity: EntityWorldMut| {
            let (object, name) = (entity.id(), entity.get::<Name>());
            let label = entity.get::<EditorId>().map(|id| id.label.clone());
            let label = label.or(name.map(|name| format!("{:?}", name.as_str())));
            let label = label.unwrap_or_else(|| object.to_string());
            let fault = Self {
                object,
                label,
                cause,
            };
            error!("{fault}");
            entity.into_world_mut().write_message(fault);
        }
    }
}

struct Waiting {
    cause: String,
    /// The seconds left until it is reported, or `None` once it has been.
    left: Option<f32>,
}

/// The fields, by object, that name something which is not there.
#[derive(Resource, Default)]
pub(super) struct Unmatched(BTreeMap<(Entity, &'static str), Waiting>);

impl Unmatched {
    /// Notes whether a field's name has been found, and gives what it names.
    pub fn check<T>(
        &mut self,
        field: (Entity, &'static str),
        found: Result<T, String>,
    ) -> Option<T> {
        match found {
            Ok(found) => {
                self.0.remove(&field);
                Some(found)
            }
            Err(cause) => {
                let left = self
                    .0
                    .get(&field)
                    .map_or(Some(GRACE), |waiting| waiting.left);
                self.0.insert(field, Waiting { cause, left });
                None
            }
        }
    }
}

pub(super) fn report_unmatched(
    mut unmatched: ResMut<Unmatched>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    unmatched.0.retain(|&(object, _), Waiting { cause, left }| {
        let Ok(mut object) = commands.get_spawned_entity(object) else {
            return false;
        };
        *left = left.map(|seconds| seconds - clock.dt());
        if left.take_if(|seconds| *seconds <= 0.0).is_some() {
            object.queue_silenced(LevelFault::report(cause.clone()));
        }
        true
    });
}
