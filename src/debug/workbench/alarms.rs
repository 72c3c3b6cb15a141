//! The watchdog's alarms, as the Watch and Why panels list them.

use bevy::color::palettes::tailwind::RED_400;
use bevy::prelude::*;
use bevy_egui::egui::Ui;

use super::{color32, format_time, tree::name};
use crate::sim::{Clock, StableId};
use crate::watchdog::{Alarm, Watchdog};

/// The maximum number of alarms listed.
const MOST_LISTED: usize = 8;

/// The latest alarms. A click on an NPC's name selects it.
pub(crate) fn all(ui: &mut Ui, world: &World, selected: &mut Option<StableId>) {
    let watchdog = world.resource::<Watchdog>();
    if watchdog.count() == 0 {
        ui.weak("No idle NPC, repeated order or endless wave.");
    }
    for alarm in watchdog.alarms().rev().take(MOST_LISTED) {
        ui.horizontal_wrapped(|ui| {
            let link = alarm.npc.map(|npc| ui.link(name(world, npc)));
            if link.is_some_and(|link| link.clicked()) {
                *selected = alarm.npc;
            }
            describe(ui, world, alarm);
        });
    }
}

/// The latest alarm about one NPC.
pub(crate) fn of(ui: &mut Ui, world: &World, npc: StableId) {
    let mut alarms = world.resource::<Watchdog>().alarms();
    if let Some(alarm) = alarms.rfind(|alarm| alarm.npc == Some(npc)) {
        describe(ui, world, alarm);
    }
}

fn describe(ui: &mut Ui, world: &World, alarm: &Alarm) {
    let time = format_time(alarm.tick.0 as f32 * world.resource::<Clock>().tick_length);
    let text = format!("at {time} {}: {}.", alarm.symptom, alarm.cause);
    ui.colored_label(color32(RED_400), text);
}
