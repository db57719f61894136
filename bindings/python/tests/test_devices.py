"""Tests of devices, their buffers and events, and of Ctrl-C."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import unittest
from typing import Any

import aclspv
import numpy as np

SOURCE = r"""
typedef struct { uchar tag; float weight; } Item;
kernel void add(global int *x, global const int *y, int by) { x[get_global_id(0)] += by * y[get_global_id(0)]; }
kernel void weigh(global Item *items, float2 by, ulong big) { items[get_global_id(0)].weight = by.y + (big >> 62); }
kernel void say(char n) { printf("%d\n", n); }
kernel void spin(volatile global int *x) { while (x[0] == 0) x[1]++; }
"""
PROGRAM = aclspv.Program(SOURCE).build()


class Foreign:
    """An array of another library, which offers DLPack alone."""

    def __init__(self, array: Any):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnTheInterpreter(unittest.TestCase):
    def open(self) -> aclspv.Device:
        return aclspv.Device("interp")

    def setUp(self) -> None:
        self.device = self.open()
        self.kernels = self.device.load(PROGRAM)

    def test_buffers_keep_their_contents(self) -> None:
        x, y = self.device.zeros(5, np.int32), self.device.buffer(np.arange(-2, 3, dtype=np.int32))
        for by in range(-3, 500):
            self.kernels.add(5, None, x, y, by)
        self.assertEqual(x.get().tolist(), [sum(range(-3, 500)) * n for n in range(-2, 3)])

    def test_slices_share_their_buffer(self) -> None:
        rows = self.device.buffer(np.arange(192, dtype=np.int32).reshape(3, 64))
        self.kernels.add(2, None, rows[2:], rows[1:2], -1)
        rows[:1].fill(-7)
        rows[-2:-1].copy_from(rows[:1])
        self.assertEqual(np.asarray(rows)[:, :3].tolist(), [[-7] * 3, [-7] * 3, [64, 64, 130]])
        self.assertEqual(rows[2:1].get().shape, (0, 64))

    def test_structs_vectors_and_large_values(self) -> None:
        items = self.device.zeros(2, PROGRAM.dtype("Item"))
        self.kernels.weigh(2, None, items, (0, -0.5), 2**64 - 1)
        self.assertEqual(items.get()["weight"].tolist(), [2.5, 2.5])

    def test_dlpack_goes_both_ways(self) -> None:
        strided: Any = Foreign(np.arange(6, dtype=np.int32)[::2])
        x = self.device.buffer(strided)
        self.kernels.add(3, None, x, x, 1)
        shared = np.from_dlpack(x)
        del x
        self.assertEqual(shared.tolist(), [0, 4, 8])

    def test_events_have_times_and_output_comes_with_a_wait(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            first, second = self.kernels.say(1, None, -1), self.kernels.say(1, None, np.int8(2))
            second.wait()
        self.assertEqual(printed.getvalue(), "-1\n2\n")
        self.assertTrue(first.done and first.seconds > 0 and first.span[0] < second.span[1])

    def test_wrong_arguments_are_named(self) -> None:
        x = self.device.zeros(128, np.int32)
        for args, reason in [
            ((x, x), "takes 3 arguments"),
            ((x, np.zeros(4, np.int32), 1), "'y' of add: it takes a Buffer"),
            ((x, self.device.zeros(4, np.float32), 1), "it points to int, but the array holds float32"),
            ((x, x, 2**40), "'by' of add"),
            ((x, x, 1.5), "'by' of add"),
            ((x[1:], x, 1), "no multiple of 256"),
            ((aclspv.Device("interp").zeros(4, np.int32), x, 1), "another device"),
        ]:
            with self.subTest(reason), self.assertRaisesRegex((TypeError, ValueError, aclspv.Error), reason):
                self.kernels.add(1, None, *args)
        with self.assertRaisesRegex(TypeError, "holds int32, not int64"):
            x.set(np.zeros(128, np.int64))


@unittest.skipUnless(len(aclspv.devices()) > 1 or os.getenv("ACLSPV_REQUIRE_DEVICES") == "1", "no Vulkan device")
class OnVulkan(OnTheInterpreter):
    def open(self) -> aclspv.Device:
        device = aclspv.Device(0)
        self.assertNotEqual(device.info.kind, "interpreter")
        return device

    def test_a_forked_child_gets_an_error_and_does_not_hang(self) -> None:
        script = """
d = aclspv.Device(0); x = d.zeros(2, np.int32); x.get()
if os.fork() == 0:
    try: x.get()
    except aclspv.Error as error: print(error.diagnostics[0].code, flush=True)
    os._exit(0)
os.wait()"""
        self.assertEqual(python(script).communicate(timeout=60)[0], "device-lost\n")


def python(script: str) -> "subprocess.Popen[str]":
    head = f"import os, aclspv, numpy as np\nprogram = aclspv.Program({SOURCE!r}).build()\n"
    return subprocess.Popen([sys.executable, "-c", head + script], stdout=subprocess.PIPE, text=True)


class Faults(unittest.TestCase):
    def test_a_fault_is_raised_once_by_the_next_wait(self) -> None:
        device = aclspv.Device(check=True)
        x = device.zeros(2, np.int32)
        device.load(PROGRAM).add(3, None, x, x, 1)
        with self.assertRaisesRegex(aclspv.Error, "out-of-bounds"):
            x.get()
        device.finish()

    def test_ctrl_c_stops_a_launch(self) -> None:
        direct = "program.spin(512, None, np.zeros(2, np.int32), max_steps=0)"
        queued = "d = aclspv.Device(max_steps=0); x = d.zeros(2, np.int32); d.load(program).spin(512, None, x); x.get()"
        profiled = direct.replace("spin(", "spin.profile(")
        traced = direct.replace("spin(", "spin.trace(511, ")
        for launch in (direct, queued, profiled, traced):
            child = python(f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.2, lambda: print(flush=True)).start()
    {launch}
except KeyboardInterrupt:
    y = np.ones(1, np.int32); program.add(1, None, y, y, 2); print(y[0])""")
            assert child.stdout
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.communicate(timeout=60)[0], "3\n")

    def test_the_interpreter_works_in_a_forked_child(self) -> None:
        script = """
d = aclspv.Device("interp"); k = d.load(program); x = d.buffer(np.ones(8192, np.int32))
k.add(8192, None, x, x, 1).wait()
if os.fork() == 0:
    k.add(8192, None, x, x, 1); print(x.get().sum(), flush=True); os._exit(0)
os.wait()"""
        self.assertEqual(python(script).communicate(timeout=60)[0], f"{4 * 8192}\n")
