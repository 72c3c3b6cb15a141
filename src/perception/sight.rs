//! Choosing what each NPC looks at, and testing its cone and its sight lines.

use std::ops::Range;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Awareness, Eyesight, Meter, PerceptionTuning, Senses,
    surroundings::{Posture, Surroundings},
};
use crate::actor::{
    Alliances, Cadences, Census, Detail, Entry, Figure, Modifiers, Npc, Pose, Role,
};
use crate::sim::{Clock, Live, Point, StableId};
use crate::space::{Layout, SightLine, SightLines};

/// The most actors of one faction that one look tries, which bounds the work in a battle.
const MOST_TRIED: usize = 24;

/// Within this many metres a noticed target is followed in any direction.
const ARMS_LENGTH: f32 = 2.0;

/// The height of the point that is looked for on a body, in metres.
const BODY_HEIGHT: f32 = 0.25;

/// The bodies that an NPC has seen, so that each alarms it once.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component)]
pub(super) struct KnownBodies(pub Vec<StableId>);

/// Where a target is in a cone.
#[derive(Clone, Copy)]
pub(super) struct InView {
    /// From 0 at the eye to 1 at the end of the range.
    pub depth: f32,
    /// From 0 straight ahead to 1 at the edge.
    pub offset: f32,
    /// Its index in [`SightLines`].
    pub line: usize,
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
}

struct Eye<'a> {
    owner: Entity,
    at: Point,
    facing: Vec2,
    range: f32,
    senses: &'a Senses,
    awareness: &'a Awareness,
    layout: &'a Layout,
}

impl Eye<'_> {
    fn glance(&self, target: &Entry, lines: &mut Vec<SightLine>) -> Glance {
        Glance {
            target: *target,
            view: self.view(target, lines),
        }
    }

    fn view(&self, target: &Entry, lines: &mut Vec<SightLine>) -> Option<InView> {
        let meter = self.awareness.of(target.id);
        let kept = meter.is_some_and(Meter::is_watched);
        let range = self.range * if kept { self.senses.keep_range } else { 1.0 };
        let is_body = target.condition.is_body();
        let point = target.at.raised(if is_body {
            BODY_HEIGHT
        } else {
            target.seen_height
        });
        let distance = self.at.distance(point);
        if distance >= range || target.exposure.visibility <= 0.0 {
            return None;
        }
        let toward = point.ground - self.at.ground;
        let angle = ops::atan2(self.facing.perp_dot(toward), self.facing.dot(toward)).abs();
        let offset = angle.to_degrees() * 2.0 / self.senses.field_of_view.max(0.01);
        let in_cone = offset <= 1.001 || (kept && distance < ARMS_LENGTH);
        if !in_cone || !self.layout.walls.can_see(self.at, point) {
            return None;
        }
        lines.push(SightLine {
            observer: self.owner,
            target: target.entity,
            from: self.layout.axes.position(self.at),
            to: self.layout.axes.position(point),
            clarity: 1.0,
        });
        Some(InView {
            depth: (distance / self.range).min(1.0),
            offset: offset.min(1.0),
            line: lines.len() - 1,
        })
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
    (&'a Senses, &'a Awareness, &'a KnownBodies),
);

pub(super) fn look(
    observers: Query<Observer, With<Npc>>,
    (census, alliances, layout): (Res<Census>, Res<Alliances>, Res<Layout>),
    (clock, eyesight): (Res<Clock>, Eyesight),
    tuning: Res<Live<PerceptionTuning>>,
    mut looks: ResMut<Looks>,
    mut lines: ResMut<SightLines>,
) {
    let (looks, lines) = (&mut *looks, &mut lines.0);
    looks.observers.clear();
    looks.glances.clear();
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
            for enemies in around.near(me.at.ground, reach, Posture::Standing, hostile) {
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

            let minded = |faction| senses.minds_bodies && !hostile(faction);
            for bodies in around.near(me.at.ground, eye.range, Posture::Fallen, minded) {
                let unknown = bodies.filter(|body| !known.0.contains(&body.id));
                glances.extend(unknown.take(MOST_TRIED).map(|body| eye.glance(body, lines)));
            }
        }
        looks
            .observers
            .push((*me, seconds, first..looks.glances.len()));
    }
}
