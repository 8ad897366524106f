//! What the explorer asks about an instruction.

use proptest::prelude::*;

use super::{TWINS, functions, read, sass};
use crate::flow::Flow;
use crate::isa::{Class, Function, RegisterFile, accesses, help};
use crate::review::{Kind, Review, Usage, awaited, mentions, waiters};

fn sample(file: &str, name: &str) -> std::sync::Arc<Function> {
    functions(&read(file)).into_iter().rfind(|each| each.name.contains(name)).unwrap()
}

fn find(function: &Function, text: &str) -> usize {
    function.instructions.iter().position(|each| function.str(each.span).contains(text)).unwrap()
}

#[test]
fn every_opcode_and_modifier_of_the_samples_is_explained() {
    let samples = ["basics", "control", "numeric", "tensor"];
    let files =
        samples.iter().flat_map(|name| ["ptx", "sass"].map(|end| format!("samples/{name}.{end}")));
    for function in files.chain(TWINS.map(String::from)).flat_map(|file| functions(&read(&file))) {
        for instruction in &function.instructions {
            let parts = help::explain(&function, instruction, None);
            let is_unknown = |text: &str| {
                text.contains("not know") && !text.contains("details") || text.contains("manual")
            };
            assert!(
                instruction.opcode.class != Class::Unknown
                    && !parts.iter().any(|part| is_unknown(&part.1)),
                "{parts:?}"
            );
        }
    }
}

#[test]
fn notes_decode_what_people_decode_by_hand() {
    let cases = [
        ("LOP3.LUT R0, R1, 0xff, RZ, 0xc0, !PT", "R1 & 0xff"),
        ("LOP3.LUT R0, R1, R2.reuse, R3, 0x96, !PT", "R1 ^ R2 ^ R3"),
        ("LOP3.LUT P0, RZ, R1, 0x3, RZ, 0xc0, !PT", "(R1 & 0x3) != 0"),
        ("PLOP3.LUT P0, PT, P1, P2, PT, 0xa8, 0x0", "P1 | P2"),
        ("PRMT R0, R1, 0x5410, R2", "[R2.h0 R1.h0]"),
        ("IMAD.SHL.U32 R0, R1, 0x8, RZ", "R1 << 3"),
        ("IMAD.MOV.U32 R0, RZ, RZ, R1", "move"),
        ("IMAD R0, R1, c[0x0][0x4], R2", "blockDim.y"),
        ("S2R R0, SR_CTAID.X", "blockIdx.x"),
        ("FMUL R0, R1, 1.4426950216293334961", "log2(e)"),
        ("MOV R0, 0x3f000000; FFMA R1, R0, R2, R3", "0.5"),
        ("MOV R1, 0x3fb99999; MOV R0, 0x9999999a; DMUL R2, R0, R4", "double 0.1"),
        ("HFMA2.MMA R0, -RZ, RZ, 1.875, 2.384185791015625e-07", "move 0x3f800004"),
        ("MOV R0, 0x3f000000; IADD3 R1, R0, R2, RZ", ""),
    ];
    for (code, expected) in cases {
        let function = sass("sm_86", code);
        assert_eq!(
            help::note(&function, &function.instructions[0], None).unwrap_or_default(),
            expected,
            "{code}"
        );
    }
}

#[test]
fn arguments_are_named_from_the_ptx() {
    let (ptx, sass) = (
        sample("samples/numeric.ptx", "dot_product"),
        sample("samples/numeric.sass", "dot_product"),
    );
    let note = |text, ptx| help::note(&sass, &sass.instructions[find(&sass, text)], ptx).unwrap();
    assert_eq!(note("c[0x0][0x218]", Some(&ptx)), "arg 1");
    assert_eq!(note("c[0x0][0x228]", Some(&ptx)), "arg 3");
    assert_eq!(note("c[0x0][0x218]", None), "args+0x8");
}

