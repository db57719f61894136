//! What an invocation knows of its launch, and what it does together with others.

use crate::keys;
use crate::spirv::enums::ExecutionModel;
use crate::texture::{verify_lookup, verify_plane};
use aclspv_common::reflection::{Reflection, Stage};
use aclspv_ir::Class::{Any, Exactly, Float, Int, Like, Number, Pointer, Rest};
use aclspv_ir::PointerUse::{Inspects, Reads, Writes};
use aclspv_ir::{Attr, AttrKind, Item, Module, OpDef, Space, Traits, Type, ops};

/// The bit of a barrier's or fence's operand for local memory. OpenCL numbers the three alike.
pub const FENCE_LOCAL: u64 = 1;
/// The bit for global memory.
pub const FENCE_GLOBAL: u64 = 2;
/// The bit for images.
pub const FENCE_IMAGE: u64 = 4;

/// The attribute of a module that holds its reflection record, once its arguments are bound.
pub(crate) const RECORD: &str = "record";

/// The reflection record of a module whose arguments are bound.
#[doc(hidden)]
pub fn record(module: &Module) -> Option<&Reflection> {
    if let Some(Attr::Record(record)) = module.attrs.get(RECORD) { Some(record) } else { None }
}

#[doc(hidden)]
pub fn set_record(module: &mut Module, record: Reflection) {
    module.attrs.set(RECORD, record);
}

#[doc(hidden)]
pub fn remove_record(module: &mut Module) {
    module.attrs.remove(RECORD);
}

/// The stage of a pipeline that a kernel is.
#[doc(hidden)]
pub fn stage_of(kernel: &Item) -> Stage {
    match kernel.attrs.int(keys::EXECUTION_MODEL) {
        Some(model) if model == ExecutionModel::Vertex as i64 => Stage::Vertex,
        Some(model) if model == ExecutionModel::Fragment as i64 => Stage::Fragment,
        _ => Stage::Compute,
    }
}

/// The function that gives a whole work-group the word of its first invocation. No C function can have this name.
#[doc(hidden)]
pub const BROADCAST: &str = "aclspv.broadcast";

const PURE: OpDef = OpDef::new().with(Traits::PURE);
const AXES: OpDef = PURE.gives(&[Exactly(Type::I32.with_lanes(3))]);
const COUNT: OpDef = PURE.gives(&[Exactly(Type::I32)]);
const ORDERS: OpDef = OpDef::new().takes(&[Exactly(Type::I32)]);
/// It looks at other invocations, but at no memory.
const COLLECTIVE: OpDef = OpDef::new().with(Traits::CONVERGENT.or(Traits::READS));
const READS: OpDef = OpDef::new().with(Traits::READS);
const LOOKUP: OpDef =
    COLLECTIVE.takes(&[Pointer, Pointer, Float, Rest]).pointers(&[Reads, Reads]).verify(verify_lookup);

