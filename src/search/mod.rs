//! Matching lines by pattern and by meaning.
