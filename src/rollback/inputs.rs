//! The list of what the game writes and a snapshot in memory holds too, so that a respawned entity is whole.
//!
//! What the AI writes is copied because it is registered as state.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::sim::{
    RunSeed, SeedSource, StateAppExt,
    state::copies::{Cloned, Column, Immutable, Marker},
};
use crate::{
    actor, behaviour, brain, commander, config, knowledge, pacing, perception, space, spawning,
};

pub(crate) fn plugin(app: &mut App) {
    macro_rules! inputs {
        ($($module:ident: $($name:ident),*;)*) => { $($(app.copy_input::<$module::$name>();)*)* };
    }
    macro_rules! resources {
        ($($module:ident: $($name:ident),*;)*) => { $($(app.copy_resource::<$module::$name>();)*)* };
    }
    macro_rules! relationships {
        ($($name:ty),*) => { $(app.copy_with::<$name>(Immutable::<$name>::default());)* };
    }
    use config::{npc_type, tuning};
    inputs! {
        actor: Actor, Protagonist, Npc, Vitals, Condition, Faction, Figure, SightPoints, Exposure, Modifiers;
        actor: Threat, Vulnerability, PlayerView, Station, Scan, Disguise, Projectile;
        behaviour: Behaviour;
        brain: Brain, Locomotion, Mover, RootMotion, ManualLinks, Approach, Attacks, Dodge, Ways;
        brain: Specialty, SmartObject;
        commander: Turf;
        knowledge: Jammer;
        npc_type: NpcTypeName;
        perception: Senses, Noticeable, Illumination;
        space: Obstacle, TileGrid, LevelMesh, LevelExtent, Area, AreaCosts, Door, NavLink;
        space: Place, Zone, Lamp, Tags;
        spawning: Lead;
    }
    resources! {
        actor: Alliances;
        behaviour: Behaviours;
        brain: ManualCrossings;
        npc_type: NpcTypes;
        pacing: Pacing, Knobs, IntensityCurve, Difficulty, Wager;
        perception: Daylight;
        space: LevelBounds, DefaultAreaCosts, AreaRules;
        spawning: SpawnPlan, SpawnFilter;
        tuning: Tuning;
    }
    relationships!(
        actor::MemberOf,
        actor::SquadOf,
        actor::LinkOf,
        actor::CompanionOf,
        actor::HidingIn,
        space::ZoneOf
    );
    app.copy_resource::<RunSeed>()
        .copy_resource::<SeedSource>()
        .copy_with::<Transform>(Column::<Cloned<Transform>>::borrowed())
        .copy_with::<Disabled>(Marker::new(|| Disabled));
}
