//! The fields that may move: their ranges, and the tuning file for each point of the search.

use bevy::prelude::*;
use bevy::reflect::TypeInfo;

use super::wish::{FreeField, Wish};
use crate::config::tuning::Tuning;
use crate::lab::{
    LabError,
    experiments::search::{Point, Range},
    files::{read, refuse},
};
use crate::pacing::{IntensityCurve, Knobs};
use crate::settings::{Bounds, ron::rewrite};

/// The name of the fields that are the points of the tuning's curve.
const CURVE: &str = "curve";

/// How many points that curve has, evenly spaced.
const KNOTS: usize = 9;

/// What moves for a wish that has a curve and names no fields: each with its range, and where the search starts. That is a
/// rhythm with short rests and small batches, which keeps intensity near its aim. How intensity is measured never moves.
const FOR_A_CURVE: [(&str, [f64; 3]); 8] = [
    ("pacing.rhythm.build_up_min", [1.0, 30.0, 2.0]),
    ("pacing.rhythm.fade_to", [0.3, 1.0, 0.95]),
    ("pacing.rhythm.relax_min", [1.0, 45.0, 2.0]),
    ("pacing.rhythm.relax_max", [1.0, 45.0, 2.0]),
    ("spawning.budget.ramp", [10.0, 600.0, 200.0]),
    ("spawning.budget.growth", [0.5, 4.0, 1.2]),
    ("spawning.budget.interval_min", [0.5, 8.0, 1.5]),
    ("spawning.budget.interval_max", [0.5, 8.0, 2.0]),
];

/// It moves too, round the game's own value.
const INCOME: &str = "spawning.budget.income";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Real,
    Whole,
    Switch,
}

struct Field {
    path: String,
    kind: Kind,
    range: Range,
    start: f64,
    /// Where the search starts.
    guess: f64,
}

impl Field {
    fn new(free: &FreeField, start: &Start) -> Result<Self, String> {
        let path = free.path.clone();
        let (group, within): (&dyn PartialReflect, _) = match path.strip_prefix("knobs.") {
            Some(knob) => (&start.knobs, knob),
            None => (&start.tuning, path.as_str()),
        };
        let (value, bounds) = find(group, within).map_err(|cause| format!("{path:?}: {cause}"))?;
        let (kind, start) = if let Some(&real) = value.try_downcast_ref::<f32>() {
            (Kind::Real, f64::from(real))
        } else if let Some(&count) = value.try_downcast_ref::<u32>() {
            (Kind::Whole, f64::from(count))
        } else if let Some(&switch) = value.try_downcast_ref::<bool>() {
            (Kind::Switch, f64::from(switch))
        } else {
            return Err(format!("{path:?} is a group; name the numbers in it"));
        };
        let (min, max) = bounds.map_or((0.0, 1.0), |it| (it.min, it.max));
        let (low, high) = match free.range {
            Some(Range { low, high }) if (low as f32) < min || high as f32 > max => {
                return Err(format!("{path:?} can only be from {min} to {max}"));
            }
            Some(Range { low, high }) => (low, high),
            None if max - min <= 2.0 => (min.into(), max.into()),
            None => ((start / 4.0).max(min.into()), (start * 4.0).min(max.into())),
        };
        let needs_range =
            |_| format!("{path:?} is {start}, so give it a range: ({path:?}, low, high)");
        let range = Range::try_from((low, high)).map_err(needs_range)?;
        Ok(Self {
            path,
            kind,
            range,
            start,
            guess: free.guess.unwrap_or(start),
        })
    }

    /// A range that spans a large factor is searched by its logarithm.
    fn is_logarithmic(&self) -> bool {
        self.range.low > 0.0 && self.range.high >= self.range.low * 4.0
    }

    fn value(&self, share: f64) -> f64 {
        match self.is_logarithmic() {
            true => self.range.low * (self.range.high / self.range.low).powf(share),
            false => self.range.linear(share),
        }
    }

    fn share(&self, value: f64) -> f64 {
        let Range { low, high } = self.range;
        match self.is_logarithmic() {
            true => (value.clamp(low, high) / low).ln() / (high / low).ln(),
            false => (value.clamp(low, high) - low) / (high - low),
        }
    }

    /// A value as a file has it: with three significant digits, unless those would leave the range.
    fn text(&self, value: f64) -> String {
        let rounded = format!("{value:.2e}").parse().unwrap_or(value);
        let Range { low, high } = self.range;
        match self.kind {
            Kind::Real => format!(
                "{:?}",
                rounded.clamp(low.min(self.start), high.max(self.start)) as f32
            ),
            Kind::Whole => value.round().to_string(),
            Kind::Switch => (value >= 0.5).to_string(),
        }
    }
}

/// The setting at a path, with its range.
fn find<'a>(
    group: &'a dyn PartialReflect,
    path: &str,
) -> Result<(&'a dyn PartialReflect, Option<Bounds>), String> {
    path.split('.').try_fold((group, None), |(group, _), name| {
        let info = group.get_represented_type_info().map(TypeInfo::as_struct);
        let (Some(Ok(info)), Ok(fields)) = (info, group.reflect_ref().as_struct()) else {
            return Err(format!("what is before `{name}` is not a group"));
        };
        let unknown = || format!("`{name}` is not one of {:?}", info.field_names());
        let (about, field) = info
            .field(name)
            .zip(fields.field(name))
            .ok_or_else(unknown)?;
        Ok((field, about.get_attribute::<Bounds>().copied()))
    })
}

