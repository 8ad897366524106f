//! Search, jumps, the picker and the mouse.

use super::*;

#[test]
fn search_moves_as_it_is_typed_counts_and_is_remembered() {
    let mut terminal = sample("mandelbrot");
    terminal.press("/fmul").is_on("FMUL R9").shows("match 1/2");
    terminal.press(ENTER).press("n").is_on("FMUL R0").shows("match 2/2");
    terminal.press("n").is_on("FMUL R9").shows("wrapped around");
    terminal.press(BACK).is_on("0000");
    // A capital makes it exact, and giving up leaves the cursor where it was.
    terminal.press("/Fmul").shows("no match").press(ESCAPE).lacks("no match").is_on("0000");
    terminal.press("/\x1b[A").shows("/fmul").press(ENTER).is_on("FMUL R9");
    // What only the other pane has is found there, and what is no regex is text.
    terminal.press("/st.global\r").is_on("st.global.u32");
    terminal.press("/[R4\r").is_on("STG.E");
}

#[test]
fn a_search_of_all_functions_lists_them_and_goes_on_through_them() {
    let mut terminal = open(&["samples", "--arch", "sm_89"]);
    terminal
        .is_in("mandelbrot")
        .press("Fop:CALL\r")
        .shows("Matches in all functions")
        .lacks("looking");
    terminal.press(ENTER).is_in("bloom_insert").is_on("00a0");
    terminal.press("n").is_on("00d0").press("n").is_in("relative_error").is_on("CALL");
    terminal.press(BACK).is_in("mandelbrot");
}

#[test]
fn branches_are_followed_and_retraced_in_both_languages() {
    let mut terminal = sample("mandelbrot");
    terminal.press(":0xd0\r").is_on("@!P0 BRA 0x210").press(ENTER).is_on("0210");
    terminal.press(ESCAPE).is_on("00d0").press("\x12").is_on("0210");
    terminal.press(ENTER).is_on("st.global.u32").press(":79\r").is_on("bra $L__BB0_3");
    terminal.press(ENTER).is_on("sub.f32").press(":$L__BB0_5\r").is_on("L__BB0_5:");
    terminal.press(":basics.cu:9\r").is_on("ld.global.v2.f32");
    terminal.press(":mandelbrot+0100\r").is_on("0100");
    terminal
        .press(":at mandelbrot(const float2 *, int *, int, int)+0x210 in k.cu:1\r")
        .is_on("0210");
    terminal.press(":nowhere\r").shows("is called nowhere");
}

#[test]
fn absolute_calls_cross_functions_and_what_is_outside_says_so() {
    let mut terminal = open(&[DRIVER]);
    // All at once: keys wait for what they need.
    terminal.is_in("dispatch").press(":0x10\r\r").is_in("read_status").is_on("S2R");
    terminal.press("x").shows("What jumps to 0000").is_on("dispatch 0010");
    terminal.press(BACK).is_on("S2R").press(BACK).is_in("dispatch").is_on("CALL.ABS");
    terminal.press("G\r").shows("0x7f0000009000 is outside the listing");
    terminal
        .press("x")
        .shows("What jumps to 0050")
        .press("j\r")
        .lacks("What jumps")
        .is_on("@P1 BRA");
    terminal.press(":0x7f0000002010\r").is_in("read_status").is_on("RET");
}

#[test]
fn a_ptx_call_leads_to_its_callee_in_the_same_pane() {
    let mut terminal = sample("bloom_insert");
    terminal
        .press("/call.uni\r\r")
        .is_on("ld.param.u32")
        .shows("calls scramble")
        .is_in("bloom_insert");
}

#[test]
fn the_picker_filters_and_another_architecture_keeps_the_ptx() {
    let mut terminal = open(&["samples", "--align", "inferred"]);
    terminal
        .is_in("mandelbrot")
        .press("fdtprod")
        .shows("only like it")
        .shows("0 of 23")
        .press(ENTER)
        .is_in("dot_product");
    terminal
        .shows("aligned")
        .press("/BAR\r")
        .is_on("BAR.SYNC")
        .press("a")
        .is_in("sm_90")
        .is_on("bar.sync");
    terminal.press("fzzz").shows("No function matches").press(ESCAPE).is_in("dot_product");
}

#[test]
fn any_two_functions_can_be_paired() {
    let mut terminal = open(&["samples", "--align", "inferred"]);
    terminal
        .is_in("mandelbrot")
        .press("Ptile_fp16\r")
        .shows("mma.sync")
        .shows("do not seem to match");
}

