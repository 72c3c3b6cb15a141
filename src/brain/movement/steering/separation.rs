//! Separation and local avoidance: the forces from nearby friends, computed four at a time with SIMD.

use bevy::{math::BVec4A, prelude::*};

use super::{
    SteeringTuning,
    body::{MIN_SPACE, MoveState, Separation, SteeringBody},
};
use crate::actor::{Alliances, Faction};
use crate::space::{NeighbourGrid, STOREY, Slot, at_most};

/// The most neighbours that are taken from one row of the grid.
pub(crate) const MAX_PER_ROW: Slot = 48;

/// An NPC with at least this many friends in its personal space is hemmed in.
const HEMMED_IN_COUNT: usize = 3;

/// The SIMD width: how many neighbours are processed at once.
pub(crate) const LANES: usize = 4;
const LANE_INDEX: Vec4 = Vec4::new(0.0, 1.0, 2.0, 3.0);

/// For each four-bit mask, the indices of the set lanes and their count.
const SET_LANES: [([u32; LANES], usize); 1 << LANES] = {
    let (mut table, mut bit) = ([([0; LANES], 0); 1 << LANES], 0);
    while bit < LANES << LANES {
        let (mask, lane) = (bit / LANES, bit % LANES);
        if mask >> lane & 1 == 1 {
            table[mask].0[table[mask].1] = lane as u32;
            table[mask].1 += 1;
        }
        bit += 1;
    }
    table
};

/// A run of the grid's slots, copied so that neighbours lie side by side in memory.
pub(crate) struct NeighbourBatch<'a> {
    pub(crate) bodies: &'a [SteeringBody],
    pub(crate) grid: &'a NeighbourGrid,
    pub(crate) alliances: &'a Alliances,
    /// The grid slot of index 0 in the lists below.
    pub(crate) first: Slot,
    /// Position, radius and space; and velocity, height and faction.
    pub(crate) packed: Vec<[Vec4; 2]>,
    pub(crate) xs: Vec<f32>,
    pub(crate) ys: Vec<f32>,
}

/// Transposes one half of four packed neighbours, so that each vector holds one field of all four.
#[inline]
fn transpose(four: [&[Vec4; 2]; LANES], half: usize) -> [Vec4; 4] {
    let all = Mat4::from_cols(four[0][half], four[1][half], four[2][half], four[3][half]);
    let all = all.transpose();
    [all.x_axis, all.y_axis, all.z_axis, all.w_axis]
}

fn lanes(mask: BVec4A) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |&lane| mask.test(lane))
}

/// A horizontal sum, written out so that the order of the additions is the same on every platform.
fn sum_lanes(four: Vec4) -> f32 {
    (four.x + four.y) + (four.z + four.w)
}

