//! `--format github` and `--format sarif`: findings and broken gates, at source lines.

mod checkout;
mod github;
mod sarif;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueHint;
use rustc_hash::FxHashMap;

use self::checkout::Checkout;
use super::objection::Objection;
use crate::catalog::{Entry, short_name};
use crate::config::Settings;
use crate::isa::{Arch, SourceLocation};
use crate::render::{brief_source, counted};
use crate::review::{Finding, Kind};
use crate::text::printable;
use crate::workspace::Workspace;

const NAME_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// Workflow commands, which GitHub Actions shows beside the code
    Github,
    /// One SARIF 2.1.0 log, for code scanning
    Sarif,
}

#[derive(clap::Args)]
#[group(id = "annotations")]
pub(super) struct Options {
    /// Print annotations at source lines
    #[arg(long = "format", value_enum, value_name = "FORMAT", conflicts_with_all = ["json", "markdown"])]
    style: Option<Style>,
    /// What the annotations' paths are relative to; by default, the Git checkout that this runs in
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, requires = "style")]
    checkout: Option<PathBuf>,
}

impl Options {
    pub(super) fn are_wanted(&self) -> bool {
        self.style.is_some()
    }

    /// Source files that were compiled elsewhere are looked for in the checkout too.
    pub(super) fn apply(&self, mut settings: Settings) -> Result<Settings> {
        if self.are_wanted() {
            settings.source_path.push(checkout::root(self.checkout.as_deref())?);
        }
        Ok(settings)
    }

    /// `None` without `--format`. The workspace's settings must have come through `apply`.
    pub(super) fn start<'a>(&self, workspace: &'a Workspace) -> Result<Option<Annotations<'a>>> {
        let Some(style) = self.style else { return Ok(None) };
        let checkout = Checkout::new(checkout::root(self.checkout.as_deref())?, workspace);
        let (all, places, doubts) = Default::default();
        Ok(Some(Annotations { style, checkout, all, places, doubts }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Level {
    Error,
    Warning,
}

impl Level {
    fn name(self) -> &'static str {
        match self {
            Level::Error => "error",
            Level::Warning => "warning",
        }
    }
}

/// A line of a file in the checkout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Spot {
    path: String,
    line: u32,
}

/// What is said of one line. The instances and architectures that say it too are only counted.
struct Annotation {
    rule: &'static str,
    level: Level,
    spot: Option<Spot>,
    /// The file that holds the first function, if that is in the checkout.
    input: Option<String>,
    functions: Vec<Arc<str>>,
    /// Of the first function.
    archs: Vec<Arch>,
    text: String,
}

impl Annotation {
    fn message(&self) -> String {
        let mut message = short_name(&self.functions[0], NAME_WIDTH);
        if let Some(first) = self.archs.first() {
            message += &format!(" ({first})");
        }
        message += &format!(": {}.", self.text);
        let mut others: Vec<_> = self.archs.iter().skip(1).map(Arch::to_string).collect();
        if self.functions.len() > 1 {
            others.push(counted(self.functions.len() - 1, "other function"));
        }
        if !others.is_empty() {
            message += &format!(" Also in {}.", others.join(", "));
        }
        if let Some(kind) = Kind::named(self.rule) {
            message += &format!(" {}.", kind.advice());
        }
        printable(&message).into_owned()
    }
}

/// Annotations are one if they have one rule and level, and one line or else one function.
type Key = (&'static str, Level, Result<Spot, Arc<str>>);

pub(super) struct Annotations<'a> {
    style: Style,
    checkout: Checkout<'a>,
    all: Vec<Annotation>,
    places: FxHashMap<Key, usize>,
    /// What could not be checked.
    doubts: Vec<String>,
}

impl Annotations<'_> {
    /// `counts` says how many there are on its line.
    pub(super) fn add_finding(
        &mut self,
        entry: &Entry,
        first: &Finding,
        level: Level,
        counts: &str,
    ) {
        let text = format!("{} ({counts} here): {}", first.kind.name(), first.message);
        self.add(entry, first.kind.name(), level, &first.lines, text);
    }

    /// A warning on a whole function, which starts on `line`.
    pub(super) fn add_figure(
        &mut self,
        entry: &Entry,
        rule: &'static str,
        text: &str,
        line: Option<&SourceLocation>,
    ) {
        self.add(entry, rule, Level::Warning, line.cloned().as_slice(), text.to_owned());
    }

    pub(super) fn add_objection(
        &mut self,
        entry: &Entry,
        objection: &Objection,
        line: Option<&SourceLocation>,
    ) {
        if objection.is_broken {
            let (rule, text) = (objection.measure, objection.message.clone());
            self.add(entry, rule, Level::Error, line.cloned().as_slice(), text);
        } else {
            self.doubts.push(printable(&objection.about(entry)).into_owned());
        }
    }

    /// The annotation stands on the first of `lines` that is in the checkout.
    fn add(
        &mut self,
        entry: &Entry,
        rule: &'static str,
        level: Level,
        lines: &[SourceLocation],
        mut text: String,
    ) {
        let spot = lines.iter().find_map(|source| {
            Some(Spot { path: self.checkout.source(&source.file)?, line: source.line })
        });
        if let (None, Some(source)) = (&spot, lines.first()) {
            text += &format!(", at {}", brief_source(source));
        }
        let key = (rule, level, spot.clone().ok_or_else(|| entry.name.clone()));
        let place = *self.places.entry(key).or_insert(self.all.len());
        if place == self.all.len() {
            let input = self.checkout.file(&*entry.module.file);
            let functions = vec![entry.name.clone()];
            self.all.push(Annotation {
                rule,
                level,
                spot,
                input,
                functions,
                archs: Vec::new(),
                text,
            });
        }
        let Annotation { functions, archs, .. } = &mut self.all[place];
        if functions[0] == entry.name {
            if let Some(arch) = entry.arch
                && !archs.contains(&arch)
            {
                archs.push(arch);
            }
        } else if !functions.contains(&entry.name) {
            functions.push(entry.name.clone());
        }
    }

    /// `is_complete` says that every input could be read.
    pub(super) fn write(mut self, out: &mut impl Write, is_complete: bool) -> Result<()> {
        if !is_complete {
            self.doubts.insert(0, "Some of the input could not be read.".into());
        }
        // GitHub shows only the first few of each level.
        self.all.sort_by_key(|annotation| (annotation.level, annotation.spot.is_none()));
        match self.style {
            Style::Github => github::write(out, &self.all, &self.doubts)?,
            Style::Sarif => sarif::write(out, &self.all, &self.doubts)?,
        }
        Ok(out.flush()?)
    }
}
