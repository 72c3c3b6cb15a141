//! Stalled wave detection: finds a wave that cannot end.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::{AlarmWriter, Symptom, Trackers};
use crate::actor::{Condition, Vitals, WaveNumber};
use crate::sim::Tick;
use crate::spawning::{SpawnTicket, Spawner, Wait};

/// Seconds between checks.
const INTERVAL: f32 = 1.0;

#[derive(Default)]
pub(crate) struct Tracker(BTreeMap<WaveNumber, Stall>);

struct Stall {
    since: Tick,
    /// How many of the wave's NPCs were standing at the last check.
    standing: usize,
    is_reported: bool,
}

type Spawned<'a> = (&'a SpawnTicket, &'a Vitals, &'a Condition);

/// What keeps a wave from ending, other than NPCs that are yet to be fought.
fn stall_cause(
    wave: WaveNumber,
    standing: usize,
    spawner: &Spawner,
    npcs: &Query<Spawned>,
) -> Option<String> {
    let jobs = spawner.jobs.iter().filter(|job| job.terms.wave == wave);
    let waits = jobs.filter_map(|job| job.wait);
    let mut lasting = waits.filter(|wait| match wait {
        Wait::Lull | Wait::NoPlayer | Wait::Queued => false,
        Wait::Cap | Wait::ClassLimit => standing == 0,
        _ => true,
    });
    if let Some(wait) = lasting.next() {
        return Some(format!("some of it cannot appear, because {wait}"));
    }
    let members = || spawner.living.iter().filter(|(_, npc)| npc.wave == wave);
    if members().any(|(_, npc)| npc.reclaimed) {
        return Some("the game has not answered `Reclaim` for one of it that is far off or has no way to a player".to_owned());
    }
    let enabled = BTreeSet::from_iter(npcs.iter().map(|(ticket, ..)| ticket));
    if members().any(|(ticket, _)| !enabled.contains(ticket)) {
        return Some(
            "one of it is disabled with health left; to pool it, set its `Condition`".to_owned(),
        );
    }
    let stands_without_health = |(ticket, vitals, condition): Spawned| {
        let is_member = || spawner.living.get(ticket).map(|npc| npc.wave) == Some(wave);
        vitals.health <= 0.0 && condition.is_standing() && is_member()
    };
    npcs.iter().any(stands_without_health).then(|| {
        "one of it has no health left, and the game has not set its `Condition`".to_owned()
    })
}

pub(crate) fn watch(
    spawner: Res<Spawner>,
    npcs: Query<Spawned>,
    mut trackers: ResMut<Trackers>,
    mut alarms: AlarmWriter,
) {
    let (clock, patience) = (*alarms.clock, alarms.watchdog.patience * 3.0);
    if !clock.begins_period(INTERVAL) {
        return;
    }
    let before = std::mem::take(&mut trackers.waves.0);
    for &wave in spawner.open.keys() {
        let living = spawner.living.values();
        let standing = living.filter(|npc| npc.wave == wave).count();
        let Some(cause) = stall_cause(wave, standing, &spawner, &npcs) else {
            continue;
        };
        // A new arrival is progress, and restarts the timer.
        let old = before.get(&wave).filter(|old| old.standing >= standing);
        let since = old.map_or(clock.tick(), |old| old.since);
        let is_reported = clock.since(since) >= patience;
        if is_reported && !old.is_some_and(|old| old.is_reported) {
            let cause = format!("wave {}: {cause}", wave.0);
            alarms.raise(Symptom::EndlessWave, None, cause);
        }
        trackers.waves.0.insert(
            wave,
            Stall {
                since,
                standing,
                is_reported,
            },
        );
    }
}
