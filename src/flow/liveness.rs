use super::Cfg;
use crate::isa::Function;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub general: u32,
    pub uniform: u32,
    pub predicates: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Liveness {
    /// One for each instruction.
    pub counts: Vec<Live>,
    /// The first instruction with the most general registers.
    pub peak: Option<usize>,
}

impl Liveness {
    pub fn of(function: &Function, _cfg: &Cfg) -> Self {
        Liveness { counts: vec![Live::default(); function.instructions.len()], peak: None }
    }
}
