//! What a scenario does at set times. None of it counts toward the score.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::Deserialize;

use super::{Loadout, NpcSetup, Player, Scenario, Upgrade, Weapon, swarm::Pool};
use crate::prelude::*;
use crate::sim::{Clock, FileError, RunSeed, Tick, check};
use crate::space::Layout;

/// The most NPCs that one ring may have.
const LARGEST_RING: u32 = 10_000;

/// Something that happens at a time, and perhaps again and again.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TimedAction {
    /// Seconds from the start.
    #[serde(default)]
    pub at: f32,
    /// Seconds between repeats.
    #[serde(default)]
    pub every: Option<f32>,
    /// What happens.
    pub act: Act,
}

/// What a [`TimedAction`] does.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum Act {
    /// Places NPCs around the player, facing it, with no regard for the spawner, its cap or fairness.
    /// The seed turns the ring.
    Ring {
        /// The name of their type.
        kind: String,
        /// How many.
        count: u32,
        /// How far away, in metres. A wall brings one nearer.
        radius: f32,
    },
    /// Takes this much health from the player, but never its last.
    Wound(f32),
    /// Gives it this much health.
    Heal(f32),
    /// Moves it.
    Teleport {
        /// Where to.
        to: Vec2,
    },
    /// Grants it an upgrade.
    Grant(Upgrade),
    /// Hands it a weapon of a level.
    Equip(Weapon, u32),
    /// Says whether nothing can hurt it.
    GodMode(bool),
    /// Sets the heat.
    Heat(f32),
    /// Sets all the knobs.
    Knobs(Knobs),
    /// Says whether the spawn plan is followed.
    Spawner(bool),
    /// Fires the plan's cues that wait on this trigger.
    Trigger(String),
}

impl TimedAction {
    /// Whether it happens on the tick that is about to run.
    fn is_due(&self, clock: &Clock) -> bool {
        let turns_before = |tick: Tick| {
            let ticks = tick.0.saturating_sub(clock.ticks(self.at));
            match self.every {
                Some(period) => ticks.div_ceil(clock.ticks(period).max(1)),
                None => ticks.min(1),
            }
        };
        turns_before(clock.next().tick()) > turns_before(clock.tick())
    }

    pub(super) fn check(&self, scenario: &Scenario) -> Result<(), FileError> {
        let is_size = |it: f32| (0.0..=1e9).contains(&it);
        let fault = match &self.act {
            _ if !is_size(self.at) || self.every.is_some_and(|it| !is_size(it) || it == 0.0) => {
                "needs an `at` of 0 or more, and an `every` above 0".to_owned()
            }
            Act::Ring { kind, .. } if scenario.types.get(kind).is_none() => {
                format!("names {kind:?}, which is no NPC type")
            }
            Act::Ring { count, radius, .. }
                if *count > LARGEST_RING || !(0.0..=1000.0).contains(radius) =>
            {
                format!("needs a `count` of at most {LARGEST_RING}, and a `radius` from 0 to 1000")
            }
            Act::Wound(amount) | Act::Heal(amount) if !is_size(*amount) => {
                "needs an amount of 0 or more".to_owned()
            }
            Act::Heat(heat) if !(1.0..=10.0).contains(heat) => {
                "needs a heat from 1 to 10".to_owned()
            }
            Act::Teleport { to } if !scenario.is_free(*to) => {
                format!("leads to {to}, which is in a wall or off the ground")
            }
            Act::Knobs(knobs) => return Ok(check(knobs).map_err(|it| it.within("actions"))?),
            _ => return Ok(()),
        };
        Err(FileError::Inconsistent(format!(
            "the action at {} s {fault}",
            self.at
        )))
    }
}

type Subject<'a> = (
    &'a mut Player,
    &'a mut Vitals,
    &'a mut Loadout,
    &'a mut Transform,
);

pub(super) fn perform(
    mut players: Query<Subject>,
    (scenario, layout): (Res<Scenario>, Res<Layout>),
    (clock, seed): (Res<Clock>, Res<RunSeed>),
    (mut heat, mut knobs): (ResMut<Heat>, ResMut<Knobs>),
    (mut plan, mut spawner): (ResMut<SpawnPlan>, ResMut<Spawner>),
    mut pool: Pool,
) {
    let Some((mut player, mut vitals, mut loadout, mut transform)) = players.iter_mut().next()
    else {
        return;
    };
    let mut random = seed.stream(default(), "rings", clock.tick());
    let mut newcomers = Vec::new();
    for action in scenario.actions.iter().filter(|it| it.is_due(&clock)) {
        match &action.act {
            Act::Ring {
                kind,
                count,
                radius,
            } => {
                let (first, middle) = (random.direction(), transform.translation);
                for index in 0..*count {
                    let way = Vec2::from_angle(TAU * index as f32 / *count as f32).rotate(first);
                    // The layout is not there until the first tick has run, and the cells always are.
                    let steps = (0..=(radius * 4.0) as u32)
                        .map(|step| step as f32 / 4.0)
                        .chain([*radius]);
                    let spots = steps
                        .map(|reach| middle.xy() + way * reach)
                        .take_while(|&at| {
                            scenario.is_free(at) && layout.can_see(middle, at.extend(0.0), 1.0)
                        });
                    let mut npc = NpcSetup::new(kind, spots.last().unwrap_or(middle.xy()));
                    npc.facing = ops::atan2(-way.y, -way.x).to_degrees();
                    newcomers.extend(npc.components(&scenario, &knobs));
                }
            }
            Act::Wound(amount) => {
                vitals.health = (vitals.health - amount).max(vitals.health.min(1.0));
                player.hurt = clock.tick();
            }
            Act::Heal(amount) => vitals.health = (vitals.health + amount).min(vitals.max),
            Act::Teleport { to } => transform.translation = to.extend(transform.translation.z),
            Act::Grant(upgrade) => loadout.grant(*upgrade, 1),
            Act::Equip(weapon, level) => (loadout.weapon, loadout.level) = (*weapon, *level),
            Act::GodMode(on) => player.god_mode = *on,
            Act::Heat(new) => *heat = Heat::new(*new),
            Act::Knobs(new) => *knobs = *new,
            Act::Spawner(on) => {
                *plan = if *on {
                    scenario.spawns.clone()
                } else {
                    default()
                }
            }
            Act::Trigger(name) => spawner.trigger(name),
        }
    }
    pool.spawn(newcomers);
}
