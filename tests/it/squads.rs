//! Roles, turf and tactics.

use bevy_ai_director::{
    commander::{Bark, Role, SquadStatus, Tactic},
    space::{Place, PlaceKind},
};

use crate::harness::*;

const YARD: [&str; 24] = [
    "................................................",
    "................................................",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@.........@@@...............",
    "...................@@.........@@@...............",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@...........................",
    "..........................@@....................",
    "..........................@@....................",
    "..........................@@....................",
    "..........................@@....................",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@...........................",
    "...................@@.........@@@...............",
    "...................@@.........@@@...............",
    "...................@@...........................",
    "...................@@...........................",
    "................................................",
    "................................................",
];

/// East of both walls, where nobody on the turf can see.
const OUTSIDE: Vec3 = Vec3::new(36.0, 12.0, 0.0);

struct Yard {
    game: Game,
    squad: Entity,
    npcs: Vec<Entity>,
    player: Entity,
}

fn yard(kinds: &[&str]) -> Yard {
    let mut game = Game::new();
    game.level(&YARD);
    let spots = (0..).map(|index| at(8.0 + (index % 2) as f32 * 2.0, 10.0 + index as f32));
    let npcs: Vec<_> = kinds
        .iter()
        .zip(spots)
        .map(|(kind, spot)| game.of_type(kind, spot, EAST))
        .collect();
    let squad = game.squad(None, &npcs);
    game.insert(squad, Turf::new(at(9.0, 12.0), 9.0));
    let player = game.player(OUTSIDE);
    game.insert(player, Condition::Absent);
    Yard {
        game,
        squad,
        npcs,
        player,
    }
}

fn fox_squad() -> Yard {
    yard(&["fox", "infantry", "infantry", "gunner"])
}

impl Yard {
    fn roles(&self) -> Vec<Option<Role>> {
        let roles = &self.game.get::<SquadStatus>(self.squad).roles;
        self.npcs
            .iter()
            .map(|&npc| roles.get(&self.game.id(npc)).copied())
            .collect()
    }

    /// The player turns up and fires, and goes on firing once a second while `act` runs each tick.
    fn fight(&mut self, seconds: f32, mut act: impl FnMut(&mut Game)) -> Vec<Tactic> {
        self.game.insert(self.player, Condition::Active);
        let mut tactics = Vec::new();
        for tick in 0..(seconds * HZ) as u32 {
            if tick % 64 == 0 {
                self.game
                    .send(Noise::gunfire(self.game.position(self.player), 90.0).by(self.player));
            }
            self.game.tick();
            act(&mut self.game);
            tactics.push(self.game.tactic(self.squad));
        }
        tactics.dedup();
        tactics
    }

    fn reasons(&self, npc: Entity) -> Vec<Reason> {
        let own = self
            .game
            .log::<OrderIssued>()
            .iter()
            .filter(|issued| issued.npc == npc);
        own.map(|issued| issued.order.reason.clone()).collect()
    }
}

#[test]
fn roles_come_from_what_members_can_do_and_are_refilled() {
    use Role::*;
    let mut yard = yard(&["gunner", "infantry", "guard", "infantry", "guard", "camera"]);
    // Not a fox by name, but it runs like one.
    yard.game.get_mut::<Locomotion>(yard.npcs[2]).run = 7.0;
    yard.game.run(0.1);
    assert_eq!(
        yard.roles(),
        [Anchor, Handler, Scout, Handler, Trooper, Sentinel].map(Some)
    );
    yard.game.insert(yard.npcs[1], Condition::Absent);
    yard.game.run(1.1);
    assert_eq!(
        yard.roles()[1..5],
        [None, Some(Scout), Some(Handler), Some(Handler)]
    );
    yard.game.insert(yard.npcs[2], Condition::Absent);
    yard.game.run(1.1);
    assert_eq!(yard.roles()[2..5], [None, Some(Trooper), Some(Trooper)]);
}

#[test]
fn the_fox_roams_its_handlers_stay_near_and_the_gunner_holds_open_ground() {
    let mut yard = fox_squad();
    let [fox, left, right, gunner] = yard.npcs[..] else {
        unreachable!()
    };
    yard.game.run(10.0);
    let (post, mut roamed) = (yard.game.position(gunner), Rect::EMPTY);
    yard.game.until(60.0, |game| {
        roamed = roamed.union_point(game.position(fox).xy());
        assert!(
            [left, right]
                .iter()
                .all(|&npc| game.position(npc).distance(game.position(fox)) < 7.0)
        );
        assert!(game.position(gunner).distance(post) < 1.5);
        false
    });
    assert!(roamed.size().length() > 14.0, "{roamed:?}");
    let ahead = *yard.game.get::<Transform>(gunner).up();
    assert!(yard.game.layout().can_see(post, post + ahead * 9.0, 1.4));
}

