//! Noises: finds who is in range of each, and in a crowd time-slices those listeners, the nearest first.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Acoustics;
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, Faction, IndexedActor, Modifiers, Noise, NoiseKind,
};
use crate::perception::{Origin, Percept, Percepts, Senses, Subject, deeds::Deeds};
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Inbox, Point, StableId, StateAppExt};
use crate::space::{SoundField, Tags};

/// More listeners than this share one search from the source.
const MAX_OWN_SEARCHES: usize = 24;
/// In a crowd, the work that all noises share on a tick, in steps of path search.
const STEPS_PER_TICK: u32 = 3000;
/// What one listener costs, in the same steps.
const LISTENER_COST: u32 = 24;
/// Whatever the budget, a noise has reached its last listener after this many seconds. Sound goes 170 m in that time.
const LONGEST_DELAY: f32 = 0.5;

/// A noise that has yet to reach some of its listeners.
#[derive(Serialize, Deserialize, Clone)]
struct Wavefront {
    at: Point,
    range: f32,
    kind: NoiseKind,
    maker: Option<StableId>,
    tags: Tags,
    /// The way along the ground to where the noisy object was thrown from.
    to_thrower: Option<Vec2>,
    /// Those that it may reach, the nearest last.
    listeners: Vec<StableId>,
    /// The fewest of them that it reaches on a tick.
    pace: u32,
    field: Option<SoundField>,
}

/// The noises that are under way, oldest first. Only a crowd has any between ticks.
#[derive(Resource, Serialize, Deserialize, Clone, Default)]
pub(crate) struct Wavefronts(Vec<Wavefront>);

/// The actors within `reach` metres of a point that pass a test, the nearest last.
fn listeners_near(
    actors: &ActorIndex,
    at: Point,
    reach: f32,
    listens: impl Fn(&IndexedActor) -> bool,
) -> Vec<StableId> {
    // Non-negative floats sort in the same order as their bits.
    let mut near = Vec::new();
    actors.for_each_near(at, reach, |actor| {
        let distance = at.distance(actor.at);
        near.extend((distance < reach && listens(actor)).then_some((distance.to_bits(), actor.id)));
    });
    near.sort_unstable();
    near.iter().rev().map(|&(_, id)| id).collect()
}

impl Wavefront {
    /// What a listener makes of the noise, if it carries that far.
    fn reach(
        &mut self,
        listener: &IndexedActor,
        acuity: f32,
        acoustics: &Acoustics,
    ) -> Option<Percept> {
        let (range, tags) = (self.range * acuity, || self.tags.clone());
        let heard = acoustics.hear(listener, self.at, range, self.field.as_mut(), tags)?;
        let metres = acoustics.tuning.attacker_guess;
        let thrower = |way| Origin::new(heard.at, way, metres, &acoustics.layout);
        Some(Percept {
            subject: self.maker.map_or(Subject::Unknown, Subject::Actor),
            alarm: match self.kind {
                NoiseKind::Disturbance => AlertLevel::Suspicious,
                NoiseKind::Gunfire => AlertLevel::Alert,
            },
            origin: self.to_thrower.map(thrower),
            ..heard
        })
    }

    fn steps(&self) -> u32 {
        self.field.as_ref().map_or(0, SoundField::steps)
    }
}

pub(crate) fn hear_noises(
    mut noises: Inbox<Noise>,
    ears: Query<(&Senses, &Modifiers)>,
    makers: Query<(&StableId, &Faction)>,
    (actors, alliances): (Res<ActorIndex>, Res<Alliances>),
    (acoustics, mut deeds): (Acoustics, ResMut<Deeds>),
    (mut fronts, mut percepts): (ResMut<Wavefronts>, ResMut<Percepts>),
) {
    let (axes, clock) = (acoustics.layout.axes, &acoustics.clock);
    let acuity = |(senses, modifiers): (&Senses, &Modifiers)| senses.hearing * modifiers.hearing;
    let mut keenest = None;
    for noise in noises.read() {
        let (at, position, range) = (axes.point(noise.position), noise.position, noise.range);
        if !at.is_usable() || !(0.0..f32::INFINITY).contains(&range) {
            warn_once!("a noise at {position} with range {range} is ignored");
            continue;
        }
        let keenest = *keenest.get_or_insert_with(|| ears.iter().map(acuity).fold(0.0, f32::max));
        let maker = noise.maker.and_then(|maker| makers.get(maker).ok());
        let is_gunfire = noise.kind == NoiseKind::Gunfire;
        if let Some(maker) = maker
            .and_then(|(&id, _)| actors.get(id))
            .filter(|_| is_gunfire)
        {
            deeds.record_attack(maker, clock);
            deeds.record(maker, |deed| deed.gunfire = Some(clock.tick()));
        }
        let listeners = listeners_near(&actors, at, range * keenest, |actor| {
            (is_gunfire && actor.is_civilian)
                || maker.is_none_or(|(_, &side)| alliances.are_hostile(actor.faction, side))
        });
        let ticks = (LONGEST_DELAY / clock.dt()).max(1.0) as usize;
        fronts.0.push(Wavefront {
            at,
            range,
            kind: noise.kind,
            maker: maker.map(|(&id, _)| id),
            tags: noise.tags,
            to_thrower: noise.thrown_from.map(|from| axes.ground(from - position)),
            pace: listeners.len().div_ceil(ticks) as u32,
            field: (listeners.len() > MAX_OWN_SEARCHES).then(default),
            listeners,
        });
    }
    let mut budget = if clock.is_crowded() {
        STEPS_PER_TICK
    } else {
        u32::MAX
    };
    fronts.0.retain_mut(|front| {
        let mut reached = 0;
        while (budget > 0 || reached < front.pace)
            && let Some(id) = front.listeners.pop()
        {
            let before = front.steps();
            if let Some(listener) = actors.get(id).filter(|actor| actor.condition.can_act())
                && let Ok(ears) = ears.get(listener.entity)
            {
                let mut heard = front.reach(listener, acuity(ears), &acoustics);
                // A sound does not say that a friend, or someone who may pass for one, made it.
                let maker = front.maker.and_then(|id| actors.get(id));
                if let Some((heard, maker)) = heard.as_mut().zip(maker)
                    && (!alliances.are_hostile(listener.faction, maker.faction)
                        || (maker.may_pass && front.kind == NoiseKind::Disturbance))
                {
                    heard.subject = Subject::Unknown;
                }
                percepts.extend(heard);
            }
            budget = budget.saturating_sub(LISTENER_COST + front.steps().saturating_sub(before));
            reached += 1;
        }
        !front.listeners.is_empty()
    });
}

pub(crate) fn plugin(app: &mut App) {
    let take = |world: &World| world.resource::<Wavefronts>().clone();
    let put = |saved: Option<Wavefronts>, world: &mut World| {
        world.insert_resource(saved.unwrap_or_default())
    };
    app.init_resource::<Wavefronts>()
        .register_state::<Wavefronts>(
            |world| world.insert_resource(Wavefronts::default()),
            ResourceCopy::<Wavefronts>::default(),
        )
        .register_exact_state::<Wavefronts, _>("noises_under_way", take, put);
}
