//! Locomotion: an NPC's speeds and abilities, who moves it, and its desired motion.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Figure;
use crate::orders::Gait;
use crate::settings::settings;
use crate::sim::Axes;
use crate::space::{Agent, Hull, JumpLimits, LinkKinds};

settings! {
    /// An NPC's speeds, in metres per second, and its handling.
    #[derive(Component)]
    #[reflect(Component)]
    #[require(DesiredMotion, Mover)]
    pub struct Locomotion {
        /// Its speed when it sneaks.
        sneak: f32 = 1.2, [0, 100, "m/s"];
        /// Its speed when it walks.
        walk: f32 = 1.7, [0, 100, "m/s"];
        /// Its speed when it runs.
        run: f32 = 3.5, [0, 100, "m/s"];
        /// How fast its velocity changes, in metres per second per second.
        acceleration: f32 = 30.0, [0.1, 10_000, "m/s²"];
        /// How fast it turns, in degrees per second.
        turn_rate: f32 = 420.0, [0, 100_000, "°/s"];
        /// The gap that it likes between itself and a friend, in metres.
        personal_space: f32 = 0.35, [0, 10, "m"];
        /// The share of each [`Impulse`](crate::brain::Impulse) that it resists. At 1 nothing knocks it back.
        knock_back_resistance: f32 = 0.0, [0, 1];
        /// The kinds of link that it can cross, closed doors among them.
        uses: LinkKinds = default();
        /// The highest ledge that it drops from, in metres. The bake finds such places, and the game takes it across.
        drop_height: f32 = 0.0, [0, 25, "m"];
        /// The widest gap that it jumps over, in metres.
        jump_distance: f32 = 0.0, [0, 6, "m"];
        /// The highest ledge that it jumps on to, in metres.
        jump_height: f32 = 0.0, [0, 6, "m"];
        /// Whether it flies: straight where that is clear, and otherwise along a walker's path. It
        /// keeps its [`Figure::foot_offset`] above its goal, and passes over pits and fences.
        flies: bool = false;
    }
}

impl Locomotion {
    /// For a camera or a turret: it can turn, and nothing more.
    pub fn fixed() -> Self {
        Self {
            sneak: 0.0,
            walk: 0.0,
            run: 0.0,
            ..default()
        }
    }

    /// Whether it can move at all.
    pub fn can_move(&self) -> bool {
        self.sneak.max(self.walk).max(self.run) > 0.0
    }

    pub(crate) fn hull(&self, figure: &Figure) -> Hull {
        let radius = figure.radius;
        let hover = self.flies.then(|| figure.foot_offset.max(radius + 0.1));
        Hull { radius, hover }
    }

    pub(crate) fn agent(&self, figure: &Figure) -> Agent {
        let jumps = JumpLimits::new(self.drop_height, self.jump_distance, self.jump_height);
        Agent::new(figure.radius, self.uses, jumps)
    }

    /// Its speed at a gait.
    pub fn speed(&self, gait: Gait) -> f32 {
        match gait {
            Gait::Sneak => self.sneak,
            Gait::Walk => self.walk,
            Gait::Run => self.run,
        }
    }
}

/// Who moves an NPC. The game sets it.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[non_exhaustive]
pub enum Mover {
    /// The crate moves and turns its transform, sliding along walls.
    #[default]
    Kinematic,
    /// The crate turns its transform, and the plugin for Avian or Rapier sets the velocity of its dynamic body, or
    /// drives its `KinematicCharacterController`.
    Physics,
    /// The game moves the NPC from its [`DesiredMotion`], such as with a character controller.
    Game,
}

/// How an NPC wants to move on this tick, in world space. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct DesiredMotion {
    /// In the game's units per second. It is along the ground, unless the NPC flies.
    pub velocity: Vec3,
    /// What is left of any [`Impulse`](crate::brain::Impulse), to be added to the velocity.
    pub push: Vec3,
    /// A unit vector along the ground, already limited by the turn rate. It is zero until the first
    /// tick.
    pub facing: Vec3,
    /// A walker's vertical speed on a sloping path supplied by the game, in metres per second.
    pub(super) rise: f32,
}

/// Root motion: the speed at which an NPC's animation carries it, in the game's units per second. The game writes it.
///
/// The crate still picks the heading, and [`DesiredMotion::velocity`] still has the speed that the NPC wants, for the
/// game to choose a clip by. An NPC is not stuck for going no faster than its animation does.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub struct RootMotion(pub f32);

impl RootMotion {
    /// The speed in metres per second. One that is negative or not a number counts as 0.
    pub(crate) fn metres(self, axes: &Axes) -> f32 {
        const FASTEST: f32 = 100.0;
        Some(self.0 / axes.units_per_metre())
            .filter(|&speed| speed > 0.0)
            .map_or(0.0, |speed| speed.min(FASTEST))
    }
}

impl DesiredMotion {
    /// The velocity to move the NPC at, with its knock-back. With root motion it has the animation's speed, along the
    /// heading or, once the NPC has none, the way that it faces.
    pub fn total_velocity(&self, root: Option<&RootMotion>, axes: &Axes) -> Vec3 {
        let own = root.map_or(self.velocity, |root| {
            self.velocity.normalize_or(self.facing) * root.metres(axes) * axes.units_per_metre()
        });
        own + self.push
    }
}
