//! NPC types: named archetypes, each the set of components that its NPCs start with.

mod elite;
mod file;
mod propagate;

use std::collections::BTreeMap;

use bevy::{ecs::bundle::NoBundleEffect, prelude::*};

pub use crate::actor::type_name::NpcTypeName;
pub use elite::EliteModifier;
pub(crate) use propagate::propagate_changes;

use crate::actor::{Figure, Threat, Vitals, Vulnerability};
use crate::behaviour::Behaviour;
use crate::brain::{Approach, Attacks, Brain, Dodge, Fallback, Locomotion, Specialists, Specialty};
use crate::perception::Senses;
use crate::settings::{OutOfRange, check, file::FileError, settings};
use crate::sim::{RequiredAppExt, Step, StepAppExt};
use crate::space::{AreaCosts, ExpectedAgents, Tags};
use crate::spawning::{SpawnRequest, SpawnTable, SpawnTableEntry};

type ProfileName = Option<String>;
type ParentName = Option<String>;

settings! {
    /// A way of steering that several types share.
    pub struct Profile {
        /// Its speeds and handling.
        locomotion: Locomotion = default();
        /// How it closes with an enemy.
        approach: Approach = default();
    }
}

settings! {
    /// A type of NPC: the components that every one of its kind starts with.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ai_director::prelude::*;
    /// fn spawn(mut commands: Commands, types: Res<NpcTypes>) {
    ///     if let Some(guard) = types.get("guard") {
    ///         commands.spawn((guard.components(), Transform::from_xyz(5.0, 0.0, 5.0)));
    ///     }
    /// }
    /// ```
    pub struct NpcType: Clone {
        /// The name that [`NpcTypes`] has it under.
        #[serde(skip)]
        name: String = default();
        /// The type that it is a variant of. In a file it then names only what differs; in code use [`NpcTypes::extend`].
        extends: ParentName = None;
        /// Its health when unhurt.
        health: f32 = 100.0, [0.001, 1e9];
        /// Its cost and class.
        threat: Threat = default();
        /// Its size.
        figure: Figure = default();
        /// Its eyes and ears.
        senses: Senses = default();
        /// The name of a [`Profile`] that gives it its locomotion and approach.
        steers_as: ProfileName = None;
        /// Its speeds and handling.
        locomotion: Locomotion = default();
        /// How it closes with an enemy.
        approach: Approach = default();
        /// What kinds of ground cost it, and which it never enters.
        areas: AreaCosts = default();
        /// Its attacks.
        attacks: Attacks = default();
        /// How it dodges.
        dodge: Dodge = default();
        /// Its own small state machine.
        specialty: Specialty = default();
        /// When it can be hurt, if distant NPCs are spared.
        vulnerability: Vulnerability = default();
        /// What it does when nobody commands it.
        fallback: Fallback = default();
        /// The name of its routine and reactions among the [`Behaviours`](crate::behaviour::Behaviours), if it has any.
        behaviour: Behaviour = default();
        /// The game's labels for it.
        tags: Tags = default();
    }
}

impl NpcType {
    /// The components of one NPC of this type, [`Brain`] included.
    pub fn components(&self) -> impl Bundle<Effect: NoBundleEffect> + use<> {
        self.components_with(Vitals::full(self.health))
    }

    fn components_with(&self, vitals: Vitals) -> impl Bundle<Effect: NoBundleEffect> + use<> {
        (
            Brain::new(self.fallback),
            NpcTypeName(self.name.clone()),
            vitals,
            (
                self.figure,
                self.senses,
                self.locomotion,
                self.threat,
                self.approach,
            ),
            (
                self.areas.clone(),
                self.attacks.clone(),
                self.tags.clone(),
                self.specialty.clone(),
                self.dodge,
                self.vulnerability,
                self.behaviour.clone(),
            ),
        )
    }

    /// Reports the first setting that is outside its range.
    pub fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

/// The NPC types that a game has, by name. It starts with those in `assets/npc_types.ron`.
#[derive(Resource, Reflect, Clone, Debug, PartialEq)]
#[reflect(Resource)]
#[type_path = "bevy_ai_director::npc_type"]
pub struct NpcTypes {
    profiles: BTreeMap<String, Profile>,
    types: BTreeMap<String, NpcType>,
    modifiers: BTreeMap<String, EliteModifier>,
}

impl Default for NpcTypes {
    fn default() -> Self {
        let shipped = Self::empty().overlaid(include_bytes!("../../assets/npc_types.ron"));
        shipped.unwrap_or_else(|fault| {
            error!("the shipped NPC types cannot be read: {fault}");
            Self::empty()
        })
    }
}

impl NpcTypes {
    /// No types at all.
    pub fn empty() -> Self {
        Self {
            profiles: default(),
            types: default(),
            modifiers: default(),
        }
    }

    /// Adds a type, replacing any of the same name. Fails if a setting is out of range, or if `steers_as` names
    /// a profile that is missing or that conflicts with the type's own steering.
    pub fn insert(&mut self, name: impl Into<String>, mut new: NpcType) -> Result<(), FileError> {
        let name = name.into();
        new.check().map_err(|fault| fault.within(&name))?;
        if let Some(wanted) = &new.steers_as {
            let refuse = |cause: String| {
                FileError::Inconsistent(format!("{name:?} steers as {wanted:?}, but {cause}"))
            };
            let profile = *self
                .profiles
                .get(wanted)
                .ok_or_else(|| refuse(format!("the profiles are {:?}", self.profiles.keys())))?;
            let own = Profile {
                locomotion: new.locomotion,
                approach: new.approach,
            };
            if own != default() && own != profile {
                let cause = "has a `locomotion` or an `approach` of its own too";
                return Err(refuse(cause.to_owned()));
            }
            (new.locomotion, new.approach) = (profile.locomotion, profile.approach);
        }
        new.name.clone_from(&name);
        self.types.insert(name, new);
        Ok(())
    }

