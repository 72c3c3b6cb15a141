//! A shakedown's life beyond its enemies: lamps, ruled areas, smart objects, civilians, disguises and companions.

use bevy::prelude::*;

use super::level::Level;
use crate::actor::{CompanionOf, Crime, Disguise, HidingIn};
use crate::brain::SmartObject;
use crate::perception::Daylight;
use crate::prelude::*;
use crate::sim::{Clock, RandomStream};
use crate::space::{Area, AreaRules, Lamp, LampState, Layout, Place, PlaceKind};

const RULES: &[u8] = br#"(areas: {
    "bush": (opacity: 0.5), "gravel": (loudness: 2), "cellar": (darkness: 0.9),
    "staff": (allows: ["cook"]), "vault": (allows: [], attack_on_sight: true),
})"#;

const ACTIVITIES: [&str; 6] = ["sit", "guard", "alarm", "gun", "hide", "hide"];

/// The mean seconds between two acts of meddling.
const MEDDLE_EVERY: f32 = 4.0;

/// The entities with a component, in the order of their ids.
fn all<C: Component>(world: &mut World) -> Vec<Entity> {
    let mut query = world.query_filtered::<(Entity, &StableId), With<C>>();
    query
        .iter(world)
        .sort::<&StableId>()
        .map(|(entity, _)| entity)
        .collect()
}

pub(crate) fn spawn(world: &mut World, level: &Level, random: &mut RandomStream) {
    let (layout, types) = (
        world.resource::<Layout>().clone(),
        world.resource::<NpcTypes>().clone(),
    );
    let spot = |random: &mut RandomStream| {
        let at = layout.slide(
            level.random_spot(random),
            layout.axes.vector(random.direction() * 1.5),
            0.4,
        );
        Transform::from_translation(at).with_rotation(layout.axes.turn(Vec2::X, random.direction()))
    };
    let up_to = |most: f32, random: &mut RandomStream| 0..random.between(0.0, most) as u32;
    if random.chance(0.6) {
        world.insert_resource(Daylight::Dark);
    }
    for _ in up_to(14.0, random) {
        let cone = if random.chance(0.3) { 70.0 } else { 360.0 };
        let mut at = spot(random);
        at.translation = layout
            .axes
            .position(layout.axes.point(at.translation).raised(2.0));
        world.spawn((Lamp::new(random.between(4.0, 14.0)).with_cone(cone), at));
    }
    let rules = AreaRules::default().overlaid(RULES).unwrap_or_default();
    for (name, _) in rules.iter() {
        for _ in up_to(2.5, random) {
            let area = Area::rectangle(name, random.between(3.0, 18.0), random.between(3.0, 18.0));
            world.spawn((area, spot(random)));
        }
    }
    world.insert_resource(rules);
    for _ in up_to(16.0, random) {
        let activity = random.pick(&ACTIVITIES).copied().unwrap_or_default();
        world.spawn((SmartObject::new(activity), spot(random)));
    }
    for _ in up_to(3.0, random) {
        world.spawn((Place::new(PlaceKind::Exit), spot(random)));
    }
    for (kind, most) in [("civilian", 14.0), ("animal", 4.0)] {
        for kind in up_to(most, random).filter_map(|_| types.get(kind)) {
            world.spawn((kind.components(), spot(random)));
        }
    }
    for squad in all::<Commander>(world) {
        let turf = Turf::default().with_free_patrols(up_to(5.0, random).end);
        world
            .entity_mut(squad)
            .insert(turf.with_radio_check(up_to(3.0, random).end as f32 * 10.0));
    }
    for npc in all::<MemberOf>(world) {
        if let Some(mut senses) = world.get_mut::<Senses>(npc).filter(|_| random.chance(0.3)) {
            (senses.torch, senses.sees_through) = (9.0, random.between(-3.0, 3.0).max(0.0));
        }
    }
    for player in all::<Protagonist>(world) {
        if let Some(&role) = random
            .pick(&["cook", "visitor"])
            .filter(|_| random.chance(0.6))
        {
            world.entity_mut(player).insert(Disguise::new(role));
        }
        if let Some(kind) = types.get("companion").filter(|_| random.chance(0.4)) {
            world
                .spawn((kind.components(), spot(random)))
                .insert(CompanionOf(player));
        }
    }
}

/// Now and then puts out a lamp, breaks or removes an object, commits a crime, changes a disguise, or hides.
pub(crate) fn meddle(world: &mut World, random: &mut RandomStream) {
    if !random.chance(world.resource::<Clock>().dt() / MEDDLE_EVERY) {
        return;
    }
    let picks = [
        all::<Lamp>(world),
        all::<SmartObject>(world),
        all::<Protagonist>(world),
    ];
    match (
        random.between(0.0, 7.0) as u8,
        picks.map(|all| random.pick(&all).copied()),
    ) {
        (act @ (0 | 1), [Some(lamp), ..]) => {
            if let Some(mut lamp) = world.get_mut::<Lamp>(lamp) {
                lamp.state = [LampState::Doused, LampState::Broken][usize::from(act)];
            }
        }
        (2, [_, Some(object), _]) => {
            if let Some(mut object) = world.get_mut::<SmartObject>(object) {
                object.is_working = false;
            }
        }
        (3, [_, Some(object), _]) => _ = world.despawn(object),
        (4, [.., Some(player)]) => _ = world.write_message(Crime::by(player)),
        (5, [.., Some(player)]) => {
            _ = world
                .entity_mut(player)
                .remove::<HidingIn>()
                .insert(Disguise::new("porter"))
        }
        (6, [.., Some(player)]) => {
            let at = world.get::<Transform>(player).copied().unwrap_or_default();
            let locker = world.spawn((SmartObject::new(SmartObject::HIDE), at)).id();
            world.entity_mut(player).insert(HidingIn(locker));
        }
        _ => {}
    }
}
