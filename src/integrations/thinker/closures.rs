//! Scorers and actions that are closures over the view.

use std::{fmt, sync::Arc};

use bevy015::ecs::component::StorageType;
use bevy015::prelude::{Commands, Component, Entity, Query, Res, ResMut};
use big_brain::prelude::{ActionBuilder, ActionState, Score, ScorerBuilder};

use super::{Draft, Seen, View};

pub(crate) struct Closure<F: ?Sized>(Arc<F>);

type Scoring<V> = Closure<dyn Fn(&V) -> f32 + Send + Sync>;
type Acting<V> = Closure<dyn Fn(&V, &mut <V as View>::Draft) -> ActionState + Send + Sync>;

impl<F: ?Sized + Send + Sync + 'static> Component for Closure<F> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
}

impl<F: ?Sized> fmt::Debug for Closure<F> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("closure")
    }
}

impl<F: ?Sized + Send + Sync + 'static> ScorerBuilder for Closure<F> {
    fn build(&self, commands: &mut Commands, scorer: Entity, _: Entity) {
        commands.entity(scorer).insert(Self(self.0.clone()));
    }
}

impl<F: ?Sized + Send + Sync + 'static> ActionBuilder for Closure<F> {
    fn build(&self, commands: &mut Commands, action: Entity, _: Entity) {
        commands.entity(action).insert(Self(self.0.clone()));
    }
}

/// A scorer from a closure. The score is clamped to 0 to 1, and NaN counts as 0.
pub fn scorer<V: View>(
    score: impl Fn(&V) -> f32 + Send + Sync + 'static,
) -> impl ScorerBuilder + 'static {
    let closure: Scoring<V> = Closure(Arc::new(score));
    closure
}

/// An action from a closure, which is called once for each decision while the action is chosen.
///
/// It returns `Success` or `Failure` to let the Thinker choose afresh, or `Executing` to go on until
/// another choice wins.
pub fn action<V: View>(
    act: impl Fn(&V, &mut V::Draft) -> ActionState + Send + Sync + 'static,
) -> impl ActionBuilder + 'static {
    let closure: Acting<V> = Closure(Arc::new(act));
    closure
}

pub(crate) fn score<V: View>(seen: Res<Seen<V>>, mut scorers: Query<(&Scoring<V>, &mut Score)>) {
    for (scorer, mut score) in &mut scorers {
        let value = (scorer.0)(&seen.0);
        score.set(if value.is_nan() {
            0.0
        } else {
            value.clamp(0.0, 1.0)
        });
    }
}

pub(crate) fn act<V: View>(
    seen: Res<Seen<V>>,
    mut draft: ResMut<Draft<V>>,
    mut actions: Query<(&Acting<V>, &mut ActionState)>,
) {
    for (action, mut state) in &mut actions {
        match *state {
            ActionState::Requested | ActionState::Executing => {
                *state = (action.0)(&seen.0, &mut draft)
            }
            ActionState::Cancelled => *state = ActionState::Failure,
            _ => {}
        }
    }
}
