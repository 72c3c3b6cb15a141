//! In-place edit of one value in the text of a RON file, which keeps its comments and layout.

use ron::{error::SpannedResult, value::RawValue};

use super::raw_fields::RawFields;

/// Sets the value at a path such as `pacing.heat.rate`, and adds whatever groups are missing.
pub(crate) fn set(text: &mut String, path: &str, value: &str) -> SpannedResult<()> {
    let steps = Vec::from_iter(path.split('.'));
    let mut part = ron::from_str::<&RawValue>(text)?.trim().get_ron();
    let mut depth = 0;
    while let Some(step) = steps.get(depth)
        && let Some(inner) = field(part, step)?
    {
        (part, depth) = (inner, depth + 1);
    }
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    if depth == steps.len() {
        text.replace_range(start..start + part.len(), value);
        return Ok(());
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |depth: usize| format!("{line_end}{}", "    ".repeat(depth));
    let mut new = value.to_owned();
    for (index, step) in steps.iter().enumerate().skip(depth).rev() {
        new = format!("{}{step}: {new},", line(index + 1));
        if index > depth {
            new = format!("({new}{})", line(index));
        }
    }
    let inside = part.find('(').map_or(0, |bracket| bracket + 1);
    if !part[inside..].starts_with(['\r', '\n']) {
        new += &line(depth + usize::from(!part[inside..].starts_with(')')));
    }
    text.insert_str(start + inside, &new);
    Ok(())
}

/// The text of one field's value, as a slice of `group`.
fn field<'a>(group: &'a str, name: &str) -> SpannedResult<Option<&'a str>> {
    let fields = ron::Options::default().from_str_seed(group, RawFields)?;
    let found = fields.into_iter().flatten().find(|(key, _)| key == name);
    Ok(found.map(|(_, value)| value.trim().get_ron()))
}
