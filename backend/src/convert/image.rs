//! The instructions for images. OpenCL's images have no channel type, so each is a variable for each type it is used as.

use super::function::Function;
use super::invocation::with_stated_sign;
use super::memory::global_at;
use super::too_early;
use super::variables::{Layout, View, array_of, binding_of};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{ImageShape, Stage};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Capability, Dim, ImageOperands, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Image, Shape};
use aclspv_dialects::texture::{Level, Lookup};
use aclspv_dialects::{gpu, keys, mem, vector};
use aclspv_ir::{Attr, Attrs, Body, Item, Name, Op, Type, Value, Values};

const CLK_RGBA: u64 = 0x10b5;
const CLK_UNORM_INT8: u64 = 0x10d2;

/// The image whose texels an operation moves, and the type of their channels.
pub fn channel_of(body: &Body, op: Op) -> Option<(&Name, Type)> {
    let texel = match body.kind(op) {
        gpu::IMAGE_READ | gpu::IMAGE_SAMPLE | gpu::IMAGE_GATHER => body.result(op),
        gpu::IMAGE_WRITE => gpu::ImageWrite::at(body, op).texel,
        _ => return None,
    };
    let [handle] = body.first_operands(op);
    let image = mem::addressed_global(body, handle)?;
    Some((image, with_stated_sign(body.ty(texel).scalar(), body.attrs(op))))
}

fn describe(global: &Item, channel: Type) -> Image {
    let shape = global.attrs.str(keys::IMAGE).and_then(ImageShape::named).unwrap_or(ImageShape::D2);
    let dim = match shape.axes() {
        _ if shape.is_cube() => Dim::DimCube,
        _ if shape == ImageShape::D1Buffer => Dim::DimBuffer,
        1 => Dim::Dim1D,
        2 => Dim::Dim2D,
        _ => Dim::Dim3D,
    };
    let sampled = if global.attrs.has(keys::WRITES) { 2 } else { 1 };
    // Depths that nothing can compare are read like any red channel.
    let depth = u32::from(global.attrs.has(keys::DEPTH) && global.attrs.has(keys::COMBINED));
    Image { channel, dim, depth, arrayed: shape.is_array(), multisampled: false, sampled, format: 0 }
}

impl Function<'_, '_> {
    pub fn image(&mut self, op: Op) -> Result<Option<Value>> {
        let (source, kind) = (self.source, self.source.kind(op));
        let [handle] = source.first_operands(op);
        let global = global_at(self.target.source, source, handle);
        let global = global.ok_or_else(|| too_early(self.loc, "lower-pointers"))?;
        if kind == gpu::IMAGE_FORMAT {
            return self.image_format(op, global).map(Some);
        }
        let used_as = channel_of(source, op).map(|(_, channel)| channel);
        let channel = used_as.or(self.target.survey.channels.get(&global.name).copied()).unwrap_or(Type::F32);
        let (image, texel) = (describe(global, channel), channel.with_lanes(4));
        let is_lookup = matches!(kind, gpu::IMAGE_SAMPLE | gpu::IMAGE_GATHER | gpu::IMAGE_LEVEL_OF);
        let handle = self.load_image(global, image, is_lookup)?;
        if is_lookup {
            return self.lookup(op, handle, channel).map(Some);
        } else if kind == gpu::IMAGE_LEVELS {
            self.target.needs.capabilities.insert(Capability::ImageQuery);
            return Ok(Some(self.emit(Opcode::ImageQueryLevels, &[handle], Type::I32)));
        }
        let mut operands: Values = std::iter::once(handle).chain(self.values(&source.operands(op)[1..])?).collect();
        let has_level = operands.len() > source.def(op).fixed_operand_count();

        let has_web_layers = image.arrayed && self.target.needs.is_web();
        if has_web_layers && kind == gpu::IMAGE_READ {
            operands[1] = self.rebuilt_from_place_and_layer(operands[1]);
        }

        let is_storage = global.attrs.has(keys::WRITES);
        let mut flags = ImageOperands::NONE;
        if !is_storage && image.dim != Dim::DimBuffer {
            flags = ImageOperands::LOD;
            operands.extend((!has_level).then(|| self.word(0)));
        } else if has_level {
            return Err(Diagnostic::error("unsupported", self.loc, "only a read-only image has mip levels"));
        } else if is_storage && global.attrs.has(keys::READS) && self.target.needs.has_vulkan_memory_model() {
            flags = ImageOperands::NON_PRIVATE_TEXEL;
        }
        let literals = if flags.is_empty() { Attrs::NONE } else { spirv::with_literals(&[flags.bits()]) };
        let capabilities = &mut self.target.needs.capabilities;
        let opcode = match kind {
            gpu::IMAGE_SIZE => {
                capabilities.insert(Capability::ImageQuery);
                let opcode =
                    if flags == ImageOperands::LOD { Opcode::ImageQuerySizeLod } else { Opcode::ImageQuerySize };
                let ty = self.result_type(op)?;
                let size = self.emit(opcode, &operands, ty);
                return if has_web_layers { self.size_with_layers(op, size).map(Some) } else { Ok(Some(size)) };
            }
            gpu::IMAGE_WRITE => {
                capabilities.insert(Capability::StorageImageWriteWithoutFormat);
                operands[2] = self.retype(operands[2], texel);
                self.effect(Opcode::ImageWrite, &operands, literals);
                return Ok(None);
            }
            _ if is_storage => {
                capabilities.insert(Capability::StorageImageReadWithoutFormat);
                Opcode::ImageRead
            }
            _ => Opcode::ImageFetch,
        };
        let (value, ty) = (self.emit_with(opcode, &operands, texel, literals), self.result_type(op)?);
        Ok(Some(self.retype(value, ty)))
    }

