//! Blocks, loops and def-use, written once for both languages.
