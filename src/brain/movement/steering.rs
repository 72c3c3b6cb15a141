//! Steering: blends each NPC's heading with avoidance, separation and wall avoidance into a velocity.

mod avoidance;
mod crowd;
mod gather;
mod lanes;
pub(crate) mod motion;
mod queueing;
mod separation;
pub(crate) mod target;
pub(crate) mod update_target;
mod wall_avoidance;

use bevy::prelude::*;

use crate::actor::{ActorIndex, Alliances, ThinkRate};
use crate::brain::BrainTuning;
use crate::settings::{Live, settings};
use crate::sim::{Clock, parallel};
use crate::space::Layout;
use crowd::{Crowd, Turn};
use gather::{Body, MotionStore, Rates};
use motion::Motion;
use separation::Batch;

/// A crowd is mostly asleep if no more than one in this many is awake.
const MOSTLY_ASLEEP: usize = 32;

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
        /// Among more than 256 actors, NPCs this near a player avoid friends ahead of time, in metres, and those on
        /// errands do in oncoming traffic. With fewer actors, or no player, all do. At 0 none ever does, and at 100000 all do.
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

/// The slots that steering leaves work for.
#[derive(Default)]
struct Leftovers {
    /// Actors that someone has run into, and that may be asleep.
    touched: Vec<usize>,
    in_the_way: Vec<(usize, usize)>,
}

pub(crate) fn steer(
    mut npcs: Query<Body>,
    (actors, layout, alliances): (Res<ActorIndex>, Res<Layout>, Res<Alliances>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    mut store: Local<MotionStore>,
) {
    let (tuning, rates, grid) = (&tuning.steering, Rates::new(&clock), actors.grid());
    let take_turns = |motions: &[Motion], turns: Vec<Option<Turn>>, has_sleepers| {
        let mut crowd = Crowd {
            grid,
            motions,
            extra_pairs: Vec::new(),
            alliances: &alliances,
            tuning,
            dt: clock.dt(),
        };
        crowd.find_extra_pairs(&actors, &layout);
        steer_all(&crowd, turns, has_sleepers)
    };
    let count = npcs.iter().len();
    let awake = (npcs.iter()).fold(0, |awake, npc| awake + usize::from(!npc.rate.is_dormant()));
    store.reset(&actors);
    let turns = match awake * MOSTLY_ASLEEP <= count {
        true => store.gather_few(&mut npcs, (&actors, tuning.avoid_range), rates),
        false => store.gather_all(&mut npcs, &actors, rates),
    };
    let Leftovers {
        mut touched,
        in_the_way,
    } = take_turns(&store.motions, turns, awake < count);
    queueing::mark_the_crowded_out(&mut npcs, &in_the_way, &actors);

    // A sleeper that someone has run into makes room on the same tick.
    touched.retain(|&slot| {
        let npc = actors
            .entity_in(slot)
            .and_then(|npc| npcs.get_mut(npc).ok());
        let sleeper = npc.filter(|npc| *npc.rate == ThinkRate::Asleep);
        sleeper
            .map(|mut npc| *npc.rate = ThinkRate::Regular)
            .is_some()
    });
    if !touched.is_empty() {
        touched.sort_unstable();
        let turns = store.gather_these(&mut npcs, (&actors, tuning.avoid_range), rates, &touched);
        take_turns(&store.motions, turns, false);
    }
}

fn steer_all<'a>(
    crowd: &Crowd<'a>,
    mut turns: Vec<Option<Turn<'a>>>,
    has_sleepers: bool,
) -> Leftovers {
    let is_still =
        |&slot: &usize| (crowd.motions[slot].velocity, crowd.motions[slot].heading) == default();
    let parts = parallel::map_chunks_mut(&mut turns, MIN_NPCS_PER_THREAD, |_, turns| {
        let (mut batch, mut touched) = (Batch::default(), Vec::new());
        for turns in turns.chunks_mut(Batch::SIZE) {
            batch.steer(crowd, turns);
            if has_sleepers {
                batch.for_each_touched(crowd, |slot| touched.extend(Some(slot).filter(is_still)));
            }
        }
        (touched, batch.in_the_way)
    });
    let by_players = (crowd.extra_pairs.iter()).filter(|pair| pair.1 as usize >= crowd.grid.len());
    let mut left = Leftovers::default();
    left.touched.extend(by_players.map(|pair| pair.0 as usize));
    for (touched, in_the_way) in parts {
        left.touched.extend(touched);
        left.in_the_way.extend(in_the_way);
    }
    left
}
