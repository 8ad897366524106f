//! The options of `grep`, and the request that they make.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueHint;

use crate::cli::options::{Common, Format};
use crate::config::AlignMode;
use crate::isa::Language;
use crate::search::{ClassFilter, Context, Meaning, Pattern, Query, Syntax};
use crate::workspace::grep::Request;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// A regular expression; a blank in it matches any spacing. Filters can stand in for it
    #[arg(value_name = "PATTERN")]
    first: Option<OsString>,
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    /// How to find counterparts
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub align: AlignMode,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Matching")]
struct Matching {
    /// A pattern; repeat it to match any of several
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// Take patterns from a file, one a line
    #[arg(short = 'f', long = "file", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pattern_files: Vec<PathBuf>,
    /// Match either case
    #[arg(short, long)]
    ignore_case: bool,
    /// Take patterns as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match whole words only
    #[arg(short, long)]
    word_regexp: bool,
    /// Match whole instructions or lines only
    #[arg(short = 'x', long)]
    line_regexp: bool,
    /// Select what the pattern, or without one the filters, do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Match and print whole lines of a listing, with addresses and encodings
    #[arg(long, conflicts_with_all = ["Filters", "counterpart", "inline_asm"])]
    raw: bool,
    /// Search only the PTX in asm(...) statements of CUDA sources
    #[arg(long, conflicts_with_all = [
        "reads", "writes", "register", "in_loop", "counterpart", "explore", "kernel", "exclude", "arch", "language"
    ])]
    inline_asm: bool,
    /// Only functions in this language
    #[arg(long, visible_alias = "lang", value_enum)]
    language: Option<Language>,
    /// What grep needs to be told, and this always does.
    #[arg(short = 'r', short_aliases = ['R', 'E', 'H'], hide = true, action = clap::ArgAction::Count)]
    habits: u8,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters by meaning")]
struct Filters {
    /// Only these opcodes, such as LDG or LDG.128,ld.global
    #[arg(long, value_name = "OPCODE", value_delimiter = ',')]
    opcode: Vec<String>,
    /// Only these classes, such as global-load, local-memory, tensor or barrier
    #[arg(long, value_delimiter = ',', long_help = class_help())]
    class: Vec<ClassFilter>,
    /// Only instructions that read this register, alone or as part of a pair or vector
    #[arg(long, value_name = "REGISTER", value_delimiter = ',', value_parser = Meaning::register)]
    reads: Vec<String>,
    /// Only instructions that write this register
    #[arg(long, value_name = "REGISTER", value_delimiter = ',', value_parser = Meaning::register)]
    writes: Vec<String>,
    /// Only instructions that read or write this register
    #[arg(long, value_name = "REGISTER", value_delimiter = ',', value_parser = Meaning::register)]
    register: Vec<String>,
    /// Only instructions inside a loop
    #[arg(long)]
    in_loop: bool,
}

fn class_help() -> String {
    format!("Only these classes: {}", ClassFilter::names().collect::<Vec<_>>().join(", "))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// Print how many lines match in each function
    #[arg(short, long)]
    pub count: bool,
    /// Print the names of files that match
    #[arg(short = 'l', long)]
    pub files_with_matches: bool,
    /// Print the names of files that do not match
    #[arg(short = 'L', long, overrides_with = "files_with_matches")]
    pub files_without_match: bool,
    /// Print only the parts that match, one a line
    #[arg(short, long)]
    pub only_matching: bool,
    /// Print no file, line, function or offset before a hit
    #[arg(long)]
    pub no_filename: bool,
    /// With --no-filename, keep the line
    #[arg(short = 'n', long)]
    pub line_number: bool,
    /// Print nothing; the exit status tells
    #[arg(short, long)]
    pub quiet: bool,
    /// Stop a file after this many matches
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,
    /// Lines to print after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<usize>,
    /// Lines to print before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<usize>,
    /// Lines to print on both sides
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<usize>,
    /// Print the PTX that each SASS hit came from, and the SASS that each PTX hit became
    #[arg(long)]
    counterpart: bool,
    /// Open the hits in the explorer
    #[arg(long, conflicts_with_all = [
        "count", "files_with_matches", "files_without_match", "only_matching", "quiet", "json"
    ])]
    pub explore: bool,
    /// Put files and functions in headings, as on a terminal
    #[arg(long, overrides_with = "no_heading")]
    pub heading: bool,
    /// Put the file and function on every line, as in a pipe
    #[arg(long)]
    pub no_heading: bool,
}

