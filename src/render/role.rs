//! The meanings that a piece of text can have.

use crate::diff::Verdict;
use crate::isa::Class;

/// What a piece of text means. The theme decides how it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    /// Offsets, line numbers and other things to read past.
    Faint,
    /// Borders.
    Rule,
    Title,
    /// Key names and whatever has the focus.
    Accent,
    Good,
    Warning,
    Error,
    Path,
    Opcode,
    Memory,
    Control,
    Tensor,
    Barrier,
    Register,
    Uniform,
    Predicate,
    Special,
    Constant,
    Number,
    Label,
    Directive,
    Comment,
    Keyword,
    Type,
    Text,
    /// One of the colours that tie rows together; any number will do.
    Band(u32),
}

impl Role {
    pub(crate) fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Identical | Verdict::Added => Role::Good,
            Verdict::Scheduling | Verdict::Registers | Verdict::Reordered => Role::Warning,
            Verdict::Changed | Verdict::Removed | Verdict::Unknown => Role::Error,
        }
    }

    /// The role of an opcode of this class.
    pub(crate) fn of_class(class: Class) -> Self {
        match class {
            Class::Tensor => Role::Tensor,
            Class::Barrier | Class::Warp => Role::Barrier,
            Class::Nop => Role::Faint,
            Class::ConstantLoad => Role::Constant,
            _ if class.is_memory() => Role::Memory,
            _ if class.is_control_flow() => Role::Control,
            _ => Role::Opcode,
        }
    }
}

/// Emphasis laid over a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// What a search found.
    Match,
    /// The register under the cursor.
    Selected,
    /// The same register elsewhere.
    Read,
    Written,
    /// What differs on the old side of a diff.
    Removed,
    Added,
}

/// What lies behind a whole row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Backdrop {
    #[default]
    None,
    Cursor,
    /// A row that belongs with the cursor's.
    Related,
    /// The colour of a source line, as in `Role::Band`.
    Tint(u32),
    /// The same, for the cursor's source line.
    StrongTint(u32),
    /// A row that is to be copied.
    Selected,
    /// The header and the status line.
    Bar,
    Removed,
    Added,
}
