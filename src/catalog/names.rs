/// The C++ or Rust name behind a mangled one; `None` when it is not mangled.
pub fn demangle(name: &str) -> Option<String> {
    cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"))?.demangle().ok()
}
