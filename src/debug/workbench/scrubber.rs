//! The scrubber of the Look back panel.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_egui::egui::{Button, Color32, Slider, SliderClamping, Ui};
use egui_plot::VLine;

use super::{
    format_time,
    moment::Moment,
    timeline::{MOST_BYTES, Timeline},
    watch::INTENSITY,
};

/// Draws the scrubber, and returns the selected past moment, or `None` for the present.
pub(crate) fn show(ui: &mut Ui, world: &mut World) -> Option<Arc<Moment>> {
    let mut timeline = world.resource_mut::<Timeline>();
    timeline.is_scrubber_shown = true;
    let (moments, history) = (&timeline.moments, timeline.history());
    let Some((first, last)) = moments.first().zip(moments.last()) else {
        ui.weak("Nothing has happened yet.");
        return None;
    };
    let mut scrubbed_to = timeline.scrubbed_to.clone();
    let mut seconds = scrubbed_to.as_ref().unwrap_or(last).seconds();
    history.plot(ui, INTENSITY, 1.0, |plot| {
        history.phases(plot);
        plot.vline(VLine::new("", seconds).color(Color32::WHITE));
    });
    let before = |seconds: f32| moments.partition_point(|moment| moment.seconds() < seconds);
    ui.scope(|ui| {
        // Leave room for the floating scroll bar, which would otherwise capture the drag.
        ui.spacing_mut().slider_width = ui.available_width() - ui.spacing().scroll.bar_width;
        let slider = Slider::new(&mut seconds, first.seconds()..=last.seconds())
            .show_value(false)
            .smart_aim(false);
        if ui.add(slider.clamping(SliderClamping::Edits)).changed() {
            scrubbed_to = moments.get(before(seconds)).cloned();
        }
    });
    ui.horizontal(|ui| {
        if ui.button("Earlier").clicked() {
            scrubbed_to = moments.get(before(seconds).saturating_sub(1)).cloned();
        }
        let later = ui.add_enabled(scrubbed_to.is_some(), Button::new("Later"));
        if later.clicked() {
            scrubbed_to = moments
                .iter()
                .find(|moment| moment.seconds() > seconds)
                .cloned();
        }
        let now = ui.add_enabled(scrubbed_to.is_some(), Button::new("Now"));
        if now.clicked() {
            scrubbed_to = None;
        }
        if let Some(moment) = &scrubbed_to {
            ui.strong(format!("As it was at {}", format_time(moment.seconds())));
        }
    });
    let megabytes = timeline.bytes() as f32 / (1 << 20) as f32;
    let (count, most) = (moments.len(), MOST_BYTES >> 20);
    ui.weak(format!("{count} moments in {megabytes:.1} of {most} MiB"));
    ui.separator();
    timeline.scrubbed_to.clone_from(&scrubbed_to);
    scrubbed_to
}
