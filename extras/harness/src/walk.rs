//! Walks an NPC between random points of a level.

use std::{fmt, fs::File, io::BufWriter, io::Write, process::ExitCode};

use bevy::prelude::*;
use bevy_ai_director::{brain::Fallback, orders::Duty, prelude::*};

use crate::{Game, RADIUS};

/// What came of a number of walks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Walked {
    /// How many were tried.
    pub pairs: usize,
    /// How many ended within half a metre of their goal.
    pub arrived: usize,
    /// The ticks on which the NPC's middle passed through something that blocks sight, or was in an obstacle.
    pub wall_ticks: usize,
}

impl fmt::Display for Walked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} of {} arrived, with {} ticks in a wall",
            self.arrived, self.pairs, self.wall_ticks
        )
    }
}

impl Game {
    /// Pairs of points that the navmesh connects, spread over it by area.
    fn connected_pairs(&self, count: usize) -> Vec<[Vec3; 2]> {
        let polygons = self.layout().navmesh_outlines(RADIUS);
        let fans = polygons.iter().flat_map(|corners| {
            corners[1..]
                .windows(2)
                .map(|side| Triangle3d::new(corners[0], side[0], side[1]))
        });
        let summed = fans.scan(0.0, |total, triangle| {
            *total += triangle.area();
            Some((*total, triangle))
        });
        let (triangles, mut random) = (Vec::from_iter(summed), fastrand::Rng::with_seed(1));
        let mut point = || {
            let wanted = random.f32() * triangles.last()?.0;
            let (
                _,
                Triangle3d {
                    vertices: [a, b, c],
                },
            ) = triangles.get(triangles.partition_point(|&(total, _)| total < wanted))?;
            // A polygon only roughly has the height of the floor, and a path ends on that.
            let at = a.lerp(b.lerp(*c, random.f32()), random.f32().sqrt());
            let at = self
                .layout()
                .path(*a, at, RADIUS)
                .ok()?
                .steps()
                .last()?
                .end();
            Some(self.layout().slide(at, Vec3::ZERO, RADIUS)).filter(|&at| self.is_free(at))
        };
        let pairs = (0..count * 1000).filter_map(|_| Some([point()?, point()?]));
        pairs
            .filter(|&[from, to]| self.layout().is_reachable(from, to, RADIUS))
            .take(count)
            .collect()
    }

    /// Walks one NPC at a time between `count` pairs of connected points, and writes each of its positions as a line.
    pub fn walk(&mut self, count: usize, trace: &mut dyn Write) -> Walked {
        let (mut walked, axes) = (Walked::default(), self.layout().axes());
        for [from, to] in self.connected_pairs(count) {
            let npc = self
                .world_mut()
                .spawn((
                    Brain::new(Fallback::KeepOrder),
                    Transform::from_translation(from),
                ))
                .id();
            let order = self
                .world_mut()
                .resource_mut::<Orders>()
                .issue(npc, Order::move_to(to).at(Gait::Run));
            let mut last = from;
            self.tick_until(600.0, |game| {
                let at = game.get::<Transform>(npc).translation;
                let is_in_an_obstacle =
                    axes.up() == Dir3::Z && !game.layout().is_walkable(at, 0.01);
                walked.wall_ticks +=
                    usize::from(is_in_an_obstacle || !game.layout().can_see(last, at, 0.9));
                writeln!(trace, "{} {} {} {}", walked.pairs, at.x, at.y, at.z)
                    .expect("a trace that can be written");
                last = at;
                game.get::<Duty>(npc).id() != Some(order)
            });
            match axes.distance(last, to) < 0.5 {
                true => walked.arrived += 1,
                false => warn!("from {from} to {to}, it ended at {last}"),
            }
            walked.pairs += 1;
            self.world_mut().despawn(npc);
        }
        walked
    }

    /// The body of a `walk` example: 100 walks, whose positions go to the file that `TRACE` names.
    pub fn report_walks(&mut self) -> ExitCode {
        self.run(1.5);
        for npc in self.all::<Brain>() {
            self.world_mut().despawn(npc);
        }
        let walked = match std::env::var_os("TRACE") {
            Some(path) => self.walk(
                100,
                &mut BufWriter::new(File::create(path).expect("a file for the trace")),
            ),
            None => self.walk(100, &mut std::io::sink()),
        };
        println!("{walked}");
        ExitCode::from(u8::from(
            walked
                != Walked {
                    pairs: 100,
                    arrived: 100,
                    wall_ticks: 0,
                },
        ))
    }
}
