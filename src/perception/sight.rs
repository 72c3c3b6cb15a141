//! Choosing what each NPC looks at, and testing its cone and its sight lines.

use std::ops::Range;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Awareness, Eyesight, Meter, PerceptionTuning, Senses,
    objects::{Object, Objects},
    surroundings::{Posture, Surroundings},
};
use crate::actor::{
    Alliances, Cadences, Census, Detail, Entry, Figure, Modifiers, Npc, Pose, Role, SightPoints,
};
use crate::sim::{Clock, Live, Point, StableId};
use crate::space::{Layout, SightLine, SightLines};

/// The most actors of one faction that one look tries, which bounds the work in a battle.
const MOST_TRIED: usize = 24;

/// Within this many metres a noticed target is followed in any direction.
const ARMS_LENGTH: f32 = 2.0;

/// The height of the point that is looked for on a body, in metres.
const BODY_HEIGHT: f32 = 0.25;

/// The bodies and objects that an NPC has seen, so that each alarms it once.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component)]
pub(super) struct Familiar(pub Vec<StableId>);

/// Where a target is in a cone.
#[derive(Clone, Copy)]
pub(super) struct InView {
    /// From 0 at the eye to 1 at the end of the range.
    pub depth: f32,
    /// From 0 straight ahead to 1 at the edge.
    pub offset: f32,
    /// Where its lines start and end in [`SightLines`].
    lines: (usize, usize),
    /// How many points were looked for.
    points: usize,
}

impl InView {
    /// How much of the target shows, from 0 to 1.
    pub fn clarity(&self, lines: &SightLines) -> f32 {
        lines.0[self.lines.0..self.lines.1]
            .iter()
            .map(SightLine::clarity)
            .sum::<f32>()
            / self.points as f32
    }
}

pub(super) struct Glance {
    pub target: Entry,
    pub view: Option<InView>,
}

/// The looks of this tick, waiting for the game's back end to dim their lines.
#[derive(Resource, Default)]
pub(super) struct Looks {
    /// Each with the seconds since its last look, and its glances.
    pub observers: Vec<(Entry, f32, Range<usize>)>,
    pub glances: Vec<Glance>,
    /// Each observer's in the order of the objects' ids.
    pub objects: Vec<(Entity, Object, InView)>,
}

struct Eye<'a> {
    owner: Entity,
    at: Point,
    facing: Vec2,
    range: f32,
    senses: &'a Senses,
    awareness: &'a Awareness,
    layout: &'a Layout,
    outlines: &'a Query<'a, 'a, (&'static SightPoints, &'static Pose)>,
}

impl Eye<'_> {
    fn glance(&self, target: &Entry, lines: &mut Vec<SightLine>) -> Glance {
        Glance {
            target: *target,
            view: self.view(target, lines),
        }
    }

    fn view(&self, target: &Entry, lines: &mut Vec<SightLine>) -> Option<InView> {
        if target.exposure.visibility <= 0.0 {
            return None;
        }
        let kept = self.awareness.of(target.id).is_some_and(Meter::is_watched);
        let is_body = target.condition.is_body();
        match self.outlines.get(target.entity) {
            Ok((points, pose)) if !is_body && !points.is_empty() => self.view_of(
                target.entity,
                points.around(target.at, pose.facing, &self.layout.axes),
                kept,
                lines,
            ),
            _ => {
                let point = target.at.raised(if is_body {
                    BODY_HEIGHT
                } else {
                    target.seen_height
                });
                self.view_of(target.entity, [point].into_iter(), kept, lines)
            }
        }
    }

    /// Adds a line for each point that is in the cone and not hidden. The last gives the view.
    fn view_of(
        &self,
        target: Entity,
        points: impl ExactSizeIterator<Item = Point>,
        kept: bool,
        lines: &mut Vec<SightLine>,
    ) -> Option<InView> {
        let range = self.range * if kept { self.senses.keep_range } else { 1.0 };
        let (first, count, mut view) = (lines.len(), points.len(), None);
        for point in points {
            let (distance, toward) = (self.at.distance(point), point.ground - self.at.ground);
            if !(0.0..range).contains(&distance) {
                continue;
            }
            let angle = ops::atan2(self.facing.perp_dot(toward), self.facing.dot(toward)).abs();
            let offset = angle.to_degrees() * 2.0 / self.senses.field_of_view.max(0.01);
            let in_cone = offset <= 1.001 || (kept && distance < ARMS_LENGTH);
            if in_cone && self.layout.sees(self.at, point) {
                lines.push(SightLine {
                    observer: self.owner,
                    target,
                    from: self.layout.axes.position(self.at),
                    to: self.layout.axes.position(point),
                    clarity: 1.0,
                });
                view = Some(InView {
                    depth: (distance / self.range).min(1.0),
                    offset: offset.min(1.0),
                    lines: (first, lines.len()),
                    points: count,
                });
            }
        }
        view
    }
}

