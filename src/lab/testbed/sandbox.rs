//! The sandbox as the lab sees it.

use bevy::prelude::*;

use super::{
    Testbed, Tier,
    readings::{Better, Readings},
};
use crate::pacing::{Challenge, Strategy};
use crate::prelude::*;
use crate::sandbox::{
    Loadout, Player, Sandbox, SandboxPlugin, Scenario, Score, Start, Upgrade, Weapon,
    checkpoint::file, player::loadout::Triggers,
};
use crate::save::Restored;
use crate::settings::file::FileError;
use crate::sim::{Clock, Tick};
use crate::space::TileGrid;

/// The time within which a search must succeed, in seconds.
const SEARCH_LIMIT: f32 = 60.0;

impl Testbed for Sandbox {
    type Scenario = Scenario;

    const SHIPPED: &[(&str, &[u8])] = &[
        Scenario::SHIPPED[0],
        Scenario::SHIPPED[1],
        Scenario::SHIPPED[2],
        Scenario::SHIPPED[3],
        Scenario::SHIPPED[4],
        (
            "gauntlet",
            include_bytes!("../../../assets/scenarios/gauntlet.ron"),
        ),
        (
            "experiments",
            include_bytes!("../../../assets/experiments/sandbox.ron"),
        ),
    ];

    fn read(&self, file: &[u8]) -> Result<Scenario, FileError> {
        Scenario::from_ron(file)
    }

    fn on_map(&self, scenario: &Scenario, map: &TileGrid, seed: u64) -> Result<Scenario> {
        Ok(scenario.clone().on_map(map.clone(), seed)?)
    }

    fn build(&self, scenario: &Scenario, seed: u64) -> Result<App> {
        let mut app = App::new();
        app.add_plugins((DirectorPlugin::xy(), SandboxPlugin));
        if let Some((_, fault)) = scenario
            .types
            .faulty_specialty(&NpcTypes::empty(), app.world().resource())
        {
            return Err(fault.into());
        }
        Start::new(scenario.clone(), seed)
            .played_by(scenario.bot)
            .apply(app.world_mut());
        Ok(app)
    }

    fn save(&self, world: &mut World) -> Result<Snapshot> {
        Ok(file::save(world)?)
    }

    fn load(&self, world: &mut World, snapshot: &Snapshot) -> Result<Restored> {
        file::load(world, snapshot)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        let mut loadout = world.query::<&mut Loadout>().single_mut(world)?;
        if let Some(&weapon) = Weapon::ALL.iter().find(|it| it.name() == variant) {
            (loadout.weapon, loadout.level) = (weapon, tier.grants());
        } else if let Some(&upgrade) = Upgrade::ALL.iter().find(|it| it.name() == variant) {
            loadout.grant(upgrade, tier.grants());
        } else {
            let weapons = Weapon::ALL.iter().map(|it| it.name());
            let known: Vec<_> = weapons
                .chain(Upgrade::ALL.iter().map(|it| it.name()))
                .collect();
            return Err(format!("the variants are {}", known.join(", ")).into());
        }
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        use Better::{Higher, Lower};
        let mut players = world.query_filtered::<&Vitals, With<Player>>();
        let health = players.iter(world).next().map(|it| it.health);
        let (score, triggers) = (world.resource::<Score>(), world.resource::<Triggers>());
        let (beats, now) = (score.beats, world.resource::<Clock>().since(Tick(0)));
        let readings = Readings::default()
            .total("kills", Higher, score.kills)
            .total("deaths", Lower, score.deaths)
            .total("damage_dealt", Higher, score.damage_dealt)
            .total("damage_taken", Lower, score.damage_taken)
            .total("spawned", Lower, score.spawned)
            .total("takedowns", Higher, score.takedowns)
            .total("shots", Higher, score.shots)
            .total("hits", Higher, score.hits)
            .total("blocked", Lower, score.blocked)
            .total("goals", Higher, score.goals)
            .level("health", Higher, health)
            .level("won_at", Lower, score.won_at)
            .level("spotted_at", Higher, score.spotted_at)
            .level("longest_uncovered", Higher, Some(score.longest_uncovered))
            .total("uncovered", Higher, score.uncovered)
            .level(
                "time_unfound",
                Higher,
                Some(score.spotted_at.unwrap_or(now)),
            )
            .level("most_nearby", Lower, Some(score.most_nearby))
            .total("peaks", Higher, beats.peaks)
            .total("forced_peaks", Lower, beats.forced_peaks)
            .level("peak_intensity", Higher, Some(beats.peak_intensity))
            .level("lull_intensity", Lower, Some(beats.lull_intensity))
            .level("shortest_lull", Higher, beats.shortest_lull)
            .level(
                "read_as_camping",
                Lower,
                Some(beats.strategy == Strategy::Camping),
            )
            .level(
                "read_as_kiting",
                Lower,
                Some(beats.strategy == Strategy::Kiting),
            )
            .level("lean", Higher, Some(world.resource::<Challenge>().lean));
        let readings = stealth(readings, score, now);
        triggers
            .0
            .iter()
            .fold(readings, |readings, (&name, &count)| {
                readings.triggers(name, count)
            })
    }
}

/// Adds the metrics that are decided at some moment of a run.
pub(crate) fn stealth(readings: Readings, score: &Score, now: f32) -> Readings {
    let won_unseen = score
        .won_at
        .is_some_and(|won| score.spotted_at.is_none_or(|seen| seen > won));
    let found = |hid: f32| {
        score
            .found_at
            .is_some_and(|found| found - hid <= SEARCH_LIMIT)
    };
    let is_search_over = score
        .hid_at
        .is_some_and(|hid| score.found_at.is_some() || now - hid > SEARCH_LIMIT);
    let metrics = [
        (
            "won_unseen",
            Better::Higher,
            Some(won_unseen),
            score.won_at.or(score.spotted_at).is_some(),
        ),
        (
            "hid",
            Better::Higher,
            Some(score.hid_at.is_some()),
            score.hid_at.is_some(),
        ),
        (
            "found",
            Better::Lower,
            score.hid_at.map(found),
            is_search_over,
        ),
    ];
    metrics.into_iter().fold(
        readings,
        |readings, (name, better, value, is_settled)| match value.filter(|_| is_settled) {
            Some(value) => readings.settled(name, better, value),
            None => readings.level(name, better, value),
        },
    )
}
