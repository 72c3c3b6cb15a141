//! In-place edit of one value in the text of a RON file, which keeps its comments and layout.

use ron::{error::SpannedResult, value::RawValue};

use super::raw_fields::RawFields;
use crate::settings::{decode, file::FileError};

/// A file that sets nothing.
pub(crate) const EMPTY: &str = "(\n    version: 1,\n)\n";

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The text of a file that is to be edited, and written back as UTF-8.
pub(crate) fn editable(file: &[u8]) -> Result<String, FileError> {
    let mut text = decode(file)?.into_owned();
    // Read invalid UTF-8 as Windows-1252, to keep accents in comments.
    if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(file).is_err() {
        text = encoding_rs::WINDOWS_1252.decode(file).0.into_owned();
    }
    if text.trim().is_empty() {
        text = EMPTY.to_owned();
    }
    // RON rejects a final comment that has no newline after it.
    if !text.ends_with('\n') {
        text += line_end(&text);
    }
    Ok(text)
}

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
    let line_end = line_end(text);
    let line = |depth: usize| format!("{line_end}{}", "    ".repeat(depth));
    let mut new = value.to_owned();
    for (index, step) in steps.iter().enumerate().skip(depth).rev() {
        new = format!("{}{step}: {new},", line(index + 1));
        if index > depth {
            new = format!("({new}{})", line(index));
        }
    }
    let mut inside = part.find('(').map_or(0, |bracket| bracket + 1);
    // The version stays first.
    if let Some(rest) = part[inside..].trim_start().strip_prefix("version: 1,")
        && rest.starts_with(['\r', '\n'])
    {
        inside = part.len() - rest.len();
    }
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
