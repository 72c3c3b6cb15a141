//! What a real game needs of the crate: conditions, knock-back and its own nouns.

mod same_fight;

use bevy_ai_director::{
    actor::{Modifiers, Pose, SightPoints, Turning},
    brain::{AttackPhase, Impulse, Interacting},
    commander::{CommanderPlan, CommanderView},
    knowledge::Losses,
    perception::Noticeable,
    sim::Axes,
    space::{Door, DoorState, Place, PlaceKind, Tags},
};

use crate::harness::*;

fn phase(game: &Game, npc: Entity) -> Option<AttackPhase> {
    game.get::<Attacking>(npc).swing().map(|swing| swing.phase)
}

#[test]
fn a_stun_in_the_wind_up_cancels_the_strike_and_frees_the_token() {
    let mut game = Game::new();
    game.res_mut::<Tuning>().brain.tokens.per_target = 1.0;
    game.player(Vec3::ZERO);
    let slow = Attacks::new([edited(|attack: &mut Attack| attack.wind_up = 5.0)]);
    let pair = [EAST, WEST].map(|way| game.npc((-way * 1.2).extend(0.0), way));
    pair.iter()
        .for_each(|&npc| game.insert(npc, (slow.clone(), Senses::horde())));
    game.run(1.0);
    let (first, second): (Vec<_>, Vec<_>) =
        pair.iter().partition(|&&npc| phase(&game, npc).is_some());
    let ([first], [second]) = (&first[..], &second[..]) else {
        panic!("one token is for one attacker")
    };
    game.insert(*first, Condition::Stunned);
    assert!(
        game.until(1.5, |game| phase(game, *second).is_some())
            .is_some()
    );
    game.run(6.0);
    assert_eq!(
        game.log::<Strike>()
            .iter()
            .map(|strike| strike.attacker)
            .collect::<Vec<_>>(),
        [*second]
    );
    assert_eq!(game.doing(*first), Some(OrderKind::Attack));
}

#[test]
fn each_condition_does_what_its_table_says() {
    use Condition::*;
    let out = Some(Outcome::Failed(Failure::OutOfAction));
    let table = [
        (Active, true, None, true, false),
        (Stunned, false, None, true, false),
        (Unconscious, false, out, false, true),
        (Downed, false, out, false, true),
        (Dead, false, out, false, true),
        (Absent, false, out, false, false),
    ];
    for (condition, acts, outcome, is_target, is_found) in table {
        let mut game = Game::new();
        let (npc, friend, foe) = (
            game.puppet(Vec3::ZERO, EAST),
            game.puppet(at(0.0, 4.0), Vec2::NEG_Y),
            game.puppet(at(4.0, -2.0), WEST),
        );
        game.insert(foe, Faction(2));
        game.insert(npc, condition);
        let id = game.order(npc, Order::move_to(at(3.0, 0.0)).at(Gait::Sneak));
        game.run(1.5);
        let body = game
            .get::<Contacts>(friend)
            .about(Subject::Body(game.id(npc)));
        let found = (
            game.position(npc).x > 0.5,
            game.contact(npc, foe).is_some(),
            game.outcome(id),
            game.watches(foe, npc),
            body.and_then(|contact| contact.condition),
        );
        assert_eq!(
            found,
            (
                acts,
                acts,
                outcome,
                is_target,
                is_found.then_some(condition)
            ),
            "{condition:?}"
        );
    }
}

/// A guard who is about to find a fallen one, 6 m off.
fn fallen_friend(condition: Condition, is_squad: bool) -> (Game, Entity, Entity, Option<Entity>) {
    let mut game = Game::new();
    let (guard, body) = (game.npc(Vec3::ZERO, EAST), game.npc(at(6.0, 0.0), EAST));
    game.insert(body, condition);
    game.insert(
        guard,
        edited(|senses: &mut Senses| senses.field_of_view = 360.0),
    );
    let squad = is_squad.then(|| game.squad(None, &[guard, body]));
    (game, guard, body, squad)
}

#[test]
fn a_knocked_out_guard_is_found_woken_and_back_on_duty() {
    for is_squad in [true, false] {
        let (mut game, guard, body, squad) = fallen_friend(Condition::Unconscious, is_squad);
        assert!(
            game.until(5.0, |game| !game.log::<Interacting>().is_empty())
                .is_some()
        );
        let waking = game.log::<Interacting>()[0];
        assert_eq!((waking.npc, waking.target), (guard, body));
        assert!(game.position(guard).distance(game.position(body)) < 1.6);
        game.insert(body, Condition::Active);
        game.res_mut::<Orders>().complete_interaction(guard);
        game.run(3.0);
        assert!(game.doing(body).is_some() && game.log::<Interacting>().len() == 1);
        assert!(squad.is_none_or(|squad| game.get::<Losses>(squad).is_empty()));
    }
}

