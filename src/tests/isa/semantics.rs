//! PTX, and the SASS that ptxas makes of it, must store what plain Rust computes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;

use super::kernels::Kernel;
use crate::isa::semantics::{Domain, MemoryAccess, Pair};
use crate::isa::{BankSlot, Function, Space, Special};
use crate::tests::{functions, nvidia};
use crate::warp::{Arena, Environment, Lanes, Recorder, Stop, Warp};

/// Both buffers cross a 4 GiB line, so that addresses need their carries.
const LOADED: u64 = 0x1_ffff_ff80;
const STORED: u64 = 0x3_ffff_fc00;

struct Launch<'a> {
    function: &'a Function,
    kernel: &'a Kernel,
    arena: &'a Arena,
    /// The literals that ptxas put in bank 2.
    literals: &'a [u8],
    /// By space, lane (in local memory alone) and address.
    memory: FxHashMap<(Space, usize, u64), Option<u32>>,
}

impl Launch<'_> {
    fn constant_word(&self, bank: u8, address: u32) -> Option<u32> {
        if bank == 2 {
            return Some(u32::from_le_bytes(
                *self.literals.get(address as usize..)?.first_chunk()?,
            ));
        }
        match (bank, self.function.bank()?.slot(address)?) {
            (0, BankSlot::Parameter(byte)) => self.parameter(byte.into()),
            (0, BankSlot::StackPointer) => Some(0x1000),
            _ => None,
        }
    }

    fn word(&self, space: Space, address: u64, lane: usize) -> Option<u32> {
        match space {
            Space::Parameter => self.parameter(address),
            Space::Global => {
                self.kernel.loaded.get((address.checked_sub(LOADED)? / 4) as usize).copied()
            }
            _ => *self.memory.get(&(space, lane, address))?,
        }
    }

    fn parameter(&self, byte: u64) -> Option<u32> {
        let pointers = [LOADED, LOADED >> 32, STORED, STORED >> 32].map(|word| word as u32);
        let word = *pointers.iter().chain(&self.kernel.parameters).nth(byte as usize / 4)?;
        Some(word >> (byte % 4 * 8))
    }
}

impl<'a> Environment<'a> for Launch<'a> {
    fn arena(&self) -> &'a Arena {
        self.arena
    }

    fn special(&self, special: Special, _name: &str) -> Lanes<'a> {
        assert_eq!(special, Special::ThreadIndex(0));
        self.arena.lanes(|lane| Some(lane as u32))
    }

    fn constant(&self, bank: u8, address: Lanes<'a>) -> Lanes<'a> {
        Lanes::combine([address], |[address]| self.constant_word(bank, address))
    }

    fn variable(&self, name: &str) -> Option<u64> {
        Some(self.function.parameters.iter().find(|each| each.name == name)?.offset.into())
    }

    fn load(&self, space: Space, address: Pair<Lanes<'a>>, _running: u32) -> Lanes<'a> {
        self.arena.lanes(|lane| {
            let start =
                u64::from(address.high.get(lane)?) << 32 | u64::from(address.low.get(lane)?);
            self.word(space, start, lane)
        })
    }
}

impl<'a> Recorder<'a> for Launch<'a> {
    /// ptxas packs a 16-bit result beside whatever the register held, and masks that off later.
    fn unwritten(&self) -> Lanes<'a> {
        Lanes::of(0xdead_beef)
    }

    fn access(&mut self, _index: usize, access: &MemoryAccess<Lanes<'a>>, running: u32) {
        for lane in (0..32).filter(|lane| running >> lane & 1 == 1) {
            let [low, high] =
                [access.address.low, access.address.high].map(|word| word.get(lane).unwrap());
            let owner = if access.space == Space::Local { lane } else { 0 };
            for (word, value) in (0..).zip(&access.stored) {
                let address = (u64::from(high) << 32 | u64::from(low)) + 4 * word;
                self.memory.insert((access.space, owner, address), value.get(lane));
            }
        }
    }
}

