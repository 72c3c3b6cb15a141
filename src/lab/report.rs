//! Results as one HTML page that needs no other file.

mod charts;

use bevy::math::Vec2;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use plotters::style::RGBColor;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Results,
    experiments::results::{Curve, Figure},
    output::cell,
    play::history::{History, Role},
};

const FLOW: &str = "flow, in metres";

/// The results of any number of experiments, as tables and charts.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(super) sections: Vec<Results<Value>>,
}

impl Report {
    /// Adds an experiment's results.
    pub fn with<R: Serialize>(mut self, results: &Results<R>) -> Self {
        self.sections.push(Results {
            rows: results.rows.iter().map(|row| json!(row)).collect(),
            failures: results.failures,
            interrupted: results.interrupted,
            experiment: results.experiment,
            figures: results.figures.clone(),
        });
        self
    }

    /// Renders the page. It has no scripts or external resources, and names from files are HTML-escaped.
    pub fn to_html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { "Lab report" }
                    style { (PreEscaped(include_str!("report/style.css"))) }
                }
                body {
                    h1 { "Lab report" }
                    nav {
                        @for results in &self.sections {
                            a href={ "#" (results.experiment) } { (results.experiment) " " (outcome(results)) }
                        }
                    }
                    @for results in &self.sections { (section(results)) }
                }
            }
        };
        page.into_string()
    }
}

fn outcome(results: &Results<Value>) -> Markup {
    html! {
        @if results.failures > 0 {
            span.bad { (results.failures) " of " (results.rows.len()) " failed" }
        } @else if !results.interrupted {
            span.good { "passed" }
        }
        @if results.interrupted { " " span.bad { "interrupted" } }
    }
}

fn section(results: &Results<Value>) -> Markup {
    let rows = || results.rows.iter().filter_map(Value::as_object);
    let class = |column: &str, value: &Value| match (column, value.as_str()) {
        ("verdict", Some("PROVEN")) => "good",
        ("verdict", _) | ("shape" | "metric", Some("ERROR")) => "bad",
        (_, None) => "number",
        _ => "",
    };
    let is_run = |figure: &&Figure| matches!(figure, Figure::Runs { .. });
    let (runs, others): (Vec<_>, Vec<_>) = results.figures.iter().partition(is_run);
    html! {
        section id=(results.experiment) {
            h2 { (results.experiment) " " (outcome(results)) }
            div.scroll { table {
                tr { @for name in rows().take(1).flat_map(|row| row.keys()) { th { (name.replace('_', " ")) } } }
                @for row in rows() {
                    tr { @for (name, value) in row { td class=(class(name, value)) { (cell(value)) } } }
                }
            } }
            div.figures { @for chart in others { (figure(chart)) } }
            @for (index, chart) in runs.iter().enumerate() {
                @if let Figure::Runs { title, .. } = chart {
                    details open[index == 0] {
                        summary { "One run of " (title) }
                        div.figures { (figure(chart)) }
                    }
                }
            }
        }
    }
}

fn figure(figure: &Figure) -> Markup {
    match figure {
        Figure::Effects { effects, .. } if effects.is_empty() => html! {},
        Figure::Effects { title, effects } => framed(title, charts::effects(effects), &[]),
        Figure::Curves {
            title,
            axes,
            curves,
        } => lines(title, *axes, curves),
        Figure::Runs { histories, .. } => {
            let curves = |points: fn(&History) -> &[Vec2]| {
                Vec::from_iter(histories.iter().map(|run| Curve {
                    name: run.name.clone(),
                    points: Vec::from_iter(points(run).iter().map(|point| point.as_dvec2().into())),
                }))
            };
            let travelling = Vec::from_iter(
                histories
                    .iter()
                    .filter(|run| !run.intensity_by_flow.is_empty()),
            );
            html! {
                (lines("Intensity over time", ["seconds", "intensity"], &curves(|run| &run.intensity)))
                @if !travelling.is_empty() {
                    (lines("Intensity along the route", [FLOW, "intensity"], &curves(|run| &run.intensity_by_flow)))
                }
                @for run in travelling {
                    (lines(&format!("Spawns along the route: {}", run.name), [FLOW, "spawns up to there"], &spawns_by_flow(run)))
                }
                @for run in histories {
                    (framed(&format!("Spawns and deaths: {}", run.name), charts::map(run), &charts::MARKS))
                }
            }
        }
    }
}

/// For each role, how many have spawned at up to each flow.
fn spawns_by_flow(run: &History) -> [Curve; 4] {
    let mut spawns = run.spawns_by_flow.clone();
    spawns.sort_by_key(|(flow, _)| flow.to_bits());
    Role::ALL.map(|(role, name)| {
        let own = spawns
            .iter()
            .filter(|(_, other)| *other == role)
            .zip(1_u32..);
        let points = own
            .map(|(&(flow, _), count)| (flow.into(), count.into()))
            .collect();
        Curve {
            name: name.to_owned(),
            points,
        }
    })
}

fn lines(title: &str, axes: [&str; 2], curves: &[Curve]) -> Markup {
    let names: Vec<_> = curves.iter().map(|curve| curve.name.as_str()).collect();
    framed(title, charts::curves(axes, curves), &names)
}

/// A chart with its title, and a legend whose names take the charts' colours in turn.
fn framed(title: &str, svg: charts::SvgResult, legend: &[&str]) -> Markup {
    html! {
        figure {
            figcaption { (title) }
            @match svg {
                Ok(svg) => (PreEscaped(svg)),
                Err(fault) => p.bad { "The chart cannot be drawn: " (fault) },
            }
            div.legend {
                @for (name, RGBColor(red, green, blue)) in legend.iter().zip(charts::COLOURS.iter().cycle()) {
                    span { i style=(format!("background: rgb({red}, {green}, {blue})")) {} (name) }
                }
            }
        }
    }
}
