//! The class of each PTX opcode, from ISA 1.4 to 9.

use super::{Class, Transfer};

pub fn class(base: &str, modifiers: &str) -> Class {
    use Class::*;
    // `shared::cta` counts as `shared`.
    let words = || modifiers.split('.').map(|word| word.split(':').next().unwrap_or(word));
    let has = |wanted: &str| words().any(|word| word == wanted);
    let by_space = |classes: [Class; 4], parameter: Class| {
        let space = words().find_map(|word| match word {
            "global" => Some(classes[0]),
            "shared" => Some(classes[1]),
            "local" => Some(classes[2]),
            "param" | "const" => Some(parameter),
            _ => None,
        });
        space.unwrap_or(classes[3])
    };
    let by_type = || {
        let typed = words().rev().find_map(|word| match word {
            "f32" | "f32x2" => Some(Fp32),
            "f64" => Some(Fp64),
            "f16" | "f16x2" | "bf16" | "bf16x2" => Some(Fp16),
            "pred" => Some(Predicate),
            "s32" | "u32" | "b32" | "s64" | "u64" | "b64" => Some(Integer),
            _ => None,
        });
        typed.unwrap_or(Integer)
    };
    match base {
        "ld" | "ldu" => by_space([GlobalLoad, SharedLoad, LocalLoad, GenericLoad], ConstantLoad),
        "st" => by_space([GlobalStore, SharedStore, LocalStore, GenericStore], Move),
        "mov" | "selp" | "slct" | "cvta" | "mapa" => Move,
        "add" | "addc" | "sub" | "subc" | "mul" | "mul24" | "mad" | "mad24" | "madc" | "fma"
        | "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" | "and" | "or" | "xor" | "not"
        | "cnot" | "lop3" | "shl" | "shr" | "shf" | "popc" | "clz" | "bfind" | "fns" | "brev"
        | "bfe" | "bfi" | "bmsk" | "szext" | "prmt" | "dp2a" | "dp4a" | "set" | "setp"
        | "testp" | "copysign" | "clmad" | "vadd" | "vadd2" | "vadd4" | "vsub" | "vsub2"
        | "vsub4" | "vmad" | "vavrg2" | "vavrg4" | "vabsdiff" | "vabsdiff2" | "vabsdiff4"
        | "vmin" | "vmin2" | "vmin4" | "vmax" | "vmax2" | "vmax4" | "vshl" | "vshr" | "vset"
        | "vset2" | "vset4" => by_type(),
        "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => SpecialFunction,
        "cvt" => Convert,
        "ldmatrix" => SharedLoad,
        "stmatrix" => SharedStore,
        "wmma" if has("load") => by_space([GlobalLoad, SharedLoad, LocalLoad, GenericLoad], Other),
        "wmma" if has("store") => {
            by_space([GlobalStore, SharedStore, LocalStore, GenericStore], Other)
        }
        "wgmma" | "tcgen05" | "cp"
            if words().any(|word| word.starts_with("wait") || word.starts_with("commit"))
                || has("fence")
                || modifiers.starts_with("async.mbarrier") =>
        {
            Barrier
        }
        "tcgen05" if words().any(|word| word.contains("alloc")) => Other,
        "tcgen05" if has("cp") => AsyncCopy,
        "mma" | "wmma" | "wgmma" | "tcgen05" | "movmatrix" => Tensor,
        "fabric" if has("submit") || has("wait") => Barrier,
        "cp" | "fabric" => AsyncCopy,
        "multimem" if has("st") => GlobalStore,
        "atom" | "red" | "multimem" => Atomic,
        "tex" | "tld4" | "txq" | "suld" | "sust" | "sured" | "suq" => Texture,
        "prefetch" | "prefetchu" | "applypriority" | "discard" | "createpolicy" | "isspacep" => {
            Cache
        }
        "bar" | "barrier" | "membar" | "fence" | "mbarrier" | "griddepcontrol" => Barrier,
        "shfl" | "vote" | "match" | "redux" | "activemask" | "elect" => Warp,
        "bra" | "brx" => Branch,
        "call" => Call,
        "ret" | "exit" | "trap" => Exit,
        "brkpt"
        | "nanosleep"
        | "pmevent"
        | "setmaxnreg"
        | "alloca"
        | "stacksave"
        | "stackrestore"
        | "istypep"
        | "getctarank"
        | "tensormap"
        | "clusterlaunchcontrol" => Other,
        _ => Unknown,
    }
}

pub fn transfer(base: &str) -> Transfer {
    match base {
        "bra" => Transfer::Branch,
        "brx" => Transfer::Indirect,
        "call" => Transfer::Call,
        "ret" => Transfer::Return,
        "exit" | "trap" => Transfer::Exit,
        _ => Transfer::None,
    }
}

/// Whether `name` is one of the registers that the hardware provides, such as `%tid.x`.
pub fn is_ptx_special(name: &str) -> bool {
    let Some(name) = name.strip_prefix('%') else { return name == "WARP_SZ" };
    let name =
        name.split('.').next().unwrap_or(name).trim_end_matches(|c: char| c.is_ascii_digit());
    let families = ["lanemask_", "cluster", "globaltimer", "clock", "reserved_smem_"];
    families.iter().any(|family| name.starts_with(family))
        || name.ends_with("_smem_size")
        || matches!(
            name,
            "tid"
                | "ntid"
                | "ctaid"
                | "nctaid"
                | "laneid"
                | "warpid"
                | "nwarpid"
                | "smid"
                | "nsmid"
                | "gridid"
                | "nclusterid"
                | "is_explicit_cluster"
                | "envreg"
                | "pm"
                | "current_graph_exec"
        )
}
