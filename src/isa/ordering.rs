//! What may change places without changing the meaning.
