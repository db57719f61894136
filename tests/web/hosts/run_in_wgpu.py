"""Runs kernels in wgpu. Each line of input is a launch as JSON, and each line of output what went wrong, or null.

A launch has `shader`, the path of WGSL or SPIR-V; `entry_point`; `groups`; `constants`; and `bindings`. Each binding has
a `binding` number, a `type` and the `file` with its bytes, which is rewritten. An image has its `size` too.
"""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import wgpu

Json = dict[str, Any]
BUFFER_USAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_SRC
TEXEL_SIZE = 16


def rows(size: list[int]) -> Json:
    return {"bytes_per_row": size[0] * TEXEL_SIZE, "rows_per_image": size[1]}


def texture(device: Any, binding: Json) -> tuple[Json, Any]:
    size, view = binding["size"], binding["view"]
    usage = "TEXTURE_BINDING|STORAGE_BINDING|COPY_DST|COPY_SRC"
    made = device.create_texture(size=size, dimension=view[:2], format="rgba32float", usage=usage)
    device.queue.write_texture({"texture": made}, Path(binding["file"]).read_bytes(), rows(size), size)
    if binding["type"] == "storage-texture":
        layout = {"access": "write-only", "format": "rgba32float", "view_dimension": view}
        return {"storage_texture": layout}, made.create_view(dimension=view)
    return {"texture": {"sample_type": "unfilterable-float", "view_dimension": view}}, made.create_view(dimension=view)


def buffer(device: Any, binding: Json) -> tuple[Json, Any]:
    data = Path(binding["file"]).read_bytes()
    made = device.create_buffer_with_data(data=data + bytes(-len(data) % 16), usage=BUFFER_USAGE)
    return {"buffer": {"type": binding["type"]}}, {"buffer": made}


def run(device: Any, launch: Json) -> None:
    layouts, entries = [], []
    for binding in launch["bindings"]:
        layout, resource = (texture if binding["type"].endswith("texture") else buffer)(device, binding)
        layouts.append({"binding": binding["binding"], "visibility": wgpu.ShaderStage.COMPUTE, **layout})
        entries.append({"binding": binding["binding"], "resource": resource})
    layout = device.create_bind_group_layout(entries=layouts)
    shader = Path(launch["shader"])
    module = device.create_shader_module(code=shader.read_text() if shader.suffix == ".wgsl" else shader.read_bytes())
    pipeline = device.create_compute_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[layout]),
        compute={"module": module, "entry_point": launch["entry_point"], "constants": launch["constants"]},
    )

    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    compute.dispatch_workgroups(*launch["groups"])
    compute.end()
    device.queue.submit([encoder.finish()])
    for binding, entry in zip(launch["bindings"], entries, strict=True):
        if binding["type"] == "storage":
            file = Path(binding["file"])
            file.write_bytes(device.queue.read_buffer(entry["resource"]["buffer"])[: file.stat().st_size])
        elif binding["type"] == "storage-texture":
            source, size = {"texture": entry["resource"].texture}, binding["size"]
            Path(binding["file"]).write_bytes(device.queue.read_texture(source, rows(size), size))


def main() -> None:
    logging.getLogger("wgpu").setLevel(logging.ERROR)
    adapters = wgpu.gpu.enumerate_adapters_sync()
    device = next(adapter for adapter in adapters if adapter.info["backend_type"] != "OpenGL").request_device_sync()
    print("null", flush=True)
    for line in sys.stdin:
        try:
            run(device, json.loads(line))
            print("null", flush=True)
        except wgpu.GPUError as error:
            print(json.dumps(str(error)), flush=True)


if __name__ == "__main__":
    main()
