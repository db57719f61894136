// What the compute shaders share. Each invocation appends its results, with their lines, to a list of its own.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Noise { uint noise[]; };
layout(binding = 1) buffer Results { uvec2 results[]; };

#define ID gl_GlobalInvocationID.x
uint count = 0;

uint word(uint n) { return noise[(ID * 16 + n) % noise.length()]; }
// From 0.05 to 0.95.
float unit(uint n) { return float(word(n) >> 8) / 16777216.0 * 0.9 + 0.05; }
float real(uint n) { return unit(n) * 8.0 - 4.0; }
vec4 reals(uint n) { return vec4(real(n), real(n + 1), real(n + 2), real(n + 3)); }

void put(uint line, uint x) { results[ID * 512 + count++] = uvec2(line, x); }
void put(uint line, int x) { put(line, uint(x)); }
void put(uint line, bool x) { put(line, x ? 1u : 0u); }
// The top bit of the line says that the result is a float, which need only be close.
void put(uint line, float x) { put(line | 0x80000000u, floatBitsToUint(x)); }
void put(uint line, vec2 x) { put(line, x.x); put(line, x.y); }
void put(uint line, vec3 x) { put(line, x.xy); put(line, x.z); }
void put(uint line, vec4 x) { put(line, x.xy); put(line, x.zw); }
void put(uint line, uvec2 x) { put(line, x.x); put(line, x.y); }
#define PUT(x) put(uint(__LINE__), x)
