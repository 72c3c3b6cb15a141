//! `lab navmesh`: NPCs walk between the points that Detour connects, on generated levels and on files.

mod recast;
mod trial;

use std::{num::NonZeroUsize, path::PathBuf};

use bevy::prelude::*;
use clap::Args;
use serde_json::{Value, json};

use super::blockout::Blockout;
use crate::lab::{LabError, files::read};
use crate::space::LevelMesh;
use recast::{Pair, Recast, Voxels};
use trial::{Trial, Walk};

/// The limit on the mean ratio of walked distance to Detour's path length.
const MAX_LENGTH_RATIO: f64 = 1.05;
/// The most that a bake may take, as a multiple of Recast's.
const MAX_BAKE_RATIO: f64 = 1.2;
/// The shortest pair that counts toward the ratios, in metres.
const MIN_PAIR_LENGTH: f32 = 2.0;

#[derive(Args)]
pub(crate) struct Options {
    /// `.obj` levels to try as well.
    files: Vec<PathBuf>,
    /// The program that `benches/recast.cpp` compiles to.
    #[arg(long, value_name = "PROGRAM")]
    recast: PathBuf,
    /// How many levels to generate.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(..=1_000_000))]
    levels: u64,
    /// The seed of the first.
    #[arg(long, default_value_t = 0)]
    first: u32,
    /// How many pairs of points to walk on each level.
    #[arg(long, default_value = "20")]
    pairs: NonZeroUsize,
    /// The NPCs' radius, in steps of 5 cm.
    #[arg(long, value_name = "CENTIMETRES", default_value_t = 30, value_parser = clap::value_parser!(u8).range(15..=250))]
    radius: u8,
}

enum Source<'a> {
    Seed(u64),
    File(&'a PathBuf),
}

/// The measurements of one level.
struct Outcome {
    name: String,
    /// The bake times of this crate and of Recast, in milliseconds.
    bakes: [f64; 2],
    /// The number of pairs skipped because an end is inside a solid.
    buried: usize,
    walks: Vec<(Pair, Walk)>,
    /// The pairs that the NPC failed to walk, although Detour connects them even with `Voxels::FINE`.
    missed: Vec<Pair>,
}

fn try_level(source: &Source, options: &Options) -> Result<Outcome, LabError> {
    let (name, seed, generated, meshes) = match *source {
        Source::Seed(seed) => {
            let level = Blockout::generate(seed);
            let meshes = level.meshes();
            (format!("seed {seed}"), seed as u32, Some(level), meshes)
        }
        Source::File(path) => {
            let mesh = read(path, LevelMesh::from_obj)?;
            (
                path.display().to_string(),
                0,
                None,
                vec![(mesh, Transform::IDENTITY)],
            )
        }
    };
    let radius = f32::from(options.radius.next_multiple_of(5)) / 100.0;
    let everywhere = Rect::from_center_size(Vec2::ZERO, Vec2::splat(1e6));
    let area = generated.as_ref().map_or(everywhere, Blockout::built_up);
    let mut triangles = Vec::new();
    for (mesh, at) in &meshes {
        let placed =
            |triangle: &Triangle3d| triangle.vertices.map(|corner| at.transform_point(corner));
        triangles.extend(mesh.triangles().iter().map(placed));
    }
    let recast = Recast {
        program: &options.recast,
        triangles: &triangles,
        area,
        radius,
    };
    let (theirs, mut pairs) = recast.run(Voxels::DEFAULT, (seed, options.pairs.get()), &[])?;

    // Recast treats the inside of a solid as walkable, so drop pairs that end there.
    let is_buried = |at: &Vec3| {
        generated
            .iter()
            .any(|level| level.is_inside(*at + Vec3::Y * 0.9))
    };
    let buried = pairs.extract_if(.., |pair| pair.ends.iter().any(is_buried));
    let buried = buried.count();
    let mut trial = Trial::new(meshes, radius);
    let walks = Vec::from_iter(pairs.iter().copied().zip(trial.walk(&pairs, &triangles)));
    let failed = walks.iter().filter(|(_, walk)| !walk.has_arrived);
    let mut missed = Vec::from_iter(failed.map(|&(pair, _)| pair));
    if !missed.is_empty() {
        missed = recast.run(Voxels::FINE, (0, 0), &missed)?.1;
        // Walk them again, because the finer bake may have moved their ends a little.
        let mut again = trial.walk(&missed, &triangles).into_iter();
        missed.retain(|_| again.next().is_some_and(|walk| !walk.has_arrived));
    }
    Ok(Outcome {
        name,
        bakes: [trial.bake, theirs],
        buried,
        walks,
        missed,
    })
}

