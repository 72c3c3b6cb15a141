//! Checks that imports run one way between the modules of each folder, and that no folder has too many.
//!
//! A module stands for itself and everything below it. A parent and its own children may use each other.
//! A name counts against the file that defines it, whichever re-export it came through. Tests are left out.

mod tree;

use std::{collections::BTreeMap, error::Error, path::Path, process::ExitCode};

use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};

use tree::Tree;

/// The most modules in a folder below the crate's root.
const MAX_MODULES: usize = 12;

fn faults(tree: &Tree) -> Vec<String> {
    let mut faults = Vec::new();
    for (path, module) in &tree.modules {
        if !path.is_empty() && module.files > MAX_MODULES {
            faults.push(format!("{} has {} modules", path.join("/"), module.files));
        }
    }
    let imports = tree.imports();
    let mut folders = BTreeMap::<_, DiGraphMap<&str, String>>::new();
    for (from, to) in &imports {
        if let Some(depth) = from.iter().zip(to).position(|(from, to)| from != to) {
            let example = format!("{} uses {}", from.join("/"), to.join("/"));
            let siblings = folders.entry(&from[..depth]).or_default();
            siblings.add_edge(&from[depth], &to[depth], example);
        }
    }
    for siblings in folders.values() {
        for circle in kosaraju_scc(siblings) {
            let edges = siblings.all_edges();
            let within = edges.filter(|(from, to, _)| circle.contains(from) && circle.contains(to));
            let examples = Vec::from_iter(within.map(|(.., example)| example.as_str()));
            if !examples.is_empty() {
                faults.push(format!("an import circle: {}", examples.join("; ")));
            }
        }
    }
    faults
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("name the `src` folder")?;
    let tree = Tree::read(Path::new(&folder))?;
    let faults = faults(&tree);
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    println!("{} modules, {} faults", tree.modules.len(), faults.len());
    Ok(ExitCode::from(u8::from(!faults.is_empty())))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The faults of a crate whose module `a` has these two children, and re-exports a type of each.
    fn faults_of(b: &str, c: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("a")).unwrap();
        let root = "mod a; pub mod prelude { pub use crate::a::{B, C}; }";
        let parent = "mod b; mod c; pub use {b::B, c::C}; struct A;";
        for (file, text) in [("lib", root), ("a", parent), ("a/b", b), ("a/c", c)] {
            fs::write(folder.path().join(format!("{file}.rs")), text).unwrap();
        }
        faults(&Tree::read(folder.path()).unwrap())
    }

    #[test]
    fn a_circle_is_found_however_it_is_spelt() {
        for spelling in [
            "use super::b::B;",
            "use super::{A, B as Other};",
            "use crate::prelude::*; fn f(_: B) {}",
            "fn f() { crate::a::B::new(); }",
            "macro_rules! m { () => { use $crate::a::{b::{self}}; } }",
        ] {
            let faults = faults_of("use super::C;", spelling);
            let circle = "an import circle: a/b uses a/c; a/c uses a/b";
            assert_eq!(faults, [circle], "{spelling}");
        }
    }

    #[test]
    fn a_parent_a_test_and_an_unused_part_of_a_glob_make_no_circle() {
        let c = "use super::A; use crate::prelude::*; #[cfg(test)] mod tests { use crate::a::B; }";
        assert_eq!(faults_of("use super::C;", c), [""; 0]);
    }

    #[test]
    fn a_folder_may_have_twelve_modules() {
        for (count, expected) in [(12, 0), (13, 1)] {
            let mut tree = Tree::default();
            tree.modules.entry(vec!["a".into()]).or_default().files = count;
            assert_eq!(faults(&tree).len(), expected);
        }
    }
}
