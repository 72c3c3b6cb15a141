//! Dodging: a reflex sidestep from an incoming shot, after a reaction time.

use bevy::{ecs::query::QueryData, prelude::*};
use serde::{Deserialize, Serialize};

use crate::actor::{Condition, DueList, Figure, Pose, Thinks, WaveNumber};
use crate::brain::{Attacking, BrainTuning, Locomotion, Route, Travel};
use crate::pacing::Challenge;
use crate::perception::IncomingShot;
use crate::settings::{Live, settings};
use crate::sim::{Clock, RunSeed, StableId, Tick};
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

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Dodger {
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    wave: &'static WaveNumber,
    dodge: &'static Dodge,
    incoming: &'static IncomingShot,
    attacking: &'static Attacking,
    locomotion: &'static Locomotion,
    route: &'static Route,
    costs: Option<&'static AreaCosts>,
    reflex: &'static mut DodgeReflex,
    dodging: &'static mut Dodging,
}

pub(crate) fn update_dodges(
    mut npcs: Query<Dodger, Thinks>,
    due: Res<DueList>,
    (layouts, clock, seed): (Layouts, Res<Clock>, Res<RunSeed>),
    (challenge, tuning): (Res<Challenge>, Res<Live<BrainTuning>>),
) {
    use DodgeReflex::{ReactingUntil, Ready, RestingUntil};
    let tuning = &tuning.dodge;
    due.for_each_busy(&mut npcs, |mut npc| {
        if npc.incoming.0.is_none() && *npc.reflex == Ready && npc.dodging.0.is_none() {
            return;
        }
        let (dodge, can_act) = (npc.dodge, npc.condition.can_act());
        if let Some((_, ends)) = npc.dodging.0
            && (clock.reached(ends) || !can_act)
        {
            npc.dodging.0 = None;
        }
        // A dodge never interrupts an attack, so that the player can rely on the wind-up.
        let is_free = can_act
            && npc.attacking.swing().is_none()
            && dodge.chance > 0.0
            && npc.locomotion.can_move()
            && npc.route.travel() != Travel::Crossing;
        let threat = npc.incoming.0.zip(npc.pose.at).filter(|_| is_free);
        let waves = npc.wave.0.saturating_sub(1) as f32;
        let haste = (1.0 + waves * tuning.haste_per_wave).min(tuning.most_haste);
        *npc.reflex = match (*npc.reflex, threat) {
            (RestingUntil(tick), _) if !clock.reached(tick) => return,
            (Ready, None) => return,
            (_, None) => Ready,
            (ReactingUntil(tick), Some(_)) if !clock.reached(tick) => return,
            (ReactingUntil(_), Some((way, at))) => {
                let mut random = seed.stream(*npc.id, "dodge", clock.tick());
                let chance = dodge.chance * (1.0 + waves * tuning.chance_per_wave);
                let succeeds = random.chance(chance.min(tuning.best_chance.max(dodge.chance)));
                let side = if random.chance(0.5) { 1.0 } else { -1.0 };
                let (back, across) =
                    ops::sin_cos(random.between(0.25, 1.0) * tuning.backward.to_radians());
                let steps = [side, -side]
                    .map(|side| (way.perp() * side * across + way * back) * dodge.distance);
                if succeeds {
                    let (layout, hull) = (layouts.of(npc.costs), npc.locomotion.hull(npc.figure));
                    let has_room = |step: &Vec2| layout.has_room(at, *step, hull);
                    let step = steps.into_iter().find(has_room).unwrap_or(steps[0]);
                    let velocity = layout.axes.vector(step / dodge.time);
                    npc.dodging.0 = Some((velocity, clock.after(dodge.time)));
                }
                RestingUntil(clock.after(dodge.time + dodge.cool_down / haste))
            }
            (_, Some(_)) => {
                ReactingUntil(clock.after(dodge.reaction * challenge.grade.reaction_time / haste))
            }
        };
    });
}
