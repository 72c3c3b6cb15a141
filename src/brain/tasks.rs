//! The default behaviour for each of the eight kinds of order.

pub(crate) mod approach;
mod chase;
pub(crate) mod cover;
pub(crate) mod custom;
pub(crate) mod execution;
mod positioning;
pub(crate) mod progress;
pub(crate) mod view;

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{Intent, Notes, Progress, Travel};
use crate::actor::{Pause, Reason, Scan};
use crate::brain::SmartObject;
use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Task};
use crate::perception::Meter;
use crate::perception::Subject;
use crate::sim::{Point, StableId, Tick};
use crate::space::STOREY;
use chase::attack;
use view::BrainView;

/// How near counts as on a spot, in metres.
const EXACT_RADIUS: f32 = 0.15;

/// How near counts as at a place, in metres.
const NEAR_RADIUS: f32 = 0.8;

impl BrainView<'_> {
    /// Runs the crate's default behaviour for the order on this tick. It reads and writes `notes`.
    pub fn as_usual(&self, notes: &mut Notes) -> Progress {
        match self.order.task {
            Task::Move { to } => match self.travel {
                Travel::Arrived => Progress::DONE,
                _ => go(self, self.going_to(to, EXACT_RADIUS)),
            },
            Task::Attack { target, from } => attack(self, notes, target, from),
            Task::Flee { from, distance } => flee(self, notes, from, distance),
            Task::Interact { target } if self.has_slot => use_slot(self, notes, target),
            Task::Interact { target } => interact(self, target),
            Task::Hold { at, toward, scan } => {
                let spot = at.unwrap_or_else(|| *notes.spot.get_or_insert(self.position));
                let mut intent = self.going_to(spot, EXACT_RADIUS);
                let toward = toward.filter(|_| self.travel != Travel::Going);
                intent.face = toward.map(|at| scan.map_or(at, |scan| scan_point(self, at, scan)));
                go(self, intent)
            }
            Task::Patrol {
                ref route,
                ref pauses,
            } => patrol(self, notes, route, pauses),
            Task::Investigate { at } => investigate(self, notes, at),
            Task::Follow { offset, .. } => follow(self, offset),
        }
    }
}

/// Goes on with an intent, unless the way is blocked.
fn go(view: &BrainView, intent: Intent) -> Progress {
    match view.travel {
        Travel::Blocked(why) => Progress::failed(why),
        _ => intent.into(),
    }
}

/// A flee destination: a reachable spot that is further from a danger, and as near to `distance` from it as can be.
fn flee_spot(view: &BrainView, danger: Vec3, distance: f32) -> Option<Vec3> {
    const BEARINGS: [f32; 9] = [0.0, 0.08, -0.08, 0.16, -0.16, 0.25, -0.25, 0.33, -0.33];
    let axes = view.layout.axes;
    let gap = view.distance_to(danger);
    let away = axes
        .ground(view.position - danger)
        .normalize_or(-axes.flatten(view.facing));
    let spots = [1.0, 0.5, 0.2].into_iter().flat_map(|share| {
        let run = (distance - gap) * share + NEAR_RADIUS * 2.0;
        BEARINGS.map(|turn| {
            view.position + axes.vector(Vec2::from_angle(turn * TAU).rotate(away) * run)
        })
    });
    let (from, radius) = (view.position, view.figure.radius);
    spots
        .filter(|&spot| axes.distance(spot, danger) > gap + NEAR_RADIUS * 1.5)
        .find(|&spot| view.layout.is_reachable(from, spot, radius))
}

fn flee(view: &BrainView, notes: &mut Notes, danger: Vec3, distance: f32) -> Progress {
    if view.distance_to(danger) >= distance {
        return Progress::DONE;
    }
    if notes.spot.is_none() || view.travel == Travel::Arrived {
        notes.count = notes.count.saturating_add(1);
        notes.spot = flee_spot(view, danger, distance);
    }
    // A leg limit, because in a dense crowd an NPC can keep arriving without getting anywhere.
    const MAX_LEGS: u32 = 32;
    match notes.spot.filter(|_| notes.count <= MAX_LEGS) {
        Some(spot) => go(view, Intent::go(spot, NEAR_RADIUS, view.order.gait)),
        None => Progress::failed(Failure::Cornered),
    }
}

