//! Generated block-outs, against what Recast and Detour made of them. `lab navmesh` tries thousands.

use bevy_ai_director::lab::Blockout;

use super::*;

/// Lines of `SEED START GOAL LENGTH`, which `benches/recast.cpp` gave for those levels.
const PAIRS: &str = include_str!("../../levels/blockout_pairs.txt");

#[test]
fn every_pair_that_detour_connects_is_walked_and_by_no_longer_a_way() {
    let lines = PAIRS.lines().filter(|line| !line.starts_with('#'));
    let rows = Vec::from_iter(
        lines.map(|line| Vec::from_iter(line.split(' ').map(|word| word.parse::<f32>().unwrap()))),
    );
    let mut ratios = Vec::new();
    for level in rows.chunk_by(|a, b| a[0] == b[0]) {
        let (mut game, blockout) = (Game::solid(), Blockout::generate(level[0][0] as u64));
        game.world_mut().spawn_batch(blockout.meshes());
        for row in level {
            let (from, to) = (Vec3::from_slice(&row[1..]), Vec3::from_slice(&row[4..]));
            let npc = game.puppet_at(from);
            let (outcome, trail) = run_to(&mut game, npc, to);
            assert!(
                outcome == DONE && game.position(npc).distance(to) < 0.6,
                "{row:?}: {outcome:?}"
            );
            assert!(
                trail
                    .iter()
                    .all(|&at| !blockout.is_inside(at + Vec3::Y * 0.9)),
                "{row:?}"
            );
            ratios.push(length(&Vec::from_iter(trail.iter().map(|at| at.with_y(0.0)))) / row[7]);
            game.despawn(npc);
        }
    }
    assert!(ratios.len() >= 40);
    assert!(ratios.iter().sum::<f32>() / (ratios.len() as f32) < 1.05);
}
