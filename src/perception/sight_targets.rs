//! Chooses the enemies, bodies and objects on which each NPC runs the sight test, within a budget.

use std::{iter::once, ops::Range};

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::{prelude::*, utils::Parallel};

use super::objects::{Object, Objects};
use super::senses::SeenObjects;
use super::sight::{InView, VisionCone};
use super::{Awareness, Eyesight, Lighting, Meter, PerceptionTuning, Senses};
use crate::actor::{
    ActorIndex, ActorKind, AlertLevel, Alliances, Cadences, Detail, Figure, IndexRow, IndexedActor,
    Modifiers, Npc, Pose, Posture, SightPoints,
};
use crate::settings::Live;
use crate::sim::{Clock, StableId, parallel};
use crate::space::{Layout, SightLine, SightLines};

/// The most actors of one faction that one look tests, which bounds the work in a battle.
const MAX_TESTED: usize = 24;
/// The lower limit for enemies when the level is crowded. It also always limits stunned friends.
const MAX_TESTED_IN_CROWD: usize = 4;
/// The height of the point that is looked for on a body, in metres.
const BODY_HEIGHT: f32 = 0.25;

/// The result of the sight test on one actor.
pub(super) struct SightResult {
    pub target: IndexedActor,
    pub view: Option<InView>,
}

/// This tick's sight results, kept until the game's back end has set the clarity of their sight lines.
#[derive(Resource, Default)]
pub(super) struct Looks(pub Vec<LookBatch>);

/// The sight results from one thread.
#[derive(Default)]
pub(super) struct LookBatch {
    /// Its sight lines, until they are moved to [`SightLines`] at `first_line`.
    lines: Vec<SightLine>,
    pub first_line: usize,
    /// Each observer, with the seconds since its last look and its range of `results`.
    pub observers: Vec<(IndexedActor, f32, Range<usize>)>,
    pub results: Vec<SightResult>,
    /// (observer, object, view) for each object in view. One observer's entries are sorted by object id.
    pub objects: Vec<(Entity, Object, InView)>,
}

#[derive(QueryData)]
pub(super) struct Observer {
    entity: Entity,
    row: &'static IndexRow,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    modifiers: &'static Modifiers,
    detail: &'static Detail,
    senses: &'static Senses,
    awareness: &'static Awareness,
    seen: &'static SeenObjects,
    alert: &'static AlertLevel,
}

/// The world data that sight tests read.
#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    actors: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
    layout: Res<'w, Layout>,
    objects: Res<'w, Objects>,
    sight_points: Query<'w, 's, (&'static SightPoints, &'static Pose)>,
    eyesight: Eyesight<'w>,
    lighting: Lighting<'w>,
    tuning: Res<'w, Live<PerceptionTuning>>,
    clock: Res<'w, Clock>,
}

pub(super) fn look_at_targets(
    mut observers: Query<Observer, With<Npc>>,
    scene: Scene,
    mut looks: ResMut<Looks>,
    mut lines: ResMut<SightLines>,
) {
    let cadences = Cadences::new(&scene.clock, scene.tuning.interval);
    let soonest = scene.clock.every(scene.tuning.interval);
    let mut batches = Parallel::<LookBatch>::default();
    let is_due = move |npc: &mut ObserverItem| {
        soonest.is_due(*npc.id) && cadences.turn(*npc.id, *npc.detail).is_some()
    };
    parallel::for_each_if(&mut observers, is_due, |npc| {
        if let Some(seconds) = cadences.turn(*npc.id, *npc.detail) {
            scene.look(npc, seconds, &mut batches.borrow_local_mut());
        }
    });
    for npc in observers.iter_many(scene.bumped()) {
        if cadences.turn(*npc.id, *npc.detail).is_none() {
            scene.look(npc, 0.0, &mut batches.borrow_local_mut());
        }
    }
    looks.0.clear();
    lines.0.clear();
    for mut batch in batches.iter_mut().map(std::mem::take) {
        batch.first_line = lines.0.len();
        lines.0.append(&mut batch.lines);
        looks.0.push(batch);
    }
}

