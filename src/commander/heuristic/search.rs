//! Coordinated search: splits the likeliest places among members, watches exits, and times out.

pub(crate) mod belief;

use std::collections::BTreeMap;

use bevy::{platform::collections::HashMap, prelude::*};

use super::{defence::defend, plan_builder::PlanBuilder};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, Role, Tactic};
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, Task};
use crate::settings::settings;
use crate::sim::{StableId, Tick};
use crate::space::{PlaceKind, PositionQuery, TerrainGrid};
use belief::Belief;

/// The side of a patch, in cells. Members are sent to square patches, not to single cells.
const PATCH: i32 = 4;

/// The entry in `Search::sent` for a member when no patch was left for it.
const NOWHERE: ([i32; 3], f32) = ([i32::MAX / 2; 3], 0.0);

/// A member is reassigned once its patch's chance falls below this share of its value on assignment.
const EXHAUSTED_BELOW: f32 = 0.25;

/// A patch within this many metres of another member's patch scores lower, which spreads the searchers out.
const SHARED_WITHIN: f32 = 12.0;

/// A thorough search widens its radius once no more than this share of the chance is left.
const WIDEN_BELOW: f32 = 0.1;

/// The fixed cost of checking a patch, added to the walk there, in metres of walking.
const OVERHEAD: f32 = 8.0;

/// Seconds for which the rest of a decision that ran out of budget uses the same belief.
const UPDATE_LASTS: f32 = 0.5;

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
    /// The reason given with each member's first order.
    pub cause: Reason,
    /// The patch that each member was sent to, and its chance then.
    pub sent: BTreeMap<StableId, ([i32; 3], f32)>,
}

#[derive(Default)]
struct Patch {
    chance: f32,
    /// Its likeliest cell.
    best_cell: usize,
    best_chance: f32,
}

/// Patches, keyed by ground coordinates and storey.
type Patches = BTreeMap<[i32; 3], Patch>;

fn patches_of(belief: &Belief, grid: &TerrainGrid) -> Patches {
    let keyed = belief.likely_cells().map(|(cell, chance)| {
        let square = grid.coordinates(cell).div_euclid(IVec2::splat(PATCH));
        (square.extend(grid.storey(cell)), cell, chance)
    });
    let (mut patches, mut keyed) = (Patches::new(), keyed.peekable());
    while let Some(&(key, ..)) = keyed.peek() {
        let patch = patches.entry(key.into()).or_default();
        while let Some((_, cell, chance)) = keyed.next_if(|next| next.0 == key) {
            patch.chance += chance;
            if chance > patch.best_chance {
                (patch.best_cell, patch.best_chance) = (cell, chance);
            }
        }
    }
    patches
}

/// The fewest seconds for which a member watches an exit. The chance near one, and the number of members that can
/// be spared, may change on every decision.
const LEAST_WATCH: f32 = 4.0;

fn run_to_investigate(spot: Vec3) -> Order {
    Order::investigate(spot).or_closest().at(Gait::Run)
}

/// Whether a member has just set out for a spot close by. Two patches on either side of a wall each regain their
/// chance once out of its sight, so without this it would turn from one to the other and reach neither.
fn is_committed(builder: &PlanBuilder, member: &MemberView) -> bool {
    const SECONDS: f32 = 1.5;
    let is_near = |at| builder.distance(member, at) < OVERHEAD;
    member.has_reason(Reason::Searching)
        && member.order_age < SECONDS
        && member.destination().is_some_and(is_near)
}

/// The place nearest to a position that the squad can walk to.
fn nearest_walkable(view: &CommanderView, position: Vec3) -> Vec3 {
    let walkers = view.members.iter().filter(|npc| npc.locomotion.can_move());
    let nearest = walkers.min_by_key(|member| view.distance(member.position, position).to_bits());
    nearest
        .and_then(|member| member.reach(&view.layout).closest_to(position))
        .unwrap_or(position)
}

