//! Restores the default when a game removes a component or a resource that the AI requires.

use bevy::ecs::component::ComponentId;
use bevy::prelude::*;

/// A resource, and the function that adds it.
type Restorer = (ComponentId, fn(&mut World));

#[derive(Resource, Default)]
struct Restorers(Vec<Restorer>);

pub(crate) trait RequiredAppExt {
    /// Re-inserts any required component of `C` that is removed from an entity with `C`. `make` may return any `C`.
    fn keep_requirements<C: Component>(&mut self, make: fn() -> C) -> &mut Self;

    /// Adds a public resource, and adds it again at the start of a tick if the game has removed it.
    fn keep_resource<R: Resource + FromWorld>(&mut self) -> &mut Self {
        self.keep_resource_with::<R>(|world| _ = world.init_resource::<R>())
    }

    /// Like `keep_resource`, with a custom `restore` that adds the resource.
    fn keep_resource_with<R: Resource>(&mut self, restore: fn(&mut World)) -> &mut Self;
}

impl RequiredAppExt for App {
    fn keep_requirements<C: Component>(&mut self, make: fn() -> C) -> &mut Self {
        let world = self.world_mut();
        let owner = world.register_component::<C>();
        // Skip `Transform`, because restoring its default would teleport the entity to the origin.
        let transform = world.register_component::<Transform>();
        let required = world.get_required_components::<C>().into_iter();
        let required = required.flat_map(|all| all.iter_ids());
        let required: Vec<ComponentId> = required.filter(|&id| id != transform).collect();
        let refill = move |mut entity: EntityWorldMut| {
            if entity.contains::<C>() {
                // This leaves `C` as it is, and adds the missing required components.
                entity.insert_if_new(make());
            }
        };
        let observer = Observer::new(move |removal: On<Remove>, mut commands: Commands| {
            let remaining = removal.trigger().new_archetype;
            if remaining.is_some_and(|archetype| archetype.contains(owner)) {
                commands.entity(removal.entity).queue_silenced(refill);
            }
        });
        let required = required.into_iter();
        world.spawn(required.fold(observer, Observer::with_component));
        self
    }

    fn keep_resource_with<R: Resource>(&mut self, restore: fn(&mut World)) -> &mut Self {
        let world = self.world_mut();
        let id = world.register_component::<R>();
        (world.get_resource_or_init::<Restorers>().0).push((id, restore));
        restore_resources(world);
        self
    }
}

pub(crate) fn restore_resources(world: &mut World) {
    let all = world.resource::<Restorers>().0.iter().copied();
    for (_, restore) in Vec::from_iter(all.filter(|&(id, _)| !world.contains_resource_by_id(id))) {
        restore(world);
    }
}
