//! The instructions for images. OpenCL's images have no channel type, so each is a variable for each type it is used as.

use super::Target;
use super::function::Function;
use super::invocation::with_stated_sign;
use super::memory::global_at;
use super::too_early;
use super::variables::{Layout, View, array_of, binding_of};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::Sort;
use aclspv_common::reflection::{Argument, ImageShape, Kernel, NumberClass, Stage};
use aclspv_common::storage_format::StorageFormat;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Capability, Dim, ImageOperands, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Image, Shape};
use aclspv_dialects::texture::{Level, Lookup};
use aclspv_dialects::{gpu, keys, mem};
use aclspv_ir::{Attr, Attrs, Body, Item, Name, Op, Sign, Type, Value, Values};
use indexmap::IndexSet;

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
    let has_sampler = global.attrs.has(keys::COMBINED) || global.attrs.has(keys::SAMPLER_BINDING);
    // Depths that nothing can compare are read like any red channel.
    let depth = u32::from(global.attrs.has(keys::DEPTH) && has_sampler);
    Image { channel, dim, depth, arrayed: shape.is_array(), multisampled: false, sampled, format: 0 }
}

pub fn class_of(channel: Type) -> NumberClass {
    match channel.sign() {
        _ if channel.is_float() => NumberClass::Float,
        Sign::Signed => NumberClass::Signed,
        _ => NumberClass::Unsigned,
    }
}