#[test]
fn the_dead_the_dragged_away_and_those_the_game_will_not_wake_are_left() {
    for is_squad in [true, false] {
        let (mut game, ..) = fallen_friend(Condition::Dead, is_squad);
        game.run(8.0);
        assert!(game.log::<Interacting>().is_empty());

        let (mut game, guard, body, _) = fallen_friend(Condition::Downed, is_squad);
        game.until(5.0, |game| game.doing(guard) == Some(OrderKind::Interact))
            .unwrap();
        game.teleport(body, at(60.0, 0.0));
        game.run(25.0);
        assert!(game.log::<Interacting>().is_empty() && game.position(guard).x < 30.0);

        let (mut game, guard, body, _) = fallen_friend(Condition::Downed, is_squad);
        game.until(5.0, |game| game.doing(guard) == Some(OrderKind::Interact))
            .unwrap();
        game.insert(body, Condition::Dead);
        game.run(8.0);
        assert!(game.log::<Interacting>().is_empty());

        let (mut game, guard, ..) = fallen_friend(Condition::Downed, is_squad);
        game.until(30.0, |game| {
            if !game.log::<Interacting>().is_empty() {
                game.res_mut::<Orders>().fail_interaction(guard);
            }
            false
        });
        assert_eq!(game.log::<Interacting>().len(), 1);
    }
}

#[test]
fn a_scripted_walk_is_not_overruled_by_a_commander_in_a_fight() {
    let mut game = Game::new();
    let (actor, other) = (game.npc(Vec3::ZERO, EAST), game.npc(at(0.0, 2.0), EAST));
    let squad = game.squad(None, &[actor, other]);
    game.player(at(5.0, 1.0));
    let id = game.order(actor, Order::move_to(at(14.0, -3.0)));
    let took = game.until(12.0, |game| game.outcome(id).is_some());
    assert_eq!(
        (game.outcome(id), game.alert(squad)),
        (Some(Outcome::Done), AlertLevel::Combat)
    );
    assert_near(took.unwrap(), 14.3 / 1.7, 0.4);
    assert!(
        game.log::<Strike>()
            .iter()
            .all(|strike| strike.attacker == other)
    );
    assert!(
        game.until(3.0, |game| game.doing(actor).is_some())
            .is_some()
    );
}

#[test]
fn knock_back_never_crosses_a_wall_or_a_shut_door() {
    let mut game = Game::new();
    game.wall(at(0.0, 2.0), 4.1, 0.02);
    game.wall(at(2.0, 0.0), 0.02, 4.1);
    game.wall(at(-2.0, 0.0), 0.02, 4.1);
    game.spawn((Door::new(4.1), Transform::from_xyz(0.0, -2.0, 0.0)));
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.send(Impulse::new(npc, at(6.0, 0.0)));
    game.run(1.0);
    assert_near(game.position(npc).x, 1.0, 0.06);
    for (turn, condition) in (0..120_u8).zip(
        [Condition::Active, Condition::Stunned, Condition::Dead]
            .into_iter()
            .cycle(),
    ) {
        let speed = [20.0, 300.0, 1e9, f32::NAN][usize::from(turn % 4)];
        game.insert(npc, condition);
        game.send(Impulse::new(
            npc,
            (Vec2::from_angle(f32::from(turn) * 2.4) * speed).extend(0.0),
        ));
        game.until(0.2, |game| {
            assert!(
                game.position(npc).abs().max_element() < 1.71,
                "{}",
                game.position(npc)
            );
            false
        });
    }
}

#[test]
fn an_npc_that_is_pushed_back_again_and_again_is_not_stuck() {
    let mut game = Game::new();
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.get_mut::<Modifiers>(npc).speed = 0.5;
    let id = game.order(npc, Order::move_to(at(4.0, 0.0)));
    for _ in 0..60 {
        game.send(Impulse::new(npc, at(-2.7, 0.0)));
        game.run(0.25);
    }
    assert!(game.outcome(id).is_none() && game.position(npc).y == 0.0);
    assert!(
        game.until(10.0, |game| game.outcome(id) == Some(Outcome::Done))
            .is_some()
    );
}

