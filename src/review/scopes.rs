//! How a function's routines, warp roles and loops nest, and the blocks that each holds.

use super::{RegionKind, Review};
use crate::isa::RowKind;

/// What a scope holds directly.
#[derive(Clone, Copy)]
pub(super) enum Member {
    Block(usize),
    Scope(usize),
}

impl Member {
    pub(super) fn block(self) -> Option<usize> {
        if let Member::Block(block) = self { Some(block) } else { None }
    }
}

/// A routine, a role or a loop.
pub(super) struct Scope {
    pub kind: RegionKind,
    pub header: usize,
    parent: Option<usize>,
    /// In the order in which they run, which puts the blocks that ptxas moved away back in place.
    pub members: Vec<Member>,
}

/// The routines, then the roles, then the loops.
pub(super) struct Scopes {
    pub all: Vec<Scope>,
}

impl Scopes {
    pub(super) fn of(review: &Review) -> Self {
        let (flow, roles) = (review.flow(), review.roles());
        let first_role = flow.cfg.entries.len();
        let first_loop = first_role + roles.len();
        let start = |block: usize| flow.cfg.blocks[block].instructions.start;
        let role_at =
            |block| roles.iter().position(|it| flow.dominators.dominates(it.block, block));
        let loops_at = |block| flow.loops.around(block).filter(|&it| !review.trips()[it].is_spin);
        // Of the role and the loop around a block, the scope of the one that lies inside the other.
        let inner = |block: usize, role: Option<usize>, around: Option<usize>| match (role, around)
        {
            (Some(role), Some(around))
                if flow.dominators.dominates(roles[role].block, flow.loops.all[around].header) =>
            {
                first_loop + around
            }
            (Some(role), _) => first_role + role,
            (None, Some(around)) => first_loop + around,
            (None, None) => flow.cfg.routine_of(start(block)),
        };
        let mut all = Vec::new();
        let mut add =
            |kind, header, parent| all.push(Scope { kind, header, parent, members: vec![] });
        for &entry in &flow.cfg.entries {
            let subroutine = RegionKind::Subroutine(subroutine_at(review, start(entry)));
            add(if entry == 0 { RegionKind::Body } else { subroutine }, entry, None);
        }
        for (index, role) in roles.iter().enumerate() {
            let around = loops_at(role.block).find(|&it| flow.loops.all[it].header != role.block);
            add(RegionKind::Role(index), role.block, Some(inner(role.block, None, around)));
        }
        for (index, each) in flow.loops.all.iter().enumerate() {
            let around = loops_at(each.header).find(|&it| it != index);
            let parent = inner(each.header, role_at(each.header), around);
            add(RegionKind::Loop(index), each.header, Some(parent));
        }
        let padding = review.function().padding_start();
        for &block in flow.cfg.order.iter().filter(|&&block| start(block) < padding) {
            let mut scope = inner(block, role_at(block), loops_at(block).next());
            all[scope].members.push(Member::Block(block));
            while let Some(parent) = all[scope].parent
                && all[scope].header == block
            {
                all[parent].members.push(Member::Scope(scope));
                scope = parent;
            }
        }
        Scopes { all }
    }
}

/// The subroutine that a label names. nvdisasm writes it as `$caller$name`.
pub(crate) fn subroutine_in_label(label: &str) -> Option<&str> {
    label.strip_prefix('$')?.rsplit('$').next()
}

/// The name of the subroutine that starts at an instruction, if the listing has labels.
fn subroutine_at(review: &Review, instruction: usize) -> Option<String> {
    let function = review.function();
    let above = function.rows[..function.instructions[instruction].row as usize].iter().rev();
    for row in above.take_while(|row| !matches!(row.kind, RowKind::Instruction(_))) {
        if row.kind == RowKind::Label
            && let Some(name) = subroutine_in_label(function.str(row.span))
        {
            return Some(name.to_owned());
        }
    }
    None
}
