//! The names of a kernel's arguments, where its PTX, its source or Triton's cache gives them.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Analysis;
use crate::catalog::display_name;
use crate::isa::Function;
use crate::workspace::Definitions;

/// Far more than the intermediate code of any kernel.
const LARGEST_IR: u64 = 32 << 20;
/// Triton passes up to this many pointers to scratch memory after the kernel's own arguments.
const SCRATCH_POINTERS: usize = 2;

/// By number, from 0. One that is not known is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct ArgumentNames(Vec<String>);

impl ArgumentNames {
    pub(crate) fn get(&self, number: usize) -> Option<&str> {
        self.0.get(number).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub(crate) fn known(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.0.len()).filter_map(|number| Some((number, self.get(number)?)))
    }

    /// `text` with a name for each `arg 2` that has one.
    pub(crate) fn in_text(&self, text: &str) -> String {
        static ARGUMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(-?)arg ([0-9]+)").expect("a valid pattern"));
        if self.0.is_empty() {
            return text.to_owned();
        }
        let named = |found: &Captures| match found[2].parse().ok().and_then(|it| self.get(it)) {
            // `--arg 2` is an option, which takes numbers.
            Some(name) if found[1].is_empty() => name.to_owned(),
            _ => found[0].to_owned(),
        };
        ARGUMENT.replace_all(text, named).into_owned()
    }
}

impl Analysis<'_> {
    pub(crate) fn argument_names(&self) -> ArgumentNames {
        let Ok(main) = self.function() else { return ArgumentNames::default() };
        let ptx = self.ptx().ok().and_then(|ptx| ptx.functions.first());
        let declared = &ptx.unwrap_or(main).parameters;
        let mut names = Vec::new();
        for parameter in declared {
            let is_numbered = parameter.name.contains("param_");
            names.push(if is_numbered { String::new() } else { parameter.name.clone() });
        }
        if names.iter().all(String::is_empty) {
            let with_lines = ptx.filter(|ptx| !ptx.sources.is_empty()).unwrap_or(main);
            let found = self.names_in_triton_ir(declared.len());
            names =
                found.or_else(|| self.names_in_source(with_lines, declared.len())).unwrap_or(names);
        }
        ArgumentNames(names)
    }

    /// The signature in a Python file does not do: Triton drops each argument whose value is 1.
    fn names_in_triton_ir(&self, count: usize) -> Option<Vec<String>> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[( ]%([0-9A-Za-z_.]+): ").expect("a valid pattern"));
        let path = Path::new(&*self.entry().module.file).with_extension("ttir");
        if !path.is_file() || path.metadata().ok()?.len() > LARGEST_IR {
            return None;
        }
        let text = std::fs::read_to_string(path).ok()?;
        let start = format!("tt.func public @{}(", self.entry().name);
        let signature = text.lines().find(|line| line.trim_start().starts_with(&start))?;
        let mut names = Vec::new();
        for (number, found) in NAME.captures_iter(signature).enumerate() {
            let is_numbered = found[1] == format!("arg{number}");
            names.push(if is_numbered { String::new() } else { found[1].to_owned() });
        }
        // A descriptor may become several parameters, which would move the names after it.
        let fits = count.checked_sub(names.len())? <= SCRATCH_POINTERS;
        if fits && !signature.contains("tensordesc") { Some(names) } else { None }
    }

    /// Those of the definition that holds the kernel's own lines, if its name and count agree.
    fn names_in_source(&self, function: &Function, count: usize) -> Option<Vec<String>> {
        let place = function.instructions.iter().find_map(|each| function.sources(each).last())?;
        let file = self.source_file(&place.file).ok()?;
        let definitions = Definitions::of(&place.file, &file.text);
        let definition = definitions.at(place.line)?;
        let is_it = display_name(&self.entry().name).contains(&definition.name);
        if is_it && definition.arguments.len() == count && !file.is_newer_than_build {
            return Some(definition.arguments.clone());
        }
        None
    }
}
