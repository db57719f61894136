//! The key of every attribute that the compiler reads or writes, so that a mistyped one does not compile.
//! IR text spells them as they are here. A *flag* has no value.

macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident = $text:literal;)*) => {$($(#[$doc])* pub const $name: &str = $text;)*};
}

// Objects, and accesses to them.
keys! {
    /// A number of bytes.
    SIZE = "size";
    /// A power of two that divides the address.
    ALIGN = "align";
    /// The flag of an access that is never merged, moved or removed.
    VOLATILE = "volatile";
    /// The bytes that a pointer moves for each step of an index.
    STRIDE = "stride";
    /// A distance in bytes from the start of a struct.
    OFFSET = "offset";
    /// The number of bits in a bit-field.
    WIDTH = "width";
    /// The first bit of a bit-field.
    SHIFT = "shift";
    /// The start and end of each gap between the members that a copy moves.
    PADDING = "padding";
    /// The global whose address an operation gives.
    SYMBOL = "symbol";
    /// The element type as which a lowered object is seen.
    VIEW = "view";
    /// A pointer type, which stands for its space.
    SPACE = "space";
    /// The first bytes of a global.
    INIT = "init";
    /// An `[offset, @symbol, addend]` for each pointer in a global's first bytes.
    RELOCATIONS = "relocations";
    /// The specialisation constant that gives an array's length.
    SPEC_ID = "spec_id";
    /// The bytes of one element of such an array.
    ELEMENT_SIZE = "element_size";
    /// The flag of a global that is a string literal.
    STRING = "string";
    /// The flag of a table in global memory, which nothing writes to.
    CONSTANT = "constant";
    /// The flag of an object that holds the address of a function.
    FUNCTION_POINTER = "function_pointer";
}

// What the source says of a declaration.
keys! {
    /// Its name there.
    NAME = "name";
    /// Its [C type](crate::cl::CType). For a kernel's pointer parameter, that of what it points to.
    TYPE = "type";
    /// The whole C type of a kernel's parameter, as the source declares it.
    DECLARED = "declared";
    /// The struct, union or array type that an address leads into.
    WITHIN = "within";
    /// The place of a member among those of its struct or union.
    INDEX = "index";
    /// The flag of a scope that is a block of the source, and only ends the lives of its variables.
    LEXICAL = "lexical";
    /// The IR's type of a number or vector, with its sign.
    VALUE = "value";
    /// The flag of an item that no file defines.
    UNDEFINED = "undefined";
    /// The flag of an item that only the device rules need to see.
    UNREACHED = "unreached";
    /// The texts of its `annotate` attributes that the front end does not take for itself, and of plug-ins' pragmas.
    /// A loop may have them too.
    ANNOTATIONS = "annotations";
    /// For a function that is declared to be an operation: the bytes of its result and of each parameter where that is a
    /// struct, which is passed by its address, and else 0.
    STRUCT_SIZES = "struct_sizes";
    /// The description of the instruction of SPIR-V that a function is declared to be.
    INSTRUCTION = "instruction";
}

// Functions and calls.
keys! {
    /// The function that an operation calls or points to.
    CALLEE = "callee";
    /// The flag of an entry point.
    KERNEL = "kernel";
    /// The flag of a function that is kept though nothing calls it.
    PUBLIC = "public";
    /// The flag of a function of the built-in library.
    LIBRARY = "library";
    /// The flag of a function that the source wants inlined.
    ALWAYS_INLINE = "always_inline";
    /// The flag of one that it wants called.
    NOINLINE = "noinline";
    /// Why the device cannot call a function, as the end of a sentence.
    HOST_ONLY = "host_only";
    /// A dictionary for each parameter of a function that can be launched.
    PARAMS = "params";
    /// The C type that a host function returns.
    RESULT_TYPE = "result_type";
    /// The three extents that a kernel requires.
    WORKGROUP_SIZE = "workgroup_size";
    /// The size of sub-groups that a kernel requires.
    SUBGROUP_SIZE = "subgroup_size";
    /// A kernel's `vec_type_hint` and `work_group_size_hint`, as text for its host.
    HINTS = "hints";
    /// The flag of a kernel whose last work-groups need not be full.
    PARTIAL_GROUPS = "partial_groups";
    /// The flag of a kernel that writes to global memory only as its last act, and so reads nothing that its launch wrote.
    GATHERS = "gathers";
    /// SPIR-V's number for a graphics stage.
    EXECUTION_MODEL = "execution_model";
}

// A kernel's parameters, and the globals and stage variables that they become.
keys! {
    /// The flag of a pointer that stands for a struct which the host passes by value.
    BY_VALUE = "by_value";
    /// The flag of a buffer that overlaps no other.
    RESTRICT = "restrict";
    /// SPIR-V's number for where the source wants a parameter.
    STORAGE_CLASS = "storage_class";
    /// The descriptor set. On `spirv.ExtInst`, the name of the instruction set.
    SET = "set";
    /// The place in the descriptor set.
    BINDING = "binding";
    /// The flag of a uniform buffer.
    UNIFORM = "uniform";
    /// The most bytes that a buffer may have.
    MAX_SIZE = "max_size";
    /// The place of a stage's input or output.
    LOCATION = "location";
    /// SPIR-V's number for a built-in input or output.
    BUILTIN = "builtin";
    /// The flag of an input that is not interpolated.
    FLAT = "flat";
    /// The flag of one that is interpolated on the screen.
    NO_PERSPECTIVE = "no_perspective";
    /// The first word of its location that a stage variable takes.
    COMPONENT = "component";
    /// A dictionary for each scalar and vector in a stage's struct or matrix.
    PARTS = "parts";
    /// The flag of a stage variable or an image operation on signed integers.
    SIGNED = "signed";
    /// The shape of an image, such as `"2d_array"`.
    IMAGE = "image";
    /// The flag of an image that holds depths.
    DEPTH = "depth";
    /// The length of an array of descriptors. One of its elements also has an `index`.
    LENGTH = "length";
    /// The flag of an image that may be read.
    READS = "reads";
    /// The flag of an image that may be written.
    WRITES = "writes";
    /// The flag of an image that is bound with its sampler.
    COMBINED = "combined";
    /// On the web: the binding of the sampler that goes with an image, in the image's set.
    SAMPLER_BINDING = "sampler_binding";
    /// On the web: the format that the options give a writable image.
    FORMAT = "format";
    /// The specialisation constants that give an image's channel order and type.
    FORMAT_IDS = "format_ids";
}

// The flags that announce the optional operands of a texture's lookup, with `offset`.
keys! {
    /// The depth that each texel is compared with.
    REFERENCE = "reference";
    /// The channel that a gather takes.
    CHANNEL = "channel";
    /// What is added to the level of detail.
    BIAS = "bias";
    /// The level of detail.
    LEVEL = "level";
    /// How the coordinates change in x, and in y.
    GRADIENTS = "gradients";
    /// The least level of detail.
    MIN_LEVEL = "min_level";
}

// What a module tells the reflection record.
keys! {
    /// A dictionary for each specialisation constant.
    SPEC_CONSTANTS = "spec_constants";
    /// The number of a specialisation constant.
    ID = "id";
    /// Its bits where the host sets none.
    DEFAULT = "default";
}

// Other operations.
keys! {
    /// The values that choose each arm of a switch.
    CASES = "cases";
    /// How often the source wants a loop unrolled, with 0 for fully.
    UNROLL = "unroll";
    /// The lane that an operation takes from a vector.
    LANE = "lane";
    /// The lanes that a swizzle takes.
    LANES = "lanes";
    /// The flag of a float operation that must round as it is written, or of a module in which all must.
    PRECISE = "precise";
    /// The flag of a right shift that is to be written as the extraction of a bit field.
    AS_FIELD = "as_field";
    /// The full name of the operation that a built-in function is. In `raw`, the name of the instruction.
    OP = "op";
    /// The name of the operation by which a sub-group combines its values.
    OPERATION = "operation";
    /// `"reduce"`, `"inclusive"` or `"exclusive"`.
    SCAN = "scan";
    /// How many neighbouring invocations a reduction combines, where that is not all.
    CLUSTER = "cluster";
    /// The features of a Vulkan device that an instruction needs, as Vulkan names them.
    FEATURES = "features";
}

// Cooperative matrices.
keys! {
    /// The [type](crate::matrix::Matrix) of the matrix that an operation is about.
    MATRIX = "matrix";
    /// That of the matrix which it converts.
    SOURCE = "source";
    /// That of a product's left factor.
    LEFT = "left";
    /// That of its right factor.
    RIGHT = "right";
    /// The flag of a product whose addition saturates.
    SATURATES = "saturates";
    /// The flag of an access to a matrix whose columns lie together in memory.
    COLUMN_MAJOR = "column_major";
    /// How many matrices a variable holds.
    COUNT = "count";
}

// The entry points of a module in the `spirv` dialect.
keys! {
    /// The function that one starts in.
    FUNCTION = "function";
    /// The name of its execution model.
    MODEL = "model";
    /// The globals that it lists.
    INTERFACE = "interface";
    /// Its execution modes.
    MODES = "modes";
    /// On a module that was read from a binary: something there that it does not hold.
    UNREAD = "unread";
}

/// The keys of a set of SPIR-V decorations, which are their names in the specification.
pub mod decoration {
    macro_rules! decorations {
        ($($name:ident = $enumerant:ident;)*) => {$(
            pub const $name: &str = {
                let _exists = crate::spirv::enums::Decoration::$enumerant;
                stringify!($enumerant)
            };
        )*};
    }

    decorations! {
        ALIASED = Aliased;
        ARRAY_STRIDE = ArrayStride;
        BINDING = Binding;
        BLOCK = Block;
        BUFFER_BLOCK = BufferBlock;
        BUILT_IN = BuiltIn;
        COHERENT = Coherent;
        COMPONENT = Component;
        DESCRIPTOR_SET = DescriptorSet;
        FLAT = Flat;
        FP_ROUNDING_MODE = FPRoundingMode;
        INDEX = Index;
        LOCATION = Location;
        MATRIX_STRIDE = MatrixStride;
        NO_CONTRACTION = NoContraction;
        NO_PERSPECTIVE = NoPerspective;
        NON_READABLE = NonReadable;
        NON_WRITABLE = NonWritable;
        OFFSET = Offset;
        RESTRICT = Restrict;
        ROW_MAJOR = RowMajor;
        SPEC_ID = SpecId;
        VOLATILE = Volatile;
    }
}