#[test]
fn the_fox_is_the_one_that_scouts_a_noise() {
    let mut yard = fox_squad();
    yard.game.run(10.0);
    yard.game.send(Noise::disturbance(at(3.0, 20.0), 40.0));
    yard.game.run(2.0);
    let doing = yard.npcs.iter().map(|&npc| yard.game.doing(npc).unwrap());
    use OrderKind::*;
    assert_eq!(
        doing.collect::<Vec<_>>(),
        [Investigate, Follow, Follow, Hold]
    );
}

#[test]
fn the_fox_springs_an_attack_and_baits_the_player_onto_the_guns() {
    let mut yard = fox_squad();
    let (fox, gunner, player) = (yard.npcs[0], yard.npcs[3], yard.player);
    yard.game.run(10.0);
    let post = yard.game.position(gunner);
    // Once bitten, the player gives chase.
    let tactics = yard.fight(24.0, |game| {
        if !game.log::<Strike>().is_empty()
            && game.log::<Shot>().iter().all(|shot| shot.shooter != gunner)
        {
            game.walk_toward(player, game.position(fox), 3.0);
        }
    });
    assert_eq!(
        tactics[1..3],
        [Tactic::Bait, Tactic::Assault],
        "{tactics:?}"
    );
    assert_eq!(yard.game.log::<Strike>()[0].attacker, fox);
    let said = yard.reasons(fox);
    let when = |reason| said.iter().position(|given| *given == reason).unwrap();
    assert!(when(Reason::SurpriseAttack) < when(Reason::Baiting));
    assert!(
        yard.npcs[1..3]
            .iter()
            .all(|&npc| yard.reasons(npc).contains(&Reason::LyingInWait))
    );
    assert!(yard.npcs[1..].iter().all(|&npc| {
        yard.game
            .log::<Shot>()
            .iter()
            .any(|shot| shot.shooter == npc)
    }));
    assert!(yard.game.position(gunner).distance(post) <= 5.0);
}

#[test]
fn a_squad_advances_through_cover_and_then_pins_and_flanks_without_flapping() {
    let mut yard = yard(&["guard"; 4]);
    yard.game.run(1.0);
    let tactics = yard.fight(60.0, |_| {});
    assert_eq!(
        tactics,
        [Tactic::Routine, Tactic::Advance, Tactic::PinAndFlank]
    );
    let bearings: Vec<_> = yard
        .npcs
        .iter()
        .map(|&npc| (yard.game.position(npc) - OUTSIDE).normalize())
        .collect();
    let widest = bearings
        .iter()
        .flat_map(|a| bearings.iter().map(|b| a.dot(*b)))
        .fold(1.0, f32::min);
    assert!(widest < 0.5, "they all shoot from one side: {bearings:?}");
    assert!(yard.npcs.iter().all(|&npc| {
        yard.game
            .log::<Shot>()
            .iter()
            .any(|shot| shot.shooter == npc)
    }));
    assert!(yard.game.log::<OrderIssued>().len() < 40);
}

#[test]
fn a_flanker_calls_the_side_that_it_takes() {
    let mut yard = yard(&["guard"; 2]);
    yard.game.teleport(yard.player, at(18.0, 12.0));
    yard.game.teleport(yard.npcs[0], at(10.0, 12.0));
    yard.game.teleport(yard.npcs[1], at(1.0, 17.0));
    yard.game.insert(yard.npcs[0], Senses::horde());
    yard.fight(2.0, |_| {});
    let mut orders = yard
        .game
        .log::<OrderIssued>()
        .iter()
        .filter(|issued| issued.npc == yard.npcs[1]);
    let order = &orders.next_back().unwrap().order;
    // Facing east, north is to the left.
    assert_eq!(
        (&order.reason, order.via.last().unwrap().y > 12.0),
        (&Reason::FlankingLeft, true)
    );
    assert!(
        yard.game
            .log::<Bark>()
            .iter()
            .any(|bark| bark.reason == Reason::FlankingLeft)
    );
}

#[test]
fn an_enemy_that_is_seen_coming_is_ambushed() {
    let mut yard = yard(&["guard", "guard", "guard"]);
    let lookout = yard.game.of_type("camera", at(34.0, 8.0), EAST);
    yard.game
        .insert(lookout, (Senses::horde(), MemberOf(yard.squad)));
    yard.game.teleport(yard.player, at(44.0, 12.0));
    let player = yard.player;
    let come = |game: &mut Game| game.walk_toward(player, at(12.0, 12.0), 3.5);
    // It is seen before it fires, or the squad would already be advancing on the sound.
    yard.game.insert(player, Condition::Active);
    for _ in 0..16 {
        yard.game.tick();
        come(&mut yard.game);
    }
    let tactics = yard.fight(12.0, come);
    assert_eq!(
        tactics[1..3],
        [Tactic::Ambush, Tactic::Assault],
        "{tactics:?}"
    );
    assert!(
        yard.npcs
            .iter()
            .any(|&npc| yard.reasons(npc).contains(&Reason::SpringingTrap))
    );
}

