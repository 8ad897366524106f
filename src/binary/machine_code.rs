//! What tells whether two functions are the same, without disassembling either.

use std::sync::Arc;

use anyhow::Result;

use super::Cubin;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineCode {
    /// The hash of the bytes and relocations. The function's own name is left out.
    pub code: u128,
    /// The function's own banks, then the module's. Bank 0 holds parameters and is left out.
    pub banks: Vec<ConstantBank>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantBank {
    pub number: u8,
    pub bytes: Arc<[u8]>,
    /// The offsets at which the loader writes a symbol's address, in order.
    pub symbols: Vec<(u32, Arc<str>)>,
}

impl Cubin {
    pub fn machine_code(&self, section: u32) -> Result<MachineCode> {
        let common = self.common_banks.get_or_init(|| {
            self.common.iter().filter_map(|&section| self.constant_bank(section)).collect()
        });
        let own = self.attached(section, ".nv.constant").filter_map(|at| self.constant_bank(at));
        let banks = own.chain(common.iter().cloned()).collect();
        Ok(MachineCode { code: self.code(section)?.fingerprint(), banks })
    }

    fn constant_bank(&self, section: u32) -> Option<ConstantBank> {
        let rest = self.name(section).strip_prefix(b".nv.constant")?;
        let digits = rest.split(|&byte| byte == b'.').next()?;
        let number = str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number != 0)?;
        let mut symbols: Vec<_> = (self.relocations(section))
            .filter_map(|relocation| {
                let name = self.symbol_name(self.symbols.get(relocation.symbol as usize)?);
                Some((relocation.offset as u32, Arc::from(String::from_utf8_lossy(name))))
            })
            .collect();
        symbols.sort();
        Some(ConstantBank { number, bytes: self.data(section).into(), symbols })
    }
}
