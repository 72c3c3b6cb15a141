//! Bot players: each writes a player's `Controls` from what it can see.

mod fighter;
mod hider;
mod sneak;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BotKind, Controls, Goal, Item, Loadout, Player, Scenario, ground::WalkableArea};
use crate::actor::{CompanionOf, Pose};
use crate::pacing::Flow;
use crate::perception::Lighting;
use crate::prelude::*;
use crate::sim::{Clock, RandomStream, RunSeed};
use crate::space::Layout;

/// How far a bot sees, in metres: about what the arena's window shows.
const SIGHT_RANGE: f32 = 22.0;

/// How far a bot goes out of its way for an item that it sees, in metres.
const ITEM_RANGE: f32 = 15.0;

/// A bot waits for a teammate that is this many metres of flow behind it.
const LONGEST_LEAD: f32 = 10.0;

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

/// What a bot can observe of an NPC.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
struct Enemy {
    id: StableId,
    at: Vec2,
    velocity: Vec2,
    facing: Vec2,
    senses: Senses,
    /// The level of its awareness meter for this player.
    awareness: f32,
}

/// A bot's inputs for one tick.
struct BotInputs<'a> {
    at: Vec2,
    health: f32,
    /// The enemies in sight, nearest first.
    enemies: Vec<Enemy>,
    /// The nearest goal that is yet to be collected, or else the exit.
    goal: Option<Vec2>,
    /// The nearest item in sight that is of use to it.
    item: Option<Vec2>,
    is_ahead_of_its_team: bool,
    shot_speed: f32,
    scenario: &'a Scenario,
    ground: &'a WalkableArea,
    layout: &'a Layout,
    /// Only a bot that minds the light has this.
    lighting: Option<&'a Lighting<'a>>,
    clock: &'a Clock,
    random: RandomStream,
}

impl BotInputs<'_> {
    fn can_see(&self, from: Vec2, to: Vec2) -> bool {
        self.layout.can_see(from.extend(0.0), to.extend(0.0), 1.0)
    }
}

/// Follows a navmesh path from corner to corner.
#[derive(Serialize, Deserialize, Clone, Debug, Default)]
struct PathFollower {
    /// The next corner is last.
    corners: Vec<Vec2>,
}

impl PathFollower {
    fn plan(&mut self, to: Vec2, inputs: &BotInputs) {
        let (from, radius) = (inputs.at.extend(0.0), Figure::default().radius);
        let path = inputs.layout.path(from, to.extend(0.0), radius);
        let path = path.unwrap_or_default();
        self.corners = Vec::from_iter(path.steps().iter().rev().map(|step| step.end().xy()));
    }

    fn is_finished(&self) -> bool {
        self.corners.is_empty()
    }

    fn heading(&mut self, at: Vec2) -> Vec2 {
        let is_reached = |corner: &mut Vec2| corner.distance(at) < 0.15;
        while self.corners.pop_if(is_reached).is_some() {}
        let next = self.corners.last();
        next.map_or(Vec2::ZERO, |corner| (*corner - at).normalize_or_zero())
    }
}

#[derive(QueryData)]
pub(super) struct Npc {
    id: &'static StableId,
    transform: &'static Transform,
    pose: &'static Pose,
    condition: &'static Condition,
    senses: &'static Senses,
    awareness: &'static Awareness,
}

#[derive(SystemParam)]
pub(super) struct BotSenses<'w, 's> {
    npcs: Query<'w, 's, Npc, Without<CompanionOf>>,
    goals: Query<'w, 's, (&'static Goal, &'static Transform)>,
    items: Query<'w, 's, (&'static StableId, &'static Item, &'static Transform)>,
    layout: Res<'w, Layout>,
    lighting: Lighting<'w>,
    flow: Res<'w, Flow>,
}

impl BotSenses<'_, '_> {
    fn enemies(&self, player: StableId, at: Vec3) -> Vec<Enemy> {
        let axes = self.layout.axes();
        let seen = self.npcs.iter().filter(|npc| {
            npc.condition.is_standing()
                && axes.distance(at, npc.transform.translation) < SIGHT_RANGE
                && self.layout.can_see(at, npc.transform.translation, 1.0)
        });
        let mut enemies = Vec::from_iter(seen.map(|npc| Enemy {
            id: *npc.id,
            at: npc.transform.translation.xy(),
            velocity: npc.pose.velocity(&axes).xy(),
            facing: npc.pose.facing(&axes).xy(),
            senses: *npc.senses,
            awareness: npc.awareness.of(player).map_or(0.0, |meter| meter.level()),
        }));
        enemies.sort_unstable_by_key(|enemy| (enemy.at.distance(at.xy()).to_bits(), enemy.id));
        enemies
    }

    fn item(&self, at: Vec3, is_wanted: impl Fn(&Item) -> bool) -> Option<Vec2> {
        let gap = |there: &Transform| there.translation.xy().distance(at.xy());
        let seen = self.items.iter().filter(|(_, item, there)| {
            gap(there) < ITEM_RANGE
                && is_wanted(item)
                && self.layout.can_see(at, there.translation, 1.0)
        });
        let nearest = seen.min_by_key(|&(&id, _, there)| (gap(there).to_bits(), id));
        nearest.map(|(.., there)| there.translation.xy())
    }

    fn goal(&self, at: Vec2) -> Option<Vec2> {
        let goals = self.goals.iter();
        let goals = goals.map(|(goal, there)| (goal.index, there.translation.xy()));
        let nearest = goals.min_by_key(|(index, there)| (there.distance(at).to_bits(), *index));
        nearest.map(|(_, there)| there)
    }
}

type PlayerState<'a> = (&'a StableId, &'a Transform, &'a Vitals, &'a Condition);

pub(crate) fn play(
    mut bots: Query<(PlayerState, (&Player, &Loadout), &mut Bot, &mut Controls)>,
    senses: BotSenses,
    (scenario, ground): (Res<Scenario>, Res<WalkableArea>),
    (clock, seed): (Res<Clock>, Res<RunSeed>),
) {
    for ((&id, transform, vitals, condition), (player, loadout), mut bot, mut controls) in &mut bots
    {
        if !condition.can_act() || bot.kind == BotKind::Still {
            (*bot, *controls) = (Bot::new(bot.kind), default());
            continue;
        }
        let mut inputs = BotInputs {
            at: transform.translation.xy(),
            health: vitals.share(),
            enemies: senses.enemies(id, transform.translation),
            goal: senses.goal(transform.translation.xy()).or(scenario.exit),
            item: senses.item(transform.translation, |item| {
                item.is_of_use(player, &scenario)
            }),
            is_ahead_of_its_team: (senses.flow.of(id).zip(senses.flow.last()))
                .is_some_and(|(own, last)| own.flow > last.flow + LONGEST_LEAD),
            shot_speed: loadout.volley(&scenario.player).speed,
            scenario: &scenario,
            ground: &ground,
            layout: &senses.layout,
            lighting: (bot.kind == BotKind::Shadow).then_some(&senses.lighting),
            clock: &clock,
            random: seed.stream(id, "bot", clock.tick()),
        };
        *controls = match bot.kind {
            BotKind::Sneak | BotKind::Shadow => bot.sneak.play(&mut inputs),
            BotKind::Hider => bot.hider.play(&mut inputs),
            BotKind::Turret => {
                let aim = inputs.enemies.first().map(|enemy| enemy.at - inputs.at);
                Controls {
                    aim: aim.unwrap_or_default(),
                    fire: aim.is_some(),
                    ..default()
                }
            }
            kind => bot.fighter.play(kind, &mut inputs),
        };
    }
}
