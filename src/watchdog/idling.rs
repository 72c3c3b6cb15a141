//! Idle detection: finds an NPC that knows of an enemy and does nothing about it.

use std::{cell::LazyCell, collections::BTreeMap};

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{AlarmWriter, Symptom, Trackers};
use crate::actor::{
    ActorIndex, ActorKind, AlertLevel, Condition, Figure, Modifiers, Pose,
    status::awareness::{Awareness, Meter},
};
use crate::brain::{
    Approach, AttackKind, Attacks, Brain, Fallback, Locomotion, Mover, Route, Travel,
    attack::{cooldowns::AttackCooldowns, reach::AttackReach, token::AttackToken},
    tasks::progress::OrderProgress,
};
use crate::knowledge::{AlertDecay, Contact, Contacts};
use crate::orders::{Duty, Failure, Issuer, Outcome, Task};
use crate::pacing::EffectiveKnobs;
use crate::sim::{Clock, Point, StableId, Tick};
use crate::space::{AreaCosts, Layout, Layouts, NearestIndex};

/// Seconds between checks of one NPC.
const INTERVAL: f32 = 0.25;
/// An NPC that moves further than this many metres is not idle.
const LEAST_PROGRESS: f32 = 2.0;
/// Seconds after a wound or a near miss for which an NPC is under fire.
const UNDER_FIRE: f32 = 5.0;
/// An NPC waiting for an unreachable enemy may stand this many metres further off than its closest approach.
const WAITING_MARGIN: f32 = 5.0;
/// A friend is in the way if the gap between their bodies is under this many metres, on top of personal space.
const IN_THE_WAY: f32 = 0.6;

#[derive(Default)]
pub(crate) struct Tracker {
    periods: BTreeMap<StableId, IdlePeriod>,
    /// When each target was last being attacked.
    attacked: BTreeMap<StableId, Tick>,
}

/// A period during which an NPC has been idle.
struct IdlePeriod {
    since: Tick,
    from: Point,
    is_reported: bool,
}

#[derive(QueryData)]
pub(super) struct Npc {
    id: &'static StableId,
    brain: &'static Brain,
    pose: &'static Pose,
    condition: &'static Condition,
    modifiers: &'static Modifiers,
    figure: &'static Figure,
    locomotion: &'static Locomotion,
    mover: &'static Mover,
    costs: Option<&'static AreaCosts>,
    approach: &'static Approach,
    attacks: &'static Attacks,
    awareness: &'static Awareness,
    contacts: &'static Contacts,
    alert_decay: &'static AlertDecay,
    duty: &'static Duty,
    progress: &'static OrderProgress,
    route: &'static Route,
    cooldowns: &'static AttackCooldowns,
    token: &'static AttackToken,
}

/// One NPC that knows of an enemy, or is under fire.
struct Observation<'a, 'w, 's> {
    npc: &'a NpcItem<'w, 's>,
    at: Point,
    enemy: Option<&'a Contact>,
    is_under_fire: bool,
    layout: &'a Layout,
}

pub(crate) fn watch(
    npcs: Query<Npc>,
    (layouts, actors, knobs): (Layouts, Res<ActorIndex>, Res<EffectiveKnobs>),
    mut trackers: ResMut<Trackers>,
    mut alarms: AlarmWriter,
) {
    let (clock, patience) = (*alarms.clock, alarms.watchdog.patience);
    let (Tracker { periods, attacked }, checks) = (&mut trackers.idling, clock.every(INTERVAL));
    if clock.begins_period(patience) {
        periods.retain(|&id, _| actors.get(id).is_some());
        attacked.retain(|_, tick| clock.since(*tick) < patience);
    }
    let crowd = LazyCell::new(|| {
        let standing = (0..)
            .zip(actors.all())
            .filter(|(_, actor)| actor.kind == ActorKind::Npc && actor.condition.is_standing());
        NearestIndex::new(standing.map(|(index, actor)| (actor.at, index)).collect())
    });
    let mut found = Vec::new();
    for npc in npcs.iter().filter(|npc| checks.is_due(*npc.id)) {
        let Some(observed) = Observation::of(&npc, layouts.of(npc.costs), &clock) else {
            periods.remove(npc.id);
            continue;
        };
        if npc.cooldowns.is_running() {
            let target = npc.progress.intent.attack;
            attacked.extend(target.map(|target| (target, clock.tick())));
        }
        let waits_for_token = match npc.token {
            AttackToken::Waiting(claim) | AttackToken::Granted(claim) => attacked
                .get(&claim.target)
                .is_some_and(|&tick| clock.since(tick) < patience),
            _ => false,
        };
        let may_attack =
            !knobs.suppress_firing && knobs.fire_rate * npc.modifiers.attack_rate > 0.0;
        let fresh = || IdlePeriod {
            since: clock.tick(),
            from: observed.at,
            is_reported: false,
        };
        let period = periods.entry(*npc.id).or_insert_with(fresh);
        let is_due = clock.since(period.since) >= patience && !period.is_reported;
        let is_held_back = || {
            observed.is_waiting_nearby()
                || observed.is_cornered()
                || observed.is_behind_a_friend(&crowd, &actors)
        };
        if waits_for_token
            || !may_attack
            || observed.has_moved_from(period.from)
            || observed.is_occupied(&clock)
            || (clock.since(period.since) >= patience / 2.0
                && !period.is_reported
                && is_held_back())
        {
            *period = fresh();
        } else if is_due {
            period.is_reported = true;
            found.push((*npc.id, observed.cause()));
        }
    }
    found.sort();
    for (npc, cause) in found {
        alarms.raise(Symptom::Idle, Some(npc), cause);
    }
}

