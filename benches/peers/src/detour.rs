//! DetourCrowd, through the program that `detour.cpp` makes.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use bevy::math::Vec2;

use crate::trial::{Manner, Measured, Result, Trial, output, points, tagged};

const PROGRAM: &str = concat!(env!("OUT_DIR"), "/detour");

/// Recast's polygons, which landmass is given too. They run clockwise.
pub struct Mesh {
    pub vertices: Vec<Vec2>,
    pub polygons: Vec<Vec<usize>>,
}

pub struct Detour {
    navdata: PathBuf,
    pub mesh: Mesh,
}

impl Detour {
    pub fn bake(map: &Path, folder: &Path) -> Result<Self> {
        let navdata = folder.join("navdata");
        let text = output(Command::new(PROGRAM).arg("bake").args([map, &navdata]))?;
        let polygons = tagged(&text, "p")
            .into_iter()
            .map(|polygon| polygon.into_iter().map(|index| index as usize).collect());
        Ok(Self {
            navdata,
            mesh: Mesh {
                vertices: points(&text, "v"),
                polygons: polygons.collect(),
            },
        })
    }

    pub fn run(&self, trial: &Trial, manner: Manner) -> Result<Measured> {
        // The crate's defaults: two radii and the personal space, or `avoid_range`, and `avoid_horizon`.
        let (manner, range, horizon) = match manner {
            Manner::Separate => ("separate", "0.95", "1"),
            Manner::Avoid => ("avoid", "5", "1"),
        };
        let rest = [
            &trial.ticks().to_string(),
            manner,
            &trial.removes_within().to_string(),
            range,
            horizon,
        ];
        let text = output(
            Command::new(PROGRAM)
                .arg("run")
                .args([&self.navdata, &trial.starts])
                .args(rest),
        )?;
        let trips: Vec<_> = points(&text, "b")
            .into_iter()
            .zip(points(&text, "a"))
            .collect();
        Ok(trial.measure(
            tagged(&text, "t").iter().map(|row| row[0].into()).collect(),
            &trips,
        ))
    }
}