#[test]
fn operands_span_the_registers_that_nvdisasm_shows() {
    let cases = [
        ("sm_90", "LDG.E.128 R4, desc[UR4][R2.64]", "R4 R5 R6 R7", "R2 R3"),
        ("sm_90", "IMAD.WIDE R2, R0, 0x4, R6", "R2 R3", "R0 R6 R7"),
        ("sm_90", "F2F.F32.F64 R0, R2", "R0", "R2 R3"),
        ("sm_90", "HMMA.1688.F32 R0, R4, R6, RZ", "R0 R1 R2 R3", "R4 R5 R6"),
        ("sm_90", "STS.64 [R0], R2", "", "R0 R2 R3"),
        ("sm_90", "TXD R2, R0, R4, R8, UR4, 0x0, 2D", "R2 R3 R0 R1", "R4 R5 R8 R9 R10 R11"),
        ("sm_75", "TLD4.SCR.R R2, R0, R6, R5, 0x0, 0x58, 2D", "R2 R3 R0 R1", "R6 R5"),
    ];
    for (arch, code, writes, reads) in cases {
        let function = sass(arch, code);
        let all = accesses(&function, &function.instructions[0]);
        let named = |is_write| {
            let registers = all
                .iter()
                .filter(|each| each.is_write == is_write)
                .flat_map(|each| each.registers());
            let general = registers.filter(|each| each.file == RegisterFile::General);
            general.map(|each| format!("R{}", each.index)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!([named(true), named(false)], [writes, reads], "{code}");
    }
}

#[test]
fn a_shared_fence_and_a_counting_barrier_go_on_and_write_nothing() {
    let function = sass("sm_90", "FENCE.VIEW.ASYNC.S; BAR.RED.AND.DEFER_BLOCKING 0x0, P1; EXIT");
    assert_eq!(Flow::of(&function).cfg.blocks.len(), 1);
    assert!(accesses(&function, &function.instructions[1]).iter().all(|each| !each.is_write));
}

#[test]
fn a_pair_leads_to_both_definitions_and_across_blocks() {
    let code = "MOV R2, 0x1; MOV R3, 0x2; @P0 BRA 0x40; MOV R3, 0x3; LDG.E R0, desc[UR4][R2.64+0x4]; \
                STG.E desc[UR4][R2.64], R0; EXIT";
    let function = sass("sm_90", code);
    let (review, named) = (Review::of(function.clone()), mentions(&function, 4));
    assert_eq!(
        Vec::from_iter(named.iter().map(|each| each.name(&function))),
        ["R0", "UR4..UR5", "R2..R3"]
    );
    assert!(named[2].overlaps(mentions(&function, 3)[0]) && !named[0].overlaps(named[2]));
    assert_eq!(review.trace().definitions(4, named[2].access), [0, 1, 3]);
    assert_eq!(review.trace().uses(1, mentions(&function, 1)[0].access), [4, 5]);
    // The stack pointer, the pair and the result.
    assert_eq!((review.live().peak, review.live().counts[4].general), (Some(4), 4));
}

#[test]
fn ptx_registers_are_traced_too() {
    let ptx = sample("samples/numeric.ptx", "relative_error");
    let (review, division) = (Review::of(ptx.clone()), find(&ptx, "div.rn"));
    let named = mentions(&ptx, division);
    assert_eq!(review.trace().definitions(division, named[1].access), [find(&ptx, "abs.f32")]);
    assert_eq!(review.trace().uses(division, named[0].access), [find(&ptx, "st.global")]);
}

#[test]
fn each_reload_leads_to_spills_that_lead_back() {
    let sass = sample("samples/numeric.sass", "power_sums");
    let review = Review::of(sass.clone());
    let (spills, flow) = (review.spills(), review.flow());
    assert!(spills.count() > 20);
    for index in (0..sass.instructions.len()).filter(|index| spills.contains(*index)) {
        let partners = spills.partners(&sass, &flow.cfg, index);
        assert!(!partners.is_empty());
        for other in partners {
            assert_ne!(
                sass.instructions[other].opcode.class,
                sass.instructions[index].opcode.class
            );
            assert!(spills.partners(&sass, &flow.cfg, other).contains(&index));
        }
    }
}

#[test]
fn the_first_use_of_a_load_waits_for_it() {
    let sass = sample("samples/numeric.sass", "relative_error");
    let (review, load) = (Review::of(sass.clone()), find(&sass, "LDG"));
    let (flow, trace) = (review.flow(), review.trace());
    let user = trace.consumers(load)[0];
    assert_eq!(waiters(&sass, &flow.cfg, load), [user]);
    assert_eq!(awaited(&sass, &flow.cfg, user), [load]);
}

#[test]
fn an_outer_loop_counts_its_inner_one() {
    let function = sass("sm_90", "MOV R0, RZ; FADD R2, R2, R2; @P0 BRA 0x10; @P1 BRA 0x0; EXIT");
    let review = Review::of(function.clone());
    let loops = review.loops();
    let outline = Vec::from_iter(
        loops.iter().map(|each| (each.depth, each.first, each.last, each.mix.to_string())),
    );
    assert_eq!(
        outline,
        [(2, 1, 2, "1 branch, 1 fp32".into()), (1, 0, 3, "2 branch, 1 fp32, 1 move".into())]
    );
}

proptest! {
    #![proptest_config(crate::tests::seeded(64))]

    #[test]
    fn scrambled_code_is_reviewed_without_a_panic(
        statements in prop::collection::vec((
            prop::sample::select(vec![
                "STL", "LDL.LU.64", "BRA", "@P0 BRA", "CALL.REL", "RET", "LOP3.LUT", "PLOP3.LUT", "PRMT", "IMAD", "HFMA2",
                "F2F.F64.F32", "DADD", "ATOMS.CAS", "DEPBAR.LE", "IADD3", "MOV", "SHF.L", "HMMA.16816", "LDC.64", "NEW",
            ]),
            prop::collection::vec(prop::sample::select(vec![
                "R1", "R2", "RZ", "R4294967290", "P0", "!PT", "0x0", "0x20", "-0x8000000000000000", "0xffffffff", "[R1]",
                "[R1+-0x7fffffff]", "c[0x0][0xffffffff]", "c[0x0][R2+0x210]", "1e300", "SB9", "`(x)",
            ]), 0..8),
        ), 1..40),
    ) {
        let code = statements.iter().map(|(opcode, operands)| format!("{opcode} {};", operands.join(", ")));
        let function = sass("sm_90", &format!("NOP;{}", String::from_iter(code)));
        let review = Review::of(function.clone());
        Usage::of(&function, Default::default());
        review.gap();
        review.prepare();
        prop_assert_eq!(review.ranked_loops().len(), review.loops().len());
        prop_assert_eq!(review.stack().depth_at_calls.len(), review.calls().len());
        for kind in Kind::all() {
            let found = kind.find(&review, None, Default::default());
            prop_assert!(found.places.iter().all(|(index, _)| *index < function.instructions.len()));
        }
        for (index, instruction) in function.instructions.iter().enumerate() {
            prop_assert!(!help::explain(&function, instruction, None).is_empty());
            review.spills().partners(&function, &review.flow().cfg, index);
            awaited(&function, &review.flow().cfg, index);
            for mention in mentions(&function, index).into_iter().filter(|each| !each.access.is_write) {
                mention.name(&function);
                prop_assert!(review.trace().uses(index, mention.access).contains(&index));
            }
        }
    }
}