impl Scene<'_, '_> {
    /// The NPCs whose bodies a hostile protagonist is in. They look at once, because it is about to push them.
    fn bumped(&self) -> Vec<Entity> {
        let (actors, mut bumped) = (&self.actors, Vec::new());
        for player in actors
            .protagonists()
            .iter()
            .filter(|player| player.condition.is_standing())
        {
            actors.for_each_near(
                player.at,
                player.radius + actors.largest_radius() + 0.01,
                |npc| {
                    if self.alliances.are_hostile(npc.faction, player.faction)
                        && npc.touches(player, 0.0, &self.layout)
                    {
                        bumped.push(npc.entity);
                    }
                },
            );
        }
        bumped.sort_unstable();
        bumped.dedup();
        bumped
    }

    #[inline(never)]
    fn look(&self, npc: ObserverItem, seconds: f32, batch: &mut LookBatch) {
        let Some(me) = self.actors.at_row(npc.entity, *npc.row) else {
            return;
        };
        let (senses, modifiers, first) = (npc.senses, npc.modifiers, batch.results.len());
        if me.condition.can_act() {
            let lighting = self.lighting.is_uneven().then_some(&self.lighting);
            let lit_range = self
                .eyesight
                .range_in_full_light(*npc.alert, senses, modifiers);
            let cone = VisionCone {
                observer: me.entity,
                eye: me.at.raised(npc.figure.eye_height),
                facing: npc.pose.facing,
                range: match lighting {
                    Some(_) => lit_range,
                    None => self.eyesight.range_when(*npc.alert, senses, modifiers),
                },
                lighting,
                near: match senses.near_range * (senses.hearing * modifiers.hearing).min(1.0) {
                    0.0 => 0.0,
                    metres => metres + npc.figure.radius,
                },
                senses,
                layout: &self.layout,
            };
            let look = Look {
                me,
                cone,
                awareness: npc.awareness,
                scene: self,
            };
            look.for_enemies(batch);
            if senses.minds_bodies {
                look.for_objects_and_bodies((npc.seen.all(), lit_range), batch);
            }
            // An observer that is already alert learns nothing from a stunned friend.
            if senses.minds_bodies && *npc.alert < AlertLevel::Alert {
                look.for_stunned_friends(batch);
            }
        }
        // Skip an observer that has no meters and senses nothing.
        let earshot = self.tuning.hearing.footstep_limit * senses.hearing * modifiers.hearing;
        let may_be_sensed = |SightResult { target, view }: &SightResult| {
            let reach = earshot + me.radius + target.radius + self.tuning.touch_margin;
            view.is_some() || target.at.distance(me.at) < reach
        };
        let results = first..batch.results.len();
        if !senses.omniscient
            && npc.awareness.0.is_empty()
            && npc.seen.all().is_empty()
            && !batch.results[first..].iter().any(may_be_sensed)
        {
            batch.results.truncate(first);
        } else {
            batch.observers.push((*me, seconds, results));
        }
    }
}

/// The context of one NPC's sight tests on one tick.
struct Look<'a> {
    me: &'a IndexedActor,
    cone: VisionCone<'a>,
    awareness: &'a Awareness,
    scene: &'a Scene<'a, 'a>,
}

