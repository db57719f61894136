// A Menger sponge in evening light, ray-marched with one work-item for each pixel.
//
//     aclspv run examples/sponge.cl --global 720,480 --arg zeros --save 0=sponge.png

#define LEVELS 4
#define FAR 14.0f

constant float3 SUN = (float3)(0.80f, 0.52f, -0.30f);

float largest(float3 v) { return max(v.x, max(v.y, v.z)); }

// The distance to the sponge: a cube, less a lattice of crosses at each level.
float sponge(float3 p) {
    float distance = largest(fabs(p)) - 1.0f, scale = 1.0f;
    if (distance > 0.2f) return distance;
    for (int level = 0; level < LEVELS; level++) {
        float3 cell = p * scale * 0.5f;
        float3 r = fabs(1.0f - 6.0f * fabs(cell - floor(cell) - 0.5f));
        float3 bars = max(r, r.yzx);
        scale *= 3.0f;
        distance = max(distance, (-largest(-bars) - 1.0f) / scale);
    }
    return distance;
}

float scene(float3 p) { return min(sponge(p), p.y + 1.0f); }

// How far the ray goes before it meets the sponge or the floor.
float march(float3 from, float3 ray) {
    float limit = ray.y < 0.0f ? min(FAR, (from.y + 1.0f) / -ray.y) : FAR, travelled = 0.0f;
    for (int step = 0; step < 96 && travelled < limit; step++) {
        float distance = sponge(from + ray * travelled);
        if (distance < 0.0004f) break;
        travelled += distance;
    }
    return min(travelled, limit);
}

// The share of the sun that reaches p: a ray that grazes the sponge is in half shadow.
float sunlight(float3 p) {
    float light = 1.0f, travelled = 0.01f;
    for (int step = 0; step < 48 && travelled < 6.0f && light > 0.01f; step++) {
        float distance = sponge(p + SUN * travelled);
        light = min(light, 32.0f * distance / travelled);
        travelled += max(distance, 0.008f);
    }
    return smoothstep(0.0f, 1.0f, light);
}

float3 shade(float3 p) {
    float2 h = (float2)(0.0005f, 0.0f);
    float3 normal = fast_normalize((float3)(scene(p + h.xyy), scene(p + h.yxy), scene(p + h.yyx)) - scene(p));
    float open = clamp(0.25f + 9.0f * scene(p + 0.03f * normal) + 1.6f * scene(p + 0.3f * normal), 0.0f, 1.0f);
    float depth = clamp(1.25f * (1.0f - largest(fabs(p))), 0.0f, 1.0f);
    float3 stone = mix((float3)(0.80f, 0.42f, 0.16f), (float3)(0.90f, 0.05f, 0.02f), native_sqrt(depth));
    float3 paint = p.y < -0.998f ? (float3)(0.30f, 0.33f, 0.38f) : stone;
    float3 sun = (float3)(1.9f, 1.55f, 1.15f) * max(dot(normal, SUN), 0.0f) * sunlight(p + 0.002f * normal);
    float3 sky = (float3)(0.20f, 0.28f, 0.46f) * (0.8f + 0.3f * normal.y) * open * open;
    return paint * (sun + sky);
}

kernel void render(global uchar4 *pixels) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1)), size = (int2)(get_global_size(0), get_global_size(1));
    float2 screen = (convert_float2(2 * pixel - size) + 1.0f) / size.y;

    float3 eye = (float3)(3.0f, 1.7f, 3.7f), ahead = fast_normalize((float3)(-0.2f, -0.2f, 0.15f) - eye);
    float3 right = fast_normalize(cross(ahead, (float3)(0.0f, 1.0f, 0.0f))), up = cross(right, ahead);
    float3 ray = fast_normalize(screen.x * right - screen.y * up + 2.7f * ahead);

    float travelled = march(eye, ray);
    float3 haze = (float3)(0.62f, 0.66f, 0.78f);
    float3 colour = travelled < FAR ? mix(shade(eye + ray * travelled), haze, smoothstep(5.0f, FAR, travelled)) : haze;
    pixels[pixel.y * size.x + pixel.x] = convert_uchar4_sat_rte(255.0f * (float4)(native_sqrt(colour), 1.0f));
}