/// What is in force when a run begins.
pub(super) struct Start {
    pub tuning: Tuning,
    pub knobs: Knobs,
    pub curve: IntensityCurve,
}

/// The text of the tuning file that a wish starts from.
pub(super) fn base_file(wish: &Wish) -> Result<String, LabError> {
    let Some(name) = &wish.from else {
        return Ok(rewrite::EMPTY.to_owned());
    };
    read(&wish.path.with_file_name(name), |file| {
        Tuning::default().overlaid(file)?;
        rewrite::editable(file)
    })
}

pub(super) struct Fields<'a> {
    wish: &'a Wish,
    pub base: String,
    all: Vec<Field>,
    curve_before: IntensityCurve,
}

fn knot(index: usize) -> f32 {
    index as f32 / (KNOTS - 1) as f32
}

impl<'a> Fields<'a> {
    pub fn new(wish: &'a Wish, start: Start) -> Result<Self, LabError> {
        let usual = FOR_A_CURVE.map(|(path, [low, high, guess])| FreeField {
            path: path.to_owned(),
            range: Some(Range { low, high }),
            guess: Some(guess),
        });
        let usual = [&usual[..], &[FreeField::new(INCOME.to_owned(), None)]].concat();
        let named = if wish.fields.is_empty() {
            &usual[..]
        } else {
            &wish.fields
        };
        let mut all = Vec::<Field>::new();
        for free in named {
            let field = match all.iter().any(|other| other.path == free.path) {
                true => Err(format!("{:?} is there twice", free.path)),
                false => Field::new(free, &start),
            };
            all.push(field.map_err(|cause| refuse(&wish.path, format!("in `fields`, {cause}")))?);
        }
        let wanted = (0..KNOTS).filter_map(|index| wish.curve.as_ref()?.at(knot(index)));
        all.extend(wanted.map(|intensity| Field {
            path: CURVE.to_owned(),
            kind: Kind::Real,
            range: Range {
                low: 0.0,
                high: 1.0,
            },
            start: intensity.into(),
            guess: intensity.into(),
        }));
        Ok(Self {
            wish,
            base: base_file(wish)?,
            all,
            curve_before: start.curve,
        })
    }

    pub fn start(&self) -> Point {
        self.all.iter().map(|it| it.share(it.guess)).collect()
    }

    /// The paths, with the curve's points as one.
    pub fn groups(&self) -> Vec<&str> {
        let mut paths = Vec::from_iter(self.all.iter().map(|field| field.path.as_str()));
        paths.dedup();
        paths
    }

    /// A group's text at the start and at a point.
    pub fn values(&self, group: &str, point: &[f64]) -> (String, String) {
        let mut own = self.all.iter().zip(point).filter(|it| it.0.path == group);
        if group != CURVE {
            let both = |(it, &share): (&Field, _)| (it.text(it.start), it.text(it.value(share)));
            return own.next().map(both).unwrap_or_default();
        }
        let rounded = |(index, (_, &share)): (_, (_, &f64))| {
            (knot(index), (share as f32 * 100.0).round() / 100.0)
        };
        let after = Vec::from_iter(own.enumerate().map(rounded));
        let before = Vec::from(self.curve_before.clone());
        (format!("{before:?}"), format!("{after:?}"))
    }

    /// The tuning file for a point, with some groups left as they were.
    pub fn file(&self, point: &[f64], except: &[&str]) -> Result<String, LabError> {
        let groups = self
            .groups()
            .into_iter()
            .filter(|group| !except.contains(group));
        let mut edits = Vec::from_iter(groups.map(|group| (group, self.values(group, point).1)));
        // The curve is drawn over the length of the run.
        let length = ("pacing.run_length", format!("{:?}", self.wish.seconds.0));
        edits.extend(self.wish.curve.as_ref().map(|_| length));
        let mut text = self.base.clone();
        for (path, value) in edits.iter().rev() {
            let edited = rewrite::set(&mut text, path, value);
            edited.map_err(|fault| refuse(&self.wish.path, format!("`from`: {fault}")))?;
        }
        Ok(text)
    }

    /// The numbers that were moved to an end of their ranges.
    pub fn at_their_ends(&self, point: &[f64], was_moved: impl Fn(&str) -> bool) -> Vec<String> {
        let all = self
            .all
            .iter()
            .zip(point)
            .filter(|it| was_moved(&it.0.path));
        let numbers = all.filter(|(field, _)| field.kind != Kind::Switch && field.path != CURVE);
        let ends = numbers.filter(|(_, share)| !(0.07..=0.93).contains(*share));
        let text = |(it, share): (&Field, &f64)| {
            format!("{} at {}", it.path, it.text(it.value(share.round())))
        };
        ends.map(text).collect()
    }
}
