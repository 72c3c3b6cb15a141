//! The markers as classes of `bevy_trenchbroom`, which puts them in the game's FGD and spawns them with a map.

use std::any::TypeId;

use bevy::prelude::*;
use bevy::reflect::{GetTypeRegistration, TypeRegistration};
use bevy_ai_director::{
    editor::{
        AiFacing, AiShape, Class, Drawn, EditorId, EditorObject, Field, FieldKind, NameScope,
        palette,
    },
    npc_type::NpcTypes,
    sim::Plane,
};
use bevy_trenchbroom::{
    TrenchBroomServer, anyhow,
    class::{
        ChoicesKey, ErasedQuakeClass, QuakeClassInfo, QuakeClassProperty, QuakeClassPropertyType,
        QuakeClassSpawnView, QuakeClassType, ReflectQuakeClass,
    },
    config::WriteTrenchBroomConfigOnStartPlugin,
};

use crate::brushes::BrushEntities;

/// What a map says of a marker, until its scene is spawned.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub(crate) struct MapObject(EditorObject);

/// `bevy_trenchbroom` keeps each class with a type in the registry, so each marker's is given one of these.
#[derive(Reflect)]
struct ClassSlot<const N: usize>;

macro_rules! slots {
    ($($n:literal)+) => { [$(ClassSlot::<$n>::get_type_registration()),+] };
}

/// The registry wants `'static` text. It is made again only when the names of the NPC types change.
fn leaked(text: String) -> &'static str {
    // An FGD has no way to escape a quote or a line break.
    text.replace('"', "'").replace(char::is_control, " ").leak()
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().flat_map(|letter| {
        letter
            .is_uppercase()
            .then_some('_')
            .into_iter()
            .chain(letter.to_lowercase())
    });
    letters.skip(1).collect()
}

fn property(field: &Field) -> QuakeClassProperty {
    let choices = |options: &[String]| {
        let options = options.iter().map(|option| leaked(option.clone()));
        QuakeClassPropertyType::Choices(
            Vec::from_iter(options.map(|option| (ChoicesKey::String(option), option))).leak(),
        )
    };
    let default = Some(&field.default).filter(|default| !default.is_empty());
    let default = default.map_or(String::new(), |default| {
        format!(" The default is {default}.")
    });
    QuakeClassProperty {
        ty: match &field.kind {
            FieldKind::Text => QuakeClassPropertyType::Value("string"),
            FieldKind::Number => QuakeClassPropertyType::Value("float"),
            FieldKind::Count => QuakeClassPropertyType::Value("integer"),
            FieldKind::Flag => choices(&["false".into(), "true".into()]),
            FieldKind::Choice { options, .. } => choices(options),
        },
        name: field.name,
        title: None,
        description: Some(leaked(format!("{}{default}", field.doc))),
        default_value: None,
    }
}

fn quake_class(class: &Class, type_id: TypeId) -> ErasedQuakeClass {
    // A point's box starts at its origin, so that TrenchBroom stands it on the floor.
    let (ty, size, color) = match class.drawn {
        Drawn::Shape => (QuakeClassType::Solid, None, "0 153 219"),
        _ if class.name == "AiNpc" => (
            QuakeClassType::Point,
            Some("-12 -12 0, 12 12 72"),
            "228 59 68",
        ),
        Drawn::Point => (QuakeClassType::Point, Some("-8 -8 0, 8 8 16"), "181 80 136"),
        _ => (QuakeClassType::Point, Some("-8 -8 0, 8 8 16"), "254 174 52"),
    };
    let mut properties = Vec::from_iter(class.fields.iter().map(property));
    properties.extend((class.drawn == Drawn::Arrow).then_some(QuakeClassProperty {
        ty: QuakeClassPropertyType::Value("float"),
        name: "angle",
        title: None,
        description: Some("The way that it faces, in degrees."),
        default_value: None,
    }));
    let info = QuakeClassInfo {
        ty,
        name: leaked(snake_case(class.name)),
        description: Some(leaked(class.doc.to_owned())),
        base: &[],
        model: None,
        color: Some(color),
        iconsprite: None,
        size,
        decal: false,
        properties: properties.leak(),
    };
    ErasedQuakeClass {
        type_id,
        info,
        spawn_fn: spawn,
    }
}

