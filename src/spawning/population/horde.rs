//! The horde: keeps a number of enemies alive just out of view, on every side of the players.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

use crate::actor::ActorKind;
use crate::pacing::Rhythm;
use crate::sim::{RandomStream, Tick};
use crate::spawning::{
    Horde, SpawnSource, SpawnWaiting, Spawner, Wait,
    context::{Player, SpawnContext, SpawnOutput},
    job::{Allowance, JobSettings, PendingSpawn},
    placement::{
        FURTHEST_EDGE,
        direction::is_by_heading,
        fairness::{check_fairness, is_vacant},
    },
};

/// Seconds between two top-ups.
const INTERVAL: f32 = 1.0 / 16.0;

/// The most that one top-up asks for.
const MOST_AT_ONCE: usize = 160;

/// How many places are tried for each, and how many may fail in a row before a top-up ends.
const TRIES: usize = 8;
const MOST_FAILURES: usize = 24;

/// How many sectors the ground around a player is divided into.
const SECTORS: usize = 8;

/// The ground that one of a packed horde takes up, in square metres.
const AREA_EACH: f32 = 0.7;

/// The least depth of the ring in which they appear, and how far beyond it one has been outrun, in metres.
const LEAST_DEPTH: f32 = 4.0;
const OUTRUN_BY: f32 = 4.0;

/// The share of the horde that may be missing while those that were outrun are replaced.
const MOST_IN_TRANSIT: f32 = 0.03;

/// The number that the curve asks for just now.
fn wanted(horde: &Horde, ctx: &SpawnContext) -> f32 {
    horde.count_at(ctx.clock.since(Tick(0))) * ctx.scale()
}

/// The nearest and the furthest distance at which one appears along a bearing. The ring is deep enough for the whole horde.
fn ring(player: &Player, way: Vec2, ctx: &SpawnContext) -> (f32, f32) {
    let count = ctx
        .plan()
        .horde
        .as_ref()
        .map_or(0.0, |horde| wanted(horde, ctx).min(ctx.tuning.cap as f32));
    let edge = player
        .edge_of_view(way, &ctx.layout.axes)
        .min(FURTHEST_EDGE);
    let nearest = edge.max(ctx.tuning.placement.least_distance) + 1.0;
    let least_depth = if edge > 0.0 {
        LEAST_DEPTH
    } else {
        ctx.tuning.placement.depth
    };
    (
        nearest,
        (nearest * nearest + count * AREA_EACH / PI)
            .sqrt()
            .max(nearest + least_depth),
    )
}

/// Whether one of the horde is further from every player than the ring, and than the metres at which it appeared.
pub(super) fn is_outrun(at: Vec3, appeared_at: f32, ctx: &SpawnContext) -> bool {
    ctx.players.iter().all(|player| {
        let offset = ctx.layout.axes.ground(at - player.position);
        offset.length()
            > ring(player, offset.normalize_or(Vec2::X), ctx)
                .1
                .max(appeared_at)
                + OUTRUN_BY
    })
}

/// The bearing at a position that is counted in sectors from the player's heading. Sector 0 starts at the heading.
fn bearing(sectors: f32, player: &Player) -> Vec2 {
    Vec2::from_angle(sectors / SECTORS as f32 * TAU).rotate(player.heading)
}

/// Each sector's share of the newcomers: as the plan says, or else more for those that hold fewer.
fn sector_weights(horde: &Horde, player: &Player, ctx: &SpawnContext) -> [f32; SECTORS] {
    let planned = std::array::from_fn(|sector| {
        let way = bearing(sector as f32 + 0.5, player);
        let mut shares = horde.directions.shares();
        // The flanks have twice as many sectors as the front has.
        let own = shares.find(|&(direction, _)| is_by_heading(direction, way, player));
        own.map_or(0.0, |(_, share)| {
            if way.dot(player.heading).abs() < 0.5 {
                share / 2.0
            } else {
                share
            }
        })
    });
    if planned != [0.0; SECTORS] {
        return planned;
    }
    let (middle, mut counts) = (ctx.layout.axes.ground(player.position), [0.0_f32; SECTORS]);
    for actor in ctx
        .actors
        .all()
        .iter()
        .filter(|actor| actor.kind == ActorKind::Npc && actor.condition.is_standing())
    {
        let offset = actor.at.ground - middle;
        let (along, across) = (player.heading.dot(offset), player.heading.perp_dot(offset));
        let in_half = if along > 0.0 {
            usize::from(across.abs() > along)
        } else {
            3 - usize::from(across.abs() > -along)
        };
        counts[if across >= 0.0 {
            in_half
        } else {
            SECTORS - 1 - in_half
        }] += 1.0;
    }
    let mean = counts.iter().sum::<f32>() / SECTORS as f32;
    counts.map(|count| (mean - count).max(0.0) + mean / 4.0 + 1.0)
}

