//! The markers that a designer places. Each is a component of plain fields, and a class in every editor's palette.

use bevy::prelude::*;

use super::fields::{Field, FieldValue, Given, read};
use crate::space::{Blocks, DoorState, PlaceKind, Tags};

/// How an object is drawn in an editor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawn {
    /// As a point.
    Point,
    /// As a point that faces some way.
    Arrow,
    /// As a line through several points.
    Line,
    /// As a shape with a size.
    Shape,
}

/// What the palette and the reading of objects need to know of a marker.
pub(super) struct MarkerType {
    pub name: &'static str,
    pub doc: &'static str,
    pub drawn: Drawn,
    pub fields: fn() -> Vec<Field>,
    /// Inserts the marker with the given fields, and lists their faults.
    pub insert: fn(&mut EntityWorldMut, &Given) -> Vec<String>,
}

macro_rules! markers {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident: $drawn:ident { $($(#[doc = $field_doc:literal])+ $field:ident: $type:ty = $default:expr;)+ }
    )+) => {
        $(
            $(#[doc = $doc])+
            #[derive(Component, Reflect, Clone, Debug, PartialEq)]
            #[reflect(Component, Default)]
            #[type_path = "bevy_ai_director::editor"]
            #[require(Transform)]
            #[non_exhaustive]
            pub struct $name {
                $($(#[doc = $field_doc])+ pub $field: $type,)+
            }

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: $default,)+ }
                }
            }
        )+

        pub(super) const MARKERS: &[MarkerType] = &[$(MarkerType {
            name: stringify!($name),
            doc: concat!($($doc),+).trim_ascii(),
            drawn: Drawn::$drawn,
            fields: || vec![$(Field {
                name: stringify!($field),
                doc: concat!($($field_doc),+).trim_ascii(),
                kind: <$type>::kind(),
                default: $name::default().$field.text(),
            }),+],
            insert: |entity, given| {
                let mut faults = Vec::new();
                entity.insert($name {
                    $($field: read(stringify!($field), given, &mut faults).unwrap_or($name::default().$field),)+
                });
                faults
            },
        }),+];
    };
}

markers! {
    /// An NPC, with its feet here.
    AiNpc: Arrow {
        /// The name of its NPC type.
        kind: String = "guard".into();
        /// The name of its squad, if it has one.
        squad: String = default();
        /// The name of its post or its route, if it has one.
        station: String = default();
        /// Whether its post is where it was placed.
        sentry: bool = false;
        /// Words for the game, with commas between them.
        tags: String = default();
    }
    /// A post, or one stop of a route. The stops with one station's name make a loop.
    AiStop: Arrow {
        /// The name of the post or the route.
        station: String = default();
        /// Its place in the route.
        order: u32 = 0;
        /// Seconds to wait here, facing the way that the stop does. At 0 the pause is the usual one.
        wait: f32 = 0.0;
        /// Degrees to look over while waiting.
        scan: f32 = 0.0;
        /// Whether the route is walked back the way it came, and is not a loop. One stop says it for all.
        back_and_forth: bool = false;
    }
    /// A route that is drawn as a line.
    AiRoute: Line {
        /// The name that NPCs give as their station.
        name: String = default();
        /// Whether it is walked back the way it came, and is not a loop.
        back_and_forth: bool = false;
    }
    /// A squad and its Commander.
    AiSquad: Point {
        /// The name that NPCs give as their squad.
        name: String = default();
        /// The name of its base, if it has one.
        base: String = default();
        /// The radius of its turf around this point, in metres. At 0 the turf is round where its members were placed.
        radius: f32 = 0.0;
        /// How many of its members patrol freely, and take precautions after an incident.
        free_patrols: u32 = 0;
        /// Seconds between its radio checks. At 0 there are none.
        radio_check: f32 = 0.0;
    }
    /// A base and its Director.
    AiBase: Point {
        /// The name that squads and zones give as their base.
        name: String = default();
        /// The name of another base that it shares reports with.
        link: String = default();
    }
    /// A round part of a base, which its Director keeps garrisoned.
    AiZone: Point {
        /// The name of its base.
        base: String = default();
        /// In metres.
        radius: f32 = 10.0;
        /// How much it matters.
        worth: f32 = 1.0;
        /// The fewest units that should be in it.
        garrison: u32 = 1;
        /// The most units that should be in it.
        capacity: u32 = 8;
        /// Words for the game, with commas between them.
        tags: String = default();
    }
    /// Where a wave may appear.
    AiSpawnPoint: Arrow {
        /// Words that a spawn plan can ask for, with commas between them.
        tags: String = default();
    }
    /// A spot that means something to the squad whose turf it is in.
    AiPlace: Arrow {
        /// What it is for.
        kind: PlaceKind = PlaceKind::Post;
        /// Words for the game, with commas between them.
        tags: String = default();
    }
    /// Something that one NPC at a time uses, standing here and facing this way.
    AiObject: Arrow {
        /// What it is for: guard, alarm, gun, hide, sit, or a word that a behaviour uses.
        activity: String = "sit".into();
        /// Words for the game, with commas between them.
        tags: String = default();
    }
    /// A light that NPCs see by.
    AiLamp: Arrow {
        /// How far it reaches, in metres.
        range: f32 = 8.0;
        /// The width of its beam, in degrees.
        cone: f32 = 360.0;
    }
    /// A door that fills this shape.
    AiDoor: Shape {
        /// How it starts.
        state: DoorState = DoorState::Closed;
        /// What it stops while it is not open.
        blocks: Blocks = Blocks::MovementAndSight;
        /// Words for the game, with commas between them.
        tags: String = default();
    }
    /// Ground of this shape that has a cost, such as water or a road.
    AiArea: Shape {
        /// What kind of ground it is.
        name: String = default();
    }
    /// A wall of this shape.
    AiWall: Shape {
        /// What it stops.
        blocks: Blocks = Blocks::MovementAndSight;
    }
}

