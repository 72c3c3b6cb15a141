//! Choosing what each NPC looks at, and testing its cone and its sight lines.

use std::ops::Range;

use bevy::ecs::{query::QueryItem, system::SystemParam};
use bevy::{prelude::*, utils::Parallel};

use super::{
    Eyesight, PerceptionTuning, Senses,
    objects::{Object, Objects},
    senses::SeenObjects,
    surroundings::Surroundings,
};
use crate::actor::{
    ActorIndex, ActorKind, AlertLevel, Alliances, Cadences, Detail, Figure, IndexedActor,
    Modifiers, Npc, Pose, Posture, SightPoints,
    status::awareness::{Awareness, Meter},
};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Point, StableId, parallel};
use crate::space::{Layout, SightLine, SightLines};

/// The most actors of one faction that one look tries, which bounds the work in a battle.
const MOST_TRIED: usize = 24;
/// The same for enemies, in a crowd.
const MOST_TRIED_IN_A_CROWD: usize = 4;

/// Within this many metres a noticed target is followed in any direction.
const ARMS_LENGTH: f32 = 2.0;

/// The height of the point that is looked for on a body, in metres.
const BODY_HEIGHT: f32 = 0.25;

/// Where a target is in a cone.
#[derive(Clone, Copy)]
pub(crate) struct InView {
    /// From 0 at the eye to 1 at the end of the range.
    pub depth: f32,
    /// From 0 straight ahead to 1 at the edge.
    pub offset: f32,
    /// From 0 within the cone to 1 straight behind.
    pub behind: f32,
    /// Where its lines start and end among its part's.
    lines: (usize, usize),
    /// How many points were looked for.
    points: usize,
}

impl InView {
    /// How much of the target shows, from 0 to 1.
    pub fn clarity(&self, lines: &[SightLine]) -> f32 {
        lines[self.lines.0..self.lines.1]
            .iter()
            .map(SightLine::clarity)
            .sum::<f32>()
            / self.points as f32
    }

    /// The point that shows best, and of several the nearest to `middle`.
    pub fn clearest(&self, lines: &[SightLine], middle: Point, axes: &Axes) -> Option<Point> {
        let own = lines[self.lines.0..self.lines.1].iter();
        let points = own.map(|line| (line.clarity(), axes.point(line.to)));
        let best =
            points.min_by_key(|&(clarity, at)| (!clarity.to_bits(), at.distance(middle).to_bits()));
        best.map(|(_, at)| at)
    }
}

pub(super) struct Glance {
    pub target: IndexedActor,
    pub view: Option<InView>,
}

/// The looks of this tick, waiting for the game's back end to dim their lines.
#[derive(Resource, Default)]
pub(crate) struct Looks(pub Vec<Part>);

/// The looks that one thread took.
#[derive(Default)]
pub(super) struct Part {
    /// Where its lines start in [`SightLines`].
    pub first_line: usize,
    /// Each with the seconds since its last look, and its glances.
    pub observers: Vec<(IndexedActor, f32, Range<usize>)>,
    pub glances: Vec<Glance>,
    /// Each observer's in the order of the objects' ids.
    pub objects: Vec<(Entity, Object, InView)>,
}

struct Eye<'a> {
    owner: Entity,
    at: Point,
    facing: Vec2,
    range: f32,
    /// Within this many metres along the ground it senses all round.
    near: f32,
    senses: &'a Senses,
    awareness: &'a Awareness,
    layout: &'a Layout,
    outlines: &'a Query<'a, 'a, (&'static SightPoints, &'static Pose)>,
}

