//! The documented options and layers are the real ones.

use std::collections::BTreeSet;

use clap::CommandFactory;
use regex::Regex;

use super::files::{project, sample};

/// The options in the first column of the tables of docs/commands.md, by `###` heading.
fn documented_options() -> BTreeSet<(String, String)> {
    let page = std::fs::read_to_string(project("docs/commands.md")).unwrap();
    let option = Regex::new(r"(?:`| )(--?[A-Za-z][a-z-]*)").unwrap();
    let (mut options, mut commands) = (BTreeSet::new(), Vec::new());
    for line in page.lines() {
        if line.starts_with('#') {
            commands = line.split('`').skip(1).step_by(2).collect();
        } else if let Some(cell) = line.strip_prefix("| `-") {
            let cell = format!("`-{}", cell.split(" | ").next().unwrap());
            for found in option.captures_iter(&cell) {
                options.extend(commands.iter().map(|&name| (name.to_owned(), found[1].to_owned())));
            }
        }
    }
    options
}

#[test]
fn the_documented_options_are_the_real_ones() {
    let root = crate::cli::Cli::command();
    let mut real = BTreeSet::new();
    for command in root.get_subcommands().chain([&root]) {
        for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
            let long = argument.get_long().map(|long| format!("--{long}"));
            let short = argument.get_short().map(|short| format!("-{short}"));
            real.extend(
                long.into_iter().chain(short).map(|name| (command.get_name().to_owned(), name)),
            );
        }
    }
    let documented = documented_options();
    let missing: Vec<_> = real.difference(&documented).collect();
    let invented: Vec<_> = documented.difference(&real).collect();
    assert!(
        missing.is_empty() && invented.is_empty(),
        "missing {missing:?}\ninvented {invented:?}"
    );
}

/// The top-level modules that some code names after `crate::`, alone or in a group.
fn imported_modules(code: &str) -> Vec<&str> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut modules = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut starts = Vec::new();
        let mut depth = 0;
        for (at, letter) in path.char_indices() {
            match letter {
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
            if depth == 1 && matches!(letter, '{' | ',') {
                starts.push(path[at + 1..].trim_start());
            }
        }
        if !path.starts_with('{') {
            starts.push(path);
        }
        modules.extend(starts.iter().filter_map(|start| start.split(|it| !is_name(it)).next()));
    }
    modules.retain(|name| !name.is_empty());
    modules
}

#[test]
fn imports_are_seen_in_groups_too() {
    let code = "use crate::isa::{A, B};\nuse crate::{flow, ptx::{self, Header},\n    tui,\n};";
    assert_eq!(imported_modules(code), ["isa", "flow", "ptx", "tui"]);
}

#[test]
fn imports_run_one_way_as_the_architecture_page_says() {
    let page = sample("docs/architecture.md");
    let table = page.split("\n## ").next().unwrap();
    let mut layers: Vec<_> =
        table.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    // These are no part of the product, and stand above all of it.
    layers.extend(["bench", "tests"]);
    let rank = |module: &str| layers.iter().position(|layer| *layer == module);
    for entry in ignore::Walk::new(project("src")) {
        let file = entry.unwrap().into_path();
        let Ok(code) = std::fs::read_to_string(&file) else { continue };
        let top = file.strip_prefix(project("src")).unwrap().iter().next().unwrap();
        let own = rank(top.to_str().unwrap().trim_end_matches(".rs"));
        for module in imported_modules(&code) {
            // Only test code can import `tests`, as the product is compiled without it.
            if module == "tests" {
                continue;
            }
            assert!(rank(module).is_some() && rank(module) <= own, "{file:?} imports {module}");
        }
    }
}
