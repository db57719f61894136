//! aclspv.
