//! A random-walk player: it runs from cell to cell, and mostly keeps straight on.

use bevy::prelude::*;

use crate::sandbox::{WalkableArea, cell_centre};
use crate::sim::RandomStream;

/// In metres per tick of 64 Hz.
const SPEED: f32 = 4.8 / 64.0;

pub(crate) struct Wanderer {
    pub entity: Entity,
    pub at: Vec2,
    cell: IVec2,
    way: IVec2,
}

impl Wanderer {
    pub fn new(entity: Entity) -> Self {
        Self {
            entity,
            at: default(),
            cell: default(),
            way: IVec2::X,
        }
    }

    pub fn teleport(&mut self, cell: IVec2) {
        (self.cell, self.at) = (cell, cell_centre(cell));
    }

    pub fn step(&mut self, world: &mut World, ground: &WalkableArea, random: &mut RandomStream) {
        let goal = cell_centre(self.cell);
        self.at = self.at.move_towards(goal, SPEED);
        if self.at == goal {
            if random.chance(0.15) || !ground.is_free(self.cell + self.way) {
                self.way = random.pick(&IVec2::AXES).map_or(self.way, |&axis| axis)
                    * if random.chance(0.5) { 1 } else { -1 };
            }
            self.cell += self.way * i32::from(ground.is_free(self.cell + self.way));
        }
        let transform = Transform::from_translation(self.at.extend(0.0));
        world.entity_mut(self.entity).insert(transform);
    }
}
