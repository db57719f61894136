// Has Chrome's WebGPU, with its default limits, two features and no GPU, compile WGSL and make a pipeline of each kernel.
// Each line of input is JSON, with the path of a `shader` and its `kernels`. Each line of output is what went wrong, or null.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const installed = createRequire(`${process.argv[2]}/`).resolve("webgpu");
const { create } = await import(pathToFileURL(installed).href);
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice({ requiredFeatures: ["shader-f16", "subgroups"] });

/**
 * @param {{shader: string, kernels: string[], constants: Record<string, number>}} job
 * @returns {Promise<string | null>}
 */
async function check({ shader, kernels, constants }) {
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code: readFileSync(shader, "utf8") });
    for (const entryPoint of kernels) {
        device.createComputePipeline({ layout: "auto", compute: { module, entryPoint, constants } });
    }
    return (await device.popErrorScope())?.message ?? null;
}

console.log("null");
for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await check(JSON.parse(line))));
}
process.exit();
