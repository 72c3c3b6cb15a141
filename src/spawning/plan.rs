//! The spawn plan: the designer's enemy mixes, waves and scripted cues, and their validation.

mod campaign;
mod cue;
mod directions;
mod horde;

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use campaign::{Ambushes, SetPiece, SetPieces, Supply, Wanderers};
pub use cue::{Action, Cue, When};
pub use directions::{Direction, Directions, Favour};
pub use horde::Horde;

use crate::settings::{by_name, check, commented, file::FileError, read_ron, settings};

/// Names of NPC types, each with a relative spawn weight.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(transparent)]
pub struct Composition(#[serde(deserialize_with = "by_name")] pub(super) BTreeMap<String, f32>);

impl Composition {
    /// These types, with these weights.
    pub fn new(weights: impl IntoIterator<Item = (impl Into<String>, f32)>) -> Self {
        let named = weights
            .into_iter()
            .map(|(kind, weight)| (kind.into(), weight));
        Self(named.collect())
    }

    /// One type alone.
    pub fn of(kind: impl Into<String>) -> Self {
        Self::new([(kind, 1.0)])
    }

    fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        for (kind, weight) in &self.0 {
            check_kind(kind, is_known)?;
            if !(0.0..=1e6).contains(weight) {
                return Err(format!(
                    "the weight of {kind:?} is {weight}, but must be from 0 to 1000000"
                ));
            }
        }
        let has_any = self.0.values().any(|&weight| weight > 0.0);
        has_any
            .then_some(())
            .ok_or("its mix needs a type with a weight above zero".to_owned())
    }
}

fn check_amount(field: &str, value: f32) -> Result<(), String> {
    let fits = (0.0..=1e7).contains(&value);
    fits.then_some(()).ok_or(format!(
        "`{field}` is {value}, but must be from 0 to 10000000"
    ))
}

fn check_kind(kind: &str, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
    is_known(kind)
        .then_some(())
        .ok_or(format!("no NPC type is named {kind:?}"))
}

/// Where the members of a batch appear.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// All round the player.
    Ring,
    /// On two opposite sides.
    Pincer,
    /// One behind another.
    Column,
    /// Spread along one side.
    OneSide,
    /// At the places of kind [`SpawnPoint`](crate::space::PlaceKind::SpawnPoint).
    Points,
    /// At the spawn points that have this tag.
    Tagged(String),
}

type Shapes = Vec<Shape>;
type WaveName = Option<String>;

settings! {
    /// What one peak may feel like. The rhythm picks a texture for each beat.
    pub struct Texture: Clone {
        /// Who comes.
        mix: Composition = default();
        /// Each batch takes one of these.
        shapes: Shapes = vec![Shape::Ring, Shape::Pincer, Shape::Column, Shape::OneSide];
        /// How often it is picked, against the other textures.
        weight: f32 = 1.0, [0.001, 1e6];
        /// The progress through the run from which it may be picked.
        from: f32 = 0.0, [0, 1];
        /// Whether each NPC is told, roughly, where its player is, and again whenever it has lost track.
        hint: bool = true;
        /// Where its batches come from, in shares. With none, the shape alone decides.
        directions: Directions = default();
        /// Which players it goes for.
        favours: Favour = default();
        /// The game's name for it, which its messages repeat.
        name: WaveName = None;
    }
}

impl Texture {
    /// A texture of this mix, in every shape around the player.
    pub fn new(mix: Composition) -> Self {
        Self { mix, ..default() }
    }

    /// Has its batches come from these directions.
    pub fn coming_from(self, directions: Directions) -> Self {
        Self { directions, ..self }
    }
}

type Trigger = Option<String>;

settings! {
    /// As many NPCs as a budget buys. They come in batches, as fairness and the limits allow.
    pub struct Wave: Clone {
        /// What their costs may add up to, before the count knob, the difficulty and the wager. Any
        /// budget above 0 buys one.
        budget: f32 = 10.0, [0, 1e7];
        /// Who comes.
        mix: Composition = default();
        /// Where.
        shape: Shape = Shape::Ring;
        /// Whether each NPC is told, roughly, where its player is, and again whenever it has lost track.
        hint: bool = true;
        /// Whether it comes even in a fade or a lull.
        overrides_lull: bool = false;
        /// A trigger to pull when it has ended.
        then: Trigger = None;
        /// Where its batches come from, in shares. With none, the shape alone decides.
        directions: Directions = default();
        /// Which players it goes for.
        favours: Favour = default();
        /// The game's name for it, which its messages repeat.
        name: WaveName = None;
    }
}

