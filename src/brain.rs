//! Per-NPC behaviour: carries out one order with path following, steering, attacks and stuck recovery.
//!
//! The brain never picks its own order. Each tick it turns the order into an [`Intent`], knowing only its own
//! contacts, and turns the intent into a [`DesiredMotion`] and an [`Attacking`] phase.

pub(crate) mod attack;
mod coasting;
pub(crate) mod combat;
mod effects;
mod intent;
mod locomotion;
mod movement;
pub(crate) mod route;
pub(crate) mod smart_object;
pub(crate) mod specialists;
pub(crate) mod tasks;

use bevy::ecs::{component::Mutable, lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use attack::{
    Attack, AttackKind, AttackPhase, Attacking, Attacks, DriveAttack, Shot, Strike, Swing, Timing,
};
pub use coasting::CoastingTuning;
pub use combat::{
    dodge::{Dodge, DodgeTuning, Dodging},
    tokens::TokenTuning,
};
pub use effects::{Effects, Rallied, Rally, Shield};
pub use intent::{Destination, Intent, Notes, Progress, Travel};
pub use locomotion::{DesiredMotion, Locomotion, Mover, RootMotion};
pub use movement::{
    crossing::{Crossing, EndCrossing},
    impulse::Impulse,
    navigation::Navigation,
    steering::SteeringTuning,
    traversal::{ManualCrossings, ManualLinks},
};
pub use route::{Route, RouteTuning};
pub use smart_object::{SlotClaims, SmartObject};
pub use specialists::{Act, Specialist, SpecialistAppExt, Specialty, Stance, roster};
pub use tasks::{
    approach::{Approach, DirectiveTuning},
    cover::CoverTuning,
    custom::{CarryOut, Ways},
    execution::Interacting,
    view::BrainView,
};

pub(crate) use specialists::Specialists;

use crate::actor::{Npc, ThinkRate};
use crate::knowledge::{Contacts, Radio};
use crate::orders::Duty;
use crate::perception::Senses;
use crate::settings::{Live, clamp_changed, settings};
use crate::sim::{InboxAppExt, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt};
use attack::{cooldowns::AttackCooldowns, token::AttackToken};
use combat::dodge::DodgeReflex;
use movement::glide::Glide;
use movement::steering::motion::{Motion, SteeringState};
use tasks::progress::OrderProgress;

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
        /// How often NPCs in a crowd update their order while far from their goal.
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

/// Makes an entity an NPC. It requires every other component that an NPC needs, each with a default that suits
/// a guard.
///
/// Removing it ends the NPC's order and leaves a bystander.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[component(on_remove = clear_brain_state)]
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
    OrderProgress,
    SteeringState,
    Glide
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

fn clear_brain_state(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    fn reset<C: Component<Mutability = Mutable> + Default>(npc: &mut EntityMut) {
        if let Some(mut component) = npc.get_mut::<C>() {
            *component = default();
        }
    }
    /// Resets a component whose docs promise that it is written only on change.
    fn reset_if_neq<C: Component<Mutability = Mutable> + Default + PartialEq>(npc: &mut EntityMut) {
        if let Some(mut component) = npc.get_mut::<C>() {
            component.set_if_neq(default());
        }
    }
    let npc = &mut world.entity_mut(entity);
    reset::<DesiredMotion>(npc);
    reset::<AttackCooldowns>(npc);
    reset::<AttackToken>(npc);
    reset::<DodgeReflex>(npc);
    reset_if_neq::<Attacking>(npc);
    reset_if_neq::<Dodging>(npc);
    reset_if_neq::<Effects>(npc);
    reset_if_neq::<Shield>(npc);
    type BrainState = (
        Npc,
        Duty,
        Contacts,
        Radio,
        OrderProgress,
        Route,
        Motion,
        SteeringState,
        Glide,
        ThinkRate,
    );
    world.commands().entity(entity).try_remove::<BrainState>();
}

fn enforce_npc_limit(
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
        .add_plugins(combat::claimants::plugin)
        .add_output_message::<Strike>()
        .add_output_message::<Shot>()
        .add_inbox::<DriveAttack, ()>()
        .add_output_message::<Rallied>()
        .add_inbox::<Impulse, ()>()
        .add_output_message::<Crossing>()
        .add_inbox::<EndCrossing, ()>()
        .add_plugins(roster::plugin)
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
        .register_type::<SmartObject>()
        .keep_requirements(|| SmartObject::new(""))
        .register_saved_resource::<SlotClaims>()
        .register_saved_component::<Dodging>()
        .register_saved_component::<DodgeReflex>()
        .register_saved_component::<AttackToken>()
        .register_saved_component::<Effects>()
        .register_saved_component::<Shield>()
        .register_saved_component::<Stance>()
        .after_reset(specialists::death::mark_dead_as_fallen)
        .add_observer(specialists::death::on_overwrite)
        .keep_requirements(Brain::default)
        .keep_requirements(specialists::SpecialistInstance::default)
        .copy_input::<specialists::SpecialistInstance>()
        .keep_resource::<ManualCrossings>()
        .register_type::<(ManualCrossings, ManualLinks, RootMotion)>()
        .register_exact_component::<tasks::approach::ApproachVariation>("quirks")
        .register_exact_component::<OrderProgress>("intent")
        .register_exact_component::<Route>("route")
        .register_exact_component::<Motion>("motion")
        .register_exact_component::<SteeringState>("steering")
        .register_exact_component::<Glide>("glide")
        .register_exact_component::<DesiredMotion>("desired_motion")
        .register_saved_component::<Attacking>()
        .register_saved_component::<AttackCooldowns>()
        .add_step(Step::ListDue, coasting::list_due)
        .add_step(Step::LimitNpcs, enforce_npc_limit)
        .add_step(
            Step::Specialists,
            (
                specialists::build_specialists,
                specialists::death::detect_deaths,
            ),
        )
        .add_step(Step::CarryRiders, movement::riding::carry_riders)
        .add_step(
            Step::RunTasks,
            (
                clamp_changed::<Locomotion>,
                clamp_changed::<Attacks>,
                clamp_changed::<Approach>,
                clamp_changed::<Dodge>,
                tasks::approach::roll_variation,
                coasting::wake_on_order_change,
                tasks::execution::run_orders,
                specialists::run_specialists,
                effects::apply_rallies,
                movement::crossing::update_crossings,
                movement::path_requests::request_paths,
            ),
        )
        .add_step(
            Step::Act,
            (
                movement::path_requests::receive_paths,
                combat::dodge::update_dodges,
                combat::strikes::tick_cooldowns,
                combat::tokens::request_attack_tokens.pipe(combat::contact::hurt_by_contact),
                combat::tokens::grant_attack_tokens,
                combat::strikes::advance_attacks,
                movement::impulse::apply_impulses,
                movement::steering::update_target::update_steering_target,
                movement::traversal::traverse_links,
                movement::steering::steer,
                movement::mover::forget_changed_walls,
                movement::mover::move_npcs,
            ),
        );
}
