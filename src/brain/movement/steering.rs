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

use bevy::{ecs::query::QueryData, prelude::*};

use crate::actor::{ActorIndex, Alliances, Cadences, Detail, IndexRow, IndexedActor, ThinkRate};
use crate::brain::BrainTuning;
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, parallel};
use crate::space::Layout;
use crowd::{Crowd, Turn};
use motion::{Motion, SteeringState};
use queueing::Queues;
use separation::Batch;

/// Seconds between one NPC's updates of its avoidance.
const LOOK_AHEAD_INTERVAL: f32 = 1.0 / 16.0;

/// Fewer NPCs than this are not worth a thread.
const MIN_NPCS_PER_THREAD: usize = 256;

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

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Body {
    entity: Entity,
    id: &'static StableId,
    row: &'static IndexRow,
    rate: &'static mut ThinkRate,
    detail: &'static Detail,
    motion: &'static mut Motion,
    state: &'static mut SteeringState,
}

/// The slots that steering leaves work for.
#[derive(Default)]
struct Leftovers {
    /// Actors that someone has run into, and that may be asleep.
    touched: Vec<usize>,
    in_the_way: Vec<(usize, usize)>,
}

/// `motions` is by slot of the [grid](ActorIndex::grid), and is filled anew on each tick.
pub(crate) fn steer(
    mut npcs: Query<Body>,
    (actors, layout, alliances): (Res<ActorIndex>, Res<Layout>, Res<Alliances>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    mut motions: Local<Vec<Motion>>,
) {
    let asleep = npcs
        .iter()
        .fold(0, |count, npc| count + usize::from(npc.rate.is_dormant()));
    let grid = actors.grid();
    if asleep == npcs.iter().len()
        && !actors
            .protagonists()
            .iter()
            .any(|player| is_near_anyone(player, &actors))
    {
        return;
    }
    motions.clear();
    motions.resize(grid.points().len(), default());
    let players = (grid.first_unsorted()..).zip(actors.protagonists());
    for (slot, actor) in actors.bystanders().chain(players) {
        motions[slot] = Motion::of_obstacle(actor.velocity, actor.faction.0);
    }
    let mut turns = gather(&mut npcs, &mut motions, &actors, &clock);
    let mut crowd = Crowd {
        grid,
        motions: &motions,
        extra_pairs: Vec::new(),
        alliances: &alliances,
        tuning: &tuning.steering,
        dt: clock.dt(),
    };
    crowd.find_extra_pairs(&actors, &layout);
    let parts = parallel::map_chunks_mut(&mut turns, MIN_NPCS_PER_THREAD, |first, chunk| {
        let due = (first..)
            .zip(chunk)
            .filter_map(|(slot, turn)| Some((slot, turn.take()?)));
        steer_slots(&crowd, due, asleep > 0)
    });

    let by_players = crowd
        .extra_pairs
        .iter()
        .filter(|pair| pair.1 as usize >= grid.len());
    let touched = parts.iter().flat_map(|part| part.touched.iter().copied());
    for slot in touched.chain(by_players.map(|pair| pair.0 as usize)) {
        if let Some(mut npc) = actors
            .entity_in(slot)
            .and_then(|npc| npcs.get_mut(npc).ok())
            && *npc.rate == ThinkRate::Asleep
        {
            *npc.rate = ThinkRate::Regular;
        }
    }
    let in_the_way = Vec::from_iter(parts.into_iter().flat_map(|part| part.in_the_way));
    mark_the_crowded_out(&mut npcs, &in_the_way, &actors);
}

/// Whether a player may be touching anyone.
fn is_near_anyone(player: &IndexedActor, actors: &ActorIndex) -> bool {
    let (range, mut is_near) = (player.radius + actors.largest_radius(), false);
    actors.for_each_near(player.at, range, |_| is_near = true);
    is_near
}

/// Copies each NPC's motion to its slot, and lists by slot those who are due to steer.
fn gather<'a>(
    npcs: &'a mut Query<Body>,
    motions: &mut [Motion],
    actors: &ActorIndex,
    clock: &Clock,
) -> Vec<Option<Turn<'a>>> {
    let (cadences, look_ahead) = (
        Cadences::of_every_step(clock),
        clock.every(LOOK_AHEAD_INTERVAL),
    );
    let mut turns = Vec::new();
    turns.resize_with(actors.grid().len(), || None);
    for npc in npcs {
        let Some(slot) = actors.slot(npc.entity, *npc.row) else {
            continue;
        };
        motions[slot] = *npc.motion;
        // Thinking sets the rate to `EveryTick`, until the mover sets the next.
        let has_thought = *npc.rate == ThinkRate::EveryTick;
        if has_thought || (!npc.rate.is_dormant() && cadences.turn(*npc.id, *npc.detail).is_some())
        {
            let is_busy = has_thought && npc.state.target.think_rate == ThinkRate::EveryTick;
            turns[slot] = Some(Turn {
                steps: if is_busy {
                    1
                } else {
                    cadences.steps_until_turn(*npc.id, *npc.detail)
                },
                has_thought,
                looks_ahead: look_ahead.is_due(*npc.id),
                motion: npc.motion.into_inner(),
                state: npc.state.into_inner(),
            });
        }
    }
    turns
}

fn steer_slots<'a>(
    crowd: &Crowd<'a>,
    due: impl Iterator<Item = (usize, Turn<'a>)>,
    has_sleepers: bool,
) -> Leftovers {
    let (mut batch, mut touched, mut due) = (Batch::default(), Vec::new(), due.peekable());
    while due.peek().is_some() {
        batch.steer(crowd, due.by_ref().take(Batch::SIZE));
        if has_sleepers {
            // A sleeper is still, and has no heading.
            let is_still = |row: &Motion| (row.velocity, row.heading) == default();
            batch.for_each_touched(crowd, |slot| {
                touched.extend(is_still(&crowd.motions[slot]).then_some(slot))
            });
        }
    }
    Leftovers {
        touched,
        in_the_way: batch.in_the_way,
    }
}

/// Marks the NPCs that stopped friends hold up near their goal. The pairs of one slot are together.
fn mark_the_crowded_out(
    npcs: &mut Query<Body>,
    in_the_way: &[(usize, usize)],
    actors: &ActorIndex,
) {
    let (points, mut queues) = (actors.grid().points(), None);
    for pairs in in_the_way.chunk_by(|a, b| a.0 == b.0) {
        let (slot, body) = (pairs[0].0, |slot| npcs.get(actors.entity_in(slot)?).ok());
        let Some(npc) = body(slot) else {
            continue;
        };
        let (entity, target) = (npc.entity, &npc.state.target);
        let holds_up = |&(_, slot): &(_, usize)| {
            body(slot)
                .is_some_and(|other| target.is_held_up_by(&other.state.target, points[slot].xy()))
        };
        let count = || Queues::count(npcs.iter().map(|npc| &npc.state.target));
        if pairs.iter().any(holds_up)
            && (queues.get_or_insert_with(count)).is_near_its_goal(
                points[slot].xy(),
                target,
                npc.motion.space,
            )
            && let Ok(mut npc) = npcs.get_mut(entity)
        {
            npc.state.is_crowded_out = true;
        }
    }
}