impl Wave {
    /// A ring of this mix.
    pub fn new(budget: f32, mix: Composition) -> Self {
        Self {
            budget,
            mix,
            ..default()
        }
    }

    /// Gives it another shape.
    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Has its batches come from these directions.
    pub fn coming_from(self, directions: Directions) -> Self {
        Self { directions, ..self }
    }

    /// Gives it a name, which its messages repeat.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }
}

settings! {
    /// NPCs that appear exactly where the designer says, with no telegraph. Only the cap holds
    /// them back.
    pub struct Placed: Clone {
        /// The name of their type.
        kind: String = default();
        /// Where.
        at: Vec3 = Vec3::ZERO;
        /// How many.
        count: u32 = 1, [1, 100_000];
        /// They stand in a ring of this many metres around that position, facing its middle.
        radius: f32 = 0.0, [0, 10_000, "m"];
    }
}

impl Placed {
    /// One NPC.
    pub fn new(kind: impl Into<String>, at: Vec3) -> Self {
        Self {
            kind: kind.into(),
            at,
            ..default()
        }
    }

    /// Makes it a ring of `count`, with a radius in metres.
    pub fn ring(self, count: u32, radius: f32) -> Self {
        Self {
            count,
            radius,
            ..self
        }
    }
}

type Textures = Vec<Texture>;
type Cues = Vec<Cue>;
type Reinforcements = Option<Texture>;
type MaybeHorde = Option<Horde>;
type MaybeWanderers = Option<Wanderers>;
type MaybeAmbushes = Option<Ambushes>;
type MaybeSetPieces = Option<SetPieces>;
type Supplies = Vec<Supply>;
type AreaNames = Vec<String>;

settings! {
    /// What may be spawned in a run. The game writes it, and the default spawns nothing.
    ///
    /// A plan that is at fault is logged, and the last good one stays in force.
    #[derive(Resource)]
    #[reflect(Resource)]
    pub struct SpawnPlan: Clone {
        /// The version of the file format.
        version: u32 = 1, [1, 1];
        /// What the rhythm spawns. With none it spawns nothing, and only holds waves back in lulls.
        textures: Textures = default();
        /// What comes by time or by trigger.
        cues: Cues = default();
        /// Who comes when a Director asks, with no hint. They appear near the squad's turf, unless
        /// the first shape names the designer's points. With `None` nobody comes.
        reinforcements: Reinforcements = None;
        /// A number of enemies that is kept alive round the players, with no rests.
        horde: MaybeHorde = None;
        /// The standing population of a level that has flow.
        wanderers: MaybeWanderers = None;
        /// The specials that wait beside its route.
        ambushes: MaybeAmbushes = None;
        /// The bosses and events along its route.
        set_pieces: MaybeSetPieces = None;
        /// What its supply spots may hold. Where they compete for a spot, the first wins.
        supplies: Supplies = default();
        /// The elite modifiers that a budget buys once plain enemies would pass the cap, each with a weight.
        elites: Composition = default();
        /// The names of the areas in which nothing appears, unless it is hand-placed or a split.
        forbidden: AreaNames = default();
        /// The names of areas that are forbidden too, and that hold a lull while every standing player is in one.
        /// A takeover, such as a finale's, comes first.
        safe_rooms: AreaNames = default();
    }
}

