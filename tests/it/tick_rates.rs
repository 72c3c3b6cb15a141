//! A crowd behaves the same at every tick rate.

use crate::harness::*;

/// The mean metres that 300 NPCs, 150 m from the player, cover of a zigzag patrol in 12 s.
fn ground_covered(rate: u32) -> f32 {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    game.insert_resource(Time::<Fixed>::from_hz(rate.into()));
    game.player(Vec3::ZERO);
    let npcs = Vec::from_iter((0..300).map(|index| {
        let start = at(150.0 + (index % 20) as f32 * 8.0, (index / 20) as f32 * 8.0);
        let npc = game.puppet(start, EAST);
        game.order(
            npc,
            Order::patrol([start + at(4.0, 0.0), start + at(4.0, 4.0), start]),
        );
        npc
    }));
    let positions = |game: &Game| Vec::from_iter(npcs.iter().map(|&npc| game.position(npc)));
    let mut metres = 0.0;
    for _ in 0..12 * rate {
        let before = positions(&game);
        game.tick();
        metres += positions(&game)
            .iter()
            .zip(before)
            .map(|(now, before)| now.distance(before))
            .sum::<f32>();
    }
    metres / npcs.len() as f32
}

#[test]
fn a_distant_crowd_covers_the_same_ground_at_every_rate() {
    let usual = ground_covered(64);
    assert!(usual > 8.0, "{usual}");
    for rate in [30, 50, 60, 120] {
        let metres = ground_covered(rate);
        assert!(
            (metres / usual - 1.0).abs() < 0.05,
            "{metres} m at {rate} Hz, and {usual} at 64"
        );
    }
}
