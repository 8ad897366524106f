use anyhow::{Result, bail};

use super::{Arrangement, Order};

/// What the user has turned on or off.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub live: bool,
    pub control: bool,
    pub encoding: bool,
    /// Which of the overlay's columns is shown; one past the last is none.
    pub heat: usize,
    pub unfolded: bool,
    /// What the picker was last sorted by.
    pub order: Order,
    /// `None` leaves these to the size of the screen.
    pub source: Option<bool>,
    pub arrangement: Option<Arrangement>,
}

impl Options {
    /// From the config file's `columns`.
    pub fn with_columns(columns: Option<&[String]>) -> Result<Self> {
        let mut options = Options { source: columns.map(|_| false), ..Options::default() };
        for column in columns.unwrap_or_default() {
            match column.as_str() {
                "source" => options.source = Some(true),
                "live" => options.live = true,
                "control" => options.control = true,
                "encoding" => options.encoding = true,
                _ => bail!("columns: no {column:?}; there are source, live, control, encoding"),
            }
        }
        Ok(options)
    }
}
