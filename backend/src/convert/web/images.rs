//! Images on the web: a writable one names its format, and a sampler is a variable of its own.

use crate::convert::Target;
use crate::convert::function::Function;
use crate::convert::image::class_of;
use crate::convert::variables::{Layout, View, binding_of};
use aclspv_common::diagnostic::Result;
use aclspv_common::storage_format::StorageFormat;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{Image, Shape};
use aclspv_dialects::texture::Lookup;
use aclspv_dialects::{gpu, keys, vector};
use aclspv_ir::{Item, Op, OpKind, Type, Value, Values, eval};

impl Target<'_> {
    /// The format of a writable image whose texels are moved as `channel`. Other targets fix none.
    pub fn storage_format(&mut self, image: &Item, channel: Type, loc: Loc) -> Result<Option<StorageFormat>> {
        if !self.needs.is_web() || !image.attrs.has(keys::WRITES) {
            return Ok(None);
        }
        let (class, is_read) = (class_of(channel), image.attrs.has(keys::READS));
        let stated = image.attrs.str(keys::FORMAT).and_then(StorageFormat::named);
        let Some(format) = stated.or_else(|| StorageFormat::usual(class, is_read)) else { return Ok(None) };
        if format.class != class && self.survey.channels.contains_key(&image.name) {
            let message = format!("the format {} does not hold what this moves: {class:?} numbers", format.name);
            return Err(Diagnostic::error("wrong-format", loc, message).help("give this image its own --image-format"));
        } else if is_read && !format.has_one_channel() && self.options.is_for_webgpu() {
            let fault = self.needs.lacks(image.loc, "images of several channels that are both read and written");
            self.warnings.extend(self.options.browser_refuses(fault)?);
        }
        self.needs.capabilities.extend(format.has_two_channels().then_some(Capability::StorageImageExtendedFormats));
        Ok(Some(format))
    }

    pub fn is_sampler(&self, ty: Type) -> bool {
        matches!(Shape::of(self.cx, ty), Some(Shape::Sampler))
    }
}

impl Function<'_, '_> {
    /// Joins a loaded image with the sampler that the host binds for it.
    pub fn with_own_sampler(&mut self, global: &Item, image: Value) -> Value {
        let (ty, class) = (Shape::Sampler.intern(self.target.cx), StorageClass::UniformConstant);
        let key = (global.name.clone(), ty);
        if !self.target.variables.views.contains_key(&key) {
            let binding = global.attrs.int(keys::SAMPLER_BINDING).unwrap_or_default();
            let decorations = binding_of(global).with(decoration::BINDING, binding);
            let variable = self.target.add_variable(&format!("{}.sampler", global.name), class, ty, decorations);
            self.target
                .variables
                .views
                .insert(key.clone(), View { variable, class, layout: Layout::Single, element: ty });
        }
        let variable = self.reference(&self.target.variables.views[&key].variable.clone());
        let sampler = self.emit(Opcode::Load, &[variable], ty);
        let both = Shape::SampledImage(self.body.ty(image)).intern(self.target.cx);
        self.emit(Opcode::SampledImage, &[image, sampler], both)
    }

    pub fn check_web_lookup(&self, kind: OpKind, lookup: &Lookup, image: Image) -> Result<()> {
        let lacking = match kind {
            gpu::IMAGE_LEVEL_OF => "the level that a lookup would take",
            gpu::IMAGE_SAMPLE if !image.channel.is_float() => "samples of a texture of integers",
            _ if lookup.min_level.is_some() => "a least level for one lookup",
            _ => return Ok(()),
        };
        Err(self.target.needs.lacks(self.loc, lacking))
    }

    /// naga cuts the layer off a coordinate, and panics unless the module has the type of what is left.
    /// It also cuts off a layer's fraction, where others round.
    pub fn rebuilt_from_place_and_layer(&mut self, coordinate: Value) -> Value {
        let (ty, scalar) = (self.body.ty(coordinate), self.body.ty(coordinate).scalar());
        let place: Values = (0..ty.lanes() - 1).map(|lane| self.extract(coordinate, lane, scalar)).collect();
        let place = self.emit(Opcode::CompositeConstruct, &place, scalar.with_lanes(ty.lanes() - 1));
        let mut layer = self.extract(coordinate, ty.lanes() - 1, scalar);
        if scalar.is_float() {
            let half = self.body.constant(scalar, eval::float_to_bits(scalar, 0.5));
            layer = self.emit(Opcode::FAdd, &[layer, half], scalar);
        }
        self.emit(Opcode::CompositeConstruct, &[place, layer], ty)
    }

    /// naga's size of an image array lacks the layers. Our translation mends an extraction of them, but wgpu does not.
    pub fn size_with_layers(&mut self, query: Op, size: Value) -> Result<Value> {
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
}
