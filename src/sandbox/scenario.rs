//! The scenario file: the level, actors and settings that a sandbox run starts with.

pub(crate) mod actions;
pub(crate) mod bot_kind;
mod bot_route;
mod campaign;
mod checks;
mod fixtures;
mod forces;
mod relocate;

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, de::DeserializeSeed};

use super::{Loadout, PlayerRules};
use crate::behaviour::{Behaviours, program::Definitions};
use crate::config::{
    npc_type::{NpcType, NpcTypes},
    tuning::{Preset, Tuning},
};
use crate::pacing::{Difficulty, IntensityCurve, Knobs, Wager};
use crate::perception::Daylight;
use crate::settings::{Overlay, by_name, file::FileError, read_ron};
use crate::space::{AreaRule, AreaRules, TileGrid};
use crate::spawning::SpawnPlan;
use actions::TimedAction;
use bot_kind::BotKind;
pub use bot_route::BotRoute;
pub use campaign::AreaSetup;
pub use fixtures::{LampSetup, ObjectSetup, PlaceSetup, Prop, Shade};
pub use forces::{BaseSetup, Chain, NpcSetup, SquadSetup, ZoneSetup};

/// A level and everyone in it. Positions are `(x, y)` in metres from the bottom left corner.
///
/// While it is being played it is a resource.
#[derive(Resource, Deserialize, Clone, Debug)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    version: u32,
    /// What the player is told to do.
    pub briefing: String,
    /// The walls. A file gives them as rows of `.map` cells, the top row first.
    #[serde(deserialize_with = "rows")]
    pub ground: TileGrid,
    /// Things that stand on the ground.
    pub props: Vec<Prop>,
    /// Dark patches.
    pub shades: Vec<Shade>,
    /// Lights, which matter unless it is day.
    pub lamps: Vec<LampSetup>,
    /// Things that NPCs use.
    pub objects: Vec<ObjectSetup>,
    /// Posts, exits, and places that behaviours name.
    pub places: Vec<PlaceSetup>,
    /// Ticks per second, from 10 to 240. With `None` the app's rate stays, which is 64 by default.
    pub tick_rate: Option<f32>,
    /// Day, night, or dark but for the lamps.
    pub daylight: Daylight,
    /// Where the player starts, and comes back to.
    pub start: Vec2,
    /// Where the players are heading. With one, the level has flow, and a player who falls gets up where it fell.
    pub exit: Option<Vec2>,
    /// How many players there are, from 1 to 8. All but the first are always bots.
    pub players: u32,
    /// The metres of ground round each player that count as on its screen. With `None` it is whatever is in its line of sight.
    pub screen: Option<Vec2>,
    /// Named rectangles, for the spawn plan and the `area_rules`.
    pub areas: Vec<AreaSetup>,
    /// What the areas with each name mean for stealth.
    #[serde(deserialize_with = "area_rules")]
    pub area_rules: AreaRules,
    /// Where the spawn plan's supplies may lie. An item is `medkit`, or the name of an upgrade.
    pub supply_spots: Vec<Vec2>,
    /// What the player can do.
    pub player: PlayerRules,
    /// The player's weapon and upgrades.
    pub loadout: Loadout,
    /// The role that the players pass for, until they are found out.
    pub disguise: Option<String>,
    /// The NPC type of each companion of the first player.
    pub companions: Vec<String>,
    /// Whether the player is invulnerable.
    pub god_mode: bool,
    /// The bot that plays in the lab.
    pub bot: BotKind,
    /// Where a bot that fights goes, in place of its own choice.
    pub bot_route: BotRoute,
    /// What happens at set times.
    pub actions: Vec<TimedAction>,
    /// The heat to start with, in place of the tuning's.
    pub heat: Option<f32>,
    /// Whether `spawns` is followed from the start.
    pub spawner: bool,
    /// A tuning preset, which the file's `tuning` overrides.
    preset: Option<Preset>,
    /// Things for the player to collect.
    pub goals: Vec<Vec2>,
    /// The NPC types: the shipped ones, and any that a file adds.
    #[serde(deserialize_with = "checked_types")]
    pub types: NpcTypes,
    /// The behaviours: the shipped ones, and any that a file adds.
    #[serde(deserialize_with = "checked_behaviours")]
    pub behaviours: Behaviours,
    /// The bases.
    pub bases: Vec<BaseSetup>,
    /// Which levels of the chain of command the bases have.
    pub chain: Chain,
    /// On another level, start the player this many metres from the first squad and in its sight.
    pub start_in_sight: Option<f32>,
    /// NPCs that nobody commands.
    pub loners: Vec<NpcSetup>,
    /// What is spawned while it is played. Its positions are `(x, y, 0)`.
    pub spawns: SpawnPlan,
    /// Designer-placed spawn points, for a spawn plan that uses them.
    pub spawn_points: Vec<Vec2>,
    /// The target intensity of the peaks.
    pub curve: IntensityCurve,
    /// The difficulty.
    pub difficulty: Difficulty,
    /// The wager.
    pub wager: Wager,
    /// The knobs to start with.
    pub knobs: Knobs,
    /// The tuning to start with. A file names only what it changes.
    #[serde(deserialize_with = "tuning")]
    pub tuning: Tuning,
}

