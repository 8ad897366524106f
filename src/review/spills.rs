use crate::flow::Cfg;
use crate::isa::Function;

#[derive(Clone, Debug, Default)]
pub struct Spills {}

impl Spills {
    pub fn of(_function: &Function, _ptx: Option<&Function>) -> Self {
        Spills {}
    }

    pub fn count(&self) -> usize {
        0
    }

    /// Whether an instruction is a spill or a reload.
    pub fn contains(&self, _index: usize) -> bool {
        false
    }

    /// For a reload, the spills that it may read; for a spill, its reloads. In order.
    pub fn partners(&self, _function: &Function, _cfg: &Cfg, _index: usize) -> Vec<usize> {
        Vec::new()
    }
}

pub fn frame_size(_function: &Function) -> u32 {
    0
}
