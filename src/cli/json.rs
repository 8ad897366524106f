//! The JSON rows that several commands print.
