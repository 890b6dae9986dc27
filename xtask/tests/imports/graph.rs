//! Which files of a crate use items that which others define.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::source::{Segments, Source};

/// More re-exports than any real path goes through. An import that names itself would otherwise be followed for ever.
const MOST_HOPS: usize = 12;

struct Module {
    /// Relative to `src`.
    file: PathBuf,
    source: Source,
}

/// By their paths from the crate's root.
#[derive(Default)]
struct Modules(BTreeMap<Segments, Module>);

impl Modules {
    fn read(&mut self, src: &Path, folder: &Path) {
        for entry in std::fs::read_dir(src.join(folder)).unwrap() {
            let file = folder.join(entry.unwrap().file_name());
            if src.join(&file).is_dir() {
                self.read(src, &file);
            } else if file.extension().is_some_and(|extension| extension == "rs") {
                let mut path: Segments = file.with_extension("").iter().map(|it| it.to_string_lossy().into()).collect();
                path.pop_if(|last| last == "mod" || last == "lib");
                let source = Source::read(&std::fs::read_to_string(src.join(&file)).unwrap());
                self.0.insert(path, Module { file, source });
            }
        }
    }

    /// The file that defines the item which a path names in a module. A path to a module names no item.
    fn definition(&self, module: &[String], path: &[String], hops: usize) -> Option<&Path> {
        let (first, rest) = path.split_first()?;
        let here = self.0.get(module)?;
        let child = [module, std::slice::from_ref(first)].concat();
        let import = here.source.imports.get(first).filter(|_| hops < MOST_HOPS);
        // A function may have the name of the module that it is re-exported from.
        let is_child = self.0.contains_key(&child) && (!rest.is_empty() || import.is_none());
        match (first.as_str(), import) {
            ("crate", _) => self.definition(&[], rest, hops),
            ("self", _) => self.definition(module, rest, hops),
            ("super", _) => self.definition(module.split_last()?.1, rest, hops),
            _ if is_child => self.definition(&child, rest, hops),
            (_, Some(import)) if first != "*" => self.definition(module, &[import, rest].concat(), hops + 1),
            _ => Some(&here.file),
        }
    }
}

/// Each file, and those that it uses.
pub struct Graph(BTreeMap<PathBuf, BTreeSet<PathBuf>>);

impl Graph {
    pub fn of(src: &Path) -> Self {
        let mut modules = Modules::default();
        modules.read(src, Path::new(""));
        let edges = modules.0.iter().map(|(path, module)| {
            let used = module.source.mentions.iter().filter_map(|mention| modules.definition(path, mention, 0));
            (module.file.clone(), used.filter(|file| *file != module.file).map(Path::to_owned).collect())
        });
        Self(edges.collect())
    }

    /// The same between the modules of the crate's root.
    pub fn of_top_modules(&self) -> Self {
        let top = |file: &Path| PathBuf::from(file.iter().next().unwrap()).with_extension("");
        let mut edges: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for (file, used) in &self.0 {
            edges.entry(top(file)).or_default().extend(used.iter().map(|it| top(it)).filter(|it| *it != top(file)));
        }
        Self(edges)
    }

    pub fn edges(&self) -> &BTreeMap<PathBuf, BTreeSet<PathBuf>> {
        &self.0
    }

    /// The files of one circle under a folder, with the first repeated at the end.
    pub fn circle_in(&self, folder: &Path) -> Option<Vec<String>> {
        let mut cleared = BTreeSet::new();
        self.0.keys().find_map(|file| self.follow(file, folder, &mut Vec::new(), &mut cleared))
    }

    fn follow<'a>(
        &'a self,
        file: &'a Path,
        folder: &Path,
        trail: &mut Vec<&'a Path>,
        cleared: &mut BTreeSet<&'a Path>,
    ) -> Option<Vec<String>> {
        if !file.starts_with(folder) || cleared.contains(file) {
            return None;
        }
        if let Some(start) = trail.iter().position(|earlier| *earlier == file) {
            return Some(trail[start..].iter().chain([&file]).map(|file| file.display().to_string()).collect());
        }
        trail.push(file);
        let circle = self.0[file].iter().find_map(|next| self.follow(next, folder, trail, cleared));
        trail.pop();
        cleared.insert(file);
        circle
    }
}
