//! Putting parts of a view into few words.

use std::f32::consts::FRAC_PI_4;

use bevy::prelude::*;
use serde::Serialize;

use crate::knowledge::Contact;
use crate::perception::Subject;
use crate::sim::{Axes, Clock, Plane};
use crate::space::Tags;

const MOST_TAGS: usize = 3;
const LONGEST_TAG: usize = 24;
const MOST_CONTACTS: usize = 4;

/// The name that an enum's case has in files, in lower case.
pub(crate) fn name(case: impl Serialize) -> String {
    serde_json::to_value(case)
        .ok()
        .and_then(|it| Some(it.as_str()?.to_lowercase()))
        .unwrap_or_default()
}

/// Such as "12 m north-east". North is +Y in 2D and -Z in 3D.
pub(crate) fn bearing(from: Vec3, to: Vec3, axes: &Axes) -> String {
    const POINTS: [&str; 8] = [
        "east",
        "north-east",
        "north",
        "north-west",
        "west",
        "south-west",
        "south",
        "south-east",
    ];
    let way = match axes.plane() {
        Plane::Xy => (to - from).xy(),
        _ => Vec2::new(to.x - from.x, from.z - to.z),
    };
    match axes.distance(from, to) {
        ..2.0 => "here".to_owned(),
        metres => format!(
            "{metres:.0} m {}",
            POINTS[((way.to_angle() / FRAC_PI_4).round() as i32).rem_euclid(8) as usize]
        ),
    }
}

/// The game's tags, cut short and quoted. No line break or chat template's marker gets through.
pub(crate) fn tagged(tags: &Tags) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || " _-.'".contains(it);
    let quoted = tags.iter().take(MOST_TAGS).map(|tag| {
        let plain: String = tag
            .chars()
            .take(LONGEST_TAG)
            .map(|it| if is_plain(it) { it } else { ' ' })
            .collect();
        format!("\"{}\"", plain.trim())
    });
    match Vec::from_iter(quoted).join(" ") {
        none if none.is_empty() => none,
        some => format!(", tagged {some}"),
    }
}

/// The contacts that matter most, the most alarming and then the newest first, each with the name that it
/// is asked about by.
pub(crate) fn pressing(contacts: &[Contact]) -> Vec<(String, &Contact)> {
    let mut all = Vec::from_iter(contacts);
    all.sort_by_key(|it| std::cmp::Reverse((it.alarm, it.enemy().is_some(), it.tick)));
    (1..=MOST_CONTACTS)
        .zip(all)
        .map(|(number, it)| (format!("contact_{number}"), it))
        .collect()
}

/// A line for each of those.
pub(crate) fn contacts(
    contacts: &[(String, &Contact)],
    from: Vec3,
    clock: &Clock,
    axes: &Axes,
) -> String {
    let lines = contacts.iter().map(|(key, it)| {
        let what = match it.subject {
            Subject::Actor(_) => "an enemy",
            Subject::Body(_) => "a body",
            Subject::Object(_) => "something amiss",
            Subject::Unknown => "something unknown",
        };
        let motion = match axes
            .ground(it.velocity)
            .dot(axes.ground(from - it.position).normalize_or_zero())
        {
            1.0.. => ", approaching",
            ..-1.0 => ", leaving",
            _ => "",
        };
        let (there, age) = (bearing(from, it.position, axes), clock.since(it.tick));
        format!(
            "{key}: {what}, {there}{motion}, by {} {age:.0} s ago{}.\n",
            name(it.source),
            tagged(&it.tags)
        )
    });
    if contacts.is_empty() {
        "No contacts.\n".to_owned()
    } else {
        lines.collect()
    }
}

pub(crate) fn middle(positions: impl ExactSizeIterator<Item = Vec3>) -> Vec3 {
    let count = positions.len().max(1) as f32;
    positions.sum::<Vec3>() / count
}
