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
        .press("gvz")
        .shows("loop of 11 instructions")
        .press("G\r")
        .lacks("loop of")
        .is_on("STG");
    terminal.press("I").shows("basics.cu:").shows("_Z10mandelbrot");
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
    terminal
        .press("s/SHFL\r")
        .shows("Source")
        .shows("__shfl")
        .shows("warp_sum numeric.cu:7 in dot_product");
    terminal.press(">\t\t").is_on("warp_sum(").shows("Instructions from this line");
    terminal.press(ENTER).lacks("Instructions from").is_on("SHFL");
}

#[test]
fn nothing_is_said_to_be_absent_from_a_cut_listing() {
    let cut = "code for sm_90\nFunction : k\n/*0000*/ MOV R2, RZ ;\n/*0010*/ MOV R3, RZ ;\n";
    let (mut terminal, _folder) = open_text(cut);
    terminal.shows("not checked (!)").lacks("no spills");
    terminal.press("!").shows("the listing is cut").lacks("No findings");

    let (mut terminal, _folder) = open_text(&format!("{cut}/*0020*/ EXIT ;\n"));
    terminal.shows("no spills").press("!").shows("No findings");
}

#[test]
fn a_finding_in_a_callee_is_the_kernels_and_leads_there() {
    let (mut terminal, _folder) = open_text(
        "code for sm_90\nFunction : outer\n/*0000*/ CALL.ABS.NOINC `(inner) ;\n/*0010*/ EXIT ;\n\
         Function : inner\n/*0000*/ STL [R1], R4 ;\n/*0010*/ LDL.LU R5, [R1] ;\n\
         /*0020*/ RET.ABS.NODEC R20 0x0 ;\n",
    );
    terminal.is_in("outer").shows("2 spills (!)").shows("! spill");
    terminal.press("!").shows("in inner, reloads R5").press(ENTER).is_in("inner").is_on("LDL.LU");
}

#[test]
fn the_picker_counts_the_findings_that_the_header_does() {
    let twins = ["tests/fixtures/review/twins.ptx", "tests/fixtures/review/twins.sass"];
    let mut terminal = open(&[twins[0], twins[1], "--align", "inferred", "-k", "narrowed_vector"]);
    // Only the kernel that is not open tells what the picker finds by itself.
    terminal.is_in("narrowed_vector_twin").shows("no spills").press("fhas").is_on("_has");
    let counts_three = |it: &Terminal| it.cursor_row().split_whitespace().nth(3) == Some("3");
    terminal.until("its count", counts_three);
    terminal.press(ENTER).is_in("narrowed_vector_has").shows("3 findings (!)");
}

#[test]
fn a_pair_that_the_listing_does_not_print_is_not_called_unread() {
    let mut terminal = sample("mandelbrot");
    terminal.press("/ULDC.64\r").is_on("ULDC.64").press("u").shows("read a pair unprinted");
}

#[test]
fn the_picker_does_not_sort_by_a_stated_stack_that_the_code_contradicts() {
    // Too long to be read without being asked.
    let filler =
        String::from_iter((0..10_000).map(|n| format!("Function : f{n}\n/*0000*/ EXIT ;\n")));
    let (mut terminal, _folder) = open_text(&format!(
        "Resource usage:\n Function deep:\n  REG:8 STACK:0 SHARED:0\ncode for sm_90\n{filler}\
         Function : deep\n/*0000*/ IADD3 R1, R1, -0x2b8, RZ ;\n/*0010*/ STL [R1], R4 ;\n/*0020*/ EXIT ;\n"
    ));
    terminal.shows("Function ›").press("deep").is_on("deep").press("\t\t\t").shows("▾stack");
    terminal.is_on("696");
}

#[test]
fn from_the_outline_to_a_role_and_from_its_wait_to_the_copy_that_releases_it() {
    let inputs = ["tests/fixtures/review/groups.sass", "-k", "specialised", "--block", "256"];
    let mut terminal = open(&inputs);
    terminal.shows("≤25% occupancy").press("O").shows("limited by registers");
    terminal.shows("40 registers").press(ENTER);
    terminal.press("g/UBLKCP\r").is_on("UBLKCP").shows("load warps");
    terminal.press("w").shows("MMA and epilogue warps");
}

#[test]
fn the_first_screen_tells_the_transposes_apart() {
    sample("transpose_naive").shows("4 uncoalesced (!)");
    sample("transpose_tiled").shows("4 bank-conflict (!)");
    sample("transpose_padded").shows("no spills");
}

#[test]
fn a_conflict_is_drawn_on_its_bank_and_follows_the_launch() {
    let mut terminal = sample("transpose_tiled");
    terminal.shows("bank-conflict").press("M/LDS\r").is_on("32×").press("B");
    terminal.shows("32 wavefronts (ideal 1) at 4 * (32 * threadIdx.x + threadIdx.y)");
    terminal.shows("assumes a block of 32,8 threads").shows("   2  1 · · ·");
    terminal.press(ESCAPE).lacks("assumes").press("=block=16,16\r").is_on("16×");
    terminal.press("B").shows("16 wavefronts").lacks("assumes");
}
