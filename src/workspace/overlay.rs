//! Reads measurements.
