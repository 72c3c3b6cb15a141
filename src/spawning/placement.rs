//! Spawn placement: generates candidate positions from a wave's shape, and takes the first fair one.

pub(crate) mod direction;
pub(crate) mod fairness;
mod shapes;

use std::f32::consts::TAU;

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Direction, Shape, TriedPlaces, Wait,
    context::{Player, SpawnContext},
    job::{JobSettings, PendingSpawn},
    weighted_picker::WeightedPicker,
};
use crate::actor::PlayerView;
use crate::settings::settings;
use crate::sim::{StableId, encode};
use fairness::{check_fairness, check_hidden, needs_unseen_ground};
use shapes::Candidates;

/// The cap on the distance to the edge of a view, in metres.
pub(crate) const FURTHEST_EDGE: f32 = 350.0;

/// The most path searches for one member.
const MOST_SEARCHES: u32 = 12;

/// A game's sight back end is asked about this many of a member's first candidates.
const ALWAYS_ASKED: usize = 16;

/// After the first `ALWAYS_ASKED`, the back end is asked about one candidate in this many.
const ASKED_STRIDE: usize = 5;

/// Seconds between two members that appear at the same place.
const QUEUE_GAP: f32 = 0.25;

/// A player who is slower than this many metres per second is taken to stay where it is.
const STILL_SPEED: f32 = 0.5;

settings! {
    /// The geometry of one [`Shape`].
    pub struct ShapeTuning {
        /// The angle that its members share out equally, in degrees. A pincer has two such arcs.
        arc: f32 = 360.0, [0, 360, "°"];
        /// Their distance from the player, in metres, where the level allows.
        radius: f32 = 18.0, [0, 10_000, "m"];
    }
}

settings! {
    /// Where spawns may be. Lengths are in metres.
    pub struct PlacementTuning {
        /// The least distance from every player.
        least_distance: f32 = 15.0, [0, 10_000, "m"];
        /// How far a player is taken to see over open ground, with no `PlayerView` and no camera.
        sight_range: f32 = 40.0, [0, 10_000, "m"];
        /// How much further out than its shape's radius, or the edge of the view, a member may be put.
        depth: f32 = 21.0, [0, 500, "m"];
        /// The longest walk to its player, as a multiple of the straight distance.
        detour: f32 = 3.0, [1, 100, "×"];
        /// The gap between two members, and between the ranks of a column.
        spacing: f32 = 0.6, [0, 100, "m"];
        /// The most members of a batch that come from one roll of its directions.
        pack: u32 = 6, [1, 10_000];
        /// A ring.
        ring: ShapeTuning = default();
        /// A pincer.
        pincer: ShapeTuning = ShapeTuning { arc: 50.0, radius: 20.0 };
        /// A column.
        column: ShapeTuning = ShapeTuning { arc: 8.0, radius: 22.0 };
        /// One side.
        one_side: ShapeTuning = ShapeTuning { arc: 100.0, radius: 20.0 };
    }
}

/// The limit on a batch's rejected candidates that are kept for the debug tools.
const MOST_RECORDED: usize = 1500;

/// Which candidate positions are tried. The second pass runs only if the first finds none.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Positions at about the shape's radius, or just off the screen.
    Near,
    /// Positions in a player's line of sight, but too far off to be seen.
    BeyondSight,
}

/// Places one batch.
pub(crate) struct Placer<'a> {
    ctx: &'a SpawnContext<'a>,
    taken: Vec<Vec3>,
    /// The bearing of the middle of the shape, in radians.
    heading: f32,
    /// The direction of the latest pack, and how many have joined it.
    pack: Option<(Direction, u32)>,
    /// The places that members with a direction have been given, each with the point that it faces.
    entries: Vec<(Direction, (Vec3, Vec3))>,
    /// The directions in which no free and fair place was found, each for a player and a type.
    dead_ends: Vec<(Direction, Option<StableId>, String)>,
    /// The patches around the last player that was placed for.
    patches: Option<(StableId, Option<Vec<usize>>)>,
    pub tried: TriedPlaces,
}

impl<'a> Placer<'a> {
    pub fn new(ctx: &'a SpawnContext<'a>, taken: Vec<Vec3>) -> Self {
        Self {
            ctx,
            taken,
            heading: ctx.random("heading").unit() * TAU,
            pack: None,
            entries: Vec::new(),
            dead_ends: Vec::new(),
            patches: None,
            tried: default(),
        }
    }