    /// A use of a texture through its sampler, which are both in `handle`.
    fn lookup(&mut self, op: Op, handle: Value, channel: Type) -> Result<Value> {
        let (kind, ty) = (self.source.kind(op), self.result_type(op)?);
        let lookup = Lookup::of(self.source, op).ok_or_else(|| self.unconvertible(op))?;
        let (mut flags, of_level) = match &lookup.level {
            Level::Implicit(None) => (ImageOperands::NONE, &[][..]),
            Level::Implicit(bias) => (ImageOperands::BIAS, bias.as_slice()),
            Level::Explicit(level) => (ImageOperands::LOD, std::slice::from_ref(level)),
            Level::Gradients(both) => (ImageOperands::GRAD, &both[..]),
        };
        let is_implicit = matches!(lookup.level, Level::Implicit(_));
        if is_implicit && kind != gpu::IMAGE_GATHER {
            self.only_in(Stage::Fragment, "sampling without a level of detail");
        }
        flags.set(ImageOperands::CONST_OFFSET, lookup.offset.is_some());
        flags.set(ImageOperands::MIN_LOD, lookup.min_level.is_some());
        let capabilities = &mut self.target.needs.capabilities;
        capabilities.extend(lookup.min_level.map(|_| Capability::MinLod));
        capabilities.extend((kind == gpu::IMAGE_LEVEL_OF).then_some(Capability::ImageQuery));
        let opcode = match (kind, lookup.reference.is_some(), is_implicit) {
            (gpu::IMAGE_LEVEL_OF, ..) => Opcode::ImageQueryLod,
            (gpu::IMAGE_GATHER, false, _) => Opcode::ImageGather,
            (gpu::IMAGE_GATHER, true, _) => Opcode::ImageDrefGather,
            (_, false, true) => Opcode::ImageSampleImplicitLod,
            (_, false, false) => Opcode::ImageSampleExplicitLod,
            (_, true, true) => Opcode::ImageSampleDrefImplicitLod,
            (_, true, false) => Opcode::ImageSampleDrefExplicitLod,
        };
        let selector = lookup.reference.or(lookup.channel);
        let given = [
            &[lookup.coordinates],
            selector.as_slice(),
            of_level,
            lookup.offset.as_slice(),
            lookup.min_level.as_slice(),
        ];
        let operands: Values = std::iter::once(handle).chain(self.values(&given.concat())?).collect();
        let literals = if flags.is_empty() { Attrs::NONE } else { spirv::with_literals(&[flags.bits()]) };
        let given_type = if kind == gpu::IMAGE_LEVEL_OF { ty } else { channel.with_lanes(ty.lanes()) };
        let value = self.emit_with(opcode, &operands, given_type, literals);
        Ok(self.retype(value, ty))
    }

    /// naga cuts the layer off a coordinate, and panics unless the module has the type of what is left.
    fn rebuilt_from_place_and_layer(&mut self, coordinate: Value) -> Value {
        let [x, y, layer] = [0, 1, 2].map(|lane| self.extract(coordinate, lane, Type::I32));
        let place = self.emit(Opcode::CompositeConstruct, &[x, y], Type::I32.with_lanes(2));
        self.emit(Opcode::CompositeConstruct, &[place, layer], Type::I32.with_lanes(3))
    }

    /// naga's size of an image array lacks the layers. Our translation mends an extraction of them, but wgpu does not.
    fn size_with_layers(&mut self, query: Op, size: Value) -> Result<Value> {
        let source = self.source;
        let reads_layers = |user| source.kind(user) != vector::EXTRACT || vector::lane_of(source, user) == 2;
        let needs_layers = source.uses(source.result(query)).any(|used| reads_layers(used.op));
        if needs_layers && self.target.options.shading_language.is_none() {
            let fault = self.target.needs.lacks(self.loc, "the number of an image's layers in SPIR-V");
            return Err(fault.help("a sampler needs it too; WGSL has it, with --emit wgsl"));
        }
        let [width, height] = [0, 1].map(|lane| self.extract(size, lane, Type::I32));
        let layers = if needs_layers { self.extract(size, 2, Type::I32) } else { self.word(0) };
        Ok(self.emit(Opcode::CompositeConstruct, &[width, height, layers], Type::I32.with_lanes(3)))
    }