ops! {
    /// Invocations, barriers, sub-groups and images. An image or a sampler is a `ptr<handle>` to a global that describes it.
    /// An image operation on integers has the flag `signed` where the image's channels are.
    dialect gpu;

    /// The invocation's place in the launch, without the offset.
    GLOBAL_ID "global_id" = AXES;
    /// The invocation's place in its work-group.
    LOCAL_ID "local_id" = AXES;
    /// The same as one number, with x varying fastest.
    LOCAL_INDEX "local_index" = COUNT;
    /// The work-group's place in the launch.
    GROUP_ID "group_id" = AXES;
    /// The size of a work-group.
    LOCAL_SIZE "local_size" = AXES;
    /// The size of a full work-group, in a launch whose last ones may be smaller.
    ENQUEUED_LOCAL_SIZE "enqueued_local_size" = AXES;
    /// The number of invocations in such a launch.
    GLOBAL_SIZE "global_size" = AXES;
    /// The number of work-groups.
    NUM_GROUPS "num_groups" = AXES;
    /// The launch's offset.
    GLOBAL_OFFSET "global_offset" = AXES;
    /// The number of dimensions in the launch.
    WORK_DIM "work_dim" = COUNT;
    /// The buffer of words that `printf` writes to, which the compiler adds to the kernel's bindings.
    PRINTF_BUFFER "printf_buffer" = PURE.gives(&[Exactly(Type::pointer(Space::Global))]);
    /// The specialisation constant `id`, or the bits in `default` where the host sets none.
    SPEC_CONSTANT "spec_constant" as SpecConstant(; id: u32 = keys::ID, default: u64 = keys::DEFAULT) =
        PURE.gives(&[Any]).attrs(&[(keys::ID, AttrKind::Int), (keys::DEFAULT, AttrKind::Int)]);

    /// Its operand, of which the optimiser may know nothing. Only the driver folds it.
    OPAQUE "opaque" = PURE.takes(&[Number]).gives(&[Like(0)]);
    /// Any word that not even the driver can know, for a test of the hardware itself. The operand is one such word.
    /// `bind-arguments` takes a better one where it can: one that no loop changes.
    UNFORESEEN "unforeseen" = PURE.takes(&[Number]).gives(&[Like(0)]);

    /// Waits for the work-group, and orders the memory that the operand's bits name: 1 local, 2 global, 4 images.
    /// An operand that is no constant names all three.
    BARRIER "barrier" = ORDERS.with(Traits::CONVERGENT);
    /// Orders this invocation's accesses to that memory, as the whole device sees them.
    FENCE "fence" = ORDERS;

    /// The most invocations that a sub-group holds.
    SUBGROUP_SIZE "subgroup_size" = COUNT;
    /// The sub-group's place in its work-group.
    SUBGROUP_ID "subgroup_id" = COUNT;
    /// The invocation's place in its sub-group.
    SUBGROUP_LOCAL_ID "subgroup_local_id" = COUNT;
    /// The number of sub-groups in a work-group.
    NUM_SUBGROUPS "num_subgroups" = COUNT;
    /// A barrier for the sub-group alone.
    SUBGROUP_BARRIER "subgroup_barrier" = ORDERS.with(Traits::CONVERGENT);
    /// Combines the active invocations' values by `operation`, the name of an `arith` or `math` operation such as "addi".
    /// `scan` is "reduce", "inclusive" or "exclusive". With `cluster`, a reduction combines only that many neighbours.
    SUBGROUP_FOLD "subgroup_fold" = COLLECTIVE.with(Traits::ELEMENTWISE).takes(&[Any]).gives(&[Like(0)])
        .attrs(&[(keys::OPERATION, AttrKind::Str), (keys::SCAN, AttrKind::Str)]);
    /// The first operand, as the invocation that the second names has it.
    SUBGROUP_SHUFFLE "subgroup_shuffle" =
        COLLECTIVE.with(Traits::ELEMENTWISE).takes(&[Any, Exactly(Type::I32)]).gives(&[Like(0)]);
    /// A bit for each active invocation whose operand is true.
    SUBGROUP_BALLOT "subgroup_ballot" = COLLECTIVE.takes(&[Exactly(Type::BOOL)]).gives(&[Exactly(Type::I32.with_lanes(4))]);

    /// The four channels of the texel at integer coordinates, of which an array's layer is the last.
    /// A third operand is the mip level, or in a multisampled image the sample.
    IMAGE_READ "image_read" = READS.takes(&[Pointer, Int, Rest]).verify(verify_plane).pointers(&[Reads]).gives(&[Number]);
    /// Writes four channels to a texel. A fourth operand is the level or the sample.
    IMAGE_WRITE "image_write" as ImageWrite(image, coordinates, texel) =
        OpDef::new().with(Traits::WRITES).takes(&[Pointer, Int, Number, Rest]).verify(verify_plane).pointers(&[Writes]);
    /// The extent along each coordinate, with cubes in place of their faces. A second operand is the mip level.
    IMAGE_SIZE "image_size" = READS.takes(&[Pointer, Rest]).verify(verify_plane).pointers(&[Inspects]).gives(&[Int]);
    /// The number of its mip levels, or of a multisampled image's samples.
    IMAGE_LEVELS "image_levels" = READS.takes(&[Pointer]).pointers(&[Inspects]).gives(&[Exactly(Type::I32)]);
    /// The image's `CLK_*` channel order and data type.
    IMAGE_FORMAT "image_format" = READS.takes(&[Pointer]).pointers(&[Inspects]).gives(&[Exactly(Type::I32.with_lanes(2))]);
    /// Filters an image through a sampler at float coordinates. An image that is bound with its sampler is both of the
    /// first two operands. Flags announce further operands, in this order: `reference` (a depth to compare with),
    /// one of `bias`, `level` and `gradients` (two), `offset` and `min_level`. A level alone needs no flag.
    IMAGE_SAMPLE "image_sample" = LOOKUP.gives(&[Number]);
    /// The same for one `channel` of the four texels that a linear filter would blend, or for their comparisons.
    IMAGE_GATHER "image_gather" = LOOKUP.gives(&[Number]);
    /// The mip level that `image_sample` would read, and the level of detail that leads to it.
    IMAGE_LEVEL_OF "image_level_of" = LOOKUP.gives(&[Exactly(Type::F32.with_lanes(2))]);

    /// The stage input at `location`, or the one that SPIR-V numbers `builtin`. `flat` and `signed` are flags.
    STAGE_INPUT "stage_input" = PURE.gives(&[Any]);
    /// Writes a stage output, which is named in the same way.
    STAGE_OUTPUT "stage_output" as StageOutput(value) = OpDef::new().takes(&[Any]);
    /// How a value changes from this fragment to the next in x.
    DERIVATIVE_X "derivative_x" = COLLECTIVE.with(Traits::ELEMENTWISE).takes(&[Float]).gives(&[Like(0)]);
    /// The same in y.
    DERIVATIVE_Y "derivative_y" = COLLECTIVE.with(Traits::ELEMENTWISE).takes(&[Float]).gives(&[Like(0)]);
    /// Ends the invocation, and drops its fragment.
    DISCARD "discard" = OpDef::new().with(Traits::TERMINATOR);
}
