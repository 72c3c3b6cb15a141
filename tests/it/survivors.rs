//! A horde that keeps to a curve, knows where the player is, and hurts by contact.

use bevy_ai_director::{
    brain::Impulse,
    pacing::{Phase, Takeover},
    spawning::{Composition, Horde, SpawnSource, Wait, Wave},
    tuning::Preset,
};

use crate::harness::*;

fn answer(
    (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<NpcTypes>,
    mut commands: Commands,
) {
    commands.spawn_batch(Vec::from_iter(
        requests
            .read()
            .filter_map(|request| types.bundle_for(request)),
    ));
    stragglers
        .read()
        .for_each(|straggler| commands.entity(straggler.npc).despawn());
}

fn swarm(curve: &[(f32, u32)]) -> Horde {
    Horde::new(Composition::of("swarmer"), curve.to_vec())
}

fn survivors(plan: SpawnPlan) -> (Game, Entity) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    record::<SpawnRequest>(&mut game);
    game.insert_resource(Tuning::default().with_preset(Preset::Survivors))
        .insert_resource(plan)
        .add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    let player = game.spawn((Protagonist, PlayerView::Around(Vec2::new(32.0, 18.0))));
    (game, player)
}

fn alive(game: &Game) -> usize {
    game.res::<Spawner>().standing(SpawnSource::Horde)
}

#[test]
fn it_keeps_to_its_curve_from_all_sides_and_off_screen_whether_the_player_stands_or_runs() {
    for speed in [0.0, 6.0] {
        let horde = swarm(&[(0.0, 100), (20.0, 300)]);
        let (mut game, player) = survivors(SpawnPlan::default().with_horde(horde.clone()));
        let (mut sides, mut checked) = ([0; 4], 0);
        for tick in 1..=20 * 64 {
            game.teleport(player, at(tick as f32 / HZ * speed, 0.0));
            game.tick();
            for request in &game.log::<SpawnRequest>()[checked..] {
                let offset = (request.transform.translation - game.position(player)).xy();
                assert!(offset.x.abs() > 16.3 || offset.y.abs() > 9.3);
                sides[(offset.to_angle().to_degrees() / 90.0)
                    .round()
                    .rem_euclid(4.0) as usize] += 1;
            }
            checked = game.log::<SpawnRequest>().len();
            let share = alive(&game) as f32 / horde.count_at(tick as f32 / HZ);
            assert!(
                tick < 16 || (0.9..=1.02).contains(&share),
                "{share} on tick {tick}"
            );
        }
        assert!(sides.iter().all(|&side| side * 20 > checked), "{sides:?}");
        assert!(!game.log::<Strike>().is_empty());
        assert_eq!(game.alarms(), [""; 0]);
    }
}

#[test]
fn a_horde_that_is_outrun_all_at_once_is_replaced_a_little_at_a_time() {
    let (mut game, player) = survivors(SpawnPlan::default().with_horde(swarm(&[(0.0, 200)])));
    game.run(1.0);
    game.teleport(player, at(150.0, 0.0));
    for _ in 0..6 * 64 {
        game.tick();
        assert!(alive(&game) >= 194, "{}", alive(&game));
    }
    assert_eq!(game.log::<SpawnRequest>().len(), 400);
}

#[test]
fn it_thins_out_unseen_changes_its_mix_and_waits_for_a_scripted_rest() {
    let mut horde = swarm(&[(1.0, 80), (1.1, 20), (3.0, 20), (3.1, 40)]);
    horde.later.push((2.0, Composition::of("grunt")));
    let (mut game, _) = survivors(SpawnPlan::default().with_horde(horde));
    game.run(2.5);
    assert!((20..40).contains(&alive(&game)), "{}", alive(&game));
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(Phase::Relax));
    let before = game.log::<SpawnRequest>().len();
    game.run(1.0);
    assert!(
        game.res::<Spawner>()
            .waiting()
            .eq([(SpawnSource::Horde, Wait::Scripted)])
    );
    assert_eq!(game.log::<SpawnRequest>().len(), before);
    game.res_mut::<Rhythm>().hand_back();
    game.run(0.5);
    assert_eq!(
        (
            alive(&game),
            game.log::<SpawnRequest>().last().unwrap().kind.as_str()
        ),
        (40, "grunt")
    );
}

