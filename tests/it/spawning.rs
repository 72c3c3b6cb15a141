//! What comes, when and where, and what holds it back.

mod fairness;
mod scripts;
mod views;
mod waves;

use bevy_ai_director::{
    actor::{PlayerView, Split, WaveNumber},
    director::{DirectorPlan, DirectorView},
    pacing::{Phase, RunProgress, Takeover},
    sim::Clock,
    space::{Place, PlaceKind},
    spawning::*,
};

use crate::harness::*;

const SCREEN: PlayerView = PlayerView::Rectangle(Rect {
    min: Vec2::splat(-12.0),
    max: Vec2::splat(12.0),
});

pub fn answer(
    (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<NpcTypes>,
    mut commands: Commands,
) {
    for npc in requests
        .read()
        .filter_map(|request| types.bundle_for(request))
    {
        commands.spawn(npc).insert(Brain::new(Fallback::KeepOrder));
    }
    for straggler in stragglers.read() {
        commands.entity(straggler.npc).despawn();
    }
}

/// Open ground, with a player in the middle of its screen, and a game that spawns nothing.
fn deaf_field() -> (Game, Entity) {
    let mut game = Game::new();
    record::<SpawnRequest>(&mut game);
    record::<Telegraph>(&mut game);
    record::<TelegraphCancelled>(&mut game);
    record::<WaveEnded>(&mut game);
    let player = game.player(Vec3::ZERO);
    game.insert(player, SCREEN);
    (game, player)
}

/// The same, with a game that answers with NPCs that stand still.
fn field() -> (Game, Entity) {
    let (mut game, player) = deaf_field();
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    (game, player)
}

fn grunts(count: u8) -> Wave {
    Wave::new(count.into(), Composition::of("grunt"))
}

fn send(game: &mut Game, wave: Wave) {
    game.res_mut::<Spawner>().send(wave);
}

fn npcs(game: &mut Game) -> Vec<Entity> {
    let world = game.world_mut();
    world
        .query_filtered::<Entity, With<Brain>>()
        .iter(world)
        .collect()
}

fn kill_all(game: &mut Game) {
    npcs(game).into_iter().for_each(|npc| game.despawn(npc));
}

fn spawns(game: &Game) -> usize {
    game.log::<SpawnRequest>().len()
}

fn why(game: &Game) -> Option<Wait> {
    game.res::<Spawner>().waiting().next().map(|(_, why)| why)
}

#[test]
fn a_wave_is_telegraphed_then_asked_for_and_gets_a_blurred_hint() {
    let (mut game, player) = field();
    send(&mut game, grunts(4));
    assert_eq!(
        game.until(5.0, |game| spawns(game) == 4),
        Some(1.5 + 1.0 / HZ)
    );
    let places: Vec<_> = game
        .log::<Telegraph>()
        .iter()
        .map(|telegraph| telegraph.position)
        .collect();
    assert!(
        game.log::<SpawnRequest>()
            .iter()
            .map(|request| request.transform.translation)
            .eq(places)
    );
    for npc in npcs(&mut game) {
        game.get_mut::<Senses>(npc).sight_range = 0.0;
    }
    game.run(0.1);
    assert_eq!(game.res::<Spawner>().spent(), 4.0);
    for npc in npcs(&mut game) {
        let hint = game.contact(npc, player).unwrap();
        assert!(hint.source == Source::Hint && (0.9..=4.0).contains(&hint.position.length()));
    }
}

#[test]
fn a_spawn_that_the_game_refuses_or_ignores_costs_nothing() {
    let (mut game, _) = deaf_field();
    send(&mut game, grunts(1));
    game.until(5.0, |game| spawns(game) == 1);
    let ticket = game.log::<SpawnRequest>()[0].ticket;
    game.res_mut::<Spawner>().refuse(ticket);
    game.tick();
    assert_eq!(why(&game), Some(Wait::Refused));
    game.run(20.0);
    assert_eq!(
        (
            spawns(&game),
            game.res::<Spawner>().spent(),
            game.log::<WaveEnded>().len()
        ),
        (5, 0.0, 0)
    );
}

#[test]
fn a_straggler_is_reclaimed_and_refunded_and_its_wave_still_ends() {
    for astray in [at(70.0, 0.0), Vec3::NAN] {
        let (mut game, _) = field();
        send(&mut game, grunts(1));
        game.run(2.0);
        let first = npcs(&mut game)[0];
        game.teleport(first, astray);
        game.until(10.0, |game| game.world().get_entity(first).is_err())
            .unwrap();
        game.tick();
        assert_eq!(game.res::<Spawner>().spent(), 0.0);
        game.run(20.0);
        assert_eq!((spawns(&game), game.log::<WaveEnded>().len()), (2, 0));
        kill_all(&mut game);
        game.tick();
        assert_eq!(
            (game.res::<Spawner>().spent(), game.log::<WaveEnded>().len()),
            (1.0, 1)
        );
    }
}

#[test]
fn one_cap_covers_every_source() {
    let (mut game, _) = field();
    game.res_mut::<Tuning>().spawning.cap = 6;
    game.puppet(at(30.0, 0.0), EAST);
    game.res_mut::<Spawner>()
        .place(Placed::new("runner", Vec3::ZERO).ring(3, 4.0));
    game.tick();
    assert_eq!((spawns(&game), game.log::<Telegraph>().len()), (3, 0));
    game.send(Split::new("runner", 5, Vec3::ZERO, WaveNumber(0)));
    send(&mut game, grunts(20));
    game.run(10.0);
    assert_eq!((npcs(&mut game).len(), why(&game)), (6, Some(Wait::Cap)));
    kill_all(&mut game);
    game.run(10.0);
    assert_eq!((npcs(&mut game).len(), spawns(&game)), (6, 11));
    assert!(
        game.log::<SpawnRequest>()[5..]
            .iter()
            .all(|request| request.source == SpawnSource::Wave)
    );
}

#[test]
fn the_limit_on_elites_grows_with_progress_and_never_allows_three() {
    let (mut game, _) = field();
    send(&mut game, Wave::new(60.0, Composition::of("tank")));
    for (progress, elites) in [(0.0, 1), (1.0, 2)] {
        game.res_mut::<RunProgress>().set(progress);
        game.run(10.0);
        assert_eq!(
            (spawns(&game), why(&game)),
            (elites, Some(Wait::ClassLimit))
        );
    }
}

#[test]
fn the_rhythm_keeps_to_its_beats_budget_and_nothing_comes_in_a_lull() {
    let (mut game, _) = field();
    game.insert_resource(Pacing::On)
        .insert_resource(SpawnPlan::default().with_texture(Texture::new(Composition::of("grunt"))));
    game.res_mut::<RunProgress>().set(0.0);
    game.res_mut::<Tuning>().spawning.budget.per_beat = 25.5;
    game.until(100.0, |game| game.res::<Rhythm>().phase().is_quiet())
        .unwrap();
    assert_eq!(spawns(&game), 20);
    send(&mut game, grunts(3));
    game.run(25.0);
    assert_eq!((spawns(&game), why(&game)), (20, Some(Wait::Lull)));
    let mut urgent = grunts(2);
    urgent.overrides_lull = true;
    send(&mut game, urgent);
    game.run(4.0);
    assert_eq!(spawns(&game), 22);
    game.run(25.0);
    assert!(spawns(&game) > 25);
}

#[test]
fn reinforcements_come_fairly_and_join_their_squad() {
    let (mut game, _) = field();
    game.res_mut::<SpawnPlan>().reinforcements = Some(Texture::new(Composition::of("guard")));
    let base = game.spawn(Director::new(|view: &DirectorView| {
        let mut plan = DirectorPlan::default();
        plan.reinforcements.extend(
            view.squads
                .iter()
                .filter(|squad| squad.units.len() == 1)
                .map(|squad| (squad.id, 2)),
        );
        plan
    }));
    let guard = game.npc(at(10.0, 0.0), EAST);
    game.insert(guard, Locomotion::fixed());
    let squad = game.squad(Some(base), &[guard]);
    game.until(10.0, |game| spawns(game) == 2).unwrap();
    assert!(game.res::<Clock>().tick().0 > 96);
    assert!(
        game.log::<SpawnRequest>()
            .iter()
            .all(|request| request.transform.translation.length() >= 15.0)
    );
    game.run(0.1);
    for npc in npcs(&mut game) {
        assert_eq!(game.get::<MemberOf>(npc).0, squad);
    }
}

#[test]
fn in_co_op_the_leader_draws_more_and_every_elite_and_the_weakest_fewer() {
    let shares = |enabled| {
        let (mut game, _) = field();
        let [leader, weakest] = [200.0, 400.0].map(|x| game.player(at(x, 0.0)));
        game.insert(leader, (SCREEN, Lead(10.0)));
        game.insert(weakest, (SCREEN, Vitals::new(10.0, 100.0)));
        game.res_mut::<Tuning>().spawning.co_op.enabled = enabled;
        game.res_mut::<Tuning>().spawning.budget.elites.first = 9;
        send(&mut game, grunts(33));
        send(&mut game, Wave::new(18.0, Composition::of("tank")));
        game.run(15.0);
        ["grunt", "tank"].map(|kind| {
            let own = game
                .log::<SpawnRequest>()
                .iter()
                .filter(|request| request.kind == kind);
            [0.0, 200.0, 400.0].map(|x| {
                own.clone()
                    .filter(|request| (request.transform.translation.x - x).abs() < 50.0)
                    .count()
            })
        })
    };
    assert!(shares(false)[0].iter().all(|count| count.abs_diff(11) <= 1));
    let [[other, leader, weakest], elites] = shares(true);
    assert!(leader > other + 5 && other > weakest + 3);
    assert_eq!(elites, [0, 3, 0]);
}

#[test]
fn a_bad_plan_is_refused_with_the_part_and_the_cause() {
    let faults = [
        (
            r#"(textures: [(mix: {"grunt": -1})])"#,
            "texture 1 of the spawn plan: the weight of \"grunt\" is -1",
        ),
        (
            "(cues: [(when: At(1), action: HandBack), (when: Every(seconds: 0), action: HandBack)])",
            "cue 2",
        ),
        (
            r#"(cues: [(when: At(1), action: Wave(budget: NaN, mix: {"grunt": 1}))])"#,
            "`cues.0.action.budget` is NaN",
        ),
        ("(cues: [(when: At(1), action: Wave(budgte: 3))])", "budgte"),
        ("(version: 2)", "version 2"),
    ];
    for (file, cause) in faults {
        let fault = SpawnPlan::from_ron(file.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(fault.contains(cause), "{fault}");
    }
}
