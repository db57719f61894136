"""A minimal OpenGL 4.5 host for the tests: binds a module as its reflection record says, through EGL with no window.

opengl.py MODULE RECORD compute KERNEL GROUPS LOCAL ARG..    each ARG is a file, which is rewritten, or a size
opengl.py MODULE RECORD draw VERTEX FRAGMENT SIZE OUTPUT     three vertices, with no buffers, into RGBA8 pixels
"""

import ctypes as c
import json
import sys
from pathlib import Path
from typing import Any

NO_OPENGL = 77
EGL_PLATFORM_SURFACELESS, EGL_OPENGL_API = 0x31DD, 0x30A2
EGL_CORE_4_5 = (0x3098, 4, 0x30FB, 5, 0x30FD, 1, 0x3038)
SHADER_KINDS = {"compute": 0x91B9, "vertex": 0x8B31, "fragment": 0x8B30}
SHADER_STORAGE_BUFFER, UNIFORM_BUFFER, DYNAMIC_COPY = 0x90D2, 0x8A11, 0x88EA
SPIR_V, LINK_STATUS, ALL_BARRIERS = 0x9551, 0x8B82, 0xFFFFFFFF
FRAMEBUFFER, RENDERBUFFER, COLOR_ATTACHMENT = 0x8D40, 0x8D41, 0x8CE0
RGBA8, RGBA, UNSIGNED_BYTE, TRIANGLES = 0x8058, 0x1908, 0x1401, 4

Entry = dict[str, Any]


class OpenGl:
    def __init__(self) -> None:
        self.egl = c.CDLL("libEGL.so.1")
        for name in ("eglGetPlatformDisplay", "eglCreateContext", "eglGetProcAddress"):
            getattr(self.egl, name).restype = c.c_void_p
        display = c.c_void_p(self.egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None))
        self.egl.eglInitialize(display, None, None)
        self.egl.eglBindAPI(EGL_OPENGL_API)
        context = self.egl.eglCreateContext(display, None, None, words(list(EGL_CORE_4_5)))
        if not context or not self.egl.eglMakeCurrent(display, None, None, c.c_void_p(context)):
            raise OSError("EGL gives no OpenGL 4.5 context")

    def __call__(self, name: str, *args: object) -> int:
        def function(name: str) -> Any:
            return c.CFUNCTYPE(c.c_uint)(self.egl.eglGetProcAddress(f"gl{name}".encode()))

        result = int(function(name)(*args))
        if error := function("GetError")():
            sys.exit(f"gl{name}: error {error:#x}")
        return result

    def create(self, kind: str) -> int:
        name = c.c_uint()
        self(f"Create{kind}", 1, c.byref(name))
        return name.value

    def use(self, module: bytes, stages: list[tuple[Entry, dict[int, int]]]) -> None:
        program = self("CreateProgram")
        for entry, specs in stages:
            shader = self("CreateShader", SHADER_KINDS[entry["stage"]])
            self("ShaderBinary", 1, words([shader]), SPIR_V, module, len(module))
            ids, values = words(list(specs)), words(list(specs.values()))
            self("SpecializeShaderARB", shader, entry["name"].encode(), len(specs), ids, values)
            self("AttachShader", program, shader)
        self("LinkProgram", program)
        is_linked, log = c.c_int(), c.create_string_buffer(4096)
        self("GetProgramiv", program, LINK_STATUS, c.byref(is_linked))
        if not is_linked:
            self("GetProgramInfoLog", program, len(log), None, log)
            sys.exit(log.value.decode())
        self("UseProgram", program)

    def bind(self, target: int, binding: int, data: bytes) -> int:
        buffer, data = self.create("Buffers"), data + bytes(-len(data) % 16)
        self("NamedBufferData", buffer, c.c_ssize_t(len(data)), data, DYNAMIC_COPY)
        self("BindBufferBase", target, binding, buffer)
        return buffer


def words(values: list[int]) -> "c.Array[c.c_uint]":
    return (c.c_uint * len(values))(*values)


def compute(gl: OpenGl, module: bytes, kernel: Entry, groups: int, local: int, args: list[str]) -> None:
    specs = dict(zip(kernel["workgroup_size_spec_ids"] or [], (local, 1, 1), strict=False))
    values: dict[int, bytearray] = {}
    results = {}
    for slot, arg in zip(kernel["args"], args, strict=True):
        if slot["kind"] == "workgroup":
            specs[slot["spec_id"]] = -(-int(arg) // slot["element_size"])
        elif slot["kind"] == "uniform_value":
            block = values.setdefault(slot["binding"], bytearray())
            block += bytes(slot["offset"] - len(block)) + Path(arg).read_bytes()
        elif slot["kind"] == "uniform_buffer":
            gl.bind(UNIFORM_BUFFER, slot["binding"], Path(arg).read_bytes())
        else:
            results[Path(arg)] = gl.bind(SHADER_STORAGE_BUFFER, slot["binding"], Path(arg).read_bytes())
    for binding, block in values.items():
        gl.bind(UNIFORM_BUFFER, binding, bytes(block))
    gl.use(module, [(kernel, specs)])
    gl("DispatchCompute", groups, 1, 1)
    gl("MemoryBarrier", ALL_BARRIERS)
    for path, buffer in results.items():
        data = c.create_string_buffer(path.stat().st_size)
        gl("GetNamedBufferSubData", buffer, c.c_ssize_t(0), c.c_ssize_t(len(data)), data)
        path.write_bytes(data.raw)


def draw(gl: OpenGl, module: bytes, stages: list[Entry], size: int) -> bytes:
    gl.use(module, [(entry, {}) for entry in stages])
    target = gl.create("Renderbuffers")
    gl("NamedRenderbufferStorage", target, RGBA8, size, size)
    gl("BindFramebuffer", FRAMEBUFFER, gl.create("Framebuffers"))
    gl("FramebufferRenderbuffer", FRAMEBUFFER, COLOR_ATTACHMENT, RENDERBUFFER, target)
    gl("BindVertexArray", gl.create("VertexArrays"))
    gl("Viewport", 0, 0, size, size)
    gl("DrawArrays", TRIANGLES, 0, 3)
    pixels = c.create_string_buffer(4 * size * size)
    gl("ReadPixels", 0, 0, size, size, RGBA, UNSIGNED_BYTE, pixels)
    return pixels.raw


def main(module_path: str, record_path: str, job: str, *args: str) -> None:
    try:
        gl = OpenGl()
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(NO_OPENGL)
    module = Path(module_path).read_bytes()
    entries = {entry["name"]: entry for entry in json.loads(Path(record_path).read_text())["kernels"]}
    if job == "compute":
        compute(gl, module, entries[args[0]], int(args[1]), int(args[2]), list(args[3:]))
    else:
        Path(args[3]).write_bytes(draw(gl, module, [entries[name] for name in args[:2]], int(args[2])))


if __name__ == "__main__":
    main(*sys.argv[1:])
