//! An NPC's home: the spot that it returns to when idle.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{DueList, Pose, Thinks};
use crate::settings::Edits;
use crate::sim::{Axes, EvenDisabled};

/// The spot that an NPC goes back to when all is quiet, and the way that it faces there.
///
/// It is where the NPC stood on its first tick, unless the game sets it. A home that the game set survives a new run.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::home"]
pub struct Home(
    pub(crate) Option<(Vec3, Vec3)>,
    /// Whether the home was taken from the NPC's pose, and not set by the game.
    #[serde(skip)]
    pub(crate) bool,
);

impl Home {
    /// A home at a position, facing along a direction.
    pub fn new(position: Vec3, facing: Dir3) -> Self {
        Self(Some((position, *facing)), false)
    }

    /// Where it is, once that is known.
    pub fn position(&self) -> Option<Vec3> {
        self.0.map(|(position, _)| position)
    }

    /// The way to face there, once that is known.
    pub fn facing(&self) -> Option<Vec3> {
        self.0.map(|(_, facing)| facing)
    }
}

type Homes<'w, 's> = Query<'w, 's, (&'static Pose, &'static mut Home), Thinks>;

pub(crate) fn init_from_pose(
    mut npcs: ParamSet<(Edits<Home>, Homes)>,
    (due, axes): (Res<DueList>, Res<Axes>),
) {
    let init = |(pose, mut home): (&Pose, Mut<Home>)| {
        if home.position().is_none_or(|at| !axes.point(at).is_usable()) {
            let spot = pose.position(&axes).map(|at| (at, pose.facing(&axes)));
            *home = Home(spot, true);
        }
    };
    match npcs.p0().any() {
        true => npcs.p1().iter_mut().for_each(init),
        false => due.for_each_busy(&mut npcs.p1(), init),
    }
}

/// Clears the homes that were taken from an NPC's pose, and keeps those that the game set.
pub(crate) fn reset_automatic(world: &mut World) {
    let mut homes = world.query_filtered::<&mut Home, EvenDisabled>();
    for mut home in homes.iter_mut(world) {
        if let Home(_, true) = *home {
            *home = default();
        }
    }
}
