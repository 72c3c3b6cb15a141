//! Splitting the likeliest places among members, watching the exits, and giving up in time.

pub(crate) mod belief;

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{
    defence::defend,
    plan_builder::{PlanBuilder, failure, reason_of},
};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order};
use crate::settings::settings;
use crate::sim::{StableId, Tick};
use crate::space::{PlaceKind, PositionQuery, TerrainGrid};
use belief::Belief;

/// The side of the squares of cells that members are sent to.
const PATCH: i32 = 4;

/// Stands for the patch of a member that there was none for.
const NOWHERE: ([i32; 3], f32) = ([i32::MAX / 2; 3], 0.0);

/// A member is sent on once its patch has less than this share of the chance that it had.
const SPENT: f32 = 0.25;

/// A patch within this many metres of where another member is going is partly left to that one.
const SHARED_WITHIN: f32 = 12.0;

/// A sweep takes in more ground once no more than this share of the chance is left.
const WIDEN_BELOW: f32 = 0.1;

/// What a look costs on top of the walk there, in metres of walking.
const OVERHEAD: f32 = 8.0;

settings! {
    /// How the heuristic Commander searches. Times are in seconds and lengths in metres.
    pub struct SearchTuning {
        /// Whether a squad searches as a team. If not, everyone goes to the last known position,
        /// looks around, and goes back.
        as_a_team: bool = true;
        /// How long it looks for an enemy that it lost.
        lasts: f32 = 60.0, [0, 3600, "s"];
        /// The longest walk from the last known position that it considers.
        radius: f32 = 45.0, [2, 90, "m"];
        /// The walk over which the chance of a hiding place falls to about a third.
        falloff: f32 = 35.0, [1, 1000, "m"];
        /// The least speed that the enemy is taken to have left at, in metres per second.
        least_speed: f32 = 3.0, [0.1, 100, "m/s"];
        /// How long it looks around a body or a noise with no known enemy to it.
        sweep_lasts: f32 = 25.0, [0, 3600, "s"];
        /// How far around.
        sweep_radius: f32 = 14.0, [2, 90, "m"];
        /// It gives up early when no more than this share of the chance is left.
        hopeless_below: f32 = 0.03, [0, 1];
        /// One searcher in this many watches an exit instead.
        searchers_per_watcher: u32 = 4, [2, 1000];
        /// How long the squad stays suspicious afterwards.
        wary_for: f32 = 45.0, [0, 3600, "s"];
    }
}

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Search {
    pub belief: Belief,
    pub ends: Tick,
    /// What is said on the first orders.
    pub cause: Reason,
    /// The patch that each member was sent to, and its chance then.
    pub sent: BTreeMap<StableId, ([i32; 3], f32)>,
}

#[derive(Default)]
struct Patch {
    chance: f32,
    /// Its likeliest cell, and that cell's chance.
    best: (usize, f32),
}

/// The place nearest to a position that the squad can walk to.
fn on_foot(view: &CommanderView, position: Vec3) -> Vec3 {
    let walkers = view
        .members
        .iter()
        .filter(|member| member.locomotion.can_move());
    let nearest = walkers.min_by_key(|member| view.distance(member.position, position).to_bits());
    nearest
        .and_then(|member| member.reach(&view.layout).closest_to(position))
        .unwrap_or(position)
}

impl Search {
    /// For an enemy that was last at a position, with a velocity, on a tick.
    pub fn after(view: &CommanderView, trail: (Vec3, Vec3, Tick)) -> Self {
        let tuning = &view.tuning.search;
        let belief = Belief::of_flight(
            view,
            (on_foot(view, trail.0), trail.1, trail.2),
            tuning.radius,
        );
        Self::new(belief, view.clock.after(tuning.lasts), Reason::LostTarget)
    }

    /// For whoever is behind a body or a noise.
    pub fn around(view: &CommanderView, odd: &Contact) -> Self {
        Self::sweep(
            view,
            on_foot(view, odd.position),
            view.tuning.search.sweep_radius,
            odd.reason(),
        )
    }

    pub fn sweep(view: &CommanderView, middle: Vec3, radius: f32, cause: Reason) -> Self {
        let tuning = &view.tuning.search;
        let lasts = tuning.sweep_lasts * (radius / tuning.sweep_radius).max(1.0);
        Self::new(
            Belief::of_area(view, middle, radius),
            view.clock.after(lasts),
            cause,
        )
    }

    fn new(belief: Belief, ends: Tick, cause: Reason) -> Self {
        Self {
            belief,
            ends,
            cause,
            sent: default(),
        }
    }

    pub fn middle(&self) -> Vec3 {
        self.belief.middle()
    }

    /// Whether a position is on the ground that it is searching.
    pub fn covers(&self, view: &CommanderView, position: Vec3) -> bool {
        view.distance(self.middle(), position) <= self.belief.radius()
    }