impl Eye<'_> {
    fn glance(&self, target: &IndexedActor, lines: &mut Vec<SightLine>) -> Glance {
        Glance {
            target: *target,
            view: self.view(target, lines),
        }
    }

    fn view(&self, target: &IndexedActor, lines: &mut Vec<SightLine>) -> Option<InView> {
        if target.exposure.visibility <= 0.0 {
            return None;
        }
        let kept = self.awareness.of(target.id).is_some_and(Meter::is_watched);
        let is_body = target.condition.is_body();
        match target.is_outlined.then(|| self.outlines.get(target.entity)) {
            Some(Ok((points, pose))) if !is_body && !points.is_empty() => self.view_of(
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
            // For one that sees all round, a wall may save working out the angle.
            let is_all_round = self.senses.field_of_view >= 360.0;
            if !(0.0..range).contains(&distance)
                || (is_all_round && !self.layout.sees(self.at, point))
            {
                continue;
            }
            let angle = ops::atan2(self.facing.perp_dot(toward), self.facing.dot(toward)).abs();
            let offset = angle.to_degrees() * 2.0 / self.senses.field_of_view.max(0.01);
            let is_near = toward.length() < self.near || (kept && distance < ARMS_LENGTH);
            let in_cone = offset <= 1.001 || is_near;
            if in_cone && (is_all_round || self.layout.sees(self.at, point)) {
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
                    behind: (angle.to_degrees() * 2.0 - self.senses.field_of_view).max(0.0)
                        / (360.0 - self.senses.field_of_view).max(0.01),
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
    (&'a Senses, &'a Awareness, &'a SeenObjects, &'a AlertLevel),
);

/// What there is to be seen.
#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    census: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
    layout: Res<'w, Layout>,
    objects: Res<'w, Objects>,
    outlines: Query<'w, 's, (&'static SightPoints, &'static Pose)>,
    tuning: Res<'w, Live<PerceptionTuning>>,
    clock: Res<'w, Clock>,
}

pub(crate) fn look(
    mut observers: Query<Observer, With<Npc>>,
    (scene, eyesight): (Scene, Eyesight),
    mut all: ResMut<Looks>,
    mut all_lines: ResMut<SightLines>,
) {
    let (cadence, around) = (
        Cadences::new(&scene.clock, scene.tuning.interval),
        Surroundings::new(&scene.census),
    );
    let mut parts = Parallel::<(Part, Vec<SightLine>)>::default();
    parallel::for_each(&mut observers, |observer| {
        if let Some(seconds) = cadence.turn(*observer.0.0, *observer.0.4) {
            let (part, lines) = &mut *parts.borrow_local_mut();
            scene.look(observer, (&eyesight, &around, seconds), part, lines);
        }
    });
    all.0.clear();
    all_lines.0.clear();
    for (part, lines) in parts.iter_mut().map(std::mem::take) {
        all.0.push(Part {
            first_line: all_lines.0.len(),
            ..part
        });
        all_lines.0.extend(lines);
    }
}

impl Scene<'_, '_> {
    #[inline(never)]
    fn look(
        &self,
        ((&id, pose, figure, modifiers, _), (senses, awareness, known, &alert)): QueryItem<
            Observer,
        >,
        (eyesight, around, seconds): (&Eyesight, &Surroundings, f32),
        part: &mut Part,
        lines: &mut Vec<SightLine>,
    ) {
        let Some(me) = self.census.get(id) else {
            return;
        };
        let first = part.glances.len();
        if me.condition.can_act() {
            let eye = Eye {
                owner: me.entity,
                at: me.at.raised(figure.eye_height),
                facing: pose.facing,
                range: eyesight.range_when(alert, senses, modifiers),
                near: match senses.near_range * (senses.hearing * modifiers.hearing).min(1.0) {
                    0.0 => 0.0,
                    metres => metres + figure.radius,
                },
                senses,
                awareness,
                layout: &self.layout,
                outlines: &self.outlines,
            };
            self.look_for_enemies(me, &eye, around, &mut part.glances, lines);
            if senses.minds_bodies {
                self.look_for_signs(me, (&eye, known), around, part, lines);
            }
            // In a fight a stunned friend is no news.
            if senses.minds_bodies && alert < AlertLevel::Alert {
                let is_friend =
                    |other: &IndexedActor| !self.alliances.are_hostile(me.faction, other.faction);
                let stunned =
                    around.nearest_stunned((me.at, eye.range), MOST_TRIED_IN_A_CROWD, is_friend);
                let glances = stunned.map(|friend| eye.glance(friend, lines));
                part.glances
                    .extend(glances.filter(|glance| glance.view.is_some()));
            }
        }
        // A look that finds nothing for one that is aware of nothing changes nothing.
        let is_felt = |it: &Glance| {
            it.view.is_some()
                || it.target.at.distance(me.at)
                    < self.tuning.hearing.footstep_limit * senses.hearing * modifiers.hearing
                        + me.radius
                        + it.target.radius
                        + self.tuning.touch_margin
        };
        if awareness.iter().next().is_none()
            && known.all().is_empty()
            && !part.glances[first..].iter().any(is_felt)
        {
            part.glances.truncate(first);
        } else {
            part.observers
                .push((*me, seconds, first..part.glances.len()));
        }
    }

    fn look_for_enemies(
        &self,
        me: &IndexedActor,
        eye: &Eye,
        around: &Surroundings,
        glances: &mut Vec<Glance>,
        lines: &mut Vec<SightLine>,
    ) {
        let hostile = |faction| self.alliances.are_hostile(me.faction, faction);
        let is_new = |target: &&IndexedActor| eye.awareness.of(target.id).is_none();
        // Protagonists are apart from the rest, so that an unseen one never crowds anyone out.
        let watched = eye
            .awareness
            .iter()
            .filter_map(|meter| self.census.get(meter.target()));
        let players = self.census.protagonists().iter().filter(is_new);
        let players = players.filter(|player| player.condition.is_standing());
        let first = glances.len();
        glances.extend(
            watched
                .chain(players)
                .filter(|actor| hostile(actor.faction))
                .map(|target| eye.glance(target, lines)),
        );
        let others = glances[first..]
            .iter()
            .filter(|it| it.target.role != ActorKind::Protagonist);
        let mut room = (self.tuning.watched as usize).saturating_sub(others.count());
        let most = if self.clock.is_crowded() {
            MOST_TRIED_IN_A_CROWD
        } else {
            MOST_TRIED
        };
        let reach = eye.range.max(self.tuning.hearing.footstep_limit);
        for enemies in around.near(
            (me.at, reach),
            (Posture::Standing, hostile),
            (most, |_: &IndexedActor| true),
        ) {
            // The nearest always gets a look: it may be heard, or about to strike.
            for (rank, enemy) in enemies.enumerate() {
                if is_new(&enemy) {
                    let glance = eye.glance(enemy, lines);
                    room = room.saturating_sub(usize::from(glance.view.is_some()));
                    glances.extend((rank == 0 || glance.view.is_some()).then_some(glance));
                }
                if room == 0 {
                    break;
                }
            }
        }
    }

    /// Objects and bodies that it has not seen yet.
    fn look_for_signs(
        &self,
        me: &IndexedActor,
        (eye, known): (&Eye, &SeenObjects),
        around: &Surroundings,
        part: &mut Part,
        lines: &mut Vec<SightLine>,
    ) {
        for object in self
            .objects
            .iter()
            .filter(|it| !known.all().contains(&it.id))
        {
            let point = object.mark(eye.at, &self.layout.axes);
            let view = eye.view_of(object.entity, [point].into_iter(), false, lines);
            part.objects
                .extend(view.map(|view| (me.entity, *object, view)));
        }
        let is_friend = |faction| !self.alliances.are_hostile(me.faction, faction);
        let is_new = |body: &IndexedActor| !known.all().contains(&body.id);
        for bodies in around.near(
            (me.at, eye.range),
            (Posture::Fallen, is_friend),
            (MOST_TRIED, is_new),
        ) {
            part.glances
                .extend(bodies.map(|body| eye.glance(body, lines)));
        }
    }
}
