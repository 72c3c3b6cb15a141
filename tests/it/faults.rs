//! Faults that users of other game AI have met, where no one behaviour's tests cover them.

use std::num::NonZeroU32;

use bevy_ai_director::{
    brain::AttackPhase,
    commander::SquadStatus,
    orders::ObjectiveIssued,
    pacing::{Phase, Takeover},
    sandbox::{BotKind, Headless, Start, Stepping},
    space::{Place, PlaceKind},
};

use crate::{harness::*, logs::assert_logs, unpack};

struct Cast {
    npc: Entity,
    target: Entity,
    squad: Entity,
    base: Entity,
}

fn phase(game: &Game, npc: Entity) -> Option<AttackPhase> {
    game.get::<Attacking>(npc).swing().map(|swing| swing.phase)
}

#[test]
fn anyone_may_go_in_any_order_or_attack_phase_with_no_warning_and_nothing_left_behind() {
    type Removal = fn(&mut Game, &Cast);
    let removals: [Removal; 5] = [
        |game, cast| game.despawn(cast.npc),
        |game, cast| game.despawn(cast.target),
        |game, cast| game.despawn(cast.squad),
        |game, cast| game.despawn(cast.base),
        |game, cast| _ = game.world_mut().entity_mut(cast.npc).remove::<Brain>(),
    ];
    assert_logs("all", &[], || {
        for (removal, moment) in removals
            .into_iter()
            .flat_map(|case| (0..11).map(move |moment| (case, moment)))
        {
            let mut game = Game::new();
            game.res_mut::<Tuning>().brain.tokens.per_target = 1.0;
            let (base, target) = (game.spawn(Director::default()), game.player(at(3.0, 0.0)));
            let [npc, friend] = [0.0, -70.0].map(|x| game.of_type("grunt", at(x, 0.0), EAST));
            let lever = game.spawn((Place::new(PlaceKind::Post), placed(at(0.0, 9.0), EAST)));
            let squad = game.squad(Some(base), &[npc, friend]);
            game.order(friend, Order::hold());
            game.until(2.0, |game| game.contact(npc, target).is_some())
                .unwrap();
            let (there, attack) = (at(0.0, 9.0), Order::attack(game.id(target)));
            let (order, wanted) = match moment {
                0 => (Order::move_to(there), None),
                1 => (Order::flee(there, 20.0), None),
                2 => (Order::interact(game.id(lever)), None),
                3 => (Order::hold_at(there, None), None),
                4 => (Order::patrol([there, Vec3::ZERO]), None),
                5 => (Order::investigate(there), None),
                6 => (Order::follow(game.id(friend), Vec2::X), None),
                7 => (attack, None),
                8 => (attack, Some(AttackPhase::WindUp)),
                9 => (attack, Some(AttackPhase::Strike)),
                _ => (attack, Some(AttackPhase::Recovery)),
            };
            let id = game.order(npc, order);
            game.until(5.0, |game| phase(game, npc) == wanted).unwrap();
            let gone = game.id(npc);
            removal(
                &mut game,
                &Cast {
                    npc,
                    target,
                    squad,
                    base,
                },
            );
            game.run(2.5);
            if game.world().get::<Brain>(npc).is_none() {
                assert!(game.outcome(id).is_some(), "moment {moment}");
                assert!(!game.get::<SquadStatus>(squad).roles.contains_key(&gone));
                // The one token is free for the friend.
                game.teleport(friend, at(3.0, -1.0));
                game.res_mut::<Orders>().release(friend);
                let struck = game.until(5.0, |game| {
                    game.log::<Strike>()
                        .iter()
                        .any(|strike| strike.attacker == friend)
                });
                assert!(struck.is_some(), "moment {moment}");
            }
            assert!(unpack::state_with_nan(game.world()).is_empty());
        }
    });
}

