//! How one NPC carries out its order: paths, steering, attacks and getting unstuck.
//!
//! The brain never picks what to do. Each tick it turns its order into an [`Intent`], from nothing
//! but its own contacts, and the intent into a [`DesiredMotion`] and an [`Attacking`] phase.

pub(crate) mod attack;
pub(crate) mod combat;
mod effects;
mod intent;
mod locomotion;
mod movement;
pub(crate) mod route;
pub(crate) mod specialists;
pub(crate) mod tasks;

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use attack::{
    Attack, AttackKind, AttackPhase, Attacking, Attacks, DriveAttack, Shot, Strike, Swing, Timing,
};
pub use combat::{
    dodge::{Dodge, DodgeTuning, Dodging},
    tokens::TokenTuning,
};
pub use effects::{Effects, Rallied, Rally, Shield};
pub use intent::{Destination, Intent, Notes, Progress, Travel};
pub use locomotion::{DesiredMotion, Locomotion, Mover};
pub use movement::{
    crossing::{Crossing, EndCrossing},
    impulse::Impulse,
    navigation::Navigation,
    steering::{SteeringTuning, target::CoastingTuning},
    traversal::ManualCrossings,
};
pub use route::{Route, RouteTuning};
pub use specialists::{Act, Specialist, SpecialistAppExt, Specialty, Stance};
pub use tasks::{
    approach::{Approach, DirectiveTuning},
    cover::CoverTuning,
    custom::{CarryOut, Ways},
    execution::Interacting,
    view::BrainView,
};

pub(crate) use specialists::Specialists;

use crate::actor::{Coasting, Npc};
use crate::knowledge::{Contacts, Radio};
use crate::orders::Duty;
use crate::perception::Senses;
use crate::settings::{Live, clamp_changed, settings};
use crate::sim::{InboxAppExt, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt};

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
    tasks::progress::OrderProgress,
    movement::steering::target::SteeringTarget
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
    if let Some(mut cooldowns) = world.get_mut::<attack::cooldowns::AttackCooldowns>(entity) {
        *cooldowns = default();
    }
    if let Some(mut token) = world.get_mut::<attack::token::AttackToken>(entity) {
        *token = default();
    }
    if let Some(mut reflex) = world.get_mut::<combat::dodge::DodgeReflex>(entity) {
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
        tasks::progress::OrderProgress,
        Route,
        movement::steering::target::SteeringTarget,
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
        .add_output_message::<Strike>()
        .add_output_message::<Shot>()
        .add_inbox::<DriveAttack, ()>()
        .add_output_message::<Rallied>()
        .add_inbox::<Impulse, ()>()
        .add_output_message::<Crossing>()
        .add_inbox::<EndCrossing, ()>()
        .add_plugins(specialists::roster::plugin)
        .add_output_message::<Interacting>()
        .register_type::<(
            Brain,
            Locomotion,
            Mover,
            Attacks,
            Approach,
            Dodge,
            Specialty,
        )>()
        .register_saved_component::<Dodging>()
        .register_saved_component::<combat::dodge::DodgeReflex>()
        .register_saved_component::<attack::token::AttackToken>()
        .register_saved_component::<Effects>()
        .register_saved_component::<Shield>()
        .register_saved_component::<Stance>()
        .after_reset(specialists::death::let_the_dead_lie)
        .add_observer(specialists::death::on_overwrite)
        .keep_requirements(Brain::default)
        .keep_requirements(specialists::Skill::default)
        .keep_resource::<ManualCrossings>()
        .register_type::<ManualCrossings>()
        .register_exact_component::<tasks::approach::ApproachVariation>("quirks")
        .register_exact_component::<tasks::progress::OrderProgress>("intent")
        .register_exact_component::<Route>("route")
        .register_exact_component::<movement::steering::target::SteeringTarget>("steering")
        .register_exact_component::<DesiredMotion>("desired_motion")
        .register_saved_component::<Attacking>()
        .register_saved_component::<attack::cooldowns::AttackCooldowns>()
        .add_step(Step::Admit, refuse_the_surplus)
        .add_step(Step::Fall, (specialists::equip, specialists::death::notice))
        .add_step(Step::Ride, movement::riding::ride)
        .add_step(
            Step::Intend,
            (
                clamp_changed::<Locomotion>,
                clamp_changed::<Attacks>,
                clamp_changed::<Approach>,
                clamp_changed::<Dodge>,
                tasks::approach::roll,
                tasks::execution::wake,
                tasks::execution::carry_out,
                specialists::act,
                effects::spread,
                movement::crossing::cross,
                movement::path_requests::plan,
            ),
        )
        .add_step(
            Step::Act,
            (
                movement::path_requests::accept,
                combat::dodge::react,
                combat::strikes::cool_down,
                combat::tokens::claim,
                combat::tokens::deal,
                combat::strikes::fight,
                movement::impulse::push,
                movement::steering::update_target::update_steering_target,
                movement::steering::steer,
                movement::traversal::traverse,
                movement::mover::apply,
            ),
        );
}
