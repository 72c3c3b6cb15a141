//! Panic contagion: an NPC that sees or hears a friend in a panic catches it, with a guess at where the danger is.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{Behaviour, BehaviourState, BehaviourTuning, Behaviours, Composure};
use crate::actor::{ActorIndex, AlertLevel, Alliances, IndexedActor, Modifiers, Pose};
use crate::perception::{
    Acoustics, Eyesight, Lighting, Percept, Percepts, Senses, Source, Subject, cone_width_to_see,
};
use crate::settings::{Live, settings};
use crate::sim::{Clock, Point, StableId, Tick};
use crate::space::{Layout, NearestIndex};

/// How many of the nearest in a panic an NPC attends to.
const MOST_TESTED: usize = 4;

/// How far beyond someone in a panic the danger is taken to be, in metres.
const DANGER_GUESS: f32 = 8.0;

settings! {
    /// How panic spreads. Lengths are in metres.
    pub struct PanicTuning {
        /// How far off the sight of someone in a panic is catching.
        sight_range: f32 = 12.0, [0, 200, "m"];
        /// How far screams carry. They go round walls as any sound does.
        scream_range: f32 = 6.0, [0, 200, "m"];
        /// Seconds between one NPC's chances to catch it.
        interval: f32 = 0.25, [0.01, 60, "s"];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Onlooker {
    id: &'static StableId,
    pose: &'static Pose,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    alert: &'static AlertLevel,
    behaviour: Option<(&'static Behaviour, &'static mut BehaviourState)>,
}

struct Panicker<'a> {
    actor: &'a IndexedActor,
    herd: &'a str,
    began: Tick,
    danger: Point,
}

type Npcs<'w, 's> = (
    Query<
        'w,
        's,
        (
            &'static StableId,
            &'static Pose,
            &'static Behaviour,
            &'static BehaviourState,
            &'static Composure,
        ),
    >,
    Query<'w, 's, Onlooker>,
);

pub(super) fn spread_panic(
    mut npcs: ParamSet<Npcs>,
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (acoustics, eyesight, lighting): (Acoustics, Eyesight, Lighting),
    (behaviours, clock, tuning): (Res<Behaviours>, Res<Clock>, Res<Live<BehaviourTuning>>),
    mut sensed: ResMut<Percepts>,
) {
    let herd = |behaviour: &Behaviour| behaviours.get(behaviour.name()).map_or("", |it| &it.herd);
    let sources = npcs.p0();
    let panickers = sources
        .iter()
        .filter_map(|(&id, pose, behaviour, state, &composure)| {
            let began = state.reaction.as_ref()?.panic?;
            let actor = actors.get(id).filter(|actor| actor.condition.can_act())?;
            // One that runs has the danger behind it, and one that stands is looking at it.
            let way = if composure == Composure::Fleeing {
                -pose.facing
            } else {
                pose.facing
            };
            Some((actor, way, herd(behaviour), began))
        });
    let mut panickers = Vec::from_iter(panickers.map(|(actor, way, herd, began)| Panicker {
        actor,
        herd,
        began,
        danger: actor.at.moved(way * DANGER_GUESS),
    }));
    if panickers.is_empty() {
        return;
    }
    panickers.sort_unstable_by_key(|panicker| panicker.actor.id);
    let index = NearestIndex::new(panickers.iter().map(|it| it.actor.at).zip(0..).collect());
    let (tuning, cadence) = (&tuning.panic, clock.every(tuning.panic.interval));
    for mut npc in npcs.p1().iter_mut().filter(|npc| cadence.is_due(*npc.id)) {
        let Some(me) = actors.get(*npc.id).filter(|me| me.condition.can_act()) else {
            continue;
        };
        let (own_herd, calmed) = match &npc.behaviour {
            Some((_, state)) if state.is_panicking() => continue,
            Some((behaviour, state)) => (herd(behaviour), state.calmed),
            None if *npc.alert > AlertLevel::Calm || !npc.senses.minds_bodies => continue,
            None => ("", Tick(0)),
        };
        let sight = eyesight.range_in_full_light(*npc.alert, npc.senses, npc.modifiers);
        let earshot = tuning.scream_range * npc.senses.hearing * npc.modifiers.hearing;
        let is_catching = |other: u32| {
            let other = &panickers[other as usize];
            other.began > calmed
                && other.herd == own_herd
                && !alliances.are_hostile(me.faction, other.actor.faction)
        };
        let is_seen = |other: &IndexedActor| {
            let [from, to] = [me, other].map(|it| it.at.raised(it.seen_height));
            cone_width_to_see(npc.pose.facing, to.ground - from.ground) <= npc.senses.field_of_view
                && from.distance(to) < tuning.sight_range.min(sight * lighting.sight(to))
                && layout.sees(from, to)
        };
        let within = (me.at, earshot.max(tuning.sight_range));
        let mut near = index
            .nearest(within, MOST_TESTED, is_catching)
            .map(|it| &panickers[it as usize]);
        let Some(source) =
            near.find(|it| is_seen(it.actor) || acoustics.carries(it.actor.at, me.at, earshot))
        else {
            continue;
        };
        if let Some((_, state)) = &mut npc.behaviour {
            state.caught = Some((layout.axes.position(source.danger), source.began));
        }
        // A guard knows only that something is wrong there.
        if !me.is_civilian && *npc.alert == AlertLevel::Calm {
            sensed.push(Percept::new(
                me.entity,
                Subject::Unknown,
                Source::Sound,
                source.actor.at,
            ));
        }
    }
}