/// The patch with the best ratio of gain to walking distance. `goals` has the gain and the key at each patch's cell.
///
/// It is a branch and bound: the flood stops once even the greatest gain is too far to win.
fn best_patch(
    grid: &TerrainGrid,
    start: Option<usize>,
    goals: HashMap<usize, (f32, [i32; 3])>,
) -> Option<[i32; 3]> {
    grid.count_steps(goals.len() * 4);
    let most = goals.values().map(|&(gain, _)| gain).reduce(f32::max)?;
    let (mut best, mut left) = (None::<(f32, [i32; 3])>, goals.len());
    grid.flood_until(
        start,
        f32::INFINITY,
        None,
        |_| 1.0,
        |settled| {
            let cost = settled.way.walked + OVERHEAD;
            if let Some(&(gain, key)) = goals.get(&settled.cell) {
                left -= 1;
                if best.is_none_or(|best| (gain / cost, key) > best) {
                    best = Some((gain / cost, key));
                }
            }
            // With area costs, cells do not come in the order of their walking distance.
            let is_beaten = |(worth, _)| worth > most / cost && !grid.has_area_costs();
            left == 0 || best.is_some_and(is_beaten)
        },
    );
    best.map(|(_, key)| key)
}

impl Search {
    /// A search for a lost enemy, from its last known position, velocity and tick.
    pub fn after(view: &CommanderView, (position, velocity, tick): (Vec3, Vec3, Tick)) -> Self {
        let tuning = &view.tuning.search;
        let trail = (nearest_walkable(view, position), velocity, tick);
        let belief = Belief::of_flight(view, trail, tuning.radius);
        Self::new(belief, view.clock.after(tuning.lasts), Reason::LostTarget)
    }

    /// A search around a clue, such as a body or a noise, for its unknown cause.
    pub fn around(view: &CommanderView, clue: &Contact) -> Self {
        let radius = view.tuning.search.sweep_radius;
        let middle = nearest_walkable(view, clue.position);
        Self::sweep(view, middle, radius, clue.reason())
    }

    pub fn sweep(view: &CommanderView, middle: Vec3, radius: f32, cause: Reason) -> Self {
        let tuning = &view.tuning.search;
        let lasts = tuning.sweep_lasts * (radius / tuning.sweep_radius).max(1.0);
        let belief = Belief::of_area(view, middle, radius);
        Self::new(belief, view.clock.after(lasts), cause)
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
        self.belief.middle
    }

    /// Whether a position is within the search area.
    pub fn covers(&self, view: &CommanderView, position: Vec3) -> bool {
        view.distance(self.middle(), position) <= self.belief.radius
    }

    /// Takes a new clue into account, and gives the squad time to follow it up.
    pub fn add(&mut self, view: &CommanderView, clue: &Contact) {
        if self.covers(view, clue.position) {
            // A faint clue may be a decoy, so it gets a smaller share of the total chance.
            let is_faint = clue.alarm < AlertLevel::Alert;
            let share = if is_faint { 0.2 } else { 0.5 };
            self.belief
                .add(view, nearest_walkable(view, clue.position), share);
            if !is_faint || clue.reason() != Reason::HeardSomething {
                let extended = view.clock.after(view.tuning.search.sweep_lasts);
                self.ends = self.ends.max(extended);
            }
        }
    }

    /// Whether the search is for someone who was never seen. They may be outside the area searched so far,
    /// so the search runs for its full time.
    fn is_thorough(&self) -> bool {
        !matches!(self.cause, Reason::LostTarget | Reason::Searching)
    }

    /// Gives orders, and says whether the search goes on.
    pub(super) fn step(&mut self, builder: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let (view, tuning) = (builder.view, &builder.view.tuning.search);
        let is_hopeless = self.belief.left() <= tuning.hopeless_below;
        if view.clock.reached(self.ends) || (is_hopeless && !self.is_thorough()) {
            return false;
        }
        let going_on = if tuning.as_a_team {
            self.search_as_team(builder, free)
        } else {
            self.check_last_position(builder, free)
        };
        if going_on {
            builder.plan.status.tactic = Tactic::Search;
            builder.plan.alert = Some((AlertLevel::Alert, Reason::Searching));
        }
        going_on
    }

    fn check_last_position(&mut self, builder: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let mut going_on = false;
        for member in free {
            let is_new = self.sent.insert(member.id, default()).is_none();
            if is_new {
                let order = run_to_investigate(self.middle());
                builder.give(member, order, self.cause.clone());
            }
            going_on |= is_new || member.reason() == Some(&self.cause);
        }
        going_on
    }

