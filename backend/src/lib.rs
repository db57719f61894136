//! SPIR-V out and in, with validation.
