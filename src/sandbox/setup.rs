//! Turning a scenario into entities.

use bevy::prelude::*;

use super::{
    BaseSetup, Bot, BotKind, Chain, Goal, InScenario, NpcSetup, Player, Scenario, Score, Teammate,
    ground::{WalkableArea, cell_centre},
    player::loadout::TriggerCounts,
    rules::combat::HitQueue,
    scenario::{placed, placed_facing},
    score::guards::{Leaderless, UncoveredTime},
};
use crate::actor::{CompanionOf, Disguise};
use crate::prelude::*;
use crate::save::ResetRun;
use crate::space::{Area, Place, PlaceKind, ZoneOf};

/// A command that clears the last run away and starts a scenario.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Start {
    /// What to play.
    pub scenario: Scenario,
    /// The run's seed.
    pub seed: u64,
    /// The bot that plays. With `None` the game writes the player's `Controls` itself.
    pub bot: Option<BotKind>,
}

impl Start {
    /// Starts a scenario with no bot.
    pub fn new(scenario: Scenario, seed: u64) -> Self {
        Self {
            scenario,
            seed,
            bot: None,
        }
    }

    /// Lets a bot play.
    pub fn played_by(self, bot: BotKind) -> Self {
        let bot = Some(bot);
        Self { bot, ..self }
    }
}

impl Command for Start {
    type Out = ();

    fn apply(self, world: &mut World) {
        let scenario = self.scenario;
        clear(world);
        let rate = scenario.tick_rate;
        if let Some(rate) = rate.filter(|rate| rate.is_normal() && *rate > 0.0) {
            let mut time = world.get_resource_or_init::<Time<Fixed>>();
            time.set_timestep_hz(rate.into());
        }
        ResetRun::with_seed(self.seed).apply(world);
        world.insert_resource(Score::default());
        world.insert_resource(HitQueue::default());
        world.insert_resource(TriggerCounts::default());
        let plan = scenario.spawner.then(|| scenario.spawns.clone());
        world.insert_resource(plan.unwrap_or_default());

        world.insert_resource(scenario.curve.clone());
        world.insert_resource(scenario.difficulty);
        world.insert_resource(scenario.wager);
        world.insert_resource(WalkableArea::around(&scenario.ground, scenario.start));
        let mut tuning = scenario.tuning;
        tuning.pacing.heat.start = scenario.heat.unwrap_or(tuning.pacing.heat.start);
        world.insert_resource(tuning);
        world.insert_resource(scenario.knobs);
        world.insert_resource(scenario.daylight);
        world.insert_resource(scenario.types.clone());
        world.insert_resource(scenario.behaviours.clone());
        world.insert_resource(scenario.area_rules.clone());

        let vitals = Vitals::full(scenario.player.health);
        let player = Player {
            god_mode: scenario.god_mode,
            ..default()
        };
        let loadout = scenario.loadout.clone();
        let mut first = world.spawn((player, loadout.clone(), vitals, placed(scenario.start)));
        if let Some(kind) = self.bot {
            first.insert(Bot::new(kind));
        }
        let mut players = vec![first.id()];
        let beside = world
            .resource::<WalkableArea>()
            .flood_fill(scenario.start)
            .skip(1)
            .map(cell_centre);
        let beside = beside.chain(std::iter::repeat(scenario.start));
        let teammates = scenario.players.saturating_sub(1) as usize;
        let beside = Vec::from_iter(beside.take(teammates + scenario.companions.len()));
        for &at in &beside[..teammates] {
            let bot = Bot::new(self.bot.unwrap_or(scenario.bot));
            players.push(
                world
                    .spawn((player, Teammate, bot, loadout.clone(), vitals, placed(at)))
                    .id(),
            );
        }
        if let Some(role) = &scenario.disguise {
            world.insert_batch(players.iter().map(|&player| (player, Disguise::new(role))));
        }
        if let Some(view) = scenario.screen.map(PlayerView::Around) {
            world.insert_batch(players.iter().map(|&player| (player, view)));
        }
        world.spawn((InScenario, scenario.ground.clone()));
        for prop in &scenario.props {
            let shape = match prop.size {
                Some(size) => Obstacle::rectangle(size.x, size.y),
                None => Obstacle::circle(prop.radius),
            };
            world.spawn((shape.blocking(prop.blocks), placed(prop.at)));
        }
        for (index, &at) in scenario.goals.iter().enumerate() {
            world.spawn((Goal { index }, placed(at)));
        }
        for base in &scenario.bases {
            base.spawn(&scenario, world);
        }
        let components = |npc: &NpcSetup| npc.components(&scenario, &scenario.knobs);
        for npc in scenario.loners.iter().filter_map(components) {
            world.spawn(npc);
        }
        for &at in &scenario.spawn_points {
            world.spawn((Place::new(PlaceKind::SpawnPoint), placed(at)));
        }
        if let Some(exit) = scenario.exit {
            world.spawn((Place::new(PlaceKind::LevelStart), placed(scenario.start)));
            world.spawn((Place::new(PlaceKind::LevelExit), placed(exit)));
        }
        for &at in &scenario.supply_spots {
            world.spawn((Place::new(PlaceKind::Supply), placed(at)));
        }
        for area in &scenario.areas {
            world.spawn((
                Area::rectangle(&area.name, area.size.x, area.size.y),
                placed(area.at),
            ));
        }
        scenario.spawn_fixtures(world);
        for (kind, &at) in scenario.companions.iter().zip(&beside[teammates..]) {
            if let Some(npc) = NpcSetup::new(kind, at).components(&scenario, &default()) {
                world.spawn(npc).insert(CompanionOf(players[0]));
            }
        }
        world.insert_resource(scenario);
    }
}

