use anyhow::Result;

use super::Workspace;
use crate::catalog::Catalog;
use crate::review::overlay::Overlay;

impl Workspace {
    pub fn overlay(&self, _catalog: &Catalog) -> Result<Option<Overlay>> {
        Ok(None)
    }
}
