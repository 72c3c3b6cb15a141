//! How one NPC carries out its order: paths, steering, attacks and getting unstuck.
//!
//! The brain never picks what to do. Each tick it turns its order into an [`Intent`], from nothing
//! but its own contacts, and the intent into a [`DesiredMotion`] and an [`Attacking`] phase.

mod approach;
mod attack;
mod berth;
mod carry_out;
mod chase;
pub(crate) mod combat;
pub(crate) mod cover;
pub(crate) mod crossing;
mod crowd;
mod cruise;
pub(crate) mod death;
pub(crate) mod dodge;
mod effects;
mod impulse;
pub(crate) mod intend;
mod locomotion;
mod mover;
mod navigation;
mod plot;
mod queueing;
pub(crate) mod reach;
mod riding;
pub mod roster;
mod route;
mod specialist;
mod steering;
mod tasks;
pub(crate) mod tokens;
mod traversal;
mod view;

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use approach::{Approach, DirectiveTuning};
pub use attack::{
    Attack, AttackKind, AttackPhase, Attacking, Attacks, DriveAttack, Shot, Strike, Swing, Timing,
};
pub use carry_out::{BrainView, CarryOut, Destination, Intent, Notes, Progress, Travel, Ways};
pub use cover::CoverTuning;
pub use crossing::{Crossing, EndCrossing};
pub use cruise::CoastingTuning;
pub use dodge::{Dodge, DodgeTuning, Dodging};
pub use effects::{Effects, Rallied, Rally, Shield};
pub use impulse::Impulse;
pub use intend::Interacting;
pub use locomotion::{DesiredMotion, Locomotion, Mover};
pub use navigation::Navigation;
pub use route::{Route, RouteTuning};
pub use specialist::{Act, Specialist, SpecialistAppExt, Specialty, Stance};
pub use steering::SteeringTuning;
pub use tokens::TokenTuning;
pub use traversal::ManualCrossings;

pub(crate) use specialist::Specialists;

use crate::actor::{Coasting, Npc};
use crate::knowledge::{Contacts, Radio};
use crate::orders::Duty;
use crate::perception::Senses;
use crate::sim::{
    InboxAppExt, Live, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt, clamp_changed,
    settings,
};

pub(crate) const MOST_NPCS: u32 = 500_000;

settings! {
    /// The numbers that all brains share.
    pub struct BrainTuning {
        /// The most NPCs that there may be. The newest past that lose their `Brain`, and it is logged.
        most_npcs: u32 = MOST_NPCS, [1, MOST_NPCS];
        /// Seconds for which a patrol pauses at each stop.
        patrol_pause: f32 = 1.5, [0, 600, "s"];
        /// Seconds that looking around takes in an Investigate order.
        look_around: f32 = 2.5, [0, 600, "s"];
        /// The radius that looking around clears of contacts, in metres.
        cleared_radius: f32 = 4.0, [0, 100, "m"];
        /// How near a place an NPC must be to use it, in metres.
        interact_range: f32 = 1.2, [0.1, 100, "m"];
        /// Seconds for which a walking NPC stops and stares at what it has just sensed.
        stare: f32 = 0.8, [0, 60, "s"];
        /// The share of its longest attack's range that an NPC closes to.
        closing_range: f32 = 0.7, [0.1, 1];
        /// The share of its health under which a forced retreat makes an NPC break off.
        wounded_below: f32 = 0.5, [0, 1];
        /// Seconds that a forced retreat lasts.
        retreat_time: f32 = 3.0, [0, 600, "s"];
        /// Seconds for which it then fights before it may retreat again.
        retreat_rest: f32 = 8.0, [0, 600, "s"];
        /// How a crowd saves thought on those with a long way to go.
        coasting: CoastingTuning = default();
        /// How many attack at once.
        tokens: TokenTuning = default();
        /// How later waves dodge.
        dodge: DodgeTuning = default();
        /// What one does under fire that it cannot return.
        cover: CoverTuning = default();
        /// What counter-tactics do.
        directive: DirectiveTuning = default();
        /// Following a path.
        route: RouteTuning = default();
        /// Keeping clear of walls and friends.
        steering: SteeringTuning = default();
    }
}

/// Makes an entity an NPC. It brings every other component that one needs, each with a default
/// that suits a guard.
///
/// Removing it ends the NPC's order and leaves a bystander.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[component(on_remove = strip)]
#[require(
    Npc,
    Senses,
    Contacts,
    Radio,
    Duty,
    Locomotion,
    Approach,
    Attacks,
    Dodge,
    Effects,
    intend::Conduct
)]
#[non_exhaustive]
pub struct Brain {
    /// What it does with no Commander, or when it has not heard from its Commander for a while.
    pub fallback: Fallback,
}

