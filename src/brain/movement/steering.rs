//! Steering: blends each NPC's heading with avoidance, separation and wall avoidance into a velocity.

mod avoidance;
mod crowd;
mod lanes;
pub(crate) mod motion;
mod queueing;
mod separation;
pub(crate) mod target;
pub(crate) mod update_target;
mod wall_avoidance;

use std::cell::LazyCell;

use bevy::{ecs::query::QueryData, prelude::*};

use crate::actor::{ActorIndex, Alliances, Cadences, Detail, IndexRow, IndexedActor, ThinkRate};
use crate::brain::BrainTuning;
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, parallel};
use crate::space::Layout;
use crowd::{Crowd, Turn};
use motion::{Motion, Steered};
use queueing::Queues;
use separation::Batch;

/// Seconds between one NPC's updates of its avoidance.
const LOOK_AHEAD_INTERVAL: f32 = 1.0 / 16.0;

/// Fewer NPCs than this are not worth a thread.
const MIN_NPCS_PER_THREAD: usize = 512;

settings! {
    /// How NPCs keep clear of walls and of each other. Strengths are shares of their own speed.
    pub struct SteeringTuning {
        /// How far beyond its radius an NPC avoids a wall, in metres.
        wall_margin: f32 = 0.2, [0, 5, "m"];
        /// How hard a wall that it touches pushes.
        wall_push: f32 = 0.35, [0, 2];
        /// How hard a friend that it touches pushes.
        friend_push: f32 = 0.5, [0, 5];
        /// How hard it veers around a friend that is in its way.
        veer: f32 = 0.7, [0, 5];
        /// How much of its speed it gives up for each metre that it comes within 0.1 m of a friend who has right
        /// of way. Without it a crowd presses on its own front.
        yielding: f32 = 20.0, [0, 1000, "per m"];
        /// How fast overlapping NPCs part, in metres per second for each metre of overlap.
        parting: f32 = 16.0, [0, 60, "m/s"];
        /// How fast knock-back dies away, in metres per second per second.
        push_drag: f32 = 18.0, [0.1, 10_000, "m/s²"];
        /// Among more than 256 actors, only NPCs this near a player avoid friends ahead of time, in metres. With
        /// fewer actors, or no player, all do. At 0 none ever does, and at 100000 all always do.
        avoid_within: f32 = 12.0, [0, 100_000, "m"];
        /// How far ahead it looks for friends to avoid, in metres.
        avoid_range: f32 = 5.0, [0.5, 20, "m"];
        /// How many seconds ahead it avoids a collision.
        avoid_horizon: f32 = 1.0, [0.1, 10, "s"];
        /// The share that it takes of the sidestep that would just avoid one.
        avoidance: f32 = 0.5, [0, 2];
        /// How hard it keeps right when it meets a stream of friends.
        keep_right: f32 = 0.55, [0, 2];
    }
}

/// This tick's steering, by slot of the [grid](ActorIndex::grid). It is empty while every NPC is dormant.
#[derive(Resource, Default)]
pub(crate) struct SteeringResults {
    turns: Vec<Turn>,
    steered: Vec<Steered>,
}

impl SteeringResults {
    pub fn is_everyone_dormant(&self) -> bool {
        self.turns.is_empty()
    }

    /// The result for a slot, if its NPC steered on this tick.
    #[inline]
    pub fn of(&self, slot: usize) -> Option<&Steered> {
        (self.turns[slot].steps > 0).then(|| &self.steered[slot])
    }
}

#[derive(QueryData)]
pub(crate) struct Body {
    entity: Entity,
    id: &'static StableId,
    row: &'static IndexRow,
    rate: &'static ThinkRate,
    detail: &'static Detail,
    motion: &'static Motion,
}