    fn search_as_team(&mut self, builder: &mut PlanBuilder, free: &[&MemberView]) -> bool {
        let (view, tuning) = (builder.view, &builder.view.tuning.search);
        // Making the belief may have used up the tick's budget.
        if view.clock.is_crowded() && view.budget.put_off_if_spent() {
            return true;
        }
        let mut grid = self.belief.grid(view);
        // Each update counts as a look, so a decision that takes several ticks makes only one.
        let is_updated = view.budget.is_resumed()
            && view.clock.since(self.belief.updated) < UPDATE_LASTS
            && self.belief.chances.iter().any(|&chance| chance > 0.0);
        if !is_updated {
            self.belief.update(view, &grid);
        }
        if self.is_thorough() && self.belief.left() <= WIDEN_BELOW {
            let radius = (self.belief.radius + tuning.sweep_radius / 2.0)
                .min(tuning.radius.max(self.belief.radius));
            self.belief = Belief::of_area(view, self.middle(), radius);
            grid = self.belief.grid(view);
            self.belief.update(view, &grid);
            self.sent.values_mut().for_each(|(_, chance)| *chance = 0.0);
        }
        let patches = patches_of(&self.belief, &grid);
        let likely = self
            .belief
            .likely_cells()
            .map(|(cell, chance)| (grid.position(cell), chance));
        builder.plan.status.belief.extend(likely);

        let (anchors, mut searchers) = builder.split_by_role(free, Role::Anchor);
        for anchor in &anchors {
            let here = anchor.destination().unwrap_or(anchor.position);
            let area = (here, view.tuning.roles.anchor_radius);
            defend(builder, anchor, area, None);
        }
        // Exit watchers come first: members that are already watching, then the slowest.
        searchers.sort_by_key(|member| {
            let is_watching = member.has_reason(Reason::WatchingExit);
            (!is_watching, member.locomotion.run.to_bits())
        });
        let watchers = searchers.len() / view.tuning.search.searchers_per_watcher as usize;
        for (rank, member) in searchers.into_iter().enumerate() {
            let is_new_to_its_exit =
                member.has_reason(Reason::WatchingExit) && member.order_age < LEAST_WATCH;
            if is_new_to_its_exit
                || (rank < watchers && self.watch_exit(builder, member, &grid, &patches))
            {
                continue;
            }
            let is_still_likely = self.sent.get(&member.id).is_some_and(|(patch, then)| {
                let now = patches.get(patch);
                now.is_some_and(|now| now.chance > then * EXHAUSTED_BELOW)
            });
            let is_free =
                member.order.is_none() || (!is_still_likely && !is_committed(builder, member));
            if is_free && view.budget.take_turn(member.id) {
                self.send(builder, member, &grid, &patches);
            }
        }
        true
    }

    /// Sends a member to the patch with the best ratio of chance to walking distance.
    fn send(
        &mut self,
        builder: &mut PlanBuilder,
        member: &MemberView,
        grid: &TerrainGrid,
        patches: &Patches,
    ) {
        let view = builder.view;
        let before = self.sent.remove(&member.id);
        let failed = before.filter(|_| member.failure().is_some());
        let given_up = failed.map(|(patch, _)| patch);
        let start = grid.cell_at(member.position);
        let start = start.or(grid.cell_at(self.middle()));
        let gain = |key: &[i32; 3], patch: &Patch| {
            let apart = |(other, _): &([i32; 3], f32)| {
                let offset = IVec3::from(*other).saturating_sub(IVec3::from(*key));
                offset.as_vec3().length() * PATCH as f32
            };
            let share = |other| (apart(other) / SHARED_WITHIN).clamp(0.05, 1.0);
            let own: f32 = self.sent.values().map(share).product();
            let beside = [IVec3::X, IVec3::Y, IVec3::NEG_X, IVec3::NEG_Y]
                .map(|step| IVec3::from(*key) + step);
            let beside = beside.iter().filter_map(|key| patches.get(&key.to_array()));
            let around: f32 = beside.map(|patch| patch.chance).sum();
            (patch.chance + around / 2.0) * own
        };
        let is_allowed = |patch: &Patch| {
            let at = grid.position(patch.best_cell);
            builder.leashed(member, at, &self.cause) == at
        };
        let open = patches
            .iter()
            .filter(|(key, patch)| Some(**key) != given_up && is_allowed(patch));
        let goals = open.map(|(key, patch)| (patch.best_cell, (gain(key, patch), *key)));
        let best = best_patch(grid, start, goals.collect());
        // Avoid `SomethingAmiss`: `distractions` treats such a member as busy, so it would get no next patch.
        let reason = if before.is_none() && self.cause != Reason::SomethingAmiss {
            self.cause.clone()
        } else {
            Reason::Searching
        };
        let Some((key, patch)) = best.and_then(|key| Some((key, patches.get(&key)?))) else {
            if let Some(before) = before.filter(|_| member.order.is_some()) {
                self.sent.insert(member.id, before);
                return;
            }
            // With no patch left, the member finishes its order, goes as near the middle as its leash allows, and watches from there.
            let spot = builder.leashed(member, self.middle(), &self.cause);
            self.sent.insert(member.id, NOWHERE);
            if before != Some(NOWHERE) {
                builder.give(member, run_to_investigate(spot), reason);
            } else if member.order.is_none() {
                builder.watch(member, self.middle(), Reason::Searching);
            }
            return;
        };
        self.sent.insert(member.id, (key, patch.chance));
        let (spot, current) = (grid.position(patch.best_cell), member.destination());
        if current.is_none_or(|at| view.distance(at, spot) > 0.5) {
            builder.give(member, run_to_investigate(spot), reason);
        }
    }

