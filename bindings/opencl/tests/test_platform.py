"""Tests of the platform through the real loader and PyOpenCL. `.ci/checks/opencl` runs them under `aclspv exec`."""

import ctypes
import os
import resource
import subprocess
import sys
import threading
import unittest
import unittest.mock
from typing import Any

import numpy as np
import pyopencl as cl

SOURCE = r"""
typedef struct { char tag; float weight; } Item;
kernel void add(global int *x, constant int *y, int by) { x[get_global_id(0)] += by * y[get_global_id(0)]; }
kernel void weigh(global Item *restrict items, local volatile uint *scratch, read_only image2d_t image) {}
kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(to, at, -read_imagei(from, sampler, at + (int2)(1, 0)));
}
kernel void say(long n) { printf("%ld\n", n); }
"""
DEVICES = cl.get_platforms()[0].get_devices()
COPY = cl.mem_flags.COPY_HOST_PTR


def python(script: str, *options: str) -> "subprocess.CompletedProcess[str]":
    head = "import numpy as np, pyopencl as cl\nc = cl.create_some_context(False); q = cl.CommandQueue(c)\n"
    command = [os.environ["ACLSPV"], "exec", *options, "--", sys.executable, "-c", head + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


class OnTheInterpreter(unittest.TestCase):
    index = -1

    @classmethod
    def setUpClass(cls) -> None:
        cls.device = DEVICES[cls.index]
        cls.context = cl.Context([cls.device])
        cls.queue = cl.CommandQueue(cls.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        cls.program = cl.Program(cls.context, SOURCE).build("-cl-kernel-arg-info -cl-nv-verbose")
        cls.add = cl.Kernel(cls.program, "add")

    def buffer(self, values: Any) -> Any:
        return cl.Buffer(self.context, COPY, hostbuf=np.array(values, np.int32))

    def test_a_kernel_reaches_the_end_of_a_buffer_that_is_larger_than_a_small_binding(self) -> None:
        count, last = 40 << 20, np.zeros(1, np.int32)
        large = cl.Buffer(self.context, 0, 4 * count)
        source = "kernel void mark(global int *x) { x[get_global_id(0)] = sizeof(size_t) * -8; }"
        cl.Program(self.context, source).build().mark(self.queue, (1,), None, large, global_offset=(count - 1,))
        cl.enqueue_copy(self.queue, last, large, src_offset=4 * (count - 1))
        self.assertEqual(last[0], -self.device.address_bits)

    def read(self, buffer: Any, queue: Any = None) -> list[int]:
        values = np.empty(buffer.size // 4, np.int32)
        cl.enqueue_copy(queue or self.queue, values, buffer)
        return list(map(int, values))

    def test_the_last_group_may_be_smaller_in_opencl_c_3(self) -> None:
        source = "kernel void k(global int *x) { x[get_global_id(0)] = 10 * get_local_size(0) + get_group_id(0); }"
        sizes = self.buffer([0] * 6)
        cl.Program(self.context, source).build("-cl-std=CL3.0").k(self.queue, (5,), (3,), sizes, global_offset=(1,))
        self.assertEqual(self.read(sizes), [0, 30, 30, 30, 21, 21])
        with self.assertRaisesRegex(cl.Error, "INVALID_WORK_GROUP_SIZE"):
            cl.Program(self.context, source).build().k(self.queue, (5,), (3,), sizes)

    def test_each_announced_extension_has_its_macro(self) -> None:
        names = [name for name in self.device.extensions.split() if name != "cl_khr_icd"]
        self.assertLessEqual({"cl_khr_subgroup_ballot", "cl_khr_integer_dot_product"}, set(names))
        self.assertNotIn("cl_intel_subgroups", names)
        cl.Program(self.context, "".join(f"_Static_assert({name});" for name in names)).build()

    def test_sub_buffers_overlap_and_launches_have_offsets(self) -> None:
        whole = self.buffer(range(130))
        tail = whole.get_sub_region(256, 264)
        self.add(self.queue, (2,), None, tail, whole, np.int32(-3), global_offset=(1,))
        self.assertEqual(self.read(whole)[64:68], [64, 62, 60, 67])
        with self.assertRaisesRegex(cl.Error, "MISALIGNED"):
            whole.get_sub_region(4, 4)

    def test_a_waiting_command_holds_up_no_other_out_of_order(self) -> None:
        queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        x, one, gate = self.buffer([1]), self.buffer([1]), cl.UserEvent(self.context)
        self.add(queue, (1,), None, x, x, np.int32(9), wait_for=[gate])
        self.add(queue, (1,), None, x, one, np.int32(-4)).wait()
        cl.enqueue_barrier(queue)
        self.add(queue, (1,), None, x, one, np.int32(5))
        self.assertEqual(self.read(x), [-3])
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
        self.assertEqual(self.read(x), [-25])

    def test_the_barrier_of_opencl_1_1_orders_an_out_of_order_queue(self) -> None:
        queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        x, one, gate = self.buffer([1]), self.buffer([1]), cl.UserEvent(self.context)
        self.add(queue, (1,), None, x, x, np.int32(9), wait_for=[gate])
        self.assertEqual(ctypes.CDLL("libOpenCL.so.1").clEnqueueBarrier(ctypes.c_void_p(queue.int_ptr)), 0)
        self.add(queue, (1,), None, x, one, np.int32(5))
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
        self.assertEqual(self.read(x), [15])

    def test_a_kernel_tells_its_attributes(self) -> None:
        attributes = ["reqd_work_group_size(2,3,1)", "vec_type_hint(uchar4)", "work_group_size_hint(8,1,1)"]
        program = cl.Program(self.context, f"kernel __attribute__(({','.join(attributes)})) void k() {{}}").build()
        self.assertEqual(cl.Kernel(program, "k").attributes.split(), attributes)

    def test_a_device_is_found_by_any_mask_that_has_its_type(self) -> None:
        self.assertIn(self.device, self.device.platform.get_devices(0xFF))

    def test_a_mapping_of_the_host_pointer_is_that_pointer(self) -> None:
        own = np.arange(-2, 3, dtype=np.int32)
        x = cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=own)
        self.add(self.queue, (5,), None, x, self.buffer([10] * 5), np.int32(1))
        mapped, _ = cl.enqueue_map_buffer(self.queue, x, cl.map_flags.READ | cl.map_flags.WRITE, 4, (3,), np.int32)
        self.assertEqual((mapped.ctypes.data, mapped.tolist()), (own[1:].ctypes.data, [9, 10, 11]))
        mapped[1] = -7
        mapped.base.release(self.queue)
        self.assertEqual(self.read(x), [8, 9, -7, 11, 12])

    def test_images_are_filled_sampled_and_copied(self) -> None:
        texels = np.arange(-12, 12, dtype=np.int16).reshape(2, 3, 4)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT16)
        source = cl.create_image(self.context, COPY, form, (3, 2), hostbuf=texels)
        target = cl.create_image(self.context, cl.mem_flags.READ_WRITE, form, (3, 2))
        sampler = cl.Sampler(self.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
        self.program.shift(self.queue, (3, 2), None, source, target, sampler)
        cl.enqueue_fill_image(self.queue, target, np.array([1, -2, 3, 70000], np.int32), (0, 1), (1, 1))
        found = np.empty_like(texels)
        cl.enqueue_copy(self.queue, found, target, origin=(0, 0), region=(3, 2))
        wanted = -np.pad(texels[:, 1:], ((0, 0), (0, 1), (0, 0)))
        wanted[1, 0] = [1, -2, 3, 32767]
        self.assertEqual(found.tolist(), wanted.tolist())

    def test_a_format_that_is_offered_for_reading_and_writing_can_be(self) -> None:
        source = (
            "kernel void flip(read_write image2d_t i) { int2 at = 0; write_imagef(i, at, 1 - read_imagef(i, at)); }"
        )
        flip = cl.Program(self.context, source).build("-cl-std=CL3.0").flip
        offered = cl.get_supported_image_formats(
            self.context, cl.mem_flags.KERNEL_READ_AND_WRITE, cl.mem_object_type.IMAGE2D
        )
        forms = [form for form in offered if form.channel_data_type == cl.channel_type.UNORM_INT8]
        self.assertIn(cl.channel_order.RGBA, [form.channel_order for form in forms])
        for form in forms:
            texel = np.full(form.channel_count, 55, np.uint8)
            image = cl.create_image(self.context, COPY, form, (1, 1), hostbuf=texel)
            flip(self.queue, (1,), None, image)
            cl.enqueue_copy(self.queue, texel, image, origin=(0, 0), region=(1, 1))
            self.assertEqual(set(texel.tolist()), {200})

    def test_a_user_event_holds_a_command_back_and_its_failure_spreads(self) -> None:
        x, gate, failing = self.buffer([1]), cl.UserEvent(self.context), cl.UserEvent(self.context)
        held = self.add(self.queue, (1,), None, x, x, np.int32(1), wait_for=[gate])
        doomed = self.add(self.queue, (1,), None, x, x, np.int32(1), wait_for=[failing])
        self.assertEqual(held.command_execution_status, cl.command_execution_status.QUEUED)
        gate.set_status(0)
        failing.set_status(-5)
        self.assertEqual(self.read(x), [2])
        self.assertLess(doomed.command_execution_status, 0)
        times = [held.profile.queued, held.profile.submit, held.profile.start, held.profile.end]
        self.assertEqual(times, sorted(times))

    def test_binaries_load_again_unless_damaged(self) -> None:
        [binary] = self.program.get_info(cl.program_info.BINARIES)
        again = cl.Program(self.context, [self.device], [binary]).build()
        x, info = self.buffer([5]), cl.kernel_arg_info
        again.add(self.queue, (1,), None, x, x, np.int32(-2))
        self.assertEqual(self.read(x), [-5])
        weigh = cl.Kernel(again, "weigh")
        described = [[weigh.get_arg_info(i, name) for name in (info.TYPE_NAME, info.TYPE_QUALIFIER)] for i in range(3)]
        self.assertEqual(described, [["Item*", 2], ["uint*", 4], ["image2d_t", 0]])
        for damaged in (binary[:-1], binary[:40] + b"?" + binary[41:], b"x"):
            with self.assertRaisesRegex(cl.Error, "INVALID_BINARY"):
                cl.Program(self.context, [self.device], [damaged]).build()

    def test_objects_are_compiled_apart_and_linked(self) -> None:
        header = cl.Program(self.context, "int twice(int x);")
        caller = cl.Program(self.context, '#include "lib/twice.h"\nkernel void k(global int *x) { *x = twice(N); }')
        callee = cl.Program(self.context, "int twice(int x) { return N * x; }")
        objects = [caller.compile("-DN=-21", headers=[("lib/twice.h", header)]), callee.compile("-DN=2")]
        x = self.buffer([0])
        cl.link_program(self.context, objects).k(self.queue, (1,), None, x)
        self.assertEqual(self.read(x), [-42])
        with self.assertRaisesRegex(cl.Error, "LINK_PROGRAM_FAILURE"):
            cl.link_program(self.context, objects[:1])

    def test_a_failed_build_has_our_diagnostics_as_its_log(self) -> None:
        with self.assertRaisesRegex(cl.Error, r"program.cl:2:\d+: error: .*'missing'"):
            cl.Program(self.context, "kernel void k(global int *x) {\n *x = missing; }").build()

    def test_threads_share_a_queue(self) -> None:
        x, one = self.buffer([0]), self.buffer([1])

        def work(kernel: Any) -> None:
            for _ in range(100):
                kernel(self.queue, (1,), None, x, one, np.int32(1))
            self.queue.finish()

        threads = [threading.Thread(target=work, args=[cl.Kernel(self.program, "add")]) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        self.assertEqual(self.read(x), [400])

    def test_printf_is_due_when_the_launch_is_and_nothing_else_is_printed(self) -> None:
        script = f"cl.Program(c, {SOURCE!r}).build().say(q, (1,), None, np.int64(-2**40)).wait(); print('after')"
        done = python(script, "--device", self.device.name)
        self.assertEqual((done.stdout, done.stderr), ("-1099511627776\nafter\n", ""))


class OnVulkan(OnTheInterpreter):
    index = 0

    def test_a_buffer_follows_its_commands_from_device_to_device(self) -> None:
        context = cl.Context(DEVICES)
        queues = [cl.CommandQueue(context, device) for device in DEVICES]
        self.assertGreater(len(queues), 1)
        add = cl.Kernel(cl.Program(context, SOURCE).build(), "add")
        x, last = cl.Buffer(context, COPY, hostbuf=np.array([1, -3], np.int32)), None
        for queue in queues * 3:
            last = add(queue, (2,), None, x, x, np.int32(1), wait_for=[last] if last else None)
        self.assertEqual(self.read(x, queues[-1]), [n * 8 ** len(queues) for n in (1, -3)])

    def test_the_driver_opens_the_device_only_for_the_first_buffer(self) -> None:
        script = f"cl.Program(c, {SOURCE!r}).build().add; import os; os.write(2, b'built'); cl.Buffer(c, 0, 4)"
        with unittest.mock.patch.dict(os.environ, VK_LOADER_DEBUG="layer"):
            before, after = python(script, "--device", self.device.name).stderr.rsplit("built", 1)
        self.assertNotIn("vkCreateDevice", before)
        self.assertIn("vkCreateDevice", after)


class Platform(unittest.TestCase):
    def test_shared_memory_holds_a_linked_list(self) -> None:
        context = cl.Context(DEVICES[-1:])
        queue, nodes = cl.CommandQueue(context), cl.fsvm_empty(context, (3, 2), np.int64)
        nodes[:] = [(5, 0), (-7, nodes[2:].ctypes.data), (40, nodes.ctypes.data)]
        source = """typedef struct Node { long value; global struct Node *next; } Node;
            kernel void k(global Node *first) {
                for (global Node *n = first->next; n; n = n->next) first->value += n->value;
            }"""
        cl.Program(context, source).build().k(queue, (1,), None, cl.SVM(nodes[1:])).wait()
        self.assertEqual(nodes[1, 0], 38)

    def test_a_released_handle_gets_its_error_code(self) -> None:
        loader, context = ctypes.CDLL("libOpenCL.so.1"), cl.Context(DEVICES[-1:])
        buffer = cl.Buffer(context, 0, 4)
        handle = ctypes.c_void_p(buffer.int_ptr)
        self.assertEqual(loader.clRetainKernel(handle), cl.status_code.INVALID_KERNEL)
        buffer.release()
        self.assertEqual(loader.clReleaseMemObject(handle), cl.status_code.INVALID_MEM_OBJECT)

    def test_memory_stays_flat_over_many_launches(self) -> None:
        context = cl.Context(DEVICES[-1:])
        queue, x = cl.CommandQueue(context), cl.Buffer(context, 0, 4)
        add, peaks = cl.Kernel(cl.Program(context, SOURCE).build(), "add"), []
        add.set_args(x, x, np.int32(0))
        for count in (10_000, 40_000):
            for _ in range(count):
                cl.enqueue_nd_range_kernel(queue, add, (1,), None)
            queue.finish()
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        self.assertLess(peaks[1] - peaks[0], 6 << 10)

    def test_exec_outlives_an_interrupt_to_give_its_summary(self) -> None:
        done = python("import os, signal; os.kill(os.getppid(), signal.SIGINT); exit(3)", "--check")
        self.assertEqual((done.returncode, done.stderr), (3, "aclspv: 0 faults in 0 launches\n"))

    def test_exec_passes_a_request_to_end_on_to_its_program(self) -> None:
        done = python("import os, signal, time; os.kill(os.getppid(), signal.SIGTERM); time.sleep(600)", "--check")
        self.assertEqual((done.returncode, done.stderr), (128 + 15, "aclspv: 0 faults in 0 launches\n"))

    def test_exec_gives_the_exit_status_or_that_a_check_failed(self) -> None:
        self.assertEqual(python("exit(7)").returncode, 7)
        source = "kernel void k(global int *x) { x[1] = 0; }"
        done = python(f"cl.Program(c, {source!r}).build().k(q, (1,), None, cl.Buffer(c, 0, 4)); q.finish()", "--check")
        self.assertEqual(done.returncode, 1)
        self.assertIn("[out-of-bounds]", done.stderr)
