//! Each specialist's own behaviour, and a new one from outside the crate.

use bevy_ai_director::{
    actor::Split,
    brain::{
        Act, AttackPhase, BrainView, Effects, Notes, Shield, Specialist, SpecialistAppExt, Stance,
    },
    save::ResetRun,
};

use crate::harness::*;

/// A player at the origin, and one NPC to its east.
fn duel(kind: &str, x: f32) -> (Game, Entity, Entity) {
    let mut game = Game::new();
    record::<Split>(&mut game);
    let (player, npc) = (
        game.player(Vec3::ZERO),
        game.of_type(kind, at(x, 0.0), WEST),
    );
    (game, player, npc)
}

#[test]
fn a_sniper_keeps_its_ring_never_strikes_and_holds_fire_up_close_or_behind_a_prop() {
    for start in [3.0, 45.0] {
        let (mut game, _, sniper) = duel("sniper", start);
        game.get_mut::<Attacks>(sniper).push(Attack::melee());
        game.run(25.0);
        assert!((13.0..22.0).contains(&game.position(sniper).length()));
        let shots = game.log::<Shot>();
        assert!(shots.len() >= 5 && shots.iter().all(|shot| shot.from.length() >= 6.0));
        assert!(
            shots
                .windows(2)
                .all(|pair| pair[0].from.distance(pair[1].from) > 1.0)
        );
        assert!(game.log::<Strike>().is_empty());
    }
    for (x, has_prop) in [(1.0, false), (18.0, true)] {
        let (mut game, _, sniper) = duel("sniper", x);
        game.insert(sniper, Locomotion::fixed());
        game.get_mut::<Attacks>(sniper).push(Attack::melee());
        game.wall(at(9.0, if has_prop { 0.0 } else { 9.0 }), 1.0, 1.0);
        game.run(6.0);
        assert!(game.log::<Shot>().is_empty() && game.log::<Strike>().is_empty());
    }
}

#[test]
fn a_revenant_fires_bolts_at_range_and_only_strikes_up_close() {
    let (mut game, ..) = duel("revenant", 22.0);
    game.run(25.0);
    let shots = game.log::<Shot>();
    assert!(shots.len() >= 2 && shots.iter().all(|shot| shot.from.length() > 4.5));
    assert!(game.log::<Strike>().len() >= 3);
}

#[test]
fn circling_gets_behind_a_bulwarks_shield_and_never_behind_a_grunt() {
    // The furthest round from its nose that a player gets, running rings around it at 1.5 m.
    let [(bulwark, flanked), (grunt, _)] = ["bulwark", "grunt"].map(|kind| {
        let (mut game, player, npc) = duel(kind, 1.5);
        game.run(0.3);
        let (mut furthest, mut flanked) = (0.0_f32, false);
        game.until(15.0, |game| {
            let (from, there) = (game.position(player), game.position(npc));
            let out = (from - there).xy();
            let way = out.perp().normalize() + out.normalize() * (1.5 - out.length()) * 3.0;
            game.teleport(player, from + way.normalize().extend(0.0) * 4.8 / HZ);
            let facing = *game.get::<Transform>(npc).up();
            let shield = game.world().get::<Shield>(npc).copied().unwrap_or_default();
            furthest = furthest.max(facing.xy().angle_to(out).abs().to_degrees());
            flanked |= shield.arc().is_some() && !shield.stops(facing, there - from);
            assert_eq!(shield.stops(facing, -facing), shield.arc().is_some());
            false
        });
        (furthest, flanked)
    });
    assert!(bulwark > 135.0 && flanked, "{bulwark} {flanked}");
    assert!(grunt < 70.0, "{grunt}");
}

#[test]
fn a_bulwark_lowers_its_shield_to_catch_up() {
    let (mut game, _, bulwark) = duel("bulwark", 40.0);
    game.tick();
    let lowered = game.until(9.0, |game| game.get::<Shield>(bulwark).arc().is_none());
    assert_near(lowered.unwrap(), 3.6, 0.2);
    game.run(1.0);
    assert!(game.get::<DesiredMotion>(bulwark).velocity.length() > 4.0);
    game.until(1.0, |game| game.get::<Shield>(bulwark).arc().is_some())
        .unwrap();
}

#[test]
fn a_splitter_asks_for_shards_once_whether_it_is_left_lying_pooled_or_despawned() {
    for (health, condition, splits) in [
        (0.0, Condition::Dead, 1),
        (0.0, Condition::Active, 1),
        (0.0, Condition::Absent, 1),
        (9.0, Condition::Absent, 0),
        (9.0, Condition::Active, 0),
    ] {
        let (mut game, _, splitter) = duel("splitter", 10.0);
        game.tick();
        game.insert(splitter, (Vitals::new(health, 80.0), condition));
        game.run(0.2);
        let is_down = condition != Condition::Active;
        assert_eq!(game.log::<Split>().len(), splits * usize::from(is_down));
        ResetRun::with_seed(1).apply(game.world_mut());
        game.run(0.2);
        game.despawn(splitter);
        game.run(0.2);
        assert_eq!(game.log::<Split>().len(), splits);
        assert!(
            game.log::<Split>()
                .iter()
                .all(|split| split.kind == "shard" && split.count == 3 && split.position.x > 9.0)
        );
    }
}

