//! Design rule 2: the number of threads does not change a run.

use std::{
    collections::HashSet,
    env,
    process::Command,
    sync::{LazyLock, Mutex},
    thread::{self, ThreadId},
};

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_ai_director::{
    brain::{BrainView, Notes, Ways},
    orders::OrderKind,
};

use crate::harness::*;

/// A process has one task pool, so each number of threads gets a process of its own.
const THREADS: &str = "DIRECTOR_TEST_THREADS";

/// The threads that Attack orders were carried out on.
static WORKERS: LazyLock<Mutex<HashSet<ThreadId>>> = LazyLock::new(default);

/// Squads of 50 in rows, of two factions that meet in the middle.
fn add_squads(game: &mut Game, rows: std::ops::Range<u16>) {
    let note_the_thread = |view: &BrainView, notes: &mut Notes| {
        WORKERS.lock().unwrap().insert(thread::current().id());
        view.as_usual(notes)
    };
    let ways = Ways::default().with(OrderKind::Attack, note_the_thread);
    for row in rows {
        for (side, faction) in [(-1.0, Faction(1)), (1.0, Faction(2))] {
            let members = Vec::from_iter((0..50_u8).map(|column| {
                let spot = at(side * (2.0 + f32::from(column) * 0.9), f32::from(row) * 0.9);
                let npc = game.npc(spot, Vec2::X * -side);
                game.insert(npc, (faction, ways.clone()));
                npc
            }));
            game.squad(None, &members);
        }
    }
}

/// A battle that is past every pass's threshold for using threads.
fn play(threads: usize) {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    let mut game = Game::new();
    game.player(at(0.0, -3.0));
    game.wall(at(0.0, 8.0), 1.0, 6.0);
    add_squads(&mut game, 0..22);
    for shot in 0..200_u8 {
        let from = Transform::from_translation(at(0.0, f32::from(shot) * 0.1));
        game.spawn((Projectile::new(Faction::PLAYERS, Vec3::X * 20.0), from));
    }
    game.run(2.5);
    let battle = game.hash();
    assert!(!game.log::<Strike>().is_empty());
    add_squads(&mut game, 22..90);
    game.run(0.15);
    assert_eq!(WORKERS.lock().unwrap().len() > 1, threads > 1);
    println!("\nhashes {battle} {}", game.hash());
}

#[test]
fn a_crowd_has_the_same_hashes_on_one_thread_as_on_three() {
    if let Ok(threads) = env::var(THREADS) {
        return play(threads.parse().unwrap());
    }
    let [one, three] = ["1", "3"].map(|threads| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
        let output = child.env(THREADS, threads).output().unwrap();
        let [out, log] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let hashes = out.lines().find(|line| line.starts_with("hashes"));
        hashes.unwrap_or_else(|| panic!("{out}{log}")).to_owned()
    });
    assert_eq!(one, three);
}
