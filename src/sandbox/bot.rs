//! Bots that play the sandbox by what they can see.

mod fighter;
mod hider;
mod sneak;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BotKind, Controls, Goal, Loadout, Scenario, ground::Ground};
use crate::actor::Pose;
use crate::prelude::*;
use crate::sim::{Clock, RandomStream, RunSeed};
use crate::space::Layout;

/// How far a bot sees, in metres: about what the arena's window shows.
const EYESIGHT: f32 = 22.0;

/// Writes a player's [`Controls`]. Remove it to hand control back.
#[derive(Component, Serialize, Deserialize, Clone, Debug)]
pub struct Bot {
    kind: BotKind,
    fighter: fighter::Fighter,
    sneak: sneak::Sneak,
    hider: hider::Hider,
}

impl Bot {
    /// A bot that has seen nothing yet.
    pub fn new(kind: BotKind) -> Self {
        Self {
            kind,
            fighter: default(),
            sneak: default(),
            hider: default(),
        }
    }

    /// How it plays.
    pub fn kind(&self) -> BotKind {
        self.kind
    }
}

/// An NPC as the screen shows it.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
struct Enemy {
    id: StableId,
    at: Vec2,
    velocity: Vec2,
    facing: Vec2,
    senses: Senses,
    /// Its meter for this player.
    awareness: f32,
}

/// What a bot has to go by.
struct Scene<'a> {
    at: Vec2,
    health: f32,
    /// Those in sight, nearest first.
    enemies: Vec<Enemy>,
    /// The nearest that is left.
    goal: Option<Vec2>,
    shot_speed: f32,
    scenario: &'a Scenario,
    ground: &'a Ground,
    layout: &'a Layout,
    clock: &'a Clock,
    random: RandomStream,
}

impl Scene<'_> {
    fn can_see(&self, from: Vec2, to: Vec2) -> bool {
        self.layout.can_see(from.extend(0.0), to.extend(0.0), 1.0)
    }
}

/// A walk along a path.
#[derive(Serialize, Deserialize, Clone, Debug, Default)]
struct Trip {
    /// The next corner is last.
    corners: Vec<Vec2>,
}

impl Trip {
    fn plan(&mut self, to: Vec2, scene: &Scene) {
        let path = scene.layout.path(
            scene.at.extend(0.0),
            to.extend(0.0),
            Figure::default().radius,
        );
        self.corners = path
            .unwrap_or_default()
            .steps()
            .iter()
            .rev()
            .map(|step| step.end().xy())
            .collect();
    }

    fn is_over(&self) -> bool {
        self.corners.is_empty()
    }

    fn heading(&mut self, at: Vec2) -> Vec2 {
        while self
            .corners
            .pop_if(|corner| corner.distance(at) < 0.15)
            .is_some()
        {}
        self.corners
            .last()
            .map_or(Vec2::ZERO, |corner| (*corner - at).normalize_or_zero())
    }
}

type Npc<'a> = (
    &'a StableId,
    &'a Transform,
    &'a Pose,
    &'a Condition,
    &'a Senses,
    &'a Awareness,
);

#[derive(SystemParam)]
pub(super) struct Screen<'w, 's> {
    npcs: Query<'w, 's, Npc<'static>>,
    goals: Query<'w, 's, (&'static Goal, &'static Transform)>,
    layout: Res<'w, Layout>,
}

impl Screen<'_, '_> {
    fn enemies(&self, player: StableId, at: Vec3) -> Vec<Enemy> {
        let axes = self.layout.axes();
        let seen = self.npcs.iter().filter(|(_, there, _, condition, ..)| {
            condition.is_standing()
                && axes.distance(at, there.translation) < EYESIGHT
                && self.layout.can_see(at, there.translation, 1.0)
        });
        let mut enemies: Vec<_> = seen
            .map(|(&id, there, pose, _, &senses, awareness)| Enemy {
                id,
                at: there.translation.xy(),
                velocity: pose.velocity(&axes).xy(),
                facing: pose.facing(&axes).xy(),
                senses,
                awareness: awareness.of(player).map_or(0.0, |meter| meter.level()),
            })
            .collect();
        enemies.sort_unstable_by_key(|enemy| (enemy.at.distance(at.xy()).to_bits(), enemy.id));
        enemies
    }

    fn goal(&self, at: Vec2) -> Option<Vec2> {
        let goals = self
            .goals
            .iter()
            .map(|(goal, there)| (goal.index, there.translation.xy()));
        let nearest = goals.min_by_key(|(index, there)| (there.distance(at).to_bits(), *index));
        nearest.map(|(_, there)| there)
    }
}

type Played<'a> = (&'a StableId, &'a Transform, &'a Vitals, &'a Condition);

pub(crate) fn play(
    mut bots: Query<(Played, &Loadout, &mut Bot, &mut Controls)>,
    screen: Screen,
    (scenario, ground): (Res<Scenario>, Res<Ground>),
    (clock, seed): (Res<Clock>, Res<RunSeed>),
) {
    for ((&id, transform, vitals, condition), loadout, mut bot, mut controls) in &mut bots {
        if !condition.can_act() || bot.kind == BotKind::Still {
            (*bot, *controls) = (Bot::new(bot.kind), default());
            continue;
        }
        let mut scene = Scene {
            at: transform.translation.xy(),
            health: vitals.share(),
            enemies: screen.enemies(id, transform.translation),
            goal: screen.goal(transform.translation.xy()),
            shot_speed: loadout.volley(&scenario.player).speed,
            scenario: &scenario,
            ground: &ground,
            layout: &screen.layout,
            clock: &clock,
            random: seed.stream(id, "bot", clock.tick()),
        };
        *controls = match bot.kind {
            BotKind::Sneak => bot.sneak.play(&mut scene),
            BotKind::Hider => bot.hider.play(&mut scene),
            BotKind::Turret => {
                let aim = scene.enemies.first().map(|enemy| enemy.at - scene.at);
                Controls {
                    aim: aim.unwrap_or_default(),
                    fire: aim.is_some(),
                    ..default()
                }
            }
            kind => bot.fighter.play(kind, &mut scene),
        };
    }
}
