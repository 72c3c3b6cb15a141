//! The sandbox's `Testbed` implementation: its variants and metrics.

use bevy::prelude::*;

use super::{
    Testbed, Tier,
    readings::{Better, Readings},
};
use crate::pacing::{Challenge, Flow, Strategy};
use crate::prelude::*;
use crate::sandbox::{
    Loadout, Player, Sandbox, SandboxPlugin, Scenario, Score, Start, Teammate, Upgrade, Weapon,
    checkpoint::file,
    player::loadout::{TriggerCounts, variant_names},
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
        Scenario::SHIPPED[5],
        Scenario::SHIPPED[6],
        (
            "gauntlet",
            include_bytes!("../../../assets/scenarios/gauntlet.ron"),
        ),
        (
            "experiments",
            include_bytes!("../../../assets/experiments/sandbox.ron"),
        ),
        ("wish", include_bytes!("../../../assets/wishes/spoilt.ron")),
        (
            "course",
            include_bytes!("../../../assets/policies/course.ron"),
        ),
        ("hunts", include_bytes!("../../../assets/hunts/sandbox.ron")),
        (
            "rooms.map",
            include_bytes!("../../../assets/levels/rooms.map"),
        ),
        (
            "caves.map",
            include_bytes!("../../../assets/levels/caves.map"),
        ),
        (
            "ruins.map",
            include_bytes!("../../../assets/levels/ruins.map"),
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
        let (types, none) = (&scenario.types, NpcTypes::empty());
        if let Some((_, fault)) = types.faulty_specialty(&none, app.world().resource()) {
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
        let weapon = Weapon::ALL.iter().find(|weapon| weapon.name() == variant);
        let upgrade = Upgrade::ALL.iter().find(|kind| kind.name() == variant);
        for mut loadout in world.query::<&mut Loadout>().iter_mut(world) {
            if let Some(&weapon) = weapon {
                (loadout.weapon, loadout.level) = (weapon, tier.grants());
            } else if let Some(&upgrade) = upgrade {
                loadout.grant(upgrade, tier.grants());
            } else {
                let known = Vec::from_iter(variant_names()).join(", ");
                return Err(format!("the variants are {known}").into());
            }
        }
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        use Better::{Higher, Lower};
        let mut players = world.query_filtered::<&Vitals, (With<Player>, Without<Teammate>)>();
        let health = players.iter(world).next().map(|vitals| vitals.health);
        let (score, triggers) = (world.resource::<Score>(), world.resource::<TriggerCounts>());
        let (beats, now) = (score.beats, world.resource::<Clock>().since(Tick(0)));
        let time_unfound = score.spotted_at.unwrap_or(now);
        let is_read_as = |strategy| Some(beats.strategy == strategy);
        let readings = Readings::default()
            .total("kills", Higher, score.kills)
            .total("deaths", Lower, score.deaths)
            .total("damage_dealt", Higher, score.damage_dealt)
            .total("damage_taken", Lower, score.damage_taken)
            .total("spawned", Lower, score.spawned)
            .total("healed", Higher, score.healed)
            .level("flow", Higher, Some(world.resource::<Flow>().furthest()))
            .total("takedowns", Higher, score.takedowns)
            .total("shots", Higher, score.shots)
            .total("hits", Higher, score.hits)
            .total("blocked", Lower, score.blocked)
            .total("goals", Higher, score.goals)
            .total("score", Higher, score.of_defenders())
            .level("health", Higher, health)
            .level("won_at", Lower, score.won_at)
            .level("spotted_at", Higher, score.spotted_at)
            .level("longest_uncovered", Higher, Some(score.longest_uncovered))
            .total("uncovered", Higher, score.uncovered)
            .level("time_unfound", Higher, Some(time_unfound))
            .level("most_nearby", Lower, Some(score.most_nearby))
            .total("peaks", Higher, beats.peaks)
            .total("forced_peaks", Lower, beats.forced_peaks)
            .level("peak_intensity", Higher, Some(beats.peak_intensity))
            .level("lull_intensity", Lower, Some(beats.lull_intensity))
            .level("shortest_lull", Higher, beats.shortest_lull)
            .level("read_as_camping", Lower, is_read_as(Strategy::Camping))
            .level("read_as_kiting", Lower, is_read_as(Strategy::Kiting))
            .level("lean", Higher, Some(world.resource::<Challenge>().lean));
        let mut readings = with_stealth_metrics(readings, score, now);
        for (&name, &count) in &triggers.0 {
            readings = readings.triggers(name, count);
        }
        readings
    }
}

/// Adds the stealth metrics, each marked as settled once its outcome is known.
fn with_stealth_metrics(mut readings: Readings, score: &Score, now: f32) -> Readings {
    use Better::{Higher, Lower};
    let (won_at, spotted_at) = (score.won_at, score.spotted_at);
    let (hid_at, found_at) = (score.hid_at, score.found_at);
    let won_unseen = won_at.is_some_and(|won| spotted_at.is_none_or(|seen| seen > won));
    let is_decided = won_at.or(spotted_at).is_some();
    let found = |hid: f32| found_at.is_some_and(|found| found - hid <= SEARCH_LIMIT);
    let is_search_over = hid_at.is_some_and(|hid| found_at.is_some() || now - hid > SEARCH_LIMIT);
    for (name, better, value, is_settled) in [
        ("won_unseen", Higher, Some(won_unseen), is_decided),
        (
            "noticed",
            Lower,
            Some(spotted_at.is_some() && !won_unseen),
            is_decided,
        ),
        ("hid", Higher, Some(hid_at.is_some()), hid_at.is_some()),
        ("found", Lower, hid_at.map(found), is_search_over),
    ] {
        readings = match value.filter(|_| is_settled) {
            Some(value) => readings.settled(name, better, value),
            None => readings.level(name, better, value),
        };
    }
    readings
}
