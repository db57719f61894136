//! The files that the editor has open, and the others that a search looks through.
//! Invariant: a file is known by its real path, so links and other spellings lead to the same document.

use super::document::Document;
use super::index::Index;
use super::lines::Lines;
use super::protocol::TextDocument;
use super::uri::path_of;
use crate::Result;
use crate::flags::Flags;
use crate::project::{Choice, Plan, Recipe};
use crate::source::Source;
use aclspv_frontend::preprocess::{Disk, Files, decode};
use indexmap::IndexSet;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

const SOURCE_EXTENSIONS: [&str; 5] = ["cl", "clh", "ocl", "c", "h"];
/// A search stops looking for sources after this many files and folders, since the root may be a home folder.
const MAX_ENTRIES_SEARCHED: usize = 20_000;

/// Texts in memory, over the disk.
#[derive(Clone, Default)]
pub struct Overlay(pub BTreeMap<PathBuf, String>);

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&self.identity(path)).map_or_else(|| Disk.read(path), |text| Ok(text.clone().into()))
    }

    /// A file that has not been saved yet has the identity that it will have.
    fn identity(&self, path: &Path) -> PathBuf {
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| Disk.identity(path))
    }
}

impl Overlay {
    /// A file's text as the compiler reads it. It is empty if the file cannot be read.
    pub fn text(&self, path: &Path) -> String {
        decode(&self.read(path).unwrap_or_default()).unwrap_or_default().into()
    }
}

pub struct Workspace {
    /// The flags of `aclspv lsp`, which come after those of any recipe.
    pub flags: Flags,
    /// The folders that the editor has open.
    pub roots: Vec<PathBuf>,
    pub documents: BTreeMap<PathBuf, Document>,
    /// The texts of the documents.
    pub files: Overlay,
}

impl Workspace {
    pub fn document(&self, uri: &str) -> Option<&Document> {
        self.documents.get(&self.files.identity(&path_of(uri)))
    }

    pub fn set_text(&mut self, TextDocument { uri, version, .. }: TextDocument, text: &str) {
        let path = path_of(&uri);
        let file = self.files.identity(&path);
        let document = self.documents.entry(file.clone()).or_insert_with(|| Document::new(path, &file));
        document.lines = Lines::new(decode(text.as_bytes()).unwrap_or(text.into()).into());
        (document.uri, document.version) = (uri, version.or(document.version));
        self.files.0.insert(file, document.lines.text.clone());
    }

    pub fn close(&mut self, uri: &str) {
        let file = self.files.identity(&path_of(uri));
        self.documents.remove(&file);
        self.files.0.remove(&file);
    }

    /// How the file at `path` is analysed.
    pub fn plan(&self, path: &Path, files: &Overlay) -> Result<(Source, Plan)> {
        let source = Source::read_from(files, path)?;
        let recipe = Recipe::above(path.parent().unwrap_or(path), files)?;
        let plan = Plan::new(&source, &self.flags, recipe.as_ref(), Choice::default())?;
        Ok((source, plan))
    }

    pub fn index(&self, path: &Path, files: &Overlay) -> Result<Index> {
        let (source, plan) = self.plan(path, files)?;
        Index::new(&source, &plan, files)
    }

    /// The source files that are open, that the recipe of `document` lists, or that are below its root.
    pub fn sources_near(&self, document: &Document) -> IndexSet<PathBuf> {
        let folder = document.path.parent().unwrap_or(&document.path);
        let recipe = Recipe::above(folder, &self.files).ok().flatten();
        let listed = recipe.iter().flat_map(Recipe::files);
        let open_root = self.roots.iter().find(|root| folder.starts_with(root));
        let root = recipe.as_ref().map(|recipe| &recipe.root).or(open_root).map_or(folder, PathBuf::as_path);
        let open = self.documents.values().filter(|open| !open.is_recipe()).map(|open| open.path.clone());
        open.chain(listed).chain(sources_below(root)).map(|path| self.files.identity(&path)).collect()
    }
}

fn is_source(path: &Path) -> bool {
    SOURCE_EXTENSIONS.iter().any(|&known| path.extension() == Some(known.as_ref())) && path.is_file()
}

/// The source files below a folder, the nearest first. Hidden files and links to folders are left out.
fn sources_below(root: &Path) -> Vec<PathBuf> {
    let (mut folders, mut found, mut budget) = (VecDeque::from([root.to_owned()]), Vec::new(), MAX_ENTRIES_SEARCHED);
    while let Some(folder) = folders.pop_front() {
        let mut entries = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().take(budget));
        budget -= entries.len();
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(path);
            } else if is_source(&path) {
                found.push(path);
            }
        }
    }
    found
}
