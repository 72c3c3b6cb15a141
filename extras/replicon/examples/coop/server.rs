//! The server's game: players against squads whose dead are replaced.

mod combat;
mod garrison;
mod input;
mod players;

use bevy::prelude::*;
use bevy_ai_director::prelude::*;

use crate::protocol::{GROUND, Placement, WALLS};

/// The game's settings, and the plugin that runs it.
#[derive(clap::Args, Resource, Clone, Copy, Debug)]
pub struct Game {
    /// How many NPCs there are.
    #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=500))]
    pub npcs: u32,
    /// Seeds the AI, and in a check the loss of packets.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

/// The whole tick: the players, the AI, and what follows from both.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GameSystems;

impl Plugin for Game {
    fn build(&self, app: &mut App) {
        let before = (players::walk, combat::fire).chain();
        let after = (
            combat::launch_shots,
            combat::land_strikes,
            combat::fly_bullets,
            garrison::replace_the_dead,
            players::revive,
            update_placements,
        );
        let tick = (
            before.before(DirectorSystems::All),
            after.chain().after(DirectorSystems::All),
        );
        app.add_plugins(DirectorPlugin::xy().seed(self.seed))
            .add_plugins((input::plugin, players::plugin))
            .insert_resource(*self)
            .insert_resource(LevelBounds(Rect::from_center_size(Vec2::ZERO, GROUND)))
            .configure_sets(FixedUpdate, DirectorSystems::All.in_set(GameSystems))
            .add_systems(Startup, (build_walls, garrison::spawn).chain())
            .add_systems(FixedUpdate, tick.in_set(GameSystems));
    }
}

fn build_walls(mut commands: Commands) {
    for (middle, size) in WALLS {
        let transform = Transform::from_translation(middle.extend(0.0));
        commands.spawn((Obstacle::rectangle(size.x, size.y), transform));
    }
}

fn update_placements(mut actors: Query<(&Transform, &mut Placement)>) {
    for (transform, mut placement) in &mut actors {
        placement.set_if_neq(Placement::of(transform));
    }
}
