//! IR storage, text, verifier and pass manager.
