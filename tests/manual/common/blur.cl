kernel void blur(write_only image2d_t blurred, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(blurred, at, (read_imagef(in, at) + read_imagef(in, max(at - 1, 0))) / 2);
}
