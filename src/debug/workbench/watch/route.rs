//! The Watch panel's plot of the route: the players, the band, dormant wanderers and set pieces along it.

use bevy::color::palettes::tailwind::{CYAN_400, GREEN_400, ROSE_400};
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_egui::egui::Ui;
use egui_plot::{Bar, BarChart, Plot, VLine};

use super::{legend, section};
use crate::debug::{
    route::{RouteView, slot_color},
    workbench::{color32, metrics::shade, words},
};
use crate::pacing::Need;
use crate::spawning::{SetPiece, SpawnSource};

/// How many stretches the wanderers are counted in.
const BARS: usize = 40;

pub(super) fn show(ui: &mut Ui, world: &mut World) {
    let mut state = SystemState::<RouteView>::new(world);
    let Ok(view) = state.get(world) else { return };
    let Some(map) = view.flow.map() else { return };
    let now = format!(": {:.0} of {:.0} m", view.flow.furthest(), map.length);
    section(ui, "Route", now, |ui| {
        let (width, dormant) = (map.length.max(1.0) / BARS as f32, view.dormant(map));
        let mut counts = [0.0; BARS];
        for patch in &map.patches {
            counts[((map.flow(patch.distances) / width) as usize).min(BARS - 1)] +=
                f64::from(dormant(patch));
        }
        let top = counts.into_iter().fold(1.0, f64::max);
        let bars = (0_u8..).zip(counts).map(|(bar, count)| {
            Bar::new((f64::from(bar) + 0.5) * f64::from(width), count).width(width.into())
        });
        let band = view.band(map);
        let ends = [band.first(), band.last()]
            .map(|end| end.map_or(0.0, |&index| map.flow(map.patches[index].distances).into()));
        let plot = Plot::new("route")
            .height(90.0)
            .include_x(0.0)
            .include_x(map.length);
        plot.allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .show(ui, |plot| {
                shade(plot, ends, [0.0, top], CYAN_400);
                plot.bar_chart(
                    BarChart::new("dormant wanderers", bars.collect()).color(color32(ROSE_400)),
                );
                for slot in view.spawner.set_pieces() {
                    plot.vline(
                        VLine::new("", slot.share * map.length)
                            .color(color32(slot_color(slot)))
                            .width(2.0),
                    );
                }
                for player in view.flow.players() {
                    plot.vline(VLine::new("", player.flow).color(color32(GREEN_400)));
                }
            });
        let entries = [
            ("players", GREEN_400),
            ("band", CYAN_400),
            ("dormant wanderers", ROSE_400),
        ];
        legend(ui, entries.map(|(name, color)| (name.to_owned(), color)));
        ui.label(format!(
            "{} wanderers are real and {} dormant. The team's need is {:.2}.",
            view.spawner.standing(SpawnSource::Wanderer),
            view.spawner.dormant_wanderers(),
            world.resource::<Need>().get(),
        ));
        for slot in view.spawner.set_pieces() {
            let piece = match &slot.piece {
                SetPiece::Boss(name) | SetPiece::Event(name) => name,
                SetPiece::Nothing => "nothing",
            };
            let text = format!(
                "{:.0} m: {piece}, {}",
                slot.share * map.length,
                words(slot.state)
            );
            ui.colored_label(color32(slot_color(slot).with_alpha(1.0)), text);
        }
    });
}
