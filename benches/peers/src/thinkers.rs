//! big-brain, choosing among four trivial scorers. It moves nobody.

use std::time::Instant;

use bevy::ecs::schedule::ExecutorKind;
use bevy::prelude::*;
use big_brain::prelude::*;

use crate::trial::{Measured, Trial};

/// Four needs that rise and wrap around, each at its own rate.
#[derive(Component)]
struct Needs(Vec4);

#[derive(Component, Clone, Debug, ScorerBuilder)]
struct Need(usize);

#[derive(Component, Clone, Debug, ActionBuilder)]
struct Meet;

fn score(mut needs: Query<&mut Needs>, mut scorers: Query<(&Actor, &Need, &mut Score)>) {
    for mut needs in &mut needs {
        needs.0 = (needs.0 + Vec4::new(1.0, 2.0, 3.0, 4.0) * 0.0005).fract();
    }
    for (actor, need, mut score) in &mut scorers {
        score.set(needs.get(actor.0).map_or(0.0, |needs| needs.0[need.0]));
    }
}

fn act(mut actions: Query<&mut ActionState, With<Meet>>) {
    for mut state in &mut actions {
        match *state {
            ActionState::Requested => *state = ActionState::Executing,
            ActionState::Cancelled => *state = ActionState::Failure,
            _ => {}
        }
    }
}

pub fn run(trial: &Trial) -> Measured {
    let mut app = App::new();
    app.add_plugins(BigBrainPlugin::new(Update)).add_systems(
        Update,
        (
            score.in_set(BigBrainSet::Scorers),
            act.in_set(BigBrainSet::Actions),
        ),
    );
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor_kind(ExecutorKind::SingleThreaded);
    }
    for index in 0..trial.npcs {
        let thinker = (0..4).fold(Thinker::build().picker(Highest), |thinker, need| {
            thinker.when(Need(need), Meet)
        });
        app.world_mut().spawn((
            thinker,
            Needs((Vec4::new(0.11, 0.23, 0.37, 0.53) * index as f32).fract()),
        ));
    }
    let tick = |_| {
        let began = Instant::now();
        app.update();
        began.elapsed().as_secs_f64() * 1000.0
    };
    Measured::of((0..trial.ticks()).map(tick).collect())
}