#[test]
fn a_scattered_squad_regroups_and_a_mauled_one_falls_back() {
    let mut yard = yard(&["guard"; 3]);
    yard.game.teleport(yard.npcs[0], at(23.0, 12.0));
    let tactics = yard.fight(14.0, |_| {});
    assert_eq!(tactics[1], Tactic::Regroup, "{tactics:?}");

    for &npc in &yard.npcs {
        yard.game.get_mut::<Vitals>(npc).health = 10.0;
    }
    assert!(yard.fight(8.0, |_| {}).contains(&Tactic::FallBack));
    assert!(yard.npcs.iter().all(|&npc| !yard.game.layout().can_see(
        yard.game.position(npc),
        OUTSIDE,
        1.4
    )));
}

#[test]
fn an_enemy_beyond_the_leash_is_not_chased() {
    let mut yard = yard(&["guard"; 3]);
    yard.game.res_mut::<Tuning>().commander.tactics.leash = 5.0;
    assert_eq!(yard.fight(20.0, |_| {}), [Tactic::Routine, Tactic::Hold]);
    assert!(
        yard.npcs
            .iter()
            .all(|&npc| yard.game.position(npc).distance(at(9.0, 12.0)) < 10.0)
    );
}

#[test]
fn a_designers_post_and_route_are_used() {
    let mut yard = yard(&["guard"; 2]);
    yard.game.spawn((
        Place::new(PlaceKind::Post),
        placed(at(4.0, 16.0), Vec2::NEG_Y),
    ));
    let stops = [at(12.0, 6.0), at(14.0, 12.0), at(6.0, 8.0)];
    for (stop, spot) in (0..).zip(stops) {
        yard.game.spawn((
            Place::new(PlaceKind::PatrolStop { route: 7, stop }),
            placed(spot, EAST),
        ));
    }
    yard.game.run(10.0);
    let holder = *yard
        .npcs
        .iter()
        .find(|&&npc| yard.game.doing(npc) == Some(OrderKind::Hold))
        .unwrap();
    let posted = yard.game.get::<Transform>(holder);
    assert!(posted.translation.distance(at(4.0, 16.0)) < 0.3 && posted.up().y < -0.99);
    let walker = *yard.npcs.iter().find(|&&npc| npc != holder).unwrap();
    for stop in stops {
        assert!(
            yard.game
                .until(25.0, |game| game.position(walker).distance(stop) < 0.6)
                .is_some()
        );
    }
}

#[test]
fn a_camera_pans_stays_put_and_calls_the_squad_in() {
    let mut yard = yard(&["guard"; 2]);
    let camera = yard.game.of_type("camera", at(40.0, 12.0), Vec2::Y);
    yard.game.insert(camera, MemberOf(yard.squad));
    // Outside its cone until it pans.
    yard.game.teleport(yard.player, at(44.0, 17.0));
    yard.game.insert(yard.player, Condition::Active);
    assert!(
        yard.game
            .until(2.0, |game| game.alert(camera) > AlertLevel::Calm)
            .is_none()
    );
    assert!(
        yard.game
            .until(40.0, |game| !game.log::<Shot>().is_empty())
            .is_some()
    );
    assert_eq!(yard.game.position(camera), at(40.0, 12.0));
}

#[test]
fn squads_that_all_need_positions_at_once_get_them_over_the_next_ticks() {
    let mut game = Game::new();
    game.level(&YARD);
    let mut npcs = Vec::new();
    for column in 0..10 {
        let spots = [4.0, 8.0, 12.0, 16.0].map(|y| at(2.0 + column as f32, y));
        let members = spots.map(|spot| game.npc(spot, EAST));
        let squad = game.squad(None, &members);
        let hold = Objective::new(ObjectiveKind::Hold, at(8.0, 10.0)).within(14.0);
        game.res_mut::<Orders>().assign(squad, hold);
        npcs.extend(members);
    }
    let placed = |game: &Game| {
        let is_placed = |&&npc: &&Entity| game.doing(npc) == Some(OrderKind::Hold);
        npcs.iter().filter(is_placed).count()
    };
    game.tick();
    assert!(
        (1..npcs.len() / 2).contains(&placed(&game)),
        "{}",
        placed(&game)
    );
    assert!(game.until(1.0, |game| placed(game) == npcs.len()).is_some());
}

#[test]
fn a_gunner_with_no_shot_moves_up_to_the_fight_unless_it_was_given_a_post() {
    for is_posted in [false, true] {
        let mut yard = yard(&["gunner", "guard", "guard"]);
        let gunner = yard.npcs[0];
        let start = yard.game.position(gunner);
        if is_posted {
            yard.game
                .spawn((Place::new(PlaceKind::Post), placed(start, EAST)));
        }
        yard.game.run(1.0);
        yard.fight(30.0, |_| {});
        let shots = yard.game.log::<Shot>();
        assert_eq!(shots.iter().any(|shot| shot.shooter == gunner), !is_posted);
        assert_eq!(yard.game.position(gunner).distance(start) < 5.0, is_posted);
        assert!(yard.reasons(gunner).len() < 6, "{:?}", yard.reasons(gunner));
    }
}
