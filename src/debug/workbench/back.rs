//! The scrubber of the Look back panel.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_egui::egui::{Button, Color32, Slider, SliderClamping, Ui};
use egui_plot::VLine;

use super::{
    moment::Moment,
    time_of,
    timeline::{MOST_BYTES, Timeline},
    watch::INTENSITY,
};

/// Gives the moment that has been scrubbed to, unless that is the present.
pub(crate) fn show(ui: &mut Ui, world: &mut World) -> Option<Arc<Moment>> {
    let mut timeline = world.resource_mut::<Timeline>();
    timeline.is_attended = true;
    let (moments, history) = (&timeline.moments, timeline.history());
    let Some((first, last)) = moments.first().zip(moments.last()) else {
        ui.weak("Nothing has happened yet.");
        return None;
    };
    let mut visited = timeline.visited.clone();
    let mut seconds = visited.as_ref().unwrap_or(last).seconds();
    history.plot(ui, INTENSITY, 1.0, |plot| {
        history.phases(plot);
        plot.vline(VLine::new("", seconds).color(Color32::WHITE));
    });
    let before = |seconds: f32| moments.partition_point(|it| it.seconds() < seconds);
    ui.scope(|ui| {
        // The scroll bar floats over the edge, and would take the drag.
        ui.spacing_mut().slider_width = ui.available_width() - ui.spacing().scroll.bar_width;
        let slider = Slider::new(&mut seconds, first.seconds()..=last.seconds())
            .show_value(false)
            .smart_aim(false);
        if ui.add(slider.clamping(SliderClamping::Edits)).changed() {
            visited = moments.get(before(seconds)).cloned();
        }
    });
    ui.horizontal(|ui| {
        if ui.button("Earlier").clicked() {
            visited = moments.get(before(seconds).saturating_sub(1)).cloned();
        }
        if ui
            .add_enabled(visited.is_some(), Button::new("Later"))
            .clicked()
        {
            visited = moments.iter().find(|it| it.seconds() > seconds).cloned();
        }
        if ui
            .add_enabled(visited.is_some(), Button::new("Now"))
            .clicked()
        {
            visited = None;
        }
        if let Some(moment) = &visited {
            ui.strong(format!("As it was at {}", time_of(moment.seconds())));
        }
    });
    let megabytes = timeline.bytes() as f32 / (1 << 20) as f32;
    ui.weak(format!(
        "{} moments in {megabytes:.1} of {} MiB",
        moments.len(),
        MOST_BYTES >> 20
    ));
    ui.separator();
    timeline.visited.clone_from(&visited);
    visited
}
