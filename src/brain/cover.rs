//! The reflex of an NPC that is under fire and has no answer: it takes cover, or else withdraws.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BrainView, Intent, Travel, tasks::refuge, tokens::Turn};
use crate::knowledge::{Contact, wariness::Attacked};
use crate::orders::{Gait, Task};
use crate::perception::{Meter, Source};
use crate::sim::{Tick, settings};
use crate::space::{PositionQuery, Reservations};

/// An attacker that it faces and cannot see is taken to be this many times its sight range away.
const BEYOND_SIGHT: f32 = 1.25;
/// But no further than this many metres.
const FURTHEST_GUESS: f32 = 30.0;
/// Seconds for which a contact says where an enemy is now.
const FRESH: f32 = 1.5;
/// Seconds between looks for a chance to hit back.
const LOOK: f32 = 0.5;
/// Seconds after it has left cover for which it remembers that there was no answer.
const REMEMBERED: f32 = 90.0;
/// The cosine of the widest angle between two attacks that are taken to have come from one place.
const SAME_BEARING: f32 = 0.85;

settings! {
    /// What an NPC does when it is shot at and cannot hit back. Its order waits meanwhile, unless it is the
    /// game's.
    pub struct CoverTuning {
        /// Seconds after the last attack for which it keeps out of the way. At 0 it never takes cover.
        lasts: f32 = 20.0, [0, 3600, "s"];
        /// Seconds under fire for which it stands where it was told to, if it could get at the attacker.
        patience: f32 = 1.5, [0, 3600, "s"];
        /// How far it looks for cover, in metres.
        radius: f32 = 16.0, [1, 60, "m"];
        /// How much further off it tries to get where there is none, in metres.
        withdrawal: f32 = 25.0, [0, 1000, "m"];
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cover {
    pub spot: Vec3,
    /// Where the attacker is supposed to be.
    pub threat: Vec3,
    pub until: Tick,
    /// No way led to where it could hit back.
    pub is_cut_off: bool,
}

impl Cover {
    pub fn intent(&self, travel: Travel) -> Intent {
        let going = Intent::go(self.spot, 0.15, Gait::Run).or_closest();
        match travel {
            Travel::Going => going,
            _ => going.facing(self.threat),
        }
    }

    /// Whether an intent leads here.
    pub fn is_at(&self, intent: &Intent) -> bool {
        intent.go.is_some_and(|go| go.to == self.spot)
    }

    /// The cover to be in after this step, or that it was last in.
    pub fn next(last: Option<Self>, attack: Option<Attacked>, view: &BrainView) -> Option<Self> {
        let clock = view.clock;
        let mut last = last.filter(|cover| clock.since(cover.until) < REMEMBERED);
        if let Some(cover) = &mut last
            && !clock.reached(cover.until)
            && clock.since(Tick(0)) % LOOK < view.elapsed
            && cover.can_hit_back(view)
        {
            (cover.until, cover.is_cut_off) = (clock.tick(), false);
        }
        let is_new = |attack: &Attacked| {
            clock.since(attack.tick) < view.elapsed && attack.bearing != Vec2::ZERO
        };
        let is_able = view.tuning.cover.lasts > 0.0 && view.locomotion.can_move();
        let attack = attack.filter(is_new).filter(|_| is_able);
        attack
            .and_then(|attack| Self::from_attack(last, &attack, view))
            .or(last)
    }

    fn can_hit_back(&self, view: &BrainView) -> bool {
        let reach = view.reach();
        let is_its_quarry = |enemy: &Contact| !matches!(view.order.task, Task::Attack { target, .. } if enemy.enemy() != Some(target));
        fresh_enemies(view).any(|enemy| {
            (is_watched(enemy, view) && reach.can_attack(enemy.position))
                || (self.is_cut_off
                    && is_its_quarry(enemy)
                    && enemy.radius < 2.0
                    && reach.can_get_at(enemy.position))
        })
    }

    fn from_attack(last: Option<Self>, attack: &Attacked, view: &BrainView) -> Option<Self> {
        let (clock, tuning, axes) = (view.clock, &view.tuning.cover, view.layout.axes);
        let current = last.filter(|cover| !clock.reached(cover.until));
        let is_chasing =
            matches!(view.order.task, Task::Attack { from: None, .. }) && current.is_none();
        let has_a_way =
            is_chasing && !view.falls_short && !matches!(view.travel, Travel::Blocked(_));
        let can_hit = |enemy| is_watched(enemy, view) && view.reach().can_attack(enemy.position);
        if has_a_way || view.swing.is_some() || fresh_enemies(view).any(can_hit) {
            return None;
        }
        let until = clock.after(tuning.lasts);
        let is_from_there = |cover: &Self| {
            axes.ground(cover.threat - view.position)
                .normalize_or_zero()
                .dot(attack.bearing)
                > SAME_BEARING
        };
        let is_on_its_way = matches!(
            view.travel,
            Travel::Going | Travel::Planning | Travel::Crossing
        );
        if let Some(cover) = current.filter(|cover| is_on_its_way && is_from_there(cover)) {
            return Some(Self { until, ..cover });
        }
        let (threat, is_sure) = locate(attack, view);
        let is_cut_off = last.is_some_and(|cover| cover.is_cut_off && is_from_there(&cover))
            || (is_sure && !view.reach().can_get_at(threat));
        let is_pinned = !is_on_its_way
            && view.turn == Turn::None
            && clock.since(attack.began) >= tuning.patience;
        if !is_cut_off && !is_pinned && current.is_none() {
            return None;
        }
        // Cover that it has been hit in is none. In a crowd too many may be hit at once to look for any.
        let may_hide = !current.is_some_and(|cover| is_from_there(&cover)) && !clock.is_crowded();
        let hidden = may_hide.then(|| hiding_place(threat, view)).flatten();
        let far = || refuge(view, threat, view.distance_to(threat) + tuning.withdrawal);
        Some(Self {
            spot: hidden.or_else(far).unwrap_or(view.position),
            threat,
            until,
            is_cut_off,
        })
    }
}

fn fresh_enemies<'a>(view: &'a BrainView) -> impl Iterator<Item = &'a Contact> {
    let contacts = view.contacts.all().iter();
    contacts.filter(|contact| contact.enemy().is_some() && view.clock.since(contact.tick) < FRESH)
}

