//! Facing rows, colours, the outline with its folds, the source pane, and the explanation.

use super::*;
use crate::support::json;

const MANDELBROT: [&str; 7] =
    ["samples", "-k", "mandelbrot", "--arch", "sm_89", "--align", "inferred"];

fn in_true_colour(arguments: &[&str], columns: u16, rows: u16) -> Terminal {
    let mut explorer = command(BINARY, arguments);
    explorer.env("COLORTERM", "truecolor");
    Terminal::start(explorer, columns, rows)
}

impl Terminal {
    fn row_of_offset(&self, offset: u64) -> String {
        let (screen, number) = (self.screen(), format!("{offset:04x} "));
        let mut rows =
            screen.lines().filter(|row| row.contains(&number) && !row.contains("folded"));
        rows.next().unwrap().to_owned()
    }

    fn row_with(&self, text: &str) -> String {
        self.screen().lines().nth(self.find(text).1.into()).unwrap().to_owned()
    }
}

#[test]
fn each_instruction_faces_the_ptx_that_map_gives_it_in_both_orders() {
    let rows = json(&[&["map"], &MANDELBROT[..]].concat());
    let mut terminal = Terminal::start(command(BINARY, &MANDELBROT), 160, 80);
    for (key, title) in [("", "PTX in SASS order"), ("\tg", "SASS in PTX order")] {
        terminal.shows("aligned").press(key).shows(title).catch_up();
        let mut checked = 0;
        for row in &rows {
            // The parameters' names are abridged.
            let Some(ptx) = row["ptx"].as_str().and_then(|it| it.split('[').next()) else {
                continue;
            };
            let facing = terminal.row_of_offset(row["offset"].as_u64().unwrap());
            assert!(facing.contains(ptx), "{ptx} is not in {facing}");
            checked += 1;
        }
        assert!(checked > 25);
    }
    terminal.shows("folded into 00e0").shows("removed");
}

#[test]
fn crossing_and_coming_back_keeps_the_instruction_and_its_row() {
    let mut terminal =
        open(&["samples", "--align", "inferred", "-k", "tile_fp8", "--arch", "sm_90"]);
    terminal.shows("aligned: inferred").press("/HMMA\rn").shows("match 2/");
    let (before, level) = (terminal.cursor_row(), terminal.find("▸").1);
    terminal.press(ENTER).shows("SASS in PTX order").is_on("mma.sync");
    assert_eq!(terminal.find("▸").1, level);
    terminal.press(ENTER).shows("PTX in SASS order").is_on(&before);
    assert_eq!(terminal.find("▸").1, level);
}

#[test]
fn a_line_shares_its_colour_with_its_ptx_and_sass_and_without_source_nothing_has_one() {
    let mut terminal = in_true_colour(&MANDELBROT, 200, 60);
    terminal.shows("loop rest").shows("arguments");
    let colours = |it: &Terminal, texts: [&str; 3]| texts.map(|text| it.cell(text).bgcolor());
    let load = colours(&terminal, ["float2 c =", "ld.global.v2", "LDG.E.64"]);
    let store = colours(&terminal, ["steps[i] =", "st.global", "STG.E"]);
    assert!(load == [load[0]; 3] && store == [store[0]; 3] && load != store, "{load:?} {store:?}");
    terminal.press("s").lacks("loop rest");
    let plain = colours(&terminal, ["LDG.E.64", "STG.E", "st.global"]);
    assert!(plain == [plain[0]; 3] && plain[0] != load[0]);
    assert!(!terminal.screen().contains('▌'));
}

#[test]
fn a_kernel_opens_on_an_instruction_over_its_outline_and_one_key_shows_the_main_loop() {
    let mut terminal = open(&["tests/fixtures/review/groups.sass", "-k", "specialised"]);
    terminal.is_on("0000").shows("load warps").shows("main loop").press("j").is_on("0010");
    terminal.shows("main loop").press("O").is_on("main loop").shows("TRYWAIT");
    terminal
        .press(ENTER)
        .lacks("Outline")
        .shows("HGMMA.")
        .shows("main loop, depth")
        .press(BACK)
        .is_on("0010");
    // nvdisasm puts a label first.
    let labelled = ".section .text.k,\"ax\",@progbits\nk:\n.L_x_0:\n/*0000*/ @P0 BRA `(.L_x_0) ;\n/*0010*/ EXIT ;\n";
    open_text(labelled).0.shows(".L_x_0:").is_on("0000");
}

