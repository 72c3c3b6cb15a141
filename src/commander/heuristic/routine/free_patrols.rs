//! Free patrols: go where worth times idleness is greatest, and after an incident pair up and watch the way in.

use bevy::prelude::*;

use crate::actor::Reason;
use crate::commander::{CommanderView, MemberView, Role, heuristic::plan_builder::PlanBuilder};
use crate::knowledge::Contact;
use crate::orders::{Order, Task};
use crate::perception::{Subject, cone_width_to_see};
use crate::settings::settings;
use crate::sim::Tick;
use crate::space::{PlaceKind, PositionQuery};

/// The least distance between two points that patrols go to, in metres.
const SPACING: f32 = 4.0;

/// A point counts as looked at from within this many metres.
const LOOK_RANGE: f32 = 6.0;

/// The fixed cost of a visit, added to the walk there, in metres.
const OVERHEAD: f32 = 25.0;

/// A doorway counts as the way in if it is within this many metres of where the intruder was first known to be.
const ENTRY_WITHIN: f32 = 12.0;

/// The seconds of an intruder's motion that are undone, to tell where it came from.
const BACKTRACK: f32 = 1.5;

/// The most ways in that are remembered.
const MOST_ENTRIES: usize = 4;

settings! {
    /// How a turf's free patrols choose where to go.
    pub struct PatrolTuning {
        /// What each unit of a `Zone`'s worth adds to the points in it, where any other point is worth 1.
        zone_worth: f32 = 2.0, [0, 1000];
        /// Seconds after an incident for which they go in pairs, and watch the way that the intruder came.
        precautions_last: f32 = 300.0, [0, 36_000, "s"];
    }
}

#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct FreePatrols {
    /// When each point was last looked at. One that never was is not listed.
    pub looked: Vec<(Vec3, Tick)>,
    /// Where the intruder of the present incident is first known to have been.
    pub first_sign: Option<Vec3>,
    /// The ways that intruders came, the latest first.
    pub entries: Vec<Vec3>,
    /// When the squad last had an incident on its hands.
    pub incident: Option<Tick>,
}

/// The members that patrol freely: the newest of those that have no station.
pub(super) fn members<'a>(builder: &PlanBuilder<'a>) -> Vec<&'a MemberView> {
    let all = builder.view.members.iter().rev();
    let fit = all.filter(|member| {
        member.station.is_none() && !matches!(builder.role(member), Role::Sentinel | Role::Anchor)
    });
    let most = builder.view.turf_settings.free_patrols;
    fit.take(most as usize).collect()
}

/// The points to cover, each with its worth.
fn points(view: &CommanderView) -> Vec<(Vec3, f32)> {
    let middles = view.zones.iter().map(|&(at, _)| at);
    let places = view.turf.places().iter().map(|place| place.position);
    let mut points = Vec::<(Vec3, f32)>::new();
    for at in middles.chain(places) {
        if points
            .iter()
            .all(|&(other, _)| view.distance(at, other) >= SPACING)
        {
            let zones = view.zones.iter();
            let around = zones.filter(|(middle, zone)| view.distance(at, *middle) <= zone.radius);
            let worth = around.map(|(_, zone)| zone.worth).fold(0.0, f32::max);
            points.push((at, 1.0 + worth * view.tuning.patrols.zone_worth));
        }
    }
    points
}

fn has_in_view(builder: &PlanBuilder, member: &MemberView, at: Vec3) -> bool {
    let axes = builder.view.layout.axes;
    let width = || {
        cone_width_to_see(
            axes.flatten(member.facing),
            axes.ground(at - member.position),
        )
    };
    builder.distance(member, at) < LOOK_RANGE.min(member.senses.sight_range)
        && width() <= member.senses.field_of_view
        && builder.can_see(member, at)
}

/// The point that a routine order sends a patrol to.
fn visit(order: &Order) -> Option<Vec3> {
    match order.task {
        Task::Investigate { at } if order.is_routine() => Some(at),
        _ => None,
    }
}

impl FreePatrols {
    /// Keeps track of incidents. `is_busy` says whether the squad is in a fight or a search.
    pub fn update(&mut self, view: &CommanderView, is_busy: bool) {
        if view.turf_settings.free_patrols == 0 {
            return;
        }
        let is_sign =
            |contact: &&Contact| matches!(contact.subject, Subject::Actor(_) | Subject::Body(_));
        let earliest = view
            .contacts
            .iter()
            .filter(is_sign)
            .min_by_key(|it| it.tick);
        let origin = earliest.map(|sign| sign.position - sign.velocity * BACKTRACK);
        if !is_busy {
            self.first_sign = origin.and(self.first_sign.or(origin));
            let lasts = view.tuning.patrols.precautions_last;
            if (self
                .incident
                .take_if(|tick| view.clock.since(*tick) >= lasts))
            .is_some()
            {
                self.entries.clear();
            }
            return;
        }
        let is_new = self
            .incident
            .is_none_or(|tick| view.clock.since(tick) > view.tuning.interval * 2.0);
        self.incident = Some(view.clock.tick());
        if let Some(sign) = self.first_sign.take().or(origin).filter(|_| is_new) {
            let exits = view.turf.of_kind(PlaceKind::Exit).map(|exit| exit.position);
            let is_near = |&at: &Vec3| view.distance(at, sign) < ENTRY_WITHIN;
            let nearest = |&at: &Vec3| view.distance(at, sign).to_bits();
            let doorway = view
                .turf
                .doorways()
                .iter()
                .copied()
                .filter(is_near)
                .min_by_key(nearest);
            let entry = doorway.or_else(|| exits.filter(is_near).min_by_key(nearest));
            let entry = entry.unwrap_or(sign);
            self.entries
                .retain(|&old| view.distance(old, entry) > SPACING);
            self.entries.insert(0, entry);
            self.entries.truncate(MOST_ENTRIES);
        }
    }

