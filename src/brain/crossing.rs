//! Handing an NPC to the game at a door or a link, and taking it back.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};

use super::{BrainTuning, ManualCrossings, Route, Travel, route::Delays};
use crate::actor::{Awake, Coasting, Condition, Figure, Pose};
use crate::sim::{
    Clock, Inbox, Live, Outbox, Point, Shared, StableId, StableIds, Tick,
    spread::{self, Finds},
};
use crate::space::{DoorState, Layout, LinkKind, STOREY, Shunned};

/// How near a link an NPC must be to cross it, beyond its radius, in metres.
const AT_THE_LINK: f32 = 0.35;

/// An NPC has got to a closed door or a link. After a quarter of a second it opens the door or goes along
/// the link, unless the game has sent [`EndCrossing`], has moved it, or has set [`ManualCrossings`].
///
/// Until it is through it neither attacks nor dodges, and a new order waits too.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Crossing {
    /// Who is there.
    pub npc: Entity,
    /// The `Door` or the `NavLink`. For a drop or a jump that the bake found it is `Entity::PLACEHOLDER`.
    pub link: Entity,
    /// What crossing it takes.
    pub kind: LinkKind,
    /// Where its feet are.
    pub from: Vec3,
    /// Where its feet are to end up. For a door it is the doorway.
    pub to: Vec3,
}

/// The game's answer to a [`Crossing`], at once or after an animation.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndCrossing {
    /// The door is open, or the NPC is across. It is put at the far end of a link, unless its
    /// mover is the game.
    Done(Entity),
    /// It did not get across. It looks for another way, and its order fails if there is none.
    Failed(Entity),
}

/// The first link of a path, those that an NPC has failed at, and whatever else has held it up. Most
/// NPCs have none of that.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Links(pub Option<Shared<Record>>);

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Record {
    pub next: Option<(StableId, LinkKind, Point)>,
    /// When the crossing that is under way counts as failed.
    pub deadline: Tick,
    /// Where it should be, and when it goes on by itself, unless the crossing is the game's.
    pub automatic: Option<(Point, Tick)>,
    /// Where the mover is to put it on this tick.
    pub landing: Option<Point>,
    /// The latest is last.
    pub shunned: Vec<(StableId, Tick)>,
    /// How many crossings have failed on the way to this goal.
    pub failures: u32,
    pub delays: Delays,
}

impl Links {
    pub fn next(&self) -> Option<(StableId, LinkKind, Point)> {
        self.0.as_ref()?.next
    }

    pub fn edit(&mut self) -> &mut Record {
        self.0.get_or_insert_default()
    }

    pub fn automatic(&self) -> Option<(Point, Tick)> {
        self.0.as_ref()?.automatic
    }

    pub fn is_ahead(&self) -> bool {
        self.next().is_some()
    }

    pub fn expect(&mut self, next: Option<(StableId, LinkKind, Point)>) {
        if next.is_some() || self.is_ahead() {
            let record = self.edit();
            (record.next, record.automatic) = (next, None);
        }
    }

    #[inline]
    pub fn delays(&self) -> Delays {
        self.0.as_ref().map_or(default(), |record| record.delays)
    }

    pub fn set_delays(&mut self, delays: Delays) {
        if delays != self.delays() {
            self.edit().delays = delays;
        }
    }

    /// Forgets how many crossings have failed.
    pub fn forgive(&mut self) {
        if let Some(record) = &mut self.0 {
            record.failures = 0;
        }
    }

    pub fn take_landing(&mut self) -> Option<Point> {
        self.0.as_mut()?.landing.take()
    }

    pub fn shunned(&mut self, clock: &Clock) -> Shunned {
        let Some(record) = &mut self.0 else {
            return default();
        };
        record.shunned.retain(|&(_, until)| !clock.reached(until));
        let mut latest = record.shunned.iter().rev();
        Shunned::default().map(|_| latest.next().map(|it| it.0))
    }
}

type Crosser<'a> = (
    Entity,
    &'a StableId,
    &'a Pose,
    &'a Figure,
    &'a Condition,
    &'a mut Route,
    &'a Coasting,
);

pub(super) fn cross(
    mut npcs: Query<Crosser, Awake>,
    (layout, ids): (Res<Layout>, Res<StableIds>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    (manual, disabled): (Res<ManualCrossings>, Query<(), With<Disabled>>),
    mut inbox: Inbox<EndCrossing>,
    mut crossings: Outbox<Crossing>,
) {
    let (ends, tuning) = (inbox.read(), &tuning.route);
    for &end in &ends {
        let (EndCrossing::Done(npc) | EndCrossing::Failed(npc)) = end;
        if disabled.contains(npc) {
            inbox.put_back(end);
        }
    }
    let begun = Finds::default();
    spread::skim(
        &mut npcs,
        |(npc, &id, pose, figure, condition, mut route, coasting)| {
            if coasting.0 {
                return;
            }
            let is_crossing = route.travel() == Travel::Crossing;
            let Some((link, kind, to)) = route.links.next() else {
                // It landed on the last tick, and only now has the pose to plan from.
                if is_crossing {
                    route.start_over();
                }
                return;
            };
            let give_up = |route: &mut Route| {
                let record = route.links.edit();
                record.shunned.push((link, clock.after(tuning.shun_time)));
                record.failures = record.failures.saturating_add(1);
                if record.failures > tuning.tries {
                    route.give_up()
                } else {
                    route.start_over()
                }
            };
            if is_crossing {
                if !condition.is_standing() {
                    route.start_over();
                } else if ends.contains(&EndCrossing::Done(npc)) {
                    let record = route.links.edit();
                    (record.next, record.landing) = (None, (kind != LinkKind::Door).then_some(to));
                } else if ends.contains(&EndCrossing::Failed(npc))
                    || (route.is_traversing(&clock)
                        && layout.gates.get(link) == Some(DoorState::Locked))
                {
                    give_up(&mut route);
                } else if clock.reached(route.links.edit().deadline) {
                    warn_once!(
                        "an NPC was not across a door or a link in time, which counts as a failure"
                    );
                    give_up(&mut route);
                }
                return;
            }
            let is_there = |(at, entry): &(Point, Point)| {
                at.ground.distance(entry.ground) <= figure.radius + AT_THE_LINK
                    && (at.height - entry.height).abs() < STOREY
            };
            let Some((at, _)) = pose
                .at
                .zip(route.last_corner())
                .filter(|it| condition.can_act() && is_there(it))
            else {
                return;
            };
            let found = link.is_of_found_link().then_some(Entity::PLACEHOLDER);
            match (ids.entity(link).or(found), layout.gates.get(link)) {
                (None, _) | (_, Some(DoorState::Locked)) => give_up(&mut route),
                (_, Some(DoorState::Open)) => route.start_over(),
                (Some(entity), _) => {
                    route.stop(Travel::Crossing);
                    let record = route.links.edit();
                    (record.next, record.deadline) =
                        (Some((link, kind, to)), clock.after(tuning.crossing_time));
                    record.automatic =
                        (!manual.covers(kind)).then(|| (at, clock.after(tuning.answer_time)));
                    let [from, to] = [at, to].map(|it| layout.axes.position(it));
                    begun.push((
                        id,
                        Crossing {
                            npc,
                            link: entity,
                            kind,
                            from,
                            to,
                        },
                    ));
                }
            }
        },
    );
    for (id, crossing) in begun.sorted(|it| it.0) {
        crossings.push(id, crossing);
    }
    crossings.send();
}
