//! One line of help for each opcode and common modifier.
