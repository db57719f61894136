//! Draws triangles into images, off screen, with a vertex and a fragment entry point of one module.

use crate::batch::Batch;
use crate::bindings::{self, Bindings};
use crate::gpu::{Gpu, Owned, make};
use crate::layout::Layout;
use crate::module::Shader;
use crate::{Module, Vulkan, buffer, image, overlap, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Kernel, NumberClass, NumberType};
use aclspv_device::draw::{Blend, Cull, Draw, colour_output, varyings};
use aclspv_device::{Arg, Dispatch, Image, View, printf};
use ash::vk::{self, FormatFeatureFlags as Features, ShaderStageFlags as Stages};
use std::sync::Arc;

/// A vertex input, with a binding of its own.
struct Attribute {
    location: u32,
    format: vk::Format,
    stride: u32,
    buffer: vk::Buffer,
    offset: u64,
}

impl Vulkan {
    /// Draws, waits for it, and gives what `printf` wrote. `entries` are what [`Draw::check`] gave.
    pub fn draw(&self, module: &Module, draw: &Draw, entries: [&Kernel; 2]) -> Result<Vec<u8>> {
        let (gpu, stages) = (&self.gpu, [(entries[0], &draw.vertex), (entries[1], &draw.fragment)]);
        check_images(gpu, draw)?;
        stages.into_iter().try_for_each(|(entry, stage)| bindings::check(gpu, entry, stage))?;
        overlap::check(gpu, &stages)?;
        let loaded = module.loaded_for(&stages)?;
        let shaders = stages.map(|(entry, stage)| module.shader(&loaded, &entry.name, &stage.spec_values(entry)));
        let attributes = attributes(gpu, entries[0], &draw.vertex)?;
        let layout = Layout::new(gpu, &entries, Stages::VERTEX | Stages::FRAGMENT)?;
        self.with_batch(false, |batch| {
            let mut bindings = Bindings::default();
            let mut record = || {
                stages.into_iter().try_for_each(|(entry, stage)| bindings.add(batch, entry, stage))?;
                bindings.bind(batch, &layout, vk::PipelineBindPoint::GRAPHICS)?;
                let canvas = Canvas::new(batch, draw)?;
                let pipeline = canvas.pipeline(gpu, &layout, shaders.each_ref(), &attributes, draw, entries[1])?;
                let drawn = canvas.draw(batch, pipeline.raw, &attributes, draw.vertex.grid.global);
                batch.hold((pipeline, canvas));
                drawn.and_then(|()| bindings.finish(batch))
            };
            let (printf_buffers, mut printed) = (record(), Vec::new());
            batch.flush()?;
            for calls in printf_buffers?.iter().filter_map(View::to_vec) {
                printf::render_buffer(&calls, &mut printed);
            }
            Ok(printed)
        })?
    }
}

fn check_images(gpu: &Gpu, draw: &Draw) -> Result<()> {
    if !gpu.family.queue_flags.contains(vk::QueueFlags::GRAPHICS) {
        return Err(unsupported("the device cannot draw"));
    }
    let blending =
        if draw.state.blend == Blend::Replace { Features::empty() } else { Features::COLOR_ATTACHMENT_BLEND };
    draw.colours
        .iter()
        .try_for_each(|colour| image::require(gpu, colour.layout, Features::COLOR_ATTACHMENT | blending))?;
    draw.depth.iter().try_for_each(|depth| image::require(gpu, depth.layout, Features::DEPTH_STENCIL_ATTACHMENT))?;
    within("the colour images of a target", draw.colours.len() as u64, gpu.limits().max_color_attachments)?;
    within("the width of the target", draw.size()[0], gpu.limits().max_framebuffer_width)?;
    within("the height of the target", draw.size()[1], gpu.limits().max_framebuffer_height)
}

fn attributes(gpu: &Arc<Gpu>, entry: &Kernel, stage: &Dispatch) -> Result<Vec<Attribute>> {
    let mut all = Vec::new();
    for (index, part) in varyings(entry, false) {
        let (input, Arg::Buffer(values)) = (&entry.args[index], &stage.args[index]) else { continue };
        let (name, location, stride) = (&input.name, part.location, input.type_size);
        within("vertex inputs", u64::from(location) + 1, gpu.limits().max_vertex_input_attributes)?;
        within("vertex inputs", all.len() as u64 + 1, gpu.limits().max_vertex_input_bindings)?;
        within("the bytes of a vertex", stride, gpu.limits().max_vertex_input_binding_stride)?;
        let format = attribute_format(part.number).filter(|_| part.component == 0).ok_or_else(|| {
            unsupported(format!("the input '{name}' is not made of 1 to 4 floats, ints or uints at each location"))
        })?;
        let (buffer, offset) = (buffer::raw(gpu, values)?, values.offset() + u64::from(part.offset));
        all.push(Attribute { location, format, stride, buffer, offset });
    }
    Ok(all)
}

fn attribute_format(number: NumberType) -> Option<vk::Format> {
    use vk::Format as F;
    let formats = match number.class {
        NumberClass::Float => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT],
        NumberClass::Signed => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32_SINT, F::R32G32B32A32_SINT],
        NumberClass::Unsigned => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT],
    };
    formats.get(usize::from(number.lanes).checked_sub(1)?).copied().filter(|_| number.size == 4)
}

