//! The scan and the parser on whole, pasted and damaged PTX.

use proptest::prelude::*;

use super::*;
use crate::isa::{Function, OperandKind, RowKind, Target};

fn functions(text: &str) -> Vec<Function> {
    let module = scan(text.as_bytes());
    let load = |outline: &Outline| {
        let body = String::from_utf8_lossy(&text.as_bytes()[outline.bytes.clone()]);
        parse(body.into_owned(), outline.lines_before + 1, &module.header)
    };
    module.functions.iter().map(load).collect()
}

fn kernel(body: &str) -> Function {
    functions(&format!(".version 8.0\n.target sm_80\n.entry k() {{\n{body}\n}}\n")).remove(0)
}

fn mnemonics(function: &Function) -> Vec<&str> {
    function.instructions.iter().map(|each| function.str(each.mnemonic)).collect()
}

#[test]
fn a_negated_guard_and_an_unknown_opcode_stay() {
    let function = kernel("@!%p3 st.global.u32 [%rd1+-8], %r2;\nfrob.x.y %r1, 0f3F800000;");
    assert_eq!(mnemonics(&function), ["st.global.u32", "frob.x.y"]);
    assert!(function.instructions[0].guard.unwrap().negated);
    assert!(
        matches!(function.operands[0].kind, OperandKind::Memory(address) if address.offset == -8)
    );
    assert_eq!(function.operands[3].kind, OperandKind::Float(1.0));
}

#[test]
fn a_label_means_the_one_in_its_own_scope() {
    let function = kernel("{ W: add.s32 %r1, %r1, 1; bra W; }\n{ W: sub.s32 %r1, %r1, 1; bra W; }");
    assert_eq!(function.targets, [Target::Instruction(0), Target::Instruction(2)]);
}

#[test]
fn an_inner_register_hides_an_outer_one() {
    let function =
        kernel(".reg .b32 t;\nmov.b32 t, 1; { .reg .b16 t; mov.b16 t, 2; } mov.b32 t, 3;");
    let written: Vec<_> = function.operands.iter().filter_map(|each| each.register()).collect();
    assert_eq!(written[0], written[2]);
    assert_eq!(function.registers[written[1].index as usize].bits, 16);
}

#[test]
fn a_jump_table_gives_every_target() {
    let function = kernel("T: .branchtargets\n A,\n B;\nbrx.idx %r1, T;\nA: ret;\nB: exit;");
    assert_eq!(function.targets, [Target::Instruction(1), Target::Instruction(2)]);
}

#[test]
fn declarations_and_calls_span_lines() {
    let text = ".extern .func (.param .b32 r) f\n(\n.param .b32 a\n)\n;\n\
        .entry k(.param .u8 c, .param .u64 .ptr .align 1 p, .param .align 16 .b8 s[20])\n\
        .maxntid 128, 1, 1\n{\ncall.uni (retval0),\nf,\n(\nparam0\n);\n}";
    let [function] = &functions(text)[..] else { panic!("one function has a body") };
    let layout: Vec<_> = function.parameters.iter().map(|each| (each.offset, each.size)).collect();
    assert_eq!(layout, [(0, 1), (8, 8), (16, 20)]);
    assert!(matches!(function.targets[..], [Target::Symbol(name)] if function.str(name) == "f"));
    assert_eq!(function.line(&function.instructions[0]), 9);
}

#[test]
fn an_error_costs_one_statement_and_names_its_line() {
    let function = kernel("add.s32 %r1, %r2, %r3\nld.u32 %r1, [%rd1;\nmul.lo.s32 %r1 %r1;\nret;");
    assert_eq!(mnemonics(&function), ["ret"]);
    assert_eq!(function.problems.iter().map(|each| each.line).collect::<Vec<_>>(), [4, 5, 6]);
    assert_eq!(function.rows.iter().filter(|row| row.kind == RowKind::Unreadable).count(), 3);
}

