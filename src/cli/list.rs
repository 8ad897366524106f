//! `list`: one row for each function, language and architecture.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Outcome;
use super::json::{self, Place};
use super::launches::{self, LaunchField};
use super::names::{Names, fitted};
use super::options::{Format, Inputs};
use super::session::{self, Session};
use crate::catalog::{Entry, PtxPurpose, demangle};
use crate::config::Config;
use crate::isa::Language;
use crate::render::{Line, Role, Table, TableColumn};

const LEAST_NAME: usize = 26;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct ListedFunction<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    language: Language,
    demangled: &'a str,
    instructions: Option<u32>,
    unreadable: u32,
    registers: Option<u32>,
    stack: Option<u32>,
    shared: Option<u32>,
    constant: Option<u32>,
    ptx_for: Option<PtxPurpose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    launch: Option<LaunchField<'a>>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let settings = args.inputs.settings(&Config::load()?)?;
    let session = Session::open_counting(args.inputs.workspace(settings));
    let pairs = session.pairs()?;
    let mut ids: Vec<_> = pairs.iter().flat_map(|pair| [pair.ptx, pair.sass]).flatten().collect();
    ids.sort_unstable();
    ids.dedup();
    let mut entries: Vec<_> = ids.iter().map(|&id| session.catalog.entry(id)).collect();

    let mut out = session::stdout();
    if args.format.json {
        let mut names: FxHashMap<&str, _> = entries.iter().map(|it| (&*it.name, None)).collect();
        names.par_iter_mut().for_each(|(name, demangled)| *demangled = demangle(name));
        for entry in entries {
            let demangled = names[&*entry.name].as_deref().unwrap_or(&entry.name);
            json::write_line(&mut out, &ListedFunction::new(entry, demangled))?;
        }
        launches::write_those_without_code(&session, &mut out)?;
    } else {
        let painter = args.format.color.painter()?;
        entries.retain(|entry| entry.launch().is_none());
        write_table(&mut out, &entries, &args.format)?;
        launches::write_table(&session, &pairs, 1, painter, &mut out)?;
    }
    out.flush()?;
    Ok(session.outcome_of_showing())
}

impl<'a> ListedFunction<'a> {
    fn new(entry: &'a Entry, demangled: &'a str) -> Self {
        ListedFunction {
            place: Place::of(entry),
            language: entry.language,
            demangled,
            instructions: entry.instructions,
            unreadable: entry.unreadable,
            registers: entry.resources.registers,
            stack: entry.resources.stack,
            shared: entry.resources.shared,
            constant: entry.resources.constant,
            ptx_for: entry.origin.ptx_purpose(),
            launch: LaunchField::of(entry),
        }
    }

    fn remark(&self) -> String {
        match self.ptx_for {
            _ if self.unreadable > 0 => format!("  (unreadable lines: {})", self.unreadable),
            Some(PtxPurpose::LineTable) => "  (line table's copy, not loadable)".to_owned(),
            Some(PtxPurpose::Linker) => "  (for the linker, not loadable)".to_owned(),
            Some(PtxPurpose::Driver) | None => String::new(),
        }
    }
}

/// A value, or a dash for what is unknown.
fn cell(value: Option<impl Display>) -> Line {
    match value {
        Some(value) => Line::of(Role::Plain, value),
        None => Line::of(Role::Plain, '-'),
    }
}

fn write_table(out: &mut impl Write, entries: &[&Entry], format: &Format) -> Result<()> {
    let painter = format.color.painter()?;
    let figures = [
        TableColumn::left("lang", 4).after(2),
        TableColumn::left("arch", 7).after(1),
        TableColumn::right("instructions", 12).after(1),
        TableColumn::right("registers", 9).after(1),
        TableColumn::right("stack", 6).after(1),
        TableColumn::right("shared", 6).after(1),
    ];
    let name_column = figures.len();
    let name = TableColumn::left("function (counts include padding)", 0).after(2);
    let table = Table::new(figures.into_iter().chain([name]));
    let room = match session::terminal_width() {
        Some(width) => width.saturating_sub(table.start_of(name_column)).max(LEAST_NAME),
        None => format.naming.title_width(),
    };
    let names = Names::of(entries.iter().map(|entry| &*entry.name), format.naming.width(room));
    let mut previous = None;
    for entry in entries {
        let row = ListedFunction::new(entry, names.get(&entry.name));
        let Place { file, module, arch, .. } = row.place;
        if previous.is_none() {
            painter.write(out, &table.titles())?;
        }
        if previous.replace((file, module)) != Some((file, module)) {
            let module = module.map(|name| format!(" [{name}]")).unwrap_or_default();
            painter.write(out, &Line::of(Role::Path, file).with(Role::Title, module))?;
        }
        let language = if row.language == Language::Ptx { "ptx" } else { "sass" };
        let remark = row.remark();
        let mut name = Cow::from(row.demangled);
        if !remark.is_empty() && session::terminal_width().is_some() {
            let room = room.saturating_sub(remark.len()).max(LEAST_NAME);
            name = fitted(row.demangled, format.naming.width(room));
        }
        let line = table.row([
            Line::of(Role::Plain, language),
            cell(arch),
            cell(row.instructions),
            cell(row.registers),
            cell(row.stack),
            cell(row.shared),
            Line::of(Role::Plain, name).with(Role::Plain, remark),
        ]);
        // The rows keep the terminal's own colour.
        writeln!(out, "{}", line.text())?;
    }
    Ok(())
}
