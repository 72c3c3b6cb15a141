//! Writes the version-1 saves, and what a game reads after loading each.

use std::{collections::BTreeSet, fs, path::Path};

use bevy_ai_director::{
    actor::{Detail, LinkOf, Split, WaveNumber},
    brain::{Dodge, Dodging, DriveAttack, Effects, Impulse, Route, Shield, Stance, Travel},
    commander::Tactic,
    knowledge::{Forget, Radio, Tip},
    pacing::{Phase, RunProgress, Takeover},
    save::ActorRole,
    sim::{Clock, StableIds},
    space::{NavLink, PathRequests, Tags, ZoneOf},
    spawning::{Composition, Placed, Wave},
};
use ciborium::Value;

use super::{reading, stages::*};
use crate::{harness::*, unpack};

fn entity(game: &Game, id: StableId) -> Entity {
    game.res::<StableIds>().entity(id).unwrap()
}

fn base() -> Game {
    let mut game = stage("base");
    let [counting, wrapping, advised, wrapping_base, advised_base] = [
        COUNTING_SQUAD,
        WRAPPING_SQUAD,
        ADVISED_SQUAD,
        WRAPPING_BASE,
        ADVISED_BASE,
    ]
    .map(|id| entity(&game, id));
    let home = game.spawn(Director::default());
    game.insert(wrapping_base, LinkOf(home));
    game.insert(entity(&game, ZONE), ZoneOf(home));
    let guards = |game: &mut Game, x: f32, y: f32, count: u8| {
        Vec::from_iter((0..count).map(|n| game.of_type("guard", at(x + f32::from(n), y), EAST)))
    };
    let join = |game: &mut Game, squad, base, npcs: &[Entity]| {
        game.insert(squad, SquadOf(base));
        npcs.iter()
            .for_each(|&npc| game.insert(npc, MemberOf(squad)));
    };
    // A search for a player who has gone into hiding.
    let searchers = guards(&mut game, 2.0, 6.5, 4);
    let searching = game.squad(Some(home), &searchers);
    let hider = game.player(at(9.0, 6.5));
    searchers
        .iter()
        .for_each(|&npc| _ = game.order(npc, Order::hold().lasting(2.5)));
    // A squad that finds a body and an open safe.
    let finders = guards(&mut game, 98.0, 100.0, 3);
    join(&mut game, wrapping, wrapping_base, &finders);
    let body = game.of_type("guard", at(103.0, 101.0), EAST);
    game.insert(body, (Condition::Unconscious, MemberOf(wrapping)));
    // A fight under a model, and one under the heuristic.
    let advisees = guards(&mut game, 200.0, 0.0, 3);
    join(&mut game, advised, advised_base, &advisees);
    let second = game.player(at(207.0, 0.0));
    let fighters = guards(&mut game, 200.0, -200.0, 4);
    let far_base = game.spawn(Director::default());
    game.squad(Some(far_base), &fighters);
    let third = game.player(at(209.0, -200.0));
    game.insert(third, Tags::new(["armed"]));
    let counted = game.npc(at(100.0, -100.0), EAST);
    game.insert(counted, MemberOf(counting));
    // A sweep that the game asked for.
    let sweepers = guards(&mut game, 300.0, 100.0, 2);
    let sweeping = game.squad(None, &sweepers);
    game.res_mut::<Orders>().assign(
        sweeping,
        Objective::new(ObjectiveKind::Sweep, at(304.0, 100.0))
            .within(20.0)
            .lasting(25.0),
    );
    let doomed_member = game.npc(at(350.0, -350.0), EAST);
    let doomed_squad = game.squad(None, &[doomed_member]);
    game.res_mut::<Orders>().assign(
        doomed_squad,
        Objective::new(ObjectiveKind::Hold, at(350.0, -350.0)),
    );
    game.puppet(at(300.0, 301.0), EAST);
    let puppets = [0.0, 40.0, 80.0, 120.0, 160.0, 200.0, 240.0]
        .map(|x| game.puppet(at(50.0 + x, 200.0), EAST));
    game.order(puppets[0], Order::hold().lasting(26.0));
    game.order(
        puppets[1],
        Order::move_to(at(90.0, 230.0)).via([at(93.0, 203.0), at(87.0, 220.0)]),
    );
    game.order(puppets[2], Order::hold());
    game.run(3.0);
    game.teleport(hider, at(38.0, 1.0));
    game.until(5.0, |game| game.tactic(searching) == Tactic::Search)
        .unwrap();
    game.run(1.0);
    game.send(Noise::disturbance(at(212.0, 200.0), 5.0));
    game.send(Noise::disturbance(
        game.position(doomed_member) + Vec3::X,
        5.0,
    ));
    game.send(Impulse::new(puppets[3], at(0.0, 9.0)));
    game.run(0.1);
    assert!(game.get::<Radio>(doomed_member).call_ends().is_some());
    game.despawn(puppets[2]);
    game.despawn(doomed_squad);
    game.send(Noise::gunfire(at(252.0, 200.0), 5.0).tagged(Tags::new(["pistol"])));
    game.send(Hurt::new(puppets[6], 5.0).travelling(Vec3::X));
    game.send(Hurt::new(puppets[2], 5.0).by(second));
    game.send(Fired::by(second));
    game.send(Tip::new(puppets[3], Subject::Unknown, at(170.0, 209.0)).within(2.0));
    game.send(Forget::new(puppets[4], Subject::Unknown));
    game.send(Impulse::new(puppets[5], at(0.0, 9.0)));
    game.send(DriveAttack::Cancel(fighters[0]));
    game.send(DriveAttack::Advance(advisees[0]));
    game.order(puppets[4], Order::move_to(at(212.0, 200.0)));
    game.res_mut::<Orders>().assign(
        counting,
        Objective::new(ObjectiveKind::Hold, at(100.0, -100.0)).lasting(2.0),
    );
    game.res_mut::<Orders>().release(puppets[5]);
    game.res_mut::<Orders>().complete_interaction(puppets[5]);
    game
}

