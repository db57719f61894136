// Runs the kernel of shaders.cl and draws its pair of shaders. Every binding comes from the reflection record.

const canvas = document.querySelector("canvas");

/**
 * The entries of a kernel's bind group.
 * @param {{args: Array<Record<string, any>>}} kernel its part of the record
 * @param {Record<string, GPUBindingResource>} resources by the name of their parameter
 * @param {GPUSampler} sampler for each texture that is sampled
 * @returns {GPUBindGroupEntry[]}
 */
function entries(kernel, resources, sampler) {
    return kernel.args
        .filter((argument) => argument.name in resources)
        .flatMap((argument) => [
            { binding: argument.binding, resource: resources[argument.name] },
            ...(argument.sampler ? [{ binding: argument.sampler.binding, resource: sampler }] : []),
        ]);
}

/** @returns {Promise<number>} how many pixels lie inside the set */
async function main() {
    const adapter = await navigator.gpu?.requestAdapter();
    if (!adapter) throw new Error("this browser has no WebGPU");
    const device = await adapter.requestDevice();
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code: await (await fetch("build/shaders.wgsl")).text() });
    const record = await (await fetch("build/shaders.wgsl.json")).json();
    const kernels = Object.fromEntries(record.kernels.map((kernel) => [kernel.name, kernel]));
    const stage = (name) => ({ module, entryPoint: kernels[name].entry_point ?? name });

    const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const picture = device.createTexture({
        size: [canvas.width, canvas.height],
        format: kernels.mandelbrot.args[0].image_format,
        usage: GPUTextureUsage.STORAGE_BINDING | GPUTextureUsage.TEXTURE_BINDING,
    });
    const inside = device.createBuffer({ size: 4, usage: STORAGE | COPY_SRC });
    const size = device.createBuffer({ size: 16, usage: UNIFORM | COPY_DST });
    const answer = device.createBuffer({ size: 4, usage: MAP_READ | COPY_DST });
    device.queue.writeBuffer(size, kernels.mandelbrot.args[2].offset, new Int32Array([canvas.width]));
    const resources = { picture: picture.createView(), inside: { buffer: inside }, size: { buffer: size } };
    const sampler = device.createSampler({ magFilter: "linear" });
    const group = (pipeline, name) =>
        device.createBindGroup({
            layout: pipeline.getBindGroupLayout(0),
            entries: entries(kernels[name], resources, sampler),
        });

    const commands = device.createCommandEncoder();
    const computing = device.createComputePipeline({ layout: "auto", compute: stage("mandelbrot") });
    const launch = commands.beginComputePass();
    const [width, height] = kernels.mandelbrot.workgroup_size;
    launch.setPipeline(computing);
    launch.setBindGroup(0, group(computing, "mandelbrot"));
    launch.dispatchWorkgroups(canvas.width / width, canvas.height / height);
    launch.end();
    commands.copyBufferToBuffer(inside, 0, answer, 0, 4);

    const format = navigator.gpu.getPreferredCanvasFormat();
    const context = canvas.getContext("webgpu");
    context.configure({ device, format });
    const fragment = { ...stage("paint"), targets: [{ format }] };
    const drawing = device.createRenderPipeline({ layout: "auto", vertex: stage("cover"), fragment });
    const view = context.getCurrentTexture().createView();
    const draw = commands.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
    draw.setPipeline(drawing);
    draw.setBindGroup(0, group(drawing, "paint"));
    draw.draw(3);
    draw.end();
    device.queue.submit([commands.finish()]);

    const fault = await device.popErrorScope();
    if (fault) throw new Error(fault.message);
    await answer.mapAsync(GPUMapMode.READ);
    return new Uint32Array(answer.getMappedRange())[0];
}

document.querySelector("#status").textContent = await main().then(
    (count) => `${count} pixels lie inside the set.`,
    (error) => `It failed: ${error.message}`,
);
