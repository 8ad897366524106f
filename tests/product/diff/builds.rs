//! Real builds of a kernel that is changed in one way.

use std::process::Command;

use tempfile::TempDir;

use super::rows;

const SOURCE: &str = r#"
#include <cstdio>
__constant__ float weights[2] = {1, WEIGHT};
__constant__ float bias = 5;
namespace { __global__ void hidden(float* x) { x[threadIdx.x] += bias; } }
template <int N> __global__ void tile(float* x) { for (int i = 0; i < N; i++) x[i] /= x[N]; }
extern "C" __global__ void weigh(float* x) { x[0] = weights[threadIdx.x]; }
extern "C" __global__ void scale(float* x) {
#if __CUDA_ARCH__ >= 900
    x[1] *= FACTOR;
#endif
    printf("%f", x[0]);
}
void launch(float* x) { hidden<<<1, 1>>>(x); tile<TILE><<<1, 1>>>(x); }
"#;

fn tool(folder: &TempDir, line: &str, output: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    let done = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let path = folder.path().join(output);
    if !done.stdout.is_empty() {
        std::fs::write(&path, done.stdout).unwrap();
    }
    path.to_str().unwrap().to_owned()
}

fn build(flags: &str, [weight, factor, tile]: [u32; 3]) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("k.cu"), SOURCE).unwrap();
    let line =
        format!("nvcc {flags} -DWEIGHT={weight} -DFACTOR={factor} -DTILE={tile} k.cu -o k.bin");
    let path = tool(&folder, &line, "k.bin");
    (folder, path)
}

/// `function arch verdict` for what is not identical.
fn differences(old: &str, new: &str) -> Vec<String> {
    let (rows, status) = rows(&[old, new]);
    assert!(rows.len() >= 4 && status < 2);
    let differing = rows.iter().filter(|row| row["verdict"] != "identical");
    let words = |row: &serde_json::Value| {
        ["function", "arch", "verdict"].map(|it| row[it].as_str().unwrap()).join(" ")
    };
    let mut found: Vec<_> = differing.map(words).collect();
    found.sort();
    found
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn only_the_architectures_that_changed_differ() {
    let targets =
        [80, 90].map(|it| format!("-gencode arch=compute_{it},code=[sm_{it},compute_{it}]"));
    let [old, new] =
        [3, 5].map(|factor| build(&format!("-c {}", targets.join(" ")), [2, factor, 2]));
    let expected = ["scale sm_90 changed"];
    assert_eq!(differences(&old.1, &new.1), expected);
    let [old_dump, new_dump] = [&old, &new].map(|it| tool(&it.0, "cuobjdump -sass k.bin", "dump"));
    assert_eq!(differences(&old_dump, &new_dump), expected);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_cubin_and_its_two_listings_are_identical() {
    for flags in ["-cubin -arch=sm_86", "-cubin -arch=sm_90", "-cubin -arch=sm_120 -rdc=true"] {
        let (folder, cubin) = build(flags, [2, 3, 2]);
        let dump = tool(&folder, "cuobjdump -sass k.bin", "dump");
        let listing = tool(&folder, "nvdisasm -hex k.bin", "listing");
        for (old, new) in [(&dump, &listing), (&cubin, &dump), (&listing, &cubin)] {
            assert_eq!(differences(old, new), [""; 0], "{flags}: {old} {new}");
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn constant_data_and_template_arguments_are_changes() {
    let [old, new] = [[2, 3, 2], [7, 3, 4]].map(|values| build("-cubin -arch=sm_86", values));
    let expected = ["_Z4tileILi4EEvPf sm_86 changed", "weigh sm_86 changed"];
    assert_eq!(differences(&old.1, &new.1), expected);
}
