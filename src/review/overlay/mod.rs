use crate::align::Alignment;
use crate::isa::Function;

#[derive(Debug, Default)]
pub struct Overlay {
    pub columns: Vec<String>,
    pub strays: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Heat {
    pub strays: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Values {}

impl Overlay {
    pub fn heat(&self, _main: &Function, _alignment: Option<&Alignment>) -> Heat {
        Heat::default()
    }
}

impl Heat {
    pub fn sass(&self) -> &Values {
        &Values {}
    }

    pub fn ptx(&self, _function: usize) -> &Values {
        &Values {}
    }

    pub fn json(&self, _index: usize) -> Option<serde_json::Value> {
        None
    }
}

impl Values {
    pub fn get(&self, _instruction: usize, _column: usize) -> Option<f64> {
        None
    }

    pub fn hottest(&self, _column: usize) -> Vec<(usize, f64)> {
        Vec::new()
    }
}

impl Overlay {
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