#[test]
fn a_leaper_crouches_and_leaps_and_misses_a_player_who_steps_aside() {
    for steps_aside in [false, true] {
        let (mut game, player, leaper) = duel("leaper", 15.0);
        let phase = |game: &mut Game| {
            game.get::<Attacking>(leaper)
                .swing()
                .map(|swing| swing.phase)
        };
        game.until(10.0, |game| phase(game).is_some()).unwrap();
        let crouched = game
            .until(2.0, |game| phase(game) == Some(AttackPhase::Strike))
            .unwrap();
        let from = game.position(leaper);
        assert!(crouched > 0.5 && from.length() > 5.0);
        let aside = from.xy().perp().normalize().extend(0.0) * 4.8 / HZ * f32::from(steps_aside);
        game.until(1.0, |game| {
            game.teleport(player, game.position(player) + aside);
            phase(game) != Some(AttackPhase::Strike)
        });
        assert!(game.position(leaper).length() < 1.2);
        assert_eq!(game.log::<Strike>().len(), usize::from(!steps_aside));
        game.until(2.0, |game| game.position(leaper).length() > 4.0)
            .unwrap();
    }
}

#[test]
fn a_howler_stays_back_and_strengthens_only_those_near_it_for_a_while() {
    let (mut game, _, howler) = duel("howler", 17.0);
    let [near, far] = [12.0, -12.0].map(|x| game.of_type("grunt", at(x, 0.0), WEST));
    game.run(1.2);
    assert_eq!(
        [near, far, howler].map(|npc| game.get::<Effects>(npc).speed),
        [1.25, 1.0, 1.0]
    );
    game.teleport(near, at(1.0, 0.0));
    game.run(12.0);
    let own = game
        .log::<Strike>()
        .iter()
        .filter(|strike| strike.attacker == near);
    let damage: Vec<_> = own.map(|strike| strike.damage).collect();
    assert_eq!((damage[0], damage[damage.len() - 1]), (12.0, 8.0));
    assert!(game.position(howler).length() > 13.0);
}

#[test]
fn a_game_adds_a_specialist_and_a_type_of_its_own() {
    /// Walks up, and bursts after a fuse.
    #[derive(serde::Deserialize)]
    struct Bomber {
        fuse: f32,
    }

    impl Specialist for Bomber {
        fn step(&self, view: &BrainView, notes: &mut Notes, act: &mut Act) {
            let enemy = act
                .intent
                .attack
                .take()
                .and_then(|target| view.whereabouts(target));
            if enemy.is_some_and(|enemy| view.distance_to(enemy) < 3.0) {
                notes.since.get_or_insert(view.clock.tick());
            }
            if notes.stage == 0
                && notes
                    .since
                    .is_some_and(|since| view.clock.since(since) >= self.fuse)
            {
                (notes.stage, act.split) = (1, Some(("shard".to_owned(), 8)));
            }
        }
    }

    let mut game = Game::new();
    record::<Split>(&mut game);
    game.add_specialist::<Bomber>("bomber");
    let file = br#"(types: {
        "bomb": (steers_as: "fast", senses: (notice_time: 0), specialty: (name: "bomber", with: (fuse: 2))),
        "dud": (senses: (notice_time: 0), specialty: (name: "bomber", with: (fuze: 2))),
    })"#;
    game.insert_resource(NpcTypes::default().overlaid(file).unwrap());
    game.player(Vec3::ZERO);
    let [bomb, dud] = [("bomb", 1.0), ("dud", -1.0)]
        .map(|(kind, side)| game.of_type(kind, at(2.0 * side, 0.0), WEST * side));
    assert_near(
        game.until(5.0, |game| !game.log::<Split>().is_empty())
            .unwrap(),
        2.1,
        0.15,
    );
    assert_eq!(
        (
            game.get::<Stance>(bomb).notes().stage,
            game.get::<Locomotion>(bomb).run
        ),
        (1, 5.2)
    );
    assert!(
        !game.log::<Strike>().is_empty()
            && game
                .log::<Strike>()
                .iter()
                .all(|strike| strike.attacker == dud)
    );
}

#[test]
fn a_profile_changes_all_that_borrow_it_and_a_clash_is_refused() {
    let read = |file: &str| NpcTypes::default().overlaid(file.as_bytes());
    let types = read(r#"(profiles: {"tank": (locomotion: (run: 9))})"#).unwrap();
    assert_eq!(
        ["tank", "bulwark", "grunt"].map(|kind| types.get(kind).unwrap().locomotion.run),
        [9.0, 9.0, 3.5]
    );
    for (fields, cause) in [
        (r#"steers_as: "tnak""#, "the profiles are"),
        (r#"steers_as: "tank", locomotion: (run: 1)"#, "of its own"),
    ] {
        let fault = read(&format!(r#"(types: {{"odd": ({fields})}})"#))
            .unwrap_err()
            .to_string();
        assert!(fault.contains(cause), "{fault}");
    }
}
