//! Navigation queries: what a game can ask about where an NPC can go.

use bevy::ecs::system::SystemState;
use bevy_ai_director::{
    brain::Navigation,
    sim::{RunSeed, Tick},
    space::{Area, AreaCosts},
};

use super::*;

#[test]
fn each_answer_goes_by_the_npcs_own_size_and_costs() {
    let mut game = on_ground(40.0);
    hut(&mut game, Transform::default(), 1.0);
    game.spawn((
        Area::rectangle("water", 4.0, 40.0),
        Transform::from_xyz(10.0, 0.0, 0.0),
    ));
    let [guard, boss, hound] = [0.0, -2.0, 2.0].map(|x| game.puppet_at(on(x, 8.0)));
    game.insert(boss, Figure::with_radius(0.8));
    game.insert(hound, AreaCosts::default().with("water", 3.0));
    let stranger = game.spawn(Transform::default());
    game.tick();
    let mut state = SystemState::<Navigation>::new(game.world_mut());
    let ways = state.get(game.world()).unwrap();
    let (inside, across, npcs) = (Vec3::ZERO, on(15.0, 8.0), [guard, boss, hound, stranger]);

    assert_eq!(
        npcs.map(|npc| ways.can_reach(npc, inside)),
        [true, false, true, false]
    );
    assert_eq!(
        npcs.map(|npc| ways.can_reach(npc, across)),
        [false, false, true, false]
    );
    assert_eq!(
        npcs.map(|npc| ways.is_line_clear(npc, inside)),
        [true, false, false, false]
    );
    assert_eq!(
        npcs.map(|npc| ways.is_line_clear(npc, across)),
        [false, false, true, false]
    );
    for nowhere in [
        on(30.0, 0.0),
        on(9.5, 8.0),
        Vec3::new(0.0, 9.0, 8.0),
        Vec3::NAN,
    ] {
        assert!(
            !ways.can_reach(guard, nowhere) && !ways.is_line_clear(guard, nowhere),
            "{nowhere}"
        );
        assert_eq!(ways.distance(guard, nowhere), None);
    }
    // Against a wall, but not through it.
    assert!(ways.can_reach(boss, on(0.0, -3.1)) && !ways.can_reach(boss, on(0.0, -2.7)));

    assert_near(ways.distance(guard, inside).unwrap(), 8.0, 0.01);
    assert_near(ways.distance(hound, across).unwrap(), 13.0, 0.05);
    assert_eq!(ways.distance(boss, inside), None);
    assert_near(
        ways.nearest_reachable(guard, across, 10.0).unwrap().x,
        7.5,
        0.3,
    );
    assert_near(
        ways.nearest_reachable(boss, inside, 10.0).unwrap().length(),
        4.0,
        0.3,
    );
    assert_eq!(ways.nearest_reachable(guard, across, 5.0), None);

    let mut random = RunSeed::new(1).stream(default(), "spots", Tick(0));
    let spots = Vec::from_iter(
        (0..300).filter_map(|_| ways.random_reachable(boss, inside, 15.0, &mut random)),
    );
    assert_eq!(spots.len(), 300);
    assert!(
        spots
            .iter()
            .all(|&at| at.length() <= 15.0 && at.x < 7.3 && ways.can_reach(boss, at))
    );
    assert!(spots.iter().any(|at| at.z > 12.0) && spots.iter().any(|at| at.z < -12.0));
    assert_eq!(ways.random_reachable(boss, inside, 2.0, &mut random), None);
}
