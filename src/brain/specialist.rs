//! The hook through which an NPC type adds a small state machine of its own.

use std::{collections::BTreeMap, marker::PhantomData, sync::Arc};

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use ron::value::RawValue;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    BrainView, Intent, Notes, Rallied, Rally, Route, Shield,
    intend::Conduct,
    view::{Own, Shared},
};
use crate::actor::{Condition, Pose, Split, Vitals, WaveNumber};
use crate::knowledge::Contacts;
use crate::orders::{Duty, Order};
use crate::sim::{self, Axes, FileError, OutOfRange, Outbox, check, read_ron};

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
    /// Runs on each tick that the NPC can act, after its order has had its say. With no order the
    /// view has a Hold.
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        _ = (view, notes, act);
    }

    /// Runs once when the NPC dies, or is despawned or pooled with no health.
    /// Only a split takes effect.
    fn fall(&self, act: &mut Act) {
        _ = act;
    }

    /// Reports a setting that is outside its range. NPCs then go without it.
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
    /// Asks for so many NPCs of a type, where it is.
    pub split: Option<(String, u32)>,
}

impl Act {
    fn is_usable(&self, axes: &Axes) -> bool {
        self.intent.is_usable(axes)
            && self.shield.is_none_or(|arc| (0.0..=360.0).contains(&arc))
            && self
                .turning
                .is_none_or(|factor| (0.0..=1000.0).contains(&factor))
            && self.rally.is_none_or(|rally| check(&rally).is_ok())
    }
}

/// The name of an NPC's [`Specialist`], and its settings. The default is none.
///
/// One that names a specialist brings a [`Stance`] and a [`Shield`].
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[component(on_insert = make_room)]
#[serde(from = "Option<Written>", into = "Option<Written>")]
pub struct Specialty(pub(crate) Option<sim::Shared<(String, String)>>);