impl Default for Scenario {
    /// An empty field, 40 m a side, with the player in the middle.
    fn default() -> Self {
        Self {
            version: 1,
            briefing: default(),
            ground: TileGrid::new(40, 40),
            props: default(),
            shades: default(),
            lamps: default(),
            objects: default(),
            places: default(),
            area_rules: default(),
            disguise: None,
            companions: default(),
            behaviours: default(),
            tick_rate: None,
            daylight: default(),
            start: Vec2::splat(20.0),
            exit: None,
            players: 1,
            screen: None,
            areas: default(),
            supply_spots: default(),
            player: default(),
            loadout: default(),
            god_mode: false,
            bot: BotKind::Average,
            bot_route: default(),
            actions: default(),
            heat: None,
            spawner: true,
            preset: None,
            goals: default(),
            types: default(),
            bases: default(),
            chain: default(),
            start_in_sight: None,
            loners: default(),
            spawns: default(),
            spawn_points: default(),
            curve: default(),
            difficulty: default(),
            wager: default(),
            knobs: default(),
            tuning: default(),
        }
    }
}

impl Scenario {
    /// The name and the file of each scenario that the crate ships.
    pub const SHIPPED: &[(&str, &[u8])] = &[
        ("arena", include_bytes!("../../assets/scenarios/arena.ron")),
        (
            "stealth",
            include_bytes!("../../assets/scenarios/stealth.ron"),
        ),
        ("night", include_bytes!("../../assets/scenarios/night.ron")),
        ("horde", include_bytes!("../../assets/scenarios/horde.ron")),
        (
            "roster",
            include_bytes!("../../assets/scenarios/roster.ron"),
        ),
        (
            "standard",
            include_bytes!("../../assets/scenarios/standard.ron"),
        ),
        (
            "campaign",
            include_bytes!("../../assets/scenarios/campaign.ron"),
        ),
        ("swarm", include_bytes!("../../assets/scenarios/swarm.ron")),
    ];

