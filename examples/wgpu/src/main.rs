//! Runs a kernel written in C on wgpu, and checks it against the CPU. `aclspv reflect` shows the bindings used here.

use wgpu::BufferUsages as Usages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const TEXT: &[u8] = include_bytes!("../histogram.cl");
const GROUPS: u32 = 2;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::include_spirv!(concat!(env!("OUT_DIR"), "/histogram.spv"))),
        entry_point: Some("histogram"),
        compilation_options: Default::default(),
        cache: None,
    });

    // Buffers are bound from left to right. By-value arguments follow, in one uniform buffer of 16-byte rows.
    let buffer =
        |contents: &[u8], usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let arguments = [
        buffer(&[0; 1024], Usages::STORAGE | Usages::COPY_SRC),
        buffer(TEXT, Usages::STORAGE),
        buffer(bytemuck::bytes_of(&[TEXT.len() as u32, 0, 0, 0]), Usages::UNIFORM),
    ];
    let entries = [0, 1, 2]
        .map(|binding| wgpu::BindGroupEntry { binding, resource: arguments[binding as usize].as_entire_binding() });
    let layout = &pipeline.get_bind_group_layout(0);
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });

    let result = buffer(&[0; 1024], Usages::MAP_READ | Usages::COPY_DST);
    let mut commands = device.create_command_encoder(&Default::default());
    let mut pass = commands.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(GROUPS, 1, 1);
    drop(pass);
    commands.copy_buffer_to_buffer(&arguments[0], 0, &result, 0, None);
    queue.submit([commands.finish()]);
    result.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let counts: [u32; 256] = bytemuck::pod_read_unaligned(&result.get_mapped_range(..)?);
    let expected: [u32; 256] =
        std::array::from_fn(|bin| TEXT.iter().filter(|&&byte| usize::from(byte) == bin).count() as u32);
    assert_eq!(counts, expected);
    println!("{} counted {} bytes, {} of them spaces", adapter.get_info().name, TEXT.len(), counts[usize::from(b' ')]);
    Ok(())
}
