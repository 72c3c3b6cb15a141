//! Design rule 1: where an unperceived player is makes no difference to anyone, with default settings.

use bevy_ai_director::{
    actor::Disguise,
    brain::SmartObject,
    orders::Duty,
    pacing::{CounterTactics, Strategy},
    perception::{Daylight, Eyesight},
    sim::{Clock, RandomStream, RunSeed, Tick},
    space::{Lamp, LampState},
    trained::TrainedPolicy,
};

use crate::harness::*;

/// Sealed rooms on either side of the base, inside everyone's sight range.
const ROOMS: [Vec3; 2] = [Vec3::new(1.5, 5.5, 0.0), Vec3::new(28.5, 5.5, 0.0)];

/// Everything that NPCs do over 40 s, with the player in the open at first, and then in a room.
fn conduct(seconds_in_the_open: f32, room: Vec3) -> (Vec<String>, usize) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    game.level(&[
        "@@@........................@@@",
        "@@@........@@@@@...........@@@",
        "@@@........................@@@",
        "@@@....@@..........@@......@@@",
        "@.@....@@..........@@......@.@",
        "@@@........................@@@",
        "@@@...........@............@@@",
        "@@@...........@............@@@",
        "@@@...........@............@@@",
        "@@@........................@@@",
    ]);
    let guard = game.res::<NpcTypes>().get("guard").unwrap().clone();
    let posts = [
        at(5.0, 2.0),
        at(10.0, 4.0),
        at(22.0, 7.0),
        at(24.0, 2.0),
        at(17.0, 2.0),
    ];
    let npcs = posts.map(|post| game.spawn((guard.components(), placed(post, EAST))));
    game.insert(npcs[4], Senses::horde());
    let base = game.spawn(Director::default());
    game.squad(Some(base), &npcs[..2]);
    game.squad(Some(base), &npcs[2..4]);
    let player = game.player(at(15.0, 5.0));
    game.run(seconds_in_the_open);
    game.teleport(player, room);
    let mut story = Vec::new();
    game.until(40.0, |game| {
        let states = npcs.map(|npc| (game.get::<DesiredMotion>(npc), game.get::<Attacking>(npc)));
        story.push(format!("{states:?}"));
        false
    });
    story.extend(
        game.log::<OrderIssued>()
            .iter()
            .map(|order| format!("{order:?}")),
    );
    story.extend(game.log::<Shot>().iter().map(|shot| format!("{shot:?}")));
    (story, game.log::<Shot>().len())
}

#[test]
fn a_player_who_was_never_perceived_changes_nothing() {
    let [west, east] = ROOMS.map(|room| conduct(0.0, room));
    assert!(west == east);
}

#[test]
fn a_player_who_has_broken_contact_changes_nothing() {
    let [west, east] = ROOMS.map(|room| conduct(3.0, room));
    assert!(west.1 > 0, "there was no fight to break off");
    assert!(west == east);
}

/// The stories of later seeds are set in a village.
const PLAIN_SEEDS: u64 = 32;

/// Adds darkness, lamps, smart objects, free patrols and a disguise, and returns the civilians and animals.
fn add_village(game: &mut Game, player: Entity, random: &mut RandomStream) -> [Entity; 5] {
    let mut spot = || {
        placed(
            (random.direction() * random.between(0.0, 12.0)).extend(0.0),
            random.direction(),
        )
    };
    game.insert_resource(Daylight::Dark);
    game.insert(player, Disguise::new("cook"));
    for state in [LampState::On, LampState::On, LampState::Doused] {
        game.spawn((edited(|lamp: &mut Lamp| lamp.state = state), spot()));
    }
    for activity in ["alarm", "gun", "guard", "sit", "hide", "hide"] {
        game.spawn((SmartObject::new(activity), spot()));
    }
    let world = game.world_mut();
    for squad in Vec::from_iter(
        world
            .query_filtered::<Entity, With<Commander>>()
            .iter(world),
    ) {
        game.insert(
            squad,
            Turf::default().with_free_patrols(2).with_radio_check(5.0),
        );
    }
    ["civilian", "civilian", "civilian", "civilian", "animal"]
        .map(|kind| game.of_type(kind, spot().translation, EAST))
}