    /// Takes a new clue into account, and gives the squad time to follow it up.
    pub fn add(&mut self, view: &CommanderView, clue: &Contact) {
        /// The share of all the chance that a clue has at first, which is less for one that may be a trick.
        const SHARES: (f32, f32) = (0.2, 0.5);
        if self.covers(view, clue.position) {
            let share = if clue.alarm < AlertLevel::Alert {
                SHARES.0
            } else {
                SHARES.1
            };
            self.belief.add(view, on_foot(view, clue.position), share);
            if clue.alarm >= AlertLevel::Alert || clue.reason() != Reason::HeardSomething {
                self.ends = self
                    .ends
                    .max(view.clock.after(view.tuning.search.sweep_lasts));
            }
        }
    }

    /// Whether it is for someone who was never seen. They may be further off than it has looked, so it
    /// takes all its time.
    fn is_thorough(&self) -> bool {
        !matches!(self.cause, Reason::LostTarget | Reason::Searching)
    }

    /// Gives orders, and says whether the search goes on.
    pub(super) fn step(&mut self, desk: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let (view, tuning) = (desk.view, &desk.view.tuning.search);
        let is_hopeless = self.belief.left() <= tuning.hopeless_below;
        if view.clock.reached(self.ends) || (is_hopeless && !self.is_thorough()) {
            return false;
        }
        let going_on = if tuning.as_a_team {
            self.comb(desk, free)
        } else {
            self.glance(desk, free)
        };
        if going_on {
            desk.plan.status.tactic = Tactic::Search;
            desk.plan.alert = Some((AlertLevel::Alert, Reason::Searching));
        }
        going_on
    }

    fn glance(&mut self, desk: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let mut going_on = false;
        for member in free {
            let is_new = self.sent.insert(member.id, default()).is_none();
            if is_new {
                desk.give(
                    member,
                    Order::investigate(self.belief.middle())
                        .or_closest()
                        .at(Gait::Run),
                    self.cause.clone(),
                );
            }
            going_on |= is_new || reason_of(member) == Some(&self.cause);
        }
        going_on
    }

    fn comb(&mut self, desk: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let (view, tuning) = (desk.view, &desk.view.tuning.search);
        let mut survey = self.belief.survey(&view.layout);
        self.belief.update(view, &survey);
        if self.is_thorough() && self.belief.left() <= WIDEN_BELOW {
            let radius = (self.belief.radius() + tuning.sweep_radius / 2.0)
                .min(tuning.radius.max(self.belief.radius()));
            self.belief = Belief::of_area(view, self.middle(), radius);
            survey = self.belief.survey(&view.layout);
            self.belief.update(view, &survey);
            self.sent.values_mut().for_each(|(_, chance)| *chance = 0.0);
        }
        let mut patches: BTreeMap<[i32; 3], Patch> = BTreeMap::new();
        for (cell, &chance) in self
            .belief
            .chances()
            .iter()
            .enumerate()
            .filter(|(_, chance)| **chance > 0.0)
        {
            let patch = patches
                .entry(
                    survey
                        .coordinates(cell)
                        .div_euclid(IVec2::splat(PATCH))
                        .extend(survey.storey(cell))
                        .into(),
                )
                .or_default();
            patch.chance += chance;
            if chance > patch.best.1 {
                patch.best = (cell, chance);
            }
            desk.plan
                .status
                .belief
                .push((survey.position(cell), chance));
        }

        let (anchors, mut searchers): (Vec<_>, Vec<_>) = free
            .iter()
            .copied()
            .partition(|it| desk.role(it) == Role::Anchor);
        for anchor in &anchors {
            let here = anchor
                .order
                .as_ref()
                .and_then(Order::destination)
                .unwrap_or(anchor.position);
            defend(desk, anchor, (here, view.tuning.roles.anchor_radius), None);
        }
        // The slowest watch, and whoever is watching goes on doing so.
        searchers.sort_by_key(|it| {
            (
                reason_of(it) != Some(&Reason::WatchingExit),
                it.locomotion.run.to_bits(),
            )
        });
        let watchers = searchers.len() / view.tuning.search.searchers_per_watcher as usize;
        for (rank, member) in searchers.into_iter().enumerate() {
            if rank < watchers && self.watch_exit(desk, member, &survey, &patches) {
                continue;
            }
            let holds_promise = self.sent.get(&member.id).is_some_and(|(patch, then)| {
                patches
                    .get(patch)
                    .is_some_and(|now| now.chance > then * SPENT)
            });
            if !holds_promise || member.order.is_none() {
                self.send(desk, member, &survey, &patches);
            }
        }
        true
    }