    /// Gives orders to the free patrols among `idle`, and takes them out of it.
    pub fn step(&mut self, builder: &mut PlanBuilder, idle: &mut Vec<&MemberView>) {
        let mut patrols = members(builder);
        patrols.retain(|patrol| idle.iter().any(|member| member.id == patrol.id));
        if patrols.is_empty() {
            return;
        }
        idle.retain(|member| patrols.iter().all(|patrol| patrol.id != member.id));
        let points = points(builder.view);
        self.record_looks(builder, &points);
        let size = if self.incident.is_some() { 2 } else { 1 };
        for (index, group) in patrols.chunks(size).enumerate() {
            if let Some(&entry) = self.entries.get(index) {
                group
                    .iter()
                    .for_each(|member| watch(builder, member, entry));
                continue;
            }
            self.patrol(builder, group[0], &points);
            if let [leader, partner] = group {
                let order = Order::follow(leader.id, Vec2::new(1.2, -1.0)).or_closest();
                super::give_routine(builder, partner, order, Reason::StayingClose);
            }
        }
    }

    fn last_look(&self, at: Vec3) -> Option<Tick> {
        let found = self.looked.iter().find(|(point, _)| *point == at);
        found.map(|&(_, tick)| tick)
    }

    fn record_looks(&mut self, builder: &PlanBuilder, points: &[(Vec3, f32)]) {
        let view = builder.view;
        let last_look = |&(at, _): &(Vec3, f32)| {
            let is_looked_at = view.members.iter().any(|member| {
                // A visit that failed counts too, or it would be tried again at once.
                let ended = member.ended.as_ref().and_then(|(order, _)| visit(order));
                ended == Some(at) || has_in_view(builder, member, at)
            });
            let now = is_looked_at.then(|| view.clock.tick());
            Some((at, now.or_else(|| self.last_look(at))?))
        };
        self.looked = points.iter().filter_map(last_look).collect();
    }

    fn patrol(&self, builder: &mut PlanBuilder, member: &MemberView, points: &[(Vec3, f32)]) {
        /// Seconds that are added to the idleness of a point that nobody has ever looked at.
        const NEVER: f32 = 60.0;
        let view = builder.view;
        if member.order.as_ref().and_then(visit).is_some() {
            return;
        }
        let others = view.members.iter().filter(|other| other.id != member.id);
        let orders = others.filter_map(|it| builder.plan.orders.get(&it.id).or(it.order.as_ref()));
        let taken = Vec::from_iter(orders.filter_map(visit));
        let gain = |&&(at, worth): &&(Vec3, f32)| {
            let idleness = (self.last_look(at)).map_or(view.clock.since(Tick(0)) + NEVER, |tick| {
                view.clock.since(tick)
            });
            let is_taken = taken
                .iter()
                .any(|&other| view.distance(other, at) < LOOK_RANGE * 1.5);
            let share = if is_taken { 0.1 } else { 1.0 };
            (worth * idleness * share / (builder.distance(member, at) + OVERHEAD)).to_bits()
        };
        if let Some(&(at, _)) = points.iter().max_by_key(gain) {
            let reason = builder.standing_down.clone().unwrap_or(Reason::Routine);
            builder.give(member, Order::investigate(at).or_closest(), reason);
        }
    }
}

/// Posts a member a few metres inside a way in, facing it.
fn watch(builder: &mut PlanBuilder, member: &MemberView, entry: Vec3) {
    let view = builder.view;
    let is_watching =
        matches!(member.task(), Some(&Task::Hold { toward, .. }) if toward == Some(entry));
    if is_watching || !view.budget.take_turn(member.id) {
        return;
    }
    let middle = view.turf.middle();
    let inside = PositionQuery::new(member.position, entry, 6.0)
        .filter(|spot| spot.distance(entry) > 3.0 && spot.sees(entry))
        .score(|spot| -3.0 * spot.distance(middle));
    let spot = builder
        .find(member, inside)
        .map_or(entry, |spot| spot.position);
    let order = Order::hold_at(spot, Some(entry)).or_closest();
    builder.give(member, order, Reason::WatchingEntry);
}
