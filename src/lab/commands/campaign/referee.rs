//! Judges one run of a campaign. It has its own geometry and limits, and of the crate reads only its messages.

use std::{collections::BTreeSet, ops::AddAssign};

use bevy::ecs::message::MessageCursor;
use bevy::prelude::*;
use serde::Serialize;

use crate::actor::Threat;
use crate::lab::commands::validator::{SpawnValidator, Spot};
use crate::lab::play::history::Role;
use crate::prelude::*;
use crate::sandbox::{Player, Scenario};
use crate::sim::{Clock, Tick};
use crate::spawning::{SpawnSource, SupplyChanged};

const LEAST_DISTANCE: f64 = 15.0;

/// Seconds from a mob's telegraph to its spawn.
const TELEGRAPH: f32 = 1.5;

/// Seconds between two points of the players' trails.
const SAMPLE: f32 = 0.125;

/// Ground is cleared once a player within this many metres has had a clear line to it at this many samples in a row.
const CLEAR_RANGE: f64 = 40.0;
const SAMPLES_TO_CLEAR: usize = 3;

/// An enemy has been met once it has been in a player's sight within this many metres, which is how far bots see.
const MET_WITHIN: f64 = 22.0;

/// A direction is possible if it has a fair cell within this many metres' walk, this many metres of flow past the team.
const LONGEST_WALK: f64 = 45.0;
const PAST_THE_TEAM: f64 = 10.0;

macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident),* $(,)?) => {
        /// What a referee has counted.
        #[derive(Serialize, Clone, Copy, Default)]
        pub(super) struct Counts {
            $($(#[$doc])* pub $field: u32,)*
        }

        impl AddAssign for Counts {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

counts! {
    spawns,
    reclaims,
    /// Changes of what a supply spot holds.
    items,
    bosses,
    /// Of the spawns, reclaims and items, those in a clear line from a player.
    in_view,
    /// Those in a forbidden area.
    forbidden,
    /// Spawns under 15 m from a player.
    too_near,
    /// Spawns other than mobs, and changes of items, on ground that had been seen.
    on_cleared,
    /// Bosses of the same type as the one before.
    repeats,
    /// Mobs that came ahead while behind was possible too.
    ahead,
    /// Mobs that came behind while ahead was possible too.
    behind,
}

impl Counts {
    pub fn faults(&self) -> u32 {
        self.in_view + self.forbidden + self.too_near + self.on_cleared + self.repeats
    }
}

fn spot(at: Vec3) -> Spot {
    at.xy().as_dvec2().to_array()
}

fn gap(a: Spot, b: Spot) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

pub(super) struct Referee<'a> {
    level: &'a SpawnValidator,
    forbidden: Vec<Rect>,
    /// Each cell's flow.
    flows: Vec<f64>,
    players: Vec<Spot>,
    trails: Vec<Vec<Spot>>,
    cursors: (
        MessageCursor<SpawnRequest>,
        MessageCursor<Reclaim>,
        MessageCursor<SupplyChanged>,
    ),
    last_boss: Option<String>,
    met: BTreeSet<StableId>,
    last_sighting: f32,
    pub counts: Counts,
    /// What each fault was, and when.
    pub faults: Vec<String>,
    /// The total cost of the enemies that have been met.
    pub threat: f64,
    /// The greatest flow of any player, in metres.
    pub covered: f64,
    /// The longest time with no enemy in sight, in seconds.
    pub longest_peace: f32,
}

impl<'a> Referee<'a> {
    pub fn new(level: &'a SpawnValidator, scenario: &Scenario) -> Self {
        let [start, exit] = [scenario.start, scenario.exit.unwrap_or(scenario.start)]
            .map(|at| spot(at.extend(0.0)));
        let [from_start, to_exit] = [start, exit].map(|end| level.walks_from(end, f64::MAX));
        let length = from_start[level.cell(exit)];
        let areas = scenario.areas.iter().filter(|area| {
            [&scenario.spawns.forbidden, &scenario.spawns.safe_rooms]
                .iter()
                .any(|names| names.contains(&area.name))
        });
        Self {
            level,
            forbidden: areas
                .map(|area| Rect::from_center_size(area.at, area.size))
                .collect(),
            flows: from_start
                .iter()
                .zip(to_exit)
                .map(|(from, to)| (from - to + length) / 2.0)
                .collect(),
            players: Vec::new(),
            trails: vec![Vec::new(); scenario.players as usize],
            cursors: default(),
            last_boss: None,
            met: default(),
            last_sighting: 0.0,
            counts: default(),
            faults: Vec::new(),
            threat: 0.0,
            covered: 0.0,
            longest_peace: 0.0,
        }
    }

    /// Judges the tick that has just run.
    pub fn watch(&mut self, world: &mut World) {
        let mut players = world.query_filtered::<(&StableId, &Transform), With<Player>>();
        self.players = players
            .iter(world)
            .sort::<&StableId>()
            .map(|(_, at)| spot(at.translation))
            .collect();
        let (mut cursors, mut has_a_choice) = (std::mem::take(&mut self.cursors), None);
        let now = world.resource::<Clock>().since(Tick(0));
        for request in cursors.0.read(world.resource()) {
            let (role, at) = (
                Role::of(request, world.resource()),
                request.transform.translation,
            );
            self.judge((&request.kind, at, now), |referee| {
                referee.judge_spawn(request, role, &mut has_a_choice)
            });
        }
        for npc in cursors
            .1
            .read(world.resource())
            .filter_map(|reclaim| world.get::<Transform>(reclaim.npc))
        {
            self.counts.reclaims += 1;
            self.judge(("a reclaim", npc.translation, now), |referee| {
                referee.judge_place(spot(npc.translation))
            });
        }
        for change in cursors.2.read(world.resource()) {
            self.counts.items += 1;
            self.judge(("an item", change.position, now), |referee| {
                referee.judge_place(spot(change.position));
                referee.counts.on_cleared +=
                    u32::from(referee.was_seen(spot(change.position), f64::MAX));
            });
        }
        self.cursors = cursors;
        if now >= self.trails[0].len() as f32 * SAMPLE {
            self.sample(world, now);
        }
    }

    /// Runs a check, and describes the event if it is at fault.
    fn judge(&mut self, (what, at, now): (&str, Vec3, f32), check: impl FnOnce(&mut Self)) {
        let before = self.counts.faults();
        check(self);
        if self.counts.faults() > before {
            self.faults.push(format!(
                "{what} at {:.2?} after {now:.2} s, with players at {:.2?}",
                spot(at),
                self.players
            ));
        }
    }

    fn flow(&self, at: Spot) -> f64 {
        self.flows[self.level.cell(at)]
    }

    fn is_in_view(&self, at: Spot) -> bool {
        self.players
            .iter()
            .any(|&player| self.level.sees(player, at))
    }

    fn is_forbidden(&self, [x, y]: Spot) -> bool {
        self.forbidden
            .iter()
            .any(|area| area.contains(Vec2::new(x as f32, y as f32)))
    }

    fn is_too_near(&self, at: Spot) -> bool {
        self.players
            .iter()
            .any(|&player| gap(player, at) < LEAST_DISTANCE - 1e-3)
    }

    fn was_seen(&self, at: Spot, range: f64) -> bool {
        let sees = |&from: &Spot| gap(from, at) <= range && self.level.sees(from, at);
        // Every run of samples that is long enough holds one of these.
        self.trails.iter().any(|trail| {
            (0..trail.len())
                .step_by(SAMPLES_TO_CLEAR)
                .filter(|&index| sees(&trail[index]))
                .any(|index| {
                    let around = &trail[index.saturating_sub(SAMPLES_TO_CLEAR - 1)
                        ..trail.len().min(index + SAMPLES_TO_CLEAR)];
                    around
                        .windows(SAMPLES_TO_CLEAR)
                        .any(|run| run.iter().all(sees))
                })
        })
    }

    fn judge_place(&mut self, at: Spot) {
        self.counts.in_view += u32::from(self.is_in_view(at));
        self.counts.forbidden += u32::from(self.is_forbidden(at));
    }

    fn judge_spawn(&mut self, request: &SpawnRequest, role: Role, has_a_choice: &mut Option<bool>) {
        let at = spot(request.transform.translation);
        self.counts.spawns += 1;
        self.judge_place(at);
        self.counts.too_near += u32::from(self.is_too_near(at));
        self.counts.on_cleared += u32::from(role != Role::Mob && self.was_seen(at, CLEAR_RANGE));
        if role == Role::Boss {
            self.counts.bosses += 1;
            self.counts.repeats += u32::from(
                self.last_boss.replace(request.kind.clone()).as_ref() == Some(&request.kind),
            );
        }
        if (role, request.source) == (Role::Mob, SpawnSource::Rhythm)
            && *has_a_choice.get_or_insert_with(|| self.has_a_choice())
        {
            let team = self
                .players
                .iter()
                .map(|&player| self.flow(player))
                .sum::<f64>()
                / self.players.len() as f64;
            match self.flow(at) > team {
                true => self.counts.ahead += 1,
                false => self.counts.behind += 1,
            }
        }
    }

    /// Whether a mob could come from ahead just now, and from behind too. Its place has to have been fair when its
    /// telegraph began as well.
    fn has_a_choice(&self) -> bool {
        let earlier = self
            .trails
            .iter()
            .filter_map(|trail| trail.iter().rev().nth((TELEGRAPH / SAMPLE) as usize));
        let players = Vec::from_iter(self.players.iter().chain(earlier).copied());
        let flows = || players.iter().map(|&player| self.flow(player));
        let (rear, front) = (
            flows().fold(f64::MAX, f64::min),
            flows().fold(0.0, f64::max),
        );
        let walks = self.level.walks_from(self.players[0], LONGEST_WALK);
        let is_hidden = |at: Spot| {
            players
                .iter()
                .all(|&player| gap(player, at) >= LEAST_DISTANCE && !self.level.sees(player, at))
        };
        let is_possible = |is_there: &dyn Fn(f64) -> bool| {
            let cells = (0..walks.len())
                .filter(|&cell| walks[cell].is_finite() && is_there(self.flows[cell]));
            let mut spots = cells.map(|cell| self.level.middle(cell));
            spots.any(|at| !self.is_forbidden(at) && is_hidden(at))
        };
        is_possible(&|flow| flow > front + PAST_THE_TEAM)
            && is_possible(&|flow| flow < rear - PAST_THE_TEAM)
    }

    fn sample(&mut self, world: &mut World, now: f32) {
        for (trail, &player) in self.trails.iter_mut().zip(&self.players) {
            trail.push(player);
        }
        self.covered = self
            .players
            .iter()
            .map(|&player| self.flow(player))
            .fold(self.covered, f64::max);
        for (&id, at, threat, condition) in world
            .query::<(&StableId, &Transform, &Threat, &Condition)>()
            .iter(world)
        {
            let sees = |&player: &Spot| {
                gap(player, spot(at.translation)) < MET_WITHIN
                    && self.level.sees(player, spot(at.translation))
            };
            let is_news = self.last_sighting < now || !self.met.contains(&id);
            if condition.is_standing() && is_news && self.players.iter().any(sees) {
                self.last_sighting = now;
                self.threat += if self.met.insert(id) {
                    threat.cost.into()
                } else {
                    0.0
                };
            }
        }
        self.longest_peace = self.longest_peace.max(now - self.last_sighting);
    }
}
