//! A function's name, however a tool or a person spells it.

mod contrast;
mod display;
mod index;
mod tokens;

pub(crate) use contrast::{contrasted, may_be_contrasted};
pub(crate) use display::{base_name, demangle, display_name, short_name, template_name};
pub(crate) use index::{Names, nearest_names};
use rayon::prelude::*;
use tokens::{Token, agree, depths, split_list, tokens, without_return_type};

/// A name, parsed so that the spellings of c++filt, cu++filt, compute-sanitizer, cuda-gdb and
/// Nsight compare equal. A part that a spelling leaves out is `None`, and fits any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    text: String,
    /// A mangled name leaves nothing out.
    is_mangled: bool,
    /// The function's own identifier, with its namespaces and classes.
    path: Vec<Token>,
    template_arguments: Option<Vec<Token>>,
    parameters: Option<Vec<Vec<Token>>>,
}

/// How well a name fits a function. The greater is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_same_text: bool,
    has_same_arguments: bool,
    parameters: ParameterFit,
    has_same_scopes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ParameterFit {
    Different,
    SameCount,
    Unstated,
    Same,
}

impl Name {
    /// Any text is a name, if only of no function.
    pub(crate) fn parse(text: &str) -> Name {
        let text = text.trim();
        let demangled = demangle(text);
        let all = tokens(demangled.as_deref().unwrap_or(text));
        let (head, parameters) = split_at_parameters(&all);
        let (path, template_arguments) = split_at_template_arguments(without_return_type(head));
        Name {
            text: text.to_owned(),
            is_mangled: demangled.is_some(),
            path: path.to_vec(),
            template_arguments: template_arguments.map(<[Token]>::to_vec),
            parameters: parameters.map(|list| parameter_types(list, template_arguments)),
        }
    }

    /// As it was given.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The identifier that every spelling has, and that a mangled name holds as it is.
    fn identifier(&self) -> &str {
        match self.path.last() {
            Some(Token::Word { word, .. }) => word,
            _ => &self.text,
        }
    }

    /// Of the functions' names, as an input spells them, those that this name fits best.
    pub(crate) fn best_of<'a>(
        &self,
        symbols: impl ParallelIterator<Item = &'a str>,
    ) -> Vec<&'a str> {
        let candidates = symbols.filter(|symbol| self.may_fit(symbol));
        let fitting = candidates.filter_map(|it| Some((self.fit(&Name::parse(it))?, it)));
        best(fitting.collect())
    }

    /// A quick test that spares most functions their demangling.
    pub(crate) fn may_fit(&self, symbol: &str) -> bool {
        symbol == self.text || symbol.contains(self.identifier())
    }

    fn fit(&self, function: &Name) -> Option<Fit> {
        let is_same_text = self.text == function.text;
        // Nsight Compute drops namespaces, from the name asked for or from a listing's own.
        let is_like = |ours: &[Token], theirs: &[Token]| {
            !self.is_mangled && agree(ours, theirs)
                || !function.is_mangled && agree(theirs, ours)
                || ours == theirs
        };
        if !is_same_text && (self.path.is_empty() || !is_like(&self.path, &function.path)) {
            return None;
        }
        let is_instance =
            self.template_arguments.is_some() && function.template_arguments.is_some();
        match (&self.template_arguments, &function.template_arguments) {
            (Some(ours), Some(theirs)) if !is_like(ours, theirs) => return None,
            (Some(_), None) if function.is_mangled => return None,
            (None, Some(_)) if self.is_mangled => return None,
            _ => {}
        }
        let parameters = match (&self.parameters, &function.parameters) {
            (Some(ours), Some(theirs)) if ours.len() != theirs.len() => ParameterFit::Different,
            (Some(ours), Some(theirs)) if ours.iter().zip(theirs).all(|(a, b)| is_like(a, b)) => {
                ParameterFit::Same
            }
            (Some(_), Some(_)) => ParameterFit::SameCount,
            _ => ParameterFit::Unstated,
        };
        // Demanglers print a template's dependent parameter types each in its own way, so there
        // the parameters only choose between overloads. Elsewhere they have to agree.
        let may_differ = is_instance && !(self.is_mangled && function.is_mangled);
        if parameters < ParameterFit::Unstated && !may_differ {
            return None;
        }
        // A bare identifier stands for every function of that name alike.
        let is_bare = self.text == self.identifier();
        let is_plain = self.template_arguments.is_none() && function.template_arguments.is_none();
        Some(Fit {
            is_same_text,
            has_same_arguments: is_bare || is_instance || is_plain,
            parameters,
            has_same_scopes: is_bare
                || self.path == function.path
                    && (!is_instance || self.template_arguments == function.template_arguments),
        })
    }
}

fn best<T>(mut fitting: Vec<(Fit, T)>) -> Vec<T> {
    let best = fitting.iter().map(|(fit, _)| *fit).max();
    fitting.retain(|(fit, _)| Some(*fit) == best);
    fitting.into_iter().map(|(_, function)| function).collect()
}

/// What stands before the parameter list, and inside it. What follows it is dropped: Nsight
/// Compute puts the launch's sizes there.
fn split_at_parameters(all: &[Token]) -> (&[Token], Option<&[Token]>) {
    let mut outermost = depths(all).filter(|(.., depth)| *depth == 0);
    let Some((open, ..)) = outermost.find(|(_, token, _)| **token == Token::Mark('(')) else {
        return (all, None);
    };
    let close = outermost.next().map_or(all.len(), |(index, ..)| index);
    let list = &all[open + 1..close];
    if list.contains(&Token::Ellipsis) { (&all[..open], None) } else { (&all[..open], Some(list)) }
}

