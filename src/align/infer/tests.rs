//! Each stage on a few lines of both languages.

use super::program::Word;
use super::*;
use crate::isa::Arch;

/// Leaves the thread's index in `%r0` and its element's address in `%rd2`.
const PROLOGUE: &str = "ld.param.u64 %rd0, [data]; ld.param.u32 %r9, [count]; mov.u32 %r0, %tid.x;
    mul.wide.u32 %rd1, %r0, 4; add.s64 %rd2, %rd0, %rd1;";
/// The same in `R0` and `R2`.
const SASS_PROLOGUE: &str = "MOV R1, c[0x0][0x28]; S2R R0, SR_TID.X; MOV R3, 0x4;
    IMAD.WIDE.U32 R2, R0, R3, c[0x0][0x160];";
const PTX_START: usize = 5;
const SASS_START: usize = 4;

struct Case {
    ptx: Arc<Function>,
    sass: Function,
}

impl Case {
    /// Both sides go on from their prologue. In SASS, `#2` is the offset of its own instruction 2.
    fn new(ptx: &str, sass: &str) -> Self {
        let text = format!(
            ".entry k(.param .u64 data, .param .u32 count) {{\n.reg .pred %p<4>;\n.reg .b32 %r<10>;\n\
             .reg .f32 %f<10>;\n.reg .b64 %rd<10>;\n{PROLOGUE} {ptx}\nret;\n}}"
        );
        let place = regex::Regex::new(r"#(\d+)").unwrap();
        let offset = |found: &regex::Captures| {
            format!("{:#x}", 16 * (SASS_START + found[1].parse::<usize>().unwrap()))
        };
        let code = format!("{SASS_PROLOGUE} {}", place.replace_all(sass, offset));
        let line =
            |(index, code): (usize, &str)| format!("/*{:04x}*/ {} ;\n", 16 * index, code.trim());
        let listing = code.split_terminator(';').enumerate().map(line).collect();
        Case {
            ptx: Arc::new(crate::ptx::parse(text, 1, &crate::ptx::Header::default())),
            sass: crate::sass::parse(listing, 1, Some(Arch::new(86))),
        }
    }

    fn with_stages<T>(&self, finish: impl FnOnce(&Stages) -> T) -> T {
        with_stages(std::slice::from_ref(&self.ptx), &self.sass, finish)
    }

    fn inferred(&self) -> Inference {
        self.with_stages(|stages| stages.inference())
    }

    /// For each SASS instruction after the prologue, its PTX instruction after the prologue.
    fn origins(&self) -> Vec<usize> {
        let origin =
            |link: &Option<Link>| (link.unwrap().instruction as usize).wrapping_sub(PTX_START);
        self.inferred().links[SASS_START..].iter().map(origin).collect()
    }

    fn sure(&self) -> Vec<bool> {
        self.inferred().links[SASS_START..]
            .iter()
            .map(|link| link.is_some_and(|it| it.sure))
            .collect()
    }
}

/// A loaded value is spilled, copied and stored.
fn spilled() -> Case {
    Case::new(
        "ld.global.u32 %r1, [%rd2]; bar.sync 0; st.global.u32 [%rd2+8], %r1;",
        "LDG.E R4, [R2.64]; STL [R1], R4; BAR.SYNC 0x0; LDL R5, [R1]; MOV R6, R5;
         STG.E [R2.64+0x8], R6; EXIT;",
    )
}

mod lowering {
    use super::*;

    #[test]
    fn copies_and_spills_are_seen_through() {
        spilled().with_stages(|stages| {
            let sass = stages.sides.sass;
            let stored = sass.operands((SASS_START + 5).into()).last().unwrap();
            assert_eq!(sass.producer(stored), Some(SASS_START.into()));
        });
    }

    #[test]
    fn a_branch_around_an_instruction_is_a_guard_on_it() {
        let ptx = "mov.u32 %r1, %r0; setp.ge.u32 %p0, %r0, %r9; @%p0 bra L; add.u32 %r1, %r0, 7;
            L: st.global.u32 [%rd2], %r1;";
        Case::new(ptx, "EXIT;").with_stages(|stages| {
            let ptx = stages.sides.ptx;
            let stored = ptx.operands((PTX_START + 4).into()).last().unwrap();
            assert!(matches!(ptx.words[stored], Word::Guarded { .. }));
        });
    }
}

mod running_the_ptx {
    use super::*;