type Observer<'a> = (
    (
        &'a StableId,
        &'a Pose,
        &'a Figure,
        &'a Modifiers,
        &'a Detail,
    ),
    (&'a Senses, &'a Awareness, &'a Familiar),
);

pub(super) fn look(
    observers: Query<Observer, With<Npc>>,
    (outlines, objects): (Query<(&'static SightPoints, &'static Pose)>, Res<Objects>),
    (census, alliances, layout): (Res<Census>, Res<Alliances>, Res<Layout>),
    (clock, eyesight): (Res<Clock>, Eyesight),
    tuning: Res<Live<PerceptionTuning>>,
    mut looks: ResMut<Looks>,
    mut lines: ResMut<SightLines>,
) {
    let (looks, lines) = (&mut *looks, &mut lines.0);
    looks.observers.clear();
    looks.glances.clear();
    looks.objects.clear();
    lines.clear();
    let cadence = Cadences::new(&clock, tuning.interval);
    let around = Surroundings::new(&census);
    for ((&id, pose, figure, modifiers, &detail), (senses, awareness, known)) in &observers {
        let Some((me, seconds)) = cadence
            .turn(id, detail)
            .and_then(|it| Some((census.get(id)?, it)))
        else {
            continue;
        };
        let (first, glances) = (looks.glances.len(), &mut looks.glances);
        if me.condition.can_act() {
            let eye = Eye {
                owner: me.entity,
                at: me.at.raised(figure.eye_height),
                facing: pose.facing,
                range: eyesight.range(senses, modifiers),
                senses,
                awareness,
                layout: &layout,
                outlines: &outlines,
            };
            let hostile = |faction| alliances.are_hostile(me.faction, faction);
            let is_new = |target: &&Entry| awareness.of(target.id).is_none();

            // Protagonists are apart from the rest, so that an unseen one never crowds anyone out.
            let watched = awareness
                .iter()
                .filter_map(|meter| census.get(meter.target()));
            let players = census.protagonists().iter().filter(is_new);
            let players = players.filter(|player| player.condition.is_standing());
            let targets = watched
                .chain(players)
                .filter(|actor| hostile(actor.faction));
            glances.extend(targets.map(|target| eye.glance(target, lines)));

            let others = glances[first..]
                .iter()
                .filter(|g| g.target.role != Role::Protagonist);
            let mut room = (tuning.watched as usize).saturating_sub(others.count());
            let reach = eye.range.max(tuning.hearing.footstep_limit);
            for enemies in around.near(me.at, reach, Posture::Standing, hostile) {
                for (rank, enemy) in enemies.take(MOST_TRIED).enumerate() {
                    // The nearest always gets a look: it may be heard, or about to strike.
                    if rank > 0 && room == 0 {
                        break;
                    }
                    if is_new(&enemy) {
                        let glance = eye.glance(enemy, lines);
                        room = room.saturating_sub(usize::from(glance.view.is_some()));
                        glances.extend((rank == 0 || glance.view.is_some()).then_some(glance));
                    }
                }
            }

            for object in objects
                .iter()
                .filter(|it| senses.minds_bodies && !known.0.contains(&it.id))
            {
                let point = object.mark(eye.at, &layout.axes);
                let view = eye.view_of(object.entity, [point].into_iter(), false, lines);
                looks
                    .objects
                    .extend(view.map(|view| (me.entity, *object, view)));
            }
            let minded = |faction| senses.minds_bodies && !hostile(faction);
            for bodies in around.near(me.at, eye.range, Posture::Fallen, minded) {
                let unknown = bodies.filter(|body| !known.0.contains(&body.id));
                glances.extend(unknown.take(MOST_TRIED).map(|body| eye.glance(body, lines)));
            }
        }
        looks
            .observers
            .push((*me, seconds, first..looks.glances.len()));
    }
}
