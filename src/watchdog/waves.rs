//! Finding a wave that cannot end.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use super::{AlarmWriter, Symptom, Trackers};
use crate::actor::{Condition, Vitals, WaveNumber};
use crate::sim::Tick;
use crate::spawning::{SpawnTicket, Spawner, Wait};

/// Seconds between looks.
const INTERVAL: f32 = 1.0;

/// For each wave that is held up: since when, how many of it stood then, and whether that has been reported.
#[derive(Default)]
pub(crate) struct Tracker(BTreeMap<WaveNumber, (Tick, usize, bool)>);

type Spawned<'a> = (&'a SpawnTicket, &'a Vitals, &'a Condition);

/// What keeps a wave from ending, other than NPCs that are yet to be fought.
fn hindrance(
    wave: WaveNumber,
    standing: usize,
    spawner: &Spawner,
    npcs: &Query<Spawned>,
) -> Option<String> {
    let waits = spawner
        .jobs
        .iter()
        .filter(|job| job.terms.wave == wave)
        .filter_map(|job| job.wait);
    let mut lasting = waits.filter(|wait| match wait {
        Wait::Lull | Wait::NoPlayer | Wait::Queued => false,
        Wait::Cap | Wait::ClassLimit => standing == 0,
        _ => true,
    });
    if let Some(wait) = lasting.next() {
        return Some(format!("some of it cannot appear, because {wait}"));
    }
    if spawner
        .living
        .values()
        .any(|npc| npc.wave == wave && npc.reclaimed)
    {
        return Some("the game has not answered `Reclaim` for one of it that is far off or has no way to a player".to_owned());
    }
    let enabled = BTreeSet::from_iter(npcs.iter().map(|(ticket, ..)| ticket));
    if spawner
        .living
        .iter()
        .any(|(ticket, npc)| npc.wave == wave && !enabled.contains(ticket))
    {
        return Some(
            "one of it is disabled with health left; to pool it, set its `Condition`".to_owned(),
        );
    }
    let is_undead = |(ticket, vitals, condition): Spawned| {
        vitals.health <= 0.0
            && condition.is_standing()
            && spawner
                .living
                .get(ticket)
                .is_some_and(|npc| npc.wave == wave)
    };
    npcs.iter().any(is_undead).then(|| {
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
        let standing = spawner
            .living
            .values()
            .filter(|npc| npc.wave == wave)
            .count();
        let Some(cause) = hindrance(wave, standing, &spawner, &npcs) else {
            continue;
        };
        // One more of it has come, so it is getting somewhere.
        let held = before.get(&wave).filter(|held| held.1 >= standing);
        let (since, was_reported) = held.map_or((clock.tick(), false), |held| (held.0, held.2));
        let is_overdue = clock.since(since) >= patience;
        if is_overdue && !was_reported {
            alarms.raise(
                Symptom::EndlessWave,
                None,
                format!("wave {}: {cause}", wave.0),
            );
        }
        trackers.waves.0.insert(wave, (since, standing, is_overdue));
    }
}