    /// Posts a member where it sees the choke point or the exit that has the most chance near it. Returns false
    /// if it should search instead.
    fn watch_exit(
        &mut self,
        builder: &mut PlanBuilder,
        member: &MemberView,
        grid: &TerrainGrid,
        patches: &Patches,
    ) -> bool {
        let view = builder.view;
        let chance_near = |at: Vec3| {
            let distance = |patch: &Patch| view.distance(grid.position(patch.best_cell), at);
            let near = patches
                .values()
                .filter(|patch| distance(patch) < SHARED_WITHIN);
            near.map(|patch| patch.chance).sum::<f32>()
        };
        let watched = |order: Option<&Order>| match order?.task {
            Task::Hold { toward, .. } if order?.reason == Reason::WatchingExit => toward,
            _ => None,
        };
        let least = self.belief.left() * view.tuning.search.hopeless_below;
        if watched(member.order.as_ref()).is_some_and(|exit| chance_near(exit) > least) {
            return true;
        }
        if !view.budget.take_turn(member.id) {
            return true;
        }
        let radius = self.belief.radius;
        let flood = grid.flood(grid.cell_at(self.belief.middle), radius, |_| 1.0);
        let mut derived = grid.choke_points(&flood);
        derived.extend(grid.exits(&flood, radius / 2.0));
        let derived = derived.into_iter().map(|cell| grid.position(cell));
        let kinds = [PlaceKind::Exit, PlaceKind::ChokePoint];
        let marked = kinds.into_iter().flat_map(|kind| view.turf.marked(kind));
        let exits = derived.chain(marked.map(|place| place.position));
        let others = view.members.iter().filter(|other| other.id != member.id);
        let orders =
            others.map(|other| builder.plan.orders.get(&other.id).or(other.order.as_ref()));
        let taken = Vec::from_iter(orders.filter_map(watched));
        let exits = exits.filter(|&exit| {
            let is_apart = |&at: &Vec3| view.distance(at, exit) > SHARED_WITHIN;
            builder.leashed(member, exit, &self.cause) == exit && taken.iter().all(is_apart)
        });
        let worth = exits
            .map(|exit| (chance_near(exit), exit))
            .filter(|(chance_near, _)| *chance_near > least);
        let worth = worth.map(|(chance_near, exit)| {
            (
                chance_near / (builder.distance(member, exit) + OVERHEAD * 2.0),
                exit,
            )
        });
        let Some((_, exit)) = worth.max_by(|(a, _), (b, _)| a.total_cmp(b)) else {
            return false;
        };
        let overlooking = PositionQuery::new(member.position, exit, 6.0)
            .filter(|spot| spot.distance(exit) > 2.0 && spot.sees(exit));
        let Some(spot) = builder.find(member, overlooking) else {
            return false;
        };
        self.sent.remove(&member.id);
        builder.send_to(member, spot, exit, Reason::WatchingExit);
        true
    }
}
