//! Finds, runs and cancels NVIDIA's tools, and caches what they print.