fn crowd() -> Game {
    let mut game = stage("crowd");
    let npcs = Vec::from_iter((0..270_u16).map(|n| {
        game.puppet(
            at(1.0 + f32::from(n % 12) * 1.5, 1.5 + f32::from(n / 12) * 1.5),
            EAST,
        )
    }));
    for (n, &npc) in npcs.iter().enumerate() {
        let goal = if n < 60 {
            at(20.0, 36.0)
        } else {
            at(75.0, 20.0)
        };
        game.order(npc, Order::move_to(goal).at(Gait::Run).lasting(60.0));
    }
    game.run(11.5);
    game.res_mut::<Tuning>().space.path_steps = 60;
    game.wall(at(30.0, 12.0), 1.0, 20.0);
    for (n, &npc) in npcs[250..].iter().enumerate() {
        game.order(
            npc,
            Order::move_to(at(2.5 + n as f32 * 0.9, 2.5))
                .at(Gait::Run)
                .lasting(60.0),
        );
    }
    game.tick();
    assert!(game.res::<PathRequests>().waiting() > 0);
    let done = game
        .log::<OrderEnded>()
        .iter()
        .filter(|it| it.outcome == Outcome::Done)
        .count();
    assert!((10..60).contains(&done), "{done}");
    game
}

fn specialists(save_at: Option<u64>) -> (Game, u64) {
    const PX: f32 = 32.0;
    let mut game = stage("specialists");
    let fly = |mut shots: Query<(&Projectile, &mut Transform)>, clock: Res<Clock>| {
        shots
            .iter_mut()
            .for_each(|(shot, mut at)| at.translation += shot.velocity * clock.dt());
    };
    game.add_systems(FixedUpdate, fly.after(DirectorSystems::All));
    let mut row = 0.0;
    let mut duel = |game: &mut Game, kind, x: f32| {
        row += 200.0;
        (
            game.player(at(0.0, row) * PX),
            game.of_type(kind, at(x, row) * PX, WEST),
        )
    };
    let (_, sniper) = duel(&mut game, "sniper", 16.0);
    let (_, revenant) = duel(&mut game, "revenant", 4.0);
    let (runner, bulwark) = duel(&mut game, "bulwark", 7.0);
    let (_, leaper) = duel(&mut game, "leaper", 6.0);
    let (_, splitter) = duel(&mut game, "splitter", 6.0);
    let (_, howler) = duel(&mut game, "howler", 9.0);
    let grunts = [0_u8, 1, 2, 3, 4, 5, 6, 7]
        .map(|n| game.of_type("grunt", at(5.0, 1196.0 + f32::from(n)) * PX, WEST));
    let dodger = game.puppet(Vec3::ZERO, EAST);
    game.get_mut::<Dodge>(dodger).chance = 1.0;
    let friend = game.puppet(at(20.0, 1200.0) * PX, EAST);
    let mut counts = [0; 8];
    for tick in 1..60 * 1200 {
        game.teleport(
            runner,
            game.position(bulwark).with_y(600.0 * PX) - Vec3::X * 7.0 * PX,
        );
        if Some(tick + 20) == save_at {
            game.spawn((
                Projectile::new(Faction::PLAYERS, Vec3::NEG_X * 25.0 * PX),
                Transform::from_xyz(14.0 * PX, 0.0, 0.0),
            ));
        }
        if Some(tick) == save_at {
            game.insert(splitter, (Condition::Dead, Vitals::new(0.0, 40.0)));
        }
        game.tick();
        let notes = |npc| *game.get::<Stance>(npc).notes();
        let busy = [
            notes(sniper).stage == 1,
            notes(revenant).stage == 1,
            notes(leaper).stage == 1,
            notes(howler).stage == 1,
            notes(bulwark).since.is_some(),
            game.get::<Shield>(bulwark).arc().is_some(),
            grunts
                .iter()
                .any(|&npc| game.get::<Attacking>(npc).swing().is_some()),
            game.get::<Effects>(friend).until.is_some(),
        ];
        counts
            .iter_mut()
            .zip(busy)
            .for_each(|(count, is_busy)| *count += u32::from(is_busy));
        let is_busy = busy == [true; 8];
        if is_busy {
            assert!(save_at.is_none_or(|at| at == tick && game.get::<Dodging>(dodger).velocity().is_some()));
            return (game, tick);
        }
    }
    panic!("they are never all busy: {counts:?}");
}