impl Brain {
    /// A brain with the given fallback.
    pub fn new(fallback: Fallback) -> Self {
        Self { fallback }
    }
}

/// What an NPC does when nobody commands it.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// Patrols, investigates, hunts and attacks by its own senses.
    #[default]
    Instinct,
    /// Stays where it is.
    Hold,
    /// Patrols a small ring, whatever it senses.
    Patrol,
    /// Goes on with its last order, and then does nothing.
    KeepOrder,
}

fn strip(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut motion) = world.get_mut::<DesiredMotion>(entity) {
        *motion = default();
    }
    if let Some(mut coasting) = world.get_mut::<Coasting>(entity) {
        coasting.0 = false;
    }
    if let Some(mut attacking) = world.get_mut::<Attacking>(entity) {
        attacking.set_if_neq(default());
    }
    if let Some(mut cooldowns) = world.get_mut::<combat::Readiness>(entity) {
        *cooldowns = default();
    }
    if let Some(mut token) = world.get_mut::<tokens::Turn>(entity) {
        *token = default();
    }
    if let Some(mut reflex) = world.get_mut::<dodge::Reflex>(entity) {
        *reflex = default();
    }
    if let Some(mut dodging) = world.get_mut::<Dodging>(entity) {
        dodging.set_if_neq(default());
    }
    if let Some(mut effects) = world.get_mut::<Effects>(entity) {
        effects.set_if_neq(default());
    }
    if let Some(mut shield) = world.get_mut::<Shield>(entity) {
        shield.set_if_neq(default());
    }
    type Mind = (
        Npc,
        Duty,
        Contacts,
        Radio,
        intend::Conduct,
        Route,
        cruise::Cruise,
    );
    world.commands().entity(entity).try_remove::<Mind>();
}

fn refuse_the_surplus(
    npcs: Query<(&StableId, Entity), With<Brain>>,
    tuning: Res<Live<BrainTuning>>,
    mut commands: Commands,
) {
    let (count, most) = (npcs.iter().len(), tuning.most_npcs as usize);
    if count > most {
        error_once!(
            "there are {count} NPCs, and `brain.most_npcs` is {most}; the newest are left as bystanders"
        );
        let mut all: Vec<_> = npcs.iter().collect();
        all.sort_unstable();
        for &(_, npc) in &all[most..] {
            commands.entity(npc).try_remove::<Brain>();
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::replace_on_load::<Attacks>(app);
    app.init_resource::<Live<BrainTuning>>()
        .add_announcement::<Strike>()
        .add_announcement::<Shot>()
        .add_inbox::<DriveAttack, ()>()
        .add_announcement::<Rallied>()
        .add_inbox::<Impulse, ()>()
        .add_announcement::<Crossing>()
        .add_inbox::<EndCrossing, ()>()
        .add_plugins(roster::plugin)
        .add_announcement::<Interacting>()
        .register_type::<(
            Brain,
            Locomotion,
            Mover,
            Attacks,
            Approach,
            Dodge,
            Specialty,
        )>()
        .run_component::<Dodging>()
        .run_component::<dodge::Reflex>()
        .run_component::<tokens::Turn>()
        .run_component::<Effects>()
        .run_component::<Shield>()
        .run_component::<Stance>()
        .after_reset(death::let_the_dead_lie)
        .add_observer(death::on_overwrite)
        .keep_requirements(Brain::default)
        .keep_requirements(specialist::Skill::default)
        .keep_resource::<ManualCrossings>()
        .register_type::<ManualCrossings>()
        .exact_component::<approach::Quirks>("quirks")
        .exact_component::<intend::Conduct>("intent")
        .exact_component::<Route>("route")
        .exact_component::<cruise::Cruise>("steering")
        .exact_component::<DesiredMotion>("desired_motion")
        .run_component::<Attacking>()
        .run_component::<combat::Readiness>()
        .add_step(Step::Admit, refuse_the_surplus)
        .add_step(Step::Fall, (specialist::equip, death::notice))
        .add_step(Step::Ride, riding::ride)
        .add_step(
            Step::Intend,
            (
                clamp_changed::<Locomotion>,
                clamp_changed::<Attacks>,
                clamp_changed::<Approach>,
                clamp_changed::<Dodge>,
                approach::roll,
                intend::wake,
                intend::carry_out,
                specialist::act,
                effects::spread,
                crossing::cross,
                route::plan,
            ),
        )
        .add_step(
            Step::Act,
            (
                route::accept,
                dodge::react,
                combat::cool_down,
                tokens::claim,
                tokens::deal,
                combat::fight,
                impulse::push,
                plot::plot,
                steering::steer,
                traversal::traverse,
                mover::apply,
            ),
        );
}