fn spawn(view: &mut QuakeClassSpawnView) -> anyhow::Result<()> {
    let (class, properties) = (view.class.info.name, &view.src_entity.properties);
    let label = match properties.get("origin") {
        Some(origin) => format!("the {class} at ({origin})"),
        None => format!("the {class} that is entity {}", view.src_entity_idx),
    };
    let label = format!("{label} in {}", view.load_context.path()).replace('\\', "/");
    let mut object = EditorObject::new(class, EditorId::new(label.clone(), label));
    let own_name = if object.is("AiStop") {
        "station"
    } else {
        "name"
    };
    object.fields.extend(
        properties
            .get("targetname")
            .map(|name| (own_name.to_owned(), name.clone())),
    );
    object.fields.extend(
        properties
            .iter()
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    // The game's hooks give walls and doors their colliders.
    if object.is("AiWall") || object.is("AiDoor") {
        (view.tb_config.default_solid_scene_hooks)().apply(view)?;
    }
    view.world.entity_mut(view.entity).insert(MapObject(object));
    Ok(())
}

pub(crate) fn mark_objects(
    objects: Query<(Entity, &MapObject, &ChildOf)>,
    brushes: BrushEntities,
    mut commands: Commands,
) {
    for (entity, MapObject(object), scene) in &objects {
        let mut object = object.clone();
        commands.entity(scene.parent()).insert_if_new(NameScope);
        let mut commands = commands.entity(entity);
        if object.drawn() == Some(Drawn::Shape) {
            let solids = brushes.solids(entity).into_iter();
            let corners = solids.map(|solid| {
                solid
                    .triangles
                    .iter()
                    .flat_map(|face| face.vertices)
                    .collect()
            });
            object.shape = Some(AiShape::Solids(corners.collect()));
        } else {
            commands.insert(AiFacing(Dir3::NEG_Z));
        }
        if object.is("AiArea") {
            commands.insert(Visibility::Hidden);
        }
        commands.remove::<MapObject>().queue(object);
    }
}

fn register(registry: &AppTypeRegistry, types: &NpcTypes) {
    let slots: [TypeRegistration; _] = slots!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    // TrenchBroom draws no lines, so a route there is made of stops.
    let classes = palette(types, Plane::Xz)
        .into_iter()
        .filter(|class| class.drawn != Drawn::Line);
    for (class, mut slot) in classes.zip(slots) {
        let erased_class = Box::leak(Box::new(quake_class(&class, slot.type_id())));
        slot.insert(ReflectQuakeClass {
            erased_class,
            enabled: true,
        });
        registry.write().overwrite_registration(slot);
    }
}

/// Whether `bevy_trenchbroom` writes the game's configuration for the editor.
#[derive(Resource)]
struct WritesConfig(bool);

/// Lists the NPC types in the FGD again when they change, as they do once the game's own file has loaded.
fn follow_types(
    (types, mut listed): (Res<NpcTypes>, Local<Vec<String>>),
    (server, writes): (Res<TrenchBroomServer>, Res<WritesConfig>),
    registry: Res<AppTypeRegistry>,
) {
    if !types.iter().map(|(name, _)| name).eq(listed.iter()) {
        *listed = types.iter().map(|(name, _)| name.to_owned()).collect();
        register(&registry, &types);
        if writes.0 {
            WriteTrenchBroomConfigOnStartPlugin::write(server, registry);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    if !app.world().contains_resource::<TrenchBroomServer>() {
        error!("`DirectorTrenchBroomPlugin` must be added after `TrenchBroomPlugins`");
        return;
    }
    register(app.world().resource(), &default());
    let writes = WritesConfig(app.is_plugin_added::<WriteTrenchBroomConfigOnStartPlugin>());
    app.insert_resource(writes)
        .register_type::<MapObject>()
        .add_systems(
            Update,
            follow_types.run_if(resource_exists_and_changed::<NpcTypes>),
        );
}
