//! Spawn placement: generates candidate positions from a wave's shape, and takes the first fair one.

pub(crate) mod fairness;

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{
    Shape, TriedPlaces, Wait,
    context::{Player, SpawnContext},
    job::{JobSettings, PendingSpawn},
};
use crate::actor::PlayerView;
use crate::settings::settings;
use fairness::{check_fairness, check_hidden};

/// Metres between candidate positions along a bearing.
const STRIDE: f32 = 1.5;

/// How many bearings are tried on each side of the ideal one.
const BEARINGS: u8 = 24;

/// The cap on the distance to the edge of a view, in metres.
const FURTHEST_EDGE: f32 = 350.0;

/// The most path searches for one member.
const MOST_SEARCHES: u32 = 12;

/// How many places are tried around one of the designer's points.
const CANDIDATES_PER_POINT: u8 = 16;

/// A game's sight back end is asked about this many of a member's first candidates.
const ALWAYS_ASKED: usize = 16;

/// After the first `ALWAYS_ASKED`, the back end is asked about one candidate in this many.
const ASKED_STRIDE: usize = 5;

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
    pub tried: TriedPlaces,
}

impl<'a> Placer<'a> {
    pub fn new(ctx: &'a SpawnContext<'a>, taken: Vec<Vec3>) -> Self {
        Self {
            ctx,
            taken,
            heading: ctx.random("heading").unit() * TAU,
            tried: default(),
        }
    }

    /// Finds a member's position and the point that it faces. `slot` is its index and the size of its group.
    pub fn find(
        &mut self,
        member: &PendingSpawn,
        terms: &JobSettings,
        slot: (usize, usize),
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
        match self.search(member, terms, slot, (&unlimited, Pass::Near)) {
            Err(why) if ctx.players.iter().any(has_limited_view) => self
                .search(member, terms, slot, (ctx, Pass::BeyondSight))
                .map_err(|further| why.max(further)),
            near => near,
        }
    }