#[test]
fn objectives_do_not_flap_between_two_equal_threats() {
    let mut game = Game::new();
    let base = game.spawn(Director::default());
    let players = [1.0, -1.0].map(|side| {
        let camera = game.of_type("camera", at(36.0 * side, 0.0), EAST * side);
        game.squad(Some(base), &[camera]);
        (game.player(at(40.0 * side, 0.0)), side)
    });
    let reserve = [0.0, 1.0, 2.0].map(|y| game.of_type("guard", at(0.0, y), Vec2::Y));
    let reserve = game.squad(Some(base), &reserve);
    for tick in 0..60 * 64 {
        for (player, side) in players {
            game.teleport(
                player,
                at(40.0 * side + 0.4 * ops::sin(tick as f32 / 20.0), 0.0),
            );
        }
        game.tick();
    }
    let sent = game.log::<ObjectiveIssued>().iter().filter(|issued| {
        issued.commander == reserve && issued.objective.kind == ObjectiveKind::Reinforce
    });
    let mut sides: Vec<_> = sent
        .map(|issued| issued.objective.position.x > 0.0)
        .collect();
    sides.dedup();
    assert_eq!(sides.len(), 1, "{sides:?}");
}

#[test]
fn a_pause_in_a_wind_up_and_a_lull_changes_nothing() {
    let [plain, paused] = [0, 500].map(|frames| {
        let mut game = Game::new();
        game.insert_resource(Pacing::On);
        game.insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(
            std::time::Duration::from_micros(15_625),
        ));
        game.player(at(1.0, 0.0));
        let npc = game.of_type("grunt", Vec3::ZERO, EAST);
        game.res_mut::<Rhythm>()
            .take_over(Takeover::new(Phase::Relax).lasting(2.0));
        game.until(2.0, |game| phase(game, npc) == Some(AttackPhase::WindUp))
            .unwrap();
        assert_eq!(game.res::<Rhythm>().phase(), Phase::Relax);
        game.res_mut::<Time<Virtual>>().pause();
        (0..frames).for_each(|_| game.tick());
        game.res_mut::<Time<Virtual>>().unpause();
        game.run(4.0);
        (game.hash(), game.log::<Strike>().len())
    });
    assert!(plain == paused && plain.1 > 0);
}

#[test]
fn a_reader_in_update_gets_each_message_once_at_any_frame_rate() {
    #[derive(Resource, Default)]
    struct Seen(Vec<OrderId>);
    for rate in [2, 15, 60, 240] {
        let stepping =
            edited(|stepping: &mut Stepping| stepping.frame_rate = NonZeroU32::new(rate));
        let mut game = Headless::new(
            Start::new(shipped("standard"), 1).played_by(BotKind::Average),
            stepping,
        );
        record::<OrderIssued>(&mut game);
        game.init_resource::<Seen>().add_systems(
            Update,
            |mut issued: MessageReader<OrderIssued>, mut seen: ResMut<Seen>| {
                seen.0.extend(issued.read().map(|issued| issued.id));
            },
        );
        game.run_for(4.0);
        let (each_tick, seen) = (
            logged::<OrderIssued>(game.world()),
            &game.world().resource::<Seen>().0,
        );
        assert!(seen.len() > 20 && each_tick.iter().map(|issued| &issued.id).eq(seen));
    }
}

#[test]
fn what_is_edited_while_the_ai_is_held_is_in_force_afterwards() {
    use bevy_ai_director::spawning::{Placed, SpawnRequest};
    #[derive(Resource)]
    struct Held;

    let mut game = Game::extended(DirectorPlugin::xy(), |app| {
        let is_free = not(resource_exists::<Held>);
        app.configure_sets(FixedUpdate, DirectorSystems::All.run_if(is_free));
        record::<SpawnRequest>(app);
    });
    game.player(Vec3::ZERO);
    let guard = game.npc(at(0.0, -10.0), WEST);
    let squad = game.squad(None, &[guard]);
    game.run(0.5);

    game.insert_resource(Held);
    game.res_mut::<Tuning>().knowledge.call_time = 30.0;
    let types = game.res::<NpcTypes>().clone();
    game.insert_resource(types.overlaid(br#"(types: {"hound": ()})"#).unwrap());
    game.run(0.5);
    game.world_mut().remove_resource::<Held>();

    let player = game.player(game.position(guard) + Vec3::X * 0.5);
    game.res_mut::<Spawner>()
        .place(Placed::new("hound", at(0.0, 20.0)));
    game.run(4.0);
    assert!(game.contact(guard, player).is_some() && game.contact(squad, player).is_none());
    assert_eq!(game.log::<SpawnRequest>()[0].kind, "hound");
}
