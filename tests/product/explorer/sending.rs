//! Sending rows as Markdown, starting at a place, and what a reload has changed.

use std::fs;

use super::*;
use crate::support::stdout;

const MANDELBROT: [&str; 7] =
    ["samples", "-k", "mandelbrot", "--arch", "sm_89", "--align", "inferred"];

/// Writes the selection to a new file, and reads that.
fn written(terminal: &mut Terminal) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.md");
    terminal.press(&format!("W\x15{}\r", text(&file))).shows(&format!("to {}", text(&file)));
    terminal.lacks("write to");
    fs::read_to_string(file).unwrap()
}

fn shown(part: &[&str]) -> String {
    stdout(&[&["show", "--markdown"], &MANDELBROT[..], part].concat())
}

#[test]
fn the_main_loop_is_copied_in_two_keys_and_reads_as_show_prints_it() {
    let mut terminal = open(&MANDELBROT);
    terminal
        .shows("aligned")
        .press("Oy")
        .shows("Sent 11 instructions as Markdown")
        .lacks("Selected");
    let markdown = written(terminal.press("VV").shows("Selected: main loop, 11 instructions"));
    assert_eq!(markdown.trim_end(), shown(&["--range", "0x150..0x1f0"]).trim_end());
    for part in ["mandelbrot", "0190  FFMA", "fma.rn.f32", "basics.cu:15", "y = 2.0f * x * y"] {
        assert!(markdown.contains(part), "{part} is not in {markdown}");
    }
}

#[test]
fn rows_are_selected_by_keys_or_the_mouse_in_either_language() {
    let mut terminal = open(&MANDELBROT);
    terminal.shows("aligned").press(":0x30\rVkk").shows("Selected: 3 instructions");
    assert_eq!(written(&mut terminal).trim_end(), shown(&["--range", "0x10..0x30"]).trim_end());

    let (column, row) = terminal.find("0040 ");
    let mouse = |button: u8, row: u16| format!("\x1b[<{button};{};{}M", column + 1, row + 1);
    terminal.press(&mouse(0, row)).press(&mouse(32, row + 3)).shows("Selected: 4 instructions");
    terminal.press(BACK).lacks("Selected").press("W").shows("Select rows first");

    let markdown = written(terminal.press("/st.global\rV").shows("Selected: 1 instruction"));
    assert!(markdown.contains("STG.E") && markdown.contains("1 instruction"), "{markdown}");
}

#[test]
fn no_file_is_replaced() {
    let (mut terminal, folder) = open_text(&inputs::listing(1));
    let input = folder.path().join("input.txt");
    terminal.is_on("MOV").press("VW").shows("kernel_0-0000.md");
    terminal.press(&format!("\x15{}\r", text(&input))).shows("exists already");
    assert_eq!(fs::read_to_string(input).unwrap(), inputs::listing(1));
}

#[test]
fn it_starts_at_the_place_that_is_named() {
    let at = |place| open(&["samples", "--arch", "sm_89", "--align", "inferred", "--at", place]);
    at("bloom_insert+0xa0").is_in("bloom_insert").is_on("00a0").press("j").is_on("00b0");
    at("numeric.cu:7").is_in("dot_product").is_on("SHFL");
    at("=========     at mandelbrot(const float2 *, int *, int, int)+0x210 in k.cu:1")
        .is_on("0210");
    at("mandelbrot+0x9990").shows("No instruction is at the place").is_on("0000");
    let piped = crate::support::sasslens().args(["samples", "--at", "0x10"]).assert().code(2);
    assert!(String::from_utf8_lossy(&piped.get_output().stderr).contains("needs a terminal"));
}

#[test]
fn a_reload_says_which_figures_have_moved_since_the_last_key() {
    let listing = |registers: u32, body: &str| {
        format!(
            "Resource usage:\n Function k:\n  REG:{registers} STACK:8 SHARED:0\ncode for sm_90\n\
             Function : k\n/*0000*/ IADD3 R1, R1, -0x8, RZ ;\n{body} EXIT ;\n"
        )
    };
    let spilling = "/*0010*/ STL [R1], R4 ;\n/*0020*/ LDL.LU R5, [R1] ;\n/*0030*/";
    let (mut terminal, folder) = open_text(&listing(32, spilling));
    let file = folder.path().join("input.txt");
    terminal.shows("2 spills");
    fs::write(&file, listing(64, spilling)).unwrap();
    terminal.shows("Reloaded: registers 32 to 64, occupancy ≤100% to ≤50%");
    fs::write(&file, listing(125, "/*0010*/")).unwrap();
    terminal
        .shows("registers 32 to 125, spills 2 to 0, occupancy ≤100% to ≤25%, instructions 4 to 2");
    terminal.press("R").shows("Reloaded: the same size, resources and findings");
}

#[test]
fn a_loop_of_an_attention_kernels_size_fits_a_comment_whole() {
    let (mut ptx, mut sass) = (String::new(), String::new());
    for step in 0..750 {
        ptx += &format!(
            ".loc 1 {} 0\nfma.rn.f32 %f{}, %f{step}, %f{step}, %f{step};\n",
            step % 7 + 1,
            step + 1
        );
        sass += &format!("/*{:04x}*/ FFMA R100, R100, R100, R100 ;\n", 16 * step);
    }
    let (mut terminal, folder) = open_text(&format!(
        ".version 8.0\n.target sm_90\n.entry k()\n{{\n.reg .pred %p;\n.reg .f32 %f<800>;\n$L:\n{ptx}\
         @%p bra $L;\nret;\n}}\n.file 1 \"flash_attention_forward.py\"\n\
         code for sm_90\nFunction : k\n{sass}/*2ee0*/ @P0 BRA 0x0 ;\n/*2ef0*/ EXIT ;\n"
    ));
    terminal.shows("aligned").press("Oy").shows("Sent 751 instructions as Markdown");
    let markdown = stdout(&[
        "show",
        "--markdown",
        "--align",
        "inferred",
        text(&folder.path().join("input.txt")),
    ]);
    assert!(markdown.len() < 65_536 && markdown.contains("2ee0  @P0 BRA"), "{markdown}");
}
