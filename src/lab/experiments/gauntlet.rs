//! `gauntlet`: measures each weapon's damage at each upgrade level.

use serde::Serialize;

use super::{
    Experiments, experiment_section,
    results::{Curve, Figure, Results},
    runner::Lab,
};
use crate::lab::{LabError, Testbed, Tier, limits::Count, play::variant::Variant};

experiment_section! {
    struct Gauntlet in "gauntlet" {
        /// The weapons' variant names. Level N applies a variant at tier N - 1.
        weapons: Vec<String> = Vec::new();
        levels: Vec<Count> = [1, 5, 10, 15, 20].map(Count).into();
        /// The name of the game's damage metric.
        damage: String = "damage_dealt".to_owned();
        /// The name of the game's kill metric.
        kills: String = "kills".to_owned();
    }
}

/// One weapon at one level. Its numbers are `None` if the run failed.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GauntletRow {
    /// The weapon.
    pub name: String,
    /// Its level, from 1.
    pub level: u32,
    /// The damage divided by the run's length in seconds.
    pub damage_per_second: Option<f64>,
    /// The kills.
    pub kills: Option<f64>,
    /// The damage.
    pub damage: Option<f64>,
    /// `ERROR`, and why the run failed.
    pub note: Option<String>,
}

impl<T: Testbed> Lab<T> {
    /// Plays each weapon once at each level, all on one seed. A row fails if its run did, or
    /// if the weapon never triggered.
    pub fn gauntlet(&self, file: &Experiments) -> Result<Results<GauntletRow>, LabError> {
        let gauntlet = &file.gauntlet;
        file.needs(&gauntlet.weapons, "gauntlet")?;
        file.needs(&gauntlet.levels, "gauntlet.levels")?;
        let setup = gauntlet.setup();
        if setup.seconds.0 == 0.0 {
            return Err(file.refuse("the gauntlet's `seconds` must be above 0"));
        }
        let sides = gauntlet.weapons.iter().map(|weapon| {
            let levels = gauntlet.levels.iter().map(|level| {
                let variant = Variant::named(weapon, Tier(level.0 - 1));
                self.side(&file.path, setup, (weapon, &variant), &[])
            });
            levels.collect::<Result<Vec<_>, _>>()
        });
        let sides: Vec<_> = sides.collect::<Result<_, _>>()?;
        let jobs = sides
            .iter()
            .map(|levels| Vec::from_iter(levels.iter().map(|side| side.job(self.seed, false))));
        let runs = self.play(&Vec::from_iter(jobs));

        let (mut results, mut curves) = (Results::new("gauntlet", &runs), Vec::new());
        for (weapon, runs) in gauntlet.weapons.iter().zip(&runs) {
            let mut points = Vec::new();
            for (level, run) in gauntlet.levels.iter().zip(runs) {
                let Some(run) = run else { continue };
                let found = run.as_ref().map_err(String::clone).and_then(|run| {
                    if run.readings.triggered(weapon) == 0 {
                        return Err(format!("{weapon:?} never triggered"));
                    }
                    let damage = run.readings.value(&gauntlet.damage)?;
                    Ok((damage, run.readings.value(&gauntlet.kills)?))
                });
                let (damage, kills) = found.clone().ok().unzip();
                let row = GauntletRow {
                    name: weapon.clone(),
                    level: level.0,
                    damage_per_second: damage.map(|damage| damage / f64::from(setup.seconds.0)),
                    kills,
                    damage,
                    note: found.err().map(|cause| format!("ERROR: {cause}")),
                };
                points.extend(row.damage_per_second.map(|rate| (f64::from(level.0), rate)));
                results.push(row, damage.is_some());
            }
            let name = weapon.clone();
            curves.push(Curve { name, points });
        }
        let (title, axes) = ("Damage by level".to_owned(), ["level", "damage per second"]);
        results.figures.push(Figure::Curves {
            title,
            axes,
            curves,
        });
        Ok(results)
    }
}
