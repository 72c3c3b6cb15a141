//! Pausing, stepping one tick and changing speed.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
use bevy_egui::egui::{Slider, SliderClamping, Ui};

use super::time_of;
use crate::sim::{Clock, DirectorSystems, Tick};

/// The last tick that may run while time is paused. It holds a tick that is in `Update`, which a
/// pause does not stop.
#[derive(Resource, Default)]
struct Until(Option<Tick>);

pub(crate) fn install(app: &mut App, tick: InternedScheduleLabel) {
    let release =
        |mut until: ResMut<Until>, time: Option<Res<Time<Virtual>>>, clock: Res<Clock>| {
            let is_paused = time.is_some_and(|it| it.is_paused());
            // A restart or a load can turn the clock back.
            let kept = |last| {
                if last > clock.next().tick() {
                    clock.tick()
                } else {
                    last
                }
            };
            until.0 = until.0.filter(|_| is_paused).map(kept);
        };
    let is_free =
        |until: Res<Until>, clock: Res<Clock>| until.0.is_none_or(|last| clock.tick() < last);
    app.init_resource::<Until>()
        .add_systems(First, release)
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
        if ui
            .button("Step")
            .on_hover_text("Pauses, and runs one tick.")
            .clicked()
        {
            until = Some(clock.next().tick());
        }
        let mut speed = time.relative_speed();
        let slider = Slider::new(&mut speed, 0.1..=8.0)
            .logarithmic(true)
            .suffix(" ×");
        if ui
            .add(slider.clamping(SliderClamping::Edits))
            .on_hover_text("The speed of the game.")
            .changed()
            && speed.is_finite()
        {
            time.set_relative_speed(speed);
        }
        ui.monospace(time_of(clock.since(Tick(0))))
            .on_hover_text(format!("Tick {}", clock.tick().0));
    });
    if let Some(last) = until {
        time.pause();
        world.insert_resource(Until(until));
        if let Some(mut fixed) = world
            .get_resource_mut::<Time<Fixed>>()
            .filter(|_| last > clock.tick())
        {
            let timestep = fixed.timestep();
            fixed.accumulate_overstep(timestep);
        }
    }
}