    /// Adds a variant of the type `parent`: a copy of it, with `edit` applied.
    ///
    /// ```
    /// # use bevy_ai_director::prelude::*;
    /// let mut types = NpcTypes::default();
    /// types.extend("brute", "grunt", |brute| brute.health *= 3.0)?;
    /// assert_eq!(types.get("brute").unwrap().health, 120.0);
    /// # Ok::<(), bevy_ai_director::sim::FileError>(())
    /// ```
    pub fn extend(
        &mut self,
        name: impl Into<String>,
        parent: &str,
        edit: impl FnOnce(&mut NpcType),
    ) -> Result<(), FileError> {
        let name = name.into();
        let old = self.parent_of(&name, parent)?;
        let mut new = NpcType {
            extends: Some(parent.to_owned()),
            ..old.clone()
        };
        edit(&mut new);
        if new.steers_as == old.steers_as
            && (new.locomotion, new.approach) != (old.locomotion, old.approach)
        {
            new.steers_as = None;
        } else if new.steers_as != old.steers_as && new.steers_as.is_some() {
            (new.locomotion, new.approach) = default();
        }
        self.insert(name, new)
    }

    /// The type that `name` would extend, unless it is missing or extends `name` itself.
    fn parent_of(&self, name: &str, parent: &str) -> Result<&NpcType, FileError> {
        let refuse =
            |cause: &str| FileError::Inconsistent(format!("{name:?} extends {parent:?}, {cause}"));
        let ancestors =
            std::iter::successors(Some(parent), |kind| self.get(kind)?.extends.as_deref());
        if ancestors
            .take(self.types.len() + 1)
            .any(|kind| kind == name)
        {
            return Err(refuse("which makes a circle"));
        }
        self.get(parent)
            .ok_or_else(|| refuse("but no NPC type has that name"))
    }

    /// The type with this name.
    pub fn get(&self, name: &str) -> Option<&NpcType> {
        self.types.get(name)
    }

    /// What to spawn for a request: the type's components with the request's health, wounds, damage and modifiers, its
    /// transform and facing, its ticket, its wave and a `Name`. It is `None` if the type has been removed.
    pub fn bundle_for(
        &self,
        request: &SpawnRequest,
    ) -> Option<impl Bundle<Effect: NoBundleEffect> + use<>> {
        let mut kind = self.get(&request.kind)?.clone();
        for name in &request.modifiers {
            self.modifier(name)
                .inspect(|modifier| modifier.apply(name, &mut kind));
        }
        kind.health *= request.health;
        // Attacks share their storage until they are written to.
        if request.damage != 1.0 {
            kind.attacks
                .iter_mut()
                .for_each(|attack| attack.damage *= request.damage);
        }
        let name = Name::new(request.kind.clone());
        let vitals = Vitals::new(kind.health * (1.0 - request.wounds), kind.health);
        Some((
            kind.components_with(vitals),
            name,
            request.pose,
            request.transform,
            request.ticket,
            request.wave,
        ))
    }

    /// The first type whose specialist is unknown or has a bad setting. Skips specialties unchanged from `others`.
    pub(crate) fn faulty_specialty(
        &self,
        others: &Self,
        known: &Specialists,
    ) -> Option<(&str, FileError)> {
        let is_new = |&(name, kind): &(&str, &NpcType)| {
            others.get(name).map(|other| &other.specialty) != Some(&kind.specialty)
        };
        self.iter().filter(is_new).find_map(|(name, kind)| {
            let cause = known.check(&kind.specialty).err()?;
            let cause = format!("in the type {name:?}, {cause}");
            Some((name, FileError::Inconsistent(cause)))
        })
    }

    /// Every name and its type, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &NpcType)> {
        self.types.iter().map(|(name, kind)| (name.as_str(), kind))
    }
}

/// Rebuilds the spawn table and the navigation agents when the types change.
fn update_spawn_table(
    types: Option<Res<NpcTypes>>,
    specialists: Res<Specialists>,
    mut table: ResMut<SpawnTable>,
    mut expected: ResMut<ExpectedAgents>,
) {
    // Not a run condition, which would consume a change made while the AI is paused.
    let Some(types) = types.filter(DetectChanges::is_changed) else {
        return;
    };
    if let Some((_, fault)) = types.faulty_specialty(&NpcTypes::empty(), &specialists) {
        error!("NpcTypes: {fault}");
    }
    let entry = |(name, kind): (&str, &NpcType)| {
        let entry = SpawnTableEntry {
            threat: kind.threat,
            figure: kind.figure,
            locomotion: kind.locomotion,
            areas: kind.areas.clone(),
            health: kind.health,
            reach: kind.attacks.reach(),
            is_omniscient: kind.senses.omniscient,
        };
        (name.to_owned(), entry)
    };
    table.types = types.iter().map(entry).collect();
    let costs = types
        .modifiers
        .iter()
        .map(|(name, modifier)| (name.clone(), modifier.cost));
    table.modifiers = costs.collect();
    expected.0.clear();
    for agent in table.values().map(SpawnTableEntry::agent) {
        if !expected.0.contains(&agent) {
            expected.0.push(agent);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::replace_on_load::<NpcTypes>(app);
    app.keep_resource::<NpcTypes>()
        .register_type::<(NpcTypes, NpcType, Profile, EliteModifier, NpcTypeName)>()
        .add_step(Step::ListTypes, update_spawn_table);
}