fn floors() -> Game {
    let mut game = stage("floors");
    let [opener, climber, unlucky, landing] = [(8.0, 5.0), (17.0, 5.0), (17.0, 15.0), (22.0, 5.0)]
        .map(|(x, z)| game.puppet_at(Vec3::new(x, if x > 20.0 { 3.0 } else { 0.0 }, z)));
    for (npc, to) in [
        (opener, [13.0, 0.0, 5.0]),
        (climber, [26.0, 3.0, 5.0]),
        (unlucky, [26.0, 3.0, 15.0]),
        (landing, [15.0, 0.0, 8.0]),
    ] {
        game.order(npc, Order::move_to(to.into()));
    }
    game.run(3.0);
    for npc in [opener, climber, unlucky, landing] {
        assert_eq!(game.get::<Route>(npc).travel(), Travel::Crossing);
    }
    game.send(EndCrossing::Failed(unlucky));
    let broken = entity(&game, BROKEN_LADDER);
    game.get_mut::<NavLink>(broken).enabled = false;
    game.run(1.0);
    assert_eq!(game.get::<Route>(unlucky).travel(), Travel::Going);
    game.send(EndCrossing::Done(landing));
    game
}

fn waves() -> Game {
    let mut game = stage("waves");
    let players = [0.0, 6.0, 12.0].map(|x| game.player(at(x, 0.0)));
    for player in players {
        game.insert(player, PlayerView::Around(Vec2::new(20.0, 14.0)));
    }
    game.puppet(at(80.0, 0.0), EAST);
    let (mut answered, mut killed) = (0, 0);
    for tick in 1.. {
        game.tick();
        let requests = game.log::<SpawnRequest>()[answered..].to_vec();
        answered += requests.len();
        let is_over =
            tick > 64 * 20 && requests.len() > 2 && game.res::<Spawner>().telegraphs().count() > 0;
        for (n, request) in requests.iter().enumerate() {
            match n {
                0 if is_over => game.res_mut::<Spawner>().refuse(request.ticket),
                1 if is_over => {}
                _ => _ = game.spawn(game.res::<NpcTypes>().bundle_for(request).unwrap()),
            }
        }
        if is_over {
            break;
        }
        assert!(tick < 64 * 60);
        if tick == 64 * 19 {
            game.insert_resource(Heat::new(8.0));
        }
        if tick % 16 == 0 {
            game.send(Fired::by(players[0]));
        }
        let mut npcs = game
            .world_mut()
            .query::<(Entity, &WaveNumber, &Condition, &StableId)>();
        let victim = npcs
            .iter(game.world())
            .filter(|it| it.1.0 == 1 && it.2.is_standing())
            .min_by_key(|it| *it.3)
            .map(|it| it.0);
        if let Some(victim) = victim.filter(|_| tick % 200 == 0) {
            killed += 1;
            game.insert(victim, Condition::Dead);
            game.send(Hurt::new(victim, 50.0).by(players[0]));
            game.get_mut::<Vitals>(players[1]).health -= 5.0;
            game.insert_resource(KillStreak(killed));
        }
    }
    assert!(
        killed > 0
            && game
                .world_mut()
                .query::<&Detail>()
                .iter(game.world())
                .any(|it| *it != Detail::High)
    );
    let mut spawner = game.res_mut::<Spawner>();
    spawner.trigger("gate");
    spawner.send(Wave::new(2.0, Composition::of("runner")));
    spawner.place(Placed::new("tank", at(30.0, 30.0)));
    game.send(Split::new("shard", 2, at(20.0, 20.0), WaveNumber(0)));
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(Phase::BuildUp).lasting(60.0));
    game.res_mut::<RunProgress>().set(0.25);
    game
}

