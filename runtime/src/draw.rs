//! Draws triangles into an image, off screen, with a vertex and a fragment entry point of one module.
//! The pipeline is the plainest there is: one colour target, no depth, no blending, no culling.

use crate::bindings::Bindings;
use crate::buffer::Buffer;
use crate::descriptors::Descriptors;
use crate::image::{self, Image};
use crate::objects::{Objects, make};
use crate::shader::Shader;
use crate::{Device, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{self, ImageShape, Launch, Texels, refusal};
use aclspv_common::reflection::{Argument, ArgumentKind, DataType, Kernel, NumberClass, Reflection, Stage};
use ash::vk::{self, ShaderStageFlags as Stages};

/// One draw. The vertex launch's global size is the number of vertices, of which each three make a triangle.
pub struct Draw<'l, 'a> {
    /// An input with a location takes one value for each vertex. Other inputs, and outputs, take `Arg::Null`.
    pub vertex: &'l mut Launch<'a>,
    pub fragment: &'l mut Launch<'a>,
    /// It keeps its texels where nothing is drawn.
    pub target: launch::Image<'a>,
}

/// A vertex input, with a buffer of its own.
struct Attribute {
    location: u32,
    format: vk::Format,
    stride: u32,
    buffer: Buffer,
}

impl Device {
    pub fn draw(&self, words: &[u32], record: &Reflection, draw: Draw) -> Result<()> {
        let entries =
            [draw.vertex.check_stage(record, Stage::Vertex)?, draw.fragment.check_stage(record, Stage::Fragment)?];
        let vertices = draw.vertex.grid.global[0];
        check_varyings(entries)?;
        self.check_target(&draw.target)?;
        let objects = &mut Objects::new(self)?;
        let module = Shader::module(objects, words)?;
        let attributes = attributes(objects, entries[0], draw.vertex, vertices)?;
        let mut descriptors = Descriptors::default();
        let mut stages = Vec::new();
        for (entry, launch) in entries.into_iter().zip([draw.vertex, draw.fragment]) {
            let shader = Shader::new(module, &entry.name, record, launch.spec_values(entry));
            stages.push((shader, Bindings::new(objects, entry, launch, &mut descriptors)?, launch));
        }
        let layout = descriptors.bind(objects, vk::PipelineBindPoint::GRAPHICS, Stages::VERTEX | Stages::FRAGMENT)?;
        let canvas = Canvas::new(objects, &draw.target)?;
        let pipeline = pipeline(objects, layout, &canvas, [&stages[0].0, &stages[1].0], &attributes)?;
        canvas.draw(objects, pipeline, &attributes, vertices);
        let arrivals: Vec<_> =
            stages.iter_mut().map(|(_, bindings, launch)| bindings.download(objects, launch)).collect();
        objects.finish()?;
        for ((_, bindings, launch), arrivals) in stages.into_iter().zip(arrivals) {
            bindings.collect(objects, arrivals, launch);
        }
        if let Texels::Mutable(texels) = draw.target.texels {
            texels.copy_from_slice(&canvas.image.staging.bytes(objects)[..texels.len()]);
        }
        Ok(())
    }

    fn check_target(&self, target: &launch::Image) -> Result<()> {
        if !self.family.queue_flags.contains(vk::QueueFlags::GRAPHICS) {
            return Err(unsupported("the device cannot draw"));
        }
        target.check(ImageShape::D2).map_err(|why| refusal(format!("the target {why}")))?;
        within("the width of the target", target.size[0], self.limits().max_framebuffer_width)?;
        within("the height of the target", target.size[1], self.limits().max_framebuffer_height)
    }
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

fn attributes(objects: &mut Objects, entry: &Kernel, launch: &Launch, vertices: u32) -> Result<Vec<Attribute>> {
    let mut all = Vec::new();
    for (input, arg) in entry.args.iter().zip(&launch.args) {
        let ArgumentKind::Input { location: Some(location) } = input.kind else { continue };
        let (name, stride, given) = (&input.name, input.type_size, arg.bytes().len());
        if (given as u64) < u64::from(vertices) * u64::from(stride) {
            return Err(refusal(format!(
                "the input '{name}' has {given} bytes, too few for {vertices} vertices of {stride}"
            )));
        }
        within("vertex inputs", u64::from(location) + 1, objects.device.limits().max_vertex_input_attributes)?;
        let format = attribute_format(input.data_type)
            .ok_or_else(|| unsupported(format!("the input '{name}' is not made of 1 to 4 floats, ints or uints")))?;
        let buffer = Buffer::new(objects, arg.bytes(), vk::BufferUsageFlags::VERTEX_BUFFER)?;
        all.push(Attribute { location, format, stride, buffer });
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
    image: Image,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    area: vk::Rect2D,
}

impl Canvas {
    fn new(objects: &mut Objects, target: &launch::Image) -> Result<Canvas> {
        let image = Image::new(objects, target, ImageShape::D2, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        let layout = vk::ImageLayout::GENERAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(image::vulkan_format(target.format))
            .samples(vk::SampleCountFlags::TYPE_1)
            .initial_layout(layout)
            .final_layout(layout)];
        let colours = [vk::AttachmentReference { attachment: 0, layout }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = make!(objects, create_render_pass, destroy_render_pass, info)?;
        let ([width, height, _], views) = (target.size, [image.view]);
        let info =
            vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(width).height(height);
        let framebuffer = make!(objects, create_framebuffer, destroy_framebuffer, info.layers(1))?;
        Ok(Canvas { image, pass, framebuffer, area: vk::Extent2D { width, height }.into() })
    }

    /// Records the draw, and the copy of its result to the host.
    fn draw(&self, objects: &Objects, pipeline: vk::Pipeline, attributes: &[Attribute], vertices: u32) {
        let (device, commands) = (&objects.device.raw, objects.commands);
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
        objects.barrier(&[]);
        // SAFETY: the pipeline was made for this pass and these attributes, whose buffers hold every vertex.
        unsafe {
            device.cmd_begin_render_pass(commands, &begin.render_area(self.area), vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            for (binding, attribute) in (0..).zip(attributes) {
                device.cmd_bind_vertex_buffers(commands, binding, &[attribute.buffer.raw], &[0]);
            }
            device.cmd_draw(commands, vertices, 1, 0, 0);
            device.cmd_end_render_pass(commands);
        }
        objects.barrier(&[]);
        self.image.download(objects);
    }
}

fn pipeline(
    objects: &mut Objects,
    layout: vk::PipelineLayout,
    canvas: &Canvas,
    shaders: [&Shader; 2],
    attributes: &[Attribute],
) -> Result<vk::Pipeline> {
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
        .layout(layout)
        .render_pass(canvas.pass);
    let device = objects.device;
    // SAFETY: the module is valid and admitted, and the layout follows its record.
    objects.own_pipeline(unsafe { device.raw.create_graphics_pipelines(device.pipeline_cache, &[info], None) })
}