fn split_at_template_arguments(name: &[Token]) -> (&[Token], Option<&[Token]>) {
    let outermost: Vec<_> = depths(name).filter(|(.., depth)| *depth == 0).collect();
    match outermost[..] {
        [.., (open, Token::Mark('<'), _), (close, Token::Mark('>'), _)] => {
            (&name[..open], Some(&name[open + 1..close]))
        }
        // The name was cut short.
        [.., (open, Token::Mark('<'), _)] => (&name[..open], Some(&name[open + 1..])),
        _ => (name, None),
    }
}

/// NVIDIA's demangler writes `fill<float>(T1 *, T1)`, where `T1` is the first template argument.
fn parameter_types(list: &[Token], template_arguments: Option<&[Token]>) -> Vec<Vec<Token>> {
    const LONGEST_SUBSTITUTE: usize = 256;
    let arguments = split_list(template_arguments.unwrap_or_default());
    let mut types = Vec::new();
    for parameter in split_list(list) {
        let mut spelled = Vec::new();
        for token in parameter {
            match token.template_parameter().and_then(|index| arguments.get(index)) {
                Some(argument) if argument.len() <= LONGEST_SUBSTITUTE => {
                    spelled.extend_from_slice(argument);
                }
                _ => spelled.push(token.clone()),
            }
        }
        types.push(spelled);
    }
    types
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUNCTIONS: [&str; 16] = [
        "_Z4tileILi32ELb1EEvPKf",
        "_Z4tileILi32ELb0EEvPKf",
        "_Z4tileILin3ELb1EEvPKf",
        "_Z4fillIfEvPT_S0_",
        "_Z4fillIfEvPT_S0_i",
        "_Z4fillIKfEvPT_S1_",
        "_Z4fillImEvPT_S0_",
        "_Z4copyPKfPf",
        "_Z4copyPfS_",
        "_ZN1a1b4copyEPfS1_",
        "_ZN12_GLOBAL__N_14hideEv",
        "_Z4eachIZ4mainEUliE_EvT_",
        "_Z4eachIZ4mainEUliE0_EvT_",
        "_Z4modeIL4Kind2EEvv",
        "plain",
        "_Z4callIXadL_Z2fniEEEvPi",
    ];

    fn found(spelling: &str) -> Vec<usize> {
        let best = Name::parse(spelling).best_of(FUNCTIONS.into_par_iter());
        let indexed = Names::new(FUNCTIONS.map(Into::into)).matching(spelling);
        assert!(indexed.len() == best.len() && indexed.iter().all(|it| best.contains(&&**it)));
        (0..FUNCTIONS.len()).filter(|index| best.contains(&FUNCTIONS[*index])).collect()
    }

    #[test]
    fn every_tools_spelling_finds_the_one_instance() {
        for (spelling, index) in [
            ("void tile<32, true>(float const*)", 0),
            ("void tile<(int)32, (bool)1>(const float *)", 0),
            ("void tile<int=32, bool=0>(float const *)", 1),
            ("tile<(int)-3, 1>", 2),
            ("tile<32, false><<<(1,1,1),(32,1,1)>>> (in=0x7f00)", 1),
            ("tile<32, false> (in=0x7f00)", 1),
            ("void tile<32, 0>(const float *) (8, 1, 1)x(32, 1, 1), Context 1, Stream 7", 1),
            ("void fill<float>(T1 *, T1)", 3),
            ("void fill<float>(T1 *, T1, int)", 4),
            ("fill<const float>", 5),
            ("fill<long unsigned int>", 6),
            ("copy(const float *, float *)", 7),
            ("copy(float*, float*) [clone .kd]", 8),
            ("b::copy(float *, float *)", 9),
            ("a::copy", 9),
            ("<unnamed>::hide(void)", 10),
            ("(anonymous namespace)::hide ()", 10),
            ("void each<main::[lambda(int) (instance 2)]>(T1)", 12),
            ("void mode<Kind=2>(void)", 13),
            ("void tile<(int)-3, (bo…", 2),
            ("tile<-3, …>(…)", 2),
            ("plain(float *)", 14),
            ("void call<&(fn(int))>(int*)", 15),
            ("void call<&fn>(int *)", 15),
        ] {
            assert_eq!(found(spelling), [index], "{spelling}");
        }
        for (index, mangled) in FUNCTIONS.iter().enumerate() {
            assert_eq!((found(mangled), found(&display_name(mangled))), (vec![index], vec![index]));
        }
    }

    #[test]
    fn a_bare_name_finds_every_instance_and_another_instance_finds_none() {
        assert_eq!((found("tile"), found("copy")), (vec![0, 1, 2], vec![7, 8, 9]));
        for other in ["tile<64, true>", "copy(int*)", "c::copy", "copy<int>", "_Z4fillIdEvPT_S0_"] {
            assert_eq!(found(other), [0; 0], "{other}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn any_text_is_a_name_of_itself(
            text in r"(tile|const |T1|::|[-<>(){}\[\],=*' …é1]|lambda|\.\.\.){0,24}"
        ) {
            let name = Name::parse(&text);
            assert!(name.fit(&name).is_some());
        }
    }
}
