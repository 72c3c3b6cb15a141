//! What a plan deals along a level that has flow: wanderers, ambushes, set pieces and supplies.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Composition, check_kind};
use crate::settings::settings;

type Total = Option<u32>;

settings! {
    /// A population that is dealt over the whole level as counts. It is real only near the players.
    pub struct Wanderers: Clone {
        /// Who they are.
        mix: Composition = default();
        /// How many there are to 100 square metres of walkable ground.
        density: f32 = 1.0, [0, 10_000];
        /// How many the whole level holds, in place of a density.
        count: Total = None;
        /// How uneven the deal is along the route. At 1 some stretches are empty.
        clumping: f32 = 0.7, [0, 1];
        /// The most that are real at once, unless `catch_up` adds more. They count toward the cap too.
        most: u32 = 30, [0, 1_000_000];
        /// The share of the ground that keeps its wanderers during a fade or a lull. The rest is emptied, out of sight.
        in_lulls: f32 = 0.25, [0, 1];
        /// The speed along the route of a team that stops to fight, in metres per second.
        pace: f32 = 3.0, [0, 1000, "m/s"];
        /// The cost of the wanderers that come from ahead for each metre that one player gains on that pace, since a
        /// fast team outruns the rhythm. None are added to a `count`, or in a plan with no textures.
        catch_up: f32 = 2.2, [0, 1000, "/m"];
    }
}

impl Wanderers {
    /// This mix, at the default density.
    pub fn new(mix: Composition) -> Self {
        Self { mix, ..default() }
    }
}

settings! {
    /// NPCs that wait in hiding beside the route, ahead of the team.
    pub struct Ambushes: Clone {
        /// Who waits.
        mix: Composition = default();
        /// Metres of the route between two, on average.
        spacing: f32 = 50.0, [5, 1e6, "m"];
    }
}

impl Ambushes {
    /// One of this mix for every so many metres.
    pub fn new(mix: Composition, spacing: f32) -> Self {
        Self { mix, spacing }
    }
}

/// One card of the deck of [`SetPieces`].
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SetPiece {
    /// An NPC of this type waits by the route.
    Boss(String),
    /// This trigger is pulled when the leader gets there.
    Event(String),
    /// The slot stays empty.
    Nothing,
}

type Deck = Vec<SetPiece>;

settings! {
    /// Slots along the route, which are dealt from a shuffled deck. No boss follows itself while the deck has
    /// another, and nor does an event.
    pub struct SetPieces: Clone {
        /// The cards. All are dealt before any is dealt again.
        deck: Deck = default();
        /// Metres of the route between two slots, on average.
        spacing: f32 = 100.0, [5, 1e6, "m"];
        /// The share of the route at which the slots begin.
        from: f32 = 0.15, [0, 1];
        /// The share at which they end.
        to: f32 = 0.9, [0, 1];
    }
}

impl SetPieces {
    /// A slot for every so many metres, dealt from this deck.
    pub fn new(deck: impl IntoIterator<Item = SetPiece>, spacing: f32) -> Self {
        Self {
            deck: deck.into_iter().collect(),
            spacing,
            ..default()
        }
    }

    pub(super) fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        if self.deck.is_empty() {
            return Err("its `deck` needs a card".to_owned());
        } else if self.from > self.to {
            return Err(format!("`from` is {}, which is after `to`", self.from));
        }
        self.deck.iter().try_for_each(|card| match card {
            SetPiece::Boss(kind) => check_kind(kind, is_known),
            _ => Ok(()),
        })
    }
}

type SpotTag = Option<String>;

settings! {
    /// An item that the places of kind [`Supply`](crate::space::PlaceKind::Supply) may hold.
    pub struct Supply: Clone {
        /// The game's name for it.
        item: String = default();
        /// How many spots hold it to 100 m of the route, for a team in middling need.
        density: f32 = 1.0, [0, 1000];
        /// How far that follows need. At 1 a team in full need finds twice as many, and one in none finds none. At 3
        /// it is four times as many, and still none. Below 0 it is a prize for a team that is doing well.
        need: f32 = 0.0, [-10, 10];
        /// How many more a spot holds for each player after the first. At 0 a team shares one.
        per_player: f32 = 1.0, [0, 100];
        /// A tag that its spot must have.
        tag: SpotTag = None;
    }
}

impl Supply {
    /// So many of an item to 100 m of the route.
    pub fn new(item: impl Into<String>, density: f32) -> Self {
        Self {
            item: item.into(),
            density,
            ..default()
        }
    }

    /// Sets how far its density follows need, from -10 to 10.
    pub fn following_need(self, need: f32) -> Self {
        Self { need, ..self }
    }

    /// How many a spot holds for a team of this size.
    pub(crate) fn count(&self, players: usize) -> u32 {
        1 + (self.per_player * players.saturating_sub(1) as f32).round() as u32
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.item.is_empty() {
            true => Err("each needs the name of an `item`".to_owned()),
            false => Ok(()),
        }
    }
}
