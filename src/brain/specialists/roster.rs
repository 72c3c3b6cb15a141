//! Built-in specialists: sniper, revenant, bulwark, splitter, leaper and howler. They use only what a game could.

use bevy::prelude::*;

use super::{Act, Specialist, SpecialistAppExt, Specialists};
use crate::brain::{AttackKind, AttackPhase, BrainView, Intent, Notes, Rally};
use crate::orders::{Gait, Task};
use crate::settings::{OutOfRange, check, settings};

/// The believed position of the enemy that the NPC's intent attacks.
fn target_position(view: &BrainView, act: &Act) -> Option<Vec3> {
    view.whereabouts(act.intent.attack?)
}

fn first_attack(view: &BrainView, kind: AttackKind) -> Option<u32> {
    let index = view.attacks.iter().position(|attack| attack.kind == kind)?;
    Some(index as u32)
}

fn is_recovering(view: &BrainView) -> bool {
    view.swing
        .is_some_and(|swing| swing.phase == AttackPhase::Recovery)
}

/// Runs to `notes.spot` and holds fire, until `seconds` after `notes.since`.
fn relocate(view: &BrainView, notes: &mut Notes, act: &mut Act, seconds: f32) {
    let is_recent = |since| view.clock.since(since) < seconds;
    notes.spot = notes.spot.filter(|_| notes.since.is_some_and(is_recent));
    notes.stage = notes.spot.is_some().into();
    if let Some((spot, enemy)) = notes.spot.zip(target_position(view, act)) {
        act.intent = Intent::go(spot, 0.2, Gait::Run).facing(enemy);
    }
}

/// Sets `notes.spot` to a point `metres` away and `degrees` off the direction to `enemy`, alternating sides.
fn pick_spot(view: &BrainView, notes: &mut Notes, enemy: Vec3, (degrees, metres): (f32, f32)) {
    if notes.spot.is_none() {
        let axes = view.layout.axes();
        let is_left = (u64::from(notes.count) + view.id.get()).is_multiple_of(2);
        let side = if is_left { 1.0 } else { -1.0 };
        let way = Vec2::from_angle(degrees.to_radians() * side)
            .rotate(axes.ground(enemy - view.position));
        let step = axes.vector(way.normalize_or_zero() * metres);
        notes.spot = Some(view.layout.slide(view.position, step, view.figure.radius));
        notes.count = notes.count.wrapping_add(1);
    }
    notes.since = Some(view.clock.tick());
}

settings! {
    /// `"sniper"`: it only ever shoots, and steps aside after each bolt. Its stage is 1 meanwhile.
    pub struct Sniper {
        /// How far it steps, in metres.
        shift: f32 = 2.5, [0, 100, "m"];
        /// How long it gives that, in seconds.
        shift_time: f32 = 0.8, [0, 60, "s"];
    }
}