fn blend_state(blend: Blend, is_written: bool) -> vk::PipelineColorBlendAttachmentState {
    use vk::BlendFactor as Factor;
    let of_new = if blend == Blend::Alpha { Factor::SRC_ALPHA } else { Factor::ONE };
    let of_old = if blend == Blend::Add { Factor::ONE } else { Factor::ONE_MINUS_SRC_ALPHA };
    vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(if is_written { vk::ColorComponentFlags::RGBA } else { vk::ColorComponentFlags::empty() })
        .blend_enable(blend != Blend::Replace)
        .src_color_blend_factor(of_new)
        .dst_color_blend_factor(of_old)
        .src_alpha_blend_factor(Factor::ONE)
        .dst_alpha_blend_factor(of_old)
}

/// The images of a draw, and the render pass that draws into them.
struct Canvas {
    framebuffer: Owned<vk::Framebuffer>,
    pass: Owned<vk::RenderPass>,
    area: vk::Rect2D,
}

impl Canvas {
    fn new(batch: &mut Batch, draw: &Draw) -> Result<Canvas> {
        let (gpu, layout) = (batch.gpu, image::LAYOUT);
        let describe = |image: &Image| {
            vk::AttachmentDescription::default()
                .format(image::vulkan_format(image.layout))
                .samples(vk::SampleCountFlags::TYPE_1)
                .initial_layout(layout)
                .final_layout(layout)
        };
        let attachments = Vec::from_iter(draw.images().map(describe));
        let indices = 0..attachments.len() as u32;
        let references = Vec::from_iter(indices.map(|attachment| vk::AttachmentReference { attachment, layout }));
        let (colours, depth) = references.split_at(draw.colours.len());
        let subpass = vk::SubpassDescription::default().color_attachments(colours);
        let subpasses = [depth.first().map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = make!(gpu, create_render_pass, destroy_render_pass, info)?;

        let views: Vec<_> = draw.images().map(|image| Ok(batch.texture(image)?.view())).collect::<Result<_>>()?;
        let [width, height] = draw.size();
        let info =
            vk::FramebufferCreateInfo::default().render_pass(pass.raw).attachments(&views).width(width).height(height);
        let framebuffer = make!(gpu, create_framebuffer, destroy_framebuffer, info.layers(1))?;
        Ok(Canvas { pass, framebuffer, area: vk::Extent2D { width, height }.into() })
    }

    fn draw(
        &self,
        batch: &mut Batch,
        pipeline: vk::Pipeline,
        attributes: &[Attribute],
        [vertices, instances, _]: [u32; 3],
    ) -> Result<()> {
        let (device, commands) = (batch.gpu.raw(), batch.commands()?);
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass.raw).framebuffer(self.framebuffer.raw);
        // SAFETY: the pipeline was made for this pass and these attributes, whose buffers hold every vertex.
        unsafe {
            device.cmd_begin_render_pass(commands, &begin.render_area(self.area), vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            for (binding, attribute) in (0..).zip(attributes) {
                device.cmd_bind_vertex_buffers(commands, binding, &[attribute.buffer], &[attribute.offset]);
            }
            device.cmd_draw(commands, vertices, instances, 0, 0);
            device.cmd_end_render_pass(commands);
        }
        batch.barrier(&[])
    }

    fn pipeline(
        &self,
        gpu: &Arc<Gpu>,
        layout: &Layout,
        shaders: [&Shader; 2],
        attributes: &[Attribute],
        Draw { colours, state, .. }: &Draw,
        fragment: &Kernel,
    ) -> Result<Owned<vk::Pipeline>> {
        let values = shaders.map(Shader::specialization);
        let stages = [shaders[0].stage(Stages::VERTEX, &values[0]), shaders[1].stage(Stages::FRAGMENT, &values[1])];
        let describe = |(binding, &Attribute { location, format, stride, .. })| {
            let buffer = vk::VertexInputBindingDescription { binding, stride, input_rate: vk::VertexInputRate::VERTEX };
            (buffer, vk::VertexInputAttributeDescription { location, binding, format, offset: 0 })
        };
        let (buffers, inputs): (Vec<_>, Vec<_>) = (0..).zip(attributes).map(describe).unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&inputs);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let (scissors, vk::Extent2D { width, height }) = ([self.area], self.area.extent);
        let viewports = [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let culled = match state.cull {
            Cull::None => vk::CullModeFlags::NONE,
            Cull::Back => vk::CullModeFlags::BACK,
            Cull::Front => vk::CullModeFlags::FRONT,
        };
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0).cull_mode(culled);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        // With no depth image, Vulkan makes no test.
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(!state.keeps_depth)
            .depth_compare_op(image::compare_op(state.depth_test));
        let target = |location| blend_state(state.blend, colour_output(fragment, location).is_some());
        let targets = Vec::from_iter((0..colours.len()).map(target));
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout.handle.raw)
            .render_pass(self.pass.raw);
        // SAFETY: the module is valid and admitted, and the layout follows its record.
        gpu.own_pipeline(unsafe { gpu.raw().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) })
    }
}