impl Look<'_> {
    fn for_enemies(&self, batch: &mut LookBatch) {
        let Self {
            me,
            scene,
            awareness,
            ..
        } = *self;
        let hostile = |faction| scene.alliances.are_hostile(me.faction, faction);
        let is_new = |target: &&IndexedActor| awareness.of(target.id).is_none();
        let meters = awareness.iter();
        let tracked = meters.filter_map(|meter| scene.actors.get(meter.target));
        // Protagonists do not count against the budget, so an unseen protagonist never displaces another target.
        let players = scene.actors.protagonists().iter().filter(is_new);
        let players = players.filter(|player| player.condition.is_standing());
        let mut room = scene.tuning.watched as usize;
        for target in tracked
            .chain(players)
            .filter(|actor| hostile(actor.faction))
        {
            batch.results.push(self.at_actor(target, &mut batch.lines));
            room = room.saturating_sub(usize::from(target.kind != ActorKind::Protagonist));
        }
        let most = match scene.clock.is_crowded() {
            true => MAX_TESTED_IN_CROWD,
            false => MAX_TESTED,
        };
        let reach = self.cone.range.max(scene.tuning.hearing.footstep_limit);
        for enemies in scene.actors.nearest_by_faction(
            (me.at, reach),
            Posture::Standing,
            hostile,
            most,
            |_| true,
        ) {
            for (rank, enemy) in enemies.enumerate() {
                if is_new(&enemy) {
                    let result = self.at_actor(enemy, &mut batch.lines);
                    room = room.saturating_sub(usize::from(result.view.is_some()));
                    // The nearest is kept even if unseen: it may be heard, or about to strike.
                    if rank == 0 || result.view.is_some() {
                        batch.results.push(result);
                    }
                }
                if room == 0 {
                    break;
                }
            }
        }
    }

    /// Tests noticeable objects and friends' bodies, skipping those already in `seen`.
    fn for_objects_and_bodies(&self, (seen, lit_range): (&[StableId], f32), batch: &mut LookBatch) {
        let (me, scene, cone) = (self.me, self.scene, &self.cone);
        let objects = scene.objects.iter();
        for object in objects.filter(|object| !seen.contains(&object.id)) {
            let point = object.sight_point(cone.eye, &scene.layout.axes);
            // A lamp that is out shows by its own darkness.
            let cone = match object.is_a_lamp {
                true => VisionCone {
                    range: lit_range,
                    lighting: None,
                    ..*cone
                },
                false => *cone,
            };
            if let Some(view) = cone.test_sight(object.entity, once(point), false, &mut batch.lines)
            {
                batch.objects.push((me.entity, *object, view));
            }
        }
        let is_friend = |faction| !scene.alliances.are_hostile(me.faction, faction);
        let is_new = |body: &IndexedActor| !seen.contains(&body.id);
        let within = (me.at, cone.range);
        let bodies =
            scene
                .actors
                .nearest_by_faction(within, Posture::Fallen, is_friend, MAX_TESTED, is_new);
        for body in bodies.flatten() {
            batch.results.push(self.at_actor(body, &mut batch.lines));
        }
    }

    fn for_stunned_friends(&self, batch: &mut LookBatch) {
        let (me, alliances) = (self.me, &self.scene.alliances);
        let is_friend = |other: &IndexedActor| !alliances.are_hostile(me.faction, other.faction);
        let within = (me.at, self.cone.range);
        let friends = self
            .scene
            .actors
            .nearest_stunned(within, MAX_TESTED_IN_CROWD, is_friend);
        let results = friends.map(|friend| self.at_actor(friend, &mut batch.lines));
        batch
            .results
            .extend(results.filter(|result| result.view.is_some()));
    }

    /// Runs the sight test on an actor's `SightPoints`, or else on one point of it.
    fn at_actor(&self, &target: &IndexedActor, lines: &mut Vec<SightLine>) -> SightResult {
        let (scene, cone, entity) = (self.scene, &self.cone, target.entity);
        let is_tracked = self.awareness.of(target.id).is_some_and(Meter::is_watched);
        let is_body = target.condition.is_body();
        let view = match target
            .has_sight_points
            .then(|| scene.sight_points.get(entity))
        {
            // Recognition decides whether one in a hiding place has shown itself.
            _ if target.exposure.visibility <= 0.0 && !target.is_hiding => None,
            Some(Ok((points, pose))) if !is_body && !points.is_empty() => {
                let points = points.around(target.at, pose.facing, &scene.layout.axes);
                cone.test_sight(entity, points, is_tracked, lines)
            }
            _ => {
                let height = if is_body {
                    BODY_HEIGHT
                } else {
                    target.seen_height
                };
                cone.test_sight(entity, once(target.at.raised(height)), is_tracked, lines)
            }
        };
        SightResult { target, view }
    }
}
