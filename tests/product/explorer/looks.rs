//! Sizes, colours and the config file.

use vt100::Color;

use super::*;

#[test]
fn panes_stack_when_narrow_and_no_size_breaks_anything() {
    let mut terminal = sample("mandelbrot");
    assert_eq!(terminal.find("─ PTX").1, terminal.find("─ SASS").1);
    terminal.resize(64, 24).shows("\n─ SASS").shows("\n─ PTX");
    for (columns, rows) in [(2, 2), (3, 30), (200, 3), (12, 7), (41, 13)] {
        terminal
            .resize(columns, rows)
            .press(&format!("sjrl?j{BACK}vj{BACK}f\x1b[B\r/a\ri{BACK}S\rOj-\rZ\t\t\t|"));
        terminal.catch_up();
    }
    terminal.resize(140, 40).press("\x0c/STG\rHHHH").is_on("STG.E").press("q");
    assert_eq!(terminal.finish(), 0);
}

fn colour_of_opcode(environment: &[(&str, &str)], background: &'static str) -> (Color, Terminal) {
    let mut command = command(BINARY, &["samples/basics.sass"]);

    for (name, value) in environment {
        command.env(name, value);
    }
    let mut terminal = Terminal::start(command, 80, 24);
    terminal.background = background;
    terminal.shows("S2R");
    (terminal.cell("S2R").fgcolor(), terminal)
}

#[test]
fn colours_suit_the_terminal() {
    let (black, white) = ("0000/0000/0000", "ffff/ffff/ffff");
    // On a busy machine the answer can come too late; the explorer then paints its own background.
    let answered = |background| {
        eventually(|| {
            let (colour, terminal) = colour_of_opcode(&[("COLORTERM", "truecolor")], background);
            if terminal.cell("S2R").bgcolor() == Color::Default { Some(colour) } else { None }
        })
    };
    let brightness = |background| match answered(background) {
        Color::Rgb(red, green, blue) => u32::from(red) + u32::from(green) + u32::from(blue),
        other => panic!("{other:?} is not true colour"),
    };
    assert!(brightness(black) > brightness(white) + 100);
    assert!(matches!(colour_of_opcode(&[], black).0, Color::Idx(16..)));
    assert!(matches!(colour_of_opcode(&[("TERM", "xterm")], black).0, Color::Idx(..16)));
    assert_eq!(
        colour_of_opcode(&[("TERM", "xterm")], black).1.cell("IMAD R0").fgcolor(),
        Color::Idx(12)
    );
    let (colour, terminal) = colour_of_opcode(&[("NO_COLOR", "1")], black);
    assert_eq!(colour, Color::Default);
    assert!(terminal.cell("0000").inverse() && !terminal.cell("0010").inverse());
}

fn with_config(config: &str) -> (Terminal, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sasslens")).unwrap();
    std::fs::write(folder.path().join("sasslens/config.toml"), config).unwrap();
    let mut command = command(BINARY, &["samples"]);
    command.env("XDG_CONFIG_HOME", folder.path());
    (Terminal::start(command, 200, 50), folder)
}

#[test]
fn the_example_config_sets_theme_columns_and_keys() {
    let page = std::fs::read_to_string(project("docs/config.md")).unwrap();
    let (mut terminal, _folder) =
        with_config(page.split("```").nth(1).unwrap().trim_start_matches("toml"));
    terminal
        .shows("live registers")
        .shows("Ctrl-p functions")
        .press("\x10")
        .shows("type to filter");
}

#[test]
fn a_mistake_in_the_config_is_named() {
    for (config, mistake) in [
        ("theme = 'mauve'", "no theme \"mauve\""),
        ("columns = ['lives']", "no \"lives\""),
        ("arrangement = 'tiled'", "there are facing, beside"),
        ("keys.leap = ['x']", "no action \"leap\""),
        ("keys.quit = ['Hyper-q']", "no key \"Hyper-q\""),
    ] {
        let (mut terminal, _folder) = with_config(config);
        assert_eq!(terminal.finish(), 2);
        assert!(terminal.screen().contains(mistake), "{}", terminal.screen());
    }
}

#[test]
fn optional_columns_widen_their_pane_and_notes_shorten_rather_than_lose_their_end() {
    let mut terminal = sample("mandelbrot");
    let before = terminal.press("|").shows("folded into 00e0").find("─ SASS").0;
    terminal.press("e").shows(" in 00e0");
    assert!(terminal.find("─ SASS").0 <= before - 12);
}

#[test]
fn hints_name_only_what_leads_somewhere() {
    let mut terminal = open(&["samples", "--align", "inferred", "-k", "power_sums"]);
    terminal.resize(160, 40).shows("! findings").shows("a architecture");
    terminal.press(":0x70\r").is_on("RZ").shows("m reload").lacks("d definition");
    terminal.press("/HMMA\r").shows("F all functions").lacks("n next");
    let mut terminal = open(&[DRIVER]);
    terminal.is_in("dispatch").shows("/ search").lacks("Tab pane").lacks("a architecture");
    terminal.press("?G").shows("How it was aligned").shows("Other control bits");
}
