//! Stands in for the tuning file in a browser, where a designer's edits leave as a download.

use std::{collections::BTreeSet, path::PathBuf};

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use web_sys::{HtmlElement, js_sys::encode_uri_component, wasm_bindgen::JsCast};

use crate::config::tuning::Tuning;
use crate::pacing::Knobs;

pub(crate) struct Store {
    /// The name that the browser gives the file.
    name: String,
    /// The path of each setting that has been edited since the last download.
    pub edits: BTreeSet<String>,
    fault: Option<String>,
}

impl Store {
    pub fn new(named: Option<PathBuf>, _: &App) -> Self {
        let name = named.as_ref().and_then(|path| path.file_name()?.to_str());
        Self {
            name: name.unwrap_or("tuning.ron").to_owned(),
            edits: default(),
            fault: None,
        }
    }

    /// Downloads a wish with these fields. Returns what to tell the designer.
    pub fn keep_wish(&self, fields: &[(&str, String)], _: &World) -> Result<String, String> {
        let lines = fields
            .iter()
            .map(|(name, value)| format!("    {name}: {value},\n"));
        let text = format!("(\n    version: 1,\n{})\n", String::from_iter(lines));
        click_link("wish.ron", &text).ok_or("Not downloaded: the page has no document")?;
        Ok("Downloaded wish.ron.".to_owned())
    }

    pub fn show(&mut self, ui: &mut Ui, world: &World) {
        ui.horizontal_wrapped(|ui| {
            let hint = format!("Every knob and setting, as {}.", self.name);
            if ui.button("Download").on_hover_text(hint).clicked() {
                self.fault = self.download(world).err();
            }
            match &self.fault {
                Some(fault) => ui.colored_label(ui.visuals().error_fg_color, fault),
                None => ui.weak(format!("Edits not downloaded: {}", self.edits.len())),
            };
        });
    }

    /// The file has every setting and not only the edits, because it may replace the game's own.
    fn download(&mut self, world: &World) -> Result<(), String> {
        let (Some(tuning), Some(&knobs)) = (
            world.get_resource::<Tuning>(),
            world.get_resource::<Knobs>(),
        ) else {
            return Err("Not downloaded: there is no tuning".to_owned());
        };
        let text = tuning.to_ron(knobs);
        Tuning::default()
            .overlaid(text.as_bytes())
            .map_err(|fault| format!("Not downloaded: {fault}"))?;
        click_link(&self.name, &text).ok_or("Not downloaded: the page has no document")?;
        self.edits.clear();
        Ok(())
    }
}

fn click_link(name: &str, text: &str) -> Option<()> {
    let link = web_sys::window()?.document()?.create_element("a").ok()?;
    let address = format!(
        "data:application/octet-stream,{}",
        encode_uri_component(text)
    );
    link.set_attribute("href", &address).ok()?;
    link.set_attribute("download", name).ok()?;
    link.dyn_ref::<HtmlElement>()?.click();
    Some(())
}
