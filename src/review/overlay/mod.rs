//! Measurements from CSV files, laid on the code.

mod heat;
mod numbers;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

pub use heat::{Heat, Values};
pub use table::{Table, is_profile};

use self::heat::Sums;
use self::table::{Place, Row};
use super::Names;
use crate::align::Alignment;
use crate::isa::{Arch, Function, Language};

/// The column that counts a file's rows.
const ROWS: &str = "rows";

/// The rows of one file that measure one place.
#[derive(Debug, Default)]
struct Site {
    sums: Sums,
    rows: u64,
    code: Option<String>,
    was_placed: AtomicBool,
}

/// The rows of one file that name one function.
#[derive(Debug, Default)]
struct Group {
    file: usize,
    arch: Option<Arch>,
    sites: BTreeMap<Place, Site>,
    was_tried: AtomicBool,
    /// The architectures of the code on which its offsets were laid.
    laid_on: std::sync::Mutex<std::collections::BTreeSet<Option<Arch>>>,
}

#[derive(Debug)]
struct File {
    name: String,
    rows: u64,
    strays: u64,
}

#[derive(Debug, Default)]
pub struct Overlay {
    /// The first is the one to show unless another is asked for.
    pub columns: Arc<[String]>,
    /// Rows without a place, or whose name fits no function of the inputs, or several.
    pub strays: u64,
    files: Vec<File>,
    groups: Vec<Group>,
    /// Under the empty name, the profiles that name no kernel.
    by_function: FxHashMap<Arc<str>, Vec<usize>>,
}

impl Overlay {
    pub fn new(tables: Vec<Table>, names: &Names) -> Self {
        let (mut overlay, mut columns) = (Overlay::default(), Vec::<String>::new());
        let mut column = |name: &str| {
            columns.iter().position(|known| known == name).unwrap_or_else(|| {
                columns.push(name.to_owned());
                columns.len() - 1
            })
        };
        for table in tables {
            let counter = (!table.has_header).then(|| column(ROWS));
            // Two columns of one name stay apart, and apart from the count.
            let mut seen = FxHashMap::from_iter([(ROWS, 1)]);
            let own = table.columns.iter().map(|name| {
                match *seen.entry(name).and_modify(|times| *times += 1).or_insert(1) {
                    1 => column(name),
                    times => column(&format!("{name} ({times})")),
                }
            });
            let own: Vec<_> = own.collect();
            let counter = counter.unwrap_or_else(|| column(ROWS));
            overlay.add(table, &own, counter, names);
        }
        overlay.strays = overlay.files.iter().map(|file| file.strays).sum();
        Overlay { columns: columns.into(), ..overlay }
    }

    fn add(&mut self, table: Table, columns: &[usize], counter: usize, names: &Names) {
        let mut file = File { name: table.file, rows: table.rows.len() as u64, strays: 0 };
        let mut groups = FxHashMap::default();
        for Row { function, arch, place, code, values } in table.rows {
            let group = groups.entry((function, arch)).or_insert_with_key(|(name, arch)| {
                // A profile's instructions tell functions of one name apart.
                let fitting = if name.is_empty() && code.is_some() {
                    vec!["".into()]
                } else {
                    names.matching(name)
                };
                (fitting.len() == 1 || fitting.len() > 1 && code.is_some()).then(|| {
                    fitting.into_iter().for_each(|name| {
                        self.by_function.entry(name).or_default().push(self.groups.len())
                    });
                    self.groups.push(Group {
                        file: self.files.len(),
                        arch: *arch,
                        ..Group::default()
                    });
                    self.groups.len() - 1
                })
            });
            let Some((group, place)) = group.zip(place) else {
                file.strays += 1;
                continue;
            };
            let site = self.groups[group].sites.entry(place).or_default();
            (site.rows, site.code) = (site.rows + 1, code);
            site.sums.add(counter, 1.0, 1);
            let measured =
                columns.iter().zip(values).filter_map(|(column, value)| Some((*column, value?)));
            measured.for_each(|(column, value)| site.sums.add(column, value, 1));
        }
        self.files.push(file);
    }

