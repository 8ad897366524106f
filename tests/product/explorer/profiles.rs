//! A profiler's report in the explorer.

use super::*;
use crate::reports::two_launches;

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_longest_launch_comes_first_and_opens_at_the_load_that_was_waited_for() {
    let file = two_launches();
    let mut command = command(BINARY, &[text(file.path())]);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    let mut terminal = Terminal::start(command, 140, 40);
    terminal.shows("1.50 µs").is_on("2.00 ms");
    terminal.press(ENTER).is_on("LDG.E.64").is_on("long_sb");
    terminal.shows("launch 1 · 2.00 ms · occupancy 41% of 100%").shows("// as profiled");
    terminal.shows("80% of samples · 32 sectors a request, ideally 8");
    terminal
        .press("M")
        .is_on("4× (1×)")
        .press("B")
        .shows("measured 32 sectors a request, ideally 8");
    terminal.shows("from the code, and drawn below: 8 sectors").press(BACK);
    terminal.press("S").shows("share of the samples").is_on("basics.cu:9").press(BACK);
    terminal.press("t").shows("each wait charged to its cause").is_on("basics.cu:9");
}
