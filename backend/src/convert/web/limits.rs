//! The limits of WGSL's compilers, and those of the device that the profile describes.

use crate::convert::Target;
use crate::convert::needs::Needs;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Kernel, Stage};
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::scf;
use aclspv_dialects::spirv::enums::StorageClass;
use aclspv_dialects::spirv::{self, Operand, Shape};
use aclspv_ir::{Block, Item, Name, SideTable, Type};
use indexmap::IndexSet;

/// Chrome's limit on the bytes of a variable that is no buffer.
const MAX_VARIABLE_SIZE: u64 = 64 << 10;
/// Tint takes 127 levels of statements. The rest is for those that naga and the retry of an exchange add.
const MAX_STATEMENT_DEPTH: u32 = 120;
const MAX_PARAMETERS: usize = 250;
const MAX_CASES: usize = 16_382;
const MAX_GROUP_DEPTH: u32 = 64;
const MAX_SETS: i64 = 4;
const MAX_LOCATIONS: i64 = 16;
/// WebGPU counts each variable of a work-group as a multiple of this many bytes.
const LOCAL_GRANULE: u64 = 16;

fn exceeded(loc: Loc, message: String) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, message)
}

/// Holds a function of the SSA dialects to what a WGSL compiler takes.
pub fn check_function(needs: &Needs, function: &Item) -> Result<()> {
    let body = &function.body;
    if body.params().len() > MAX_PARAMETERS && needs.is_wgsl() {
        return Err(exceeded(function.loc, format!("WGSL has no function of more than {MAX_PARAMETERS} parameters")));
    }
    let mut depths = SideTable::<Block, u32>::default();
    for op in body.walk().into_iter().filter(|&op| scf::is_construct(body, op)) {
        let (is_switch, loc) = (body.kind(op) == scf::SWITCH, body.loc(op));
        if is_switch && body.ty(scf::selector(body, op)) != Type::I32 {
            return Err(needs.lacks(loc, "a switch on a value that has not 32 bits"));
        }
        // Each statement is a level, and so is its block. A switch has its cases between the two.
        let depth = depths[body.block_of(op)] + if is_switch { 3 } else { 2 };
        body.inner_blocks(op).for_each(|block| depths[block] = depth);
        if needs.is_wgsl() && depth > MAX_STATEMENT_DEPTH {
            let message = format!("WGSL takes no more than {} levels of nested control flow", MAX_STATEMENT_DEPTH / 2);
            return Err(exceeded(loc, message).help("move the inner part to a function with the attribute noinline"));
        } else if needs.is_wgsl() && is_switch && scf::cases(body, op).concat().len() > MAX_CASES {
            return Err(exceeded(loc, format!("WGSL has no switch of more than {MAX_CASES} cases")));
        }
    }
    Ok(())
}

impl Target<'_> {
    /// Holds the type of a variable that is no buffer to what a WGSL compiler takes.
    pub fn check_size(&self, ty: Type, loc: Loc) -> Result<()> {
        if self.needs.is_wgsl() && self.size_of(ty) > MAX_VARIABLE_SIZE {
            let message = format!("WGSL has no variable or table of more than {MAX_VARIABLE_SIZE} bytes");
            return Err(exceeded(loc, message).help("pass it as a buffer"));
        }
        Ok(())
    }

    fn size_of(&self, ty: Type) -> u64 {
        match Shape::of(self.cx, ty) {
            Some(Shape::Array { element, length: Some(Operand::Constant(_, length)), .. }) => {
                length * self.size_of(element)
            }
            // The host chooses the length, and WebGPU checks it then.
            Some(Shape::Array { element, .. }) => self.size_of(element),
            _ => ty.size().next_power_of_two().into(),
        }
    }

    /// `write` is where the entry point first writes to a buffer.
    pub fn check_vertex_writes(&mut self, kernel: &Kernel, write: Option<Loc>) -> Result<()> {
        if let Some(loc) = write.filter(|_| kernel.stage == Stage::Vertex) {
            let fault = self.needs.lacks(loc, "vertex shaders that write to buffers");
            self.warnings.extend(self.options.browser_refuses(fault)?);
        }
        Ok(())
    }

    /// Holds an entry point, which uses `globals`, to the limits that the profile states.
    pub fn check_device_limits(&mut self, kernel: &Kernel, globals: &IndexSet<Name>) -> Result<()> {
        let (profile, loc) =
            (&self.options.profile, self.source.item(&kernel.name).map_or(Loc::UNKNOWN, |item| item.loc));
        let pointers = globals.iter().filter_map(|name| Shape::pointer(self.cx, self.module.items[name].results[0]));
        let held_in = |wanted| pointers.clone().filter(move |(class, _)| *class == wanted).map(|(_, ty)| ty);
        let bytes = |ty| self.size_of(ty).next_multiple_of(LOCAL_GRANULE);
        let count = |class| held_in(class).count() as u64;
        let images = |sampled| {
            let is_such =
                |&ty: &Type| matches!(Shape::of(self.cx, ty), Some(Shape::Image(image)) if image.sampled == sampled);
            held_in(StorageClass::UniformConstant).filter(is_such).count() as u64
        };
        let size = kernel.workgroup_size.unwrap_or([1; 3]);
        let invocations = size.into_iter().map(u64::from).product();
        let local_bytes = held_in(StorageClass::Workgroup).map(bytes).sum();

        let mut faults = Vec::new();
        let limits = &profile.limits;
        for (needed, limit, what, key) in [
            (invocations, limits.max_workgroup_size, "work-items in a group", "max-workgroup-size"),
            (local_bytes, limits.max_local_memory_size, "bytes of local memory", "max-local-memory-size"),
            (count(StorageClass::StorageBuffer), limits.max_storage_buffers, "storage buffers", "max-storage-buffers"),
            (count(StorageClass::Uniform), limits.max_uniform_buffers, "uniform buffers", "max-uniform-buffers"),
            (images(1), limits.max_images, "images", "max-images"),
            (images(2), limits.max_writable_images, "writable images", "max-writable-images"),
        ] {
            if let Some(limit) = limit.filter(|&limit| needed > limit.into()) {
                let message = format!("'{}' has {needed} {what}, but '{}' allows {limit}", kernel.name, profile.name);
                let help = format!("for a device that is asked for more, set {key} in a profile of your own");
                faults.push(exceeded(loc, message).help(help));
            }
        }
        let highest = |decoration| {
            globals.iter().filter_map(|name| spirv::decorations(&self.module.items[name].attrs).int(decoration)).max()
        };
        for (is_exceeded, limit) in [
            (size[2] > MAX_GROUP_DEPTH, format!("work-groups deeper than {MAX_GROUP_DEPTH}")),
            (highest(decoration::DESCRIPTOR_SET) >= Some(MAX_SETS), format!("descriptor sets past {}", MAX_SETS - 1)),
            (highest(decoration::LOCATION) >= Some(MAX_LOCATIONS), format!("locations past {}", MAX_LOCATIONS - 1)),
        ] {
            faults.extend(
                is_exceeded.then(|| exceeded(loc, format!("WebGPU has no {limit}, as '{}' does", kernel.name))),
            );
        }
        for fault in faults {
            self.warnings.extend(self.options.browser_refuses(fault)?);
        }
        Ok(())
    }
}
