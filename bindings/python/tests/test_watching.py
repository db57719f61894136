"""The trace and the profile of a kernel."""

import unittest

import aclspv
import numpy as np

SOURCE = """typedef struct { float place[3], mass; } Body;
kernel void weigh(global Body *p, int by) {
    int i = get_global_id(0);
    p[i].mass = -by * i;
}"""


class Watching(unittest.TestCase):
    def setUp(self) -> None:
        self.program = aclspv.Program(SOURCE, name="bodies.cl").build()
        self.bodies = np.zeros(32, self.program.dtype("Body"))

    def test_a_trace_names_what_one_work_item_assigns(self) -> None:
        trace = self.program.weigh.trace(3, 32, None, self.bodies, 2)
        self.assertEqual([visit.assignments for visit in trace], [["by = 2"], ["i = 3"], ["p[3].mass = -6.0"]])
        self.assertEqual((trace[2].file, trace[2].line, self.bodies["mass"][31]), ("bodies.cl", 4, -62))
        with self.assertRaisesRegex(aclspv.Error, "no invocation"):
            self.program.weigh.trace((3, 1), 32, None, self.bodies, 2)

    def test_a_warning_points_at_the_caller(self) -> None:
        with self.assertWarnsRegex(aclspv.CompilerWarning, "out of bounds") as caught:
            self.program.weigh.trace(3, 64, None, self.bodies, 2)
        self.assertEqual(caught.filename, __file__)

    def test_a_profile_counts_traffic_and_sectors_by_line(self) -> None:
        (cost,) = [cost for cost in self.program.weigh.profile(32, None, self.bodies, 2) if cost.line == 4]
        self.assertEqual((cost.global_bytes_written, cost.sectors, cost.least_sectors), (128, 16, 4))
