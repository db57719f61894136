//! Analyses, optimisations and lowerings.