#[test]
fn clicks_select_and_follow_and_the_wheel_scrolls() {
    let mut terminal = sample("mandelbrot");
    let (column, row) = terminal.find("BRA 0x210");
    let mouse = |button: u8| format!("\x1b[<{button};{};{}M", column + 1, row + 1);
    terminal.press(&mouse(0)).is_on("00d0").press(&mouse(0)).is_on("0210");
    terminal.press(&mouse(64)).is_on("01e0");
}

#[test]
fn directives_and_padding_unfold_and_long_rows_scroll() {
    let mut terminal = sample("mandelbrot");
    terminal.press("G").is_on("of padding").press(ENTER).is_on("BRA 0x230").shows("NOP");
    terminal.press("\tg").shows(".reg .pred").press("z").lacks(".reg .pred");
    terminal.press("/mad.lo\rL").is_on("█ 32 %r1");
}

#[test]
fn what_only_tools_read_is_folded() {
    let (mut terminal, _folder) = open_text(
        ".version 8.0\n.target sm_80\n.entry spin()\n{\n.loc 1 4 2 // spin.py:4:2\n$L__tmp0:\n\
         $L__BB0_1:\n// for ever\nbra.uni $L__BB0_1;\n}\n",
    );
    terminal.shows("$L__BB0_1:").shows("for ever").lacks("spin.py").lacks("$L__tmp0");
    terminal.press("z").shows("spin.py").shows("$L__tmp0");
}

#[test]
fn it_starts_on_the_first_instruction_of_the_first_function_that_is_no_helper() {
    let function =
        |name| format!(".section .text.{name},\"ax\",@progbits\n{name}:\n/*0000*/ EXIT ;\n");
    let (mut terminal, _folder) =
        open_text(&["__cuda_sm70_votesync_all", "scan"].map(function).concat());
    terminal.is_in("scan").is_in("2/2").is_on("EXIT");
}

#[test]
fn the_picker_offers_near_names_only_where_no_name_has_the_words_whole() {
    let function = |name| format!("Function : {name}\n/*0000*/ EXIT ;\n");
    let (mut terminal, _folder) =
        open_text(&["gemm_small", "get_mem_map", "zgemm_large"].map(function).concat());
    terminal.is_in("gemm_small").press("fgemm").shows("gemm ").shows("2 of 3").lacks("get_mem_map");
    terminal.press("p").shows("No function matches. These names are only like it").shows("0 of 3");
    terminal.shows("get_mem_map");
}

#[test]
fn the_picker_folds_a_long_list_and_shows_what_tells_instances_apart() {
    let (mut text, same) = (String::new(), "lib::Same, ".repeat(40));
    for arch in ["sm_80", "sm_90"] {
        text += &format!("code for {arch}\nFunction : plain\n/*0000*/ EXIT ;\n");
        for size in 100..200 {
            text +=
                &format!("Function : void lib::gemm<{same}Tile<{size}>>(int)\n/*0000*/ EXIT ;\n");
        }
    }
    let (mut terminal, _folder) = open_text(&text);
    terminal.shows("100 instances").is_on("plain").is_on("sm_80+1");
    terminal.press("\x1b[B").is_on("lib::gemm").press(ENTER).is_on("Tile<100>").shows("Tile<103>");
    terminal.press("\x1b[C").press("\x1b[B").is_on("sm_90").is_on("Tile<100>");
    terminal.press("\x1b[D\x1b[D").is_on("100 instances");
    terminal.press("tile<177 sm_90").shows("1 of 202").press(ENTER).is_in("sm_90");
}

#[test]
fn the_picker_does_not_claim_ptx_that_is_newer_than_the_sass() {
    use crate::support::files::{ptx, sass};
    let text = [ptx("sm_90", &["k"]), sass("sm_80", &["k"]), sass("sm_90", &["k"])].concat();
    let (mut terminal, _folder) = open_text(&text);
    terminal.is_in("sm_80").press("f").shows("sm_80   SASS ").shows("sm_90   PTX+SASS");
}

#[test]
fn a_misspelt_opcode_is_told_from_one_that_the_function_lacks() {
    let mut terminal = sample("mandelbrot");
    terminal.press("/op:FMLU\r").shows("no opcode is called FMLU; the nearest: FMUL");
    terminal.press("/op:HMMA\r").shows("no match in this function");
}
