//! A slider or a checkbox for every setting, from its reflected range and documentation.

use bevy::reflect::{PartialReflect, ReflectMut};
use bevy_egui::egui::{CollapsingHeader, Slider, SliderClamping, Ui};

use crate::sim::Bounds;

/// Shows a group of settings, and says whether one was edited.
pub(super) fn edit(ui: &mut Ui, group: &mut dyn PartialReflect) -> bool {
    let ReflectMut::Struct(fields) = group.reflect_mut() else {
        return false;
    };
    let mut edited = false;
    for info in fields
        .get_represented_struct_info()
        .iter()
        .flat_map(|info| info.iter())
    {
        let Some(field) = fields.field_mut(info.name()) else {
            continue;
        };
        let label = info.name().replace('_', " ");
        let response = match info.get_attribute::<Bounds>() {
            Some(bounds) if bounds.min == bounds.max => continue,
            Some(&Bounds { min, max }) => {
                let slider = if field.try_downcast_ref::<u32>().is_some() {
                    field
                        .try_downcast_mut()
                        .map(|count| Slider::new(count, min as u32..=max as u32))
                } else {
                    field
                        .try_downcast_mut()
                        .map(|real| Slider::new(real, min..=max))
                };
                let Some(slider) = slider else {
                    continue;
                };
                let slider = slider.logarithmic(max > 1.0).smallest_positive(0.05);
                // Otherwise merely showing a slider would round its value.
                ui.add(slider.clamping(SliderClamping::Edits).text(label))
            }
            None => match field.try_downcast_mut::<bool>() {
                Some(switch) => ui.checkbox(switch, label),
                None => {
                    let section = CollapsingHeader::new(label).show(ui, |ui| edit(ui, field));
                    edited |= section.body_returned == Some(true);
                    section.header_response
                }
            },
        };
        let is_header = matches!(field.reflect_mut(), ReflectMut::Struct(_));
        edited |= response.changed() && !is_header;
        response.on_hover_text(info.docs().unwrap_or_default().trim().replace('\n', ""));
    }
    edited
}
