//! Searches the inputs.
