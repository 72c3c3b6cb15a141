//! Specialists: a hook for an NPC type to add a small state machine on top of its order.

pub(crate) mod death;
pub mod roster;

use std::{collections::BTreeMap, marker::PhantomData, sync::Arc};

use bevy::ecs::{lifecycle::HookContext, query::QueryData, world::DeferredWorld};
use bevy::prelude::*;
use ron::value::RawValue;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    BrainView, Intent, Notes, Rallied, Rally, Route, Shield,
    tasks::{
        progress::OrderProgress,
        view::{BrainContext, ViewData},
    },
};
use crate::actor::{Split, WaveNumber};
use crate::knowledge::Contacts;
use crate::orders::{Duty, Order};
use crate::settings::{OutOfRange, check, file::FileError, read_ron};
use crate::sim::{self, Axes, EvenDisabled, Outbox, Tick};

/// What an NPC type does beyond its order. Register one with [`SpecialistAppExt::add_specialist`],
/// and name it in a type's [`Specialty`].
///
/// Its fields are its settings, which are read from the type's file. What one NPC must remember
/// goes in the [`Notes`], so that one specialist serves them all and saves need no help from it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{brain::*, prelude::*};
/// /// Stops behind its shield once it is hurt.
/// #[derive(serde::Deserialize)]
/// struct Turtle { below: f32 }
///
/// impl Specialist for Turtle {
///     fn step(&self, view: &BrainView, _: &mut Notes, act: &mut Act) {
///         if view.vitals.share() < self.below {
///             (act.intent.go, act.shield) = (None, Some(360.0));
///         }
///     }
/// }
///
/// App::new().add_specialist::<Turtle>("turtle");
/// // In a file of NPC types: "turtle": (specialty: (name: "turtle", with: (below: 0.5)))
/// ```
pub trait Specialist: Send + Sync + 'static {
    /// Runs on each tick that the NPC can act, after its order has set the intent. If the NPC has no order, the
    /// view shows a Hold order.
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        _ = (view, notes, act);
    }

    /// Runs once when the NPC dies, or is despawned, disabled or pooled with no health.
    /// Only a split takes effect.
    fn fall(&self, act: &mut Act) {
        _ = act;
    }

    /// Reports a setting that is out of range. On an error, NPCs run without this specialist.
    fn check(&self) -> Result<(), OutOfRange> {
        Ok(())
    }
}

/// What a [`Specialist`] has its NPC do on one tick.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Act {
    /// It starts as what the order wants.
    pub intent: Intent,
    /// Holds up a [`Shield`] this many degrees wide.
    pub shield: Option<f32>,
    /// Multiplies its turn rate.
    pub turning: Option<f32>,
    /// Strengthens its friends.
    pub rally: Option<Rally>,
    /// Spawns NPCs at this NPC's position: the name of their type, and how many.
    pub split: Option<(String, u32)>,
}

impl Act {
    /// The message for its split, if it has one.
    pub(super) fn split_at(self, position: Option<Vec3>, wave: WaveNumber) -> Option<Split> {
        let (kind, count) = self.split?;
        Some(Split::new(kind, count, position?, wave))
    }

    fn is_usable(&self, axes: &Axes) -> bool {
        let is_within = |value: Option<f32>, max| (0.0..=max).contains(&value.unwrap_or(0.0));
        self.intent.is_usable(axes)
            && is_within(self.shield, 360.0)
            && is_within(self.turning, 1000.0)
            && self.rally.is_none_or(|rally| check(&rally).is_ok())
    }
}

/// The name of an NPC's [`Specialist`], and its settings. The default is none.
///
/// A `Specialty` that names a specialist also adds a [`Stance`] and a [`Shield`].
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::brain::specialist"]
#[component(on_insert = sync_specialist_state, on_remove = remove_specialist_state)]
#[serde(from = "Option<Written>", into = "Option<Written>")]
pub struct Specialty(pub(crate) Option<sim::Shared<(String, String)>>);

/// Only specialists carry `Stance` and `Shield`. A hook adds them, because a save may be loaded before any tick.
fn sync_specialist_state(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let is_named = matches!(world.get(entity), Some(Specialty(Some(_))));
    let has_state = world.get::<SpecialistInstance>(entity).is_some();
    let mut commands = world.commands();
    match (is_named, has_state) {
        (true, false) => {
            _ = commands
                .entity(entity)
                .try_insert_if_new(SpecialistInstance::default())
        }
        (false, true) => _ = commands.entity(entity).try_remove::<SpecialistState>(),
        _ => {}
    }
}

fn remove_specialist_state(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world
        .commands()
        .entity(entity)
        .try_remove::<SpecialistState>();
}

/// Restores the intent of the NPC's order.
fn stop_overruling(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut progress) = world.get_mut::<OrderProgress>(entity) {
        progress.stop_overruling();
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    #[serde(default)]
    with: Option<Box<RawValue>>,
}

impl From<Option<Written>> for Specialty {
    fn from(written: Option<Written>) -> Self {
        written.map_or(default(), |Written { name, with }| {
            Self::new(name, with.as_deref().map_or("()", RawValue::get_ron))
        })
    }
}

impl From<Specialty> for Option<Written> {
    fn from(specialty: Specialty) -> Self {
        specialty.0.as_deref().cloned().map(|(name, with)| Written {
            name,
            with: RawValue::from_boxed_ron(with.into()).ok(),
        })
    }
}