#[test]
fn files_may_follow_their_locations_and_debug_data_is_no_function() {
    let text = ".entry k() {\n.loc 1 9 2\n.loc 2 4 1, function_name $L__s0, inlined_at 1 9 2\nret;\n}\n\
        .section .debug_abbrev { .b8 1 }\n.file 1 \"k.cu\"\n.file 2 \"h.cuh\", 17, 3";
    let [function] = &functions(text)[..] else { panic!("one function") };
    let chain = function.sources(&function.instructions[0]);
    let chain: Vec<_> = chain.iter().map(|each| (&*each.file, each.line)).collect();
    assert_eq!(chain, [("h.cuh", 4), ("k.cu", 9)]);
}

#[test]
fn comments_end_where_code_resumes_when_line_breaks_are_lost() {
    let text = ".version 1.4 .target sm_10 // by hand .entry k { .reg .u32 %r<3>; // set up \
        mov.u32 %r1, 0; $L1: //<loop> head, line 3 add.u32 %r1, %r1, 1; bra.uni $L1; } // k";
    let function = &functions(text)[0];
    assert_eq!(mnemonics(function), ["mov.u32", "add.u32", "bra.uni"]);
    assert_eq!(function.targets, [Target::Instruction(1)]);
}

#[test]
fn a_paste_without_a_header_is_one_function() {
    let found = functions("My loop:\nL:\n  add.s32 %r1, %r1, 1;\n  @%p1 bra L;\nThanks!");
    assert_eq!((found.len(), &*found[0].name), (1, UNNAMED));
    assert_eq!(found[0].targets, [Target::Instruction(0)]);
    assert_eq!(found[0].problems, []);
}

const PIECES: &[&str] = &[
    ".version 7.0",
    ".entry k(",
    ".func",
    ".param .b32 a",
    ")",
    "{",
    "}",
    ";",
    "\n",
    " ",
    "add.s32",
    "%r1",
    ",",
    "[",
    "]",
    "/*",
    "*/",
    "//",
    "L:",
    "bra L",
    "@%p1",
    ".loc 1 2",
    ".reg .b32 %r<9>",
    "é",
    "\"",
    "0x",
    "-",
    "call",
    "(",
    ".branchtargets L",
    "=",
    "\0",
    "|",
    "99999999999999999999",
];

proptest! {
    #![proptest_config(crate::tests::seeded(2000))]

    #[test]
    fn any_text_parses_with_spans_in_bounds(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60)) {
        for function in functions(&format!(".entry first() {{ {}", pieces.concat())) {
            let rows = function.rows.iter().map(|row| row.span);
            for span in rows.chain(function.operands.iter().map(|operand| operand.span)) {
                prop_assert!(function.text.get(span.range()).is_some());
            }
        }
    }

    #[test]
    fn spacing_changes_nothing(gaps in prop::collection::vec(prop::sample::select(&[" ", "\t", "  ", "\r\n", " /* x */ "][..]), 16)) {
        let words = "@%p1 ld.global.v2.f32 { %f1 , %f2 } , [ %rd1 + 8 ] ; ret ;".split(' ');
        let spaced: String = words.zip(&gaps).enumerate().flat_map(|(n, (word, gap))| [word, if n == 0 { " " } else { gap }]).collect();
        let (plain, spaced) = (kernel("@%p1 ld.global.v2.f32 {%f1,%f2},[%rd1+8];ret;"), kernel(&spaced));
        let shape = |function: &Function| function.operands.iter().map(|each| (each.kind, each.position)).collect::<Vec<_>>();
        prop_assert_eq!(mnemonics(&plain), mnemonics(&spaced));
        prop_assert_eq!(shape(&plain), shape(&spaced));
    }
}

#[test]
fn constants_are_laid_out_in_order() {
    let text = ".const .b8 a[3];\n.visible .const .align 8 .b8 b[16] = {1, 2};\n.const .u16 c;\n.entry k() { ret; }";
    let constants = &functions(text)[0].constants;
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| constants.offset(name)),
        [Some(0), Some(8), Some(24), None]
    );
}
