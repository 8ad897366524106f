//! Rows of role-tagged spans, and the themes that colour them.