impl Specialty {
    /// A specialist by name, with settings in RON. `"()"` takes its defaults.
    pub fn new(name: impl Into<String>, settings: impl Into<String>) -> Self {
        Self(Some((name.into(), settings.into()).into()))
    }
}

/// The state of an NPC's specialist, for animation. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::brain::specialist"]
pub struct Stance {
    pub(crate) notes: Notes,
    pub(crate) fallen: bool,
}

impl Stance {
    /// A stance for a network client to show. It has a stage and its start, and none of the specialist's plans.
    pub fn new(stage: u32, since: Option<Tick>) -> Self {
        let mut stance = Self::default();
        (stance.notes.stage, stance.notes.since) = (stage, since);
        stance
    }

    /// What the specialist remembers.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }
}

/// The specialist that was built from an NPC's specialty, if that succeeded.
#[derive(Component, Clone, Default)]
#[component(on_remove = stop_overruling, on_despawn = death::on_despawn, clone_behavior = Ignore)]
#[require(Stance, Shield)]
pub(crate) struct SpecialistInstance(pub Option<Arc<dyn Specialist>>);

/// What only a specialist carries.
type SpecialistState = (SpecialistInstance, Stance, Shield);

type Factory = fn(&str) -> Result<Arc<dyn Specialist>, FileError>;

#[derive(Resource, Default)]
pub(crate) struct Specialists {
    pub(super) factories: BTreeMap<String, Factory>,
    cache: BTreeMap<(String, String), Option<Arc<dyn Specialist>>>,
}

/// Adds specialists to an app.
pub trait SpecialistAppExt {
    /// Registers a specialist under the name that NPC types use, in place of any of that name.
    fn add_specialist<S: Specialist + DeserializeOwned>(
        &mut self,
        name: impl Into<String>,
    ) -> &mut Self;
}

impl SpecialistAppExt for App {
    fn add_specialist<S: Specialist + DeserializeOwned>(
        &mut self,
        name: impl Into<String>,
    ) -> &mut Self {
        let mut all = self.world_mut().get_resource_or_init::<Specialists>();
        all.cache.clear();
        all.factories.insert(name.into(), |settings| {
            let specialist: S = read_ron(settings.as_bytes(), u32::MAX, PhantomData)?;
            specialist.check()?;
            Ok(Arc::new(specialist))
        });
        self
    }
}

impl Specialists {
    pub(super) fn make(
        &self,
        (name, settings): &(String, String),
    ) -> Result<Arc<dyn Specialist>, String> {
        let names = self.factories.keys();
        let unknown = || format!("no specialist is named {name:?}; there are {names:?}");
        let factory = self.factories.get(name).ok_or_else(unknown)?;
        factory(settings)
            .map_err(|fault| format!("in the settings of the specialist {name:?}, {fault}"))
    }

    /// Says why a specialty cannot be built, if it cannot.
    pub fn check(&self, specialty: &Specialty) -> Result<(), String> {
        let key = specialty.0.as_deref();
        key.map_or(Ok(()), |key| self.make(key).map(drop))
    }
}

type NeedsBuilding = (
    Or<(Changed<Specialty>, Added<SpecialistInstance>)>,
    EvenDisabled,
);

pub(crate) fn build_specialists(
    mut npcs: Query<(&Specialty, &mut SpecialistInstance), NeedsBuilding>,
    mut all: ResMut<Specialists>,
) {
    for (specialty, mut instance) in &mut npcs {
        instance.0 = specialty.0.as_deref().and_then(|key| {
            if !all.cache.contains_key(key) {
                let built = all
                    .make(key)
                    .inspect_err(|cause| error!("NPCs go without a specialty: {cause}"));
                all.cache.insert(key.clone(), built.ok());
            }
            all.cache[key].clone()
        });
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct SpecialistNpc {
    own: ViewData,
    instance: &'static SpecialistInstance,
    duty: &'static Duty,
    contacts: &'static Contacts,
    route: &'static Route,
    wave: &'static WaveNumber,
    stance: &'static mut Stance,
    shield: &'static mut Shield,
    progress: &'static mut OrderProgress,
}

pub(crate) fn run_specialists(
    mut npcs: Query<SpecialistNpc>,
    context: BrainContext,
    (mut splits, mut rallies): (Outbox<Split>, Outbox<Rallied>),
) {
    let (idle, axes) = (Order::hold(), context.layouts.usual.axes);
    for mut npc in &mut npcs {
        let Some(specialist) = &npc.instance.0 else {
            npc.shield.set_if_neq(default());
            npc.progress.stop_overruling();
            continue;
        };
        let usual = Act {
            intent: *npc.progress.ordered(),
            ..default()
        };
        let (mut act, mut stance) = (usual.clone(), *npc.stance);
        let (own, order) = (&npc.own, npc.duty.order().unwrap_or(&idle));
        if let Some(view) = own.view(order, npc.contacts, npc.route, &context) {
            specialist.step(&view, &mut stance.notes, &mut act);
        }
        if !act.is_usable(&axes) {
            error_once!("a specialist's act has a number that is out of range, and is ignored");
            act = usual;
        }
        npc.stance.set_if_neq(stance);
        npc.shield.set_if_neq(Shield(act.shield));
        npc.progress.overrule(act.intent, act.turning);
        if let Some(rally) = act.rally {
            let npc = own.entity;
            rallies.push(*own.id, Rallied { npc, rally });
        }
        if let Some(split) = act.split_at(own.pose.position(&axes), *npc.wave) {
            splits.push(*own.id, split);
        }
    }
    splits.send();
    rallies.send();
}
