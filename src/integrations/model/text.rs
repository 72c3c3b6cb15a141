//! Prompt text: short descriptions of bearings, tags and contacts.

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

/// An enum variant's serialized name, in lower case.
pub(crate) fn name(case: impl Serialize) -> String {
    serde_json::to_value(case)
        .ok()
        .and_then(|value| Some(value.as_str()?.to_lowercase()))
        .unwrap_or_default()
}

/// A distance and compass direction, such as "12 m north-east". North is +Y in 2D and -Z in 3D.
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

/// The game's tags, truncated and quoted. Line breaks and chat-template markers are removed.
pub(crate) fn tagged(tags: &Tags) -> String {
    let is_plain = |ch: char| ch.is_alphanumeric() || " _-.'".contains(ch);
    let quoted = tags.iter().take(MOST_TAGS).map(|tag| {
        let letters = tag.chars().take(LONGEST_TAG);
        let plain = String::from_iter(letters.map(|ch| if is_plain(ch) { ch } else { ' ' }));
        format!("\"{}\"", plain.trim())
    });
    match Vec::from_iter(quoted).join(" ") {
        none if none.is_empty() => none,
        some => format!(", tagged {some}"),
    }
}

/// The most urgent contacts, sorted by alarm level, then enemies first, then newest first. Each comes with its
/// name in the prompt.
pub(crate) fn most_urgent(contacts: &[Contact]) -> Vec<(String, &Contact)> {
    let mut all = Vec::from_iter(contacts);
    all.sort_by_key(|contact| {
        std::cmp::Reverse((contact.alarm, contact.enemy().is_some(), contact.tick))
    });
    (1..=MOST_CONTACTS)
        .zip(all)
        .map(|(number, contact)| (format!("contact_{number}"), contact))
        .collect()
}

/// One line of prompt text for each contact from `most_urgent`.
pub(crate) fn contacts(
    contacts: &[(String, &Contact)],
    from: Vec3,
    clock: &Clock,
    axes: &Axes,
) -> String {
    let lines = contacts.iter().map(|(key, contact)| {
        let what = match contact.subject {
            Subject::Actor(_) => "an enemy",
            Subject::Body(_) => "a body",
            Subject::Object(_) => "something amiss",
            Subject::Unknown => "something unknown",
        };
        let inward = axes.ground(from - contact.position).normalize_or_zero();
        let motion = match axes.ground(contact.velocity).dot(inward) {
            1.0.. => ", approaching",
            ..-1.0 => ", leaving",
            _ => "",
        };
        let (there, age) = (
            bearing(from, contact.position, axes),
            clock.since(contact.tick),
        );
        format!(
            "{key}: {what}, {there}{motion}, by {} {age:.0} s ago{}.\n",
            name(contact.source),
            tagged(&contact.tags)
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
