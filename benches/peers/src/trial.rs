//! One run that each library is given, and what is measured of it.

use std::{collections::HashMap, error::Error, fs, path::PathBuf};

use bevy::math::{IVec2, Vec2};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub const HZ: usize = 64;

#[derive(Clone, Copy)]
pub enum Goal {
    Stays,
    /// It removes whoever gets within 2 m.
    Removes,
}

/// How agents keep apart.
#[derive(Clone, Copy)]
pub enum Manner {
    /// Only once they are close.
    Separate,
    /// Ahead of time too.
    Avoid,
}

pub struct Trial {
    pub map: PathBuf,
    /// Lines of `x y`: the goal, and then each start.
    pub starts: PathBuf,
    pub npcs: usize,
    pub seconds: usize,
    pub goal: Goal,
}

/// Times are in milliseconds per tick. The shares are as in `lab crowd`.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    pub median: f64,
    pub worst: f64,
    pub moving: Option<f64>,
    pub overlapping: Option<f64>,
    pub arrived: Option<f64>,
}

/// The numbers on each line that starts with a tag.
pub fn tagged(text: &str, tag: &str) -> Vec<Vec<f32>> {
    let lines = text.lines().filter_map(|line| line.strip_prefix(tag));
    lines
        .map(|line| line.split_whitespace().flat_map(str::parse).collect())
        .collect()
}

pub fn points(text: &str, tag: &str) -> Vec<Vec2> {
    tagged(text, tag)
        .iter()
        .map(|pair| Vec2::from_slice(pair))
        .collect()
}

impl Trial {
    pub fn ticks(&self) -> usize {
        self.seconds * HZ
    }

    pub fn removes_within(&self) -> f32 {
        match self.goal {
            Goal::Stays => 0.0,
            Goal::Removes => 2.0,
        }
    }

    pub fn spots(&self) -> Result<(Vec2, Vec<Vec2>)> {
        let mut spots = points(&fs::read_to_string(&self.starts)?, "");
        Ok((spots.remove(0), spots))
    }

    /// `trips` has where each agent that is left was a second before the end, and at the end.
    pub fn measure(&self, times: Vec<f64>, trips: &[(Vec2, Vec2)]) -> Measured {
        let mut cells: HashMap<IVec2, Vec<Vec2>> = HashMap::new();
        trips
            .iter()
            .for_each(|&(_, at)| cells.entry(at.floor().as_ivec2()).or_default().push(at));
        let has_company = |at: Vec2| {
            let around = (0..9).filter_map(|index| {
                cells.get(&(at.floor().as_ivec2() + IVec2::new(index % 3, index / 3) - 1))
            });
            around
                .flatten()
                .filter(|other| other.distance(at) < 0.3)
                .count()
                > 1
        };
        let share = |count: usize| Some(count as f64 / trips.len().max(1) as f64);
        Measured {
            moving: share(
                trips
                    .iter()
                    .filter(|(from, to)| from.distance(*to) >= 0.5)
                    .count(),
            ),
            overlapping: share(trips.iter().filter(|trip| has_company(trip.1)).count()),
            arrived: Some(1.0 - trips.len() as f64 / self.npcs as f64),
            ..Measured::of(times)
        }
    }
}

impl Measured {
    pub fn of(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        Self {
            median: times[(times.len() - 1) / 2],
            worst: times[times.len() - 1],
            ..Self::default()
        }
    }
}

/// What a program prints, if it succeeds.
pub fn output(command: &mut std::process::Command) -> Result<String> {
    let output = command.stderr(std::process::Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
