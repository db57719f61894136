//! The variables for a stage's inputs and outputs.

use super::function::Function;
use super::invocation::with_stated_sign;
use super::variables::array_of;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{BuiltIn, Capability, ExecutionModel, Op as Opcode, StorageClass};
use aclspv_dialects::{gpu, keys};
use aclspv_ir::{Attrs, Op, Type, Value, Values};

fn built_in(attrs: &Attrs) -> Option<BuiltIn> {
    BuiltIn::from_u32(attrs.int(keys::BUILTIN)? as u32)
}

/// The capability of a built-in variable that is an array of distances. The source has a vector for it.
fn distances(attrs: &Attrs) -> Option<Capability> {
    match built_in(attrs)? {
        BuiltIn::ClipDistance => Some(Capability::ClipDistance),
        BuiltIn::CullDistance => Some(Capability::CullDistance),
        _ => None,
    }
}

impl Function<'_, '_> {
    pub fn stage_input(&mut self, op: Op) -> Result<Value> {
        let (ty, attrs) = (self.result_type(op)?, self.source.attrs(op));
        let (variable, held) = self.stage_variable(attrs, StorageClass::Input, ty)?;
        let value = self.emit(Opcode::Load, &[variable], held);
        if distances(attrs).is_none() {
            return Ok(self.retype(value, ty));
        }
        let lanes: Values = (0..ty.lanes()).map(|lane| self.extract(value, lane, ty.scalar())).collect();
        Ok(if ty.is_vector() { self.emit(Opcode::CompositeConstruct, &lanes, ty) } else { lanes[0] })
    }

    pub fn stage_output(&mut self, op: Op) -> Result<()> {
        let value = self.value(gpu::StageOutput::at(self.source, op).value)?;
        let (ty, attrs) = (self.body.ty(value), self.source.attrs(op));
        let (variable, held) = self.stage_variable(attrs, StorageClass::Output, ty)?;
        let value = if distances(attrs).is_some() {
            let lane = |lane| if ty.is_vector() { self.extract(value, lane, ty.scalar()) } else { value };
            let lanes: Values = (0..ty.lanes()).map(lane).collect();
            self.emit(Opcode::CompositeConstruct, &lanes, held)
        } else {
            self.retype(value, held)
        };
        self.effect(Opcode::Store, &[variable, value], Attrs::NONE);
        Ok(())
    }

    /// The variable, and the type that it holds.
    fn stage_variable(&mut self, attrs: &Attrs, class: StorageClass, ty: Type) -> Result<(Value, Type)> {
        let is_of_points = matches!(built_in(attrs), Some(BuiltIn::PointSize | BuiltIn::PointCoord));
        if self.target.options.is_for_webgpu() && is_of_points {
            let fault = self.target.needs.lacks(self.loc, "points larger than a pixel");
            self.target.warnings.extend(self.target.options.browser_refuses(fault)?);
        }
        let mut held = with_stated_sign(ty, attrs);
        if let Some(capability) = distances(attrs) {
            self.target.needs.not_on_the_web(self.loc, "clip distances")?;
            self.target.needs.capabilities.insert(capability);
            held = array_of(ty.scalar(), ty.lanes().into()).intern(self.target.cx);
        }
        let mut decorations = match attrs.int(keys::BUILTIN) {
            Some(number) => Attrs::of(decoration::BUILT_IN, self.native_built_in(number as u32)),
            None => Attrs::of(decoration::LOCATION, attrs.int(keys::LOCATION).unwrap_or(0)),
        };
        let is_fragment = self.item.attrs.int(keys::EXECUTION_MODEL) == Some(ExecutionModel::Fragment as i64);
        let is_varying = is_fragment == (class == StorageClass::Input);
        if is_varying && (attrs.has(keys::FLAT) || ty.is_int() || ty.bits() == 64) {
            decorations.set(decoration::FLAT, ());
        } else if is_varying && attrs.has(keys::NO_PERSPECTIVE) {
            decorations.set(decoration::NO_PERSPECTIVE, ());
        }
        let name = self.stage_variables.entry((class, decorations)).or_insert_with_key(|(_, decorations)| {
            self.target.add_variable(attrs.str(keys::NAME).unwrap_or("varying"), class, held, decorations.clone())
        });
        let name = name.clone();
        Ok((self.reference(&name), held))
    }

    fn native_built_in(&self, number: u32) -> u32 {
        match (self.target.options.profile.api, BuiltIn::from_u32(number)) {
            (Api::OpenGl4_5, Some(BuiltIn::VertexIndex)) => BuiltIn::VertexId as u32,
            (Api::OpenGl4_5, Some(BuiltIn::InstanceIndex)) => BuiltIn::InstanceId as u32,
            _ => number,
        }
    }
}
