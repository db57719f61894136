//! The Vulkan host.
