//! Settings: structs of tunable values, each with a default and an allowed range, and their validation.

pub(crate) mod asset;
mod edits;
pub(crate) mod file;
pub(crate) mod ron;

use std::collections::BTreeSet;

use bevy::ecs::{component::Mutable, entity_disabling::Disabled};
use bevy::prelude::*;

use bevy::reflect::ReflectMut;
pub(crate) use edits::Edits;

pub(crate) use file::{LARGEST_FILE, decode};
pub(crate) use ron::{
    by_name,
    commented::commented,
    overlay::{Overlay, OverlayWithExtra},
    patch::{NamedFields, apply_diff, inherit, parse_untyped},
    read_ron,
};

/// Declares a struct of public settings. A line is `name: type = default, [min, max, "unit"];`. Omit the unit
/// for a plain number, and the range for a bool or a nested group. The range becomes a reflection attribute,
/// which the checks, the file reader and the workbench's sliders all read. The struct is `Copy`
/// unless its name is followed by `: Clone`.
macro_rules! settings {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $crate::settings::settings! {
            $(#[$meta])*
            #[derive(Copy)]
            pub struct $name: Clone { $($fields)* }
        }
    };
    (
        $(#[$meta:meta])*
        pub struct $name:ident: Clone {
            $(
                $(#[doc = $doc:tt])*
                $(#[serde($serde:ident)])?
                $field:ident: $type:ident = $default:expr $(, [$min:expr, $max:expr $(, $unit:literal)?])?;
            )*
        }
    ) => {
        #[derive(bevy::reflect::Reflect, serde::Serialize, serde::Deserialize)]
        #[derive(Clone, Debug, PartialEq)]
        $(#[$meta])*
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $(
                $(#[doc = $doc])*
                $(#[serde($serde)])?
                #[reflect(@$crate::settings::FieldDocs(concat!($($doc, "\n"),*)))]
                $(#[reflect(@$crate::settings::Bounds { min: $min as f32, max: $max as f32, unit: concat!("" $(, $unit)?) })])?
                pub $field: $type,
            )*
        }

        impl $crate::settings::InRange for $name {
            fn is_in_range(&self) -> bool {
                true $($(&& ($min as f32..=$max as f32).contains(&(self.$field as f32)))?)*
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}
pub(crate) use settings;

/// A fast range check without reflection, for components, which may be very numerous.
pub(crate) trait InRange {
    /// Whether its own numbers are in range. It does not look into a nested group.
    fn is_in_range(&self) -> bool;
}

/// The documentation of a setting.
#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct FieldDocs(pub &'static str);

impl FieldDocs {
    /// The documentation with rustdoc links reduced to plain names.
    pub fn plain(&self) -> String {
        let mut parts = self.0.trim().split("`](");
        let first = parts.next().unwrap_or_default().to_owned();
        let unlinked = parts.fold(first, |text, part| {
            text + "`" + part.split_once(')').map_or(part, |(_, rest)| rest)
        });
        unlinked.replace("[`", "`").replace("`]", "`")
    }
}

/// The allowed range of a setting, and its unit if it has one.
#[derive(Reflect, Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub min: f32,
    pub max: f32,
    pub unit: &'static str,
}

impl Bounds {
    /// Clamps a number to the range. It is an error if that changed the number.
    pub fn enforce(&self, field: &str, number: &mut dyn PartialReflect) -> Result<(), OutOfRange> {
        let fit = |value: f32| value.max(self.min).min(self.max);
        let value = if let Some(real) = number.try_downcast_mut::<f32>() {
            std::mem::replace(real, fit(*real))
        } else if let Some(count) = number.try_downcast_mut::<u32>() {
            std::mem::replace(count, fit(*count as f32) as u32) as f32
        } else {
            return Ok(());
        };
        if fit(value) == value {
            return Ok(());
        }
        Err(OutOfRange {
            field: field.to_owned(),
            value,
            min: self.min,
            max: self.max,
        })
    }
}

/// A setting outside its allowed range.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[error("`{field}` is {value}, but must be from {min} to {max}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// The path to the setting, such as `pacing.heat.rate`.
    pub field: String,
    /// What it was set to.
    pub value: f32,
    /// The least it may be.
    pub min: f32,
    /// The most it may be.
    pub max: f32,
}

impl OutOfRange {
    pub(crate) fn within(mut self, parent: impl std::fmt::Display) -> Self {
        self.field = format!("{parent}.{}", self.field);
        self
    }
}

/// Clamps every setting to its range, and reports the first that was out of range.
fn clamp(value: &mut dyn PartialReflect) -> Result<(), OutOfRange> {
    let mut result = Ok(());
    match value.reflect_mut() {
        ReflectMut::Struct(fields) => {
            let group = fields.get_represented_struct_info();
            for info in group.iter().flat_map(|group| group.iter()) {
                let Some(field) = fields.field_mut(info.name()) else {
                    continue;
                };
                result = result.and(match info.get_attribute::<Bounds>() {
                    Some(bounds) => bounds.enforce(info.name(), field),
                    None => clamp(field).map_err(|fault| fault.within(info.name())),
                });
            }
        }
        ReflectMut::TupleStruct(fields) => {
            if let Some(inner) = fields.field_mut(0) {
                result = clamp(inner);
            }
        }
        ReflectMut::List(items) => {
            for index in 0..items.len() {
                if let Some(item) = items.get_mut(index) {
                    result = result.and(clamp(item).map_err(|fault| fault.within(index)));
                }
            }
        }
        ReflectMut::Enum(variant) => {
            for index in 0..variant.field_len() {
                if let Some(field) = variant.field_at_mut(index) {
                    result = result.and(clamp(field));
                }
            }
        }
        _ => {}
    }
    result
}

/// Reports the first setting that is outside its range.
pub(crate) fn check<T: PartialReflect + Clone>(settings: &T) -> Result<(), OutOfRange> {
    clamp(&mut settings.clone())
}

type Edited<'w, 's, C> = Query<'w, 's, (Entity, &'static mut C), (Changed<C>, Allow<Disabled>)>;

/// Clamps the settings of new and edited components, and logs each bad field once.
pub(crate) fn clamp_changed<C>(
    mut components: ParamSet<(Edits<C>, Edited<C>)>,
    mut logged: Local<BTreeSet<String>>,
) where
    C: Component<Mutability = Mutable> + PartialReflect + TypePath + InRange,
{
    if !components.p0().any() {
        return;
    }
    components
        .p1()
        .iter_mut()
        .for_each(|(entity, mut component)| {
            if !component.is_in_range()
                && let Err(fault) = clamp(component.bypass_change_detection())
                && logged.insert(fault.field.clone())
            {
                let name = C::short_type_path();
                error!("{name} of {entity}: {fault}; the nearest allowed value is used");
            }
        });
}

/// The last valid values of one section of the tuning. Systems read these, and not `Tuning`.
#[derive(Resource, Default, Deref)]
pub(crate) struct Live<T: Send + Sync + 'static>(pub T);