    /// Gives a member its position, the point that it faces and its direction. `slot` is its index and the size of
    /// its group. It returns the seconds that the member must wait for those before it at the same place.
    pub fn place(
        &mut self,
        member: &mut PendingSpawn,
        terms: &JobSettings,
        slot: (usize, usize),
        picker: &mut WeightedPicker<u64>,
    ) -> Result<f32, Wait> {
        let mut found = None;
        self.pack
            .take_if(|(_, size)| *size >= self.ctx.tuning.placement.pack);
        for known in [member.direction, self.pack.map(|(direction, _)| direction)]
            .into_iter()
            .flatten()
        {
            found = found.or_else(|| Some((known, self.find_in(known, member, terms, slot)?)));
        }
        let found = found.or_else(|| self.roll_direction(member, terms, slot, picker));
        member.spot = match found {
            Some((_, spot)) => spot,
            None => self.find(member, terms, slot, None)?,
        };
        member.direction = found.map(|(direction, _)| direction);
        if let Some((direction, size)) = &mut self.pack {
            *size += u32::from(member.direction == Some(*direction));
        }
        let queue = self.queue_at(member.spot.0);
        self.entries.extend(found.filter(|_| queue == 0));
        self.taken.push(member.spot.0);
        self.record(member.spot.0, None);
        Ok(queue as f32 * QUEUE_GAP)
    }

    fn queue_at(&self, at: Vec3) -> usize {
        self.taken.iter().filter(|&&other| other == at).count()
    }

    /// Picks among the directions that have a fair place. The others are owed nothing for it, so that the shares
    /// hold wherever there is a choice.
    fn roll_direction(
        &mut self,
        member: &PendingSpawn,
        terms: &JobSettings,
        slot: (usize, usize),
        picker: &mut WeightedPicker<u64>,
    ) -> Option<(Direction, (Vec3, Vec3))> {
        let (mut options, mut spots) = (Vec::new(), Vec::new());
        for (direction, share) in terms.directions.shares() {
            if let Some(spot) = self.find_in(direction, member, terms, slot) {
                options.push((xxh3_64(&encode(&(terms.directions, direction))), share));
                spots.push((direction, spot));
            }
        }
        let key = picker.roll(&options, &mut self.ctx.random("direction"))?;
        let (direction, spot) = spots[options.iter().position(|&(own, _)| own == key)?];
        // A member that had no choice, such as a special, does not choose for the rest.
        if options.len() > 1 {
            self.pack.get_or_insert((direction, 0));
        }
        Some((direction, spot))
    }

    fn find_in(
        &mut self,
        direction: Direction,
        member: &PendingSpawn,
        terms: &JobSettings,
        slot: (usize, usize),
    ) -> Option<(Vec3, Vec3)> {
        let search = (direction, member.target, member.kind.clone());
        if !self.dead_ends.contains(&search) {
            match self.find(member, terms, slot, Some(direction)) {
                Ok(spot) => return Some(spot),
                // A sight back end has to be asked about every member's places.
                Err(_) if self.ctx.sight.is_asking() => {}
                Err(_) => self.dead_ends.push(search),
            }
        }
        // A hiding place that is too small for a pack lets its members out one by one.
        let entries = self.entries.iter().filter(|&&(own, (at, _))| {
            own == direction && check_fairness(at, member, terms, self.ctx).is_ok()
        });
        entries
            .map(|&(_, spot)| spot)
            .min_by_key(|&(at, _)| self.queue_at(at))
    }

    fn find(
        &mut self,
        member: &PendingSpawn,
        terms: &JobSettings,
        slot: (usize, usize),
        direction: Option<Direction>,
    ) -> Result<(Vec3, Vec3), Wait> {
        let ctx = self.ctx;
        let has_limited_view = |player: &Player| {
            player.limited_view.is_some() || matches!(player.view, PlayerView::Cone { .. })
        };
        let whole = Vec::from_iter(ctx.players.iter().map(|&player| Player {
            limited_view: None,
            ..player
        }));
        let unlimited = SpawnContext {
            players: &whole,
            ..*ctx
        };
        match self.search(member, terms, slot, direction, (&unlimited, Pass::Near)) {
            Err(why) if ctx.players.iter().any(has_limited_view) => self
                .search(member, terms, slot, direction, (ctx, Pass::BeyondSight))
                .map_err(|further| why.max(further)),
            near => near,
        }
    }

