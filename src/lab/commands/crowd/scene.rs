//! The cases of `lab crowd`, and what each must provide to be timed.

use bevy::prelude::*;
use clap::ValueEnum;
use serde_json::{Map, Value};

use crate::prelude::*;
use crate::settings::file::FileError;

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    /// They chase a moving player, whose position their Commanders are told once a second.
    Chase,
    /// The same, and the player stands still.
    Still,
    /// They are ordered to one goal, which removes whoever gets within 2 m.
    Arrive,
    /// Each is ordered to a goal of its own.
    OwnGoals,
    /// They chase, and start two to a cell around the player.
    Packed,
    /// They chase through 1,000 shots in flight.
    Projectiles,
    /// They chase as two factions, which fight each other too.
    Factions,
    /// They chase while a door opens or locks every second.
    Door,
    /// They chase, and each dies and is replaced about every 30 s.
    Churn,
    /// They chase, and one of them has a radius of 3 m.
    Giant,
    /// They are ordered to hold, while a player that they cannot sense runs about.
    Rest,
    /// Two groups swap ends of a corridor that is 4 m wide. The level is not used.
    Corridor,
    /// They stand in a circle, and each crosses to the opposite side. The level is not used.
    Circle,
    /// One Director has all the squads, and answers one alarm after another.
    Squads,
    /// Guards on default settings raise the alarm, fight, lose the player and search.
    Alarm,
    /// Squads are sent across a base with floors.
    Floors,
    /// A loud noise is made among them every second.
    Noise,
    /// `--cues` cues each ask for far more NPCs than the cap allows.
    Cues,
}

/// A game that `lab crowd` times.
pub(super) trait Scene {
    fn plugin(&self) -> DirectorPlugin {
        DirectorPlugin::xy()
    }

    fn tuning(&self) -> Result<Tuning, FileError> {
        Ok(default())
    }

    /// The level's blocked cells, if it is flat.
    fn map(&self) -> Option<&TileGrid>;

    /// Spawns the level. This and the bake are timed apart from the ticks.
    fn spawn_level(&self, world: &mut World) {
        world.spawn_batch(self.map().cloned());
    }

    /// The radius of an NPC that is of no type, and needs a navmesh of its own.
    fn unusual_radius(&self) -> Option<f32> {
        None
    }

    /// Spawns everything else, before the first tick.
    fn spawn(&mut self, world: &mut World);

    /// What the game does before a tick. It is not timed.
    fn step(&mut self, world: &mut World, tick: usize);

    /// The NPCs whose movement is judged. Some may have been despawned.
    fn npcs(&self) -> &[Entity];

    /// The results that only this scene has.
    fn results(&self) -> Map<String, Value> {
        default()
    }
}