#[test]
fn awareness_fills_by_how_many_sight_points_show() {
    let level_behind = |wall: f32| {
        let mut game = Game::solid();
        let guard = game.puppet_at(Vec3::ZERO);
        let player = game.player(Vec3::NEG_Z * 8.0);
        game.insert(
            player,
            SightPoints::new([0.3, 0.7, 1.3, 1.7].map(|y| Vec3::Y * y)),
        );
        game.spawn((
            Obstacle::rectangle(4.0, 0.1).with_height(wall),
            Transform::from_xyz(0.0, 0.0, -7.5),
        ));
        game.run(0.5);
        game.get::<Awareness>(guard).highest()
    };
    let whole = level_behind(0.1);
    assert!(whole > 0.2);
    for (wall, share) in [(1.0, 0.5), (1.5, 0.25), (2.0, 0.0)] {
        assert_near(level_behind(wall) / whole, share, 0.02);
    }
}

#[test]
fn offsets_and_the_forward_axis_are_the_games() {
    let mut game = Game::solid();
    let figure = edited(|figure: &mut Figure| {
        (
            figure.foot_offset,
            figure.eye_height,
            figure.forward,
            figure.turning,
        ) = (0.9, 0.5, Some(Dir3::X), Turning::Apart)
    });
    let dog = game.puppet_at(Vec3::Y * 0.9);
    game.insert(dog, figure);
    let (ahead, hidden) = (
        game.player(Vec3::new(4.0, 0.0, 2.0)),
        game.player(Vec3::new(4.0, 0.0, -2.0)),
    );
    game.spawn((
        Obstacle::circle(0.3).with_height(1.0),
        Transform::from_xyz(1.0, 0.0, -0.5),
    ));
    game.run(2.0);
    assert_eq!(
        (game.watches(dog, ahead), game.watches(dog, hidden)),
        (true, false)
    );
    game.carry_out(dog, Order::move_to(Vec3::Z * 3.0), 4.0)
        .unwrap();
    let (pose, axes) = (game.get::<Pose>(dog), game.res::<Axes>());
    assert!(pose.facing(axes).z > 0.99 && pose.position(axes).unwrap().y == 0.0);
    assert_eq!(game.get::<Transform>(dog).rotation, Quat::IDENTITY);
}

#[test]
fn an_open_door_is_noticed_once_and_its_tags_reach_a_policy_that_uses_a_panel() {
    let mut game = Game::new();
    let tagged = |tag: &str| Tags::new([tag]);
    let door = game.spawn((Door::new(1.0), tagged("door"), placed(at(6.0, 0.0), EAST)));
    let panel = game.spawn((
        Place::new(PlaceKind::Interactive),
        tagged("alarm"),
        Transform::from_xyz(-5.0, 0.0, 0.0),
    ));
    let squad = game.spawn(Commander::new(|view: &CommanderView| {
        let mut plan = CommanderPlan::default();
        let panel = view
            .turf
            .places()
            .iter()
            .find(|place| place.tags.contains("alarm"))
            .and_then(|place| place.id);
        let witness = view
            .contacts
            .iter()
            .find(|contact| contact.tags.contains("door"))
            .and_then(|contact| contact.witness);
        for member in view
            .members
            .iter()
            .filter(|member| member.tags.contains("sentry") && Some(member.id) == witness)
        {
            plan.order(member.id, Order::interact(panel.unwrap()));
        }
        plan
    }));
    let guard = game.puppet(Vec3::ZERO, EAST);
    game.insert(guard, (MemberOf(squad), tagged("sentry")));
    game.run(2.0);
    assert_eq!(game.contacts(guard), []);

    game.get_mut::<Door>(door).state = DoorState::Open;
    game.insert(door, Noticeable::default());
    game.run(0.15);
    let first = game.contacts(guard)[0].clone();
    assert_eq!(
        (first.subject, first.reason(), game.alert(guard)),
        (
            Subject::Object(game.id(door)),
            Reason::SomethingAmiss,
            AlertLevel::Suspicious
        )
    );
    game.run(5.0);
    assert_eq!(
        (
            game.log::<Interacting>()[0].target,
            game.contacts(guard)[0].tick
        ),
        (panel, first.tick)
    );

    game.world_mut().entity_mut(door).remove::<Noticeable>();
    game.insert(
        guard,
        edited(|senses: &mut Senses| senses.field_of_view = 360.0),
    );
    game.run(0.3);
    game.insert(door, Noticeable::default());
    game.run(0.3);
    assert!(game.contacts(guard)[0].tick > first.tick);
}