impl SpawnPlan {
    /// Reads a RON file. The names of its types are checked when it is put in force.
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        Self::read(file, |_| true, |_| true)
    }

    pub(crate) fn read(
        file: &[u8],
        is_known: impl Fn(&str) -> bool,
        is_modifier: impl Fn(&str) -> bool,
    ) -> Result<Self, FileError> {
        let plan: Self = read_ron(file, 1, PhantomData)?;
        plan.fault(is_known, is_modifier)
            .map_or(Ok(plan), |(part, fault)| Err(fault.located(file, &part)))
    }

    /// A RON file of it, with each setting's meaning and range.
    pub fn to_ron(&self) -> String {
        commented(self)
    }

    /// Adds a texture for the rhythm.
    pub fn with_texture(mut self, texture: Texture) -> Self {
        self.textures.push(texture);
        self
    }

    /// Adds a cue.
    pub fn with_cue(mut self, when: When, action: Action) -> Self {
        self.cues.push(Cue {
            when,
            action,
            name: None,
        });
        self
    }

    /// Adds a cue whose state [`Spawner::cue`](crate::spawning::Spawner::cue) gives.
    pub fn with_named_cue(mut self, name: impl Into<String>, when: When, action: Action) -> Self {
        self.cues.push(Cue {
            when,
            action,
            name: Some(name.into()),
        });
        self
    }

    /// Sets the horde.
    pub fn with_horde(self, horde: Horde) -> Self {
        Self {
            horde: Some(horde),
            ..self
        }
    }

    /// Whether any of it does nothing unless the level has flow.
    pub(crate) fn needs_flow(&self) -> bool {
        self.wanderers.is_some()
            || self.ambushes.is_some()
            || self.set_pieces.is_some()
            || !self.supplies.is_empty()
            || self
                .cues
                .iter()
                .any(|cue| matches!(cue.when, When::Flow(_)))
    }

    /// Validates the plan. `is_known` says whether an NPC type exists.
    pub fn check(&self, is_known: impl Fn(&str) -> bool) -> Result<(), FileError> {
        self.fault(is_known, |_| true)
            .map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// The first error, with the path to the part of the plan that has it.
    pub(crate) fn fault(
        &self,
        is_known: impl Fn(&str) -> bool,
        is_modifier: impl Fn(&str) -> bool,
    ) -> Option<(String, FileError)> {
        if let Err(fault) = check(self) {
            return Some((String::new(), fault.into()));
        }
        let check_texture = |texture: &Texture| match texture.shapes.is_empty() {
            true => Err("it needs a shape".to_owned()),
            false => texture.mix.check(&is_known),
        };
        let fault = |path: String, part: &str, cause: String| {
            let text = format!("in {part} of the spawn plan: {cause}");
            Some((path, FileError::Inconsistent(text)))
        };
        for (at, texture) in self.textures.iter().enumerate() {
            if let Err(cause) = check_texture(texture) {
                let part = format!("texture {}", at + 1);
                return fault(format!("textures.{at}"), &part, cause);
            }
        }
        for (at, cue) in self.cues.iter().enumerate() {
            if let Err(cause) = cue.check(&is_known) {
                return fault(format!("cues.{at}"), &format!("cue {}", at + 1), cause);
            }
        }
        let elites = self.elites.0.keys().find(|name| !is_modifier(name));
        let elites = match elites {
            Some(name) => Err(format!("no modifier is named {name:?}")),
            None if self.elites.0.is_empty() => Ok(()),
            None => self.elites.check(&|_| true),
        };
        let parts = [
            (
                "reinforcements",
                self.reinforcements.as_ref().map(check_texture),
            ),
            (
                "horde",
                self.horde.as_ref().map(|horde| horde.check(&is_known)),
            ),
            (
                "wanderers",
                self.wanderers.as_ref().map(|all| all.mix.check(&is_known)),
            ),
            (
                "ambushes",
                self.ambushes.as_ref().map(|all| all.mix.check(&is_known)),
            ),
            (
                "set_pieces",
                self.set_pieces.as_ref().map(|all| all.check(&is_known)),
            ),
            (
                "supplies",
                Some(self.supplies.iter().try_for_each(Supply::check)),
            ),
            ("elites", Some(elites)),
        ];
        let (part, cause) = parts
            .into_iter()
            .find_map(|(part, result)| Some((part, result?.err()?)))?;
        fault(
            part.to_owned(),
            &format!("the {}", part.replace('_', " ")),
            cause,
        )
    }
}
