//! Tests of binaries.
