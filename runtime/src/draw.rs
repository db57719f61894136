//! Draws triangles into an image, off screen, with a vertex and a fragment entry point of one module.
//! The pipeline is the plainest there is: one colour target, no depth, no blending, no culling.

use crate::batch::Batch;
use crate::bindings::{self, Bindings};
use crate::gpu::{Gpu, Owned, make};
use crate::layout::Layout;
use crate::module::Shader;
use crate::{Module, Vulkan, buffer, image, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind, DataType, Kernel, NumberClass, Stage};
use aclspv_device::{Arg, Dispatch, Executable, Image, refusal};
use ash::vk::{self, ShaderStageFlags as Stages};
use std::sync::Arc;

/// A vertex input, with a buffer of its own.
struct Attribute {
    location: u32,
    format: vk::Format,
    stride: u32,
    buffer: vk::Buffer,
    offset: u64,
}

impl Vulkan {
    /// Draws, and waits for it. The vertex stage's global size is the number of vertices, three for each triangle.
    /// Its inputs with a location take one value for each. The 2D `target` keeps its texels where nothing is drawn.
    pub fn draw(&self, module: &Module, stages @ [vertex, fragment]: [&Dispatch; 2], target: &Image) -> Result<()> {
        let (gpu, record, vertices) = (&self.gpu, module.reflection(), vertex.grid.global[0]);
        let entries = [vertex.check_stage(record, Stage::Vertex)?, fragment.check_stage(record, Stage::Fragment)?];
        check_varyings(entries)?;
        check_target(gpu, target)?;
        let shader = |index: usize| {
            bindings::check(gpu, entries[index], stages[index])?;
            module.shader(&entries[index].name, &stages[index].spec_values(entries[index]))
        };
        let (shaders, attributes) = ([shader(0)?, shader(1)?], attributes(gpu, entries[0], vertex, vertices)?);
        let layout = Layout::new(gpu, &entries, Stages::VERTEX | Stages::FRAGMENT)?;
        self.with_batch(false, |batch| {
            let mut bindings = Bindings::default();
            let mut record = || {
                entries.into_iter().zip(stages).try_for_each(|(entry, stage)| bindings.add(batch, entry, stage))?;
                bindings.bind(batch, &layout, vk::PipelineBindPoint::GRAPHICS)?;
                let canvas = Canvas::new(batch, target)?;
                let pipeline = pipeline(gpu, &layout, &canvas, shaders.each_ref(), &attributes)?;
                let drawn = canvas.draw(batch, pipeline.raw, &attributes, vertices);
                batch.hold((pipeline, canvas));
                drawn
            };
            record().and(batch.flush())
        })?
    }
}

fn check_target(gpu: &Gpu, target: &Image) -> Result<()> {
    if !gpu.family.queue_flags.contains(vk::QueueFlags::GRAPHICS) {
        return Err(unsupported("the device cannot draw"));
    }
    image::require(gpu, target.layout, vk::FormatFeatureFlags::COLOR_ATTACHMENT)?;
    within("the width of the target", target.layout.size[0], gpu.limits().max_framebuffer_width)?;
    within("the height of the target", target.layout.size[1], gpu.limits().max_framebuffer_height)
}

/// Refuses a fragment input that the vertex stage does not write, as the same type.
fn check_varyings([vertex, fragment]: [&Kernel; 2]) -> Result<()> {
    for input in &fragment.args {
        let ArgumentKind::Input { location: location @ Some(number) } = input.kind else { continue };
        let feeds =
            |output: &Argument| output.kind == ArgumentKind::Output { location } && output.data_type == input.data_type;
        if !vertex.args.iter().any(feeds) {
            let (name, ty) = (&input.name, &input.type_name);
            return Err(refusal(format!(
                "the input '{name}' needs a {ty} output of '{}' at location {number}",
                vertex.name
            )));
        }
    }
    Ok(())
}