impl Target<'_> {
    /// Adds to a kernel's record what its code does with each image. It uses `globals`.
    pub fn report_images(&self, kernel: &mut Kernel, globals: &IndexSet<Name>) {
        let is_image =
            |argument: &&mut Argument| matches!(argument.sort(), Sort::Image(_)) && argument.array_index.is_none();
        for argument in kernel.args.iter_mut().filter(is_image) {
            let binding = argument.binding().map(|place| (place.set.into(), place.binding.into()));
            let is_it = |global: &Item| global.attrs.int(keys::SET).zip(global.attrs.int(keys::BINDING)) == binding;
            let used = self.variables.views.iter().filter(|(_, view)| globals.contains(&view.variable));
            let used =
                used.filter_map(|((name, ty), _)| Some((self.source.item(name).filter(|global| is_it(global))?, *ty)));
            let (samplers, images): (Vec<_>, Vec<_>) = used.partition(|&(_, ty)| self.is_sampler(ty));
            argument.sampler = argument.sampler.filter(|_| !samplers.is_empty());
            if let [(global, ty)] = images[..] {
                argument.texel_class = self.survey.channels.get(&global.name).copied().map(class_of);
                if let Some(Shape::Image(image)) = Shape::of(self.cx, ty) {
                    let format = StorageFormat::ALL.into_iter().find(|format| format.number == image.format);
                    argument.image_format = format.map(|format| format.name.into());
                    argument.compares |= image.depth == 1 && argument.sampler.is_some();
                }
            }
        }
    }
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
        let (mut image, texel) = (describe(global, channel), channel.with_lanes(4));
        let fixed_format = self.target.storage_format(global, channel, self.loc)?;
        image.format = fixed_format.map_or(0, |format| format.number);
        let is_lookup = matches!(kind, gpu::IMAGE_SAMPLE | gpu::IMAGE_GATHER | gpu::IMAGE_LEVEL_OF);
        let handle = self.load_image(global, image, is_lookup)?;
        if is_lookup {
            return self.lookup(op, handle, image).map(Some);
        } else if kind == gpu::IMAGE_LEVELS {
            self.target.needs.capabilities.insert(Capability::ImageQuery);
            return Ok(Some(self.emit(Opcode::ImageQueryLevels, &[handle], Type::I32)));
        }
        let mut operands: Values = std::iter::once(handle).chain(self.values(&source.operands(op)[1..])?).collect();
        let has_level = operands.len() > source.def(op).fixed_operand_count();

        let has_web_layers = image.arrayed && self.target.needs.is_web();
        if has_web_layers && kind != gpu::IMAGE_SIZE {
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
                capabilities.extend(fixed_format.is_none().then_some(Capability::StorageImageWriteWithoutFormat));
                operands[2] = self.retype(operands[2], texel);
                self.effect(Opcode::ImageWrite, &operands, literals);
                return Ok(None);
            }
            _ if is_storage => {
                capabilities.extend(fixed_format.is_none().then_some(Capability::StorageImageReadWithoutFormat));
                Opcode::ImageRead
            }
            _ => Opcode::ImageFetch,
        };
        let (value, ty) = (self.emit_with(opcode, &operands, texel, literals), self.result_type(op)?);
        Ok(Some(self.retype(value, ty)))
    }

    /// A use of a texture through its sampler, which are both in `handle`.
    fn lookup(&mut self, op: Op, handle: Value, image: Image) -> Result<Value> {
        let (kind, ty, channel) = (self.source.kind(op), self.result_type(op)?, image.channel);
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
        let mut operands: Values = std::iter::once(handle).chain(self.values(&given.concat())?).collect();
        if self.target.needs.is_web() {
            self.check_web_lookup(kind, &lookup, image)?;
            if image.arrayed {
                operands[1] = self.rebuilt_from_place_and_layer(operands[1]);
            }
        }
        let literals = if flags.is_empty() { Attrs::NONE } else { spirv::with_literals(&[flags.bits()]) };
        let given_type = if kind == gpu::IMAGE_LEVEL_OF { ty } else { channel.with_lanes(ty.lanes()) };
        let value = self.emit_with(opcode, &operands, given_type, literals);
        Ok(self.retype(value, ty))
    }

    /// The image, together with its sampler or alone.
    fn load_image(&mut self, global: &Item, image: Image, with_sampler: bool) -> Result<Value> {
        let plain = Shape::Image(image).intern(self.target.cx);
        let ty =
            if global.attrs.has(keys::COMBINED) { Shape::SampledImage(plain).intern(self.target.cx) } else { plain };
        let has_own_sampler = global.attrs.has(keys::SAMPLER_BINDING);
        if with_sampler && ty == plain && !has_own_sampler {
            if self.target.needs.is_web() && self.target.options.shading_language.is_none() {
                return Err(self
                    .target
                    .needs
                    .lacks(self.loc, "samplers in SPIR-V")
                    .help("WGSL has them, with --emit wgsl"));
            }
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
            if self.target.variables.views.keys().any(|key| key.0 == global.name && !self.target.is_sampler(key.1)) {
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
        if with_sampler && has_own_sampler {
            return Ok(self.with_own_sampler(global, loaded));
        }
        Ok(if with_sampler || ty == plain { loaded } else { self.emit(Opcode::Image, &[loaded], plain) })
    }

    fn declare_image(&mut self, global: &Item, image: Image, ty: Type) -> Result<View> {
        let (needs, is_storage) = (&mut self.target.needs, global.attrs.has(keys::WRITES));
        let mut decorations = binding_of(global);
        if is_storage {
            if !global.attrs.has(keys::READS) {
                decorations.set(decoration::NON_READABLE, ());
            } else if !needs.has_vulkan_memory_model() && !needs.is_web() {
                decorations.set(decoration::COHERENT, ());
            }
        }
        if image.dim == Dim::DimBuffer || image.dim == Dim::Dim1D && image.arrayed {
            needs.not_on_the_web(self.loc, "image buffers and arrays of 1D images")?;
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
        let channel = self.target.survey.channels.get(&global.name).copied().unwrap_or(Type::F32);
        if let Some(format) = self.target.storage_format(global, channel, self.loc)? {
            defaults = format.codes.map(u64::from);
        } else if self.target.needs.is_web() && !self.target.options.is_for_webgpu() {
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
