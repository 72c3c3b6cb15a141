//! The data that a game writes about its actors, and the messages that it sends about them.

mod assignment;
mod body;
mod detail;
mod faction;
mod index;
mod player_view;
pub(crate) mod pool;
pub(crate) mod status;
mod stimuli;
mod think_rate;
mod threat;
pub(crate) mod type_name;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use assignment::{
    home::Home,
    membership::{CompanionOf, Companions, LinkOf, Links, MemberOf, Members, SquadOf, Squads},
    station::{Pause, Scan, Station, Stop},
};
pub use body::{
    figure::{Figure, SightPoints, Turning},
    pose::Pose,
};
pub use detail::{Detail, DetailHints, Vulnerability};
pub use faction::{Alliances, Faction};
pub use player_view::PlayerView;
pub use status::{
    alert::AlertLevel,
    condition::Condition,
    disguise::{Disguise, Hiders, HidingIn},
    reason::Reason,
};
pub use stimuli::{Crime, Fired, Hurt, Noise, NoiseKind, Projectile};
pub use threat::{Class, Split, Threat, WaveNumber};

pub(crate) use detail::Cadences;
pub(crate) use index::{ActorIndex, ActorKind, IndexRow, IndexedActor, Posture};
pub(crate) use think_rate::{DueList, ThinkRate, Thinks};

use crate::settings::{Edits, clamp_changed, settings};
use crate::sim::{InboxAppExt, RequiredAppExt, StableId, StateAppExt, Step, StepAppExt};
use crate::space::Tags;

/// Anything that NPCs can perceive and fight. [`Protagonist`] and `Brain` both require it; alone,
/// it makes a bystander such as an escorted civilian.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
#[require(
    StableId, Transform, Pose, Figure, Faction, Condition, Vitals, Exposure, Tags, IndexRow
)]
pub struct Actor;

/// A player. Pacing reads its health and position. There may be none, or several.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
#[require(Actor, PlayerView, Faction = Faction::PLAYERS)]
pub struct Protagonist;

/// Marks an actor that has a `Brain`, for the modules that cannot import `Brain` itself.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component)]
#[require(
    Actor, AlertLevel, Modifiers, Home, Threat, WaveNumber, Detail, ThinkRate
)]
pub(crate) struct Npc;

/// An actor's health. The game writes it, and the crate never does.
///
/// Health at zero does not kill: the game says so by setting the [`Condition`].
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct Vitals {
    /// Health now.
    pub health: f32,
    /// Health when unhurt.
    pub max: f32,
}

impl Default for Vitals {
    fn default() -> Self {
        Self::full(100.0)
    }
}

impl Vitals {
    /// Unhurt, with this much health.
    pub fn full(max: f32) -> Self {
        Self::new(max, max)
    }

    /// With `health` left out of `max`.
    pub fn new(health: f32, max: f32) -> Self {
        Self { health, max }
    }

    /// Health over its maximum, from 0 to 1. Invalid values, such as NaN or a zero maximum, count as unhurt.
    pub fn share(&self) -> f32 {
        let Self { health, max } = self.or_unhurt();
        (health / max).clamp(0.0, 1.0)
    }

    fn is_valid(&self) -> bool {
        self.health.is_finite() && (f32::MIN_POSITIVE..f32::INFINITY).contains(&self.max)
    }

    /// These vitals, or full health if they are invalid.
    pub(crate) fn or_unhurt(self) -> Self {
        if self.is_valid() { self } else { default() }
    }
}

fn warn_of_invalid_vitals(actors: Query<(Entity, &Vitals), Changed<Vitals>>, edits: Edits<Vitals>) {
    if edits.any()
        && let Some((actor, vitals)) = actors.iter().find(|(_, vitals)| !vitals.is_valid())
    {
        let Vitals { health, max } = vitals;
        warn_once!(
            "{actor} has {health} health of {max}, but both must be numbers and the second above zero; it counts as unhurt"
        );
    }
}

settings! {
    /// How easy an actor is to notice just now. The game writes it, from its stance. Lamps and areas count as well.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Exposure {
        /// Scales how fast awareness of it fills: 1 in plain light, 0 for invisible.
        visibility: f32 = 1.0, [0, 10, "×"];
        /// Scales how far its movement is heard: 0 for silent.
        loudness: f32 = 1.0, [0, 10, "×"];
    }
}

settings! {
    /// The game's slows and buffs on one NPC. Each multiplies the value that its type has.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Modifiers {
        /// Scales its speed at every gait.
        speed: f32 = 1.0, [0, 100, "×"];
        /// Scales the damage that its strikes and shots announce.
        damage: f32 = 1.0, [0, 1000, "×"];
        /// Scales how often it attacks.
        attack_rate: f32 = 1.0, [0, 100, "×"];
        /// Scales how far it sees.
        sight: f32 = 1.0, [0, 100, "×"];
        /// Scales how far it hears.
        hearing: f32 = 1.0, [0, 100, "×"];
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::register_set::<(Faction, Faction)>(app);
    crate::sim::replace_on_load::<Station>(app);
    app.init_resource::<ActorIndex>()
        .after_rollback(index::update::invalidate)
        .copy_input::<pool::Preallocated>()
        .copy_input::<pool::Requested>()
        .init_resource::<DueList>()
        .keep_resource::<Alliances>()
        .add_inbox::<Noise, ()>()
        .add_inbox::<Hurt, ()>()
        .add_inbox::<Fired, ()>()
        .add_inbox::<Crime, ()>()
        .add_inbox::<Split, ()>()
        .register_saved_component_with::<WaveNumber>(|_| {})
        .keep_requirements(|| Actor)
        .keep_requirements(|| Protagonist)
        .add_observer(think_rate::wake_on_enable)
        .add_observer(body::pose::read_on_enable)
        .add_observer(index::update::mark_stale::<Add>)
        .add_observer(index::update::mark_stale::<Remove>)
        .register_type::<(PlayerView, Threat, Vulnerability, Station, Scan)>()
        .register_saved_component::<Detail>()
        .register_exact_component::<ThinkRate>("think_rate")
        .register_saved_component::<DetailHints>()
        .register_type::<(Actor, Protagonist, Npc, Vitals, Exposure, Modifiers)>()
        .register_type::<(Figure, SightPoints, Faction, Alliances)>()
        .register_type::<(Condition, Projectile)>()
        .register_type::<(Disguise, HidingIn, Hiders, CompanionOf, Companions)>()
        .register_type::<(LinkOf, Links, MemberOf, Members, SquadOf, Squads)>()
        .register_saved_component::<Pose>()
        .register_saved_component_with::<Home>(assignment::home::reset_automatic)
        .register_saved_component::<AlertLevel>()
        .add_step(
            Step::Actors,
            (
                pool::mark_preallocated,
                pool::assign_ids_on_reuse,
                clamp_changed::<Figure>,
                clamp_changed::<Exposure>,
                clamp_changed::<Modifiers>,
                clamp_changed::<Scan>,
                warn_of_invalid_vitals,
                body::pose::read_transforms.pipe(index::update::update),
            ),
        )
        .add_step(Step::Homes, assignment::home::init_from_pose);
}