/// The way that a marker faces, in its own space. Without it an NPC faces as its figure does, and the rest face -Z
/// in 3D and +Y in 2D.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::editor"]
pub struct AiFacing(pub Dir3);

impl AiNpc {
    /// An NPC of the type with this name.
    pub fn new(kind: impl Into<String>) -> Self {
        let kind = kind.into();
        Self { kind, ..default() }
    }

    /// Names its squad.
    pub fn in_squad(self, squad: impl Into<String>) -> Self {
        let squad = squad.into();
        Self { squad, ..self }
    }

    /// Names its post or its route.
    pub fn on_station(self, station: impl Into<String>) -> Self {
        let station = station.into();
        Self { station, ..self }
    }
}

impl AiStop {
    /// A stop of the station with this name.
    pub fn new(station: impl Into<String>, order: u32) -> Self {
        let station = station.into();
        Self {
            station,
            order,
            ..default()
        }
    }
}

impl AiSquad {
    /// A squad with this name. A `Commander` beside it is kept, so a game can give it a policy.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, ..default() }
    }

    /// Names its base.
    pub fn in_base(self, base: impl Into<String>) -> Self {
        let base = base.into();
        Self { base, ..self }
    }
}

impl AiBase {
    /// A base with this name. A `Director` beside it is kept, so a game can give it a policy.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, ..default() }
    }
}

impl AiArea {
    /// Ground of this kind.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

impl AiWall {
    /// A wall that stops these.
    pub fn blocking(blocks: Blocks) -> Self {
        Self { blocks }
    }
}

/// The words of a `tags` field, and some more.
pub(super) fn tags(listed: &str, more: Option<&Tags>) -> Tags {
    let words = listed
        .split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty());
    Tags::new(words.chain(more.into_iter().flat_map(Tags::iter)))
}

/// A `name` field, or else the name that the object has in its editor.
pub(super) fn name_or<'a>(field: &'a str, own: Option<&'a Name>) -> &'a str {
    match field.trim() {
        "" => own.map_or("", Name::as_str),
        name => name,
    }
}

/// [`name_or`], which takes Blender's `hall.002` for copy 2 of `hall`.
pub(super) fn name_or_original<'a>(field: &'a str, own: Option<&'a Name>) -> (&'a str, u32) {
    let name = name_or(field, own);
    let copy = name
        .rsplit_once('.')
        .filter(|(_, number)| field.trim().is_empty() && number.len() == 3);
    copy.and_then(|(original, number)| Some((original, number.parse().ok()?)))
        .unwrap_or((name, 0))
}