/// Whether something is near enough to use, and in view but for the last `depth` metres.
fn is_in_reach(view: &BrainView, there: Vec3, depth: f32) -> bool {
    let axes = view.layout.axes;
    let range = view.tuning.interact_range + view.figure.radius;
    // The target may be on a wall or slightly inside it, like a panel, so test sight to a point in front of it.
    let toward = (there - view.position).normalize_or_zero() * axes.units_per_metre();
    let in_front = there - toward * depth.min(view.distance_to(there));
    let (at, eye) = (axes.point(view.position), view.figure.eye_height);
    axes.ground(there - view.position).length() <= range
        && (-STOREY / 2.0..eye + 0.6).contains(&(axes.point(there).height - at.height))
        && view.layout.sees(
            at.raised(eye),
            Point::new(axes.ground(in_front), at.height + eye),
        )
}

/// Goes to the slot that the NPC has claimed, and stays there. On a gun it attacks whoever it can.
fn use_slot(view: &BrainView, notes: &mut Notes, object: StableId) -> Progress {
    /// How far inside an object's own obstacle its slot may be, in metres.
    const DEPTH: f32 = 0.75;
    /// How far from its body an NPC can look into a hiding place, in metres.
    const LOOKS_IN_FROM: f32 = 0.6;
    const ARRIVED: u32 = 1;
    let Some((slot, facing)) = view.landmark else {
        return Progress::failed(Failure::Missing);
    };
    let mut intent = Intent::go(slot, EXACT_RADIUS, view.order.gait);
    let gap = view.layout.axes.ground(slot - view.position).length();
    // Whoever hides there keeps it off the slot itself.
    let looks_in = matches!(
        view.order.reason,
        Reason::SawHiding | Reason::CheckingHidingPlace
    ) && gap < view.figure.radius + LOOKS_IN_FROM;
    let has_stopped = looks_in || matches!(view.travel, Travel::Arrived | Travel::Blocked(_));
    if !is_in_reach(view, slot, DEPTH) {
        notes.stage = 0;
        return match view.travel {
            Travel::Arrived => Progress::failed(Failure::Unable),
            _ => go(view, intent),
        };
    } else if !has_stopped && notes.stage != ARRIVED {
        return intent.into();
    }
    (notes.stage, intent.interact) = (ARRIVED, Some(object));
    intent.go.take_if(|_| looks_in);
    intent.face = Some(if gap < view.figure.radius {
        look_point(view, facing, 0.0)
    } else {
        slot
    });
    let mut attacks = view.attacks.iter();
    if let Some(gun) = attacks.position(|attack| attack.name == SmartObject::MOUNTED_ATTACK) {
        let enemies = view.contacts.all().iter();
        let enemies = enemies.filter_map(|contact| Some((contact.enemy()?, contact)));
        let best = enemies.min_by_key(|&(id, contact)| {
            let is_watched = view.awareness.of(id).is_some_and(Meter::is_watched);
            (!is_watched, view.distance_to(contact.position).to_bits())
        });
        if let Some((enemy, contact)) = best {
            intent = intent.facing(contact.position).attacking(enemy);
            intent.using = Some(gun as u32);
        }
    }
    intent.into()
}

fn interact(view: &BrainView, target: StableId) -> Progress {
    let Some((there, _)) = view.landmark else {
        return Progress::failed(Failure::Missing);
    };
    if is_in_reach(view, there, view.figure.radius) {
        let mut intent = Intent::default().facing(there);
        intent.interact = Some(target);
        intent.into()
    } else if view.travel == Travel::Arrived {
        Progress::failed(Failure::Unable)
    } else {
        go(view, Intent::go(there, EXACT_RADIUS, view.order.gait))
    }
}

/// A position to face, at an angle from a direction.
fn look_point(view: &BrainView, ahead: Vec3, angle: f32) -> Vec3 {
    const LOOK_DISTANCE: f32 = 8.0;
    let axes = view.layout.axes;
    view.position
        + axes.vector(
            Vec2::from_angle(angle).rotate(axes.flatten(ahead).normalize_or_zero()) * LOOK_DISTANCE,
        )
}

