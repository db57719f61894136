"""An ordinary PyOpenCL program. It knows nothing of aclspv."""

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = """kernel void saxpy(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}"""
x, y = np.arange(4, dtype=np.float32), np.ones(4, np.float32)
on_x, on_y = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (x, y))
cl.Program(context, source).build().saxpy(queue, y.shape, None, on_y, on_x, np.float32(2))
cl.enqueue_copy(queue, y, on_y)
print(f"{queue.device.name}: {y}")
