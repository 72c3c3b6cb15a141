//! The spawn plan: the designer's enemy mixes, waves and scripted cues, and their validation.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pacing::Takeover;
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
    }
}

impl Texture {
    /// A texture of this mix, in every shape around the player.
    pub fn new(mix: Composition) -> Self {
        Self { mix, ..default() }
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

/// When a [`Cue`] fires.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum When {
    /// Once, this many seconds into the run.
    At(f32),
    /// Repeatedly. A repeat is skipped while spawns from the last one are still waiting.
    Every {
        /// Seconds between repeats.
        seconds: f32,
        /// Seconds into the run at which the cue first fires.
        #[serde(default)]
        from: f32,
    },
    /// On each tick that this trigger is fired with [`Spawner::trigger`](crate::spawning::Spawner::trigger).
    On(String),
    /// Once, when a protagonist first comes near a position.
    Near {
        /// The position.
        at: Vec3,
        /// How near, in metres.
        radius: f32,
    },
}

/// What a [`Cue`] does.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Spawns NPCs at an exact position.
    Place(Placed),
    /// Sends a wave.
    Wave(Wave),
    /// Takes the rhythm over.
    TakeOver(Takeover),
    /// Ends a takeover of the rhythm.
    HandBack,
}

impl Action {
    pub(super) fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        check(self).map_err(|fault| fault.to_string())?;
        match self {
            Self::Place(placed) if !placed.at.is_finite() => Err(format!("it is at {}", placed.at)),
            Self::Place(placed) => check_kind(&placed.kind, is_known),
            Self::Wave(wave) => wave.mix.check(is_known),
            Self::TakeOver(takeover) => check_amount("seconds", takeover.seconds.unwrap_or(0.0)),
            Self::HandBack => Ok(()),
        }
    }
}

fn check_amount(field: &str, value: f32) -> Result<(), String> {
    let fits = (0.0..=1e7).contains(&value);
    fits.then_some(()).ok_or(format!(
        "`{field}` is {value}, but must be from 0 to 10000000"
    ))
}

/// One line of a plan's script.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Cue {
    /// When it fires.
    pub when: When,
    /// What it does.
    pub action: Action,
}

impl Cue {
    fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        match self.when {
            When::At(seconds) => check_amount("At", seconds)?,
            When::Every { seconds: 0.0, .. } => return Err("`seconds` must be above 0".to_owned()),
            When::Every { seconds, from } => {
                check_amount("seconds", seconds).and(check_amount("from", from))?
            }
            When::Near { at, .. } if !at.is_finite() => return Err(format!("it is near {at}")),
            When::Near { radius, .. } => check_amount("radius", radius)?,
            When::On(_) => {}
        }
        self.action.check(is_known)
    }
}

type Textures = Vec<Texture>;
type Cues = Vec<Cue>;
type Reinforcements = Option<Texture>;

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
    }
}

impl SpawnPlan {
    /// Reads a RON file. The names of its types are checked when it is put in force.
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        Self::read(file, |_| true)
    }

    pub(crate) fn read(file: &[u8], is_known: impl Fn(&str) -> bool) -> Result<Self, FileError> {
        let plan: Self = read_ron(file, 1, PhantomData)?;
        plan.fault(is_known)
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
        self.cues.push(Cue { when, action });
        self
    }

    /// Validates the plan. `is_known` says whether an NPC type exists.
    pub fn check(&self, is_known: impl Fn(&str) -> bool) -> Result<(), FileError> {
        self.fault(is_known).map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// The first error, with the path to the part of the plan that has it.
    pub(crate) fn fault(&self, is_known: impl Fn(&str) -> bool) -> Option<(String, FileError)> {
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
        let cause = check_texture(self.reinforcements.as_ref()?).err()?;
        fault("reinforcements".to_owned(), "the reinforcements", cause)
    }
}
