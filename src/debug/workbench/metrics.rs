//! Samples of pacing and spawning metrics, and time plots of them.

use bevy::color::palettes::tailwind::{AMBER_400, BLUE_400, GREEN_400, RED_500, SLATE_100};
use bevy::prelude::*;
use bevy_egui::egui::{Color32, Stroke, Ui};
use egui_plot::{Corner, Legend, Line, Plot, PlotUi, Polygon};

use super::{color32, format_time};
use crate::actor::ActorIndex;
use crate::pacing::{Heat, Intensity, Mood, Phase, Pressure, Rhythm};
use crate::settings::Live;
use crate::sim::{Clock, Tick};
use crate::spawning::{Spawner, SpawningTuning};

/// The fewest seconds that a plot spans.
const SHORTEST_SPAN: f64 = 20.0;

pub(crate) struct Metrics {
    pub seconds: f64,
    pub pressure: Pressure,
    pub heat: f32,
    pub intensity: f32,
    pub rhythm: Rhythm,
    pub mood: Mood,
    pub savings: f32,
    pub spent: f32,
    pub enemies: u32,
    pub coming: u32,
    pub cap: u32,
}

impl Metrics {
    pub fn read(world: &World) -> Self {
        let spawner = world.resource::<Spawner>();
        let actors = world.resource::<ActorIndex>();
        let (savings, spent) = spawner.budget();
        Self {
            seconds: world.resource::<Clock>().since(Tick(0)).into(),
            pressure: *world.resource(),
            heat: world.resource::<Heat>().get(),
            intensity: world.resource::<Intensity>().highest(),
            rhythm: *world.resource(),
            mood: *world.resource(),
            savings,
            spent,
            enemies: (actors.all().iter())
                .filter(|actor| actors.is_enemy(actor, world.resource()))
                .count() as u32,
            coming: spawner.telegraphs().count() as u32,
            cap: world.resource::<Live<SpawningTuning>>().cap,
        }
    }
}

/// A plot line's name, and the function that reads its value from a sample.
pub(crate) type Series = (&'static str, fn(&Metrics) -> f32);

/// Metric samples, oldest first.
#[derive(Clone, Copy)]
pub(crate) struct History<'a>(pub &'a [Metrics]);

impl History<'_> {
    pub fn span(self) -> [f64; 2] {
        let [first, last] =
            [self.0.first(), self.0.last()].map(|end| end.map_or(0.0, |end| end.seconds));
        [first, last.max(first + SHORTEST_SPAN)]
    }

    /// Plots `series` on top of what `behind` draws. The Y axis covers at least zero to `top`.
    pub fn plot(self, ui: &mut Ui, series: &[Series], top: f64, behind: impl FnOnce(&mut PlotUi)) {
        let [first, last] = self.span();
        let legend = Legend::default()
            .position(Corner::LeftTop)
            .background_alpha(0.6)
            .follow_insertion_order(true)
            .text_style(bevy_egui::egui::TextStyle::Small);
        Plot::new(series.first().map(|&(name, _)| name))
            .height((34.0 + 19.0 * series.len() as f32).max(90.0))
            .include_x(first)
            .include_x(last)
            .include_y(0.0)
            .include_y(top)
            .y_axis_min_width(28.0)
            .x_axis_formatter(|mark, _| {
                format_time(mark.value as f32)
                    .trim_end_matches(".0")
                    .to_owned()
            })
            .allow_scroll(false)
            .allow_zoom(false)
            .allow_drag(false)
            .allow_boxed_zoom(false)
            .legend(legend)
            .show(ui, |plot| {
                behind(plot);
                for (index, &(name, read)) in series.iter().enumerate() {
                    let points = Vec::from_iter(
                        self.0
                            .iter()
                            .map(|sample| [sample.seconds, read(sample).into()]),
                    );
                    let hue = Hsla::sequential_dispersed(index as u32).with_lightness(0.65);
                    let color = if index == 0 { SLATE_100 } else { hue.into() };
                    plot.line(Line::new(name, points).color(color32(color)));
                }
            });
    }

    /// Shades each phase of the rhythm.
    pub fn phases(self, plot: &mut PlotUi) {
        for run in self.0.chunk_by(|a, b| a.rhythm.phase() == b.rhythm.phase()) {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let span = [first.seconds, last.seconds + f64::from(INTERVAL)];
            shade(plot, span, [0.0, 1.0], phase_color(first.rhythm.phase()));
        }
    }
}

pub(crate) fn phase_color(phase: Phase) -> Srgba {
    match phase {
        Phase::BuildUp => AMBER_400,
        Phase::Peak => RED_500,
        Phase::Fade => BLUE_400,
        Phase::Relax => GREEN_400,
    }
}

pub(crate) fn shade(
    plot: &mut PlotUi,
    [left, right]: [f64; 2],
    [low, high]: [f64; 2],
    color: Srgba,
) {
    let corners = vec![[left, low], [right, low], [right, high], [left, high]];
    let band = Polygon::new("", corners).stroke(Stroke::new(0.0, Color32::TRANSPARENT));
    let fill = color32(color.with_alpha(0.16));
    plot.polygon(band.fill_color(fill).allow_hover(false));
}

/// Seconds between moments.
pub(crate) const INTERVAL: f32 = 0.25;
