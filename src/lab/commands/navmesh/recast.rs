//! Running the program that bakes a level with Recast and finds paths with Detour.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use bevy::prelude::*;

use crate::lab::LabError;

/// Voxels per agent radius, voxel height in metres, and whether to tighten the limits to allow for rounding.
pub(crate) struct Voxels(f32, f32, bool);

impl Voxels {
    /// A third of the radius, as Recast's authors advise.
    pub const DEFAULT: Self = Self(3.0, 0.05, false);
    /// Fine enough to tell a real connection from an artefact of voxel rounding.
    pub const FINE: Self = Self(12.0, 0.01, true);
}

/// Two points that Detour connects.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub ends: [Vec3; 2],
    /// The horizontal length of Detour's path.
    pub length: f32,
}

pub(crate) struct Recast<'a> {
    pub program: &'a Path,
    pub triangles: &'a [[Vec3; 3]],
    /// The part of the level that it bakes.
    pub area: Rect,
    pub radius: f32,
}

impl Recast<'_> {
    /// Returns the bake time in milliseconds, and the connected pairs: random ones, and those of `given`.
    pub fn run(
        &self,
        voxels: Voxels,
        (seed, random): (u32, usize),
        given: &[Pair],
    ) -> Result<(f64, Vec<Pair>), LabError> {
        let text = |points: &[Vec3]| {
            let line = |at: &Vec3| format!("{} {} {}\n", at.x, at.y, at.z);
            String::from_iter(points.iter().map(line))
        };
        let (Voxels(across, tall, is_strict), Rect { min, max }) = (voxels, self.area);
        let (radius, cell) = (self.radius, self.radius / across);
        let (strict, count) = (u8::from(is_strict), self.triangles.len());
        let area = format!("{} {} {} {}", min.x, min.y, max.x, max.y);
        let input = [
            format!("{radius} {cell} {tall} {strict} {area} {count}\n"),
            text(self.triangles.as_flattened()),
            format!("{seed} {random} {}\n", given.len()),
            text(&Vec::from_iter(given.iter().flat_map(|pair| pair.ends))),
        ];
        let run = || {
            let mut child = Command::new(self.program)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?;
            if let Some(mut pipe) = child.stdin.take() {
                pipe.write_all(input.concat().as_bytes())?;
            }
            child.wait_with_output()
        };
        let output = run().map_err(LabError::io(self.program))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let numbers = |line: &str| {
            Vec::from_iter(line.split(' ').filter_map(|word| word.parse::<f32>().ok()))
        };
        let mut lines = printed.lines().map(numbers);
        let bake = lines.next().and_then(|first| first.first().copied());
        let bake = bake.filter(|_| output.status.success());
        let pair = |line: Vec<f32>| {
            let [x0, y0, z0, x1, y1, z1, length] = line.try_into().ok()?;
            Some(Pair {
                ends: [Vec3::new(x0, y0, z0), Vec3::new(x1, y1, z1)],
                length,
            })
        };
        let answer = bake.map(f64::from).zip(lines.map(pair).collect());
        let program = self.program.display();
        let cause = format!("{program} did not answer as `benches/recast.cpp` does");
        answer.ok_or(LabError::Refused(cause))
    }
}
