//! Reads a crate's modules, and resolves each path in them to the module that defines it.

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    fs,
    iter::Peekable,
    path::Path,
};

use proc_macro2::{Delimiter, TokenStream, TokenTree, token_stream::IntoIter};
use quote::ToTokens;
use syn::Item;

/// The segments of a path, such as `["space", "nav"]`.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// How many of its children are files.
    pub files: usize,
    /// What its `use` items bring in, by the last segment.
    uses: BTreeMap<String, Segments>,
    /// Every path in it, and every lone name.
    paths: BTreeSet<Segments>,
}

#[derive(Default)]
pub struct Tree {
    pub modules: BTreeMap<Segments, Module>,
}

/// Collects the paths that go on from `prefix`, with `{}` lists expanded. Tokens are read, and not syntax, so
/// that the bodies of macros count too.
fn collect_path(mut prefix: Segments, tokens: &mut Peekable<IntoIter>, paths: &mut Vec<Segments>) {
    let is_colon =
        |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':');
    loop {
        match tokens.next() {
            Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Brace => {
                return collect_paths(&prefix, list.stream(), paths);
            }
            Some(TokenTree::Ident(name)) if name == "self" && !prefix.is_empty() => {}
            Some(token) => prefix.push(token.to_string()),
            None => break,
        }
        if tokens.next_if(is_colon).is_none() || tokens.next_if(is_colon).is_none() {
            break;
        }
    }
    paths.push(prefix);
}

fn collect_paths(prefix: &Segments, tokens: TokenStream, paths: &mut Vec<Segments>) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.peek() {
        match token {
            TokenTree::Ident(name) if name == "as" && !prefix.is_empty() => _ = tokens.nth(1),
            TokenTree::Ident(_) => collect_path(prefix.clone(), &mut tokens, paths),
            TokenTree::Group(group) => {
                collect_paths(prefix, group.stream(), paths);
                tokens.next();
            }
            _ => _ = tokens.next(),
        }
    }
}

impl Tree {
    pub fn read(folder: &Path) -> Result<Self, Box<dyn Error>> {
        let mut tree = Self::default();
        let root = syn::parse_file(&fs::read_to_string(folder.join("lib.rs"))?)?;
        tree.add(Vec::new(), root.items, folder)?;
        Ok(tree)
    }

    fn add(
        &mut self,
        path: Segments,
        items: Vec<Item>,
        folder: &Path,
    ) -> Result<(), Box<dyn Error>> {
        let mut module = Module::default();
        for item in items {
            let tokens = item.to_token_stream();
            let is_test = tokens.to_string().starts_with("# [cfg (test)]");
            if let Item::Mod(child) = item {
                let name = child.ident.to_string();
                module.files += usize::from(child.content.is_none());
                let file = folder.join(format!("{name}.rs"));
                let items = match child.content {
                    _ if is_test => continue,
                    Some((_, items)) => items,
                    None => syn::parse_file(&fs::read_to_string(file)?)?.items,
                };
                let child = [&path[..], std::slice::from_ref(&name)].concat();
                self.add(child, items, &folder.join(name))?;
            } else if !is_test {
                let mut paths = Vec::new();
                collect_paths(&Vec::new(), tokens, &mut paths);
                if matches!(item, Item::Use(_)) {
                    let uses = paths.iter().filter(|path| path.len() > 1);
                    let name = |path: &Segments| match &*path[path.len() - 1] {
                        "*" => path.join("::"),
                        name => name.to_owned(),
                    };
                    (module.uses).extend(uses.map(|path| (name(path), path.clone())));
                }
                module.paths.extend(paths);
            }
        }
        self.modules.insert(path, module);
        Ok(())
    }

    /// The module that defines what a path names, if that is in this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            let import = self.modules.get(&at)?.uses.get(segment);
            match &**segment {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.modules.contains_key(&child) => at = child,
                // `use a::a;` brings in an item of an outside crate of the same name.
                _ if let Some(import) = import.filter(|import| import[0] != *segment) => {
                    return self.resolve(&at, &[import, &path[index + 1..]].concat());
                }
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    /// Each module with each that it names something of.
    pub fn imports(&self) -> BTreeSet<(Segments, Segments)> {
        let mut imports = BTreeSet::new();
        for (from, module) in &self.modules {
            let globs = module
                .uses
                .values()
                .filter_map(|path| match path.split_last()? {
                    (last, rest) if last == "*" => Some(rest),
                    _ => None,
                });
            let globs = Vec::from_iter(globs);
            for path in &module.paths {
                // A lone name is either imported, which counts, or comes through a glob.
                let direct = (path.len() > 1 && path[path.len() - 1] != "*").then(|| path.clone());
                let is_imported = module.uses.contains_key(&path[0]);
                let through_globs = globs.iter().filter_map(|glob| {
                    let has = self
                        .modules
                        .get(&self.resolve(from, glob)?)?
                        .uses
                        .contains_key(&path[0]);
                    (has && !is_imported).then(|| [glob, &path[..]].concat())
                });
                let targets = direct.into_iter().chain(through_globs);
                let targets = targets.filter_map(|path| self.resolve(from, &path));
                imports.extend(targets.map(|to| (from.clone(), to)));
            }
        }
        imports
    }
}