    /// The image, together with its sampler or alone.
    fn load_image(&mut self, global: &Item, image: Image, with_sampler: bool) -> Result<Value> {
        let plain = Shape::Image(image).intern(self.target.cx);
        let ty =
            if global.attrs.has(keys::COMBINED) { Shape::SampledImage(plain).intern(self.target.cx) } else { plain };
        if with_sampler && ty == plain {
            self.target.needs.not_on_the_web(self.loc, "images that are bound with their sampler")?;
            let message = "only a read-only image of a vertex or fragment entry point has a sampler of its own";
            return Err(Diagnostic::error("wrong-stage", self.loc, message).help("use read_imagef with a sampler_t"));
        }
        let element = global.attrs.int(keys::INDEX).zip(global.attrs.int(keys::LENGTH));
        let key = match element {
            // The elements of an array are globals of their own, which share one variable.
            Some((_, length)) => {
                self.target.needs.not_on_the_web(self.loc, "arrays of textures")?;
                let [set, binding] = [keys::SET, keys::BINDING].map(|key| global.attrs.int(key).unwrap_or(0));
                let access = [keys::READS, keys::WRITES].map(|key| global.attrs.has(key));
                (format!("{set}.{binding} {access:?}").into(), array_of(ty, length as u64).intern(self.target.cx))
            }
            None => (global.name.clone(), ty),
        };
        if !self.target.variables.views.contains_key(&key) {
            if self.target.variables.views.keys().any(|(name, _)| *name == global.name) {
                self.target.needs.not_on_the_web(self.loc, "images that are read as two types")?;
            }
            let view = self.declare_image(global, image, key.1)?;
            self.target.variables.views.insert(key.clone(), view);
        }
        let mut variable = self.reference(&self.target.variables.views[&key].variable.clone());
        if let Some((index, _)) = element {
            let (index, pointer) = (self.word(index as u32), self.target.pointer_to(StorageClass::UniformConstant, ty));
            variable = self.emit(Opcode::AccessChain, &[variable, index], pointer);
        }
        let loaded = self.emit(Opcode::Load, &[variable], ty);
        Ok(if with_sampler || ty == plain { loaded } else { self.emit(Opcode::Image, &[loaded], plain) })
    }

    fn declare_image(&mut self, global: &Item, image: Image, ty: Type) -> Result<View> {
        let (needs, is_storage) = (&mut self.target.needs, global.attrs.has(keys::WRITES));
        let mut decorations = binding_of(global);
        if is_storage {
            needs.not_on_the_web(self.loc, "writable images without a fixed format")?;
            if !global.attrs.has(keys::READS) {
                decorations.set(decoration::NON_READABLE, ());
            } else if !needs.has_vulkan_memory_model() {
                decorations.set(decoration::COHERENT, ());
            }
        }
        if image.dim == Dim::DimBuffer || image.dim == Dim::Dim1D && image.arrayed {
            needs.not_on_the_web(self.loc, "image buffers and arrays of 1D images")?;
        }
        if image.dim == Dim::DimCube {
            needs.not_on_the_web(self.loc, "cube maps, which are bound with their sampler")?;
        }
        needs.capabilities.extend(match image.dim {
            Dim::DimCube if image.arrayed => Some(Capability::SampledCubeArray),
            Dim::Dim1D => Some(if is_storage { Capability::Image1D } else { Capability::Sampled1D }),
            Dim::DimBuffer => Some(if is_storage { Capability::ImageBuffer } else { Capability::SampledBuffer }),
            _ => None,
        });
        let class = StorageClass::UniformConstant;
        Ok(View {
            variable: self.target.add_variable(
                global.name.split('[').next().unwrap_or_default(),
                class,
                ty,
                decorations,
            ),
            class,
            layout: Layout::Single,
            element: ty,
        })
    }

    /// No instruction of a shader knows the format, so the host gives it.
    fn image_format(&mut self, op: Op, global: &Item) -> Result<Value> {
        let (mut lanes, mut defaults) = (Values::new(), [0, 0]);
        if self.target.needs.is_web() && !self.target.options.is_for_webgpu() {
            let message = "the host cannot give an image's format in this language, so it is taken to be 8-bit RGBA";
            self.target.warnings.push(Diagnostic::warning("assumed-image-format", self.loc, message));
            defaults = [CLK_RGBA, CLK_UNORM_INT8];
        }
        for (id, default) in global.attrs.list(keys::FORMAT_IDS).iter().filter_map(Attr::as_int).zip(defaults) {
            lanes.push(self.spec_constant(id as u32, Type::I32, default)?);
        }
        let ty = self.result_type(op)?;
        Ok(self.emit(Opcode::CompositeConstruct, &lanes, ty))
    }
}
