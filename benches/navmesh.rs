//! What the navmesh costs a tick: `cargo bench --bench navmesh -- [LEVEL.map]`.
//!
//! The town is 1 km a side, with 900 houses of 26 boxes each on 100 squares of ground. Each case runs in a
//! process of its own for each number of threads, with ticks 1/64 s apart as in a game. With 0 threads there
//! is no task pool, as in a browser.

use std::{
    env,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use bevy::tasks::{AsyncComputeTaskPool, ComputeTaskPool, TaskPoolBuilder};
use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
use bevy_ai_director::prelude::*;
use bevy_ai_director::{
    brain::Fallback,
    orders::Duty,
    save::state_hash,
    space::{Layout, LevelMesh},
};

const TICK: Duration = Duration::from_micros(15_625);
const SQUARE: f32 = 100.0;

struct Game {
    app: App,
    /// Milliseconds that each tick has taken since they were last reported.
    ticks: Vec<f32>,
}

impl Game {
    fn new(plugin: DirectorPlugin) -> Self {
        let mut app = App::new();
        app.add_plugins(plugin.seed(1));
        app.edit_schedule(FixedUpdate, |schedule| {
            _ = schedule.set_executor(SingleThreadedExecutor::new())
        });
        app.world_mut().run_schedule(FixedUpdate);
        Self {
            app,
            ticks: Vec::new(),
        }
    }

    fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// Ticks until `done`, and gives the seconds that took by the clock on the wall.
    fn until(&mut self, most: u32, mut done: impl FnMut(&mut World) -> bool) -> f32 {
        let began = Instant::now();
        for _ in 0..most {
            let start = Instant::now();
            self.world().run_schedule(FixedUpdate);
            let took = start.elapsed();
            self.ticks.push(took.as_secs_f32() * 1e3);
            if done(self.world()) {
                break;
            }
            sleep(TICK.saturating_sub(took));
        }
        began.elapsed().as_secs_f32()
    }

    fn report(&mut self, what: &str) {
        let mut ticks = std::mem::take(&mut self.ticks);
        ticks.sort_by(f32::total_cmp);
        let [median, high, most] =
            [0.5, 0.99, 1.0].map(|share| ticks[((ticks.len() - 1) as f32 * share) as usize]);
        println!(
            "  {what}: a tick takes {median:.2} ms, {high:.2} at the 99th percentile and {most:.2} at most"
        );
    }

    fn walker(&mut self, from: Vec3, to: Vec3, radius: f32) -> Entity {
        let parts = (
            Brain::new(Fallback::KeepOrder),
            Figure::with_radius(radius),
            Transform::from_translation(from),
        );
        let npc = self.world().spawn(parts).id();
        self.world()
            .resource_mut::<Orders>()
            .issue(npc, Order::move_to(to).at(Gait::Run));
        npc
    }
}

fn place(world: &World, entity: Entity) -> Vec3 {
    world
        .get::<Transform>(entity)
        .map_or(Vec3::NAN, |at| at.translation)
}

/// The ground of one square, and nine houses with a doorway and stairs to the roof, turned by a little more
/// in each edition.
fn square(world: &mut World, cell: IVec2, edition: usize) -> Vec<Entity> {
    let (cube, corner) = (
        LevelMesh::cuboid(Vec3::ONE),
        Vec3::new(cell.x as f32, 0.0, cell.y as f32) * SQUARE,
    );
    let block = |min: [f32; 3], max: [f32; 3]| {
        let (min, max) = (Vec3::from(min), Vec3::from(max));
        Transform::from_translation(min.midpoint(max)).with_scale(max - min)
    };
    let mut house = vec![
        block([0.0; 3], [4.0, 3.0, 0.2]),
        block([5.2, 0.0, 0.0], [12.0, 3.0, 0.2]),
        block([4.0, 2.1, 0.0], [5.2, 3.0, 0.2]),
        block([0.0, 0.0, 8.8], [12.0, 3.0, 9.0]),
        block([0.0; 3], [0.2, 3.0, 9.0]),
        block([11.8, 0.0, 0.0], [12.0, 3.0, 9.0]),
        block([7.0, 0.0, 1.6], [7.2, 3.0, 9.0]),
        block([2.0, 0.0, 5.0], [4.0, 0.8, 6.0]),
        block([9.0, 0.0, 6.0], [10.0, 1.0, 7.0]),
        block([0.0, 3.0, 0.0], [12.0, 3.2, 9.0]),
    ];
    house.extend((0..16_u8).map(f32::from).map(|step| {
        let end = if step == 15.0 {
            7.0
        } else {
            0.3 * (step + 1.0)
        };
        block([0.3 * step, 0.0, 9.0], [end, 0.2 * (step + 1.0), 11.0])
    }));
    let houses = (0..9).flat_map(|index| {
        let at = corner
            + Vec3::new((index % 3) as f32, 0.0, (index / 3) as f32) * 33.0
            + Vec3::new(16.0, 0.0, 16.0);
        let turn =
            Quat::from_rotation_y((index * 7 + cell.x * 3 + cell.y) as f32 + edition as f32 * 1e-3);
        let frame = Transform::from_translation(at).with_rotation(turn)
            * Transform::from_xyz(-6.0, 0.0, -5.0);
        house.iter().map(move |&part| frame * part)
    });
    let ground =
        Transform::from_translation(corner) * block([0.0, -1.0, 0.0], [SQUARE, 0.0, SQUARE]);
    world
        .spawn_batch(Vec::from_iter(
            houses.chain([ground]).map(|at| (cube.clone(), at)),
        ))
        .collect()
}

fn town(world: &mut World) -> Vec<Vec<Entity>> {
    (0..100)
        .map(|index| square(world, IVec2::new(index % 10, index / 10), 0))
        .collect()
}

fn on(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

fn whole_bake() {
    let mut game = Game::new(DirectorPlugin::default());
    game.world().insert_resource(NpcTypes::empty());
    town(game.world());
    let read = game.until(1, |_| true);
    let began = Instant::now();
    game.world().resource::<Layout>().bake_now(0.3);
    println!(
        "  the town is read in {read:.3} s, and baked whole in {:.3} s",
        began.elapsed().as_secs_f32()
    );
}

fn living_town() {
    let mut game = Game::new(DirectorPlugin::default());
    let mut squares = town(game.world());
    let start = on(1.0, 1.0);
    let first = game.walker(start, on(999.0, 930.0), 0.3);
    let seconds = game.until(640, |world| place(world, first) != start);
    println!(
        "  the first NPC sets out across the town after {seconds:.2} s, of which reading it is {:.2}",
        game.ticks.remove(0) / 1e3
    );
    game.report("until then");
    game.until(640, |_| false);
    game.report("the next 10 s");

    // In the street, and beside a house where four tiles meet.
    let mut slowest = 0.0_f32;
    let thing = game
        .world()
        .spawn((
            LevelMesh::cuboid(Vec3::ONE),
            Transform::from_xyz(33.0, 0.5, 500.0),
        ))
        .id();
    for spot in (0..20_u8).map(|index| on(33.0, 32.0 + f32::from(index) * 16.0)) {
        game.world()
            .entity_mut(thing)
            .insert(Transform::from_translation(spot + Vec3::Y * 0.5));
        let is_in_the_way = |world: &mut World| {
            let path =
                world
                    .resource::<Layout>()
                    .path(spot - Vec3::Z * 2.0, spot + Vec3::Z * 2.0, 0.3);
            path.is_ok_and(|path| path.steps().len() > 1)
        };
        slowest = slowest.max(game.until(640, is_in_the_way));
    }
    println!("  a moved crate reaches paths within {slowest:.2} s");
    game.report("meanwhile");
    game.until(320, |world| {
        let at = place(world, thing) + Vec3::Z * 0.05;
        world
            .entity_mut(thing)
            .insert(Transform::from_translation(at));
        false
    });
    game.report("while it slides");

    let walkers = Vec::from_iter((0..200_u8).map(|index| {
        let from = on(
            400.0 + f32::from(index % 4) * 100.0 + 0.5,
            300.0 + f32::from(index / 4) * 2.0,
        );
        let to = from + on(-33.0, 66.0);
        (game.walker(from, to, 0.3), to)
    }));
    let (mut tick, mut loads) = (0, 0);
    game.until(64 * 60, |world| {
        tick += 1;
        // Twice a second a square under them is loaded in another edition, and one far from them goes or comes back.
        if tick % 32 == 0 {
            for index in [33 + loads % 5 + loads / 5 % 2 * 10, 90 + loads % 10] {
                let old = std::mem::take(&mut squares[index]);
                if index < 90 || old.is_empty() {
                    squares[index] = square(
                        world,
                        IVec2::new(index as i32 % 10, index as i32 / 10),
                        loads + 1,
                    );
                }
                old.into_iter().for_each(|piece| _ = world.despawn(piece));
            }
            loads += 1;
        }
        walkers.iter().all(|&(npc, _)| {
            world
                .get::<Duty>(npc)
                .is_some_and(|duty| duty.id().is_none())
        })
    });
    let world = game.app.world();
    let arrived = walkers
        .iter()
        .filter(|&&(npc, to)| place(world, npc).distance(to) < 1.0)
        .count();
    println!(
        "  {arrived} of 200 arrive while {} squares are streamed; hash {:?}",
        loads * 2,
        state_hash(world)
    );
    game.report("meanwhile");
}

fn flat_level(file: &str) -> Result {
    let mut game = Game::new(DirectorPlugin::xy());
    let tiles = TileGrid::from_map(&std::fs::read(file)?)?;
    let size = tiles.size().as_ivec2();
    let walls = Vec::from_iter(
        (0..size.y)
            .flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y)))
            .filter(|&cell| tiles.is_blocked(cell)),
    );
    let grid = game.world().spawn(tiles).id();
    game.until(1, |_| true);
    game.ticks.clear();
    let slider = game
        .world()
        .spawn((
            Obstacle::rectangle(1.0, 1.0),
            Transform::from_xyz(8.5, 8.5, 0.0),
        ))
        .id();
    game.walker(Vec3::new(4.5, 4.5, 0.0), Vec3::new(200.5, 200.5, 0.0), 0.3);
    game.until(128, |_| false);
    game.report("the first 2 s of the `.map`");
    game.until(320, |world| {
        let at = place(world, slider) + Vec3::X * 0.05;
        world
            .entity_mut(slider)
            .insert(Transform::from_translation(at));
        false
    });
    game.report("a crate slides on it");
    game.walker(
        Vec3::new(24.5, 24.5, 0.0),
        Vec3::new(200.5, 200.5, 0.0),
        0.8,
    );
    game.until(64, |_| false);
    game.report("the first boss");

    // Each change counts as the longest of the 40 ticks after it.
    let mut longest = Vec::new();
    for &cell in walls.iter().step_by(walls.len() / 50 + 1) {
        let tiles = game.world().get_mut::<TileGrid>(grid);
        tiles.ok_or("the grid has gone")?.free(cell);
        game.until(40, |_| false);
        longest.push(game.ticks.drain(..).fold(0.0, f32::max));
    }
    if !longest.is_empty() {
        game.ticks = longest;
        game.report("the longest after each freed cell");
    }
    Ok(())
}

fn main() -> Result {
    let level = env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    let Ok(threads) = env::var("NAVMESH_THREADS") else {
        for threads in ["0", "1", "2"] {
            println!("{threads} threads in each pool:");
            Command::new(env::current_exe()?)
                .args(&level)
                .env("NAVMESH_THREADS", threads)
                .status()?;
        }
        return Ok(());
    };
    let threads: usize = threads.parse()?;
    if threads > 0 {
        let pool = || TaskPoolBuilder::new().num_threads(threads).build();
        ComputeTaskPool::get_or_init(pool);
        AsyncComputeTaskPool::get_or_init(pool);
    }
    whole_bake();
    level.map(|file| flat_level(&file)).transpose()?;
    living_town();
    Ok(())
}
