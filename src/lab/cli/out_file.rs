//! The file that a search writes its result to. Nothing that is there already is lost.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::lab::LabError;

pub(super) struct OutFile(pub PathBuf);

impl OutFile {
    /// Checks now that it can be written, so that no long search is lost for want of a folder.
    pub fn new(path: &Path) -> Result<Self, LabError> {
        let is_new = !path.exists();
        let opened = fs::File::options().append(true).create(true).open(path);
        opened.map_err(LabError::io(path))?;
        if is_new {
            fs::remove_file(path).map_err(LabError::io(path))?;
        }
        Ok(Self(path.to_owned()))
    }

    /// Whether it is something like `/dev/null`, which has no folder to keep other files in.
    pub fn is_device(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    pub fn has_contents(&self) -> bool {
        fs::metadata(&self.0).is_ok_and(|file| file.is_file() && file.len() > 0)
    }

    /// A file beside it, with a word before its extensions: `tuned.nearest.ron` for `tuned.ron`.
    pub fn sibling(&self, word: &str) -> Self {
        let name = self.0.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
        match self.is_device() {
            true => Self(self.0.clone()),
            false => Self(self.0.with_file_name(format!("{stem}.{word}{extensions}"))),
        }
    }

    /// Writes it, after copying any other contents to a numbered backup. Returns a line that says so.
    pub fn write(&self, text: &str) -> Result<String, LabError> {
        let (path, mut kept) = (&self.0, String::new());
        if self.has_contents() && fs::read(path).map_err(LabError::io(path))? != text.as_bytes() {
            let mut names =
                (1_u64..).map(|number| path.with_added_extension(format!("{number}.bak")));
            let backup = names.find(|name| !name.exists()).unwrap_or_default();
            fs::copy(path, &backup).map_err(LabError::io(&backup))?;
            kept = format!(" What was there is in {}.", backup.display());
        }
        fs::write(path, text).map_err(LabError::io(path))?;
        Ok(format!("Wrote {}.{kept}\n", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_that_is_replaced_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let out = OutFile::new(&folder.path().join("a.policy.ron")).unwrap();
        for text in ["one", "two", "two", "three"] {
            out.write(text).unwrap();
        }
        out.sibling("unproven").write("four").unwrap();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let names = [
            "a.policy.ron.1.bak",
            "a.policy.ron.2.bak",
            "a.policy.ron",
            "a.unproven.policy.ron",
        ];
        assert_eq!(names.map(read), ["one", "two", "three", "four"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    }
}
