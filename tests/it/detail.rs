//! Levels of detail, and reusing a pooled NPC.

use bevy_ai_director::{
    actor::{Detail, DetailHints, Modifiers},
    brain::{Approach, Effects},
    pacing::Difficulty,
    perception::Awareness,
    save::Recycle,
    sim::BackendSystems,
    space::SightLines,
};

use crate::harness::*;

fn game() -> (Game, Entity) {
    let mut game = Game::new();
    game.insert_resource(Tuning::default());
    let player = game.player(Vec3::ZERO);
    (game, player)
}

/// NPCs that stand out of everyone's sight.
fn crowd(game: &mut Game, count: u16) {
    (0..count).for_each(|row| _ = game.puppet(at(-300.0, f32::from(row) * 2.0), WEST));
}

#[test]
fn levels_and_shadows_change_at_their_borders_with_hysteresis() {
    use Detail::*;
    let (mut game, _) = game();
    let npc = game.puppet(at(1.0, 0.0), EAST);
    let steps = [
        (39.0, High, true),
        (44.0, High, false),
        (46.0, Medium, false),
        (71.0, Low, false),
        (101.0, Culled, false),
        (98.0, Culled, false),
        (96.0, Low, false),
        (43.0, Medium, false),
        (39.0, High, false),
        (36.0, High, true),
    ];
    for (x, detail, shadow) in steps {
        game.teleport(npc, at(x, 0.0));
        game.tick();
        assert_eq!(
            (
                *game.get::<Detail>(npc),
                game.get::<DetailHints>(npc).casts_shadows
            ),
            (detail, shadow),
            "at {x}"
        );
    }
    game.insert_resource(Difficulty::Hard)
        .world_mut()
        .entity_mut(npc)
        .insert(placed(at(55.0, 0.0), EAST));
    game.tick();
    assert_eq!(*game.get::<Detail>(npc), High);
}

#[test]
fn sparing_the_distant_is_opt_in_and_never_covers_a_howler() {
    let (mut game, _) = game();
    let npcs = [("grunt", 20.0), ("grunt", 60.0), ("howler", 200.0)]
        .map(|(kind, x)| game.of_type(kind, at(x, 0.0), WEST));
    for (spares, wanted) in [(false, [true; 3]), (true, [true, false, true])] {
        game.res_mut::<Tuning>().pacing.detail.spares_the_distant = spares;
        game.tick();
        assert_eq!(
            npcs.map(|npc| game.get::<DetailHints>(npc).can_be_damaged),
            wanted
        );
    }
}

#[test]
fn a_distant_npc_looks_less_often_only_in_a_crowd_and_still_finishes_its_orders() {
    #[derive(Resource, Default)]
    struct Looks(usize);
    let looks = [(20.0, 256), (200.0, 256), (200.0, 0)].map(|(x, others)| {
        let (mut game, _) = game();
        crowd(&mut game, others);
        let count = |mut lines: ResMut<SightLines>, mut looks: ResMut<Looks>| {
            let of_actors = lines
                .iter_mut()
                .filter(|line| line.target != Entity::PLACEHOLDER);
            looks.0 += of_actors.count()
        };
        game.init_resource::<Looks>()
            .add_systems(FixedUpdate, count.in_set(BackendSystems::Sight));
        let npc = game.puppet(at(x, 0.0), EAST);
        game.insert(npc, Senses::horde());
        game.run(15.0);
        let looks = game.res::<Looks>().0;
        for order in [Order::move_to(at(x, 5.0)), Order::investigate(at(x, 0.0))] {
            assert_eq!(game.carry_out(npc, order, 15.0), Some(Outcome::Done));
        }
        looks
    });
    assert_eq!(looks, [160, 20, 160]);
}

#[test]
fn a_flank_goes_as_far_round_at_low_detail_as_at_high() {
    let [high, low] = [1000.0, 0.0].map(|low_from| {
        let (mut game, player) = game();
        crowd(&mut game, 256);
        game.res_mut::<Tuning>().pacing.detail.low_from = low_from;
        let npc = game.puppet(at(20.0, 0.0), WEST);
        let approach = edited(|approach: &mut Approach| approach.flank_arc = 90.0);
        game.insert(npc, (Senses::horde(), approach));
        game.run(1.0);
        game.order(npc, Order::attack(game.id(player)));
        game.until(20.0, |game| game.position(npc).length() < 3.0)
            .unwrap();
        game.position(npc).xy().to_angle().abs()
    });
    assert!(high > 0.3, "{high}");
    assert_near(low, high, 0.1);
}

#[test]
fn a_recycled_npc_has_nothing_of_its_past_life() {
    let [fresh, reused] = [false, true].map(|reuses| {
        let (mut game, player) = game();
        let [old, howler] =
            ["leaper", "howler"].map(|kind| game.of_type(kind, at(12.0, 0.0), WEST));
        let squad = game.squad(None, &[old]);
        game.insert(old, edited(|slow: &mut Modifiers| slow.speed = 0.5));
        game.until(9.0, |game| {
            game.get::<Effects>(old).until.is_some() && game.get::<Attacking>(old).swing().is_some()
        })
        .unwrap();
        let order = game.order(old, Order::attack(game.id(player)));
        game.tick();
        let (id, grunt) = (
            game.id(old),
            game.res::<NpcTypes>().get("grunt").unwrap().components(),
        );
        let npc = if reuses {
            Recycle.apply(game.world_mut().entity_mut(old));
            old
        } else {
            game.despawn(old);
            game.spawn(())
        };
        game.insert(npc, (grunt, placed(at(-9.0, 3.0), EAST)));
        assert!(
            game.id(npc) > id
                && game.contacts(npc).is_empty()
                && game.get::<Awareness>(npc).highest() == 0.0
        );
        game.despawn(howler);
        game.despawn(squad);
        game.run(5.0);
        assert_eq!(game.outcome(order), Some(Outcome::Failed(Failure::Gone)));
        game.hash()
    });
    assert_eq!(fresh, reused);
}
