//! The class of each SASS opcode, from sm_10 to sm_121.

use super::{Class, Transfer};

pub fn class(base: &str, modifiers: &str) -> Class {
    use Class::*;
    match base {
        "IMAD" if modifiers.starts_with("MOV") => Move,
        "MOV" | "MOV32" | "MOV32I" | "MOV64IUR" | "MVI" | "UMOV" | "R2UR" | "P2R" | "R2P"
        | "UP2UR" | "UR2UP" | "SEL" | "USEL" | "FSEL" | "UFSEL" | "R2A" | "A2R" | "R2C" | "C2R"
        | "B2R" | "R2B" | "RPCMOV" | "LEPC" | "ULEPC" => Move,
        "IADD" | "ISUB" | "IADD3" | "IADD32" | "IADD32I" | "IMAD" | "IMAD32" | "IMAD32I"
        | "IMADSP" | "IMUL" | "IMUL32" | "IMUL32I" | "XMAD" | "ISCADD" | "ISCADD32I" | "LEA"
        | "LOP" | "LOP3" | "LOP32I" | "SHF" | "SHL" | "SHR" | "PRMT" | "IABS" | "IMNMX"
        | "IMAX" | "IMIN" | "ISET" | "ISETP" | "ICMP" | "ISAD" | "IDP" | "IDP4A" | "BFE"
        | "BFI" | "BMSK" | "BREV" | "FLO" | "POPC" | "SGXT" | "VIADD" | "VIADDMNMX" | "VIMNMX"
        | "VIMNMX3" | "VABSDIFF" | "VABSDIFF4" | "VADD" | "VMAD" | "VMNMX" | "VSET" | "VSETP"
        | "VSHL" | "VSHR" | "ADA" | "UIADD3" | "UIMAD" | "ULEA" | "ULOP" | "ULOP3" | "ULOP32I"
        | "USHF" | "USHL" | "USHR" | "UPRMT" | "UISETP" | "UBMSK" | "UBREV" | "UFLO" | "UPOPC"
        | "USGXT" | "UCLEA" | "UIABS" | "UIMNMX" | "UVIADD" | "UVIMNMX" | "CLMAD" => Integer,
        "FFMA" | "FADD" | "FMUL" | "FFMA2" | "FADD2" | "FMUL2" | "FFMA32I" | "FADD32"
        | "FADD32I" | "FMUL32" | "FMUL32I" | "FMAD" | "FMAD32" | "FMAD32I" | "FMNMX" | "FMNMX3"
        | "FMAX" | "FMIN" | "FSET" | "FSETP" | "FCMP" | "FCHK" | "FSWZ" | "FSWZADD" | "FHADD"
        | "FHFMA" | "UFADD" | "UFFMA" | "UFMUL" | "UFMNMX" | "UFSET" | "UFSETP" => Fp32,
        "DADD" | "DFMA" | "DMUL" | "DMNMX" | "DMAX" | "DMIN" | "DSET" | "DSETP" => Fp64,
        "HADD2" | "HADD2_32I" | "HFMA2" | "HFMA2_32I" | "HMUL2" | "HMUL2_32I" | "HMNMX2"
        | "HSET2" | "HSETP2" | "VHMNMX" => Fp16,
        "MUFU" | "RRO" | "RCP" | "RCP32" | "RSQ" | "LG2" | "EX2" | "SIN" | "COS" => SpecialFunction,
        "F2F" | "F2FP" | "F2I" | "F2IP" | "I2F" | "I2FP" | "I2I" | "I2IP" | "FRND" | "UF2F"
        | "UF2FP" | "UF2I" | "UF2IP" | "UI2F" | "UI2FP" | "UI2I" | "UI2IP" | "UFRND" => Convert,
        "PLOP3" | "UPLOP3" | "PSET" | "PSETP" | "UPSETP" | "CSET" | "CSETP" => Predicate,
        "LDG" | "GLD" | "LDU" | "LDGMC" => GlobalLoad,
        "STG" | "GST" | "USTGR" => GlobalStore,
        "LDS" | "LDSM" | "LDSLK" | "LDS_LDU" | "G2R" => SharedLoad,
        "STS" | "STSM" | "STSCUL" | "STSUL" | "STAS" | "R2G" => SharedStore,
        "LDL" | "LLD" => LocalLoad,
        "STL" | "LST" => LocalStore,
        "LD" | "LDLK" | "LD_LDU" => GenericLoad,
        "ST" | "STUL" | "STSCUL32" => GenericStore,
        "LDC" | "ULDC" | "LDCU" | "MVC" => ConstantLoad,
        "ATOM" | "ATOMG" | "ATOMS" | "RED" | "REDG" | "REDAS" | "GATOM" | "GRED" | "UREDGR" => {
            Atomic
        }
        "LDGSTS" | "UBLKCP" | "UBLKRED" | "UBLKPF" | "UTMALDG" | "UTMASTG" | "UTMAREDG"
        | "UTMAPF" | "UMEMSETS" | "UTCCP" => AsyncCopy,
        "TEX" | "TEXS" | "TEX32" | "TLD" | "TLDS" | "TLD4" | "TLD4S" | "TXD" | "TXQ" | "TMML"
        | "SULD" | "SULDGA" | "SUST" | "SUSTGA" | "SUATOM" | "SURED" | "SUQ" | "SUCLAMP"
        | "SUBFM" | "SUEAU" | "SULEA" => Texture,
        "CCTL" | "CCTLL" | "CCTLT" | "UCCTL" | "UTMACCTL" | "UBLKL2CCTL" | "UTMAL2CCTL"
        | "QSPC" => Cache,
        "HMMA" | "IMMA" | "DMMA" | "BMMA" | "QMMA" | "OMMA" | "HGMMA" | "IGMMA" | "QGMMA"
        | "BGMMA" | "UTCHMMA" | "UTCIMMA" | "UTCQMMA" | "UTCOMMA" | "UTCMMA" | "UTCSHIFT"
        | "LDTM" | "STTM" | "LDT" | "STT" | "MOVM" => Tensor,
        "BAR" | "MEMBAR" | "FENCE" | "DEPBAR" | "LDGDEPBAR" | "TEXDEPBAR" | "ERRBAR"
        | "CGAERRBAR" | "SYNCS" | "USYNCS" | "ARRIVES" | "WARPGROUP" | "WARPGROUPSET"
        | "UCGABAR_ARV" | "UCGABAR_WAIT" | "UTCBAR" | "UTMACMDFLUSH" | "ACQBULK" | "ACQSHMINIT"
        | "PREEXIT" => Barrier,
        "SHFL" | "VOTE" | "VOTEU" | "MATCH" | "REDUX" | "CREDUX" | "ELECT" => Warp,
        "BRA" | "BRX" | "BRXU" | "JMP" | "JMX" | "JMXU" => Branch,
        "CALL" | "CAL" | "JCAL" => Call,
        "EXIT" | "RET" | "KILL" | "KIL" | "RTT" => Exit,
        "BSSY" | "BSYNC" | "BREAK" | "BMOV" | "SSY" | "SYNC" | "PBK" | "BRK" | "PCNT" | "CONT"
        | "PRET" | "PEXIT" | "PLONGJMP" | "LONGJMP" | "WARPSYNC" | "ENDCOLLECTIVE" | "YIELD" => {
            Reconverge
        }
        "S2R" | "S2UR" | "CS2R" | "CS2UR" | "GETLMEMBASE" | "GETCRSPTR" => SpecialRegister,
        "NOP" if transfer(base, modifiers) == Transfer::Resume => Reconverge,
        "NOP" => Nop,
        "BPT" | "TRAP" | "NANOSLEEP" | "NANOTRAP" | "PMTRIG" | "SETCTAID" | "SETLMEMBASE"
        | "SETCRSPTR" | "USETMAXREG" | "USETSHMSZ" | "UTCATOMSWS" | "UVIRTCOUNT"
        | "UGETNEXTWORKID" | "IDE" | "RAM" | "SAM" => Other,
        _ => Unknown,
    }
}

