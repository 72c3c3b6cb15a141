//! Automatic link traversal: opens doors and moves NPCs along links, unless the game does that itself.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{Condition, DueList, Modifiers, Pose};
use crate::brain::{BrainTuning, DesiredMotion, Locomotion, Mover, Route, Travel};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Point, StableIds};
use crate::space::{Door, DoorState, LinkKind};

/// An NPC this many metres from its expected position has been moved by the game.
const MOVED_DISTANCE: f32 = 0.1;

/// An NPC that the game or physics moves has crossed once it is within this many metres of the far end.
const GAME_MOVER_TOLERANCE: f32 = 0.3;

/// Within this many metres, an NPC counts as level with the link's far end, or directly over it.
const ARRIVAL_TOLERANCE: f32 = 0.02;

/// How fast an NPC comes down from a jump, in metres per second.
const FALL_SPEED: f32 = 6.0;

/// The [`Crossing`](crate::brain::Crossing)s at which an NPC waits for the game's
/// [`EndCrossing`](crate::brain::EndCrossing), as it must for an animation. By default there are none.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::brain::ManualCrossings;
/// App::new().insert_resource(ManualCrossings::Links);
/// ```
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum ManualCrossings {
    /// NPCs open doors and go along links by themselves.
    #[default]
    None,
    /// The game opens doors.
    Doors,
    /// The game takes NPCs along links, and over the drops and jumps that the bake finds.
    Links,
    /// The game does both.
    All,
}

/// [`ManualCrossings::Links`] for this NPC alone, such as one whose character controller does its jumping.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component, Default)]
pub struct ManualLinks;

impl ManualCrossings {
    pub(crate) fn covers(self, kind: LinkKind) -> bool {
        matches!(
            (self, kind == LinkKind::Door),
            (Self::All, _) | (Self::Doors, true) | (Self::Links, false)
        )
    }
}

/// Where one step along a link ends. An NPC goes up first and down last, which keeps it off the ledge.
fn step(at: Point, to: Point, kind: LinkKind, locomotion: &Locomotion, seconds: f32) -> Point {
    let run = locomotion.run.max(locomotion.walk);
    let (across, up, down) = match kind {
        LinkKind::Jump => (run, run, FALL_SPEED),
        _ if locomotion.walk > 0.0 => (locomotion.walk, locomotion.walk, locomotion.walk),
        _ => (run, run, run),
    };
    let rise = to.height - at.height;
    if rise > ARRIVAL_TOLERANCE || at.ground.distance(to.ground) < ARRIVAL_TOLERANCE {
        at.raised(rise.clamp(-down * seconds, up * seconds))
    } else {
        let ground = at.ground.move_towards(to.ground, across * seconds);
        Point::new(ground, at.height)
    }
}

type Traverser<'a> = (
    &'a Pose,
    &'a Condition,
    &'a Locomotion,
    &'a Modifiers,
    &'a Mover,
    &'a mut Route,
    &'a mut DesiredMotion,
);

pub(crate) fn traverse_links(
    mut npcs: Query<Traverser>,
    due: Res<DueList>,
    mut doors: Query<&mut Door>,
    (ids, axes, clock): (Res<StableIds>, Res<Axes>, Res<Clock>),
    tuning: Res<Live<BrainTuning>>,
) {
    due.for_each_busy(&mut npcs, |npc| {
        let (pose, condition, locomotion, modifiers, &mover, mut route, mut motion) = npc;
        if route.travel() != Travel::Crossing {
            return;
        }
        let (Some((link, kind, to)), Some((expected, from)), Some(at)) =
            (route.links.next(), route.links.automatic(), pose.at)
        else {
            return;
        };
        let record = route.links.edit();
        // A body that the crate does not move may slide to a stop.
        let (slack, arrival) = match mover {
            Mover::Kinematic => (MOVED_DISTANCE, ARRIVAL_TOLERANCE * 2.0),
            _ => (GAME_MOVER_TOLERANCE, GAME_MOVER_TOLERANCE),
        };
        if !clock.reached(from) {
            if kind != LinkKind::Door && at.distance(expected) > slack {
                record.automatic = None;
            }
        } else if !condition.can_act() {
            record.deadline = clock.after(tuning.route.crossing_time);
        } else if kind == LinkKind::Door {
            if let Some(mut door) = ids.entity(link).and_then(|door| doors.get_mut(door).ok())
                && door.state == DoorState::Closed
            {
                door.state = DoorState::Open;
            }
            record.next = None;
        } else if at.distance(to) < arrival {
            (record.next, record.landing) = (None, Some(to));
        } else {
            let next = step(at, to, kind, locomotion, clock.dt() * modifiers.speed);
            // Progress extends the deadline, so that a long link does not time out.
            if at.distance(to) < expected.distance(to) - MOVED_DISTANCE {
                (record.automatic, record.deadline) =
                    (Some((at, from)), clock.after(tuning.route.crossing_time));
            }
            let moved = Point::new(next.ground - at.ground, next.height - at.height);
            motion.velocity = axes.position(moved) / clock.dt();
            motion.rise = moved.height / clock.dt();
            if let Some(ahead) = (to.ground - at.ground).try_normalize() {
                motion.facing = axes.lift(ahead);
            }
        }
    });
}