    /// Reads and checks a RON file.
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        let mut scenario: Self = read_ron(file, 1, PhantomData)?;
        /// The fields that override a preset, or the shipped NPC types and behaviours.
        #[derive(Deserialize, Default)]
        #[serde(rename = "Scenario", default)]
        struct Changes {
            tuning: Option<Box<ron::value::RawValue>>,
            types: BTreeMap<String, NpcType>,
            behaviours: Definitions,
        }
        let changes: Changes = read_ron(file, 1, PhantomData)?;
        scenario.types = scenario.types.with_types(changes.types, file)?;
        scenario.behaviours = (scenario.behaviours).with_definitions(changes.behaviours, file)?;
        if let Some(preset) = scenario.preset {
            let changes = changes.tuning.as_ref().map_or("()", |raw| raw.get_ron());
            scenario.tuning = Tuning::default()
                .with_preset(preset)
                .overlaid(changes.as_bytes())?;
        }
        let is_known = |kind: &str| scenario.types.get(kind).is_some();
        if let Some((part, fault)) = scenario
            .spawns
            .fault(is_known, |name| scenario.types.modifier(name).is_some())
        {
            return Err(fault.located(file, format!("spawns.{part}").trim_end_matches('.')));
        }
        scenario.check().map_err(|fault| fault.located(file, ""))?;
        Ok(scenario)
    }

    /// Every NPC that it starts with.
    pub fn npcs(&self) -> impl Iterator<Item = &NpcSetup> {
        let members = self.squads().flat_map(|squad| &squad.members);
        members.chain(&self.loners)
    }

    pub(super) fn squads(&self) -> impl Iterator<Item = &SquadSetup> {
        self.bases.iter().flat_map(|base| &base.squads)
    }

    pub(super) fn is_free(&self, at: Vec2) -> bool {
        at.is_finite() && !self.ground.is_blocked(at.floor().as_ivec2())
    }

    /// The error for something that is not on free ground.
    fn misplaced(&self, what: &str, at: Vec2) -> String {
        let UVec2 { x, y } = self.ground.size();
        format!("the {what} at {at} is in a wall or off the ground, which is {x} by {y} m")
    }

    /// The factor by which shade scales the player's visibility at a position.
    pub(super) fn visibility_at(&self, at: Vec2) -> f32 {
        let covers = |shade: &Shade| shade.at.distance(at) < shade.radius;
        match self.shades.iter().any(covers) {
            true => self.player.shade_visibility,
            false => 1.0,
        }
    }
}

fn rows<'de, D: Deserializer<'de>>(input: D) -> Result<TileGrid, D::Error> {
    let mut rows = Vec::<String>::deserialize(input)?;
    // Read as written first, so that an error counts rows from the top.
    TileGrid::from_rows(&rows)
        .and_then(|_| {
            rows.reverse();
            TileGrid::from_rows(&rows)
        })
        .map_err(|fault| serde::de::Error::custom(format!("within `ground`, {fault}")))
}

/// Only validates the file's NPC types. `from_ron` applies them later, once it knows which fields they set.
fn checked_types<'de, D: Deserializer<'de>>(input: D) -> Result<NpcTypes, D::Error> {
    by_name::<D, NpcType>(input).map(|_| default())
}

/// Only validates the file's behaviours, for the same reason.
fn checked_behaviours<'de, D: Deserializer<'de>>(input: D) -> Result<Behaviours, D::Error> {
    Definitions::deserialize(input).map(|_| default())
}

fn area_rules<'de, D: Deserializer<'de>>(input: D) -> Result<AreaRules, D::Error> {
    let mut rules = AreaRules::default();
    for (name, rule) in by_name::<D, AreaRule>(input)? {
        rules.insert(name, rule).map_err(serde::de::Error::custom)?;
    }
    Ok(rules)
}

fn tuning<'de, D: Deserializer<'de>>(input: D) -> Result<Tuning, D::Error> {
    let mut tuning = Tuning::default();
    Overlay(&mut tuning).deserialize(input)?;
    Ok(tuning)
}

/// Marks an entity of the current run. It is despawned when another run starts.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct InScenario;

pub(crate) fn placed(at: Vec2) -> (InScenario, Transform) {
    (InScenario, Transform::from_translation(at.extend(0.0)))
}

/// Placed and turned, in degrees anticlockwise from east.
pub(crate) fn placed_facing(at: Vec2, degrees: f32) -> (InScenario, Transform) {
    let ((marker, transform), turn) = (placed(at), (degrees - 90.0).to_radians());
    (marker, transform.with_rotation(Quat::from_rotation_z(turn)))
}
