"""Tests of the installed package: python -m unittest discover bindings/python/tests"""

import contextlib
import doctest
import io
import os
import unittest
from typing import Literal

import aclspv
import numpy as np

SAXPY = """kernel void saxpy(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}"""


class OnTheInterpreter(unittest.TestCase):
    backend: Literal["interp", "vulkan"] = "interp"

    def test_arrays_change_in_place_and_an_input_may_be_strided(self) -> None:
        y, x = np.ones(3, np.float32), np.arange(6, dtype=np.float32)[::2]
        aclspv.Program(SAXPY).build().saxpy(y.shape, None, y, x, 2, backend=self.backend)
        self.assertEqual(y.tolist(), [1, 5, 9])

    def test_one_array_may_be_passed_twice(self) -> None:
        y = np.ones(2, np.float32)
        aclspv.Program(SAXPY).build().saxpy(2, 1, y, y, np.float32(2), backend=self.backend)
        self.assertEqual(y.tolist(), [3, 3])

    def test_structs_vectors_local_memory_and_constants(self) -> None:
        source = """#include <aclspv.h>
            #include "body.h"
            kernel void k(global Body *bodies, Body other, int3 shift, local int *cell) {
                aclspv_specid(2) float gain = 1;
                *cell = shift.z + get_global_id(0) + EXTRA;
                bodies->at = other.at * gain;
                bodies->tags[1] = *cell + other.tags[0];
            }"""
        headers = {"body.h": "typedef struct { char tags[2]; float2 at; } Body;"}
        program = aclspv.Program(source, headers=headers).build(["-D EXTRA=20"])
        bodies = np.zeros(1, program.dtype("Body"))
        args = (bodies, ([100, 0], [1, 2]), (1, 2, 3), aclspv.LocalMemory(4))
        program.k(1, None, *args, global_offset=4, specs={2: 0.5}, backend=self.backend)
        self.assertEqual((bodies["tags"].tolist(), bodies["at"].tolist()), ([[0, 127]], [[0.5, 1]]))

    def test_arrays_are_images(self) -> None:
        source = """kernel void k(image2d_t in, sampler_t sampler, write_only image2d_t out) {
            float between = read_imagef(in, sampler, (float2)(1.0f, 0.5f)).x;
            write_imageui(out, (int2)(0, 1), (uint4)(between * 100, 1, 2, 3));
        }"""
        out, sampler = np.zeros((2, 1, 4), np.uint8), aclspv.Sampler(filter_mode="linear")
        args = (np.array([[0, 255]], np.uint8), sampler, aclspv.Image(out))
        aclspv.Program(source).build().k(1, None, *args, backend=self.backend)
        self.assertEqual(out.tolist(), [[[0, 0, 0, 0]], [[50, 1, 2, 3]]])

    def test_printf_goes_to_stdout(self) -> None:
        program = aclspv.Program(r'kernel void k(ulong n) { printf("%lu\n", n); }').build()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            program.k(1, None, 2**64 - 1, backend=self.backend)
        self.assertEqual(printed.getvalue(), "18446744073709551615\n")


class OnVulkan(OnTheInterpreter):
    backend = "vulkan"

    def setUp(self) -> None:
        try:
            aclspv.Program("kernel void k() {}").build().k(1, None, backend="vulkan")
        except aclspv.Error as error:
            if os.environ.get("ACLSPV_REQUIRE_DEVICES") == "1":
                raise
            self.skipTest(error.diagnostics[0].message)


class Mistakes(unittest.TestCase):
    def test_a_compile_error_has_its_line(self) -> None:
        with self.assertRaises(aclspv.Error) as raised:
            aclspv.Program("kernel void k() {\n  missing = 1;\n}", name="mine.cl").build()
        self.assertEqual([(each.file, each.line) for each in raised.exception.diagnostics], [("mine.cl", 2)])
        self.assertIn("missing = 1;", str(raised.exception))

    def test_a_warning_is_pythons(self) -> None:
        with self.assertWarnsRegex(aclspv.CompilerWarning, "mind the gap"):
            aclspv.Program("#warning mind the gap").build()

    def test_check_shows_the_faulty_line(self) -> None:
        y, x = np.zeros(4, np.float32), np.zeros(3, np.float32)
        with self.assertRaisesRegex(aclspv.Error, r"(?s)out-of-bounds.*a \* x\["):
            aclspv.Program(SAXPY).build().saxpy(4, None, y, x, 1, check=True)

    def test_wrong_arguments_are_named(self) -> None:
        saxpy, y = aclspv.Program(SAXPY).build().saxpy, np.zeros(4, np.float32)
        for args, reason in [
            ((y, y), "takes 3 arguments"),
            ((y, np.zeros(4), 1), "'x' of saxpy: it points to float, but the array holds float64"),
            ((y[::2], y, 1), "'y' of saxpy: the kernel may write it"),
            ((y, [1, 2], 1), "not a list"),
            ((y[:3], y[1:], 1), "arguments 0 and 1 overlap"),
        ]:
            with self.subTest(reason), self.assertRaisesRegex((TypeError, ValueError), reason):
                saxpy(2, None, *args)


class Package(unittest.TestCase):
    def test_a_module_is_a_program_too(self) -> None:
        program = aclspv.Program(aclspv.Program(SAXPY).build().spirv).build()
        self.assertEqual([kernel.function_name for kernel in program.all_kernels()], ["saxpy"])

    def test_the_first_example_holds(self) -> None:
        self.assertEqual(doctest.testmod(aclspv).failed, 0)
