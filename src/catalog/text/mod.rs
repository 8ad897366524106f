//! Finds the functions in a text input, and reads one back.