/// Only specialists carry a stance and a shield. A save may be restored into those before any tick.
fn make_room(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let is_named = (world.get::<Specialty>(entity)).is_some_and(|it| it.0.is_some());
    let has_room = world.get::<Skill>(entity).is_some();
    let mut commands = world.commands();
    match (is_named, has_room) {
        (true, false) => _ = commands.entity(entity).try_insert_if_new(Skill::default()),
        (false, true) => _ = commands.entity(entity).try_remove::<Kit>(),
        _ => {}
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
        written.map_or(default(), |it| {
            Self::new(it.name, it.with.as_ref().map_or("()", |it| it.get_ron()))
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

/// Where an NPC's specialist has got to, for animation. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub struct Stance {
    pub(crate) notes: Notes,
    pub(crate) fallen: bool,
}

impl Stance {
    /// What the specialist remembers.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }
}

type Made = Option<Arc<dyn Specialist>>;

/// What an NPC's specialty came to.
#[derive(Component, Default)]
#[component(on_despawn = fall_unseen)]
#[require(Stance, Shield)]
pub(super) struct Skill(Made);

/// What only a specialist carries.
type Kit = (Skill, Stance, Shield);

type Maker = fn(&str) -> Result<Arc<dyn Specialist>, FileError>;

#[derive(Resource, Default)]
pub(super) struct Specialists {
    pub makers: BTreeMap<String, Maker>,
    made: BTreeMap<(String, String), Made>,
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
        all.made.clear();
        all.makers.insert(name.into(), |settings| {
            let specialist: S = read_ron(settings.as_bytes(), u32::MAX, PhantomData)?;
            specialist.check()?;
            Ok(Arc::new(specialist))
        });
        self
    }
}

pub(super) fn equip(
    mut npcs: Query<(Entity, &Specialty, Option<&mut Skill>), Changed<Specialty>>,
    mut all: ResMut<Specialists>,
    mut commands: Commands,
) {
    let Specialists { makers, made } = &mut *all;
    npcs.iter_mut().for_each(|(npc, specialty, skill)| {
        let make = |(name, settings): &(String, String)| {
            let result = match makers.get(name) {
                Some(maker) => maker(settings).map_err(|fault| format!("in its settings, {fault}")),
                None => Err(format!("there are only {:?}", makers.keys())),
            };
            result
                .inspect_err(|cause| error!("NPCs go without the specialist {name:?}: {cause}"))
                .ok()
        };
        let key = specialty.0.as_deref().cloned();
        let new = key.and_then(|key| made.entry(key).or_insert_with_key(make).clone());
        match skill {
            Some(_) if specialty.0.is_none() => _ = commands.entity(npc).try_remove::<Kit>(),
            Some(mut skill) => skill.0 = new,
            None if new.is_some() => _ = commands.entity(npc).try_insert(Skill(new)),
            None => {}
        }
    });
}

fn split(act: Act, pose: &Pose, wave: WaveNumber, axes: &Axes) -> Option<Split> {
    let (kind, count) = act.split?;
    Some(Split::new(kind, count, pose.position(axes)?, wave))
}

fn has_died(condition: Condition, vitals: &Vitals) -> bool {
    condition == Condition::Dead || (condition == Condition::Absent && vitals.health <= 0.0)
}

/// Those who died in the last run do not fall again in a new one.
pub(super) fn let_the_dead_lie(world: &mut World) {
    let mut npcs = world.query::<(&Condition, &Vitals, &mut Stance)>();
    for (&condition, vitals, mut stance) in npcs.iter_mut(world) {
        stance.fallen = has_died(condition, vitals);
    }
}

fn fall_unseen(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let last_wish = || {
        let npc = world.get_entity(entity).ok()?;
        let specialist = npc.get::<Skill>()?.0.as_ref()?;
        let is_dead =
            *npc.get::<Condition>()? == Condition::Dead || npc.get::<Vitals>()?.health <= 0.0;
        let mut act = Act::default();
        if is_dead && !npc.get::<Stance>()?.fallen {
            specialist.fall(&mut act);
        }
        split(act, npc.get()?, *npc.get()?, world.get_resource()?)
    };
    if let Some(split) = last_wish() {
        world.write_message(split);
    }
}

type Expert<'a> = (
    (
        Own,
        &'a Skill,
        &'a Duty,
        &'a Contacts,
        &'a Route,
        &'a WaveNumber,
    ),
    (&'a mut Stance, &'a mut Shield, &'a mut Conduct),
);

pub(super) fn act(
    mut npcs: Query<Expert>,
    shared: Shared,
    (mut splits, mut rallies): (Outbox<Split>, Outbox<Rallied>),
) {
    let (idle, axes) = (Order::hold(), shared.layouts.usual.axes);
    for ((own, skill, duty, contacts, route, &wave), (mut stance, mut shield, mut conduct)) in
        &mut npcs
    {
        let Some(specialist) = &skill.0 else {
            shield.set_if_neq(default());
            continue;
        };
        let usual = Act {
            intent: *conduct.ordered(),
            ..default()
        };
        let (mut act, mut next) = (usual.clone(), *stance);
        if let Some(view) = own.view(duty.order().unwrap_or(&idle), contacts, route, &shared) {
            specialist.step(&view, &mut next.notes, &mut act);
        } else if has_died(*own.condition, own.vitals) && !std::mem::replace(&mut next.fallen, true)
        {
            let mut last = Act::default();
            specialist.fall(&mut last);
            act.split = last.split;
        }
        if !act.is_usable(&axes) {
            error_once!("a specialist's act has a number that is out of range, and is ignored");
            act = usual;
        }
        stance.set_if_neq(next);
        shield.set_if_neq(Shield(act.shield));
        conduct.overrule(act.intent, act.turning);
        if let Some(rally) = act.rally {
            rallies.push(
                *own.id,
                Rallied {
                    npc: own.entity,
                    rally,
                },
            );
        }
        if let Some(split) = split(act, own.pose, wave, &axes) {
            splits.push(*own.id, split);
        }
    }
    splits.send();
    rallies.send();
}
