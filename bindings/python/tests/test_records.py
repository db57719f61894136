"""Records and complex numbers reach a kernel with their values, or are refused with a reason."""

import unittest
from typing import Any

import aclspv
import numpy as np

PROGRAM = aclspv.Program("""
typedef struct { uchar tag; float x; } Point;
typedef struct { Point points[2]; float3 at; union { int i; float f; } u; half h; } Body;
kernel void points(global Point *p) { p[1].x += p[1].tag; }
kernel void bodies(global Body *b) { b->at.z = b->points[1].x + b->u.i; }
kernel void conjugate(global float2 *z) { z[0].y = -z[0].y; }
kernel void point(global float *out, Point p) { *out = p.x + p.tag; }
kernel void body(global Body *out, Body b) { *out = b; }
kernel void pair(global float2 *out, float2 z) { *out = z; }
kernel void rows(global float (*m)[2]) { m[1][0] = 7; }
""").build()


def aligned(*fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields), align=True)


POINT = aligned(("tag", "u1"), ("x", "f4"))


class Buffers(unittest.TestCase):
    def test_records_of_the_same_layout_change_in_place(self) -> None:
        padded = np.dtype([("tag", "u1"), ("pad", "u1", 3), ("x", "f4")])
        for dtype in POINT, aligned(("f0", "u1"), ("f1", "f4")), padded:
            points, (tag, *_, x) = np.zeros(2, dtype), dtype.names or ()
            points[tag], points[x] = 200, -1.5
            PROGRAM.points(1, None, points)
            self.assertEqual(points[x].tolist(), [-1.5, 198.5])

    def test_nested_records_subarrays_and_unions(self) -> None:
        formats = [(POINT, 2), ("f4", 3), [("i", "i4")], "f2"]
        names, offsets = ["points", "at", "u", "h"], [0, 16, 32, 36]
        own = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": 48})
        for dtype in PROGRAM.dtype("Body"), own:
            bodies = np.zeros(1, dtype)
            bodies["points"]["x"], bodies["u"]["i"] = [1, 2.5], -4
            PROGRAM.bodies(1, None, bodies)
            self.assertEqual(bodies["at"][0, 2], -1.5)

    def test_another_layout_is_refused_though_its_size_fits(self) -> None:
        for dtype, reason in [
            (aligned(("x", "f4"), ("tag", "u1")), "the field 'tag' is at byte 4, and the member is at 0"),
            (aligned(("tag", "u1"), ("x", "i4")), "in the field 'x', it holds int32, not float"),
            (aligned(("tag", "u1"), ("x", ">f4")), "in the field 'x', it holds >f4"),
            (aligned(("tag", "u4"), ("x", "f4")), "in the field 'tag', it holds uint32"),
            (aligned(("x", "f8")), r"the fields \(x\) do not match the members \(tag, x\)"),
            (np.dtype([("tag", "u1"), ("x", "f4")]), "the field 'x' is at byte 1.*program.dtype"),
            (np.dtype(np.complex64), "it holds complex64"),
        ]:
            with self.subTest(reason), self.assertRaisesRegex(TypeError, reason):
                PROGRAM.points(1, None, np.zeros(2, dtype))

    def test_complex_numbers_and_records_are_vectors_of_their_own_type(self) -> None:
        z, titled = np.array([1 + 2j], np.complex64), np.ones(1, [(("x", "s0"), "f4"), (("y", "s1"), "f4")])
        PROGRAM.conjugate(1, None, z)
        PROGRAM.conjugate(1, None, titled)
        self.assertEqual((z.tolist(), titled.tolist()), ([1 - 2j], [(1, -1)]))
        for dtype in np.dtype(complex), aligned(("x", "i4"), ("y", "i4")), aligned(("x", "f8")):
            with self.subTest(dtype), self.assertRaisesRegex(TypeError, "not float2"):
                PROGRAM.conjugate(1, None, np.zeros(1, dtype))

    def test_a_pointer_to_arrays_has_an_element_type(self) -> None:
        PROGRAM.rows(1, None, matrix := np.zeros((2, 2), np.float32))
        self.assertEqual(matrix[1, 0], 7)
        with self.assertRaisesRegex(TypeError, "holds float64"):
            PROGRAM.rows(1, None, np.zeros((2, 2)))


class Values(unittest.TestCase):
    def test_a_record_is_converted_by_the_names_of_its_fields(self) -> None:
        swapped = np.array((-0.5, 200), [("x", ">f8"), ("tag", "i8")])
        for value in swapped, swapped[()], (200, -0.5):
            PROGRAM.point(1, None, out := np.zeros(1, np.float32), value)
            self.assertEqual(out[0], 199.5)

    def test_nested_values_fill_every_member(self) -> None:
        out, again = np.zeros((2, 1), PROGRAM.dtype("Body"))
        PROGRAM.body(1, None, out, ([(1, 2), (3, -4)], (5, 6, 7), np.array((-8,), [("i", "i8")]), 0.5))
        found = out["points"].tolist(), out["at"].tolist(), out["u"]["i"][0], out["h"][0]
        self.assertEqual(found, ([[(1, 2), (3, -4)]], [[5, 6, 7, 0]], -8, 0.5))
        PROGRAM.body(1, None, again, out[0])
        self.assertEqual(again.tobytes(), out.tobytes())

    def test_a_complex_number_keeps_both_parts(self) -> None:
        PROGRAM.pair(1, None, out := np.zeros(2, np.float32), np.complex128(1 - 2j))
        self.assertEqual(out.tolist(), [1, -2])

    def test_what_does_not_fit_is_refused(self) -> None:
        for value, reason in [
            (np.array((300, 1), "i8,f8"), "in the member 'tag', 300 does not fit"),
            ((1.5, 1), "in the member 'tag', 'float' object"),
            ((1, 1e300), r"in the member 'x', 1e\+300 does not fit"),
            ((1, 2j), "2 values were given, and a float takes 1"),
            ((1, 2, 3), "3 values were given"),
        ]:
            with self.subTest(reason), self.assertRaisesRegex((TypeError, ValueError), reason):
                PROGRAM.point(1, None, np.zeros(1, np.float32), value)
