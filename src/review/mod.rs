//! What a reviewer asks of a kernel: explanations, findings, locations and measurements.
