//! The crate's components through Bevy's own world serialization.

use std::any::TypeId;

use bevy::{
    asset::{AssetPath, LoadFromPath},
    reflect::{TypeInfo, serde::TypedReflectSerializer},
    world_serialization::{DynamicWorldBuilder, WorldFilter, serde::WorldDeserializer},
};
use bevy_ai_director::{
    sandbox::{BotKind, Headless, InScenario, Start},
    save::Snapshot,
    sim::StableIds,
    space::{Door, LevelMesh, LinkKind, NavLink},
};
use serde::de::DeserializeSeed;

use crate::harness::*;

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(&mut self, _: TypeId, path: AssetPath<'static>) -> UntypedHandle {
        panic!("{path} was asked for")
    }
}

#[test]
fn every_reflected_component_comes_back_as_it_was() {
    for scenario in ["arena", "roster"] {
        let mut old = Headless::new(
            Start::new(shipped(scenario), 1).played_by(BotKind::Average),
            default(),
        );
        old.run_for(40.0);
        let old = old.world_mut();
        old.spawn((InScenario, Door::new(2.0), LevelMesh::cuboid(Vec3::ONE)));
        old.spawn((InScenario, NavLink::new(LinkKind::Ladder, Vec3::X)));
        old.flush();
        let entities: Vec<_> = old
            .query_filtered::<Entity, With<InScenario>>()
            .iter(old)
            .collect();
        let registry = old.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        let builder = DynamicWorldBuilder::from_world(old, &registry);
        let resources = registry
            .iter_with_data::<ReflectResource>()
            .filter(|resource| {
                resource
                    .0
                    .type_info()
                    .type_path()
                    .starts_with("bevy_ai_director")
            })
            .fold(WorldFilter::deny_all(), |filter, resource| {
                filter.allow_by_id(resource.0.type_id())
            });
        let text = builder
            .with_resource_filter(resources)
            .extract_resources()
            .extract_entities(entities.iter().copied())
            .build()
            .serialize(&registry)
            .unwrap();

        let mut new = Game::new();
        (0..9).for_each(|_| _ = new.spawn(()));
        let reader = WorldDeserializer {
            type_registry: &registry,
            load_from_path: &mut NoAssets,
        };
        let read = reader
            .deserialize(&mut ron::Deserializer::from_str(&text).unwrap())
            .unwrap();
        read.write_to_world_with(new.world_mut(), &mut default(), &registry)
            .unwrap();
        new.world_mut().flush();

        assert_eq!(new.res::<Intensity>(), old.resource::<Intensity>());
        assert_eq!(
            new.res::<Spawner>().spent(),
            old.resource::<Spawner>().spent()
        );
        let mut compared = 0;
        for (id, was) in old.resource::<StableIds>().iter() {
            let is = new.res::<StableIds>().entity(id).unwrap();
            let squad = |world: &World, npc| {
                world
                    .get::<StableId>(world.get::<MemberOf>(npc)?.0)
                    .copied()
            };
            assert_eq!(squad(old, was), squad(new.world(), is));
            for (kind, component) in registry.iter_with_data::<ReflectComponent>() {
                let name = kind.type_info().type_path();
                // Relationships hold entities, which differ.
                let is_link = name.contains("membership")
                    || name.contains("::zone::Zone") && !name.ends_with("Zone");
                if let Some(before) = component
                    .reflect(old.entity(was))
                    .filter(|_| name.starts_with("bevy_ai_director") && !is_link)
                {
                    let after = component.reflect(new.world().entity(is)).unwrap();
                    let [before, after] = [before, after].map(|value| {
                        ron::to_string(&TypedReflectSerializer::new(
                            value.as_partial_reflect(),
                            &registry,
                        ))
                        .unwrap()
                    });
                    assert_eq!(before, after, "{name} of {id}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 200, "{compared}");
        assert!(
            Snapshot::take(old)
                .unwrap()
                .restore(new.world_mut())
                .unwrap()
                .is_whole()
        );
        let mut npcs = new.world_mut().query_filtered::<&Transform, With<Brain>>();
        let before = Vec::from_iter(npcs.iter(new.world()).copied());
        new.run(3.0);
        let mut both = npcs.iter(new.world()).zip(before);
        assert!(
            both.any(|(now, then)| now.translation.distance(then.translation) > 1.0),
            "nobody plays on in {scenario}"
        );
    }
}

#[test]
fn every_type_that_reflection_cannot_look_into_has_serde_registered() {
    let registry = Game::new().res::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let missing = registry.iter().filter(|kind| {
        matches!(kind.type_info(), TypeInfo::Opaque(_))
            && kind.type_info().type_path().contains("bevy_ai_director")
            && !(kind.contains::<ReflectSerialize>() && kind.contains::<ReflectDeserialize>())
    });
    assert_eq!(
        Vec::from_iter(missing.map(|kind| kind.type_info().type_path())),
        [""; 0]
    );
}

#[test]
fn what_a_scene_file_of_a_release_names_is_still_registered_under_that_path() {
    let registry = Game::new().res::<AppTypeRegistry>().clone();
    let paths = include_str!("../saves/type_paths.txt").lines();
    let missing = paths.filter(|path| registry.read().get_with_type_path(path).is_none());
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}

#[test]
fn a_cloned_npc_has_an_id_of_its_own_and_no_order() {
    let mut game = Game::new();
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.order(npc, Order::hold());
    game.run(0.1);
    let clone = game.world_mut().entity_mut(npc).clone_and_spawn();
    game.run(0.1);
    assert_ne!(game.id(clone), game.id(npc));
    assert!(game.doing(npc).is_some() && game.doing(clone).is_none());
}
