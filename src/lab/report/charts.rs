//! The report's charts, as SVG.

use std::{error::Error, ops::Range};

use bevy::math::Vec2;
use plotters::{
    coord::{Shift, types::RangedCoordf64},
    prelude::*,
};

use crate::lab::{
    experiments::results::{Curve, Effect},
    play::history::History,
};

/// A chart's SVG.
pub(crate) type SvgResult = Result<String, Box<dyn Error>>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// From Okabe and Ito's palette, which the colour-blind can tell apart.
pub(crate) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// What the first colours mean on a map.
pub(crate) const MARKS: [&str; 3] = ["NPC appeared", "NPC fell", "player fell"];
const WIDTH: u32 = 440;
const FONT: (&str, u32) = ("sans-serif", 15);
/// Axis ranges are clamped to this, because tick marks cannot be computed if an axis's length overflows.
const LIMIT: f64 = 1e15;

fn svg(
    height: u32,
    draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Result<(), Box<dyn Error>>,
) -> SvgResult {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
    draw(&area)?;
    area.present()?;
    drop(area);
    Ok(text)
}

/// A range that holds zero and every value, with a margin.
fn axis_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((0.0, 0.0), |(low, high), value| {
        (value.min(low), value.max(high))
    });
    let (low, high) = (low.max(-LIMIT), high.min(LIMIT));
    let span = high - low;
    let margin = if span > 1e-9 { span * 0.05 } else { 1.0 };
    let start = if low < 0.0 { low - margin } else { 0.0 };
    start..high + margin
}

fn number(value: &f64) -> String {
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

fn framed<'a, 'b>(
    area: &'a DrawingArea<SVGBackend<'b>, Shift>,
    (x, y): (Range<f64>, Range<f64>),
    [across, up]: [&str; 2],
) -> Result<Chart<'a, 'b>, Box<dyn Error>> {
    let mut chart = ChartBuilder::on(area)
        .margin(10)
        .x_label_area_size(36)
        .y_label_area_size(if up.is_empty() { 0 } else { 52 })
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .x_labels(6)
        .y_labels(if up.is_empty() { 0 } else { 6 })
        .x_label_formatter(&number)
        .y_label_formatter(&number)
        .label_style(FONT)
        .x_desc(across)
        .y_desc(up)
        .draw()?;
    Ok(chart)
}

pub(crate) fn curves(axes: [&str; 2], curves: &[Curve]) -> SvgResult {
    /// A curve of no more points than this has each one marked.
    const MAX_MARKED_POINTS: usize = 12;
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let across = axis_range(points().map(|&(x, _)| x));
    let up = axis_range(points().map(|&(_, y)| y));
    svg(260, |area| {
        let mut chart = framed(area, (across, up), axes)?;
        for (curve, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
            let line = LineSeries::new(curve.points.clone(), colour.filled().stroke_width(2));
            chart.draw_series(line.point_size(if curve.points.len() <= MAX_MARKED_POINTS {
                3
            } else {
                0
            }))?;
        }
        Ok(())
    })
}

pub(crate) fn effects(effects: &[Effect]) -> SvgResult {
    let ends = |effect: &Effect| [effect.span.0, effect.span.1, effect.target.unwrap_or(0.0)];
    let ends = effects.iter().flat_map(ends);
    let (across, rows) = (axis_range(ends), effects.len() as f64);
    svg(66 + 38 * effects.len() as u32, |area| {
        let mut chart = framed(area, (across.clone(), 0.0..rows), ["", ""])?;
        chart.draw_series([PathElement::new([(0.0, 0.0), (0.0, rows)], BLACK.mix(0.5))])?;
        for (row, effect) in effects.iter().enumerate() {
            let y = rows - row as f64 - 0.7;
            let span = [(effect.span.0, y), (effect.span.1, y)];
            chart.draw_series([PathElement::new(span, COLOURS[0].stroke_width(3))])?;
            chart.draw_series([Circle::new((effect.value, y), 5, COLOURS[0].filled())])?;
            let bar =
                |x| PathElement::new([(x, y - 0.2), (x, y + 0.2)], COLOURS[1].stroke_width(3));
            chart.draw_series(effect.target.map(bar))?;
            let label = Text::new(effect.name.clone(), (6, -22), FONT);
            chart.draw_series([EmptyElement::at((across.start, y)) + label])?;
        }
        Ok(())
    })
}

pub(crate) fn map(run: &History) -> SvgResult {
    /// The aspect ratio of the plot area, used to give both axes the same scale.
    const ASPECT: f32 = 368.0 / 284.0;
    let marks = [&run.spawns, &run.deaths, &run.player_deaths];
    let all = marks.into_iter().chain(&run.walls).flatten();
    let all = all.copied().filter(|at| at.is_finite());
    let low = all.clone().reduce(Vec2::min).unwrap_or_default() - 1.0;
    let high = all.reduce(Vec2::max).unwrap_or_default() + 1.0;
    let half = (high - low) / 2.0;
    let half = half.max(Vec2::new(half.y * ASPECT, half.x / ASPECT));
    let [low, high] = [-half, half].map(|offset| (low.midpoint(high) + offset).as_dvec2());
    let spot = |at: &Vec2| (f64::from(at.x), f64::from(at.y));
    svg(340, |area| {
        let mut chart = framed(area, (low.x..high.x, low.y..high.y), ["metres", "metres"])?;
        let wall = |outline: &Vec<Vec2>| {
            Polygon::new(
                outline.iter().map(spot).collect::<Vec<_>>(),
                BLACK.mix(0.25),
            )
        };
        chart.draw_series(run.walls.iter().map(wall))?;
        for ((marks, colour), size) in marks.into_iter().zip(COLOURS).zip([3, 3, 6]) {
            let dot = |at| Circle::new(spot(at), size, colour.mix(0.7).filled());
            chart.draw_series(marks.iter().map(dot))?;
        }
        Ok(())
    })
}
