//! Completion. After `.` or `->` the checker says which members fit. Elsewhere the names in scope are offered.

use super::document::Query;
use super::index::Item;
use super::unfinished::Unfinished;
use aclspv_common::Sources;
use aclspv_frontend::Unit;
use aclspv_frontend::index::{CURSOR, Entity, EntityKind};
use aclspv_frontend::preprocess::predefined_names;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The protocol's kinds of completion.
const FUNCTION: u32 = 3;
const FIELD: u32 = 5;
const VARIABLE: u32 = 6;
const TYPE: u32 = 7;
const KEYWORD: u32 = 14;
const CONSTANT: u32 = 21;

const SCALARS: &str = "char uchar short ushort int uint long ulong half float double";
const OTHER_TYPES: &str = "bool void size_t ptrdiff_t intptr_t uintptr_t sampler_t event_t atomic_int atomic_uint \
    image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t";
const KEYWORDS: &str = "break case const constant continue default do else enum extern false for global goto if inline \
    kernel local private read_only read_write restrict return signed sizeof static struct switch true typedef union \
    unsigned volatile while write_only __attribute__ __constant __global __kernel __local __private";

fn offer(entity: &Entity) -> Value {
    let kind = match entity.kind {
        EntityKind::Function => FUNCTION,
        EntityKind::Member => FIELD,
        EntityKind::Variable | EntityKind::Label => VARIABLE,
        EntityKind::Typedef | EntityKind::Record | EntityKind::Enum => TYPE,
        EntityKind::Enumerator | EntityKind::Macro => CONSTANT,
    };
    json!({"label": entity.name, "kind": kind, "detail": entity.description.lines().next()})
}

impl Query<'_> {
    pub fn completion(&self) -> Option<Value> {
        let before = format!("{}{CURSOR}", &self.document.lines.text[..self.place.offset]);
        let code = Unfinished::read(&before).filter(|_| !self.name.starts_with(|first: char| first.is_numeric()))?;
        if !code.wants_member() {
            // The editor asks after each `>`, though most are comparisons.
            let is_unasked = self.params.context.as_ref().is_some_and(|context| context.trigger_character.is_some());
            return (!is_unasked).then(|| self.names_in_scope());
        }
        // First the file is cut off at the cursor, and its brackets are closed. Inside a macro's body or its arguments
        // that finds nothing, and then the real rest of the file is tried.
        let rest = &self.document.lines.text[self.place.offset + self.name.len()..];
        let members = [&code.ending(), rest].into_iter().find_map(|end| self.members(&format!("{before}{end}")))?;
        let in_order = members.iter().map(offer).enumerate().map(|(rank, mut offer)| {
            offer["sortText"] = format!("{rank:05}").into();
            offer
        });
        Some(in_order.collect())
    }

    /// What could stand in the place of [`CURSOR`] in this version of the document.
    fn members(&self, text: &str) -> Option<Vec<Entity>> {
        let files = &self.workspace.files;
        let (source, plan) = self.workspace.plan(&self.document.path, files).ok()?;
        plan.flags_of_sides().into_iter().find_map(|flags| {
            let unit = Unit { name: &source.name, bytes: text.as_bytes() };
            aclspv_frontend::index(&mut Sources::default(), unit, &flags.options().ok()?, files).members_at_cursor
        })
    }

    fn names_in_scope(&self) -> Value {
        let functions = aclspv_frontend::builtin_names().map(|name| (name.to_string(), FUNCTION));
        let macros = predefined_names(&self.document.options).map(|name| (name.into(), CONSTANT));
        let with_widths = |scalar| ["", "2", "3", "4", "8", "16"].map(|width| format!("{scalar}{width}"));
        let types = SCALARS.split(' ').flat_map(with_widths).chain(OTHER_TYPES.split(' ').map(Into::into));
        let keywords = KEYWORDS.split(' ').map(|name| (name.into(), KEYWORD));
        let typed = &self.name[..self.cursor - self.place.offset];
        let given = functions.chain(macros).chain(types.map(|name| (name, TYPE))).chain(keywords);
        let given = given.filter(|(name, _)| name.starts_with(typed));
        let mut offers =
            BTreeMap::from_iter(given.map(|(name, kind)| (name.clone(), json!({"label": name, "kind": kind}))));
        let own = self.visible_items().into_iter().map(|item| &item.entity).filter(|it| it.name.starts_with(typed));
        offers.extend(own.map(|entity| (entity.name.clone(), offer(entity))));
        offers.into_values().collect()
    }

    /// The names in scope at the cursor. One that hides another comes after it.
    fn visible_items(&self) -> Vec<&Item> {
        let current = &self.document.index.items;
        // After some faults the checker does not run at all. Then the old scopes are out of date too.
        let was_checked = current.iter().any(|item| item.entity.kind != EntityKind::Macro);
        let is_visible = |item: &&Item| item.scope.as_ref().is_none_or(|scope| scope.contains(&self.place));
        let old = self.document.remembered.values().filter(|item| !was_checked || item.scope.is_none());
        let mut items = Vec::from_iter(old.chain(current.iter().rev().filter(is_visible)));
        items.retain(|item| !matches!(item.entity.kind, EntityKind::Member | EntityKind::Label));
        items.sort_by_key(|item| item.scope.as_ref().map(|scope| scope.start().offset));
        items
    }
}
