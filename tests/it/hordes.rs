//! Crowds of more than 256: shared fields, coasting, and decisions that wait their turn.

use std::{
    f32::consts::TAU,
    sync::{Arc, Mutex},
};

use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy_ai_director::{
    brain::{Crossing, EndCrossing, Impulse, Route, Travel},
    commander::{CommanderPlan, CommanderView},
    diagnostics::DirectorDiagnosticsPlugin as Measures,
    space::{Door, DoorState, LinkKind, NavLink},
};

use crate::harness::*;

const GOAL: Vec3 = Vec3::new(156.0, 20.0, 0.0);

/// A hall of 160 m by 40 m, with a pillar every 4 m from X = 24 on, and 300 NPCs at its west end.
pub fn hall() -> (Game, Vec<Entity>, TileGrid) {
    let mut game = Game::extended(DirectorPlugin::xy(), |app| _ = app.add_plugins(Measures));
    let mut grid = TileGrid::new(160, 40);
    for (x, y) in (6..38).flat_map(|x| (0..10).map(move |y| (x, y))) {
        grid.block(IVec2::new(x * 4, y * 4 + x % 3));
    }
    game.spawn(grid.clone());
    let spot = |index: u16| {
        at(
            1.0 + f32::from(index % 12) * 1.5,
            1.5 + f32::from(index / 12) * 1.5,
        )
    };
    let npcs = (0..300)
        .map(|index| game.puppet(spot(index), EAST))
        .collect();
    (game, npcs, grid)
}

/// Open ground, with 300 NPCs who stand far off.
fn beside_a_crowd() -> Game {
    let mut game = Game::new();
    for index in 0..300_u16 {
        game.puppet(at(1000.0, f32::from(index) * 2.0), EAST);
    }
    game
}

pub fn send_all(game: &mut Game, npcs: &[Entity]) -> Vec<OrderId> {
    npcs.iter()
        .map(|&npc| game.order(npc, Order::move_to(GOAL).at(Gait::Run)))
        .collect()
}

fn measured(game: &Game, what: DiagnosticPath) -> f64 {
    game.res::<DiagnosticsStore>()
        .get_measurement(&what)
        .unwrap()
        .value
}

#[test]
fn one_field_takes_a_whole_crowd_there_by_ways_about_as_short_as_their_own() {
    let (mut game, npcs, grid) = hall();
    send_all(&mut game, &npcs);
    game.run(0.5);
    let counts = [
        Measures::FIELDS,
        Measures::NPCS,
        Measures::WAITING_FOR_PATHS,
    ]
    .map(|count| measured(&game, count));
    assert_eq!(counts, [1.0, 300.0, 0.0]);
    assert!(measured(&game, Measures::EXECUTION) > 0.0);
    // The last to ask, at the front of the crowd and to one side, has its way from the field.
    let (layout, last) = (game.layout(), npcs[299]);
    let stretch = game.get::<Route>(last).corners(&layout.axes()).last();
    assert!(stretch.is_some_and(|end| end.x < 120.0));
    let own = layout
        .path(game.position(last), GOAL, 0.3)
        .unwrap()
        .length(game.position(last), &layout.axes());
    let (mut left, mut at, mut walked) = (npcs.clone(), game.position(last), 0.0);
    // They all want the one shortest lane, and queue for it.
    let took = game.until(100.0, |game| {
        if left.contains(&last) {
            walked += std::mem::replace(&mut at, game.position(last)).distance(at);
        }
        assert!(
            left.iter()
                .all(|&npc| !grid.is_blocked(game.position(npc).xy().floor().as_ivec2()))
        );
        left.retain(|&npc| {
            game.position(npc).distance(GOAL) > 3.0 || !game.world_mut().despawn(npc)
        });
        left.is_empty()
    });
    assert!(took.is_some(), "{} never got there", left.len());
    assert!(walked + 3.0 < own * 1.05, "{walked} m against {own} m");
    game.run(7.0);
    assert_eq!(measured(&game, Measures::FIELDS), 0.0);
}

#[test]
fn paths_that_a_tick_has_no_time_for_keep_their_places_in_the_queue() {
    let (mut game, npcs, _) = hall();
    game.res_mut::<Tuning>().space.path_steps = 300;
    send_all(&mut game, &npcs);
    let mut served = vec![0];
    let took = game.until(3.0, |game| {
        let is_going = |npc: &Entity| game.get::<Route>(*npc).travel() == Travel::Going;
        let count = npcs.iter().take_while(|npc| is_going(npc)).count();
        assert!(!npcs[count..].iter().any(is_going), "one passed {count}");
        served.push(count);
        count == npcs.len()
    });
    assert!(took.is_some(), "{served:?}");
    let batches = served.windows(2).filter(|pair| pair[1] > pair[0] + 8);
    assert!(batches.count() > 3, "{served:?}");
}