impl Outcome {
    /// A line for the first pair that was missed, and one for each flawed walk.
    fn faults(&self) -> impl Iterator<Item = String> {
        let line = |what: &str, [from, to]: [Vec3; 2]| {
            format!("{}: {what} from {from} to {to}", self.name)
        };
        let flawed = self.walks.iter().filter_map(move |(pair, walk)| {
            let flaws = [
                ("crosses a wall", walk.crossings),
                ("stalls", walk.stalls),
                ("kinks", walk.kinks),
            ];
            let (flaw, _) = flaws.into_iter().find(|&(_, count)| count > 0)?;
            Some(line(flaw, pair.ends))
        });
        let missed = self.missed.first().map(|pair| line("no walk", pair.ends));
        missed.into_iter().chain(flawed)
    }
}

/// Returns the measurements, and whether they pass.
pub(crate) fn compare(options: &Options) -> Result<(Value, bool), LabError> {
    let seeds = (0..options.levels).map(|index| Source::Seed(u64::from(options.first) + index));
    let sources = Vec::from_iter(options.files.iter().map(Source::File).chain(seeds));
    let outcomes = super::run_with_progress(&sources, |source| try_level(source, options));
    let outcomes: Vec<_> = outcomes.into_iter().collect::<Result<_, _>>()?;

    let walks = || outcomes.iter().flat_map(|outcome| &outcome.walks);
    let total = |of: fn(&Walk) -> u32| walks().map(|(_, walk)| of(walk)).sum::<u32>();
    let counted = walks().filter(|(pair, walk)| walk.has_arrived && pair.length >= MIN_PAIR_LENGTH);
    let ratios = Vec::from_iter(counted.map(|(pair, walk)| f64::from(walk.metres / pair.length)));
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    let bakes = |side: usize| outcomes.iter().map(move |outcome| outcome.bakes[side]);
    let [ours, theirs] = [0, 1].map(|side| bakes(side).sum::<f64>());
    let arrived = total(|walk| walk.has_arrived.into());
    let crossings = total(|walk| walk.crossings);
    let missed: usize = outcomes.iter().map(|outcome| outcome.missed.len()).sum();
    let faults = outcomes.iter().flat_map(Outcome::faults);
    let result = json!({
        "levels": outcomes.len(),
        "pairs": walks().count(),
        "arrived": arrived,
        "missed": missed,
        "only_by_rounding": (walks().count() - arrived as usize).saturating_sub(missed),
        "inside_solids": outcomes.iter().map(|outcome| outcome.buried).sum::<usize>(),
        "mean_ratio": mean,
        "worst_ratio": ratios.iter().copied().reduce(f64::max),
        "wall_crossings": crossings,
        "stalls": total(|walk| walk.stalls),
        "kinks": total(|walk| walk.kinks),
        "bake_ms": ours,
        "recast_bake_ms": theirs,
        "faults": Vec::from_iter(faults.take(200)),
    });
    let is_good = mean <= MAX_LENGTH_RATIO && ours <= theirs * MAX_BAKE_RATIO;
    Ok((result, missed == 0 && crossings == 0 && is_good))
}
