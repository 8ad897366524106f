//! What each piece of evidence is worth, in points. An origin needs more than 0 to be chosen.
//!
//! `sasslens map --why` prints the sums. Change a weight on the tuning set, and judge the change
//! on the held-out set: `docs/alignment.md` says how.

/// The kinds of work of the two steps.
pub(crate) mod kind {
    pub(crate) const SAME_AND_ANCHORED: f32 = 4.0;
    pub(crate) const SAME: f32 = 2.0;
    pub(crate) const SAME_OPERATION: f32 = 2.0;
    /// `tcgen05.alloc` and its kin have accesses and waits of their own.
    pub(crate) const INSIDE_A_MACRO: f32 = 3.0;
    /// `wmma.load` and `wmma.store` compute an address for each lane.
    pub(crate) const HELPS_A_FRAGMENT: f32 = 1.0;
    pub(crate) const ONLY_A_HELPER: f32 = -2.0;
}

/// What the SASS step computes.
pub(crate) mod value {
    pub(crate) const DISTINCTIVE: f32 = 12.0;
    /// A later step was found with this one read as the origin's result.
    pub(crate) const CONFIRMED: f32 = 9.0;
    pub(crate) const SAME_ADDRESS: f32 = 7.0;
    /// For a side effect whose value may come from a wrong guess at a phi.
    pub(crate) const EQUAL_BY_GUESS: f32 = 5.0;
    pub(crate) const ADDRESS_BY_GUESS: f32 = 4.0;
    /// Equal, but many values are.
    pub(crate) const COMMON: f32 = 4.0;
    pub(crate) const INSIDE_SEQUENCE: f32 = 4.0;
    pub(crate) const OFF_BY_A_CONSTANT: f32 = 3.0;
    pub(crate) const GUESSED_AND_ANCHORED: f32 = 3.0;
    pub(crate) const BEST_GUESS: f32 = 1.0;
    /// Another SASS step has the origin's very value.
    pub(crate) const TAKEN: f32 = -2.0;
    pub(crate) const TAKEN_AND_ANCHORED: f32 = -5.0;
    pub(crate) const SAME_LITERAL: f32 = 1.0;
}

/// The origins of the steps that feed the SASS step; each counts.
pub(crate) mod producer {
    /// The producer has the same origin.
    pub(crate) const CARRIES_IN: f32 = 10.0;
    pub(crate) const INSIDE_SEQUENCE: f32 = 6.0;
    pub(crate) const GUARDS_INSIDE: f32 = 3.0;
    pub(crate) const HANDS_ON_A_PART: f32 = 2.5;
    pub(crate) const HANDS_ON_A_VALUE: f32 = 1.0;
    /// The producer's origin feeds this one, less a cost for each PTX step on the way.
    pub(crate) const FEEDS: f32 = 3.3;
    pub(crate) const FEEDS_PER_DEPTH: f32 = 0.8;
    /// Another PTX step with the same value feeds it.
    pub(crate) const EQUAL_FEEDS: f32 = 1.2;
    pub(crate) const UNRELATED: f32 = -1.0;
    pub(crate) const SHARE_THROUGH_PHI: f32 = 0.5;
}

/// The origins of the steps that read the result; the sum is divided by the root of their number.
pub(crate) mod consumer {
    /// The consumer has the same origin.
    pub(crate) const INSIDE_SEQUENCE: f32 = 11.0;
    pub(crate) const COMPLETES_A_PART: f32 = 8.0;
    pub(crate) const SAME_ORIGIN: f32 = 3.0;
    /// This origin feeds the consumer's, less a cost for each PTX step on the way.
    pub(crate) const FED: f32 = 4.5;
    pub(crate) const FED_PER_DEPTH: f32 = 0.7;
    pub(crate) const SAME_ACCUMULATOR_WORD: f32 = 3.0;
    pub(crate) const UNRELATED: f32 = -1.0;
}