#[test]
fn a_loop_folds_to_one_row_and_opens_for_a_jump_into_it() {
    let mut terminal = sample("mandelbrot");
    terminal.press("O\r-").is_on("main loop · 11 instructions").lacks("FSETP.").shows("STG.E");
    terminal.press("/FSETP\r").shows("1 in folded rows (z)").press(":0x190\r").is_on("FFMA");
    terminal.shows("FSETP.").press("Z").is_on("main loop").shows("⋯ prologue");
    terminal
        .press(ENTER)
        .shows("FSETP")
        .shows("⋯ prologue")
        .press("z")
        .lacks("⋯ prologue")
        .lacks("NOP");
    // The PTX has regions of its own.
    terminal.press("/setp.lt.f32\r").is_on("setp").press("-").is_on("main loop").lacks("FSETP.");
}

#[test]
fn the_lines_are_ranked_as_stats_ranks_them_and_lead_to_their_work() {
    let ranked =
        json(&["stats", "samples", "-k", "relative_error", "--arch", "sm_89", "--by", "line"]);
    let first = &ranked[0]["source"];
    let mut terminal = open(&["samples", "-k", "relative_error", "--arch", "sm_89"]);
    terminal.shows("aligned").press("S").is_on(&format!(".cu:{} ", first["line"]));

    // The line's first instruction only widens the index.
    let mut terminal = sample("mandelbrot");
    terminal.press("s").shows("loop rest").press("\t\tg").is_on("1 ").press("jjjjjjjj");
    terminal.is_on("points[i]").press(ENTER).is_on("LDG.E.64");
    let counts = terminal.press("O\r").shows("step++").row_with("step++");
    assert_eq!(
        counts.split_whitespace().find(|it| it.parse::<u32>().is_ok()),
        Some("1"),
        "{counts}"
    );
}

#[test]
fn the_chosen_depth_of_the_inline_chain_is_kept_across_jumps() {
    let mut terminal =
        in_true_colour(&["samples", "--align", "inferred", "-k", "dot_product"], 200, 50);
    terminal.shows("aligned").press("/SHFL\r").shows("▹ 1 warp_sum").shows("0 dot_product");
    terminal.press(">").shows("▹ 0 dot_product").shows("depth kept");
    terminal.press("gn").shows("match 1/").shows("▹ 0 dot_product");
    terminal.press("<").shows("▹ 1 warp_sum").lacks("depth kept");
}

#[test]
fn arguments_have_the_names_that_the_source_the_ptx_or_tritons_cache_gives() {
    let mut terminal = sample("mandelbrot");
    terminal.shows("0 points  1 steps  2 count  3 limit");
    assert!(terminal.row_with("R0, c[0x0][0x170]").contains(" count"));

    let folder = tempfile::tempdir().unwrap();
    let ptx = |first: &str| {
        let module = format!(
            ".version 8.0\n.target sm_90\n.entry k(.param .u64 {first}, .param .u64 k_param_1)\n\
             {{\n.reg .b64 %rd<2>;\nld.param.u64 %rd1, [{first}];\nret;\n}}\n"
        );
        std::fs::write(folder.path().join("k.ptx"), module).unwrap();
        open(&[text(folder.path()), "--align", "inferred"])
    };
    ptx("weights").shows("ld.param").press("O").shows("arguments  0 weights");
    std::fs::write(folder.path().join("k.ttir"), "tt.func public @k(%scale: f32 loc(#loc)) {")
        .unwrap();
    ptx("k_param_0").shows("[k_param_0]").shows(" scale");
}

#[test]
fn the_explanation_leaves_the_code_in_sight_and_follows_the_cursor() {
    let mut terminal = sample("mandelbrot");
    terminal.press("/LDG\ri").shows("more (I)").shows("sectors").is_on("LDG.E.64").shows("S2R");
    terminal
        .press("/STG\r")
        .shows("PTX 87")
        .lacks("PTX 47")
        .press("q")
        .lacks("more (I)")
        .is_on("STG.E");
}

#[test]
fn no_sequence_of_keys_breaks_anything() {
    const KEYS: &[u8] = b"jjjkkGg \t\t\r\r\x0f\x0f\x12-+ZzOvSVisI<>.,|lhdu]![ap";
    let mut terminal = open(&["samples", "--align", "inferred"]);
    let mut random = 1_u32;
    for size in [(140, 40), (80, 24), (200, 50), (30, 9)] {
        terminal.shows("sm_").resize(size.0, size.1);
        for _ in 0..400 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            terminal.press(&char::from(KEYS[(random >> 16) as usize % KEYS.len()]).to_string());
        }
        terminal.press(&BACK.repeat(3)).catch_up();
    }
    assert!(!String::from_utf8_lossy(&terminal.output).contains("Internal"));
}