    /// Sends a member to the patch with the most chance for the least walking.
    fn send(
        &mut self,
        desk: &mut PlanBuilder,
        member: &MemberView,
        survey: &TerrainGrid,
        patches: &BTreeMap<[i32; 3], Patch>,
    ) {
        let view = desk.view;
        let before = self.sent.remove(&member.id);
        let given_up = before
            .filter(|_| failure(member).is_some())
            .map(|(patch, _)| patch);
        let start = survey.cell_at(member.position);
        let flood = survey.flood(
            start.or(survey.cell_at(self.belief.middle())),
            f32::INFINITY,
            |_| 1.0,
        );
        let worth = |key: &[i32; 3], patch: &Patch| {
            let apart = |(other, _): &([i32; 3], f32)| {
                (IVec3::from(*other).saturating_sub(IVec3::from(*key)))
                    .as_vec3()
                    .length()
                    * PATCH as f32
            };
            let own: f32 = self
                .sent
                .values()
                .map(|other| (apart(other) / SHARED_WITHIN).clamp(0.05, 1.0))
                .product();
            let beside = [IVec3::X, IVec3::Y, IVec3::NEG_X, IVec3::NEG_Y]
                .map(|step| IVec3::from(*key) + step);
            let around: f32 = beside
                .iter()
                .filter_map(|key| patches.get(&key.to_array()))
                .map(|it| it.chance)
                .sum();
            Some((patch.chance + around / 2.0) * own / (flood.get(patch.best.0)?.walked + OVERHEAD))
        };
        let is_allowed = |patch: &Patch| {
            let at = survey.position(patch.best.0);
            desk.leashed(member, at, &self.cause) == at
        };
        let open = patches
            .iter()
            .filter(|(key, patch)| Some(**key) != given_up && is_allowed(patch));
        let best = open.filter_map(|(key, patch)| Some((worth(key, patch)?, key, patch)));
        // The reasons for a small errand would keep the member from being sent on.
        let reason = if before.is_none() && self.cause != Reason::SomethingAmiss {
            self.cause.clone()
        } else {
            Reason::Searching
        };
        let (spot, sent) = match best.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, &key, patch)) => (survey.position(patch.best.0), (key, patch.chance)),
            // With nowhere left to look, it goes as near to the middle as it may, and then watches from there.
            None => {
                let spot = desk.leashed(member, self.middle(), &self.cause);
                self.sent.insert(member.id, NOWHERE);
                if before == Some(NOWHERE) && member.order.is_none() {
                    desk.watch(member, self.middle(), Reason::Searching);
                } else if before != Some(NOWHERE) {
                    desk.give(
                        member,
                        Order::investigate(spot).or_closest().at(Gait::Run),
                        reason,
                    );
                }
                return;
            }
        };
        self.sent.insert(member.id, sent);
        let current = member.order.as_ref().and_then(Order::destination);
        if current.is_none_or(|at| view.distance(at, spot) > 0.5) {
            desk.give(
                member,
                Order::investigate(spot).or_closest().at(Gait::Run),
                reason,
            );
        }
    }

    /// Posts a member where it sees the choke point or the exit that has the most chance near it.
    fn watch_exit(
        &mut self,
        desk: &mut PlanBuilder,
        member: &MemberView,
        survey: &TerrainGrid,
        patches: &BTreeMap<[i32; 3], Patch>,
    ) -> bool {
        let view = desk.view;
        let promise = |at: Vec3| {
            let near = patches
                .values()
                .filter(|it| view.distance(survey.position(it.best.0), at) < SHARED_WITHIN);
            near.map(|patch| patch.chance).sum::<f32>()
        };
        let watched =
            |member: &MemberView, order: Option<&Order>| match order.or(member.order.as_ref()) {
                Some(Order {
                    task: crate::orders::Task::Hold { toward, .. },
                    reason: Reason::WatchingExit,
                    ..
                }) => *toward,
                _ => None,
            };
        let least = self.belief.left() * view.tuning.search.hopeless_below;
        if watched(member, None).is_some_and(|exit| promise(exit) > least) {
            return true;
        }
        let radius = self.belief.radius();
        let flood = survey.flood(survey.cell_at(self.belief.middle()), radius, |_| 1.0);
        let derived = survey
            .choke_points(&flood)
            .into_iter()
            .chain(survey.exits(&flood, radius / 2.0));
        let marked = view
            .turf
            .marked(PlaceKind::Exit)
            .chain(view.turf.marked(PlaceKind::ChokePoint));
        let exits = derived
            .map(|cell| survey.position(cell))
            .chain(marked.map(|place| place.position));
        let others = view.members.iter().filter(|other| other.id != member.id);
        let taken: Vec<_> = others
            .filter_map(|other| watched(other, desk.plan.orders.get(&other.id)))
            .collect();
        let exits = exits.filter(|&exit| {
            desk.leashed(member, exit, &self.cause) == exit
                && taken
                    .iter()
                    .all(|&at| view.distance(at, exit) > SHARED_WITHIN)
        });
        let worth = exits
            .map(|exit| (promise(exit), exit))
            .filter(|(promise, _)| *promise > least);
        let worth = worth
            .map(|(promise, exit)| (promise / (desk.gap(member, exit) + OVERHEAD * 2.0), exit));
        let Some((_, exit)) = worth.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return false;
        };
        let overlooking = PositionQuery::new(member.position, exit, 6.0)
            .filter(|it| it.distance(exit) > 2.0 && it.sees(exit));
        let Some(spot) = desk.find(member, overlooking) else {
            return false;
        };
        self.sent.remove(&member.id);
        desk.station(member, spot, exit, Reason::WatchingExit);
        true
    }
}
