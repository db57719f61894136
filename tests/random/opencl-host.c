/* Runs the generated kernel in k.cl on the installed OpenCL, from the files in0.. to the files out0..
   Usage: opencl-host STANDARD GLOBAL LOCAL LOCAL_BYTES. With no arguments it only looks for a device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFERS = 6, MAX_FILE_SIZE = 1 << 20 };
static char bytes[MAX_FILE_SIZE];

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "error: cannot %s\n", what);
        exit(1);
    }
}

static FILE *open_file(const char *pattern, int number, const char *mode) {
    char name[16];
    snprintf(name, sizeof name, pattern, number);
    FILE *file = fopen(name, mode);
    require(file != NULL, "open a file");
    return file;
}

static size_t read_file(const char *pattern, int number) {
    FILE *file = open_file(pattern, number, "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    require(!clGetPlatformIDs(1, &platform, NULL), "find a platform");
    require(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    if (argc != 5) return 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    /* Unoptimised, since the kernels see one object as several types, which C's aliasing rule forbids. */
    char flags[64];
    snprintf(flags, sizeof flags, "-w -cl-opt-disable %s", argv[1]);
    const char *source = bytes;
    size_t size = read_file("k.cl", 0), sizes[BUFFERS];
    cl_program program = clCreateProgramWithSource(context, 1, &source, &size, NULL);
    if (clBuildProgram(program, 1, &device, flags, NULL, NULL)) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof bytes, bytes, NULL);
        fputs(bytes, stderr);
        return 1;
    }
    cl_kernel kernel = clCreateKernel(program, "k", NULL);

    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        sizes[i] = read_file("in%d", i);
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[i], bytes, NULL);
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    }
    clSetKernelArg(kernel, BUFFERS, read_file("in%d", BUFFERS), bytes);
    if (atoi(argv[4]) > 0) clSetKernelArg(kernel, BUFFERS + 1, atoi(argv[4]), NULL);
    size_t global = atoi(argv[2]), local = atoi(argv[3]);
    require(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launch the kernel");

    for (int i = 0; i < BUFFERS; i++) {
        require(!clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, sizes[i], bytes, 0, NULL, NULL), "read a buffer");
        FILE *file = open_file("out%d", i, "wb");
        require(fwrite(bytes, 1, sizes[i], file) == sizes[i] && !fclose(file), "write a file");
    }
    return 0;
}