pub(crate) fn clear(world: &mut World) {
    let mut old = world.query_filtered::<Entity, With<InScenario>>();
    for entity in old.iter(world).collect::<Vec<_>>() {
        _ = world.try_despawn(entity);
    }
}

impl NpcSetup {
    /// An NPC of the named type that faces east.
    pub fn new(kind: impl Into<String>, at: Vec2) -> Self {
        Self {
            kind: kind.into(),
            at,
            facing: 0.0,
            condition: Condition::Active,
        }
    }

    pub(super) fn components(
        &self,
        scenario: &Scenario,
        knobs: &Knobs,
    ) -> Option<impl Bundle + use<>> {
        let Some(kind) = scenario.types.get(&self.kind) else {
            error!("no NPC type is named {:?}", self.kind);
            return None;
        };
        let mut kind = kind.clone();
        kind.health *= knobs.enemy_health;
        let name = Name::new(self.kind.clone());
        Some((
            kind.components(),
            name,
            self.condition,
            placed_facing(self.at, self.facing),
        ))
    }
}

impl BaseSetup {
    /// Spawns the base. Omitted Directors and Commanders still take a `StableId`, so that every NPC has the same
    /// random streams whatever the chain of command.
    fn spawn(&self, scenario: &Scenario, world: &mut World) {
        let mut director = world.spawn((InScenario, StableId::default(), Name::new("base")));
        let has_director = scenario.chain >= Chain::Directors;
        let base = has_director.then(|| director.insert(Director::default()).id());
        for setup in &self.zones {
            let mut zone = world.spawn((setup.zone, UncoveredTime::default(), placed(setup.at)));
            if let Some(base) = base {
                zone.insert(ZoneOf(base));
            }
        }
        for squad in &self.squads {
            let name = Name::new(squad.name.clone());
            let mut commander = world.spawn((InScenario, StableId::default(), name));
            if scenario.chain >= Chain::Commanders {
                let turf = squad.with_routine(Turf::new(squad.at.extend(0.0), squad.radius));
                commander.insert((Commander::default(), turf));
            }
            if let Some(base) = base {
                commander.insert(SquadOf(base));
            }
            let commander = commander.contains::<Commander>().then(|| commander.id());
            let components = |npc: &NpcSetup| npc.components(scenario, &scenario.knobs);
            for npc in squad.members.iter().filter_map(components) {
                match commander {
                    Some(commander) => world.spawn((npc, MemberOf(commander))),
                    None => world.spawn((npc, Leaderless)),
                };
            }
        }
    }
}
