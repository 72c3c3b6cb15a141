//! Saves a designer's edits to the tuning file or a wish, atomically and keeping the file's comments.

use std::{
    collections::BTreeSet,
    error::Error,
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use bevy::asset::{AssetPath, io::AssetSourceId};
use bevy::prelude::*;
use bevy_egui::egui::{Button, Ui};

use crate::config::{files::DesignFiles, tuning::Tuning};
use crate::pacing::Knobs;
use crate::settings::ron::rewrite;

pub(crate) struct Store {
    /// The file given to `WorkbenchPlugin::saving_to`.
    named: Option<PathBuf>,
    assets: PathBuf,
    /// The path of each setting that has been edited since the last save.
    pub edits: BTreeSet<String>,
    outcome: Option<Result<String, String>>,
}

impl Store {
    pub fn new(named: Option<PathBuf>, app: &App) -> Self {
        let plugins = app.get_added_plugins::<AssetPlugin>();
        let assets = PathBuf::from(plugins.first().map_or("assets", |plugin| &plugin.file_path));
        let assets = bevy::asset::io::file::FileAssetReader::get_base_path().join(assets);
        Self {
            named,
            assets,
            edits: default(),
            outcome: None,
        }
    }

    /// The tuning file, if the game has named or loaded one.
    fn known_file(&self, loaded: Option<&AssetPath>) -> Option<PathBuf> {
        let in_assets = loaded.map(|asset| self.assets.join(asset.path()));
        self.named.clone().or(in_assets)
    }

    /// Sets fields of `wish.ron`, beside the tuning file. Returns what to tell the designer.
    pub fn keep_wish(&self, fields: &[(&str, String)], world: &World) -> Result<String, String> {
        let file = match self.known_file(last_tuning(world)) {
            Some(tuning) => tuning.with_file_name("wish.ron"),
            None => self.assets.join("wish.ron"),
        };
        let set = |text: &mut String| {
            let mut all = fields.iter();
            Ok(all.try_for_each(|(path, value)| rewrite::set(text, path, value))?)
        };
        match edit_file(&file, set) {
            Ok(()) => Ok(format!("Kept in {}.", file.display())),
            Err(cause) => Err(not_saved(&file, &*cause)),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, world: &World) {
        let loaded = last_tuning(world);
        let known = self.known_file(loaded);
        let advice = known
            .is_none()
            .then_some(" To load it, insert `DesignFiles::default().tuning(\"tuning.ron\")`.");
        let file = known.unwrap_or_else(|| self.assets.join("tuning.ron"));
        ui.horizontal_wrapped(|ui| {
            let button = ui.add_enabled(!self.edits.is_empty(), Button::new("Save"));
            if button
                .on_hover_text(format!("Writes the edits into {}.", file.display()))
                .clicked()
            {
                let source = loaded.filter(|_| self.named.is_none()).map(|asset| asset.source());
                let saved = match source {
                    Some(AssetSourceId::Name(name)) => Err(format!("the tuning comes from `{name}://`; name its file with `WorkbenchPlugin::saving_to`").into()),
                    _ => save(&file, &self.edits, world),
                };
                self.outcome = Some(match saved {
                    Ok(()) => {
                        self.edits.clear();
                        info!("saved {}", file.display());
                        let name = file.file_name().unwrap_or_default().display();
                        Ok(format!("Saved to {name}.{}", advice.unwrap_or_default()))
                    }
                    Err(cause) => Err(not_saved(&file, &*cause)),
                });
            }
            match (&self.outcome, self.edits.len()) {
                (Some(Err(fault)), _) => ui.colored_label(ui.visuals().error_fg_color, fault),
                (Some(Ok(message)), 0) => ui.weak(message),
                (_, count) => ui.weak(format!("Unsaved edits: {count}")),
            };
        });
    }
}

type Outcome = Result<(), Box<dyn Error>>;

fn last_tuning(world: &World) -> Option<&AssetPath<'static>> {
    world.get_resource::<DesignFiles>()?.last_tuning()
}

fn not_saved(file: &Path, cause: &dyn Error) -> String {
    format!("Not saved, and {} is as it was: {cause}", file.display())
}

/// Writes only the edits, so the rest of the file stays as the designer left it. The new text is checked by
/// parsing it.
fn save(file: &Path, edits: &BTreeSet<String>, world: &World) -> Outcome {
    edit_file(file, |text| {
        Tuning::default().overlaid(text.as_bytes())?;
        for path in edits.iter().rev() {
            let value =
                current_value(path, world).ok_or_else(|| format!("`{path}` has no value"))?;
            rewrite::set(text, path, &format!("{value:?}"))?;
        }
        Tuning::default().overlaid(text.as_bytes())?;
        Ok(())
    })
}

/// Edits the text of a RON file, which need not exist, and replaces the file atomically.
fn edit_file(file: &Path, edit: impl FnOnce(&mut String) -> Outcome) -> Outcome {
    // Resolve symlinks, so that the target is replaced and not the link.
    let file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
    let old = match fs::read(&file) {
        Err(fault) if fault.kind() == ErrorKind::NotFound => Vec::new(),
        old => old?,
    };
    let mut text = rewrite::editable(&old)?;
    edit(&mut text)?;

    let permissions = fs::metadata(&file)
        .map(|metadata| metadata.permissions())
        .ok();
    if permissions.as_ref().is_some_and(|mode| mode.readonly()) {
        return Err("it is read-only".into());
    }
    let folder = file.parent().ok_or("it is not the path of a file")?;
    fs::create_dir_all(folder)?;
    let mut new = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    new.write_all(text.as_bytes())?;
    permissions.map_or(Ok(()), |mode| new.as_file().set_permissions(mode))?;
    new.as_file().sync_all()?;
    new.persist(&file)?;
    Ok(())
}

/// A setting's current value. A file reload or the game may have changed it since the edit.
fn current_value<'w>(path: &str, world: &'w World) -> Option<&'w dyn PartialReflect> {
    match path.strip_prefix("knobs.") {
        Some(knob) => world.get_resource::<Knobs>()?.reflect_path(knob).ok(),
        None => world.get_resource::<Tuning>()?.reflect_path(path).ok(),
    }
}
