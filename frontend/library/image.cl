//! Images. A sampler is its CLK_ flags, and addressing and filtering are computed here from single texels: so they are
//! exactly OpenCL's on every device, and a literal sampler leaves only the code that it needs.
//! An image fixes the widths: m is that of OpenCL's coordinate, and n is the number of lanes that mean something.

#pragma overload
#define NORMALIZED 1
#define ADDRESS_MODE ((uint)sampler & 0xe)
#define ADDRESS_NONE 0
#define ADDRESS_CLAMP 4
#define ADDRESS_REPEAT 6
#define ADDRESS_MIRRORED_REPEAT 8
#define LINEAR 0x20
#define ORDER_RGBA 0x10b5
#define AXES (intn)(EACH_LANE(LANE))

#pragma overload Image(1d, 1d_array, 1d_buffer, 2d, 2d_array, 3d)

float4 read_imagef(readable Image image, intm at) { return texel(image, meaningful(at), 0.0f); }
int4 read_imagei(readable Image image, intm at) { return texel(image, meaningful(at), 0); }
uint4 read_imageui(readable Image image, intm at) { return texel(image, meaningful(at), 0u); }
half4 read_imageh(readable Image image, intm at) { return convert_half4(read_imagef(image, at)); }

void write_imagef(writable Image image, intm at, float4 colour) { put(image, meaningful(at), colour); }
void write_imagei(writable Image image, intm at, int4 colour) { put(image, meaningful(at), colour); }
void write_imageui(writable Image image, intm at, uint4 colour) { put(image, meaningful(at), colour); }
void write_imageh(writable Image image, intm at, half4 colour) { write_imagef(image, at, convert_float4(colour)); }

#pragma overload Image(2d_depth, 2d_array_depth)

float read_imagef(readable Image image, intm at) { return texel(image, meaningful(at), 0.0f).x; }
void write_imagef(writable Image image, intm at, float depth) { put(image, meaningful(at), (float4)depth); }

#pragma overload T(int, float) Image(2d_depth, 2d_array_depth)
float read_imagef(readable Image image, sampler_t sampler, Tm at) { return filter(image, sampler, meaningful(at)).x; }

#pragma overload

int get_image_channel_order(Image image) { return __builtin_op(int2, "gpu.image_format", image).x; }
int get_image_channel_data_type(Image image) { return __builtin_op(int2, "gpu.image_format", image).y; }

static intn extent(Image image) asm("gpu.image_size");

#pragma overload T(int, float) Image(1d, 1d_array, 2d, 2d_array, 3d)

float4 read_imagef(readable Image image, sampler_t sampler, Tm at) { return filter(image, sampler, meaningful(at)); }
int4 read_imagei(readable Image image, sampler_t sampler, Tm at) { return nearest(image, sampler, meaningful(at), 0); }
uint4 read_imageui(readable Image image, sampler_t sampler, Tm at) { return nearest(image, sampler, meaningful(at), 0u); }

half4 read_imageh(readable Image image, sampler_t sampler, Tm at) {
    return convert_half4(read_imagef(image, sampler, at));
}

#pragma overload Image(1d, 1d_buffer)
int get_image_width(Image image) { return extent(image); }

#pragma overload Image(1d_array, 2d, 2d_array, 3d, 2d_depth, 2d_array_depth)
int get_image_width(Image image) { return extent(image).x; }

#pragma overload Image(2d, 2d_array, 3d, 2d_depth, 2d_array_depth)
int get_image_height(Image image) { return extent(image).y; }

#pragma overload Image(2d, 2d_array, 2d_depth, 2d_array_depth)
int2 get_image_dim(Image image) { return extent(image).xy; }

#pragma overload Image(3d)
int get_image_depth(Image image) { return extent(image).z; }
int4 get_image_dim(Image image) { return (int4)(extent(image), 0); }

#pragma overload Image(1d_array, 2d_array, 2d_array_depth)
size_t get_image_array_size(Image image) { return extent(image)[n - 1]; }
static intn is_layer(Image image) { return AXES == n - 1; }

#pragma overload Image(1d, 2d, 3d, 2d_depth)
static intn is_layer(Image image) { return 0; }

#pragma overload T(int, float) n(1, 2)
static Tn meaningful(Tn at) asm("convert");

#pragma overload T(int, float)
static T3 meaningful(T4 at) { return at.xyz; }

// The type of `zero` is that of the channels.
#pragma overload T(float, uint)
static T4 texel(Image image, intn at, T zero) { return __builtin_op(T4, "gpu.image_read", image, at); }
static void put(Image image, intn at, T4 colour) asm("gpu.image_write");

#pragma overload T(int)
static T4 texel(Image image, intn at, T zero) { return __builtin_op(T4, "gpu.image_read signed", image, at); }
static void put(Image image, intn at, T4 colour) asm("gpu.image_write signed");

#pragma overload T(float, int, uint)

static T4 nearest(Image image, sampler_t sampler, intn at, T zero) {
    intn size = extent(image);
    if (ADDRESS_MODE == ADDRESS_REPEAT) at += is_layer(image) ? (intn)0 : at < 0 ? size : at >= size ? -size : (intn)0;
    intn inside = ADDRESS_MODE == ADDRESS_NONE ? at : clamp(at, 0, size - 1);
    if (ADDRESS_MODE == ADDRESS_CLAMP && any(-as_intn(abs(at - inside)) & ~is_layer(image))) {
        return (T4)(zero, zero, zero, (T)(get_image_channel_order(image) < ORDER_RGBA));
    }
    return texel(image, inside, zero);
}

static T4 nearest(Image image, sampler_t sampler, floatn at, T zero) {
    return nearest(image, sampler, convert_intn(floor(in_texels(image, sampler, at, 0.0f))), zero);
}

#pragma overload

// Less `centre` on each axis, and small enough to convert.
static floatn in_texels(Image image, sampler_t sampler, floatn at, float centre) {
    floatn place = at;
    if (ADDRESS_MODE == ADDRESS_REPEAT) place -= floor(at);
    if (ADDRESS_MODE == ADDRESS_MIRRORED_REPEAT) place = fabs(at - 2.0f * rint(0.5f * at));
    if ((uint)sampler & NORMALIZED) place *= convert_floatn(extent(image));
    return clamp(is_layer(image) ? rint(at) : place - centre, -0x1p30f, 0x1p30f);
}

static float4 filter(Image image, sampler_t sampler, intn at) { return nearest(image, sampler, at, 0.0f); }

static float4 filter(Image image, sampler_t sampler, floatn at) {
    if (!((uint)sampler & LINEAR)) return nearest(image, sampler, at, 0.0f);
    floatn place = in_texels(image, sampler, at, 0.5f), beyond = place - floor(place);
    float4 sum = 0;
    for (int corner = 0; corner < 1 << n - any(is_layer(image)); corner++) {
        intn step = (intn)corner >> AXES & 1;
        float weight = volume(step != 0 ? beyond : 1.0f - beyond);
        sum += weight * nearest(image, sampler, convert_intn(floor(place)) + step, 0.0f);
    }
    return sum;
}

static float volume(float sides) { return sides; }
static float volume(float2 sides) { return sides.x * sides.y; }
static float volume(float3 sides) { return sides.x * sides.y * sides.z; }
