//! Host files, fatbins, cubins and their line tables.
