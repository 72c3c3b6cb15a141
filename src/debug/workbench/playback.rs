//! Playback controls: pause, single step and speed.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
use bevy_egui::egui::{Slider, SliderClamping, Ui};

use super::format_time;
use crate::sim::{Clock, DirectorSystems, Tick};

/// The last tick that may run while time is paused. It is needed when the AI ticks in `Update`, which
/// keeps running during a pause.
#[derive(Resource, Default)]
struct TickLimit(Option<Tick>);

fn update_tick_limit(
    mut until: ResMut<TickLimit>,
    time: Option<Res<Time<Virtual>>>,
    clock: Res<Clock>,
) {
    if !time.is_some_and(|time| time.is_paused()) {
        until.0 = None;
    } else if until.0.is_some_and(|last| last > clock.next().tick()) {
        // A restart or a load has turned the clock back.
        until.0 = Some(clock.tick());
    }
}

pub(crate) fn install(app: &mut App, tick: InternedScheduleLabel) {
    let is_free =
        |until: Res<TickLimit>, clock: Res<Clock>| until.0.is_none_or(|last| clock.tick() < last);
    app.init_resource::<TickLimit>()
        .add_systems(First, update_tick_limit)
        .configure_sets(tick, DirectorSystems::All.run_if(is_free));
}

pub(crate) fn show(ui: &mut Ui, world: &mut World) {
    let clock = *world.resource::<Clock>();
    let Some(mut time) = world.get_resource_mut::<Time<Virtual>>() else {
        return;
    };
    let mut until = None;
    ui.horizontal(|ui| {
        if time.is_paused() {
            if ui.button("Resume").clicked() {
                time.unpause();
            }
        } else if ui.button("Pause").clicked() {
            until = Some(clock.tick());
        }
        let step = ui.button("Step");
        if step.on_hover_text("Pauses, and runs one tick.").clicked() {
            until = Some(clock.next().tick());
        }
        let mut speed = time.relative_speed();
        let slider = Slider::new(&mut speed, 0.1..=8.0)
            .logarithmic(true)
            .suffix(" ×");
        let slider = ui.add(slider.clamping(SliderClamping::Edits));
        if slider.on_hover_text("The speed of the game.").changed() && speed.is_finite() {
            time.set_relative_speed(speed);
        }
        ui.monospace(format_time(clock.since(Tick(0))))
            .on_hover_text(format!("Tick {}", clock.tick().0));
    });
    if let Some(last) = until {
        time.pause();
        world.insert_resource(TickLimit(until));
        let fixed = world.get_resource_mut::<Time<Fixed>>();
        if let Some(mut fixed) = fixed.filter(|_| last > clock.tick()) {
            let timestep = fixed.timestep();
            fixed.accumulate_overstep(timestep);
        }
    }
}
