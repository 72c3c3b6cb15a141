//! Wanderers, ambushes and set pieces.

use bevy_ai_director::{
    knowledge::Tip,
    orders::Duty,
    pacing::{Phase, Takeover},
};

use super::*;

fn real(game: &Game) -> usize {
    game.res::<Spawner>().standing(SpawnSource::Wanderer)
}

fn total(game: &Game) -> usize {
    real(game) + game.res::<Spawner>().dormant_wanderers() as usize
}

#[test]
fn a_level_holds_50000_while_few_are_real_and_those_left_behind_return_to_counts() {
    let (mut game, player) =
        street(r#"(wanderers: (mix: {"wanderer": 1}, count: 50000, most: 40))"#);
    game.run(1.1);
    assert_eq!((real(&game), total(&game)), (40, 50_000));
    travel(&mut game, player, at(125.0, 6.5), |game| {
        assert!(real(game) <= 40)
    });
    game.run(2.1);
    assert!(game.log::<Reclaim>().len() >= 40);
    assert_eq!((real(&game), total(&game)), (40, 50_000));
    kill_all(&mut game);
    game.run(1.0);
    assert_eq!(total(&game), 50_000 - 40);
}

#[test]
fn none_appears_in_view_too_near_or_on_ground_that_was_seen_even_on_the_way_back() {
    let (mut game, player) = street(r#"(wanderers: (mix: {"wanderer": 1}, density: 5))"#);
    game.tick();
    let (mut trail, mut checked) = (Vec::new(), game.log::<SpawnRequest>().len());
    let mut check = |game: &mut Game| {
        trail.push(game.position(player));
        for request in &game.log::<SpawnRequest>()[checked..] {
            let there = request.transform.translation;
            let sees = |from: &Vec3| game.layout().can_see(*from, there, 1.6);
            assert!(there.distance(game.position(player)) >= 15.0 && !sees(&game.position(player)));
            assert!(
                !trail
                    .chunk_by(|a, b| sees(a) == sees(b))
                    .any(|run| run.len() > 16 && sees(&run[0])),
                "{there}"
            );
        }
        checked = game.log::<SpawnRequest>().len();
    };
    travel(&mut game, player, at(85.0, 6.5), &mut check);
    let out = game.log::<SpawnRequest>().len();
    kill_all(&mut game);
    travel(&mut game, player, START, &mut check);
    assert!(out > 40, "{out}");
}

#[test]
fn a_lull_thins_them_out_and_they_are_back_after_it() {
    let (mut game, player) =
        street(r#"(wanderers: (mix: {"wanderer": 1}, density: 8, clumping: 0, most: 50))"#);
    game.teleport(player, at(105.0, 6.5));
    game.insert_resource(Pacing::On);
    let counts = [Phase::Peak, Phase::Relax, Phase::Peak].map(|phase| {
        game.res_mut::<Rhythm>()
            .take_over(Takeover::new(phase).overriding_lull());
        game.run(3.1);
        (real(&game), total(&game))
    });
    let [(before, total), (during, _), (after, _)] = counts;
    assert!(
        during > 0 && during * 2 < before && after * 10 > before * 9,
        "{counts:?}"
    );
    assert!(counts.iter().all(|&(_, now)| now == total));
}

#[test]
fn a_wanderer_that_the_game_refuses_stays_a_count() {
    let (mut game, _) = deaf_street(r#"(wanderers: (mix: {"wanderer": 1}, count: 500))"#);
    let refuse = |mut requests: MessageReader<SpawnRequest>, mut spawner: ResMut<Spawner>| {
        requests
            .read()
            .for_each(|request| spawner.refuse(request.ticket));
    };
    game.add_systems(FixedUpdate, refuse.after(DirectorSystems::All));
    game.run(2.1);
    assert!(game.log::<SpawnRequest>().len() > 30);
    assert_eq!(total(&game), 500);
}

/// The wanderers for each metre past the first 20 that a team at 16 m/s is sent, and the hints that they get.
fn caught_up((pace, rate): (f32, f32), phase: Phase) -> (f32, usize) {
    let (mut game, player) = street(&format!(
        r#"(textures: [(mix: {{"grunt": 1}})], wanderers: (mix: {{"wanderer": 1}}, density: 0, most: 5, in_lulls: 1, pace: {pace}, catch_up: {rate}))"#
    ));
    record::<Tip>(&mut game);
    game.insert_resource(Pacing::On);
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(phase).overriding_lull());
    game.tick();
    travel(&mut game, player, at(95.0, 6.5), |_| {});
    let sent = from_source(&game, SpawnSource::Wanderer).len();
    (
        sent as f32 / (game.res::<Flow>().furthest() - 20.0),
        game.log::<Tip>().len(),
    )
}

#[test]
fn what_a_team_gains_on_the_pace_comes_as_wanderers() {
    let sent = [(0.0, 0.0), (20.0, 0.5), (8.0, 0.5), (0.0, 0.5)]
        .map(|terms| caught_up(terms, Phase::Peak).0);
    assert_eq!(sent[..2], [0.0; 2]);
    assert_near(sent[2], 0.25, 0.06);
    assert_near(sent[3], 0.5, 0.1);
}

#[test]
fn those_wanderers_come_for_the_team_except_in_a_lull() {
    let [peak, lull] = [Phase::Peak, Phase::Relax].map(|phase| caught_up((0.0, 0.5), phase));
    assert!(
        peak.1 > 20 && lull.0 > 0.3 && lull.1 == 0,
        "{peak:?} {lull:?}"
    );
}

#[test]
fn an_ambush_waits_unseen_ahead_and_comes_once_it_is_passed() {
    let (mut game, player) = deaf_street(r#"(ambushes: (mix: {"lurker": 1}, spacing: 40))"#);
    let blind = |kind: &mut NpcType| (kind.senses.sight_range, kind.senses.hearing) = (0.0, 0.0);
    game.res_mut::<NpcTypes>()
        .extend("lurker", "leaper", blind)
        .unwrap();
    game.until(1.0, |game| !game.log::<SpawnRequest>().is_empty())
        .unwrap();
    let request = game.log::<SpawnRequest>()[0].clone();
    let npc = game.res::<NpcTypes>().bundle_for(&request).unwrap();
    let (npc, lair) = (game.spawn(npc), request.transform.translation);
    game.insert_resource(SpawnPlan::default());
    game.run(8.0);
    assert_eq!(request.source, SpawnSource::Ambush);
    assert!(flow_at(&game, lair) >= 18.0 && game.position(npc).distance(lair) < 0.3);
    assert_eq!(
        game.get::<Duty>(npc).order().unwrap().reason,
        Reason::LyingInWait
    );
    let beyond = game
        .res::<Flow>()
        .route()
        .find(|&at| flow_at(&game, at) > flow_at(&game, lair) + 12.0);
    game.teleport(player, beyond.unwrap());
    game.until(2.0, |game| game.doing(npc) == Some(OrderKind::Attack))
        .unwrap();
}

#[test]
fn set_pieces_come_in_the_order_of_their_deal_and_a_refused_boss_comes_later() {
    let plan = r#"(
        set_pieces: (deck: [Boss("boss"), Boss("tank"), Event("alarm"), Nothing], spacing: 25, to: 0.8),
        cues: [(when: On("alarm"), action: Place(kind: "camera", at: (1, 1, 0)))],
    )"#;
    let (mut game, player) = deaf_street(plan);
    record::<EventStarted>(&mut game);
    let every_other = |mut requests: MessageReader<SpawnRequest>,
                       (types, mut spawner): (Res<NpcTypes>, ResMut<Spawner>),
                       mut refuses: Local<bool>,
                       mut commands: Commands| {
        for request in requests.read() {
            *refuses ^= request.source == SpawnSource::SetPiece;
            match *refuses && request.source == SpawnSource::SetPiece {
                true => spawner.refuse(request.ticket),
                false => {
                    _ = commands
                        .spawn(types.bundle_for(request).unwrap())
                        .insert(Brain::new(Fallback::KeepOrder))
                }
            }
        }
    };
    game.add_systems(FixedUpdate, every_other.after(DirectorSystems::All));
    game.tick();
    let dealt = Vec::from_iter(
        game.res::<Spawner>()
            .set_pieces()
            .iter()
            .map(|slot| slot.piece.clone()),
    );
    travel(&mut game, player, EXIT, |_| {});
    let bosses = Vec::from_iter(
        dealt
            .iter()
            .filter(|piece| matches!(piece, SetPiece::Boss(_)))
            .cloned(),
    );
    let came = from_source(&game, SpawnSource::SetPiece)
        .into_iter()
        .skip(1)
        .step_by(2);
    assert_eq!(
        Vec::from_iter(came.map(|request| SetPiece::Boss(request.kind.clone()))),
        bosses
    );
    assert!(
        bosses.len() >= 2 && dealt.contains(&SetPiece::Nothing),
        "{dealt:?}"
    );
    let events = dealt
        .iter()
        .filter(|piece| matches!(piece, SetPiece::Event(_)))
        .count();
    assert!(events > 0);
    assert_eq!(
        [
            game.log::<EventStarted>().len(),
            from_source(&game, SpawnSource::Placed).len()
        ],
        [events; 2]
    );
    assert!(
        game.res::<Spawner>()
            .set_pieces()
            .iter()
            .all(|slot| slot.state == SlotState::Played)
    );
}

#[test]
fn none_appears_on_a_line_that_only_grazes_corners() {
    let mut game = Game::new();
    record::<SpawnRequest>(&mut game);
    // The diagonal from the player passes between two blocks that touch at a corner.
    let mut grid = TileGrid::new(40, 40);
    (0..9).for_each(|step| grid.block(IVec2::new(step, 9)));
    (0..9)
        .filter(|&step| step != 0)
        .for_each(|step| grid.block(IVec2::new(9, step)));
    game.spawn(grid);
    mark(&mut game, PlaceKind::LevelStart, at(4.5, 4.5));
    mark(&mut game, PlaceKind::LevelExit, at(38.5, 38.5));
    let plan = br#"(wanderers: (mix: {"wanderer": 1}, density: 100, most: 2000))"#;
    game.insert_resource(SpawnPlan::from_ron(plan).unwrap());
    game.res_mut::<Tuning>().spawning.cap = 3000;
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    game.player(at(4.5, 4.5));
    game.run(8.0);
    let off_the_diagonal = game.log::<SpawnRequest>().iter().map(|request| {
        let at = request.transform.translation;
        (at.x - at.y).abs()
    });
    let least = off_the_diagonal.fold(f32::MAX, f32::min);
    assert!((0.005..0.5).contains(&least), "{least}");
}