fn unstarted() -> Game {
    let mut game = stage("unstarted");
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.order(npc, Order::hold().lasting(20.0));
    game
}

pub fn scenes() -> Vec<(&'static str, Game)> {
    let busy = specialists(None).1;
    vec![
        ("base", base()),
        ("crowd", crowd()),
        ("specialists", specialists(Some(busy)).0),
        ("floors", floors()),
        ("waves", waves()),
        ("unstarted", unstarted()),
    ]
}

#[test]
fn write() {
    let Ok(folder) = std::env::var("KEEP_SAVES") else {
        return;
    };
    let folder = Path::new(&folder);
    let mut files = Vec::from_iter(
        scenes()
            .into_iter()
            .map(|(name, game)| (name, Snapshot::take(game.world()).unwrap().to_bytes())),
    );
    files.push(("arena", fs::read(folder.join("arena.save")).unwrap()));
    let (mut all, mut filled) = (BTreeSet::new(), BTreeSet::new());
    let mut blank = Game::new();
    let squad = blank.spawn(Commander::default());
    blank.of_type("sniper", Vec3::ZERO, EAST);
    blank.spawn((Director::default(), Name::new(format!("{squad}"))));
    blank.world_mut().flush();
    let blank = unpack::parts(&Snapshot::take(blank.world()).unwrap().to_bytes());
    for (name, file) in files {
        fs::write(folder.join(format!("{name}.save")), &file).unwrap();
        for ((part, value), (_, blank)) in unpack::parts(&file).into_iter().zip(&blank) {
            // A part holds something if it differs from a world in which nothing has happened.
            let is_by_id = |value: &Value| {
                value
                    .as_map()
                    .is_some_and(|all| all.iter().all(|it| it.0.is_integer()))
            };
            let holds = match is_by_id(&value) && is_by_id(blank) {
                true => value
                    .as_map()
                    .unwrap()
                    .iter()
                    .any(|it| blank.as_map().unwrap().iter().all(|other| other.1 != it.1)),
                false => value != *blank,
            };
            all.insert(part.clone());
            filled.extend(holds.then_some(part));
        }
        let (snapshot, mut game) = (Snapshot::from_bytes(&file).unwrap(), stage(name));
        for actor in snapshot.actors() {
            if game.res::<StableIds>().entity(actor.id).is_none() {
                assert!(name == "arena" || actor.role != ActorRole::Fixture);
                super::recreate(&mut game, actor);
            }
        }
        assert!(
            snapshot.restore(game.world_mut()).unwrap().is_whole(),
            "{name}"
        );
        let lines = reading::read(game.world())
            .into_iter()
            .map(|line| format!("{line}\n"));
        fs::write(
            folder.join(format!("{name}.jsonl")),
            String::from_iter(lines),
        )
        .unwrap();
    }
    assert_eq!(
        (all.len(), Vec::from_iter(all.difference(&filled))),
        (74, vec![])
    );
}