    #[test]
    fn equal_arithmetic_shares_a_class() {
        let ptx = "mul.lo.u32 %r1, %r0, 8; shl.b32 %r2, %r0, 3; shl.b32 %r3, %r0, 4;";
        Case::new(ptx, "EXIT;").with_stages(|stages| {
            let Sides { ptx, values, .. } = stages.sides;
            let first = ids::PtxStep::from(PTX_START);
            let class = values.class_of[ptx.steps[first].outputs.start];
            assert_eq!(values.steps(class), [first, first.next()]);
        });
    }
}

mod tracing_the_sass {
    use super::*;

    #[test]
    fn an_unknown_opcode_does_not_spoil_what_follows() {
        let case = Case::new(
            "ld.global.u32 %r1, [%rd2]; frob.b32 %r2, %r1; xor.b32 %r3, %r2, %r0; st.global.u32 [%rd2], %r3;",
            "LDG.E R4, [R2.64]; FROB R5, R4; LOP3.LUT R6, R5, R0, RZ, 0x3c, !PT; STG.E [R2.64], R6; EXIT;",
        );
        assert_eq!(case.origins(), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn chained_divisions_are_told_apart_by_their_steps() {
        let division = |result: &str, a: &str, b: &str| {
            format!(
                "MUFU.RCP R8, {b}; FFMA R9, -{b}, R8, 1; FFMA R8, R8, R9, R8; FFMA R9, {a}, R8, RZ;
         FFMA R10, -{b}, R9, {a}; FFMA {result}, R8, R10, R9;"
            )
        };
        let case = Case::new(
        "ld.global.v2.f32 {%f0, %f1}, [%rd2]; div.rn.f32 %f2, %f0, %f1; div.rn.f32 %f3, %f1, %f2;
         st.global.f32 [%rd2], %f3;",
        &format!("LDG.E.64 R4, [R2.64]; {} {} STG.E [R2.64], R7; EXIT;", division("R6", "R4", "R5"), division("R7", "R5", "R6")),
    );
        assert_eq!(case.origins()[1..13], [[1; 6], [2; 6]].concat());
        assert_eq!(case.sure()[1..13], [true; 12]);
    }

    #[test]
    fn each_trip_of_an_unrolled_loop_is_found() {
        let case = Case::new(
            "mov.u32 %r1, %r0; mov.u32 %r2, 0;
             L: mul.lo.u32 %r3, %r1, %r1; xor.b32 %r1, %r3, %r9; add.u32 %r2, %r2, 1;
             setp.lt.u32 %p0, %r2, 3; @%p0 bra L; st.global.u32 [%rd2], %r1;",
            &("IMAD R0, R0, R0, RZ; LOP3.LUT R0, R0, c[0x0][0x168], RZ, 0x3c, !PT;".repeat(3)
                + "STG.E [R2.64], R0; EXIT;"),
        );
        assert_eq!(case.origins(), [2, 3, 2, 3, 2, 3, 7, 8]);
    }
}

mod choosing {
    use super::*;

    #[test]
    fn order_does_not_matter_and_a_fusion_goes_to_its_last() {
        let case = Case::new(
            "ld.global.f32 %f0, [%rd2]; ld.global.f32 %f1, [%rd2+4]; mul.f32 %f2, %f0, %f0;
             add.f32 %f3, %f2, %f1; st.global.f32 [%rd2], %f3;",
            "LDG.E R5, [R2.64+0x4]; LDG.E R4, [R2.64]; FFMA R4, R4, R4, R5; STG.E [R2.64], R4; EXIT;",
        );
        assert_eq!(case.origins(), [1, 0, 3, 4, 5]);
        assert_eq!(case.sure()[..4], [true; 4]);
    }

    #[test]
    fn equal_loads_are_told_apart_by_the_barrier() {
        let case = Case::new(
            "ld.global.u32 %r1, [%rd2]; bar.sync 0; ld.global.u32 %r2, [%rd2];
             st.global.u32 [%rd2+4], %r1; st.global.u32 [%rd2+8], %r2;",
            "LDG.E R4, [R2.64]; BAR.SYNC 0x0; LDG.E R5, [R2.64]; STG.E [R2.64+0x4], R4;
             STG.E [R2.64+0x8], R5; EXIT;",
        );
        assert_eq!(case.origins(), [0, 1, 2, 3, 4, 5]);
    }

    #[test]
    fn both_halves_of_a_wide_sum_name_it() {
        let case = Case::new(
            "ld.global.u64 %rd3, [%rd2]; add.s64 %rd4, %rd3, %rd2; st.global.u64 [%rd2], %rd4;",
            "LDG.E.64 R4, [R2.64]; IADD3 R4, P0, R4, R2, RZ; IADD3.X R5, R5, R3, RZ, P0, !PT;
             STG.E.64 [R2.64], R4; EXIT;",
        );
        assert_eq!(case.origins(), [0, 1, 1, 2, 3]);
    }
}

mod attaching {
    use super::*;

    #[test]
    fn a_spill_goes_to_the_value_that_it_holds() {
        assert_eq!(spilled().origins(), [0, 0, 1, 0, 2, 2, 3]);
    }

    #[test]
    fn a_starting_value_goes_to_its_mov() {
        let case = Case::new(
            "mov.u32 %r1, 5; L: mad.lo.u32 %r1, %r1, %r1, %r0; setp.lt.u32 %p0, %r1, %r9; @%p0 bra L;",
            "MOV R4, 0x5; IMAD R4, R4, R4, R0; ISETP.LT.U32.AND P0, PT, R4, c[0x0][0x168], PT; @P0 BRA #1; EXIT;",
        );
        assert_eq!(case.origins(), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn a_subroutine_goes_to_the_instruction_that_calls_it() {
        let case = Case::new(
            "ld.global.f32 %f0, [%rd2]; sqrt.rn.f32 %f1, %f0; st.global.f32 [%rd2], %f1;",
            "LDG.E R4, [R2.64]; CALL.REL.NOINC #4; STG.E [R2.64], R4; EXIT;
             MUFU.RSQ R5, R4; FMUL R4, R4, R5; RET.REL.NODEC R20 0x0;",
        );
        assert_eq!(case.origins(), [0, 1, 2, 3, 1, 1, 1]);
    }
}

mod fitting {
    use super::*;

    #[test]
    fn other_work_is_a_mismatch_with_nothing_sure() {
        let case = Case::new(
            "ld.global.f32 %f0, [%rd2]; ex2.approx.f32 %f1, %f0; mul.f32 %f2, %f1, %f0; st.global.f32 [%rd2], %f2;",
            "LDG.E R4, [R2.64+0x40]; POPC R4, R4; RED.E.ADD.STRONG.GPU [R2.64], R4; EXIT;",
        );
        assert!(case.inferred().are_unrelated && !case.sure().contains(&true));
        assert!(!spilled().inferred().are_unrelated);
    }

    /// Two values are loaded under a condition, in the other order and from addresses that are not
    /// understood, so each is taken for the other. The sums that read them then equal nothing.
    #[test]
    fn a_wrong_guess_at_a_phi_is_no_mismatch() {
        let case = Case::new(
            "setp.lt.u32 %p1, %r0, %r9; mov.f32 %f1, 0f00000000; mov.f32 %f2, 0f00000000;
             @%p1 ld.global.f32 %f1, [%rd2+256]; @%p1 ld.global.f32 %f2, [%rd2+512];
             ld.global.f32 %f0, [%rd2]; mul.f32 %f3, %f1, %f0; mul.f32 %f4, %f2, %f0;
             ld.global.f32 %f5, [%rd2+4]; add.rn.f32 %f6, %f3, %f5; st.global.f32 [%rd2+4], %f6;
             ld.global.f32 %f7, [%rd2+8]; add.rn.f32 %f8, %f4, %f7; st.global.f32 [%rd2+8], %f8;",
            "ISETP.LT.U32.AND P0, PT, R0, c[0x0][0x168], PT; MOV R4, RZ; MOV R5, RZ;
             FROB R10, R2, 0x2; FROB R10, R10; FROB R12, R10; FROB R13, R3, R10;
             FROB R11, R2, 0x1; FROB R11, R11; FROB R14, R11; FROB R15, R3, R11;
             @P0 LDG.E R5, [R12.64]; @P0 LDG.E R4, [R14.64];
             LDG.E R6, [R2.64]; FMUL R5, R5, R6; FMUL R4, R4, R6;
             LDG.E R7, [R2.64+0x4]; FADD R7, R4, R7; STG.E [R2.64+0x4], R7;
             LDG.E R8, [R2.64+0x8]; FADD R8, R5, R8; STG.E [R2.64+0x8], R8; EXIT;",
        );
        let inference = case.inferred();
        assert!(!inference.are_unrelated && inference.disagreeing.is_empty());
    }

    #[test]
    fn an_edited_constant_is_a_mismatch() {
        let ptx =
            "ld.global.f32 %f0, [%rd2]; mul.f32 %f1, %f0, 0f40400000; st.global.f32 [%rd2], %f1;";
        for (factor, is_edited) in [(3, false), (5, true)] {
            let sass =
                format!("LDG.E R4, [R2.64]; FMUL R4, R4, {factor}; STG.E [R2.64], R4; EXIT;");
            let disagreeing = Case::new(ptx, &sass).inferred().disagreeing;
            assert_eq!(disagreeing.contains(&(SASS_START as u32 + 1)), is_edited);
        }
    }
}

mod folding {
    use super::*;

    #[test]
    fn a_converted_constant_equals_the_integer_that_ptxas_makes_of_it() {
        let case = Case::new(
            "mov.f32 %f1, 0f3F800000; cvt.rzi.u32.f32 %r1, %f1; add.u32 %r2, %r0, %r1;
             st.global.u32 [%rd2], %r2;",
            "IADD3 R4, R0, 0x1, RZ; STG.E [R2.64], R4; EXIT;",
        );
        let reasons = &case.with_stages(|stages| stages.reasons())[SASS_START..];
        assert!(reasons[0].starts_with("equal value"), "{}", reasons[0]);
        assert_eq!(case.origins()[..2], [2, 3]);
    }

    #[test]
    fn the_arithmetic_on_a_descriptor_belongs_to_its_cache_policy() {
        let case = Case::new(
            "createpolicy.fractional.L2::evict_last.b64 %rd3, 1.0;
             ld.global.L2::cache_hint.u32 %r1, [%rd2], %rd3; st.global.u32 [%rd2+4], %r1;",
            "UMOV UR4, 0x0; UMOV UR5, 0x14f; USHF.L.U32 UR5, UR5, 0x14, URZ;
             LDG.E R4, desc[UR4][R2.64]; STG.E [R2.64+0x4], R4; EXIT;",
        );
        assert_eq!(case.origins()[1..4], [0, 0, 1]);
    }
}

mod contradicting {
    use super::*;

    const LOADED: &str = "ld.global.v2.b32 {%r2, %r3}, [%rd2];";

    fn disagreeing(ptx: &str, sass: &str) -> Vec<usize> {
        let ptx = format!("{LOADED} {ptx} st.global.b32 [%rd2], %r6;");
        let case =
            Case::new(&ptx, &format!("LDG.E.64 R4, [R2.64]; {sass}; STG.E [R2.64], R6; EXIT;"));
        case.inferred().disagreeing.iter().map(|index| *index as usize - SASS_START).collect()
    }

    #[test]
    fn another_operator_is_pointed_at_with_its_store() {
        let sass = "LOP3.LUT R6, R4, R5, RZ, 0xc0, !PT";
        assert!(disagreeing("and.b32 %r6, %r2, %r3;", sass).is_empty());
        assert_eq!(disagreeing("or.b32 %r6, %r2, %r3;", sass), [1, 2]);
    }

    #[test]
    fn a_dropped_negation_disagrees_and_another_grouping_does_not() {
        let ptx = "neg.s32 %r4, %r2; max.s32 %r5, %r2, %r4; max.s32 %r6, %r5, %r3;";
        assert_eq!(disagreeing(ptx, "VIMNMX3 R6, R4, R4, R5, !PT"), [1, 2]);
        let ptx = "max.s32 %r5, %r2, %r3; max.s32 %r6, %r5, %r0;";
        assert!(disagreeing(ptx, "VIMNMX3 R6, R0, R4, R5, !PT").is_empty());
    }

    #[test]
    fn what_is_not_understood_contradicts_nothing() {
        assert!(disagreeing("or.b32 %r6, %r2, %r3;", "FROB R6, R4, R5").is_empty());
    }
}

mod explaining {
    use super::*;

    #[test]
    fn ptx_without_sass_is_folded_or_removed() {
        let case = Case::new(
            "shl.b32 %r1, %r0, 3; add.u32 %r2, %r1, %r9; xor.b32 %r3, %r2, 5; st.global.u32 [%rd2], %r2;",
            "LEA R4, R0, c[0x0][0x168], 0x3; STG.E [R2.64], R4; EXIT;",
        );
        let fates = &case.with_stages(|stages| stages.fates(&stages.inference()))[0][PTX_START..];
        assert_eq!([&fates[0], &fates[2]], [&Fate::Folded(SASS_START as u32), &Fate::Removed]);
    }
}

#[test]
fn the_reason_for_a_link_names_the_rival_and_what_decided() {
    let case = Case::new(
        "ld.global.u32 %r1, [%rd2];\nbar.sync 0;\nld.global.u32 %r2, [%rd2];\nst.global.u32 [%rd2+4], %r2;",
        "LDG.E R4, [R2.64]; BAR.SYNC 0x0; LDG.E R5, [R2.64]; STG.E [R2.64+0x4], R5; EXIT;",
    );
    let reasons = &case.with_stages(|stages| stages.reasons())[SASS_START..];
    assert!(reasons[2].starts_with("equal value; line 9 scores"), "{}", reasons[2]);
    assert!(reasons[2].contains("; line 7 scores"), "{}", reasons[2]);
    assert_eq!(reasons[3], "equal value; no other PTX instruction has its value");
}
