//! Taking cover: an NPC that is under fire and cannot hit back hides, charges the attacker, or withdraws.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{flee_spot, view::BrainView};
use crate::actor::status::awareness::Meter;
use crate::brain::{Intent, Travel, attack::token::AttackToken};
use crate::knowledge::{Contact, wariness::Attacked};
use crate::orders::{Gait, Task};
use crate::perception::Source;
use crate::settings::settings;
use crate::sim::Tick;
use crate::space::{PositionQuery, Reservations};

/// An unseen attacker is assumed to be this many times the NPC's sight range away.
const BEYOND_SIGHT: f32 = 1.25;
/// The cap on that guess, in metres.
const FURTHEST_GUESS: f32 = 30.0;
/// The age in seconds up to which a contact counts as the enemy's current position.
const FRESH_CONTACT_AGE: f32 = 1.5;
/// A contact accurate to this many metres is precise enough to tell a crate's top from the ground beside it.
const EXACT_CONTACT_RADIUS: f32 = 1.0;
/// Seconds between checks for a chance to hit back.
const HIT_BACK_CHECK_INTERVAL: f32 = 0.5;
/// Seconds after leaving cover for which an NPC remembers that it could not hit back.
const MEMORY_TIME: f32 = 90.0;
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
        /// How far from an attacker that it cannot get at it withdraws to where there is none, in metres.
        withdrawal: f32 = 40.0, [0, 1000, "m"];
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cover {
    pub spot: Vec3,
    /// The attacker's estimated position.
    pub threat: Vec3,
    pub until: Tick,
    /// The NPC found no path to a spot from which it could hit back.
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

    /// The cover state after this step. Expired cover is kept for `MEMORY_TIME`.
    pub fn next(last: Option<Self>, attack: Option<Attacked>, view: &BrainView) -> Option<Self> {
        let clock = view.clock;
        let mut last = last.filter(|cover| clock.since(cover.until) < MEMORY_TIME);
        if let Some(cover) = &mut last
            && !clock.reached(cover.until)
            && clock.since(Tick(0)) % HIT_BACK_CHECK_INTERVAL < view.elapsed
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

    /// Whether the NPC is charging the attacker instead of hiding.
    fn is_a_charge(&self) -> bool {
        self.spot == self.threat
    }

    fn can_hit_back(&self, view: &BrainView) -> bool {
        let reach = view.reach();
        let axes = view.layout.axes;
        let from_the_threat =
            |enemy: &&Contact| axes.distance(enemy.position, self.threat).to_bits();
        let contacts = view.contacts.all().iter();
        let known = contacts.filter(|contact| contact.enemy().is_some());
        let attacker = known.min_by_key(from_the_threat).map(|enemy| enemy.subject);
        let would_go_for = |enemy: &Contact| match view.order.task {
            Task::Attack { target, from: None } => enemy.enemy() == Some(target),
            _ => self.is_cut_off && attacker == Some(enemy.subject),
        };
        fresh_enemies(view).any(|enemy| {
            (is_watched(enemy, view) && reach.can_attack(enemy.position))
                || (would_go_for(enemy)
                    && enemy.radius < EXACT_CONTACT_RADIUS
                    && reach.can_engage(enemy.position))
        })
    }

    fn from_attack(last: Option<Self>, attack: &Attacked, view: &BrainView) -> Option<Self> {
        let (clock, tuning, axes) = (view.clock, &view.tuning.cover, view.layout.axes);
        let current = last.filter(|cover| !clock.reached(cover.until));
        let is_chasing = matches!(view.order.task, Task::Attack { from: None, .. });
        let has_a_way = is_chasing
            && current.is_none()
            && !view.falls_short
            && !matches!(view.travel, Travel::Blocked(_));
        let can_hit = |enemy| is_watched(enemy, view) && view.reach().can_attack(enemy.position);
        if has_a_way || view.swing.is_some() || fresh_enemies(view).any(can_hit) {
            return None;
        }
        let is_from_there = |cover: &Self| is_on_bearing(cover.threat, attack, view);
        let known = locate_attacker(attack, view);
        let is_on_its_way = matches!(
            view.travel,
            Travel::Going | Travel::Planning | Travel::Crossing
        );
        let seen = known
            .filter(|enemy| enemy.radius < EXACT_CONTACT_RADIUS)
            .map(|enemy| (enemy.position, !view.reach().can_engage(enemy.position)));
        let (earlier, until) = (current.filter(is_from_there), clock.after(tuning.lasts));
        // A charge ignores new sightings until within half of `withdrawal`, so that the NPC does not dither.
        let still_holds = |cover: &Self| {
            seen.is_none_or(|(_, is_cut_off)| is_cut_off == cover.is_cut_off)
                || (cover.is_a_charge() && view.distance_to(cover.threat) > tuning.withdrawal / 2.0)
        };
        if let Some(mut cover) = earlier.filter(|cover| is_on_its_way && still_holds(cover)) {
            if !cover.is_a_charge() {
                cover.until = until;
            }
            return Some(cover);
        }
        let remembered = last.filter(|cover| cover.is_cut_off && is_from_there(cover));
        let (threat, is_cut_off) = seen
            .or(remembered.map(|cover| (cover.threat, true)))
            .unwrap_or_else(|| {
                let threat =
                    known.map_or_else(|| guess_attacker(attack, view), |enemy| enemy.position);
                let has_looked =
                    known.is_some() || axes.flatten(view.facing).dot(attack.bearing) > SAME_BEARING;
                (threat, has_looked && !view.reach().can_engage(threat))
            });
        let is_pinned = !is_on_its_way
            && view.token == AttackToken::None
            && clock.since(attack.began) >= tuning.patience;
        if !is_cut_off && !is_pinned && current.is_none() {
            return None;
        }
        // Do not hide again if hit in cover. Skip the search in a crowd, where too many NPCs may be hit at once.
        let may_hide = earlier.is_none_or(|cover| cover.is_a_charge())
            && (is_cut_off || !is_chasing)
            && !clock.is_crowded();
        let hidden = may_hide.then(|| hiding_place(threat, view)).flatten();
        let (gap, is_armed) = (view.distance_to(threat), view.attacks.reach() > 0.0);
        // With no cover, charge if the attacker is reachable, or if the NPC is still hit after a full withdrawal.
        if hidden.is_none() && is_armed && (!is_cut_off || gap > tuning.withdrawal * 0.9) {
            let until = clock
                .after((gap / view.locomotion.run.max(0.1)).min(tuning.lasts) + tuning.patience);
            return Some(Self {
                spot: threat,
                threat,
                until,
                is_cut_off: false,
            });
        }
        let far = || flee_spot(view, threat, tuning.withdrawal.max(gap));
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
    contacts.filter(|contact| {
        contact.enemy().is_some() && view.clock.since(contact.tick) < FRESH_CONTACT_AGE
    })
}

fn is_watched(enemy: &Contact, view: &BrainView) -> bool {
    let meter = enemy.enemy().and_then(|id| view.awareness.of(id));
    meter.is_some_and(Meter::is_watched)
}

fn is_on_bearing(position: Vec3, attack: &Attacked, view: &BrainView) -> bool {
    let way = view.layout.axes.ground(position - view.position);
    way.normalize_or_zero().dot(attack.bearing) > SAME_BEARING
}

/// The enemy that it has seen or heard on an attack's bearing.
fn locate_attacker<'a>(attack: &Attacked, view: &'a BrainView) -> Option<&'a Contact> {
    fresh_enemies(view).find(|enemy| {
        let is_a_guess = enemy.source == Source::Damage
            || (enemy.source == Source::Report && enemy.condition.is_none());
        !is_a_guess && is_on_bearing(enemy.position, attack, view)
    })
}

/// Where an attacker that it has neither seen nor heard is taken to be.
fn guess_attacker(attack: &Attacked, view: &BrainView) -> Vec3 {
    let (layout, from) = (view.layout, view.layout.axes.point(view.position));
    let metres = (view.sight_range * BEYOND_SIGHT).min(FURTHEST_GUESS);
    let end = layout.along_sight(from, attack.bearing, metres);
    layout.axes.position(end)
}

fn hiding_place(threat: Vec3, view: &BrainView) -> Option<Vec3> {
    let query = PositionQuery::cover(view.position, threat)
        .within(view.position, view.tuning.cover.radius)
        .with_clearance(view.figure.radius);
    let found = query.find(view.layout, &mut Reservations::default())?;
    Some(found.position)
}