fn check(function: &Function, kernel: &Kernel, literals: &[u8]) {
    let arena = &Arena::default();
    let mut warp = Warp::new(
        function,
        Launch { function, kernel, arena, literals, memory: FxHashMap::default() },
        u32::MAX,
    );
    assert_eq!(warp.run(100_000), Ok(()), "{}", function.text);
    for (slot, (statement, values)) in (0..).zip(&kernel.stored) {
        for (lane, expected) in (0..).zip(values) {
            let word = |byte: u64| {
                warp.environment.memory[&(Space::Global, 0, STORED + 256 * slot + 8 * lane + byte)]
            };
            let stored =
                word(0).zip(word(4)).map(|(low, high)| u64::from(high) << 32 | u64::from(low));
            // A listing does not show the bits of a NaN, as which `HFMA2` may spell a constant.
            let is_hidden = stored.is_none() && function.text.contains("NAN");
            assert!(
                stored == Some(*expected) || is_hidden,
                "{}\n{}\n{} {:?}: `{statement}` stores {stored:x?} at {:#x} in lane {lane}, not {expected:x}",
                kernel.ptx,
                function.text,
                function.name,
                function.arch,
                256 * slot
            );
        }
    }
}

fn module(kernels: &[Kernel], target: &str) -> String {
    let bodies: String = kernels.iter().map(|kernel| kernel.ptx.as_str()).collect();
    format!(".version 9.4\n.target {target}\n.address_size 64\n{bodies}")
}

#[test]
fn random_ptx_stores_what_rust_computes() {
    let kernels: Vec<_> = (0..40).map(|seed| Kernel::random(seed, true)).collect();
    let parsed = functions(&module(&kernels, "sm_80"));
    assert_eq!(parsed.len(), kernels.len());
    for (function, kernel) in parsed.iter().zip(&kernels) {
        check(function, kernel, &[]);
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_sass_of_random_ptx_stores_what_rust_computes() {
    let targets = ["sm_75", "sm_86", "sm_90", "sm_100", "sm_107", "sm_120"];
    let mut failed = Vec::new();
    for (first, target) in (0..).step_by(1000).zip(targets) {
        let kernels: Vec<_> =
            (first..first + 60).map(|seed| Kernel::random(seed, target != "sm_75")).collect();
        let cubin = nvidia::compile(&module(&kernels, target), target).unwrap();
        let listed = functions(&nvidia::disassemble(&cubin, &["-c"]));
        let bytes = std::fs::read(&cubin).unwrap();
        let elf = object::File::parse(&*bytes).unwrap();
        for (seed, kernel) in (first..).zip(&kernels) {
            let function = listed.iter().find(|each| each.name == format!("k{seed}")).unwrap();
            let literals = elf.section_by_name(&format!(".nv.constant2.k{seed}"));
            let literals = literals.map_or(&[][..], |section| section.data().unwrap());
            // One run reports every kernel that fails.
            if catch_unwind(AssertUnwindSafe(|| check(function, kernel, literals))).is_err() {
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "seeds {failed:?}");
}

struct Stores<'a>(Vec<Lanes<'a>>, &'a Arena);

impl<'a> Environment<'a> for Stores<'a> {
    fn arena(&self) -> &'a Arena {
        self.1
    }
}

impl<'a> Recorder<'a> for Stores<'a> {
    fn access(&mut self, _index: usize, access: &MemoryAccess<Lanes<'a>>, _running: u32) {
        self.0.extend(&access.stored);
    }
}

fn run_sass(body: &str) -> (Result<(), Stop>, Vec<Option<u32>>) {
    let function = functions(&format!("code for sm_90\nFunction : k\n{body}\nEXIT ;\n")).remove(0);
    let arena = Arena::default();
    let mut warp = Warp::new(&function, Stores(Vec::new(), &arena), u32::MAX);
    let end = warp.run(100);
    (end, warp.environment.0.into_iter().map(Lanes::constant).collect())
}

#[test]
fn what_is_not_known_or_not_understood_stays_unknown_unless_it_does_not_matter() {
    let stored = |body: &str| run_sass(&format!("LDS R0, [RZ] ;\n{body} ;\nSTS [RZ], R2 ;")).1[0];
    assert_eq!(stored("IADD3 R2, R0, 0x1, RZ"), None);
    assert_eq!(stored("LOP3.LUT R2, R0, RZ, RZ, 0xc0, !PT"), Some(0));
    assert_eq!(stored("SEL R2, R0, 0x7, !PT"), Some(7));
    assert_eq!(stored("MOV R2, 0x7 ;\nIADD3.WHAT R2, R2, 0x1, RZ"), None);
    assert_eq!(stored("MOV R2, 0x7 ;\nFROBNICATE R2, R2"), None);
    assert_eq!(stored("MOV R2, 0x7 ;\nISETP.NE.AND P0, PT, R0, RZ, PT ;\n@P0 MOV R2, 0x8"), None);
    let branch = "LDS R0, [RZ] ;\nISETP.NE.AND P0, PT, R0, RZ, PT ;\n@P0 EXIT ;";
    assert_eq!(run_sass(branch).0, Err(Stop::UnknownCondition(2)));
}