/// The point to face now, while scanning to each side of `middle`.
fn scan_point(view: &BrainView, middle: Vec3, scan: Scan) -> Vec3 {
    // Multiples of the golden ratio, so that no two NPCs sweep in step.
    let own = (view.id.get() % 1024) as f32 * 0.618;
    let phase = scan.phase.filter(|phase| phase.is_finite()).unwrap_or(own);
    let share = view.clock.since(Tick(0)) / scan.period + phase;
    look_point(view, middle - view.position, Scan::angle(scan.arc, share))
}

fn patrol(view: &BrainView, notes: &mut Notes, route: &[Vec3], pauses: &[Pause]) -> Progress {
    let index = |notes: &Notes| notes.stage as usize % route.len().max(1);
    let pause = pauses.get(index(notes)).copied().unwrap_or_default();
    let wait = pause.wait.unwrap_or(view.tuning.patrol_pause);
    match (view.travel, notes.since) {
        (_, Some(since)) if view.clock.since(since) < wait => {
            let ahead = pause.facing.map(|facing| *facing).or(notes.spot);
            let angle = Scan::angle(pause.scan, view.clock.since(since) / wait);
            let face = ahead.map(|ahead| look_point(view, ahead, angle));
            return Intent { face, ..default() }.into();
        }
        (_, Some(_)) => (notes.since, notes.stage) = (None, notes.stage.wrapping_add(1)),
        (Travel::Arrived, _) => {
            (notes.since, notes.count) = (Some(view.clock.tick()), 0);
            notes.spot = (pause.scan > 0.0).then_some(view.facing);
            return Intent::default().into();
        }
        (Travel::Blocked(why), _) => {
            notes.count = notes.count.saturating_add(1);
            notes.stage = notes.stage.wrapping_add(1);
            if notes.count as usize >= route.len() {
                return Progress::failed(why);
            }
        }
        _ => {}
    }
    match route.get(index(notes)) {
        Some(&stop) => view.going_to(stop, NEAR_RADIUS / 2.0).into(),
        None => Progress::failed(Failure::Invalid),
    }
}

fn investigate(view: &BrainView, notes: &mut Notes, at: Vec3) -> Progress {
    /// How near it goes to a body, in metres.
    const BODY_DISTANCE: f32 = 1.5;
    let fixed = !view.locomotion.can_move();
    let is_by_a_body = |contact: &Contact| {
        matches!(contact.subject, Subject::Body(_))
            && view.layout.axes.distance(contact.position, at) < NEAR_RADIUS
    };
    let room = match view.contacts.all().iter().any(is_by_a_body) {
        true => BODY_DISTANCE,
        false => NEAR_RADIUS,
    };
    if notes.since.is_none() && (view.travel == Travel::Arrived || fixed) {
        (notes.since, notes.spot) = (Some(view.clock.tick()), Some(view.facing));
    }
    let Some((since, ahead)) = notes.since.zip(notes.spot) else {
        return go(view, view.going_to(at, room));
    };
    let share = view.clock.since(since) / view.tuning.look_around;
    if share < 1.0 {
        let axes = view.layout.axes;
        let way = Vec2::from_angle(share * TAU).rotate(axes.flatten(ahead));
        let around = view.position + axes.vector(way);
        let look = if fixed { at } else { around };
        return Intent::default().facing(look).into();
    }
    Progress::DONE
}

fn follow(view: &BrainView, offset: Vec2) -> Progress {
    /// Metres behind at which a follower breaks into a run.
    const CATCH_UP_DISTANCE: f32 = 3.0;
    let Some((leader, heading)) = view.landmark else {
        return Progress::failed(Failure::Missing);
    };
    let axes = view.layout.axes;
    let ahead = axes.flatten(heading);
    let step = axes.vector(ahead * offset.y + axes.right_of(ahead) * offset.x);
    let spot = view.layout.slide(leader, step, view.figure.radius);
    let gait = if view.distance_to(spot) > CATCH_UP_DISTANCE {
        Gait::Run
    } else {
        view.order.gait
    };
    let mut intent = Intent::go(spot, NEAR_RADIUS, gait);
    if view.order.or_closest {
        intent = intent.or_closest();
    }
    if view.travel == Travel::Arrived {
        intent.face = Some(view.position + heading);
    }
    go(view, intent)
}
