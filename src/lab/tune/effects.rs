//! Measures what each field of a search's result does, and puts back those that the wish does not need.

use super::{FieldRow, fields::Fields, judge::Judge};
use crate::lab::{Testbed, experiments::runner::Halt};

/// A field has mattered if putting it back adds more than this to the loss. It is one target's tolerance.
const MATTERS: f64 = 1.0;

/// The most loss that putting back all the others may add.
const AFFORDABLE: f64 = 0.25;

/// The tuning file, and a row for each field, the one that mattered most first.
pub(super) fn keep_what_matters<T: Testbed>(
    judge: &mut Judge<T>,
    fields: &Fields,
    best: &[f64],
    seeds: usize,
) -> Result<(String, Vec<FieldRow>), Halt> {
    // For each set of fields, the loss that putting them back adds, and the standard error of that.
    let mut added_losses = |put_back: &[Vec<&str>], seeds| {
        let none = [vec![]];
        let files = (none.iter().chain(put_back)).map(|groups| fields.file(best, groups));
        let (files, seeds) = (
            files.collect::<Result<Vec<_>, _>>()?,
            judge.fresh_seeds(seeds),
        );
        let measured = judge.measure(&files, &seeds)?;
        let added = |other| {
            let loss = judge.loss(other) - judge.loss(&measured[0]);
            (loss, judge.noise_between(other, &measured[0]))
        };
        Ok::<_, Halt>(Vec::from_iter(measured[1..].iter().map(added)))
    };
    let groups = fields.groups();
    let singly = Vec::from_iter(groups.iter().map(|&group| vec![group]));
    let effects = Vec::from_iter(groups.into_iter().zip(added_losses(&singly, seeds)?));
    let with_effect = |is_wanted: fn((f64, f64)) -> bool| {
        Vec::from_iter(effects.iter().filter(|it| is_wanted(it.1)).map(|it| it.0))
    };
    // Small effects can add up, so they are tried together. The search had far more runs than this test has, so its
    // result stands unless the test is clear.
    let minor = with_effect(|(effect, noise)| effect + noise <= MATTERS);
    let (together, noise) = added_losses(std::slice::from_ref(&minor), seeds * 2)?[0];
    let put_back = match together.max(0.0) + 2.0 * noise <= AFFORDABLE {
        true => minor,
        false => with_effect(|effect| effect == (0.0, 0.0)),
    };
    let mut rows = Vec::from_iter(effects.iter().map(|&(group, (effect, noise))| {
        let (from, to) = fields.values(group, best);
        FieldRow {
            field: group.to_owned(),
            to: if put_back.contains(&group) {
                from.clone()
            } else {
                to
            },
            from,
            effect,
            mattered: effect > MATTERS.max(noise),
        }
    }));
    rows.sort_by(|a, b| b.effect.total_cmp(&a.effect));
    Ok((fields.file(best, &put_back)?, rows))
}
