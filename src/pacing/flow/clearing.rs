//! Marks the ground that players see as cleared.

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;

use super::Flow;
use crate::actor::{ActorIndex, Figure, PlayerView};
use crate::pacing::{Cameras, PacingTuning};
use crate::settings::Live;
use crate::sim::{Clock, Point, StableId};
use crate::space::{FlowMap, Layout};

/// Seconds between two looks at one piece of ground. A shorter glimpse may be missed.
pub(crate) const LOOK_INTERVAL: f32 = 0.2;

/// Among triangles, where a sight line costs far more, each look tests one cell in this many.
const CELLS_PER_LINE_AMONG_FLOORS: usize = 4;

/// The widest screen that is followed, in metres from the player.
const FURTHEST_CORNER: f32 = 200.0;

/// All that decides what a player sees, apart from the level.
#[derive(Clone, Copy, PartialEq)]
struct Viewpoint {
    eye: Point,
    view: PlayerView,
    range: f32,
}

/// Skips the looks of a player who has seen all that there is to see from where it stands. It changes no result.
#[derive(Clone, Default)]
pub(crate) struct StillPlayers {
    level: Option<(Arc<FlowMap>, Layout)>,
    /// Each player's viewpoint, and the step since which it has had it.
    since: BTreeMap<StableId, (Viewpoint, u64)>,
}

impl StillPlayers {
    fn forget_unless_in(&mut self, map: &Arc<FlowMap>, layout: &Layout) {
        let is_the_same = |(old_map, old): &(_, Layout)| {
            Arc::ptr_eq(old_map, map) && old.has_the_same_walls(layout)
        };
        if !self.level.as_ref().is_some_and(is_the_same) {
            *self = Self {
                level: Some((map.clone(), layout.clone())),
                ..default()
            };
        }
    }

    /// For how many steps a player has had this viewpoint.
    fn steps_still(&mut self, player: StableId, now: Viewpoint, step: u64) -> u64 {
        let known = self.since.entry(player).or_insert((now, step));
        if known.0 != now {
            *known = (now, step);
        }
        step.saturating_sub(known.1)
    }
}

pub(crate) fn clear_seen_ground(
    (actors, layout, clock): (Res<ActorIndex>, Res<Layout>, Res<Clock>),
    (views, cameras): (Query<(&PlayerView, &Figure)>, Cameras),
    tuning: Res<Live<PacingTuning>>,
    mut flow: ResMut<Flow>,
) {
    let Some((map, _)) = flow.level.clone() else {
        return;
    };
    let (axes, ticks) = (
        layout.axes,
        (LOOK_INTERVAL / clock.dt()).round().clamp(1.0, 1000.0) as u64,
    );
    let (look, part) = (
        (clock.steps() / ticks) as usize,
        (clock.steps() % ticks) as u32,
    );
    // At first all is looked at together, before anything can be spawned.
    let rows = if flow.cleared.is_empty() {
        (0, 1)
    } else {
        (part, ticks as u32)
    };
    let stride = if layout.has_mesh() {
        CELLS_PER_LINE_AMONG_FLOORS
    } else {
        1
    };
    flow.still.forget_unless_in(&map, &layout);
    flow.still.since.retain(|&id, _| actors.is_protagonist(id));
    for player in actors.protagonists() {
        let Ok((&own, figure)) = views.get(player.entity) else {
            continue;
        };
        let automatic = (own == PlayerView::Automatic)
            .then(|| cameras.view_of(axes.position(player.at), &axes));
        let view = automatic.flatten().unwrap_or(own);
        let eye = player.at.raised(figure.eye_height);
        let range = tuning
            .flow
            .clear_range
            .max(view.reach(eye, &axes).min(FURTHEST_CORNER));
        let still =
            flow.still
                .steps_still(player.id, Viewpoint { eye, view, range }, clock.steps());
        if still > ticks * stride as u64 {
            continue;
        }
        let is_seen = |spot: Point| {
            let head = spot.raised(Figure::default().eye_height);
            head.ground.distance(eye.ground) <= range
                && view.covers(eye, head, 0.0, &axes)
                && (!own.needs_a_line() || layout.sees(head, eye))
        };
        for (_, patch) in map.near(eye.ground, range, rows) {
            if !flow.has_seen(patch)
                && patch
                    .spots()
                    .skip(look % stride)
                    .step_by(stride)
                    .any(is_seen)
            {
                flow.cleared.insert(patch.key());
            }
        }
    }
}