fn attributes(gpu: &Arc<Gpu>, entry: &Kernel, stage: &Dispatch, vertices: u32) -> Result<Vec<Attribute>> {
    let mut all = Vec::new();
    for (input, arg) in entry.args.iter().zip(&stage.args) {
        let ArgumentKind::Input { location: Some(location) } = input.kind else { continue };
        let (name, stride) = (&input.name, input.type_size);
        let values = if let Arg::Buffer(view) = arg { Some(view) } else { None };
        let Some(values) = values.filter(|view| view.size() >= u64::from(vertices) * u64::from(stride)) else {
            let given = values.map_or(0, |view| view.size());
            return Err(refusal(format!(
                "the input '{name}' has {given} bytes, too few for {vertices} vertices of {stride}"
            )));
        };
        within("vertex inputs", u64::from(location) + 1, gpu.limits().max_vertex_input_attributes)?;
        let format = attribute_format(input.data_type)
            .ok_or_else(|| unsupported(format!("the input '{name}' is not made of 1 to 4 floats, ints or uints")))?;
        all.push(Attribute { location, format, stride, buffer: buffer::raw(gpu, values)?, offset: values.offset() });
    }
    Ok(all)
}

fn attribute_format(data_type: DataType) -> Option<vk::Format> {
    use vk::Format as F;
    let number = data_type.number().filter(|number| number.size == 4)?;
    let formats = match number.class {
        NumberClass::Float => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT],
        NumberClass::Signed => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32_SINT, F::R32G32B32A32_SINT],
        NumberClass::Unsigned => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT],
    };
    formats.get(usize::from(number.lanes).checked_sub(1)?).copied()
}

/// The target, and the render pass that draws into it.
struct Canvas {
    framebuffer: Owned<vk::Framebuffer>,
    pass: Owned<vk::RenderPass>,
    area: vk::Rect2D,
}

impl Canvas {
    fn new(batch: &mut Batch, target: &Image) -> Result<Canvas> {
        let (gpu, layout) = (batch.gpu, image::LAYOUT);
        let attachments = [vk::AttachmentDescription::default()
            .format(image::vulkan_format(target.layout.format))
            .samples(vk::SampleCountFlags::TYPE_1)
            .initial_layout(layout)
            .final_layout(layout)];
        let colours = [vk::AttachmentReference { attachment: 0, layout }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = make!(gpu, create_render_pass, destroy_render_pass, info)?;
        let ([width, height, _], views) = (target.layout.size, [batch.texture(target)?.view()]);
        let info =
            vk::FramebufferCreateInfo::default().render_pass(pass.raw).attachments(&views).width(width).height(height);
        let framebuffer = make!(gpu, create_framebuffer, destroy_framebuffer, info.layers(1))?;
        Ok(Canvas { pass, framebuffer, area: vk::Extent2D { width, height }.into() })
    }

    fn draw(&self, batch: &mut Batch, pipeline: vk::Pipeline, attributes: &[Attribute], vertices: u32) -> Result<()> {
        let (device, commands) = (&batch.gpu.raw, batch.commands()?);
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass.raw).framebuffer(self.framebuffer.raw);
        // SAFETY: the pipeline was made for this pass and these attributes, whose buffers hold every vertex.
        unsafe {
            device.cmd_begin_render_pass(commands, &begin.render_area(self.area), vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            for (binding, attribute) in (0..).zip(attributes) {
                device.cmd_bind_vertex_buffers(commands, binding, &[attribute.buffer], &[attribute.offset]);
            }
            device.cmd_draw(commands, vertices, 1, 0, 0);
            device.cmd_end_render_pass(commands);
        }
        batch.barrier(&[])
    }
}

fn pipeline(
    gpu: &Arc<Gpu>,
    layout: &Layout,
    canvas: &Canvas,
    shaders: [&Shader; 2],
    attributes: &[Attribute],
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
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let (scissors, vk::Extent2D { width, height }) = ([canvas.area], canvas.area.extent);
    let viewports = [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let targets = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout.handle.raw)
        .render_pass(canvas.pass.raw);
    // SAFETY: the module is valid and admitted, and the layout follows its record.
    gpu.own_pipeline(unsafe { gpu.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) })
}
