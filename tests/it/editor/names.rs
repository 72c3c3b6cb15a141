//! Matching the names in markers, and reporting those that match nothing.

use super::*;

#[test]
fn names_are_matched_in_any_order_of_loading_and_ids_do_not_depend_on_it() {
    let load = |order: [usize; 5], pause: f32| {
        let (mut game, mut all) = (game(), [Entity::PLACEHOLDER; 5]);
        for index in order {
            let (class, fields, [x, y]) = PARTS[index];
            all[index] = place(&mut game, class, fields, at(x, y));
            game.run(pause);
        }
        game.run(3.0);
        let [npc, squad, base, ..] = all;
        assert_eq!(
            (game.get::<MemberOf>(npc).0, game.get::<SquadOf>(squad).0),
            (squad, base)
        );
        let stops = &game.get::<Station>(npc).stops;
        assert_eq!(
            Vec::from_iter(stops.iter().map(|stop| stop.position)),
            [at(0.0, 4.0), at(9.0, 0.0)]
        );
        assert_eq!(
            (stops[0].pause.wait, stops[0].pause.facing),
            (Some(3.0), Some(Dir3::NEG_X))
        );
        assert_eq!(
            (game.get::<NpcTypeName>(npc).name(), faults(&game)),
            ("fox", vec![])
        );
        (
            [npc, squad, base].map(|entity| game.id(entity)),
            game.hash(),
        )
    };
    assert_eq!(load([0, 1, 2, 3, 4], 0.0), load([4, 3, 2, 1, 0], 0.0));
    assert_eq!(load([0, 3, 1, 4, 2], 0.25).0, load([2, 4, 1, 3, 0], 0.25).0);
}

#[test]
fn case_spacing_and_an_editors_spelling_of_a_class_do_not_count() {
    let mut game = game();
    let squad = place(&mut game, "ai_squad", &[("Name", "North Gate")], Vec3::ZERO);
    let npc = place(
        &mut game,
        "AINPC",
        &[
            ("kind", " Guard"),
            ("squad", "north_gate "),
            ("sentry", "1"),
            ("tags", "a, b,"),
        ],
        Vec3::ZERO,
    );
    game.run(3.0);
    assert_eq!(
        (game.get::<MemberOf>(npc).0, faults(&game)),
        (squad, vec![])
    );
    assert_eq!(
        (game.get::<Station>(npc).stops.len(), game.get::<Tags>(npc)),
        (1, &Tags::new(["a", "b"]))
    );
}

#[test]
fn each_mistake_is_one_fault_that_gives_the_object_and_the_nearest_name() {
    for (class, fields, fault) in [
        (
            "AiNpc",
            &[("kind", "gaurd")][..],
            r#"no NPC type is named "gaurd"; the nearest is "guard""#,
        ),
        (
            "AiNpc",
            &[("squad", "gates")],
            r#"no squad is named "gates"; the nearest is "gate""#,
        ),
        (
            "AiNpc",
            &[("station", "hall")],
            r#"no post or route is named "hall"; the nearest is "wall""#,
        ),
        (
            "AiNpc",
            &[("sqaud", "gate")],
            r#"no field is named "sqaud"; the nearest is "squad""#,
        ),
        (
            "AiNPCs",
            &[],
            r#"no class is named "AiNPCs"; the nearest is "AiNpc""#,
        ),
        (
            "AiZone",
            &[("base", "frot")],
            r#"no base is named "frot"; the nearest is "fort""#,
        ),
        ("AiZone", &[], "it names no base"),
        (
            "AiSquad",
            &[("radius", "1,5")],
            r#"in `radius`, "1,5" is not a number from 0 to 1000000, such as 1.5"#,
        ),
        (
            "AiPlace",
            &[("kind", "covr")],
            r#"in `kind`, no choice is named "covr"; the nearest is "cover""#,
        ),
        (
            "AiBase",
            &[("name", "keep"), ("link", "keep")],
            "its `link` is itself",
        ),
        ("AiDoor", &[], "it is a point, and needs a shape"),
    ] {
        let mut game = game();
        PARTS
            .iter()
            .for_each(|&(class, fields, [x, y])| _ = place(&mut game, class, fields, at(x, y)));
        place(&mut game, class, fields, at(5.0, 5.0));
        game.run(2.5);
        game.spawn(AiSquad::new("another"));
        game.run(2.5);
        assert_eq!(faults(&game), [format!("{class}: {fault}")]);
    }
}

#[test]
fn a_name_that_two_have_and_a_route_with_no_order_are_faults() {
    let mut game = game();
    for x in [1.0, 2.0, 3.0] {
        game.spawn((AiStop::new("wall", 0), Transform::from_xyz(x, x * x, 0.0)));
        game.spawn(AiSquad::new("gate"));
    }
    game.spawn((
        AiNpc::default().in_squad("gate").on_station("wall"),
        Name::new("Bob"),
    ));
    game.run(2.5);
    assert_eq!(
        faults(&game),
        [
            r#""Bob": more than one squad is named "gate""#,
            r#""Bob": two stops of its route "wall" have the order 0"#
        ]
    );
}

#[test]
fn a_type_that_comes_late_is_still_used_and_what_the_game_sets_stays() {
    let mut game = game();
    let [_, other] = ["gate", "yard"].map(|name| game.spawn(AiSquad::new(name)));
    let npc = game.spawn((AiNpc::new("ogre").in_squad("gate"), Vitals::full(7.0)));
    game.run(1.0);
    game.res_mut::<NpcTypes>()
        .insert("ogre", default())
        .unwrap();
    game.run(2.0);
    game.insert(npc, MemberOf(other));
    game.spawn(AiSquad::new("late"));
    game.run(0.1);
    assert_eq!(
        (
            game.get::<MemberOf>(npc).0,
            game.get::<Vitals>(npc).health,
            faults(&game)
        ),
        (other, 7.0, vec![])
    );
    assert_eq!(game.get::<NpcTypeName>(npc).name(), "ogre");
}

#[test]
fn stops_that_were_copied_in_blender_are_one_route() {
    let mut game = game();
    for (name, x) in [("hall.002", 3.0), ("hall", 1.0), ("hall.001", 2.0)] {
        game.spawn((
            AiStop::default(),
            Name::new(name),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
    let npc = game.spawn(AiNpc::default().on_station("hall"));
    game.tick();
    assert!(
        game.get::<Station>(npc)
            .stops
            .iter()
            .map(|stop| stop.position.x)
            .eq([1.0, 2.0, 3.0])
    );
}
