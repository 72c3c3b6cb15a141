//! The fields of markers: how an editor shows them, and how their text is read.

use bevy::prelude::*;

use super::names::{keyword, no_match};
use crate::space::{Blocks, DoorState, PlaceKind};

/// One field of a [`Class`](super::Class).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name, in snake case.
    pub name: &'static str,
    /// What it means, on one line.
    pub doc: &'static str,
    /// What it holds.
    pub kind: FieldKind,
    /// What it is where the designer leaves it alone, as text.
    pub default: String,
}

/// What a [`Field`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldKind {
    /// Any text.
    Text,
    /// A number that is not negative.
    Number,
    /// A whole number that is not negative.
    Count,
    /// `true` or `false`.
    Flag,
    /// One of a list.
    Choice {
        /// The list's name, for editors that define it once.
        name: &'static str,
        /// What can be chosen.
        options: Vec<String>,
    },
}

/// A type that a field may have.
pub(super) trait FieldValue: Sized {
    fn kind() -> FieldKind;
    fn parse(text: &str) -> Result<Self, String>;
    fn text(&self) -> String;
}

macro_rules! plain {
    ($type:ty, $kind:ident, $wanted:literal, $parse:expr) => {
        impl FieldValue for $type {
            fn kind() -> FieldKind {
                FieldKind::$kind
            }

            fn parse(text: &str) -> Result<Self, String> {
                let parse: fn(&str) -> Option<Self> = $parse;
                parse(text).ok_or_else(|| format!("{text:?} is not {}", $wanted))
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    };
}

fn number(text: &str) -> Option<f32> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1e6).contains(number))
}

plain!(String, Text, "text", |text| Some(text.to_owned()));
plain!(
    f32,
    Number,
    "a number from 0 to 1000000, such as 1.5",
    number
);
plain!(u32, Count, "a whole number from 0 to 1000000", |text| {
    Some(number(text).filter(|number| number.fract() == 0.0)? as u32)
});
plain!(
    bool,
    Flag,
    "true or false",
    |text| match keyword(text).as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
);

macro_rules! choice {
    ($type:ty, $name:literal, $($option:literal => $value:expr),+ $(,)?) => {
        impl FieldValue for $type {
            fn kind() -> FieldKind {
                FieldKind::Choice { name: $name, options: vec![$($option.to_owned()),+] }
            }

            fn parse(text: &str) -> Result<Self, String> {
                let all = [$(($option, $value)),+];
                let found = all.iter().find(|(option, _)| keyword(option) == keyword(text));
                found.map(|&(_, value)| value).ok_or_else(|| no_match("choice", text, [$($option),+].into_iter()))
            }

            fn text(&self) -> String {
                let found = [$(($option, $value)),+].into_iter().find(|(_, value)| value == self);
                found.map_or("", |(option, _)| option).to_owned()
            }
        }
    };
}

choice!(Blocks, "AiBlocks",
    "movement_and_sight" => Blocks::MovementAndSight,
    "movement" => Blocks::Movement,
    "sight" => Blocks::Sight,
    "nothing" => Blocks::Nothing,
);
choice!(DoorState, "AiDoorState",
    "closed" => DoorState::Closed,
    "open" => DoorState::Open,
    "locked" => DoorState::Locked,
);
choice!(PlaceKind, "AiPlaceKind",
    "post" => PlaceKind::Post,
    "cover" => PlaceKind::Cover,
    "choke_point" => PlaceKind::ChokePoint,
    "exit" => PlaceKind::Exit,
    "interactive" => PlaceKind::Interactive,
    "level_start" => PlaceKind::LevelStart,
    "level_exit" => PlaceKind::LevelExit,
    "supply" => PlaceKind::Supply,
);
choice!(Dir2, "AiFacing",
    "up" => Dir2::NORTH,
    "up_right" => Dir2::NORTH_EAST,
    "right" => Dir2::EAST,
    "down_right" => Dir2::SOUTH_EAST,
    "down" => Dir2::SOUTH,
    "down_left" => Dir2::SOUTH_WEST,
    "left" => Dir2::WEST,
    "up_left" => Dir2::NORTH_WEST,
);

/// The names and values of an object's fields.
pub(super) type Given = [(String, String)];

/// Reads one field, unless it is blank. A fault is added to `faults`.
pub(super) fn read<T: FieldValue>(
    name: &str,
    given: &Given,
    faults: &mut Vec<String>,
) -> Option<T> {
    let (_, text) = given
        .iter()
        .rfind(|(field, text)| keyword(field) == keyword(name) && !text.trim().is_empty())?;
    let value = T::parse(text.trim());
    value
        .map_err(|cause| faults.push(format!("in `{name}`, {cause}")))
        .ok()
}
