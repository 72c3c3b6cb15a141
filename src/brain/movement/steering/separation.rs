//! Separation and contacts: turns each NPC's heading into a velocity that takes it into nobody.
//!
//! Friends in its personal space bend its heading. Then each neighbour limits how fast it may close in, and overlaps
//! part without inertia. Of two friends, one has right of way: it may come nearer and is pushed less, which breaks
//! the deadlocks that arches and head-on meetings would make in a doorway.
//!
//! A batch goes through each phase together, four neighbours at a time, so that no loop's length is hard to predict.

use std::{hint::black_box, ops::Range};

use bevy::prelude::*;

use super::{
    avoidance,
    crowd::{Crowd, Turn},
    lanes::{Lanes2, clamp_length, combined_correction, only, saturate, sums},
    motion::Motion,
    queueing,
    target::{Avoids, MoveCommand},
    wall_avoidance,
};
use crate::space::{LANES, Neighbours};

/// An NPC with at least this many friends in its personal space is hemmed in.
const HEMMED_IN_COUNT: f32 = 3.0;
/// The cosine between two headings below which they are opposed.
const ONCOMING_COSINE: f32 = -0.8;
/// An NPC gives no ground to an enemy that moves faster than this many metres per second.
const SHOVE_SPEED: f32 = 0.8;
/// The least personal space that any NPC is given, in metres.
const MIN_SPACE: f32 = 0.01;
/// The gap at which an NPC begins to yield to a friend that has right of way, in metres.
const YIELD_GAP: f32 = 0.1;
/// The gap at which friends begin to part if either is on the move, in metres.
const CUSHION: f32 = 0.03;
/// How far one with right of way presses into a friend, as a share of their two radii.
const PRESS: f32 = 0.03;
/// How far into anyone an NPC ever drives itself, as a share of their two radii.
const CORE: f32 = 0.1;
/// The seconds in which an NPC may close the gap to a neighbour.
const CLOSING_TIME: f32 = 0.08;
/// Between two that meet head-on, the one heading this way has right of way. It lies along no level's axis.
const PRIORITY_AXIS: Vec2 = Vec2::new(-0.4, -0.3);
/// The right of way that an NPC gets for being on the move, and for each metre of radius.
const MOVER_PRIORITY: f32 = 3.0;
const SIZE_PRIORITY: f32 = 4.0;

/// One NPC of a batch.
struct Agent<'a> {
    slot: usize,
    turn: Turn<'a>,
    motion: &'a Motion,
    point: Vec4,
    heading: Vec2,
    /// One over its speed limit.
    pace: f32,
    /// The gap within which friends count. A dash passes them.
    friend_range: f32,
    /// How much friends who stand still push it back, from 0 to 1.
    deference: f32,
    /// The seconds until it steers again.
    seconds: f32,
    /// Its groups of four neighbours.
    quads: Range<usize>,
    /// The sums of the pushes from friends, and of the overlaps.
    forces: Vec4,
    /// How many friends are in its personal space, in four parts.
    friends: Vec4,
    /// Above zero if one of them is coming the other way, or is keeping right of such traffic.
    traffic: Vec4,
    velocity: Vec2,
    /// The input of [`combined_correction`].
    corrections: Vec4,
    /// The share of `velocity` that each lane's neighbours allow.
    allowed: Vec4,
}

/// How fast an NPC may close in on four neighbours.
struct Contacts {
    toward: Lanes2,
    /// A speed that it steers round.
    soft_limit: Vec4,
    /// A speed that it never passes.
    hard_limit: Vec4,
}

/// Buffers for steering some NPCs together.
#[derive(Default)]
pub(super) struct Batch<'a> {
    agents: Vec<Agent<'a>>,
    neighbours: Neighbours,
    /// For each group of four neighbours, the index of its agent.
    owners: Vec<u32>,
    contacts: Vec<Contacts>,
    ahead: Neighbours,
    /// (slot, neighbour) for each neighbour that may hold an NPC up short of its goal.
    pub in_the_way: Vec<(usize, usize)>,
}

impl<'a> Batch<'a> {
    /// So many NPCs and their neighbours fit the processor's nearest cache.
    pub const SIZE: usize = 64;