    fn search(
        &mut self,
        member: &PendingSpawn,
        terms: &JobSettings,
        (slot, count): (usize, usize),
        direction: Option<Direction>,
        (ctx, pass): (&SpawnContext, Pass),
    ) -> Result<(Vec3, Vec3), Wait> {
        let tuning = &ctx.tuning.placement;
        // A place has to be fair for players who keep going, and for those who stop.
        let is_moving = |player: &Player| player.velocity.length() > STILL_SPEED;
        let moved = |&player: &Player| match is_moving(&player) {
            true => player.predicted(ctx.tuning.telegraph, ctx.layout),
            false => player,
        };
        let moved = Vec::from_iter(ctx.players.iter().map(moved));
        let later = SpawnContext {
            players: &moved,
            ..*ctx
        };
        let is_anyone_moving = ctx.players.iter().any(is_moving);
        let axes = ctx.layout.axes;
        let npc_type = ctx.npc_type(&member.kind);
        let (radius, agent) = (npc_type.figure.radius, npc_type.agent());
        let player = member.target.and_then(|id| later.player(id)).copied();
        let turf = terms.squad.map(|(_, turf)| turf);
        let middle = turf.or(player.map(|player| player.position));
        let middle = middle.ok_or(Wait::NoPlayer)?;
        let edge = move |way: Vec2| {
            let player =
                player.filter(|player| pass == Pass::BeyondSight || !player.view.needs_a_line());
            player.map_or(0.0, |player| {
                player.edge_of_view(way, &axes).min(FURTHEST_EDGE)
            })
        };
        // Reinforcements for a turf that a player is on have to come from further off.
        let beyond = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y]
            .map(edge)
            .into_iter()
            .fold(0.0, f32::max);
        let gap = radius * 2.0 + tuning.spacing;
        let (least, depth, mut searches) = (tuning.least_distance, tuning.depth, None);
        let target = member.target.and_then(|id| ctx.player(id));
        let follows_the_level = match direction {
            _ if terms.is_at_points() || terms.squad.is_some() => false,
            Some(direction) => direction != Direction::Above,
            None => needs_unseen_ground(member, terms, ctx),
        };
        let patches = target
            .filter(|_| follows_the_level)
            .and_then(|player| self.patches_around(player));
        let is_on_floors = terms.is_at_points() || patches.is_some();
        let candidates: Candidates = match &terms.shape {
            _ if let Some(patches) = patches => {
                Box::new(direction::spots_in(patches, direction, (slot, radius), ctx))
            }
            Shape::Points => self.at_points(None, middle, slot, (radius, gap))?,
            Shape::Tagged(tag) => self.at_points(Some(tag), middle, slot, (radius, gap))?,
            _ if terms.squad.is_some() => {
                let range = (0.0, least + depth + beyond);
                self.around(middle, (self.heading, 0.0), range, |_| 0.0)
            }
            shape => {
                searches = Some(MOST_SEARCHES);
                let side = self.heading < TAU / 2.0;
                let ideal = match direction
                    .zip(target)
                    .and_then(|(way, player)| direction::bearing(way, player, side))
                {
                    Some(bearing) if *shape == Shape::Column => {
                        self.ideal(shape, bearing, (slot, count), gap)
                    }
                    Some(bearing) => self.ideal(&Shape::OneSide, bearing, (slot, count), gap),
                    None => self.ideal(shape, self.heading, (slot, count), gap),
                };
                let clearance = move |way| edge(way) + radius * 1.5;
                self.around(middle, ideal, (least, depth), clearance)
            }
        };
        // `Wait` is ordered as the rules are checked, so the greatest is the one to report.
        let mut why = Wait::NoRoom;
        let candidates: Candidates = match ctx.layout.has_floors() && !is_on_floors {
            true => Box::new(candidates.flat_map(|at| ctx.layout.floors_at(at, radius))),
            false => candidates,
        };
        let candidates = candidates.filter(|&at| {
            direction.is_none_or(|way| {
                target.is_some_and(|player| direction::is_in(way, at, player, ctx))
            })
        });
        let is_tried = |&(index, _): &(usize, Vec3)| {
            !ctx.sight.is_asking() || index < ALWAYS_ASKED || index % ASKED_STRIDE == 0
        };
        for (_, at) in candidates.enumerate().filter(is_tried) {
            let overlaps = |&other: &Vec3| axes.distance(other, at) < gap;
            if self.taken.iter().any(overlaps) {
                continue;
            }
            let verdict = check_fairness(at, member, terms, ctx);
            let needs_both =
                verdict.is_ok() || (ctx.sight.is_asking() && verdict == Err(Wait::InSight));
            let later = (is_anyone_moving && needs_both)
                .then(|| check_hidden(at, &npc_type.figure, &later));
            if let Err(rule) = verdict.and(later.unwrap_or(Ok(()))) {
                why = why.max(rule);
                self.record(at, Some(rule));
                continue;
            }
            if let Some(left) = searches.as_mut().filter(|_| !ctx.sight.is_asking()) {
                *left = left.checked_sub(1).ok_or(Wait::Unreachable)?;
                let from = target.map_or(middle, |player| player.position);
                let longest = axes.distance(at, from) * tuning.detour;
                let layout = npc_type.layout_for(ctx.layout);
                let goal = ctx.approach_goal(&member.kind, from, at).unwrap_or(from);
                if layout.path_up_to(at, goal, agent, longest).is_err() {
                    why = Wait::Unreachable;
                    self.record(at, Some(why));
                    continue;
                }
            }
            let faces_middle = terms.hint || terms.squad.is_some();
            return Ok((at, if faces_middle { middle } else { at }));
        }
        Err(why)
    }

    fn patches_around(&mut self, player: &Player) -> Option<Vec<usize>> {
        self.patches.take_if(|(id, _)| *id != player.id);
        // A player who is on the move may come this much nearer during the telegraph.
        let ideal = self.ctx.tuning.placement.one_side.radius
            + (player.velocity.length() * self.ctx.tuning.telegraph)
                .min(self.ctx.tuning.placement.depth);
        let list = || {
            (
                player.id,
                direction::patches_around(player, ideal, self.ctx),
            )
        };
        self.patches.get_or_insert_with(list).1.clone()
    }

    fn record(&mut self, at: Vec3, rule: Option<Wait>) {
        if rule.is_none() || self.tried.len() < MOST_RECORDED {
            self.tried.push((at, rule));
        }
    }
}
