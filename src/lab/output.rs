//! A command's result as a table for people, and its progress bar.

use std::{fmt::Write, iter::once};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

/// A bar on standard error, which hides itself when that is not a terminal.
pub(crate) fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
    ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A value on one line.
pub(crate) fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, value)| format!("{name} {}", cell(value)));
            Vec::from_iter(fields).join(", ")
        }
        Value::Number(number) if number.is_f64() => {
            let fixed = format!("{:.3}", number.as_f64().unwrap_or_default());
            fixed.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        other => other.to_string(),
    }
}

/// The plain fields of an object as one row each, and then each list of objects as a table.
pub(crate) fn table(result: &Value) -> String {
    let (mut plain, mut tables) = (Vec::new(), Vec::new());
    for (name, value) in result.as_object().into_iter().flatten() {
        let rows = value.as_array().into_iter().flatten();
        let rows = rows.filter_map(Value::as_object);
        let Some(first) = rows.clone().next() else {
            plain.push(vec![name.clone(), cell(value)]);
            continue;
        };
        let body = rows.map(|row| row.values().map(cell).collect());
        let header = first.keys().cloned().collect();
        tables.push(once(header).chain(body).collect());
    }
    let tables = once(plain).chain(tables).filter(|rows| !rows.is_empty());
    Vec::from_iter(tables.map(|rows| align(&rows))).join("\n")
}

/// A greppable log line: the tag, and then each field as `name=JSON`.
pub(crate) fn tagged(tag: &str, row: &Value) -> String {
    let fields = row.as_object().into_iter().flatten();
    let fields = fields.filter(|(_, value)| !value.is_null());
    let fields = String::from_iter(fields.map(|(name, value)| format!(" {name}={value}")));
    format!("[LAB_{}]{fields}\n", tag.to_uppercase())
}

fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max()
    };
    let mut text = String::new();
    for row in rows {
        for (column, cell) in row.iter().enumerate() {
            _ = write!(text, "{cell:<0$}  ", width(column).unwrap_or(0));
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text
}
