//! The behaviour file as it is written: steps, conditions and reactions, and their checks.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::by_name;

pub(super) const VERSION: u32 = 1;

/// The longest time and the greatest distance in a file, in seconds and metres.
const LARGEST: f32 = 100_000.0;

#[derive(Deserialize, Default)]
#[serde(rename = "Behaviours", default, deny_unknown_fields)]
pub(super) struct BehavioursFile {
    version: u32,
    pub behaviours: Definitions,
}

/// The `behaviours` of a file.
#[derive(Deserialize, Default)]
#[serde(transparent)]
pub(crate) struct Definitions(
    #[serde(deserialize_with = "by_name")] pub(super) BTreeMap<String, Definition>,
);

#[derive(Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(rename = "Behaviour", default, deny_unknown_fields)]
pub(super) struct Definition {
    pub extends: Option<String>,
    /// Panic passes only between NPCs of one herd. People have none.
    pub herd: Option<String>,
    pub routine: Option<Vec<Step>>,
    /// The most urgent first.
    pub reactions: Vec<Reaction>,
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
pub(super) struct Reaction {
    pub name: String,
    pub when: When,
    pub steps: Vec<Step>,
    /// Seconds from its end until it may start again.
    #[serde(default = "usual_cooldown")]
    pub cooldown: f32,
}

fn usual_cooldown() -> f32 {
    2.0
}

/// Numbers are seconds, but for the metres of `Wander` and `Flee`.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(super) enum Step {
    Wait(f32),
    GoTo(Target),
    RunTo(Target),
    Wander(f32),
    Patrol(String, f32),
    Follow(String, f32),
    Use(String, f32),
    Do(String, f32),
    Say(String),
    Startle,
    Panic,
    Cower(f32),
    Flee(f32),
    Escape,
    Report,
    Investigate,
    Attack,
    Set(String),
    Clear(String),
    If(When, Vec<Step>, Vec<Step>),
    OneOf(Vec<Vec<Step>>),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(super) enum Target {
    Home,
    /// Whatever set the reaction off.
    Cause,
    /// The nearest `Place` with this tag.
    Place(String),
    At(f32, f32, f32),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(super) enum When {
    Enemy,
    Body,
    Gunfire,
    Hurt,
    Disturbance,
    Amiss,
    Trespasser,
    Alarm,
    Panic,
    /// A `Report` told nobody, and there is now someone to tell.
    Untold,
    /// The cause is within so many metres.
    Within(f32),
    /// It has less than this share of its health.
    Wounded(f32),
    Night,
    Tagged(String),
    Flag(String),
    Chance(f32),
    Every(f32),
    All(Vec<When>),
    Any(Vec<When>),
    Not(Box<When>),
}

fn check_number(what: impl std::fmt::Debug, number: f32, most: f32) -> Result<(), String> {
    match (0.0..=most).contains(&number) {
        true => Ok(()),
        false => Err(format!(
            "in `{what:?}`, the number must be from 0 to {most}"
        )),
    }
}

impl When {
    fn check(&self) -> Result<(), String> {
        match self {
            &Self::Within(number) | &Self::Every(number) => check_number(self, number, LARGEST),
            &Self::Wounded(share) | &Self::Chance(share) => check_number(self, share, 1.0),
            Self::All(all) | Self::Any(all) if all.is_empty() => {
                Err(format!("`{self:?}` needs a condition"))
            }
            Self::All(all) | Self::Any(all) => all.iter().try_for_each(Self::check),
            Self::Not(inner) => inner.check(),
            _ => Ok(()),
        }
    }
}

impl Step {
    fn check(&self, has_cause: bool) -> Result<(), String> {
        use Step::*;
        let check_all =
            |steps: &[Step], has_cause| (steps.iter()).try_for_each(|step| step.check(has_cause));
        match self {
            GoTo(Target::Cause) | RunTo(Target::Cause) | Flee(_) | Escape | Report
            | Investigate | Attack | Panic
                if !has_cause =>
            {
                Err(format!(
                    "`{self:?}` needs a cause, so it belongs in a reaction"
                ))
            }
            Patrol(name, _)
            | Follow(name, _)
            | Use(name, _)
            | Do(name, _)
            | Say(name)
            | Set(name)
            | Clear(name)
            | GoTo(Target::Place(name))
            | RunTo(Target::Place(name))
                if name.trim().is_empty() =>
            {
                Err(format!("`{self:?}` needs a name"))
            }
            &(Wait(number)
            | Wander(number)
            | Patrol(_, number)
            | Follow(_, number)
            | Use(_, number)
            | Do(_, number)
            | Cower(number)
            | Flee(number)) => check_number(self, number, LARGEST),
            &(GoTo(Target::At(x, y, z)) | RunTo(Target::At(x, y, z)))
                if !Vec3::new(x, y, z).is_finite() =>
            {
                Err(format!("in `{self:?}`, the position is not a number"))
            }
            If(when, then, otherwise) => {
                when.check()?;
                check_all(then, has_cause).and(check_all(otherwise, has_cause))
            }
            OneOf(choices) if choices.is_empty() => Err("`OneOf` needs a choice".to_owned()),
            OneOf(choices) => (choices.iter()).try_for_each(|steps| check_all(steps, has_cause)),
            _ => Ok(()),
        }
    }
}

impl Definition {
    /// The first fault, after the path to its part of the file.
    pub fn check(&self) -> Result<(), (String, String)> {
        for (index, step) in self.routine.iter().flatten().enumerate() {
            (step.check(false)).map_err(|cause| (format!("routine.{index}"), cause))?;
        }
        for (index, reaction) in self.reactions.iter().enumerate() {
            let at = |part: &str| {
                let path = format!("reactions.{index}.{part}");
                move |cause| (path, cause)
            };
            let name = &reaction.name;
            if self.reactions[..index]
                .iter()
                .any(|other| other.name == *name)
            {
                return Err(at("name")(format!("two reactions are named {name:?}")));
            }
            reaction.when.check().map_err(at("when"))?;
            check_number(format_args!("cooldown"), reaction.cooldown, LARGEST)
                .map_err(at("cooldown"))?;
            for (index, step) in reaction.steps.iter().enumerate() {
                step.check(true).map_err(at(&format!("steps.{index}")))?;
            }
        }
        Ok(())
    }
}
