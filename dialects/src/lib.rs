//! The built-in dialects.