pub(crate) fn steer(
    npcs: Query<Body>,
    (actors, layout, alliances): (Res<ActorIndex>, Res<Layout>, Res<Alliances>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    results: ResMut<SteeringResults>,
) {
    let SteeringResults { turns, steered } = results.into_inner();
    turns.clear();
    if npcs
        .iter()
        .fold(true, |all, npc| all & npc.rate.is_dormant())
    {
        return;
    }
    let (grid, nobody) = (actors.grid(), Motion::default());
    let obstacle = |(slot, actor): (usize, &IndexedActor)| {
        (slot, Motion::of_obstacle(actor.velocity, actor.faction.0))
    };
    let players = (grid.first_unsorted()..).zip(actors.protagonists());
    let obstacles = Vec::from_iter(actors.bystanders().chain(players).map(obstacle));
    let mut motions = vec![&nobody; grid.points().len()];
    obstacles
        .iter()
        .for_each(|(slot, motion)| motions[*slot] = motion);

    turns.resize(motions.len(), default());
    let (cadences, look_ahead) = (
        Cadences::of_every_step(&clock),
        clock.every(LOOK_AHEAD_INTERVAL),
    );
    let (steps, mut has_sleepers) = (cadences.steps(), false);
    npcs.iter().for_each(|npc| {
        let Some(slot) = actors.slot(npc.entity, *npc.row) else {
            return;
        };
        // Thinking sets the rate to `EveryTick`, until the mover sets the next.
        let (has_thought, is_asleep) = (*npc.rate == ThinkRate::EveryTick, npc.rate.is_dormant());
        let is_due = has_thought | (cadences.turn(*npc.id, *npc.detail).is_some() & !is_asleep);
        let is_busy = has_thought && npc.motion.target.think_rate == ThinkRate::EveryTick;
        let steps = if is_busy {
            1
        } else {
            steps[*npc.detail as usize]
        };
        turns[slot] = Turn {
            steps: steps * u8::from(is_due),
            has_thought,
            looks_ahead: look_ahead.is_due(*npc.id),
            is_asleep,
        };
        motions[slot] = npc.motion;
        has_sleepers |= is_asleep;
    });
    let mut crowd = Crowd {
        grid,
        motions,
        extra_pairs: Vec::new(),
        alliances: &alliances,
        tuning: &tuning.steering,
        dt: clock.dt(),
    };
    crowd.find_extra_pairs(&actors, &layout);

    steered.resize(grid.len(), default());
    let parts = parallel::map_chunks_mut(steered, MIN_NPCS_PER_THREAD, |first, chunk| {
        let slots = (first..).zip(&turns[first..first + chunk.len()]);
        let due = slots
            .filter(|(_, turn)| turn.steps > 0)
            .map(|(slot, &turn)| (slot, turn));
        steer_slots(&crowd, due, has_sleepers.then_some(turns), (first, chunk))
    });
    let (mut touched, mut held_up): (Vec<_>, Vec<_>) = default();
    for part in parts {
        touched.extend(part.touched);
        held_up.extend(part.held_up);
    }
    let by_players = crowd
        .extra_pairs
        .iter()
        .filter(|pair| pair.1 as usize >= grid.len());
    touched.extend(
        by_players
            .map(|pair| pair.0 as usize)
            .filter(|&slot| turns[slot].is_asleep),
    );
    touched.sort_unstable();
    touched.dedup();
    touched.iter().for_each(|&slot| turns[slot].steps = 1);
    steer_slots(
        &crowd,
        touched.iter().map(|&slot| (slot, turns[slot])),
        None,
        (0, steered),
    );

    let queues = LazyCell::new(|| Queues::count(npcs.iter().map(|npc| &npc.motion.target)));
    for slot in held_up {
        let at = grid.points()[slot].xy();
        steered[slot].crowded_out = queues.is_near_its_goal(at, crowd.motions[slot]);
    }
}

/// The slots that steering leaves work for.
#[derive(Default)]
struct Leftovers {
    /// Sleepers that someone has run into. They steer on the same tick.
    touched: Vec<usize>,
    /// NPCs that stopped friends are in the way of.
    held_up: Vec<usize>,
}

/// Writes the result of each slot to `results`, which starts at slot `first`. `turns` is needed if anyone is asleep.
fn steer_slots(
    crowd: &Crowd,
    due: impl Iterator<Item = (usize, Turn)>,
    turns: Option<&Vec<Turn>>,
    (first, results): (usize, &mut [Steered]),
) -> Leftovers {
    let (mut batch, mut left, mut due) = (Batch::default(), Leftovers::default(), due.peekable());
    while due.peek().is_some() {
        batch.steer(crowd, due.by_ref().take(Batch::SIZE), |slot, steered| {
            left.held_up.extend(steered.crowded_out.then_some(slot));
            results[slot - first] = steered;
        });
        if let Some(turns) = turns {
            batch.for_each_touched(crowd, |slot| {
                left.touched.extend(turns[slot].is_asleep.then_some(slot))
            });
        }
    }
    left
}
