"""`aclspv exec --check` and `--capture`, on PyOpenCL programs that know nothing of them."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Any

HEAD = """
import numpy as np, pyopencl as cl
from pyopencl import mem_flags as mf, map_flags
device = cl.get_platforms()[0].get_devices(cl.device_type.{kind})[0]
c = cl.Context([device]); q = cl.CommandQueue(c)
p = cl.Program(c, open("k.cl").read()).build(["-I", ".", "-DBY=2"])
copy, shift, weigh, blend = (cl.Kernel(p, name) for name in ("copy", "shift", "weigh", "blend"))
def buffer(values, flags=0, dtype=np.int32): return cl.Buffer(c, flags | mf.COPY_HOST_PTR, hostbuf=np.array(values, dtype))
"""
SOURCE = """typedef struct { int tag; float mass; } Body;
void put(global Body *p, int i, float mass) { p[i].mass = mass; }
kernel void copy(global int *to, global int *from) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void shift(global Body *p, int by) { put(p, get_global_id(0) + by, 1); }
kernel void weigh(global float *x, global float *same, local int *spare, global int *none, Body b, float3 v, long n) {
    x[get_global_id(0)] = same[get_global_id(0)] * BY + b.mass + v.z + (n >> 40) + (none != 0);
}
kernel void blend(read_only image2d_t from, write_only image2d_t to, sampler_t s) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, s, at + (int2)(1, 0)));
}
"""


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "k.cl").write_text(SOURCE)

    def aclspv(self, *words: str) -> "subprocess.CompletedProcess[str]":
        command = [os.environ["ACLSPV"], *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, check=False)

    def run_program(self, script: str, *options: str, kind: str = "ALL") -> "subprocess.CompletedProcess[str]":
        return self.aclspv(
            "exec", *options, "--", sys.executable, "-c", HEAD.format(kind=kind) + textwrap.dedent(script)
        )

    def findings(self, script: str, *options: str) -> list[dict[str, Any]]:
        done = self.run_program(script + "\nprint('ended')", "--check", "--json", "out.json", *options, kind="GPU")
        self.assertIn("ended", done.stdout, done.stderr)
        found: list[dict[str, Any]] = json.loads((self.folder / "out.json").read_text())["findings"]
        self.assertEqual(done.returncode, int(any(each["severity"] == "error" for each in found)))
        self.told = done.stderr
        return found

    def assert_twins(self, script: str, wrong: str, right: str, code: str, text: str) -> None:
        """The script has `@` where the two differ."""
        script = textwrap.dedent(script)
        (found,) = self.findings(script.replace("@", wrong))
        self.assertEqual(found["code"], code)
        self.assertIn(text, found["message"])
        self.assertEqual(self.findings(script.replace("@", right)), [])


class Checking(Case):
    SHIFTS = "for by in (0, 1, 1): shift(q, (4,), (2,), buffer([0] * 8), np.int32(by))\nq.finish()"

    def test_a_fault_is_told_once_with_its_stack_and_its_launch(self) -> None:
        (found,) = self.findings(self.SHIFTS)
        self.assertEqual(found["message"], "invocation 3 writes p[4].mass, but 'p' has 4 elements")
        self.assertEqual((found["location"]["line"], found["notes"][0]["location"]["line"]), (2, 4))
        self.assertEqual((found["launch"]["number"], found["launch"]["kernel"], found["occurrences"]), (2, "shift", 2))
        self.assertEqual(self.told.count("[out-of-bounds]"), 1)
        self.assertIn("1 fault in 3 launches\n  out-of-bounds: 'shift' at program.cl:2 (2 launches)", self.told)

    def test_a_known_fault_can_be_allowed(self) -> None:
        (self.folder / "known").write_bytes(b"\xef\xbb\xbfversion 1\r\n# why\r\nout-of-*:shi*:2\r\n")
        self.assertEqual(self.findings(self.SHIFTS, "--suppressions", "known"), [])
        self.assertIn("1 allowed finding", self.told)
        self.assertEqual(len(self.findings(self.SHIFTS, "--allow", "out-of-bounds:shift:3")), 1)
        self.assertEqual(self.aclspv("exec", "--check", "--allow", "races", "--", "true").returncode, 2)

    def test_a_program_from_a_binary_keeps_its_lines(self) -> None:
        script = "shift = cl.Kernel(cl.Program(c, [device], p.binaries).build(), 'shift')\n" + self.SHIFTS
        # PyOpenCL itself tries a call that fails on such a program.
        faults = [found for found in self.findings(script) if found["severity"] == "error"]
        self.assertEqual([fault["location"]["line"] for fault in faults], [2])

    def test_the_flags_of_buffers_hold(self) -> None:
        script = "copy(q, (2,), None, buffer([0, 0], mf.@), buffer([1, 2], mf.READ_ONLY))"
        self.assert_twins(script, "READ_ONLY", "WRITE_ONLY", "forbidden-access", "made 'to' read-only")

    def test_what_nothing_has_filled_is_followed_through_copies_and_launches(self) -> None:
        script = """
            a, b, d, e = (cl.Buffer(c, 0, 16) for _ in range(4))
            cl.enqueue_copy(q, a, np.zeros(2, np.int32))
            cl.enqueue_fill_buffer(q, a, np.int32(1), 8, @)
            cl.enqueue_copy(q, b, a)
            copy(q, (4,), None, d, b)
            copy(q, (4,), None, e, d)"""
        self.assert_twins(script, "4", "8", "uninitialised-value", "from 'from' is written to 'to', in invocation 3")

    def test_a_mapped_buffer_is_the_hosts(self) -> None:
        script = """
            x = cl.Buffer(c, 0, 8)
            view, _ = cl.enqueue_map_buffer(q, x, map_flags.WRITE, 0, (2,), np.int32)
            view[:] = 1
            @
            copy(q, (2,), None, buffer([0, 0]), x)"""
        self.assert_twins(script, "", "view.base.release(q)", "mapped-buffer", "'from', which the host has mapped")
        script = """
            x, y = buffer([1, 2]), buffer([3, 4])
            view, _ = cl.enqueue_map_buffer(q, @, map_flags.READ, 0, (2,), np.int32)
            copy(q, (2,), None, x, y)"""
        self.assert_twins(script, "x", "y", "mapped-buffer", "writes to[0], but the host has 'to' mapped for reading")

    def test_any_other_buffer_is_the_devices(self) -> None:
        script = """
            own = np.zeros(2, np.int32); x = cl.Buffer(c, mf.USE_HOST_PTR, hostbuf=own)
            copy(q, (2,), None, x, buffer([1, 2]))
            own[0] = 5
            @
            cl.enqueue_copy(q, np.empty_like(own), x)"""
        self.assert_twins(script, "", "cl.enqueue_copy(q, x, own)", "host-write", "while it was not mapped")
        script = """
            view, _ = cl.enqueue_map_buffer(q, buffer([1, 2]), map_flags.@, 0, (2,), np.int32)
            view[0] = 5
            view.base.release(q)"""
        self.assert_twins(script, "READ", "WRITE", "host-write", "mapped only for reading")

    def test_failed_calls_are_explained(self) -> None:
        calls = {
            "shift.set_arg(1, np.int64(0))": "argument 1 of 'shift', 'by', is one int (4 bytes), but the size is 8",
            "cl.enqueue_nd_range_kernel(q, copy, (1,), None)": "argument 0 of 'copy', 'to', has not been set",
            "copy(q, (5,), (2,), buffer([0]), buffer([0]))": "local size [2] does not divide the global size [5]",
            "cl.enqueue_copy(q, np.zeros(3, np.int32), buffer([0]))": "12 bytes at offset 0 do not fit in a buffer of 4",
            "cl.Kernel(p, 'cope')": "no kernel 'cope', only: copy, shift",
            "cl.Buffer(c, 0, 0)": "clCreateBuffer fails with CL_INVALID_BUFFER_SIZE",
            "cl.Program(c, 'kernel void k() { nope; }').build()": "program.cl:1:19: error",
        }
        found = self.findings("".join(f"try: {call}\nexcept cl.Error: pass\n" for call in calls))
        for text in calls.values():
            self.assertTrue(any(text in each["message"] for each in found), f"{text}\n{self.told}")


class Capturing(Case):
    def replay(self, script: str, *options: str) -> str:
        done = self.run_program(script, "--capture", "c.program_test", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        (self.folder / "k.cl").unlink()
        self.assertIn("1 passed", self.aclspv("test", "c.program_test").stdout)
        return self.aclspv("run", "c.program_test").stdout

    def test_every_kind_of_argument_comes_back(self) -> None:
        (self.folder / "body.h").write_text(SOURCE.splitlines()[0])
        (self.folder / "k.cl").write_text('#include "body.h"\n' + SOURCE.split("\n", 1)[1])
        script = """
            x = buffer([9, -0.25, 3, np.inf], dtype=np.float32)
            copy(q, (1,), None, buffer([0]), buffer([0]))
            for n in (0, -3 << 40):
                body, v = np.array([7, 0.5], np.float32), np.array([0, 0, 8, 0], np.float32)
                weigh(q, (2,), None, x, x, cl.LocalMemory(4), None, body, v, np.int64(n), global_offset=(1,))"""
        self.assertEqual(self.replay(script, "--launch", "weigh:2"), "x: float[4] = 9.0 21.5 34.5 inf\n")

    def test_images_and_samplers_come_back(self) -> None:
        script = """
            form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNORM_INT8)
            a, b = (cl.Image(c, mf.COPY_HOST_PTR, form, (3, 2), hostbuf=np.arange(6, dtype=np.uint8)) for _ in "ab")
            blend(q, (3, 2), None, a, b, cl.Sampler(c, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST))"""
        self.assertIn("to: uchar[6] = 1 2 2 4 5 5\n", self.replay(script, "--device", "interp"))

    def test_a_fault_comes_back(self) -> None:
        script = "copy(q, (2,), None, buffer([0, 0], mf.READ_ONLY), cl.Buffer(c, 0, 8))"
        self.assertEqual(self.run_program(script, "--check", "--capture", "c.program_test").returncode, 1)
        told = self.aclspv("run", "c.program_test", "--check").stderr
        self.assertIn("[forbidden-access]", told)
        self.assertIn("[uninitialised-value]", told)

    def test_a_launch_that_never_comes_is_an_error(self) -> None:
        done = self.run_program("", "--capture", "c.program_test", "--launch", "copy:2")
        self.assertEqual((done.returncode, (self.folder / "c.program_test").exists()), (1, False))
        self.assertIn("has not finished a launch 2 of 'copy'", done.stderr)
