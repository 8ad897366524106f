//! Every action once, with its keys and description. Help and `docs/keys.md` come from here.

use crate::tui::columns::{self, Column};
use crate::tui::lists::{self, List};

pub(crate) struct Declaration {
    pub action: Action,
    pub group: &'static str,
    /// What the config file calls it.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub description: &'static str,
    /// `None` for an action that `update/browse.rs` carries out itself.
    pub purpose: Option<Purpose>,
}

/// The kinds of action that need nothing but their entry here.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Column(&'static Column),
    List(List),
}

impl Action {
    fn declaration(self) -> &'static Declaration {
        &ACTIONS[self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        self.declaration().name
    }

    pub(crate) fn purpose(self) -> Option<Purpose> {
        self.declaration().purpose
    }
}

macro_rules! actions {
    (@purpose) => { None };
    (@purpose $kind:ident $what:expr) => { Some(Purpose::$kind($what)) };
    ($($group:literal {
        $($action:ident $name:literal $keys:tt $description:literal $(=> $kind:ident($what:expr))?)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Action { $($($action,)*)* }

        /// In the order of `Action`'s variants.
        pub(crate) static ACTIONS: &[Declaration] = &[$($(Declaration {
            action: Action::$action,
            group: $group,
            name: $name,
            keys: &$keys,
            description: $description,
            purpose: actions!(@purpose $($kind $what)?),
        },)*)*];
    };
}

actions! {
    "Survey" {
        Outline "outline" ["O"] "Outline, at the main loop"
        Lines "lines" ["S"] "Source lines by their cost" => List(lists::lines::list)
        Fold "fold" ["-"] "Fold this loop or region"
        Open "open" ["+"] "Unfold it"
        FoldAll "fold-all" ["Z"] "Fold or unfold all regions"
    }
    "Send" {
        Select "select" ["V"] "Select rows; again: a loop"
        Copy "copy" ["y"] "Copy row, or as Markdown"
        Write "write" ["W"] "Write Markdown to a file"
        CopyAll "copy-all" ["Y"] "Copy the pane"
    }
    "Find" {
        Search "search" ["/"] "Search, by text or regex"
        NextMatch "next-match" ["n"] "Next match"
        PreviousMatch "previous-match" ["N"] "Previous match"
        SearchAll "search-all" ["F"] "Search all functions"
        Pick "pick" ["f"] "Pick a function"
        NextFunction "next-function" ["]"] "Next function"
        PreviousFunction "previous-function" ["["] "Previous function"
        NextArch "next-arch" ["a"] "Next architecture"
        PreviousArch "previous-arch" ["A"] "Previous architecture"
        PairWith "pair-with" ["P"] "Pair with another function"
    }
    "Jump" {
        Follow "follow" ["Enter"] "Follow a branch, else cross"
        Back "back" ["Esc", "Backspace", "Ctrl-o"] "Back"
        Forward "forward" ["Ctrl-r"] "Forward again"
        References "references" ["x"] "What jumps here" => List(lists::references::list)
        GoTo "go-to" [":"] "Go to offset, label or line"
        NextRelated "next-related" ["."] "Next counterpart or change"
        PreviousRelated "previous-related" [","] "Previous one"
    }
    "Review" {
        Explain "explain" ["i"] "Explain this instruction"
        Details "details" ["I"] "The same, in full"
        Findings "findings" ["!"] "Findings: spills, slow paths" => List(lists::findings::list)
        Definitions "definitions" ["d"] "Where a value is defined"
            => List(lists::registers::definitions)
        Uses "uses" ["u"] "Where a value is used" => List(lists::registers::uses)
        Spill "spill" ["m"] "Between spill and reload" => List(lists::spills::list)
        Wait "wait" ["w"] "Between wait and its cause" => List(lists::waits::list)
        Graph "graph" ["v"] "Control flow at the cursor"
        Lanes "lanes" ["B"] "Lanes on banks or sectors" => List(lists::lanes::list)
        Launch "launch" ["="] "Set block, grid, arguments"
        Peak "peak" ["p"] "Peak of live registers"
        Hottest "hottest" ["t"] "Top rows of the overlay" => List(lists::hottest::list)
    }
    "Show" {
        Source "source" ["s"] "Source pane"
        Inner "inner" ["<"] "Source: into inlined code"
        Outer "outer" [">"] "Source: out to its caller"
        Live "live" ["r"] "Live registers" => Column(&columns::live::COLUMN)
        Memory "memory" ["M"] "Cost of memory accesses" => Column(&columns::memory::COLUMN)
        Control "control" ["c"] "Control codes" => Column(&columns::control::COLUMN)
        Encoding "encoding" ["e"] "Encodings" => Column(&columns::encoding::COLUMN)
        Heat "heat" ["o"] "Next overlay column" => Column(&columns::overlay::COLUMN)
        Unfold "unfold" ["z"] "Directives and folded rows"
        Arrange "arrange" ["|"] "Next arrangement of panes"
    }
    "Move" {
        Down "down" ["j", "Down"] "Down"
        Up "up" ["k", "Up"] "Up"
        Right "right" ["l", "Right"] "Next register, then scroll"
        Left "left" ["h", "Left"] "Previous register"
        ScrollRight "scroll-right" ["L", "Shift-Right"] "Scroll right"
        ScrollLeft "scroll-left" ["H", "Shift-Left"] "Scroll left"
        PageDown "page-down" ["PgDn", "Space", "Ctrl-f"] "Page down"
        PageUp "page-up" ["PgUp", "b", "Ctrl-b"] "Page up"
        HalfDown "half-down" ["Ctrl-d"] "Half a page down"
        HalfUp "half-up" ["Ctrl-u"] "Half a page up"
        Top "top" ["g", "Home"] "First row"
        Bottom "bottom" ["G", "End"] "Last row"
        NextPane "next-pane" ["Tab"] "Next pane"
        PreviousPane "previous-pane" ["Shift-Tab"] "Previous pane"
    }
    "Other" {
        Help "help" ["?", "F1"] "Help"
        Problems "problems" ["E"] "What could not be read"
        Reload "reload" ["R"] "Read the inputs again"
        Redraw "redraw" ["Ctrl-l"] "Redraw"
        Suspend "suspend" ["Ctrl-z"] "Suspend"
        Quit "quit" ["q", "Ctrl-c"] "Quit"
    }
}