impl Specialist for Sniper {
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        if let Some(enemy) = target_position(view, act).filter(|_| is_recovering(view)) {
            pick_spot(view, notes, enemy, (90.0, self.shift));
        }
        relocate(view, notes, act, self.shift_time);
        act.intent.using = first_attack(view, AttackKind::Ranged);
        act.intent.attack = act.intent.using.and(act.intent.attack);
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

settings! {
    /// `"revenant"`: it fires bolts from afar, and up close, in stage 1, only strikes.
    pub struct Revenant {
        /// The distance at which it goes over to melee, in metres.
        melee_within: f32 = 5.0, [0, 1000, "m"];
        /// The distance at which it goes back to bolts.
        bolts_beyond: f32 = 8.0, [0, 1000, "m"];
    }
}

impl Specialist for Revenant {
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        // It does not close in from a spot that it holds, nor on an enemy other than its order's.
        let stays = matches!(view.order.task, Task::Attack { from, target }
            if from.is_some() || act.intent.attack.is_some_and(|enemy| enemy != target));
        let border = if stays {
            view.attacks.ranges().fold(self.melee_within, f32::min)
        } else if notes.stage == 1 {
            self.bolts_beyond.max(self.melee_within)
        } else {
            self.melee_within
        };
        // The order sets `using` only when melee cannot reach the enemy, so then the revenant stays ranged.
        let is_close = act.intent.using.is_none()
            && target_position(view, act).is_some_and(|enemy| view.distance_to(enemy) < border);
        notes.stage = is_close.into();
        act.intent.using = match is_close {
            true => first_attack(view, AttackKind::Melee),
            false => first_attack(view, AttackKind::Ranged),
        };
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

settings! {
    /// `"bulwark"`: it turns slowly behind a shield. That is down, in stage 1, after each blow, and
    /// while it puts on a spurt after an enemy that keeps away.
    pub struct Bulwark {
        /// The whole width of the shield, in degrees.
        arc: f32 = 140.0, [0, 360, "°"];
        /// The share of its turn rate that it has.
        turning: f32 = 0.25, [0, 1];
        /// The distance beyond which an enemy is keeping away, in metres.
        far: f32 = 5.0, [0, 1000];
        /// Seconds of that after which it puts on a spurt.
        patience: f32 = 3.5, [0, 3600];
        /// Seconds that the spurt lasts.
        spurt_time: f32 = 1.5, [0, 3600];
        /// What the spurt multiplies its speed by.
        spurt: f32 = 1.7, [0, 10];
    }
}

impl Specialist for Bulwark {
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        let enemy = target_position(view, act);
        // It keeps its shield to the enemy even while it goes round.
        act.intent.face = enemy.or(act.intent.face);
        let is_far = enemy.is_some_and(|enemy| view.distance_to(enemy) > self.far);
        let waited = notes.since.map_or(0.0, |since| view.clock.since(since));
        if !is_far || waited >= self.patience + self.spurt_time {
            notes.since = None;
        } else {
            notes.since.get_or_insert(view.clock.tick());
        }
        let spurts = is_far && waited >= self.patience;
        if let Some(go) = act.intent.go.as_mut().filter(|_| spurts) {
            go.pace *= self.spurt;
        }
        let is_open = spurts || is_recovering(view);
        notes.stage = is_open.into();
        (act.shield, act.turning) = ((!is_open).then_some(self.arc), Some(self.turning));
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

settings! {
    /// `"splitter"`: it asks for smaller NPCs when it dies.
    pub struct Splitter: Clone {
        /// The name of their type.
        into: String = "shard".to_owned();
        /// How many.
        count: u32 = 3, [1, 1000];
    }
}

impl Specialist for Splitter {
    fn fall(&self, act: &mut Act) {
        act.split = Some((self.into.clone(), self.count));
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

settings! {
    /// `"leaper"`: it crouches and leaps, and then, in stage 1, darts off to get room for another.
    pub struct Leaper: Clone {
        /// The name of the attack that is its leap.
        attack: String = "leap".to_owned();
        /// How far it darts off, in metres.
        retreat: f32 = 6.0, [0, 100, "m"];
        /// How long it gives that, in seconds.
        retreat_time: f32 = 1.2, [0, 60, "s"];
    }
}

impl Specialist for Leaper {
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        let has_landed = is_recovering(view)
            && view.swing.map(|swing| swing.attack) == view.attacks.named(&self.attack);
        if let Some(enemy) = target_position(view, act).filter(|_| has_landed) {
            pick_spot(view, notes, enemy, (135.0, self.retreat));
        }
        relocate(view, notes, act, self.retreat_time);
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

settings! {
    /// `"howler"`: in a fight it stops, winds up in stage 1, and rallies its friends.
    pub struct Howler {
        /// Seconds between howls.
        interval: f32 = 3.5, [0, 3600, "s"];
        /// Seconds for which it winds up.
        wind_up: f32 = 0.8, [0, 60, "s"];
        /// What a howl does.
        rally: Rally = default();
    }
}

impl Specialist for Howler {
    fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
        let elapsed = notes
            .since
            .map_or(f32::INFINITY, |since| view.clock.since(since));
        let stage = match notes.stage {
            0 if elapsed >= self.interval && act.intent.attack.is_some() => 1,
            1 if elapsed >= self.wind_up => 0,
            stage => stage,
        };
        if stage != notes.stage {
            (notes.stage, notes.since) = (stage, Some(view.clock.tick()));
            act.rally = (stage == 0).then_some(self.rally);
        }
        if stage == 1 {
            act.intent.go = None;
        }
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

pub(crate) fn plugin(app: &mut App) {
    let own = app.world_mut().remove_resource::<Specialists>();
    app.add_specialist::<Sniper>("sniper")
        .add_specialist::<Revenant>("revenant")
        .add_specialist::<Bulwark>("bulwark")
        .add_specialist::<Splitter>("splitter")
        .add_specialist::<Leaper>("leaper")
        .add_specialist::<Howler>("howler");
    // A game's specialist overrides the built-in of the same name, even if it was registered first.
    let mut all = app.world_mut().resource_mut::<Specialists>();
    all.factories.extend(own.unwrap_or_default().factories);
}