#[test]
fn past_the_cap_it_is_made_up_of_elites() {
    let mut plan = SpawnPlan::default().with_horde(swarm(&[(0.0, 100)]));
    plan.elites = Composition::of("armoured");
    let (mut game, _) = survivors(plan);
    game.res_mut::<Tuning>().spawning.cap = 50;
    game.run(1.0);
    let elites = game
        .log::<SpawnRequest>()
        .iter()
        .filter(|request| !request.modifiers.is_empty())
        .count();
    assert_near(
        (alive(&game) - elites) as f32 + elites as f32 * 2.5,
        100.0,
        2.0,
    );
    assert!(alive(&game) <= 45);
    // It leaves room under the cap for a boss.
    game.res_mut::<Spawner>()
        .send(Wave::new(20.0, Composition::of("boss")));
    game.until(5.0, |game| {
        game.res::<Spawner>().standing(SpawnSource::Wave) == 1
    })
    .unwrap();
}

#[test]
fn only_an_omniscient_npc_finds_a_player_that_it_has_never_sensed() {
    for (kind, finds) in [("swarmer", true), ("grunt", false)] {
        let mut game = Game::new();
        game.player(at(20.0, 0.0));
        game.wall(at(10.0, 0.0), 1.0, 30.0);
        game.of_type(kind, Vec3::ZERO, WEST);
        assert_eq!(
            game.until(25.0, |game| !game.log::<Strike>().is_empty())
                .is_some(),
            finds
        );
    }
}

#[test]
fn all_who_touch_a_player_of_any_size_hurt_it_at_their_own_rate_with_no_token() {
    for radius in [0.3, 1.5] {
        let mut game = Game::new();
        let player = game.player(Vec3::ZERO);
        game.insert(player, Figure::with_radius(radius));
        game.res_mut::<Tuning>().brain.tokens.per_target = 0.01;
        let npcs = [0.0, 1.2, 2.5, 3.8, 5.0]
            .map(|angle| game.of_type("swarmer", Vec2::from_angle(angle).extend(0.0) * 4.0, EAST));
        game.run(3.0);
        let before = game.log::<Strike>().len();
        game.run(4.0);
        for npc in npcs {
            let own = game.log::<Strike>()[before..]
                .iter()
                .filter(|strike| strike.attacker == npc);
            assert!(
                (7..=8).contains(&own.clone().count()),
                "{radius}: {}",
                own.count()
            );
            assert!(
                game.position(npc).length() < radius + 0.55
                    && game.get::<Attacking>(npc).swing().is_none()
            );
        }
    }
}

#[test]
fn contact_hurts_an_npc_that_is_being_attacked_too() {
    let mut game = Game::new();
    let victim = game.puppet(at(3.0, 0.0), EAST);
    game.insert(victim, Faction::PLAYERS);
    let npc = game.npc(Vec3::ZERO, EAST);
    game.insert(npc, (Senses::horde(), Attacks::new([Attack::contact()])));
    game.until(5.0, |game| {
        game.log::<Strike>()
            .iter()
            .any(|strike| strike.target == victim)
    })
    .unwrap();
}

#[test]
fn resistance_takes_its_share_off_a_knock_back() {
    let moved = [0.0, 0.5, 1.0].map(|resistance| {
        let mut game = Game::new();
        let npc = game.puppet(Vec3::ZERO, EAST);
        game.get_mut::<Locomotion>(npc).knock_back_resistance = resistance;
        game.tick();
        game.send(Impulse::new(npc, Vec3::X * 12.0));
        game.run(2.0);
        game.position(npc).x
    });
    assert_near(moved[1], moved[0] / 4.0, 0.1);
    assert!(moved[0] > 3.0 && moved[2] == 0.0, "{moved:?}");
}
