//! Wraps an entry point in a kernel, which fills the input variables first and hands the output variables on afterwards.

use super::function::Function;
use super::layout::Layout;
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{BuiltIn, ExecutionMode, ExecutionModel, StorageClass};
use aclspv_dialects::spirv::{self, EntryPoint, Shape};
use aclspv_dialects::{func, gpu, keys, mem, vector};
use aclspv_ir::{Attrs, Body, Name, Type, Value, Values};
use std::rc::Rc;

/// An input or output variable, or a member of one that has a place of its own.
struct Varying {
    pointer: Value,
    layout: Rc<Layout>,
    /// What names it to `gpu.stage_input` and `gpu.stage_output`.
    place: Attrs,
}

impl Function<'_, '_> {
    pub fn wrap(mut self, entry: &EntryPoint) -> Result<Body> {
        if !matches!(entry.model, ExecutionModel::GLCompute | ExecutionModel::Vertex | ExecutionModel::Fragment) {
            return Err(unimplemented(self.loc, format_args!("the execution model {:?}", entry.model)));
        }
        let kernel = gpu::record(self.lifter.module).and_then(|record| record.kernel(&entry.name));
        let is_one_row = kernel.and_then(|kernel| kernel.workgroup_size).is_some_and(|size| size[1] == 1);
        if !is_one_row && entry.modes.iter().any(|mode| mode.0 == ExecutionMode::DerivativeGroupLinearKHR) {
            return Err(unimplemented(self.loc, "derivatives along a row, in a work-group of several rows"));
        }
        if entry.model == ExecutionModel::Fragment {
            self.start_fragment();
        }
        for input in self.varyings(&entry.interface, StorageClass::Input)? {
            let scalars = self.built_in(&input).unwrap_or_else(|| self.stage_input(&input));
            self.store(input.pointer, &input.layout, &scalars)?;
        }
        let callee = self.lifter.function_name(&entry.function);
        func::call(&mut self.builder(), callee, &[], &[]);
        if entry.model == ExecutionModel::Fragment {
            self.discard_helpers();
        }
        for output in self.varyings(&entry.interface, StorageClass::Output)? {
            let scalars = self.load(output.pointer, &output.layout)?;
            for (scalar, (_, attrs)) in scalars.into_iter().zip(output.parts()) {
                self.builder().create(gpu::STAGE_OUTPUT, &[scalar], &[], attrs);
            }
        }
        self.builder().jump(func::RETURN, &[], &[]);
        Ok(self.body)
    }

    fn varyings(&mut self, interface: &[Name], wanted: StorageClass) -> Result<Vec<Varying>> {
        let (cx, module, mut found) = (self.lifter.cx, self.lifter.module, Vec::new());
        for item in interface.iter().filter_map(|name| module.items.get(name)) {
            let Some((_, pointee)) = Shape::pointer(cx, item.results[0]).filter(|&(class, _)| class == wanted) else {
                continue;
            };
            let (pointer, layout) = (self.global(&item.name)?[0], self.layout(pointee)?);
            if let Some(place) = place(spirv::decorations(&item.attrs)) {
                found.push(Varying { pointer, layout, place });
            } else if let Some(Shape::Struct { members, .. }) = Shape::of(cx, pointee) {
                for (member, (layout, offset, _)) in members.iter().zip((0..).map_while(|index| layout.part(index))) {
                    let pointer = mem::offset_by_bytes(&mut self.builder(), pointer, offset as i64);
                    found.extend(place(&member.decorations).map(|place| Varying {
                        pointer,
                        layout: layout.clone(),
                        place,
                    }));
                }
            }
        }
        Ok(found)
    }

    /// Reads a built-in input for which the module need have no variable.
    pub fn built_in_input(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        self.builder().value(gpu::STAGE_INPUT, &[], ty, Attrs::of(keys::BUILTIN, built_in as u32))
    }

    fn stage_input(&mut self, input: &Varying) -> Values {
        input.parts().map(|(ty, attrs)| self.builder().value(gpu::STAGE_INPUT, &[], ty, attrs)).collect()
    }

    /// The inputs that the launch decides.
    fn built_in(&mut self, input: &Varying) -> Option<Values> {
        use BuiltIn::*;
        let built_in = BuiltIn::from_u32(input.place.int(keys::BUILTIN)? as u32)?;
        let b = &mut self.builder();
        let kind = match built_in {
            GlobalInvocationId => gpu::GLOBAL_ID,
            LocalInvocationId => gpu::LOCAL_ID,
            LocalInvocationIndex => gpu::LOCAL_INDEX,
            WorkgroupId => gpu::GROUP_ID,
            WorkgroupSize => gpu::LOCAL_SIZE,
            NumWorkgroups => gpu::NUM_GROUPS,
            SubgroupSize => gpu::SUBGROUP_SIZE,
            SubgroupId => gpu::SUBGROUP_ID,
            NumSubgroups => gpu::NUM_SUBGROUPS,
            SubgroupLocalInvocationId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask => gpu::SUBGROUP_LOCAL_ID,
            _ => return None,
        };
        let id = b.apply(kind, &[]);
        let id = vector::lanes(b, id);
        Some(
            self.formula(&[id], |args| {
                super::group::lane_mask(built_in, args[0][0]).unwrap_or_else(|| args[0].clone())
            }),
        )
    }
}

fn place(decorations: &Attrs) -> Option<Attrs> {
    if let Some(built_in) = decorations.int(decoration::BUILT_IN) {
        return Some(Attrs::of(keys::BUILTIN, built_in));
    }
    let [component, index] = [decoration::COMPONENT, decoration::INDEX].map(|name| decorations.int(name).unwrap_or(0));
    let location = Attrs::of(keys::LOCATION, decorations.int(decoration::LOCATION)?);
    Some(location.with(keys::COMPONENT, component).with(keys::INDEX, index))
}

impl Varying {
    /// Each scalar's type, and where it is among those of one invocation, which lie tight.
    fn parts(&self) -> impl Iterator<Item = (Type, Attrs)> {
        let size_of = |ty: Type| if ty.is_bool() { 4 } else { ty.size() };
        let types = self.layout.scalars();
        let place = self.place.clone().with(keys::SIZE, types.iter().copied().map(size_of).sum::<u32>());
        types.into_iter().scan(0, move |offset, ty| {
            Some((ty, place.clone().with(keys::OFFSET, std::mem::replace(offset, *offset + size_of(ty)))))
        })
    }
}
