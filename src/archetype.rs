//! NPC types, as data.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{Figure, Threat, Vitals};
use crate::brain::{Approach, Attacks, Brain, Fallback, Locomotion};
use crate::perception::Senses;
use crate::sim::{FileError, OutOfRange, Step, StepAppExt, check, read_ron, settings};
use crate::space::Tags;
use crate::spawning::{Catalogue, Listing, SpawnRequest};

settings! {
    /// A type of NPC: the components that every one of its kind starts with.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ai_director::prelude::*;
    /// fn spawn(mut commands: Commands, types: Res<Archetypes>) {
    ///     if let Some(guard) = types.get("guard") {
    ///         commands.spawn((guard.components(), Transform::from_xyz(5.0, 0.0, 5.0)));
    ///     }
    /// }
    /// ```
    pub struct Archetype: Clone {
        /// Its health when unhurt.
        health: f32 = 100.0, [0.001, 1e9];
        /// Its cost and class.
        threat: Threat = default();
        /// Its size.
        figure: Figure = default();
        /// Its eyes and ears.
        senses: Senses = default();
        /// Its speeds and handling.
        locomotion: Locomotion = default();
        /// How it closes with an enemy.
        approach: Approach = default();
        /// Its attacks.
        attacks: Attacks = default();
        /// What it does when nobody commands it.
        fallback: Fallback = default();
        /// The game's labels for it.
        tags: Tags = default();
    }
}

impl Archetype {
    /// The components of one NPC of this type, [`Brain`] included.
    pub fn components(&self) -> impl Bundle + use<> {
        (
            Brain::new(self.fallback),
            Vitals::full(self.health),
            (
                self.figure,
                self.senses,
                self.locomotion,
                self.threat,
                self.approach,
            ),
            (self.attacks.clone(), self.tags.clone()),
        )
    }

    /// Reports the first setting that is outside its range.
    pub fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

/// The NPC types that a game has, by name. It starts with those in `assets/npc_types.ron`.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Resource)]
#[serde(transparent)]
pub struct Archetypes(BTreeMap<String, Archetype>);

impl Default for Archetypes {
    fn default() -> Self {
        let shipped = Self::empty().overlaid(include_bytes!("../assets/npc_types.ron"));
        shipped.unwrap_or_else(|fault| {
            error!("the shipped NPC types cannot be read: {fault}");
            Self::empty()
        })
    }
}

impl Archetypes {
    /// No types at all.
    pub fn empty() -> Self {
        Self(BTreeMap::new())
    }

    /// These types and those of a RON file, which replace any of the same name.
    pub fn overlaid(mut self, file: &[u8]) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        #[serde(rename = "NpcTypes", deny_unknown_fields)]
        struct File {
            #[serde(default, rename = "version")]
            _version: u32,
            types: BTreeMap<String, Archetype>,
        }
        for (name, archetype) in read_ron(file, 1, PhantomData::<File>)?.types {
            self.insert(name, archetype)?;
        }
        Ok(self)
    }

    /// Adds a type, in place of any of the same name, unless one of its settings is out of range.
    pub fn insert(&mut self, name: impl Into<String>, new: Archetype) -> Result<(), OutOfRange> {
        let name = name.into();
        new.check().map_err(|fault| fault.within(&name))?;
        self.0.insert(name, new);
        Ok(())
    }

    /// The type with this name.
    pub fn get(&self, name: &str) -> Option<&Archetype> {
        self.0.get(name)
    }

    /// What to spawn for a request: the type's components with the request's health and damage, its
    /// transform, its ticket, its wave and a `Name`. It is `None` if the type has been removed.
    pub fn answer(&self, request: &SpawnRequest) -> Option<impl Bundle + use<>> {
        let mut archetype = self.get(&request.kind)?.clone();
        archetype.health *= request.health;
        for attack in archetype.attacks.iter_mut() {
            attack.damage *= request.damage;
        }
        let name = Name::new(request.kind.clone());
        Some((
            archetype.components(),
            name,
            request.transform,
            request.ticket,
            request.wave,
        ))
    }

    /// Every name and its type, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Archetype)> {
        self.0
            .iter()
            .map(|(name, archetype)| (name.as_str(), archetype))
    }
}

fn list(types: Res<Archetypes>, mut catalogue: ResMut<Catalogue>) {
    let listing = |it: &Archetype| Listing {
        threat: it.threat,
        figure: it.figure,
    };
    catalogue.0 = types
        .iter()
        .map(|(name, it)| (name.to_owned(), listing(it)))
        .collect();
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Archetypes>()
        .register_type::<Archetypes>()
        .add_step(
            Step::Stock,
            list.run_if(resource_exists_and_changed::<Archetypes>),
        );
}