    /// Lays the measurements on a SASS function and the PTX aligned with it, or on PTX alone.
    pub fn heat(&self, main: &Function, alignment: Option<&Alignment>) -> Heat {
        let sass = (main.language == Language::Sass).then_some(main);
        let ptx: Vec<&Function> = match alignment {
            Some(alignment) => alignment.ptx.iter().map(|each| &**each).collect(),
            None => Vec::from_iter(sass.is_none().then_some(main)),
        };
        let empty = Values::new(&self.columns);
        let mut heat = Heat { sass: empty.clone(), ptx: vec![empty; ptx.len()], strays: 0 };
        let mut by_line = heat.ptx.clone();
        let named = |name: &str| self.by_function.get(name).into_iter().flatten().copied();
        let own: Vec<_> = named(&main.name).chain(named("")).collect();
        let mut groups: Vec<_> =
            ptx.iter().flat_map(|each| named(&each.name)).chain(own.iter().copied()).collect();
        groups.sort_unstable();
        groups.dedup();
        for index in groups {
            let group = &self.groups[index];
            if group.arch.zip(main.arch).is_some_and(|(wanted, arch)| !wanted.selects(arch)) {
                continue;
            }
            group.was_tried.store(true, Relaxed);
            let sass = sass.filter(|sass| own.contains(&index) && group.is_of(sass));
            for (place, site) in &group.sites {
                let target = match *place {
                    Place::Offset(offset) => sass
                        .and_then(|sass| at_offset(sass, offset))
                        .map(|index| (&mut heat.sass, index)),
                    Place::PtxLine(line) => by_line
                        .iter_mut()
                        .zip(&ptx)
                        .find_map(|(values, ptx)| Some((values, at_line(ptx, line)?))),
                };
                let Some((values, instruction)) = target else {
                    heat.strays += site.rows;
                    continue;
                };
                values.add(instruction, &site.sums);
                site.was_placed.store(true, Relaxed);
            }
            if sass.is_some() && matches!(group.sites.keys().next(), Some(Place::Offset(_))) {
                group.laid_on.lock().expect("no panic while held").insert(main.arch);
            }
        }
        heat.ptx.clone_from(&by_line);
        for (index, link) in alignment.iter().flat_map(|each| each.links.iter().enumerate()) {
            let Some(link) = link else { continue };
            let (function, instruction) = (link.function as usize, link.instruction as usize);
            if let Some(sums) = heat.sass.sums.get(&index) {
                heat.ptx[function].add(instruction, sums);
            }
            if let Some(sums) = by_line[function].sums.get(&instruction) {
                heat.sass.add(index, sums);
            }
        }
        heat
    }

    /// What the user should know once `heat` has run for every function of interest.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (index, File { name, rows, strays }) in self.files.iter().enumerate() {
            let tried = || {
                self.groups
                    .iter()
                    .filter(|group| group.file == index && group.was_tried.load(Relaxed))
            };
            let sites = tried().flat_map(|group| group.sites.values());
            let unplaced: u64 =
                sites.filter(|site| !site.was_placed.load(Relaxed)).map(|site| site.rows).sum();
            if strays + unplaced > 0 {
                let cause = match strays {
                    0 => String::new(),
                    _ => format!(
                        " ({strays} have no place, or name no single function of the inputs)"
                    ),
                };
                warnings.push(format!(
                    "{name}: {} of {rows} rows fit no instruction{cause}",
                    strays + unplaced
                ));
            }
            if tried().any(|group| group.laid_on.lock().expect("no panic while held").len() > 1) {
                warnings.push(format!(
                    "{name}: its offsets were laid on several architectures; choose one with --arch"
                ));
            }
        }
        warnings
    }
}

impl Group {
    /// False if the rows quote their instructions, and those are of other code.
    fn is_of(&self, sass: &Function) -> bool {
        self.sites.iter().all(|(place, site)| {
            let (Place::Offset(offset), Some(code)) = (place, &site.code) else { return true };
            at_offset(sass, *offset)
                .is_none_or(|index| code.contains(sass.base(&sass.instructions[index])))
        })
    }
}

fn at_offset(sass: &Function, offset: u64) -> Option<usize> {
    let offset = Some(u32::try_from(offset).ok()?);
    sass.instructions.binary_search_by_key(&offset, |each| each.offset).ok()
}

/// The first instruction that starts on a line, or else the one that runs over it.
fn at_line(ptx: &Function, line: u64) -> Option<usize> {
    let next = ptx.instructions.partition_point(|each| ptx.line(each) < line);
    let covers = |index: &usize| {
        ptx.instructions.get(*index).is_some_and(|each| {
            let first = ptx.line(each);
            (first..first + ptx.str(each.span).lines().count() as u64).contains(&line)
        })
    };
    [next, next.wrapping_sub(1)].into_iter().find(covers)
}
