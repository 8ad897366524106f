//! Compares the functions of two inputs.