fn find_place(
    (member, terms): (&PendingSpawn, &JobSettings),
    (player, weights): (&Player, &[f32; SECTORS]),
    ctx: &SpawnContext,
    random: &mut RandomStream,
) -> Result<Vec3, Wait> {
    let (radius, mut why) = (ctx.npc_type(&member.kind).figure.radius, Wait::NoRoom);
    for attempt in 0..TRIES {
        let mut left = random.unit() * weights.iter().sum::<f32>();
        let sector = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        // The emptiest side may be empty because it is outside the level.
        let sectors = match sector.filter(|_| attempt < TRIES / 2) {
            Some(sector) => sector as f32 + random.unit(),
            None => random.unit() * SECTORS as f32,
        };
        let way = bearing(sectors, player);
        let (nearest, furthest) = ring(player, way, ctx);
        // Among walls the ring may have little ground.
        let furthest = if attempt < TRIES / 2 {
            furthest
        } else {
            furthest.max(nearest + ctx.tuning.placement.depth)
        };
        let column = player.position
            + ctx
                .layout
                .axes
                .vector(way * (random.between(nearest, furthest) + radius));
        for at in ctx.layout.floors_at(column, radius) {
            match check_fairness(at, member, terms, ctx) {
                Ok(()) if is_vacant(at, radius, ctx) => return Ok(at),
                verdict => why = why.max(verdict.err().unwrap_or(Wait::NoRoom)),
            }
        }
    }
    Err(why)
}

impl Spawner {
    pub(crate) fn keep_up_horde(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        let Some(horde) = &ctx.plan().horde else {
            (self.horde_surplus, self.horde_wait) = (0, None);
            return;
        };
        if !ctx.clock.begins_period(INTERVAL) {
            return;
        }
        let wait = match (rhythm.is_scripted() || rhythm.is_sheltered) && rhythm.phase().is_quiet()
        {
            true => Some(Wait::Scripted),
            false => self.top_up(horde, ctx, output).err(),
        };
        if std::mem::replace(&mut self.horde_wait, wait) != wait {
            output.waiting.extend(wait.map(|why| SpawnWaiting {
                source: SpawnSource::Horde,
                why,
            }));
        }
    }

    /// How many that were outrun can be reclaimed now. The rest go on chasing until those have been replaced.
    pub(super) fn horde_can_spare(&self, ctx: &SpawnContext) -> usize {
        ctx.plan().horde.as_ref().map_or(usize::MAX, |horde| {
            let wanted = wanted(horde, ctx).round();
            let missing = (wanted - self.horde_worth(ctx)).min(self.room_for_filling(ctx) as f32);
            (wanted.min(ctx.tuning.cap as f32) * MOST_IN_TRANSIT - missing).ceil() as usize
        })
    }

    /// How many plain enemies the horde is worth. An elite counts as what its modifiers multiply its cost by.
    fn horde_worth(&self, ctx: &SpawnContext) -> f32 {
        let living = self
            .living
            .values()
            .filter(|npc| npc.source == SpawnSource::Horde && !npc.reclaimed);
        let jobs = self
            .jobs
            .iter()
            .filter(|job| job.terms.source == SpawnSource::Horde);
        let asked = jobs
            .flat_map(|job| &job.members)
            .map(|member| &member.modifiers);
        living
            .map(|npc| &npc.modifiers)
            .chain(asked)
            .map(|names| ctx.types.cost_factor(names))
            .sum()
    }

    fn top_up(
        &mut self,
        horde: &Horde,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) -> Result<(), Wait> {
        let mut short = wanted(horde, ctx).round() - self.horde_worth(ctx);
        self.horde_surplus = -short as u32;
        if short < 1.0 {
            return Ok(());
        }
        let (mut room, mut random) = (self.room_for_filling(ctx), ctx.random("horde"));
        if room == 0 {
            if ctx.plan().elites.0.is_empty() && wanted(horde, ctx) > ctx.tuning.cap as f32 {
                warn_once!(
                    "the horde's curve is above `spawning.cap`; `Preset::Survivors` raises that"
                );
            }
            return Err(Wait::Cap);
        }
        let standing = Vec::from_iter(ctx.standing_players());
        let player = *random.pick(&standing).ok_or(Wait::NoPlayer)?;
        let (weights, mix) = (
            sector_weights(horde, player, ctx),
            horde.mix_at(ctx.clock.since(Tick(0))),
        );
        let terms = JobSettings {
            hint: true,
            ..JobSettings::new(SpawnSource::Horde, default())
        };
        let (mut members, mut next, mut failures) = (Vec::<PendingSpawn>::new(), None, Vec::new());
        let mut expected = self.expected(ctx);
        while short >= 1.0
            && room > 0
            && members.len() < MOST_AT_ONCE
            && failures.len() < MOST_FAILURES
        {
            let mut unlimited = Allowance::Cost(f32::MAX);
            let rolled = || self.roll(mix, &mut unlimited, &mut expected, ctx, &mut random);
            let Ok(Some(mut member)) = next.take().map_or_else(rolled, |member| Ok(Some(member)))
            else {
                failures.push(Wait::ClassLimit);
                break;
            };
            member.target = Some(player.id);
            match find_place((&member, &terms), (player, &weights), ctx, &mut random) {
                Ok(at) => {
                    self.promote(
                        &mut member,
                        short / room as f32,
                        &mut unlimited,
                        ctx,
                        &mut random,
                    );
                    (short, room) = (short - ctx.types.cost_factor(&member.modifiers), room - 1);
                    member.spot = (at, player.position);
                    members.push(member);
                    failures.clear();
                }
                Err(why) => {
                    failures.push(why);
                    next = Some(member);
                }
            }
        }
        let wait = failures.into_iter().max().filter(|_| members.is_empty());
        self.request_now(terms, members, ctx, output);
        wait.map_or(Ok(()), Err)
    }
}
