//! The Tune panel: knobs, tuning, pins, waves and the tension curve.

mod curve;
pub(crate) mod sliders;
#[cfg_attr(target_family = "wasm", path = "tune/download.rs")]
pub(crate) mod store;

use bevy::prelude::*;
use bevy_egui::egui::{
    CollapsingHeader, ComboBox, DragValue, Slider, SliderClamping, TextEdit, Ui,
};

use super::words;
use crate::config::{npc_type::NpcTypes, tuning::Tuning};
use crate::pacing::{Heat, Knobs, Pacing, Phase, Pins, Rhythm};
use crate::spawning::{Composition, Shape, Spawner, Wave};
use store::Store;

pub(crate) struct Tune {
    store: Store,
    filter: String,
    kind: String,
    wave: Wave,
    drawing: curve::Drawing,
}

impl Tune {
    pub fn new(store: Store) -> Self {
        let wave = Wave {
            overrides_lull: true,
            ..default()
        };
        Self {
            store,
            filter: default(),
            kind: "grunt".to_owned(),
            wave,
            drawing: default(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, world: &mut World) {
        self.store.show(ui, world);
        let section = |title: &str| CollapsingHeader::new(title).default_open(true);
        section("Knobs").show(ui, |ui| {
            let edits = sliders::edit::<Knobs>(ui, world, "").into_iter();
            let paths = edits.map(|path| format!("knobs.{path}"));
            self.store.edits.extend(paths);
        });
        section("Take a hand").show(ui, |ui| {
            pins(ui, world);
            ui.horizontal(|ui| self.wave(ui, world));
        });
        CollapsingHeader::new("Draw the curve")
            .show(ui, |ui| self.drawing.show(ui, world, &self.store));
        section("Tuning").show(ui, |ui| {
            ui.add(TextEdit::singleline(&mut self.filter).hint_text("Find a setting"));
            let form = ui.push_id(&self.filter, |ui| {
                sliders::edit::<Tuning>(ui, world, &self.filter)
            });
            self.store.edits.extend(form.inner);
            if let Some(Err(fault)) = world.get_resource::<Tuning>().map(Tuning::check) {
                let color = ui.visuals().error_fg_color;
                ui.colored_label(color, format!("Not in force: {fault}"));
            }
        });
    }

    fn wave(&mut self, ui: &mut Ui, world: &mut World) {
        let button = ui
            .button("Force a wave")
            .on_hover_text("It comes even in a lull, but fairly and under the cap.");
        ComboBox::from_id_salt("kind")
            .width(70.0)
            .selected_text(&self.kind)
            .show_ui(ui, |ui| {
                let types = world.get_resource::<NpcTypes>();
                for (name, _) in types.into_iter().flat_map(NpcTypes::iter) {
                    ui.selectable_value(&mut self.kind, name.to_owned(), name);
                }
            });
        ComboBox::from_id_salt("shape")
            .width(70.0)
            .selected_text(words(&self.wave.shape))
            .show_ui(ui, |ui| {
                use Shape::{Column, OneSide, Pincer, Points, Ring};
                for shape in [Ring, Pincer, Column, OneSide, Points] {
                    ui.selectable_value(&mut self.wave.shape, shape.clone(), words(shape));
                }
            });
        let budget = DragValue::new(&mut self.wave.budget).range(1.0..=10_000.0);
        ui.add(budget.prefix("budget "));
        if button.clicked() {
            self.wave.mix = Composition::of(&self.kind);
            world.resource_mut::<Spawner>().send(self.wave.clone());
        }
    }
}

fn pins(ui: &mut Ui, world: &mut World) {
    if world.get_resource::<Pacing>() != Some(&Pacing::On) {
        ui.weak("Pacing is off, so there is nothing to pin.");
        return;
    }
    let mut pins = *world.resource::<Pins>();
    ui.horizontal(|ui| {
        let mut is_pinned = pins.heat.is_some();
        let mut heat = pins.heat.unwrap_or(*world.resource::<Heat>()).get();
        ui.checkbox(&mut is_pinned, "Pin heat");
        let slider = Slider::new(&mut heat, 1.0..=10.0).clamping(SliderClamping::Edits);
        is_pinned |= ui.add(slider).changed();
        pins.heat = is_pinned.then_some(Heat::new(heat));
    });
    ui.horizontal(|ui| {
        let mut is_pinned = pins.phase.is_some();
        let mut phase = pins.phase.unwrap_or(world.resource::<Rhythm>().phase());
        ui.checkbox(&mut is_pinned, "Pin phase");
        for choice in [Phase::BuildUp, Phase::Peak, Phase::Fade, Phase::Relax] {
            let button = ui.selectable_value(&mut phase, choice, words(choice));
            is_pinned |= button.clicked();
        }
        pins.phase = is_pinned.then_some(phase);
    });
    world.resource_mut::<Pins>().set_if_neq(pins);
}
