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
    let mut losses = |put_back: &[Vec<&str>], seeds| {
        let files = put_back.iter().map(|groups| fields.file(best, groups));
        let (files, seeds) = (
            files.collect::<Result<Vec<_>, _>>()?,
            judge.fresh_seeds(seeds),
        );
        let measured = judge.measure(&files, &seeds)?;
        Ok::<_, Halt>(Vec::from_iter(measured.iter().map(|it| judge.loss(it))))
    };
    let groups = fields.groups();
    let singly = groups.iter().map(|&group| vec![group]).chain([vec![]]);
    let singly = losses(&Vec::from_iter(singly), seeds)?;
    let effects = groups.iter().zip(&singly);
    let effects =
        Vec::from_iter(effects.map(|(&group, loss)| (group, loss - singly[groups.len()])));
    let with_effect = |is_wanted: fn(f64) -> bool| {
        Vec::from_iter(effects.iter().filter(|it| is_wanted(it.1)).map(|it| it.0))
    };
    // Small effects can add up, so they are tried together.
    let minor = with_effect(|effect| effect <= MATTERS);
    let together = losses(&[minor.clone(), vec![]], seeds * 2)?;
    let put_back = match together[0] - together[1] <= AFFORDABLE {
        true => minor,
        false => with_effect(|effect| effect == 0.0),
    };
    let mut rows = Vec::from_iter(effects.iter().map(|&(group, effect)| {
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
            mattered: effect > MATTERS,
        }
    }));
    rows.sort_by(|a, b| b.effect.total_cmp(&a.effect));
    Ok((fields.file(best, &put_back)?, rows))
}
