//! Times how soon a large tile map is ready, and what a changed tile costs.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_ai_director::{brain::Fallback, prelude::*};

use crate::Game;

/// The side of the large map, in cells of 16 units.
pub const LARGE_SIDE: u32 = 512;

/// The large map is rooms of 16 cells, with a doorway in each wall and a few pillars.
pub fn is_large_wall(x: u32, y: u32) -> bool {
    let (x, y, room) = (x % 16, y % 16, x / 16 * 7 + y / 16 * 3);
    let doorway = 2 + room % 11..4 + room % 11;
    (x == 0 && !doorway.contains(&y))
        || (y == 0 && !doorway.contains(&x))
        || (x % 5 == 4 && y % 5 == 4 && (x + y + room) % 3 == 0)
}

impl Game {
    fn timed_tick(&mut self) -> Duration {
        let start = Instant::now();
        self.tick_until(1.0 / 64.0, |_| true);
        start.elapsed()
    }

    /// Prints the time from the large map's spawning until an NPC sets out across it, and the longest tick after each of
    /// 50 walls is cleared while it walks. `spawned` says whether the editor's crate has spawned the map.
    pub fn report_times(&mut self, spawned: fn(&mut Self) -> bool, clear: fn(&mut Self, UVec2)) {
        let ends = [2.5, LARGE_SIDE as f32 - 3.5].map(|cell| Vec3::new(cell, cell, 0.0) * 16.0);
        let mut start = Instant::now();
        // No tick runs, so that the frame in which the map is spawned is timed apart.
        self.world_mut().resource_mut::<Time<Virtual>>().pause();
        self.wait_for(|game| {
            spawned(game) || {
                start = Instant::now();
                false
            }
        });
        let (frame, start) = (start.elapsed(), Instant::now());
        let npc = self
            .world_mut()
            .spawn((
                Brain::new(Fallback::KeepOrder),
                Transform::from_translation(ends[0]),
            ))
            .id();
        self.world_mut()
            .resource_mut::<Orders>()
            .issue(npc, Order::move_to(ends[1]));
        let mut ticks = 0;
        let sets_out = self.tick_until(60.0, |game| {
            ticks += 1;
            game.feet(npc).distance(ends[0]) > 0.0
        });
        assert!(sets_out, "there is no way between {ends:?}");
        println!(
            "the frame that spawned the map took {frame:.0?}, and {ticks} ticks in {:.0?} later an NPC set out",
            start.elapsed()
        );
        self.tick_until(5.0, |_| false);
        let mut longest = Vec::from_iter((0..50).map(|round| {
            let cell = UVec2::new((1 + round % 31) * 16, (1 + round * 3 / 5) * 16 + 15);
            let middle = ((cell.as_vec2() + 0.5) * 16.0).extend(0.0);
            assert!(!self.is_free(middle));
            clear(self, cell);
            self.update();
            let times = (0..40).map(|_| {
                // Tiles are baked in the background, in the time between ticks.
                std::thread::sleep(Duration::from_millis(2));
                self.timed_tick()
            });
            let longest = times.max().unwrap_or_default();
            assert!(self.is_free(middle));
            longest
        }));
        longest.sort();
        println!(
            "after a changed tile the longest tick took {:.2?} at the median, and {:.2?} at worst",
            longest[25], longest[49]
        );
    }
}