#[test]
fn an_npc_takes_no_more_of_its_table_than_the_manual_says() {
    let mut game = Game::new();
    let npc = game.npc(at(0.0, 0.0), EAST);
    game.squad(None, &[npc]);
    game.run(0.1);
    let ticks = size_of::<bevy::ecs::change_detection::ComponentTicks>();
    let components = game.world().inspect_entity(npc).unwrap();
    let row: usize = components
        .map(|component| component.layout().size() + ticks)
        .sum();
    assert!(row <= 1920, "{row} bytes");
}

#[test]
fn a_field_keeps_to_doors_and_to_the_way_that_a_link_goes() {
    let (mut game, npcs, _) = hall();
    game.wall(at(150.5, 18.0), 0.4, 36.0);
    let door = game.spawn((
        Door::new(4.0).with_state(DoorState::Open),
        placed(at(150.5, 38.0), EAST),
    ));
    let vault = |x: f32, y: f32, way: f32| {
        (
            NavLink::new(LinkKind::Vault, Vec3::X * way).one_way(),
            Transform::from_xyz(x, y, 0.0),
        )
    };
    let onward = game.spawn(vault(149.6, 4.0, 2.0));
    game.spawn(vault(151.6, 20.0, -2.0));
    game.add_systems(
        FixedLast,
        |mut crossings: MessageReader<Crossing>, mut ends: MessageWriter<EndCrossing>| {
            ends.write_batch(
                crossings
                    .read()
                    .map(|crossing| EndCrossing::Done(crossing.npc)),
            );
        },
    );
    for &npc in &npcs {
        game.teleport(npc, game.position(npc) + at(92.3, 0.2));
    }
    send_all(&mut game, &npcs);
    game.run(1.0);
    game.get_mut::<Door>(door).state = DoorState::Locked;
    game.run(1.5);
    assert_eq!(measured(&game, Measures::FIELDS), 1.0);
    game.until(30.0, |game| game.log::<Crossing>().len() >= 20)
        .unwrap();
    assert!(
        game.log::<Crossing>()
            .iter()
            .all(|crossing| crossing.link == onward)
    );
    assert_eq!(
        game.log::<OrderEnded>()
            .iter()
            .filter(|ended| ended.outcome != Outcome::Done)
            .count(),
        0
    );
}

#[test]
fn one_that_coasts_is_stunned_and_pushed_at_once_and_turns_within_an_eighth_of_a_second() {
    let (mut game, npcs, _) = hall();
    send_all(&mut game, &npcs);
    game.run(1.0);
    // Eight ticks in a row, so that whichever of them it thinks on, most are not that one.
    for index in 0..8 {
        let [stunned, pushed, recalled] = [0, 8, 16].map(|first| npcs[(first + index) * 12]);
        game.insert(stunned, Condition::Stunned);
        game.send(Impulse::new(pushed, at(0.0, 30.0)));
        game.order(recalled, Order::hold());
        let before = [stunned, pushed].map(|npc| game.position(npc));
        game.tick();
        assert_eq!(game.position(stunned), before[0]);
        assert!(game.position(pushed).y > before[1].y + 0.3);
        game.run(0.125);
        assert_eq!(game.get::<Route>(recalled).travel(), Travel::Arrived);
    }
}

#[test]
fn one_that_stands_in_a_crowd_makes_room_at_once_and_sets_off_within_an_eighth_of_a_second() {
    let (mut game, npcs, _) = hall();
    game.run(1.0);
    for index in 0..8 {
        let [bumped, bumper, sent] = [1, 2, 6].map(|column| npcs[index * 36 + column]);
        let before = game.position(bumped);
        game.teleport(bumper, before + at(0.2, 0.0));
        game.order(sent, Order::move_to(GOAL));
        game.tick();
        assert!(game.position(bumped).x < before.x);
        game.run(0.125);
        assert_eq!(game.get::<Route>(sent).travel(), Travel::Going);
    }
}

#[test]
fn a_crowd_that_yields_does_not_crush_its_front_at_a_gap() {
    let usual = Tuning::default().brain.steering.yielding;
    let [shoving, yielding] = [0.0, usual].map(|yielding| {
        let (mut game, npcs, _) = hall();
        game.res_mut::<Tuning>().brain.steering.yielding = yielding;
        game.wall(at(21.0, 9.5), 0.4, 19.0);
        game.wall(at(21.0, 30.5), 0.4, 19.0);
        send_all(&mut game, &npcs);
        game.run(6.0);
        let all = Vec::from_iter(npcs.iter().map(|&npc| game.position(npc)));
        let nearer_than = |metres: f32| {
            let near = |at: &Vec3| {
                all.iter()
                    .filter(|other| other.distance(*at) < metres)
                    .count()
            };
            all.iter().filter(|at| near(at) > 1).count()
        };
        assert!(all.iter().filter(|at| at.x > 21.0).count() > 20);
        assert_eq!(nearer_than(0.45), 0);
        nearer_than(0.58)
    });
    assert!(yielding * 2 < shoving, "{yielding} against {shoving}");
}

