//! The instructions that `raw` operations name, and what they ask of the device.

use super::function::Function;
use crate::reflect::feature_of;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::{self, enums::Capability};
use aclspv_dialects::{keys, raw};
use aclspv_ir::{Attr, Attrs, Op, Place, Value};

impl Function<'_, '_> {
    pub fn verbatim(&mut self, op: Op) -> Result<Option<Value>> {
        let mut attrs = self.source.attrs(op).clone();
        if self.source.kind(op) == raw::REFERENCE {
            let name = attrs.symbol(keys::SYMBOL).filter(|name| {
                self.target.module.item(name).is_some_and(|global| !global.results.is_empty() && global.body.is_empty())
            });
            return name.map(|name| Some(self.reference(name))).ok_or_else(|| self.unconvertible(op));
        }
        let opcode = raw::opcode(self.source, op).ok_or_else(|| self.unconvertible(op))?;
        self.require(&attrs)?;
        for key in [keys::OP, keys::FEATURES, spirv::CAPABILITIES, spirv::EXTENSIONS] {
            attrs.remove(key);
        }
        let is_variable = self.source.kind(op) == raw::VARIABLE;
        let place = if is_variable { self.body.start_of(self.body.entry()) } else { Place::End(self.block) };
        let operands = self.operands(op)?;
        let built = self.body.insert(place, spirv::def(opcode), self.loc, &operands, attrs);
        let result = self.source.results(op).first().map(|_| self.result_type(op)).transpose()?;
        Ok(result.map(|ty| self.body.add_result(built, ty)))
    }

    fn require(&mut self, attrs: &Attrs) -> Result<()> {
        let (needs, names) = (&mut self.target.needs, |key| attrs.list(key).iter().filter_map(Attr::as_str));
        for name in names(spirv::CAPABILITIES) {
            let what = format!("the capability '{name}'");
            needs.not_on_the_web(self.loc, &what)?;
            let capability: Capability = name.parse().map_err(|_| needs.lacks(self.loc, &what))?;
            match feature_of(name) {
                Some(feature) => needs.feature(feature, capability, self.loc)?,
                None => _ = needs.capabilities.insert(capability),
            }
            needs.asked.capabilities.insert(name.into());
        }
        for name in names(spirv::EXTENSIONS) {
            needs.not_on_the_web(self.loc, &format!("the extension '{name}'"))?;
            needs.asked.extensions.insert(name.into());
        }
        needs.asked.features.extend(names(keys::FEATURES).map(Into::into));
        Ok(())
    }
}