    fn search(
        &mut self,
        member: &PendingSpawn,
        terms: &JobSettings,
        (slot, count): (usize, usize),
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
        let candidates = match &terms.shape {
            Shape::Points => self.at_points(None, middle, slot, (radius, gap))?,
            Shape::Tagged(tag) => self.at_points(Some(tag), middle, slot, (radius, gap))?,
            _ if terms.squad.is_some() => {
                let range = (0.0, least + depth + beyond);
                self.around(middle, (self.heading, 0.0), range, |_| 0.0)
            }
            shape => {
                searches = Some(MOST_SEARCHES);
                let ideal = self.ideal(shape, (slot, count), gap);
                let clearance = move |way| edge(way) + radius * 1.5;
                self.around(middle, ideal, (least, depth), clearance)
            }
        };
        // `Wait` is ordered as the rules are checked, so the greatest is the one to report.
        let mut why = Wait::NoRoom;
        let candidates: Candidates = match terms.shape {
            Shape::Points | Shape::Tagged(_) => candidates,
            _ if ctx.layout.has_floors() => {
                Box::new(candidates.flat_map(|at| ctx.layout.floors_at(at, radius)))
            }
            _ => candidates,
        };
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
                let target = member.target.and_then(|id| ctx.player(id));
                let from = target.map_or(middle, |player| player.position);
                let longest = axes.distance(at, from) * tuning.detour;
                let layout = npc_type.layout_for(ctx.layout);
                let goal = npc_type.approach_goal(from, at, &layout).unwrap_or(from);
                if layout.path_up_to(at, goal, agent, longest).is_err() {
                    why = Wait::Unreachable;
                    self.record(at, Some(why));
                    continue;
                }
            }
            self.taken.push(at);
            self.record(at, None);
            let faces_middle = terms.hint || terms.squad.is_some();
            return Ok((at, if faces_middle { middle } else { at }));
        }
        Err(why)
    }

    fn record(&mut self, at: Vec3, rule: Option<Wait>) {
        if rule.is_none() || self.tried.len() < MOST_RECORDED {
            self.tried.push((at, rule));
        }
    }

    /// The bearing and the distance that a shape gives a slot.
    fn ideal(&self, shape: &Shape, (slot, count): (usize, usize), gap: f32) -> (f32, f32) {
        let tuning = &self.ctx.tuning.placement;
        let (size, turn, depth, (slot, count)) = match shape {
            Shape::Pincer => {
                let (turn, on_this_side) = ((slot % 2) as f32 / 2.0, (count + 1 - slot % 2) / 2);
                (tuning.pincer, turn, 0.0, (slot / 2, on_this_side))
            }
            Shape::Column => (tuning.column, 0.0, slot as f32 * gap * 1.01, (slot, count)),
            Shape::OneSide => (tuning.one_side, 0.0, 0.0, (slot, count)),
            _ => (tuning.ring, 0.0, 0.0, (slot, count)),
        };
        let share = (slot as f32 + 0.5) / count as f32 - 0.5;
        let bearing = self.heading + turn * TAU + share * size.arc.to_radians();
        (bearing, size.radius + depth)
    }

    /// Candidates along the ideal bearing, then along bearings further and further off it. None is nearer than
    /// `least` or the `edge` of the view, or more than `depth` beyond the first candidate on its bearing.
    fn around(
        &self,
        middle: Vec3,
        (bearing, radius): (f32, f32),
        (least, depth): (f32, f32),
        edge: impl Fn(Vec2) -> f32 + 'a,
    ) -> Candidates<'a> {
        let axes = self.ctx.layout.axes;
        let turns = (0..BEARINGS * 2)
            .map(|turn| f32::from(turn.div_ceil(2)) * if turn % 2 == 0 { 1.0 } else { -1.0 });
        Box::new(turns.flat_map(move |turn| {
            let way = Vec2::from_angle(bearing + turn * TAU / f32::from(BEARINGS * 2));
            let least = least.max(edge(way));
            let (radius, most) = (radius.max(least + 0.01), radius.max(least) + depth);
            let outward = (0_u16..).map(move |step| radius + f32::from(step) * STRIDE);
            let inward = (1_u16..).map(move |step| radius - f32::from(step) * STRIDE);
            let distances = outward
                .take_while(move |&distance| distance <= most)
                .chain(inward.take_while(move |&distance| distance >= least));
            distances.map(move |distance| middle + axes.vector(way * distance))
        }))
    }

    /// Candidates at and close around the designer's spawn points, nearest first. Successive slots start at
    /// different points.
    fn at_points(
        &self,
        tag: Option<&str>,
        middle: Vec3,
        slot: usize,
        (radius, gap): (f32, f32),
    ) -> Result<Candidates<'a>, Wait> {
        /// How many of the nearest points a batch is spread over.
        const SPREAD: usize = 3;
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let layout = self.ctx.layout;
        let points = self.ctx.points.iter();
        let points = points.filter(|(_, tags)| tag.is_none_or(|tag| tags.contains(tag)));
        let mut points: Vec<_> = points.map(|(at, _)| *at).collect();
        if points.is_empty() {
            return Err(Wait::NoPoints);
        }
        points.sort_by_key(|&at| layout.axes.distance(at, middle).to_bits());
        let nearest = points.len().min(SPREAD);
        points[..nearest].rotate_left(slot % nearest);
        Ok(Box::new(points.into_iter().flat_map(move |point| {
            (0..CANDIDATES_PER_POINT).map(f32::from).map(move |index| {
                let step = Vec2::from_angle(index * GOLDEN_ANGLE) * index.sqrt() * gap * 0.7;
                layout.slide_with_margin(point, layout.axes.vector(step), radius, 0.02)
            })
        })))
    }
}

type Candidates<'a> = Box<dyn Iterator<Item = Vec3> + 'a>;
