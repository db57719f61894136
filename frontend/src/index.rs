//! What an editor needs to know of one unit: the things that it declares, and each place that names one.

use aclspv_common::{Diagnostic, Loc};

/// An editor writes this name after a `.` or `->`, to learn [which members](Index::members_at_cursor) could stand there.
pub const CURSOR: &str = "__aclspv_cursor";

#[derive(Debug)]
pub struct Index {
    pub entities: Vec<Entity>,
    /// In the order in which they were checked. A place may be listed twice.
    pub uses: Vec<Use>,
    /// Absent unless the checker came to the [`CURSOR`].
    pub members_at_cursor: Option<Vec<Entity>>,
    /// The macros that the unit leaves defined, and where.
    pub macros: Vec<(String, Loc)>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One place where a name is written.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub loc: Loc,
    /// An index into [`Index::entities`].
    pub entity: usize,
    pub is_declaration: bool,
}

/// Something that has a name.
#[derive(Clone, Debug)]
pub struct Entity {
    pub name: String,
    pub kind: EntityKind,
    /// Its definition, or a declaration if the unit has none. Unknown for what is built in.
    pub definition: Loc,
    /// False for a function with no body, and for an `extern` variable.
    pub is_defined: bool,
    /// Whether the other files of a module can name it.
    pub is_external: bool,
    /// Its declaration in C, with its layout in comments.
    pub description: String,
    /// Where its scope ends, unless that is the whole file.
    pub scope_end: Option<Loc>,
    /// The closing brace of a function.
    pub body_end: Option<Loc>,
    /// The struct or union of a member.
    pub container: Option<String>,
    /// The function of a parameter, and its index there.
    pub parameter_of: Option<(String, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    Variable,
    Function,
    Typedef,
    /// The tag of a struct or union.
    Record,
    Member,
    /// The tag of an enum.
    Enum,
    Enumerator,
    Label,
    Macro,
}

impl Entity {
    /// One that is defined, and visible in the rest of its file alone.
    pub fn new(name: &str, kind: EntityKind, definition: Loc, description: String) -> Entity {
        Entity {
            name: name.into(),
            kind,
            definition,
            is_defined: true,
            is_external: false,
            description,
            scope_end: None,
            body_end: None,
            container: None,
            parameter_of: None,
        }
    }
}