    /// Takes these turns, whose slots must rise.
    #[inline(never)]
    pub fn steer(&mut self, crowd: &Crowd<'a>, turns: &mut [Option<Turn<'a>>]) {
        // A prefetch: in a loop this short, the cache misses of many NPCs overlap.
        let touch = |turn: &Turn| {
            let (state, motion) = (&*turn.state, &*turn.motion);
            state.wall.x.to_bits() ^ u32::from(state.has_steered) ^ motion.space.to_bits()
        };
        black_box(
            turns
                .iter()
                .flatten()
                .fold(0, |all, turn| all ^ touch(turn)),
        );
        self.agents.clear();
        let turns = turns.iter_mut().filter_map(Option::take);
        self.agents
            .extend(turns.map(|turn| Agent::new(crowd, turn)));
        self.find_neighbours(crowd);
        self.contacts.clear();
        let quads = self.neighbours.quads().iter().zip(&self.owners);
        let agents = &mut self.agents;
        let meet = |(&four, &owner): (_, &u32)| agents[owner as usize].meet(crowd, four);
        self.contacts.extend(quads.map(meet));

        for agent in &mut self.agents {
            agent.accelerate(crowd, &mut self.ahead);
            if agent.turn.has_thought {
                let (own, near) = (
                    (agent.slot, &agent.turn.state.target),
                    &self.neighbours.quads()[agent.quads.clone()],
                );
                queueing::for_each_in_the_way(crowd, own, near, |other| {
                    self.in_the_way.push((agent.slot, other))
                });
            }
        }
        for (contacts, &owner) in self.contacts.iter().zip(&self.owners) {
            let agent = &mut self.agents[owner as usize];
            let closing = Lanes2::splat(agent.velocity).dot(contacts.toward);
            let excess = (closing - contacts.soft_limit).max(Vec4::ZERO);
            let correction = contacts.toward * excess;
            agent.corrections += sums([correction.x, correction.y, excess * excess, Vec4::ZERO]);
        }
        self.agents.iter_mut().for_each(Agent::slide);
        for (contacts, &owner) in self.contacts.iter().zip(&self.owners) {
            let agent = &mut self.agents[owner as usize];
            let closing = Lanes2::splat(agent.velocity).dot(contacts.toward);
            let share = contacts.hard_limit / closing.max(Vec4::splat(1e-9));
            agent.allowed = agent.allowed.min(share);
        }
        self.agents.iter_mut().for_each(|agent| agent.finish(crowd));
    }

    /// Visits the neighbours that the last batch came close enough to push.
    pub fn for_each_touched(&self, crowd: &Crowd, mut visit: impl FnMut(usize)) {
        let points = crowd.grid.points();
        for (four, &owner) in self.neighbours.quads().iter().zip(&self.owners) {
            let own = self.agents[owner as usize].point;
            for slot in four.map(|slot| slot as usize) {
                let reach = own.w + points[slot].w + CUSHION;
                if points[slot].xy().distance_squared(own.xy()) < reach * reach {
                    visit(slot);
                }
            }
        }
    }

    #[inline(never)]
    fn find_neighbours(&mut self, crowd: &Crowd<'a>) {
        let (grid, found) = (crowd.grid, &mut self.neighbours);
        let first = self.agents.first().map_or(0, |agent| agent.slot as u32);
        let mut extra =
            &crowd.extra_pairs[crowd.extra_pairs.partition_point(|pair| pair.0 < first)..];
        found.clear();
        for agent in &mut self.agents {
            let (slot, first_quad) = (agent.slot, found.quads().len());
            grid.find_neighbours(slot, agent.point.xy(), crowd.search_range(slot), found);
            while let [(owner, other), ref rest @ ..] = *extra
                && owner as usize <= slot
            {
                found.push([other; LANES], usize::from(owner as usize == slot));
                extra = rest;
            }
            found.pad(grid);
            agent.quads = first_quad..found.quads().len();
        }
        // Each agent marks its first group, and a running maximum fills in the rest.
        self.owners.clear();
        self.owners.resize(found.quads().len() + 1, 0);
        for (index, agent) in (0..).zip(&self.agents) {
            self.owners[agent.quads.start] = index;
        }
        let mut latest = 0;
        for owner in &mut self.owners {
            latest = latest.max(*owner);
            *owner = latest;
        }
    }
}

