// Particles that fall, and bounce off the floor.

typedef struct {
    float3 position, velocity;
    uchar bounces;
} Particle;

typedef struct {
    float gravity, seconds;
} World;

kernel void advance(global Particle *particles, World world) {
    global Particle *particle = &particles[get_global_id(0)];
    particle->velocity.y -= world.gravity * world.seconds;
    particle->position += particle->velocity * world.seconds;
    if (particle->position.y < FLOOR) {
        particle->position.y = 2 * FLOOR - particle->position.y;
        particle->velocity.y = -particle->velocity.y;
        particle->bounces++;
    }
}
