//! The script of docs/ci.md, as a repository would run it.

use std::path::Path;
use std::process::{Command, Output};

use crate::binaries::write;
use crate::support::{BINARY, SCRATCH, files::sample};

/// A sort that has always spilled, as its launch bounds allow few registers.
const SORT: &str = r"#include <cub/block/block_radix_sort.cuh>

__global__ void __launch_bounds__(256, 8) sort_tile(int *keys)
{
    using Sort = cub::BlockRadixSort<int, 256, 12>;
    __shared__ Sort::TempStorage shared;
    int own[12];
    for (int i = 0; i < 12; i++)
        own[i] = keys[i * 256 + threadIdx.x];
    Sort(shared).SortBlockedToStriped(own);
    for (int i = 0; i < 12; i++)
        keys[i * 256 + threadIdx.x] = own[i];
}
";

fn run(folder: &Path, command: &str) -> Output {
    let folders = std::env::var_os("PATH").unwrap();
    let folders = [Path::new(BINARY).parent().unwrap().to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&folders));
    let mut shell = Command::new("bash");
    shell.env("PATH", std::env::join_paths(folders).unwrap()).current_dir(folder);
    shell.env("XDG_CONFIG_HOME", SCRATCH).env("XDG_CACHE_HOME", SCRATCH);
    shell.args(["-c", command]).output().unwrap()
}

#[test]
#[ignore = "needs nvcc, nvdisasm and git"]
fn a_refactoring_passes_and_a_new_spill_fails_at_its_line() {
    let page = sample("docs/ci.md");
    let script = page.split_once("```bash\n").unwrap().1.split_once("```").unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    write(&folder, "ci/check-kernels", script);
    write(&folder, "src/sort.cu", SORT);
    let commit = "chmod +x ci/check-kernels && git init -q -b main && git add . && \
                  git -c user.name=a -c user.email=a@example.com commit -qm base";
    assert!(run(folder.path(), commit).status.success());
    let old_spills = run(folder.path(), "sasslens stats src/sort.cu --arch sm_90 --deny spill");
    assert_eq!(old_spills.status.code(), Some(1), "{old_spills:?}");

    write(
        &folder,
        "src/sort.cu",
        format!("// Sorts.\n\n{}", SORT.replace("sort_tile", "sort_block")),
    );
    let done = run(folder.path(), "ci/check-kernels main");
    assert!(done.status.success() && done.stdout.is_empty(), "{done:?}");
    let comment = read("kernels.md");
    assert!(comment.starts_with("**Passed:**") && comment.lines().count() < 9, "{comment}");

    let sums = sample("samples/numeric.cu");
    let line = sums.lines().position(|line| line.contains("sum[p] += term")).unwrap() + 1;
    write(&folder, "src/sums.cu", sums);
    let done = run(folder.path(), "ci/check-kernels main");
    let annotations = String::from_utf8_lossy(&done.stdout);
    assert_eq!(done.status.code(), Some(1), "{done:?}");
    let expected =
        format!("::error file=src/sums.cu,line={line},title=sasslens spill::power_sums(");
    assert!(annotations.contains(&expected) && !annotations.contains("sort"), "{annotations}");
    assert!(read("kernels.md").starts_with("**Failed:**"));
    assert!(read("kernels.sarif").contains(r#""uri":"src/sums.cu""#));
}