impl<'a> NeighbourBatch<'a> {
    #[inline]
    pub(crate) fn body(&self, slot: Slot) -> &'a SteeringBody {
        &self.bodies[self.grid.index(slot)]
    }

    fn body_at(&self, place: u32) -> &'a SteeringBody {
        self.body(self.first + place as Slot)
    }

    /// Copies in the neighbours of every body from slot `first` to slot `last`.
    pub(crate) fn load(&mut self, first: Slot, last: Slot) {
        let [from, to] = [first, last].map(|slot| self.grid.around(self.body(slot).at.ground));
        let mut packed = std::mem::take(&mut self.packed);
        packed.clear();
        packed.extend((from[0].start..to[2].end).map(|slot| {
            let body = self.body(slot);
            let (at, way) = (body.at.ground, body.velocity);
            [
                Vec4::new(at.x, at.y, body.hull.radius, body.space),
                Vec4::new(way.x, way.y, body.at.height, body.faction.0.into()),
            ]
        }));
        packed.extend([[Vec4::ZERO; 2]; 2 * LANES]);
        for (axis, all) in [&mut self.xs, &mut self.ys].into_iter().enumerate() {
            all.clear();
            all.extend(packed.iter().map(|[position, _]| position[axis]));
        }
        (self.first, self.packed) = (from[0].start, packed);
    }

    /// Fills `near` with the batch indices of bodies within `reach` of slot `own`, pads it with `own`'s index,
    /// and returns the count. It is nearly branchless, because branches on who is near would be mispredicted.
    #[inline]
    pub(crate) fn find_neighbours(&self, own: Slot, reach: f32, near: &mut [u32]) -> usize {
        let place = (own - self.first) as usize;
        let (at, mut count) = (Vec2::new(self.xs[place], self.ys[place]), 0);
        for row in self.grid.around(at) {
            let row = at_most(MAX_PER_ROW, row, Some(own));
            let mut next = row.start;
            loop {
                for first in [next, next + LANES as Slot] {
                    let place = (first - self.first) as usize;
                    let x = Vec4::from_slice(&self.xs[place..]) - at.x;
                    let y = Vec4::from_slice(&self.ys[place..]) - at.y;
                    let counts = (x * x + y * y).cmplt(Vec4::splat(reach * reach))
                        & LANE_INDEX.cmplt(Vec4::splat((row.end - first) as f32))
                        & LANE_INDEX.cmpne(Vec4::splat((own - first) as f32));
                    let (lanes, more) = SET_LANES[counts.bitmask() as usize];
                    near[count..][..LANES].copy_from_slice(&lanes.map(|lane| lane + place as u32));
                    count += more;
                }
                next += 2 * LANES as Slot;
                if next >= row.end {
                    break;
                }
            }
        }
        near[count..][..LANES].fill(place as u32);
        count
    }

    #[inline]
    pub(crate) fn separation(
        &self,
        me: &SteeringBody,
        (near, count): (&[u32], usize),
        tuning: &SteeringTuning,
    ) -> Separation {
        let heading = match me.leg {
            Some(_) => (me.toward - me.at.ground).normalize_or_zero(),
            None => Vec2::ZERO,
        };
        let [
            mut overlap_x,
            mut overlap_y,
            mut push_x,
            mut push_y,
            mut veer,
            mut pressed,
        ] = [Vec4::ZERO; 6];
        let (mut crowded_out, mut friends, all) = (false, 0, Vec4::splat);
        for (first, &places) in (0..count).step_by(LANES).zip(near.as_chunks::<LANES>().0) {
            let four = places.map(|place| &self.packed[place as usize]);
            let [x, y, radius, space] = transpose(four, 0);
            let [way_x, way_y, height, faction] = transpose(four, 1);
            let (x, y) = (me.at.ground.x - x, me.at.ground.y - y);
            let (distance, touching) = ((x * x + y * y).map(f32::sqrt), radius + me.hull.radius);
            let space = space.max(all(me.space.max(MIN_SPACE)));
            let counts = LANE_INDEX.cmplt(all((count - first) as f32))
                & (height - me.at.height).abs().cmplt(all(STOREY))
                & distance.cmplt(touching + space)
                & self.friends(me.faction, faction);

            friends += SET_LANES[counts.bitmask() as usize].1;

            let only = |these: Vec4| Vec4::select(counts, these, Vec4::ZERO);
            let per_metre = only(distance.recip());
            let (mut away_x, mut away_y) = (x * per_metre, y * per_metre);
            let on_one_point = counts & distance.cmple(all(1e-4));
            if on_one_point.any() {
                [away_x, away_y] =
                    self.separate_coincident(me, places, on_one_point, [away_x, away_y]);
            }
            let depth = (touching - distance).max(Vec4::ZERO);
            overlap_x += away_x * depth;
            overlap_y += away_y * depth;

            let closeness = only(((touching + space - distance) / space).min(Vec4::ONE));
            let ahead = (-(away_x * heading.x + away_y * heading.y)).max(Vec4::ZERO);
            pressed = pressed.max(ahead * depth);
            // Pushes from behind count for less, so that a queue does not shove its own head.
            let push = closeness * (ahead * 0.7 + 0.3);
            push_x += away_x * push;
            push_y += away_y * push;
            let speed = (way_x * way_x + way_y * way_y)
                .map(f32::sqrt)
                .max(all(1e-9));
            let along = (way_x * heading.x + way_y * heading.y) / speed;
            let turn = closeness.map(f32::sqrt) * ahead * (1.0 - along.max(Vec4::ZERO));
            // In a head-on meeting, each NPC veers to the same side of its own heading, so they pass each other.
            let is_left = (away_y * heading.x - away_x * heading.y).cmpgt(all(0.15));
            veer += Vec4::select(is_left, turn, -turn);

            if matches!(me.state, MoveState::Arriving | MoveState::Queueing) && !crowded_out {
                let holds_up =
                    |lane: usize| me.is_held_up_by(self.body_at(places[lane]), closeness[lane]);
                crowded_out = lanes(counts).any(holds_up);
            }
        }
        let is_hemmed_in = friends >= HEMMED_IN_COUNT;
        let yielded = (pressed.max_element() * tuning.yielding).min(f32::from(is_hemmed_in));
        Separation {
            heading,
            room: 0.0,
            steer: Vec2::new(sum_lanes(push_x), sum_lanes(push_y)) * tuning.friend_push
                + heading.perp() * sum_lanes(veer) * tuning.veer
                - heading * yielded,
            overlap: Vec2::new(sum_lanes(overlap_x), sum_lanes(overlap_y)),
            crowded_out,
            is_hemmed_in,
        }
    }

    #[inline]
    fn friends(&self, own: Faction, others: Vec4) -> BVec4A {
        if self.alliances.is_empty() {
            return others.cmpeq(Vec4::splat(own.0.into()));
        }
        let is_friend = |other: f32| !self.alliances.are_hostile(own, Faction(other as u8));
        BVec4A::from_array(others.to_array().map(is_friend))
    }

    /// Two NPCs on the same point separate along a line that only their ids decide.
    #[cold]
    fn separate_coincident(
        &self,
        me: &SteeringBody,
        places: [u32; LANES],
        which: BVec4A,
        mut away: [Vec4; 2],
    ) -> [Vec4; 2] {
        for lane in lanes(which) {
            let other = self.body_at(places[lane]);
            let line = Vec2::from_angle((me.id.get() ^ other.id.get()) as u16 as f32 * 2.399);
            let line = if me.id < other.id { line } else { -line };
            (away[0][lane], away[1][lane]) = (line.x, line.y);
        }
        away
    }
}
