//! The reflex of stepping out of a shot's way.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{Awake, Coasting, Condition, Figure, Pose, WaveNumber};
use crate::brain::{Attacking, BrainTuning, Locomotion, Route, Travel};
use crate::pacing::Challenge;
use crate::perception::IncomingShot;
use crate::settings::{Live, settings};
use crate::sim::{Clock, RunSeed, StableId, Tick, parallel};
use crate::space::{AreaCosts, Layouts};

settings! {
    /// How an NPC dodges a shot that it sees coming. Times are in seconds.
    #[derive(Component)]
    #[reflect(Component)]
    #[type_path = "bevy_ai_director::brain::dodge"]
    #[require(Dodging, DodgeReflex)]
    pub struct Dodge {
        /// The chance that it succeeds, before later waves add to it. At 0 it never dodges.
        chance: f32 = 0.35, [0, 1];
        /// How long it takes to react, before the difficulty scales that.
        reaction: f32 = 0.25, [0, 60, "s"];
        /// How far it steps, in metres.
        distance: f32 = 1.6, [0, 100, "m"];
        /// How long the step takes.
        time: f32 = 0.22, [0.01, 60, "s"];
        /// How long before it tries again, whether or not it succeeded.
        cool_down: f32 = 2.0, [0, 600, "s"];
    }
}

settings! {
    /// What all dodges share.
    pub struct DodgeTuning {
        /// The share by which each wave raises the chance.
        chance_per_wave: f32 = 0.1, [0, 10];
        /// The chance that no wave raises it past.
        best_chance: f32 = 0.85, [0, 1];
        /// The share by which each wave makes cool-downs and reactions pass faster.
        haste_per_wave: f32 = 0.03, [0, 10];
        /// The most that waves multiply that speed by.
        most_haste: f32 = 2.0, [1, 100, "×"];
        /// The most that a dodge goes back as well as to the side, in degrees.
        backward: f32 = 40.0, [0, 80, "°"];
    }
}

/// The dodge that an NPC is in the middle of, for animation. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::brain::dodge"]
pub struct Dodging(pub(crate) Option<(Vec3, Tick)>);

impl Dodging {
    /// Its velocity in the game's units per second, while it lasts.
    pub fn velocity(&self) -> Option<Vec3> {
        self.0.map(|(velocity, _)| velocity)
    }
}

#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub(crate) enum DodgeReflex {
    #[default]
    Ready,
    ReactingUntil(Tick),
    RestingUntil(Tick),
}

type Dodger<'a> = (
    (
        &'a StableId,
        &'a Pose,
        &'a Figure,
        &'a Condition,
        &'a WaveNumber,
    ),
    (
        &'a Dodge,
        &'a IncomingShot,
        &'a Attacking,
        &'a Locomotion,
        &'a Route,
        Option<&'a AreaCosts>,
    ),
);

pub(crate) fn react(
    mut npcs: Query<(Dodger, &mut DodgeReflex, &mut Dodging, &Coasting), Awake>,
    (layouts, clock, seed): (Layouts, Res<Clock>, Res<RunSeed>),
    (challenge, tuning): (Res<Challenge>, Res<Live<BrainTuning>>),
) {
    let tuning = &tuning.dodge;
    parallel::for_each_cheap(
        &mut npcs,
        |(
            (
                (&id, pose, figure, condition, wave),
                (dodge, incoming, attacking, legs, route, costs),
            ),
            mut reflex,
            mut dodging,
            coasting,
        )| {
            if coasting.0
                || (incoming.0.is_none() && *reflex == DodgeReflex::Ready && dodging.0.is_none())
            {
                return;
            }
            if dodging
                .0
                .is_some_and(|(_, ends)| clock.reached(ends) || !condition.can_act())
            {
                dodging.0 = None;
            }
            // An attack is a commitment, or its telegraph would lie.
            let is_free = condition.can_act()
                && attacking.swing().is_none()
                && dodge.chance > 0.0
                && legs.can_move()
                && route.travel() != Travel::Crossing;
            let threat = incoming.0.zip(pose.at).filter(|_| is_free);
            let waves = wave.0.saturating_sub(1) as f32;
            let haste = (1.0 + waves * tuning.haste_per_wave).min(tuning.most_haste);
            *reflex = match (*reflex, threat) {
                (DodgeReflex::RestingUntil(tick), _) if !clock.reached(tick) => return,
                (DodgeReflex::Ready, None) => return,
                (_, None) => DodgeReflex::Ready,
                (DodgeReflex::ReactingUntil(tick), Some(_)) if !clock.reached(tick) => return,
                (DodgeReflex::ReactingUntil(_), Some((way, at))) => {
                    let mut random = seed.stream(id, "dodge", clock.tick());
                    let chance = dodge.chance * (1.0 + waves * tuning.chance_per_wave);
                    let succeeds = random.chance(chance.min(tuning.best_chance.max(dodge.chance)));
                    let side = if random.chance(0.5) { 1.0 } else { -1.0 };
                    let (back, across) =
                        ops::sin_cos(random.between(0.25, 1.0) * tuning.backward.to_radians());
                    let steps = [side, -side]
                        .map(|side| (way.perp() * side * across + way * back) * dodge.distance);
                    let layout = layouts.of(costs);
                    let has_room = |step: &Vec2| layout.has_room(at, *step, legs.hull(figure));
                    if succeeds {
                        let step = steps.into_iter().find(has_room).unwrap_or(steps[0]);
                        dodging.0 = Some((
                            layout.axes.vector(step / dodge.time),
                            clock.after(dodge.time),
                        ));
                    }
                    DodgeReflex::RestingUntil(clock.after(dodge.time + dodge.cool_down / haste))
                }
                (_, Some(_)) => DodgeReflex::ReactingUntil(
                    clock.after(dodge.reaction * challenge.grade.reaction_time / haste),
                ),
            };
        },
    );
}