impl<'a, 'w, 's> Observation<'a, 'w, 's> {
    fn of(npc: &'a NpcItem<'w, 's>, layout: &'a Layout, clock: &Clock) -> Option<Self> {
        let at = npc.pose.at.filter(|_| npc.condition.can_act())?;
        let known = npc.contacts.all().iter();
        let enemies =
            known.filter(|contact| contact.enemy().is_some() && contact.alarm >= AlertLevel::Alert);
        let ordered = npc.progress.ordered().attack;
        let enemy = enemies.max_by_key(|contact| (contact.enemy() == ordered, contact.tick));
        let wariness = npc.alert_decay.wariness.as_ref();
        let attack = wariness.and_then(|wariness| wariness.attack);
        let is_under_fire = attack.is_some_and(|attack| {
            attack.bearing != Vec2::ZERO && clock.since(attack.tick) < UNDER_FIRE
        });
        (enemy.is_some() || is_under_fire).then_some(Self {
            npc,
            at,
            enemy,
            is_under_fire,
            layout,
        })
    }

    fn reach(&self) -> AttackReach<'_> {
        AttackReach {
            position: self.layout.axes.position(self.at),
            figure: self.npc.figure,
            locomotion: self.npc.locomotion,
            attacks: self.npc.attacks,
            layout: self.layout,
        }
    }

    fn task(&self) -> Option<&Task> {
        self.npc.duty.order().map(|order| &order.task)
    }

    /// Whether the game, by an order, a behaviour or its choice of fallback, has told the NPC not to fight.
    fn is_scripted(&self) -> bool {
        match self.npc.duty.issuer() {
            Some(Issuer::Game | Issuer::Routine | Issuer::Reaction) => true,
            Some(Issuer::Commander | Issuer::Director) => false,
            _ => self.npc.brain.fallback != Fallback::Instinct,
        }
    }

    fn has_moved_from(&self, from: Point) -> bool {
        let ignores_threat = matches!(self.task(), Some(Task::Patrol { .. }))
            && (self.is_under_fire || self.has_a_shot());
        self.at.distance(from) > LEAST_PROGRESS && !ignores_threat
    }

    fn has_a_shot(&self) -> bool {
        self.npc.contacts.all().iter().any(|contact| {
            let meter = contact.enemy().and_then(|id| self.npc.awareness.of(id));
            meter.is_some_and(Meter::is_watched) && self.reach().can_attack(contact.position)
        })
    }

    /// Whether the NPC is attacking, hiding, guarding, or waiting for the game.
    fn is_occupied(&self, clock: &Clock) -> bool {
        let (npc, travel) = (self.npc, self.npc.route.travel());
        if npc.cooldowns.0.is_some() || npc.progress.interacted || travel == Travel::Crossing {
            return true;
        }
        if !npc.locomotion.can_move() || npc.modifiers.speed == 0.0 {
            return self.is_scripted() || !self.has_a_shot();
        }
        let is_there = matches!(travel, Travel::Arrived | Travel::Idle);
        match self.task() {
            _ if npc.progress.cover(clock).is_some() => is_there,
            // A support NPC has no attack: it keeps its distance and helps its friends.
            Some(Task::Attack { from: None, .. }) => {
                is_there && npc.attacks.reach() == 0.0 && npc.approach.stand_off_min > 0.0
            }
            Some(Task::Attack { .. }) => {
                is_there && (self.is_scripted() || !self.is_under_fire) && !self.has_a_shot()
            }
            Some(Task::Hold { .. } | Task::Follow { .. } | Task::Patrol { .. }) => {
                is_there && (self.is_scripted() || !(self.is_under_fire || self.has_a_shot()))
            }
            // The NPC has arrived and is looking around.
            Some(Task::Investigate { .. }) => {
                travel == Travel::Idle && npc.progress.intent.go.is_none()
            }
            None => self.is_scripted(),
            _ => false,
        }
    }

    /// Whether the NPC is waiting about as close as it can get to an unreachable enemy.
    fn is_waiting_nearby(&self) -> bool {
        let (reach, axes) = (self.reach(), self.layout.axes);
        let is_chasing = matches!(self.task(), Some(Task::Attack { .. }));
        let enemy = self
            .enemy
            .filter(|_| is_chasing && (self.is_scripted() || !self.is_under_fire));
        enemy.is_some_and(|contact| {
            let position = contact.position;
            let is_near = |closest| {
                axes.distance(reach.position, position)
                    < axes.distance(closest, position) + WAITING_MARGIN
            };
            // A clear line is no use to a gun if darkness or foliage hides the enemy.
            let meter = contact.enemy().and_then(|id| self.npc.awareness.of(id));
            let is_blind = self.npc.route.falls_short()
                && !meter.is_some_and(Meter::is_in_sight)
                && !reach.can_reach_melee(position);
            (is_blind || !reach.can_engage(position))
                && reach.closest_to(position).is_none_or(is_near)
        })
    }

    /// Whether an enemy is inside the NPC's minimum firing range, and the NPC can neither melee nor back away.
    fn is_cornered(&self) -> bool {
        let attacks = self.npc.attacks.iter();
        let guns = attacks.filter(|attack| attack.enabled && attack.kind == AttackKind::Ranged);
        let least = guns.map(|gun| gun.min_range).reduce(f32::min);
        self.enemy.zip(least).is_some_and(|(enemy, least)| {
            let reach = self.reach();
            self.layout.axes.distance(reach.position, enemy.position) < least
                && !reach.can_reach_melee(enemy.position)
                && reach.spot_beyond(least, enemy.position).is_none()
        })
    }

    fn is_behind_a_friend(&self, crowd: &NearestIndex, actors: &ActorIndex) -> bool {
        let (npc, axes) = (self.npc, self.layout.axes);
        let Some(go) = npc.progress.intent.go else {
            return false;
        };
        let ahead = axes.ground(npc.route.corners(&axes).next().unwrap_or(go.to));
        let is_in_the_way = |index: u32| {
            let friend = &actors.all()[index as usize];
            let room =
                npc.figure.radius + friend.radius + npc.locomotion.personal_space + IN_THE_WAY;
            friend.at.distance(self.at) < room
                && friend.at.ground.distance(ahead) < self.at.ground.distance(ahead)
        };
        let mut blockers = crowd.nearest((self.at, 8.0), 1, is_in_the_way);
        blockers.next().is_some()
    }

    fn cause(&self) -> String {
        let (npc, axes) = (self.npc, self.layout.axes);
        let order = match (npc.duty.order(), npc.duty.slot.ended()) {
            (Some(order), _) => format!("its order is {} ({})", order.kind(), order.reason),
            (None, Some((order, Outcome::Failed(why)))) => {
                let kind = order.kind();
                return format!("it has no order, and its last, {kind}, failed because {why}");
            }
            (None, _) => return "it has no order".to_owned(),
        };
        let gap = |to: Vec3| self.at.distance(axes.point(to));
        let state = match (npc.route.travel(), self.enemy) {
            (Travel::Going | Travel::Blocked(Failure::Stuck), _)
                if *npc.mover != Mover::Kinematic =>
            {
                "the game does not move it as its `DesiredMotion` says".to_owned()
            }
            (Travel::Blocked(why), _) => format!("it cannot get there, because {why}"),
            (Travel::Planning, _) => "it gets no path".to_owned(),
            (Travel::Going, _) => "it tries to move, and gets nowhere".to_owned(),
            _ if self.is_under_fire && !self.has_a_shot() => {
                "it stands under fire that it cannot return".to_owned()
            }
            _ if self.has_a_shot() => "it has the enemy in reach, and starts no attack".to_owned(),
            (Travel::Arrived, _) => {
                let left = npc.progress.intent.go.map_or(0.0, |go| gap(go.to));
                format!("it counts as arrived {left:.1} m from its goal, with no friend in its way")
            }
            (_, Some(&Contact { position, .. })) => {
                let why = match self.layout.blocks_melee(self.at, axes.point(position)) {
                    true => "with something solid between them",
                    false => "and has no attack for that",
                };
                format!("it stands {:.1} m from the enemy, {why}", gap(position))
            }
            (_, None) => "it stands still".to_owned(),
        };
        format!("{order}, and {state}")
    }
}
