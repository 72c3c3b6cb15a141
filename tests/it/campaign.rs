//! A level with a start and an exit, and what the director deals along it.

mod cues;
mod directions;
mod flow;
mod population;
mod supplies;

use bevy_ai_director::{
    pacing::Flow,
    sandbox::{Headless, Item, Player, Start},
    sim::Clock,
    space::{Area, Place, PlaceKind},
    spawning::*,
};

use crate::{harness::*, spawning::answer};

pub const START: Vec3 = Vec3::new(2.5, 6.5, 0.0);
pub const EXIT: Vec3 = Vec3::new(197.5, 6.5, 0.0);

fn mark(game: &mut Game, kind: PlaceKind, at: Vec3) -> Entity {
    game.spawn((Place::new(kind), Transform::from_translation(at)))
}

/// A street of 200 m by 13 m, with a wall every 10 m that reaches across from each side in turn.
pub fn lay_street(game: &mut Game) {
    let mut grid = TileGrid::new(200, 13);
    for (wall, step) in (1..20).flat_map(|wall| (0..9).map(move |step| (wall, step))) {
        grid.block(IVec2::new(
            wall * 10,
            if wall % 2 == 0 { step } else { 12 - step },
        ));
    }
    game.spawn(grid);
    for (id, kind, at) in [
        (1, PlaceKind::LevelStart, START),
        (2, PlaceKind::LevelExit, EXIT),
    ] {
        game.spawn((
            StableId::chosen(id),
            Place::new(kind),
            Transform::from_translation(at),
        ));
    }
}

/// That street with a player at its start, and a game that spawns nothing.
fn deaf_street(plan: &str) -> (Game, Entity) {
    let mut game = Game::new();
    record::<SpawnRequest>(&mut game);
    record::<Reclaim>(&mut game);
    record::<WaveEnded>(&mut game);
    lay_street(&mut game);
    game.insert_resource(SpawnPlan::from_ron(plan.as_bytes()).unwrap());
    let player = game.player(START);
    (game, player)
}

/// The same, with a game that answers with NPCs that stand still.
fn street(plan: &str) -> (Game, Entity) {
    let (mut game, player) = deaf_street(plan);
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    (game, player)
}

/// Runs a player to a position at 16 m/s, and calls `each` after every tick.
pub fn travel(game: &mut Game, player: Entity, to: Vec3, mut each: impl FnMut(&mut Game)) {
    let path = game.layout().path(game.position(player), to, 0.3).unwrap();
    for corner in path.steps().iter().map(|step| step.end()) {
        while game.position(player) != corner {
            game.teleport(player, game.position(player).move_towards(corner, 0.25));
            game.tick();
            each(game);
        }
    }
}

fn flow_at(game: &Game, at: Vec3) -> f32 {
    game.res::<Flow>().at(at).unwrap()
}

fn kill_all(game: &mut Game) {
    let mut npcs = game.world_mut().query_filtered::<Entity, With<Brain>>();
    Vec::from_iter(npcs.iter(game.world()))
        .into_iter()
        .for_each(|npc| game.despawn(npc));
}

fn from_source(game: &Game, source: SpawnSource) -> Vec<&SpawnRequest> {
    game.log::<SpawnRequest>()
        .iter()
        .filter(|request| request.source == source)
        .collect()
}

#[test]
fn a_bot_team_travels_the_shipped_campaign() {
    let mut scenario = shipped("campaign");
    scenario.players = 2;
    let start = Start::new(scenario, 1).played_by("rusher".parse().unwrap());
    let mut run = Headless::new(start, default());
    run.run_for(25.0);
    let (flow, spawner) = (
        run.world().resource::<Flow>(),
        run.world().resource::<Spawner>(),
    );
    assert!(
        flow.furthest() > 60.0 && flow.players().len() == 2,
        "{}",
        flow.furthest()
    );
    assert!(spawner.standing(SpawnSource::Wanderer) > 5 && spawner.dormant_wanderers() > 30);
    assert!(spawner.set_pieces().len() >= 5);
}

#[test]
fn a_sandbox_player_carries_three_medkits_and_uses_one_at_half_health() {
    let mut scenario = shipped("campaign");
    (scenario.players, scenario.spawns) = (1, default());
    let start = scenario.start.extend(0.0);
    let mut run = Headless::new(
        Start::new(scenario, 1).played_by("still".parse().unwrap()),
        default(),
    );
    run.run_for(0.1);
    for _ in 0..4 {
        run.world_mut().spawn((
            StableId::default(),
            Item {
                name: "medkit".into(),
                count: 1,
            },
            Transform::from_translation(start),
        ));
    }
    let mut players = run.world_mut().query::<(&Player, &mut Vitals)>();
    let found = [51.0, 50.0].map(|health| {
        players.single_mut(run.world_mut()).unwrap().1.health = health;
        run.run_for(0.1);
        let left = run.world_mut().query::<&Item>().iter(run.world()).count();
        let (player, vitals) = players.single(run.world()).unwrap();
        (vitals.health, player.medkits, left)
    });
    assert_eq!(found, [(51.0, 3, 1), (100.0, 3, 0)]);
}

#[test]
fn a_plan_that_the_level_cannot_serve_says_so() {
    let expected = [
        "until the level has flow",
        "\"safe rom\"",
        "no place of kind `Supply`",
        "no `LevelStart`",
    ];
    crate::logs::assert_logs("lacks", &expected, || {
        let mut game = Game::new();
        let plan = br#"(supplies: [(item: "medkit")], forbidden: ["safe rom"])"#;
        game.insert_resource(SpawnPlan::from_ron(plan).unwrap());
        mark(&mut game, PlaceKind::LevelExit, EXIT);
        game.run(12.0);
    });
    crate::logs::assert_logs(
        "sealed",
        &["no way leads from the start to the exit"],
        || {
            let (mut game, _) = street("()");
            game.wall(at(105.0, 6.5), 1.0, 20.0);
            game.run(7.0);
            assert_eq!(game.res::<Flow>().length(), None);
        },
    );
}

#[test]
fn a_bad_part_of_a_plan_is_refused_by_name() {
    for (plan, cause) in [
        (
            "(cues: [(when: Flow(40), action: HandBack)])",
            "a share of the route",
        ),
        ("(wanderers: ())", "the wanderers"),
        ("(set_pieces: (deck: []))", "needs a card"),
        (
            "(set_pieces: (deck: [Nothing], from: 0.9, to: 0.1))",
            "after `to`",
        ),
        ("(supplies: [(density: 2)])", "`item`"),
        (
            r#"(horde: (mix: {"swarmer": 1}, curve: [(9, 1), (2, 5)]))"#,
            "out of order",
        ),
        (r#"(horde: (mix: {"swarmer": 1}))"#, "needs a point"),
        (r#"(ambushes: (mix: {"leaper": 1}, spacing: 0))"#, "spacing"),
    ] {
        let fault = SpawnPlan::from_ron(plan.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(fault.contains(cause), "{plan}: {fault}");
    }
    let plan = shipped("campaign").spawns;
    assert_eq!(SpawnPlan::from_ron(plan.to_ron().as_bytes()).unwrap(), plan);
}