impl<'a> Agent<'a> {
    #[inline(always)]
    fn new(crowd: &Crowd<'a>, turn: Turn<'a>) -> Self {
        let slot = turn.slot as usize;
        let (point, target) = (crowd.grid.points()[slot], &turn.state.target);
        let is_dashing = matches!(target.command, MoveCommand::Dash(_));
        Self {
            slot,
            motion: &crowd.motions[slot],
            point,
            heading: target.heading(point.xy()),
            pace: target.max_speed.max(0.1).recip(),
            friend_range: if is_dashing { f32::MIN } else { f32::MAX },
            deference: f32::from(!target.presses_on),
            seconds: f32::from(turn.steps) * crowd.dt,
            quads: 0..0,
            forces: Vec4::ZERO,
            friends: Vec4::ZERO,
            traffic: Vec4::ZERO,
            velocity: crowd.motions[slot].velocity - turn.state.parting,
            corrections: Vec4::ZERO,
            allowed: Vec4::ONE,
            turn,
        }
    }

    /// Adds the forces from four neighbours, and gives the limits that they set.
    #[inline(always)]
    fn meet(&mut self, crowd: &Crowd, four: [u32; LANES]) -> Contacts {
        let (tuning, all) = (crowd.tuning, Vec4::splat);
        let others = crowd.lanes(self.point, four);
        let (level, friends) = crowd.classify(self.motion.faction, &others);
        let distance = others.offset.dot(others.offset).sqrt();
        let touching = others.radius + self.point.w;
        let gap = distance - touching;
        // An enemy counts only in contact, or steering would give it away.
        let counts = level & gap.cmplt(only(friends, all(self.friend_range)));
        let mut toward = others.offset * only(counts, distance.recip());
        let on_one_point = counts & distance.cmple(all(1e-4));
        if on_one_point.any() {
            toward = self.part_coincident(four, on_one_point.bitmask(), toward);
        }

        let (heading, theirs) = (Lanes2::splat(self.heading), others.heading);
        let (own_moves, their_moves) = (self.heading.length_squared(), theirs.dot(theirs));
        // Above zero if the neighbour has right of way. The neighbour gets the same number, negated.
        let precedence = (heading + theirs).dot(toward)
            + (heading - theirs).dot(Lanes2::splat(PRIORITY_AXIS))
            + (their_moves - own_moves) * MOVER_PRIORITY
            + (others.radius - self.point.w) * SIZE_PRIORITY;
        let precedence = Vec4::select(friends, precedence, Vec4::ONE);

        let cushion = only(friends, (their_moves + own_moves).min(Vec4::ONE) * CUSHION);
        let share = (precedence * 2.0).clamp(all(-0.5), all(0.5)) + 1.0;
        // If it gave ground to a moving enemy, a player could push it off its post.
        let is_slow = others
            .velocity
            .dot(others.velocity)
            .cmplt(all(SHOVE_SPEED * SHOVE_SPEED));
        let share = only(friends | is_slow, share);
        let overlap = toward * ((gap - cushion).min(Vec4::ZERO) * share);

        let space = others.space.max(all(self.motion.space)).max(all(MIN_SPACE));
        let closeness = only(counts & friends, saturate(1.0 - gap / space));
        let ahead = toward.dot(heading).max(Vec4::ZERO);
        // Pushes from behind count for less, and one from a friend that is running the same way for nothing.
        let lagging = 1.0 - saturate(others.velocity.dot(heading) * self.pace);
        let lagging = lagging * their_moves.max(all(self.deference));
        let push = closeness * lagging * (ahead * 0.7 + 0.3) * -tuning.friend_push;
        // In a head-on meeting each veers to its own right, so they pass each other.
        let turn = closeness * ahead * (1.0 - theirs.dot(heading).max(Vec4::ZERO)) * tuning.veer;
        let is_on_the_right = toward.dot(heading.perp()).cmplt(all(-0.15));
        let push = toward * push + heading.perp() * Vec4::select(is_on_the_right, turn, -turn);
        // A large NPC hardly minds small ones, or a few of them would stop it.
        let size = (others.radius / self.point.w).min(Vec4::ONE);
        let push = push * (size * size);
        self.forces += sums([push.x, push.y, overlap.x, overlap.y]);
        let is_close = closeness.cmpgt(Vec4::ZERO);
        self.friends += only(is_close, Vec4::ONE);
        let traffic = (ONCOMING_COSINE - theirs.dot(heading)).max(others.keeping_right);
        self.traffic = self.traffic.max(only(is_close, traffic));

        let seconds = self.seconds;
        let pressing = touching * -PRESS;
        let yielding = pressing.max(all(YIELD_GAP - tuning.yielding.recip()));
        let stop = Vec4::select(precedence.cmpgt(Vec4::ZERO), yielding, pressing);
        let receding = others.velocity.dot(toward).max(Vec4::ZERO);
        // Both may close in at once, so each gets half the gap. Over a long step that would hold up a follower.
        let trust = (1.0 - 1.0 / (64.0 * seconds)).clamp(0.0, 0.75);
        let core_gap = (gap + touching * CORE).max(Vec4::ZERO);
        let closing_time = CLOSING_TIME.max(seconds * 1.5);
        Contacts {
            toward,
            soft_limit: receding + (gap - stop).max(Vec4::ZERO) * closing_time.recip(),
            hard_limit: receding * trust + core_gap * (0.5 / seconds) + 1e-6,
        }
    }