/// Random walls and squads, a player who makes trouble in their midst and then lurks somewhere.
/// It gives what NPCs did on each tick, until the player is perceived there.
fn random_story(seed: u64, lurk: u64, commander: fn() -> Commander) -> Vec<String> {
    let mut game = Game::on_defaults(DirectorPlugin::xy().seed(seed));
    let streams = *game.res::<RunSeed>();
    let mut random = streams.stream(default(), "level", Tick(0));
    let spot = |random: &mut RandomStream, reach: f32| {
        at(random.between(-reach, reach), random.between(-reach, reach))
    };
    game.insert_resource(LevelBounds(Rect::new(-35.0, -35.0, 35.0, 35.0)));
    for _ in 0..45 {
        let wall = Obstacle::rectangle(random.between(0.3, 2.0), random.between(3.0, 12.0));
        game.spawn((wall, placed(spot(&mut random, 35.0), random.direction())));
    }
    let base = game.spawn(Director::default());
    let mut npcs = Vec::new();
    for _ in 0..1 + seed % 3 {
        let (middle, first) = (spot(&mut random, 10.0), npcs.len());
        for _ in 0..random.between(1.0, 6.0) as u32 {
            let kind = random
                .pick(&[
                    "guard", "fox", "infantry", "gunner", "camera", "grunt", "sniper", "leaper",
                    "bulwark", "howler",
                ])
                .unwrap();
            let npc = game.of_type(kind, middle + spot(&mut random, 3.0), random.direction());
            // With so many that see for 500 m, the player would be found at once.
            let range = &mut game.get_mut::<Senses>(npc).sight_range;
            *range = range.min(20.0);
            npcs.push(npc);
        }
        if random.chance(0.8) {
            let squad = game.squad(Some(base), &npcs[first..]);
            game.insert(squad, commander());
        }
    }
    let player = game.player(spot(&mut random, 8.0));
    if seed >= PLAIN_SEEDS {
        npcs.extend(add_village(&mut game, player, &mut random));
    }
    if !seed.is_multiple_of(4) {
        game.send(Noise::gunfire(game.position(player), 60.0).by(player));
        game.run(random.between(1.0, 6.0));
    }
    let mut own = streams.stream(default(), "lurk", Tick(lurk));
    game.teleport(
        player,
        (own.direction() * own.between(22.0, 34.0)).extend(0.0),
    );
    let (vanished, id) = (game.res::<Clock>().tick(), game.id(player));
    let mut story = Vec::new();
    game.until(15.0, |game| {
        let senses = |&npc: &Entity| {
            let is_looked_at = game.res::<Clock>().since(vanished) > 0.1
                && game
                    .get::<Awareness>(npc)
                    .of(id)
                    .is_some_and(|meter| meter.is_in_sight());
            is_looked_at
                || game
                    .contact(npc, player)
                    .is_some_and(|contact| contact.tick > vanished)
        };
        let is_perceived = npcs.iter().any(senses);
        let states = npcs.iter().map(|&npc| {
            (
                game.get::<DesiredMotion>(npc),
                game.get::<Duty>(npc).order(),
            )
        });
        story.extend((!is_perceived).then(|| {
            format!(
                "{:?} {:?}",
                states.collect::<Vec<_>>(),
                game.log::<Shot>().last()
            )
        }));
        is_perceived
    });
    story
}

fn assert_no_story_differs(seeds: u64, commander: fn() -> Commander) {
    let mut compared = 0;
    for seed in 0..seeds {
        let [one, other] = [1, 2].map(|lurk| random_story(seed, lurk, commander));
        let differs = one.iter().zip(&other).position(|(a, b)| a != b);
        assert_eq!(
            differs, None,
            "the first tick that differs under seed {seed}"
        );
        compared += one.len().min(other.len());
    }
    assert!(
        compared as u64 > seeds * 6 * 64,
        "only {compared} ticks were compared"
    );
}

#[test]
fn over_random_levels_and_squads_an_unperceived_player_changes_nothing() {
    assert_no_story_differs(PLAIN_SEEDS + 16, Commander::default);
}

#[test]
fn nor_does_it_under_the_trained_commander() {
    assert_no_story_differs(PLAIN_SEEDS, || {
        Commander::new(TrainedPolicy::shipped().commander())
    });
}

/// What a base does for 100 s, with a bottle on the way, while a player with so much health hides behind a wall.
fn quiet_watch(hideout: Vec3, health: f32) -> Vec<String> {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    game.wall(at(12.0, 0.0), 1.0, 400.0);
    let kinds = ["guard", "guard", "fox", "gunner", "camera", "guard"]
        .into_iter()
        .zip(0_u8..);
    let npcs = Vec::from_iter(
        kinds.map(|(kind, row)| game.of_type(kind, at(0.0, f32::from(row) * 3.0), WEST)),
    );
    let base = game.spawn(Director::default());
    game.squad(Some(base), &npcs[..5]);
    let player = game.player(hideout);
    game.insert(player, Vitals::full(100.0));
    game.get_mut::<Vitals>(player).health = health;
    let mut story = Vec::new();
    for second in 0..100 {
        if second == 70 {
            game.send(Noise::disturbance(at(-9.0, 4.0), 20.0));
        }
        game.run(1.0);
        let sight = |eyesight: Eyesight| eyesight.range(&default(), &default());
        story.push(
            game.world_mut()
                .run_system_cached(sight)
                .unwrap()
                .to_string(),
        );
        story.extend(
            npcs.iter()
                .map(|&npc| format!("{:?}", game.get::<Transform>(npc))),
        );
    }
    story
}

#[test]
fn neither_how_far_off_an_unperceived_player_hides_nor_its_health_changes_anything() {
    let near = quiet_watch(at(14.0, 5.0), 100.0);
    for (hideout, health) in [
        (at(55.0, 5.0), 100.0),
        (at(150.0, 5.0), 100.0),
        (at(14.0, 5.0), 10.0),
    ] {
        assert!(
            quiet_watch(hideout, health) == near,
            "at {hideout} with {health}"
        );
    }
}

#[test]
fn waiting_unseen_is_not_read_as_camping() {
    let [behind, ahead] = [-8.0, 8.0].map(|x| {
        let mut game = Game::on_defaults(DirectorPlugin::xy());
        game.puppet(Vec3::ZERO, EAST);
        game.player(at(x, 0.0));
        game.run(40.0);
        game.res::<CounterTactics>().strategy()
    });
    assert_eq!((behind, ahead), (Strategy::Mixed, Strategy::Camping));
}
