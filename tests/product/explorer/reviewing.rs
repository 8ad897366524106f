//! A reviewer's questions.

use super::*;

#[test]
fn from_the_picker_to_the_worst_spill_its_store_its_value_and_its_ptx() {
    let mut terminal = open(&["samples", "--align", "inferred", "--arch", "sm_89"]);
    terminal.is_in("mandelbrot").press("f\t").shows("▾findings").is_on("power_sums");
    terminal.press(ENTER).shows("aligned").press("!").shows("Findings").is_on("spill");
    terminal.press("\r/LDL\r").is_on("LDL").press("m").shows("Spills");
    terminal.is_on("spill, loop 1").press(ENTER).lacks("Spills").is_on("STL [R1+0x10], R20");
    terminal.press("d").is_on("FADD R20,");
    terminal.press(ENTER).is_on("%f");
}

#[test]
fn from_an_mma_to_its_expansion_on_another_architecture() {
    let mut terminal = sample("tile_fp8");
    terminal.press("/QMMA\r").is_on("QMMA").press("a").is_in("sm_90").is_on("mma.sync");
    terminal.shows("aligned");
    assert!(terminal.screen().lines().nth(2).unwrap().contains(char::is_alphanumeric));
    terminal.press(ENTER).is_on("F2FP").press(".").shows("Counterpart 2 of");
    terminal.shows("HMMA");
}

#[test]
fn a_register_lights_up_with_its_pair_and_leads_to_its_uses() {
    let mut terminal = sample("mandelbrot");
    terminal.press(":0x100\r").is_on("LDG.E.64");
    let plain = terminal.cell("R3, R0, c[0x0][0x164]").bgcolor();
    terminal.press("l").shows("writes R2..R3");
    assert_ne!(terminal.cell("R3, R0, c[0x0][0x164]").bgcolor(), plain);
    terminal
        .press("u")
        .shows("Uses of R2..R3")
        .is_on("FADD R8, R2")
        .press("j")
        .is_on("FFMA R6, R0, R6, R3");
}

#[test]
fn waits_live_registers_and_the_graph() {
    let mut terminal = sample("mandelbrot");
    terminal.press("c:0x100\r").is_on(" w").press("w").is_on("FADD R8, R2");
    terminal.press("p").shows("live registers").shows("The peak");
    terminal
        .press("gv")
        .shows("loop of 11 instructions")
        .press("G\r")
        .lacks("loop of")
        .is_on("STG");
    terminal.press("i").shows("basics.cu:").shows("_Z10mandelbrot");
}

#[test]
fn an_overlay_is_a_column_and_leads_to_the_hottest_row() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("stalls.csv");
    let name = "_Z10mandelbrotPK6float2Piii";
    std::fs::write(
        &csv,
        format!("kernel,offset,stalls\n{name},0x30,7\n{name},0x190,25000\n{name},0x9990,1\n"),
    )
    .unwrap();
    let mut terminal = open(&["samples", "--arch", "sm_89", "--overlay", text(&csv)]);
    terminal.shows("25.0k").press("t\r").lacks("Most stalls").is_on("FFMA");
    terminal.press("E").shows("fit no instruction");
}

#[test]
fn a_source_pane_under_the_code_keeps_lines_after_the_cursors() {
    let mut terminal = sample("mandelbrot");
    terminal.press("s:0x190\r").is_on("FFMA").shows("y = 2.0f * x * y").shows("x = next_x;");
}

#[test]
fn the_source_follows_the_cursor_through_inlining_and_leads_back() {
    let mut terminal = sample("dot_product");
    terminal.press("s/SHFL\r").shows("Source").shows("__shfl").shows(" in numeric.cu:");
    terminal.press(">\t\t").is_on("warp_sum(").shows("Instructions from this line");
    terminal.press(ENTER).lacks("Instructions from").is_on("%");
}
