//! Whole screens on the samples. The commands' snapshots say how to rewrite them.

use super::*;
use crate::snapshots::assert_snapshot;

/// The last row of the opening outline. It comes with the costs, after all that they sum up.
const ARGUMENTS: &str = "arguments  0 ";

impl Terminal {
    /// Compares the screen with a snapshot, once it has the parts that jobs add and has come to rest.
    #[track_caller]
    fn looks_like(&mut self, name: &str, awaited: &[&str]) -> &mut Self {
        for text in awaited {
            self.shows(text);
        }
        while self.listen(Duration::from_millis(300)) {}
        let screen = self.screen();
        let rows: Vec<_> = screen.lines().map(str::trim_end).collect();
        assert_snapshot(&format!("screen_{name}"), &rows.join("\n"));
        self
    }
}

fn open_at(width: u16, words: &str) -> Terminal {
    Terminal::start(command(BINARY, &words.split(' ').collect::<Vec<_>>()), width, 24)
}

fn kernel(width: u16, name: &str) -> Terminal {
    let mut terminal = open_at(width, &format!("samples --align inferred --arch sm_90 -k {name}"));
    terminal.shows("aligned: inferred");
    if width >= 165 {
        // The source pane scrolls by its size and its frame, which come with the costs. So do the
        // titles of columns before its own.
        terminal.shows("  Source  ");
    }
    terminal
}

#[test]
fn panes_and_columns() {
    kernel(80, "mandelbrot").looks_like("first", &["no spills", "basics.cu:13", ARGUMENTS]);
    kernel(64, "mandelbrot").press(":0x100\r").looks_like("stacked", &["▸│  0100"]);
    let mut terminal = kernel(120, "mandelbrot");
    terminal.press("O\r").looks_like("facing", &["main loop, depth 1"]);
    terminal.press("\t").looks_like("facing_ptx", &["SASS in PTX order"]);
    kernel(200, "dot_product").press(":0x100\r").looks_like("source", &["warp_sum ", "__shfl"]);
    let mut terminal = kernel(200, "mandelbrot");
    terminal.press("rcep").looks_like("columns", &["The peak", "float2 c", "no spills"]);
}

#[test]
fn a_jump_scrolls_alike_with_and_without_the_opening_outline() {
    let mut with_outline = kernel(120, "mandelbrot");
    with_outline.shows(ARGUMENTS).press("p").shows("The peak");
    let mut without_outline = kernel(120, "mandelbrot");
    without_outline.shows(ARGUMENTS).press(BACK).lacks(ARGUMENTS).press("p").shows("The peak");
    assert_eq!(with_outline.find("FADD R11"), without_outline.find("FADD R11"));
}

#[test]
fn lists() {
    let mut terminal = kernel(120, "power_sums");
    terminal.press("!").looks_like("findings", &["72 findings", "▸spill"]);
    let mut terminal = kernel(120, "mandelbrot");
    terminal.press("S").looks_like("lines", &["in loops"]).press(BACK);
    terminal.press("vz").looks_like("graph", &["┏ loop of", "no spills"]);
    terminal.press(BACK).press("/FFMA\rd").looks_like("definitions", &["Definitions of"]);
}

#[test]
fn outline() {
    let mut terminal = open_at(120, "tests/fixtures/review/groups.sass -k specialised --block 256");
    terminal.shows("main loop").press("O").looks_like("outline", &["loop of", "occupancy (O)"]);
    terminal.press("\rZ").looks_like("folded", &["⋯ main loop"]);
}

#[test]
fn pages() {
    let mut terminal = kernel(120, "mandelbrot");
    terminal.press("p/FFMA\ri").looks_like("explanation", &["general", "mandelbrot basics.cu"]);
    terminal.press("qI").looks_like("details", &["Details", "general"]);
    terminal.press("q?").looks_like("help", &["Next function"]);
}

#[test]
fn picker() {
    for width in [64, 140] {
        let mut terminal = open_at(width, "samples --arch sm_90 --align inferred");
        terminal.shows("aligned: inferred").press("f\t\t");
        terminal.shows("▾regs").is_on("transpose_padded").shows("≥13").lacks("reading");
        terminal.looks_like(&format!("picker_{width}"), &[]);
    }
}

#[test]
fn comparison() {
    let sides = ["sm_89", "sm_90"].map(|it| format!("tests/fixtures/samples/numeric.{it}.gp.sass"));
    let mut terminal = open_at(120, &format!("diff {}", sides.join(" ")));
    terminal.shows("in all").lacks("Comparing").looks_like("verdicts", &["what differs"]);
    terminal.press("jj").press(ENTER).looks_like("comparison", &["Old", "New"]);
}
