//! The library's way to compile: settings that can be reused, and the module that comes out.

use crate::flags::Flags;
use crate::reflection::Reflection;
use crate::session::Session;
use crate::source::Source;
use crate::{Diagnostic, Result, plugins};
use aclspv_frontend::preprocess::{Files, Memory};
use aclspv_plugin::Plugin;
use std::path::{Path, PathBuf};

/// Compile options, and headers held in memory. One compiler may serve many threads.
#[derive(Clone, Debug)]
pub struct Compiler {
    #[doc(hidden)]
    pub flags: Flags,
    #[doc(hidden)]
    pub files: Memory,
    /// The keys of its linked plug-ins.
    #[doc(hidden)]
    pub plugins: Vec<usize>,
}

/// A SPIR-V module, with the record that a host needs to launch its kernels.
#[derive(Clone, Debug)]
pub struct Module {
    words: Vec<u32>,
    reflection: Reflection,
    warnings: Vec<Diagnostic>,
    dependencies: Vec<PathBuf>,
}

impl Default for Compiler {
    fn default() -> Self {
        Compiler { flags: Flags::default(), files: Memory::default(), plugins: Vec::new() }.read_disk(true)
    }
}

impl Compiler {
    /// A compiler for OpenCL C 1.2 and Vulkan 1.3, at `-O2`.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Adds options as the command line takes them, quoted as in a shell: `"-O1 -I 'my kernels'"`. Later ones win.
    pub fn flags(self, flags: &str) -> Result<Compiler> {
        Ok(Compiler { flags: self.flags.followed_by(&Flags::parse(flags)?), ..self })
    }

    /// Adds options that are already split into words, and so need no quoting.
    pub fn args(self, args: impl IntoIterator<Item: Into<std::ffi::OsString>>) -> Result<Compiler> {
        Ok(Compiler { flags: self.flags.followed_by(&Flags::from_words(args)?), ..self })
    }

    /// Adds a plug-in that this program links, for this compiler alone. It is refused if one of its names is taken.
    /// The flag `--plugin` does the same for a library, and `--pipeline` chooses the passes.
    pub fn plugin(mut self, plugin: Plugin) -> Result<Compiler> {
        self.plugins.push(plugins::key_of(plugin));
        self.options().map(|_| self)
    }

    /// Makes `text` the content of `path`, for `#include` to find before any file on disk.
    pub fn header(mut self, path: impl AsRef<Path>, text: impl Into<Vec<u8>>) -> Compiler {
        self.files.insert(path, text);
        self
    }

    /// Sets whether files that [`header`](Self::header) did not give are looked for on disk. They are by default.
    pub fn read_disk(mut self, allowed: bool) -> Compiler {
        self.files.reads_disk = allowed;
        self
    }

    /// Compiles and validates `source`. Diagnostics call it `name`, and quoted includes are looked for beside that.
    ///
    /// It is OpenCL C in UTF-8, UTF-16 or Latin-1. IR text and SPIR-V are taken too, as on the command line.
    pub fn compile(&self, name: &str, source: impl AsRef<[u8]>) -> Result<Module> {
        self.build(Source::new(name, source.as_ref()))
    }

    /// Compiles and validates a file.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Module> {
        let mut module = self.build(Source::read_from(&self.files, path.as_ref())?)?;
        module.dependencies.insert(0, path.as_ref().into());
        Ok(module)
    }

    fn build(&self, source: Source) -> Result<Module> {
        let mut session = Session::new(self.options()?);
        session.dependencies.extend(self.flags.profile_file());
        Module::build(session, &[source], &self.files)
    }

    #[doc(hidden)]
    pub fn options(&self) -> Result<aclspv_common::Options> {
        let mut options = self.flags.options()?;
        // The current folder comes last, so that `#include <name>` finds a header that was given by that name.
        options.include_dirs.extend((!self.files.is_empty()).then(PathBuf::new));
        options.plugins.keys.extend(&self.plugins);
        plugins::check(&options).map(|()| options)
    }
}

impl Module {
    #[doc(hidden)]
    pub fn build(mut session: Session, sources: &[Source], files: &dyn Files) -> Result<Module> {
        let (words, reflection) = session.link_described(sources, files)?;
        Ok(Module { words, reflection, warnings: session.take_warnings(), dependencies: session.dependencies })
    }

    /// Reads and validates the content of a `.spv` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Module> {
        Module::build(Session::new(Default::default()), &[Source::new("module.spv", bytes)], &Memory::default())
    }

    /// The binary, as `vkCreateShaderModule` takes it.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The binary, as a `.spv` file holds it.
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::emit::bytes(&self.words)
    }

    /// The kernels, and how each argument reaches them.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files that were read, for a build system to watch.
    pub fn dependencies(&self) -> &[PathBuf] {
        &self.dependencies
    }
}