#[test]
fn a_crowd_takes_turns_at_a_player_as_a_handful_does() {
    let [handful, crowd] = [Game::new(), beside_a_crowd()].map(|mut game| {
        game.player(at(-60.0, 0.0));
        let ring = (0..10_u8).map(|index| Vec2::from_angle(f32::from(index) / 10.0 * TAU));
        let npcs: Vec<_> = ring
            .map(|way| game.of_type("grunt", at(-60.0, 0.0) + way.extend(0.0) * 10.0, -way))
            .collect();
        let mut most = 0;
        game.until(25.0, |game| {
            let swings = (npcs.iter()).filter_map(|&npc| game.get::<Attacking>(npc).swing());
            most = most.max(swings.count());
            false
        });
        let strikes = game.log::<Strike>();
        assert!((npcs.iter()).all(|&npc| strikes.iter().any(|strike| strike.attacker == npc)));
        // Of the four who hold a token, one may still be walking in.
        assert!((3..=4).contains(&most), "{most}");
        strikes.len()
    });
    assert!(
        handful.abs_diff(crowd) * 10 <= handful,
        "{handful:?} {crowd:?}"
    );
}

#[test]
fn in_a_crowd_a_call_names_every_player_and_only_the_nearest_other_foe() {
    for is_crowd in [false, true] {
        let mut game = if is_crowd {
            beside_a_crowd()
        } else {
            Game::new()
        };
        let npc = game.puppet(at(-200.0, 0.0), WEST);
        game.insert(npc, Senses::horde());
        let squad = game.squad(None, &[npc]);
        game.insert(squad, Commander::new(|_: &CommanderView| default()));
        let [near, far] = [-205.0, -207.0].map(|x| game.puppet(at(x, 1.0), WEST));
        game.insert(near, Faction(2));
        game.insert(far, Faction(2));
        let player = game.player(at(-210.0, 0.0));
        game.run(1.5);
        assert!(game.watches(npc, far));
        assert_eq!(
            [player, near, far].map(|actor| game.contact(squad, actor).is_some()),
            [true, true, !is_crowd]
        );
    }
}

#[test]
fn commanders_that_are_all_due_take_turns_and_none_is_left_out() {
    let (mut game, npcs, _) = hall();
    let decisions = Arc::new(Mutex::new(Vec::new()));
    for members in npcs.chunks(10) {
        let (squad, log) = (game.squad(None, members), decisions.clone());
        game.insert(
            squad,
            Commander::new(move |view: &CommanderView| {
                log.lock().unwrap().push((view.clock.tick(), view.id));
                CommanderPlan::default()
            }),
        );
    }
    game.run(0.5);
    let mut decisions = decisions.lock().unwrap().clone();
    assert!(
        decisions
            .chunk_by(|a, b| a.0 == b.0)
            .all(|tick| tick.len() <= 26)
    );
    decisions.sort_by_key(|decision| decision.1);
    decisions.dedup_by_key(|decision| decision.1);
    assert_eq!(decisions.len(), 30);
}

#[test]
fn a_director_of_a_crowd_waits_for_all_its_squads() {
    let (mut game, npcs, _) = hall();
    let sizes = Arc::new(Mutex::new(Vec::new()));
    let log = sizes.clone();
    let base = game.spawn(Director::new(
        move |view: &bevy_ai_director::director::DirectorView| {
            log.lock().unwrap().push(view.squads.len());
            default()
        },
    ));
    npcs.chunks(10)
        .for_each(|members| _ = game.squad(Some(base), members));
    game.run(0.5);
    assert_eq!(sizes.lock().unwrap().first(), Some(&30));
}

#[test]
fn a_crowd_replays_whatever_order_its_entities_are_stored_in() {
    #[derive(Component)]
    struct Marker;
    let hashes = [1, 3].map(|stride| {
        let (mut game, npcs, _) = hall();
        npcs.iter()
            .step_by(stride)
            .rev()
            .for_each(|&npc| game.insert(npc, Marker));
        npcs.iter()
            .step_by(7)
            .for_each(|&npc| game.insert(npc, (Faction(2), Brain::default())));
        send_all(&mut game, &npcs[..200]);
        game.run(3.0);
        game.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}