pub fn transfer(base: &str, modifiers: &str) -> Transfer {
    match base {
        "BRA" | "JMP" => Transfer::Branch,
        "BRX" | "BRXU" | "JMX" | "JMXU" => Transfer::Indirect,
        "CALL" | "CAL" | "JCAL" => Transfer::Call,
        "RET" | "RTT" => Transfer::Return,
        "EXIT" | "KILL" | "KIL" => Transfer::Exit,
        "BPT" if modifiers.starts_with("TRAP") => Transfer::Exit,
        "BSSY" | "SSY" | "PBK" | "PCNT" | "PRET" | "PEXIT" | "PLONGJMP" => Transfer::Mark,
        "WARPSYNC" if modifiers.starts_with("COLLECTIVE") => Transfer::Mark,
        "SYNC" | "BRK" | "CONT" | "LONGJMP" => Transfer::Resume,
        // Here `.S` is shared memory.
        "FENCE" | "QSPC" | "UBLKCP" | "UBLKRED" | "UMEMSETS" => Transfer::None,
        // Fermi and Kepler write the resume as a flag on any instruction.
        _ if modifiers == "S" || modifiers.ends_with(".S") => Transfer::Resume,
        _ => Transfer::None,
    }
}

/// Whether a `Transfer::Resume` opcode goes to the point that a `Transfer::Mark` opcode named.
pub fn resumes_mark(resume: &str, mark: &str) -> bool {
    mark == match resume {
        "BRK" => "PBK",
        "CONT" => "PCNT",
        "LONGJMP" => "PLONGJMP",
        _ => "SSY",
    }
}
