//! Kernels that `build.rs` compiled, called with typed arguments.
//!
//! ```
//! use aclspv::run::Backend;
//! use typed_launcher_example::particles::{self, Particle, World};
//!
//! let program = Backend::default().load(&aclspv::Module::from_bytes(particles::SPIRV)?)?;
//! let mut all = [1.0, 10.0].map(|height| Particle { position: [0.0, height, 0.0, 0.0], ..Particle::default() });
//! program.run(particles::advance([2], &mut all, &World { gravity: 16.0, seconds: 0.5 }))?;
//!
//! assert_eq!(all.map(|particle| (particle.position[1], particle.bounces)), [(3.0, 1), (6.0, 0)]);
//! # Ok::<(), aclspv::Error>(())
//! ```
//!
//! A buffer of another type does not compile:
//!
//! ```compile_fail,E0308
//! use typed_launcher_example::particles::{self, World};
//!
//! particles::advance([2], &mut [0.0f32; 24], &World::default());
//! ```

pub mod particles {
    include!(concat!(env!("OUT_DIR"), "/particles.rs"));
}
