//! What changed between two builds of a function.