impl Args {
    /// The patterns and the inputs. After a filter, a first word that names a file is an input.
    /// An empty file of patterns gives none, which match nothing; `None` leaves all to the filters.
    fn words(&self, has_filter: bool) -> Result<(Option<Vec<String>>, Vec<PathBuf>)> {
        let (mut patterns, mut inputs) = (self.matching.regexp.clone(), self.inputs.clone());
        let mut has_patterns = !patterns.is_empty() || !self.matching.pattern_files.is_empty();
        for file in &self.matching.pattern_files {
            patterns.extend(super::patterns::read(file)?);
        }
        if let Some(first) = &self.first {
            let is_any_character = first == "." && !inputs.is_empty();
            let is_path = first == "-" || Path::new(first).exists() && !is_any_character;
            if has_patterns || has_filter && is_path {
                inputs.insert(0, first.into());
            } else {
                patterns.push(first.to_str().context("the pattern is not UTF-8")?.to_owned());
                has_patterns = true;
            }
        }
        ensure!(has_filter || has_patterns, "grep needs a pattern, or a filter such as --class");
        Ok((if has_patterns { Some(patterns) } else { None }, inputs))
    }

    /// Whether a pattern looks like GNU grep's `LDG\|STG`, and not like the operand `\|R2\|`.
    pub(crate) fn has_basic_alternative(&self) -> bool {
        let first = self.first.iter().filter_map(|word| word.to_str());
        let mut patterns = first.chain(self.matching.regexp.iter().map(String::as_str));
        !self.matching.fixed_strings
            && patterns
                .any(|it| it.contains(r"\|") && !it.starts_with(r"\|") && !it.ends_with(r"\|"))
    }

    pub(crate) fn request(&self) -> Result<(Request, Vec<PathBuf>)> {
        let Args { common, matching, filters, output, .. } = self;
        let meaning = Meaning {
            opcodes: filters.opcode.clone(),
            classes: filters.class.clone(),
            reads: filters.reads.clone(),
            writes: filters.writes.clone(),
            registers: filters.register.clone(),
            in_loop: filters.in_loop,
        };
        let selects = matching.language.is_some() || !common.selection().takes_all();
        let (patterns, inputs) =
            self.words(selects || matching.inline_asm || !meaning.is_empty())?;
        let syntax = Syntax {
            ignore_case: matching.ignore_case,
            fixed: matching.fixed_strings,
            whole_word: matching.word_regexp,
            whole_line: matching.line_regexp,
        };
        let pattern = patterns.map(|patterns| Pattern::new(&patterns, syntax)).transpose()?;
        let needs_one = output.quiet || output.files_with_matches || output.files_without_match;
        let max_per_file =
            if needs_one { Some(output.max_count.unwrap_or(1).min(1)) } else { output.max_count };
        let shows_lines = !(needs_one || output.count || output.explore);
        let mut context = Context::default();
        if shows_lines && !output.only_matching {
            context.before = output.before_context.or(output.context).unwrap_or(0);
            context.after = output.after_context.or(output.context).unwrap_or(0);
        }
        let request = Request {
            query: Query {
                pattern,
                invert: matching.invert_match,
                meaning,
                language: matching.language,
            },
            context,
            max_per_file,
            raw: matching.raw,
            inline_asm: matching.inline_asm,
            counterparts: output.counterpart && shows_lines,
            reports_misses: output.files_without_match,
        };
        Ok((request, inputs))
    }
}