    /// Two NPCs on the same point part along a line that only their slots decide.
    #[cold]
    fn part_coincident(&self, four: [u32; LANES], which: u32, mut toward: Lanes2) -> Lanes2 {
        for lane in (0..LANES).filter(|lane| which >> lane & 1 == 1) {
            let (own, other) = (self.slot as u32, four[lane]);
            let line = Vec2::from_angle((own ^ other) as u16 as f32 * 2.399);
            let line = if own < other { line } else { -line };
            (toward.x[lane], toward.y[lane]) = (line.x, line.y);
        }
        toward
    }

    /// Sets the velocity that it would have if nobody were in its way.
    #[inline(always)]
    fn accelerate(&mut self, crowd: &Crowd, ahead: &mut Neighbours) {
        let (state, wall_gap, heading) =
            (&mut *self.turn.state, self.motion.wall_gap, self.heading);
        let target = &state.target;
        let meets_traffic = self.traffic.max_element() + self.motion.keeping_right > 0.0;
        let avoids = (target.avoids == Avoids::Always)
            | ((target.avoids == Avoids::InTraffic) & meets_traffic);
        (state.avoidance, self.turn.motion.keeping_right) = match target.command {
            MoveCommand::Go(speed) if avoids => match self.turn.looks_ahead {
                true => avoidance::look_ahead(crowd, (self.slot, target), (heading, speed), ahead),
                false => (state.avoidance, self.motion.keeping_right),
            },
            _ => default(),
        };
        let steer = self.forces.xy()
            + state.avoidance
            + wall_avoidance::push((state, wall_gap), self.point.xy(), heading, crowd.tuning);
        let wanted = match target.command {
            MoveCommand::Go(speed) => clamp_length(1.0, heading + steer) * speed,
            MoveCommand::Sidestep(velocity) => velocity,
            _ => Vec2::ZERO,
        };
        let most = target.max_velocity_change * f32::from(self.turn.steps);
        self.velocity = match target.command {
            MoveCommand::Dash(velocity) => velocity,
            _ => self.velocity + clamp_length(most, wanted - self.velocity),
        };
        // Without the wall among its limits, it would slide off a neighbour into the wall, and off that back again.
        let closing = self.velocity.dot(state.wall) - wall_gap.max(0.0) / crowd.dt;
        let excess =
            closing.max(0.0) * f32::from(!self.quads.is_empty() & (state.wall != Vec2::ZERO));
        self.corrections = Vec4::from((state.wall * excess, excess * excess, 0.0));
    }

    #[inline(always)]
    fn slide(&mut self) {
        const MAX_EXTRAPOLATION: f32 = 2.5;
        self.velocity -= combined_correction(self.corrections, MAX_EXTRAPOLATION);
    }

    /// Adds the velocity that comes from overlaps, and writes the results.
    #[inline(always)]
    fn finish(&mut self, crowd: &Crowd) {
        let (drive, overlap) = (self.velocity * self.allowed.min_element(), self.forces.zw());
        // Under a centimetre of overlap is ignored, so that a crowd comes to rest.
        let rate = crowd.tuning.parting.min(0.5 / self.seconds);
        let parting = overlap * (rate * f32::from(overlap.length_squared() > 1e-4));
        let Turn { motion, state, .. } = &mut self.turn;
        let velocity = clamp_length(state.target.max_speed.max(drive.length()), drive + parting);
        (motion.velocity, motion.heading, state.parting) =
            (velocity, self.heading, velocity - drive);
        (state.has_steered, state.is_hemmed_in) =
            (true, self.friends.element_sum() >= HEMMED_IN_COUNT);
    }
}
