use crate::align::Alignment;
use crate::flow::Flow;
use crate::isa::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Spill,
}

impl Kind {
    pub fn name(self) -> &'static str {
        "spill"
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub instruction: usize,
    pub ptx_line: Option<u64>,
    pub loop_depth: u32,
    pub message: String,
}

pub fn findings(_sass: &Function, _flow: &Flow, _alignment: Option<&Alignment>) -> Vec<Finding> {
    Vec::new()
}

pub fn needs_alignment() {}
