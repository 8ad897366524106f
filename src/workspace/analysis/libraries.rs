//! Tells a library's source files from a project's own, by their paths.

/// Whether a file is a library's header or part of a Python package. A project's own `include`
/// folder or package is none: the kernel's file lies beside it.
pub(super) fn is_library(file: &str, kernel_file: &str) -> bool {
    let Some(root) = library_root(file) else { return false };
    let kernel = parts(kernel_file);
    kernel.contains(&"include") || !kernel.starts_with(&root)
}

fn parts(path: &str) -> Vec<&str> {
    path.split(['/', '\\']).filter(|part| !part.is_empty()).collect()
}

/// The folder that holds a header's `include` folder, or that of a Python package.
fn library_root(file: &str) -> Option<Vec<&str>> {
    let mut parts = parts(file);
    let is_package_folder = |part: &&str| matches!(*part, "site-packages" | "dist-packages");
    let length = match parts.iter().position(|part| *part == "include") {
        Some(include) => include,
        None => parts.iter().position(is_package_folder)? + 2,
    };
    parts.truncate(length);
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn installed_headers_and_packages_are_libraries_and_a_projects_own_are_not() {
        let kernel = "/home/a/app/src/k.cu";
        assert!(is_library("/usr/local/cuda/include/cub/block.cuh", kernel));
        assert!(is_library("/home/a/app/external/cutlass/include/cute/copy.hpp", kernel));
        assert!(!is_library("/home/a/app/include/tile.cuh", kernel));
        assert!(!is_library("/home/a/app/common/tile.cuh", kernel));
        assert!(!is_library("include/tile.cuh", "src/k.cu"));

        let kernel = "/env/site-packages/models/attention.py";
        assert!(is_library("/env/site-packages/triton/language/standard.py", kernel));
        assert!(!is_library("/env/site-packages/models/masks.py", kernel));

        let kernel = r"C:\cutlass\include\cutlass\device_kernel.h";
        assert!(is_library(r"C:\cutlass\include\cute\copy.hpp", kernel));
    }
}