fn is_watched(enemy: &Contact, view: &BrainView) -> bool {
    let meter = enemy.enemy().and_then(|id| view.awareness.of(id));
    meter.is_some_and(Meter::is_watched)
}

/// Where an attacker is taken to be, and whether the NPC has looked or listened well enough to go by that.
fn locate(attack: &Attacked, view: &BrainView) -> (Vec3, bool) {
    let axes = view.layout.axes;
    let is_on_the_bearing = |enemy: &&Contact| {
        let way = axes
            .ground(enemy.position - view.position)
            .normalize_or_zero();
        let is_a_guess = enemy.source == Source::Damage
            || (enemy.source == Source::Report && enemy.condition.is_none());
        !is_a_guess && way.dot(attack.bearing) > SAME_BEARING
    };
    if let Some(enemy) = fresh_enemies(view).find(is_on_the_bearing) {
        return (enemy.position, true);
    }
    let metres = (view.sight_range * BEYOND_SIGHT).min(FURTHEST_GUESS);
    let guess = view
        .layout
        .along_sight(axes.point(view.position), attack.bearing, metres);
    let faces_it = axes.flatten(view.facing).dot(attack.bearing) > SAME_BEARING;
    (axes.position(guess), faces_it)
}

fn hiding_place(threat: Vec3, view: &BrainView) -> Option<Vec3> {
    let query = PositionQuery::cover(view.position, threat)
        .within(view.position, view.tuning.cover.radius)
        .with_clearance(view.figure.radius);
    Some(
        query
            .find(view.layout, &mut Reservations::default())?
            .position,
    )
}