/// Where the two steps stand in their functions.
pub(crate) mod place {
    /// How much the origin of a neighbouring SASS step counts, by where that step is.
    pub(crate) const NEIGHBOUR_IN_BLOCK: f32 = 1.0;
    pub(crate) const NEIGHBOUR_IN_ADJACENT_BLOCK: f32 = 0.5;
    pub(crate) const NEIGHBOUR_ELSEWHERE: f32 = 0.15;
    /// With fewer neighbours than this, they earn only their share.
    pub(crate) const FULL_NEIGHBOURHOOD: f32 = 3.0;
    pub(crate) const NEAR_NEIGHBOURS: f32 = 2.0;
    /// At this many PTX steps apart, nearness is worth half.
    pub(crate) const HALF_DISTANCE: f32 = 30.0;
    pub(crate) const IN_NEIGHBOURS_BLOCK: f32 = 1.5;
    pub(crate) const SAME_GUARD: f32 = 2.5;
    /// An unguarded pure step may have been hoisted, so its block's condition says less.
    pub(crate) const SAME_BLOCK_CONDITION: f32 = 1.0;
    pub(crate) const OPPOSITE_CONDITION: f32 = -5.0;
    pub(crate) const DOMINATED_BY_EARLIER_ANCHOR: f32 = 1.5;
    pub(crate) const IN_LINE_WITH_LATER_ANCHOR: f32 = 2.0;
    pub(crate) const IN_ANOTHER_ROLE: f32 = -7.0;
    pub(crate) const SUNK_INTO_LOOP: f32 = -1.5;
    pub(crate) const SAME_BARRIER_COUNT: f32 = 2.5;
    /// For each side on which an anchored neighbour keeps its order; its nearness is added.
    pub(crate) const IN_ORDER: f32 = 0.5;
}

/// How equal steps are shared out.
pub(crate) mod rival {
    pub(crate) const SAME_RANK: f32 = 2.0;
    pub(crate) const CLAIMED: f32 = -1.5;
    pub(crate) const CLAIMED_BARRIER: f32 = -5.5;
}

/// Branches and exits.
pub(crate) mod control {
    pub(crate) const ENDS_SAME_BLOCK: f32 = 5.0;
    pub(crate) const BOTH_JUMP_BACK: f32 = 4.0;
    pub(crate) const ONLY_ONE_IS_CONDITIONAL: f32 = -6.0;
}

/// By how much an origin must be ahead of the next best.
pub(crate) mod lead {
    /// To be fixed, and to be sure, among equal values.
    pub(crate) const AMONG_EQUAL_VALUES: f32 = 2.5;
    /// To be sure from the origins around it.
    pub(crate) const BY_STRUCTURE: f32 = 5.0;
    /// To be sure as pure work whose value was only guessed.
    pub(crate) const AS_A_GUESS: f32 = 10.0;
}

/// The order of side effects. All but the first four are costs of one step after another.
pub(crate) mod order {
    /// For the origin that fits the order best.
    pub(crate) const BEST: f32 = 8.0;
    pub(crate) const SHARE_OF_MOVABLE: f32 = 0.3;
    pub(crate) const SHARE_OF_LOAD: f32 = 0.5;
    /// By which an origin must lead, before any value is known, to be expected.
    pub(crate) const LIKELY_LEAD: f32 = 2.0;
    /// For each side effect of the PTX that lies between their origins.
    pub(crate) const SKIP: f32 = 1.5;
    /// The same for a branch, a fence or a wait.
    pub(crate) const SKIP_MINOR: f32 = 0.25;
    /// For going round a loop of the PTX, as if it were unrolled.
    pub(crate) const UNROLL: f32 = 3.0;
    pub(crate) const SWAP: f32 = 2.5;
    pub(crate) const REPEAT: f32 = 3.0;
    /// For any origin at all.
    pub(crate) const JUMP: f32 = 9.0;
    /// An added fence more often prepares the next step than it completes the one before.
    pub(crate) const HELPS_PREVIOUS: f32 = 1.0;
}
