//! The markers as classes for an editor, and an editor's objects as markers.

use bevy::prelude::*;

use super::{
    faults::LevelFault,
    fields::{Field, FieldKind, FieldValue, read},
    ids::EditorId,
    markers::{AiFacing, Drawn, MARKERS, MarkerType},
    names::{edit_distance, keyword, no_match},
    shape::AiShape,
};
use crate::config::npc_type::NpcTypes;
use crate::sim::Plane;

const FACING: &str = "facing";

/// One marker, as an editor's palette shows it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Class {
    /// The marker's name, such as `AiNpc`.
    pub name: &'static str,
    /// What it is, on one line.
    pub doc: &'static str,
    /// How it is drawn.
    pub drawn: Drawn,
    /// Its fields.
    pub fields: Vec<Field>,
}

impl Class {
    fn of(marker: &MarkerType, plane: Plane) -> Self {
        let mut fields = (marker.fields)();
        if (marker.drawn, plane) == (Drawn::Arrow, Plane::Xy) {
            fields.push(Field {
                name: FACING,
                doc: "The way that it faces.",
                kind: Dir2::kind(),
                default: Dir2::NORTH.text(),
            });
        }
        let MarkerType {
            name, doc, drawn, ..
        } = *marker;
        Self {
            name,
            doc,
            drawn,
            fields,
        }
    }
}

/// Every marker, with these types to choose an NPC's from. In 2D those that face some way have a field for it.
pub fn palette(types: &NpcTypes, plane: Plane) -> Vec<Class> {
    let mut classes = Vec::from_iter(MARKERS.iter().map(|marker| Class::of(marker, plane)));
    let npcs = classes.iter_mut().filter(|class| class.name == "AiNpc");
    for field in npcs
        .flat_map(|class| &mut class.fields)
        .filter(|field| field.name == "kind")
    {
        let options = types.iter().map(|(name, _)| name.to_owned()).collect();
        field.kind = FieldKind::Choice {
            name: "AiNpcType",
            options,
        };
    }
    classes
}

/// An object of an editor's file, as text. Queue it on the object's entity, and that gets the marker of its class.
///
/// An object of one of the game's own classes is left alone. A field that cannot be read keeps its default, and is a
/// [`LevelFault`]. So is a class or a field whose name is nearly one of the crate's.
#[derive(Clone, Debug, Default, Reflect)]
#[non_exhaustive]
pub struct EditorObject {
    /// The name of its class, in any case and with or without underscores.
    pub class: String,
    /// How the editor knows it.
    pub id: EditorId,
    /// The names and values of its fields. Of two with one name, the later counts.
    pub fields: Vec<(String, String)>,
    /// What it was drawn as, if not a point.
    pub shape: Option<AiShape>,
}

impl EditorObject {
    /// An object with no fields and no shape.
    pub fn new(class: impl Into<String>, id: EditorId) -> Self {
        let class = class.into();
        Self {
            class,
            id,
            ..default()
        }
    }

    /// Whether its class is that of the marker with this name.
    pub fn is(&self, marker: &str) -> bool {
        keyword(&self.class) == keyword(marker)
    }

    /// How its class is drawn, or `None` if that is not a marker's.
    pub fn drawn(&self) -> Option<Drawn> {
        Some(MARKERS.iter().find(|marker| self.is(marker.name))?.drawn)
    }

    /// Reads one field, or says why it cannot be.
    pub(super) fn field<T: FieldValue>(&self, name: &str) -> Result<Option<T>, String> {
        let mut faults = Vec::new();
        let value = read(name, &self.fields, &mut faults);
        faults.pop().map_or(Ok(value), Err)
    }

    fn misspelt_fields(&self, marker: &MarkerType) -> Vec<String> {
        let is_given = |name: &str| {
            self.fields
                .iter()
                .any(|(field, _)| keyword(field) == keyword(name))
        };
        let known = Class::of(marker, Plane::Xy).fields;
        let is_known = |name: &str| {
            known
                .iter()
                .any(|field| keyword(field.name) == keyword(name))
        };
        let unknown = self
            .fields
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !is_known(name));
        let fault = |name: &String| {
            let meant = known
                .iter()
                .find(|field| !is_given(field.name) && is_misspelling(name, field.name))?;
            Some(no_match("field", name, [meant.name].into_iter()))
        };
        unknown.filter_map(fault).collect()
    }
}

/// Whether a word is another with one letter added, dropped or changed, or with its letters out of order.
fn is_misspelling(word: &str, of: &str) -> bool {
    let [word, of] = [word, of].map(keyword);
    let sorted = |word: &str| {
        let mut letters = Vec::from_iter(word.chars());
        letters.sort_unstable();
        letters
    };
    let distance = edit_distance(&word, &of);
    distance == 1 || (distance == 2 && sorted(&word) == sorted(&of))
}

impl EntityCommand for EditorObject {
    type Out = ();

    fn apply(self, mut entity: EntityWorldMut) {
        let mut faults = Vec::new();
        if let Some(marker) = MARKERS.iter().find(|marker| self.is(marker.name)) {
            faults.extend(self.misspelt_fields(marker));
            faults.extend((marker.insert)(&mut entity, &self.fields));
            if let Some(facing) = read::<Dir2>(FACING, &self.fields, &mut faults) {
                entity.insert(AiFacing(Dir3::new_unchecked(facing.extend(0.0))));
            }
            match (self.shape, marker.drawn) {
                (Some(shape), _) => _ = entity.insert(shape),
                (None, Drawn::Line | Drawn::Shape) => {
                    faults.push("it is a point, and needs a shape".into())
                }
                (None, _) => {}
            }
        } else if let Some(meant) = MARKERS
            .iter()
            .find(|marker| is_misspelling(&self.class, marker.name))
        {
            faults.push(no_match("class", &self.class, [meant.name].into_iter()));
        } else {
            return;
        }
        entity.insert(self.id);
        let object = entity.id();
        let world = entity.into_world_mut();
        for cause in faults {
            if let Ok(entity) = world.get_entity_mut(object) {
                LevelFault::report(cause).apply(entity);
            }
        }
    }
}
