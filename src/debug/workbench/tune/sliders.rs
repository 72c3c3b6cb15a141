//! A slider or a checkbox for every setting, from its reflected range, unit and documentation.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy::reflect::{NamedField, ReflectMut, ReflectRef};
use bevy_egui::egui::{self, Button, CollapsingHeader, Label, Slider, SliderClamping, Ui};

use crate::settings::{Bounds, FieldDocs};

/// The path to a setting, such as `pacing.heat.rate`, that was edited.
pub(crate) type Edit = String;

/// Shows a resource's settings whose path or description contains `filter`, and returns the edits.
pub(crate) fn edit<R>(ui: &mut Ui, world: &mut World, filter: &str) -> Vec<Edit>
where
    R: Resource<Mutability = Mutable> + PartialReflect + Default,
{
    let mut form = Form {
        filter: filter.trim().to_lowercase().replace('_', " "),
        edits: Vec::new(),
    };
    if let Some(mut settings) = world.get_resource_mut::<R>() {
        form.group(ui, "", settings.bypass_change_detection(), &R::default());
        if !form.edits.is_empty() {
            settings.set_changed();
        }
    }
    form.edits
}

struct Form {
    filter: String,
    edits: Vec<Edit>,
}

fn fields(
    group: &dyn PartialReflect,
) -> impl Iterator<Item = (&'static NamedField, &dyn PartialReflect)> {
    let group = group.reflect_ref().as_struct().ok();
    let info = group.and_then(|group| group.get_represented_struct_info());
    let infos = info.into_iter().flat_map(|info| info.iter());
    infos.filter_map(move |info| Some((info, group?.field(info.name())?)))
}

fn description(info: &NamedField) -> String {
    let text = info.get_attribute::<FieldDocs>().map(FieldDocs::plain);
    text.unwrap_or_default().replace(['\n', '`'], "")
}

fn is_group(field: &dyn PartialReflect) -> bool {
    matches!(field.reflect_ref(), ReflectRef::Struct(_))
}

impl Form {
    fn shows(&self, path: &str, info: &NamedField, field: &dyn PartialReflect) -> bool {
        let holds = |text: &str| {
            let words = text.to_lowercase().replace(['_', '.'], " ");
            words.contains(&self.filter)
        };
        match info.get_attribute::<Bounds>() {
            Some(bounds) if bounds.min == bounds.max => false,
            _ if self.filter.is_empty() => true,
            _ if is_group(field) => fields(field)
                .any(|(info, child)| self.shows(&format!("{path}.{}", info.name()), info, child)),
            _ => holds(path) || holds(&description(info)),
        }
    }

    fn group(
        &mut self,
        ui: &mut Ui,
        within: &str,
        group: &mut dyn PartialReflect,
        defaults: &dyn PartialReflect,
    ) {
        let ReflectMut::Struct(group) = group.reflect_mut() else {
            return;
        };
        for (info, default) in fields(defaults) {
            let path = format!("{within}{}", info.name());
            let field = group.field_mut(info.name());
            let Some(field) = field.filter(|_| self.shows(&path, info, default)) else {
                continue;
            };
            let title = info.name().replace('_', " ");
            if is_group(default) {
                let header = CollapsingHeader::new(title).id_salt(&path);
                let header = header.default_open(!self.filter.is_empty());
                let section =
                    header.show(ui, |ui| self.group(ui, &format!("{path}."), field, default));
                section.header_response.on_hover_text(description(info));
            } else if ui
                .horizontal(|ui| row(ui, &title, info, field, default))
                .inner
            {
                self.edits.push(path);
            }
        }
    }
}

/// Draws one setting's row, and returns whether it was edited.
fn row(
    ui: &mut Ui,
    title: &str,
    info: &NamedField,
    field: &mut dyn PartialReflect,
    default: &dyn PartialReflect,
) -> bool {
    const TITLE_WIDTH: f32 = 125.0;
    let bounds = info.get_attribute::<Bounds>();
    let tooltip = |ui: &mut Ui| {
        ui.label(description(info));
        let range =
            bounds.map(|bounds| format!("From {} to {} {}", bounds.min, bounds.max, bounds.unit));
        let range = range.as_deref().unwrap_or("On or off");
        ui.weak(format!("{range}\nDefault: {default:?}"));
    };
    let size = egui::vec2(TITLE_WIDTH, ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, *ui.layout(), |ui| {
        ui.set_min_width(TITLE_WIDTH);
        ui.add(Label::new(title).truncate().show_tooltip_when_elided(false))
            .on_hover_ui(tooltip);
    });
    let is_edited =
        control(ui, bounds, field).is_some_and(|widget| widget.on_hover_ui(tooltip).changed());
    let is_default = field.reflect_partial_eq(default) == Some(true);
    let is_reset = !is_default && ui.add(Button::new("reset").small()).clicked();
    is_edited | (is_reset && field.try_apply(default).is_ok())
}

fn control(
    ui: &mut Ui,
    bounds: Option<&Bounds>,
    field: &mut dyn PartialReflect,
) -> Option<egui::Response> {
    let Some(&Bounds { min, max, unit }) = bounds else {
        return Some(ui.checkbox(field.try_downcast_mut()?, ""));
    };
    let slider = match field.try_downcast_ref::<u32>() {
        Some(_) => Slider::new(field.try_downcast_mut()?, min as u32..=max as u32),
        None => Slider::new(field.try_downcast_mut()?, min..=max),
    };
    let slider = slider
        .logarithmic(max >= 10.0 && max > min * 10.0)
        .smallest_positive(0.05);
    let slider = slider.custom_parser(|text| {
        text.trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
    });
    let slider = slider.suffix(format!(" {unit}").trim_end().to_owned());
    // Otherwise merely showing a slider would round its value.
    Some(ui.add(slider.clamping(SliderClamping::Edits)))
}
