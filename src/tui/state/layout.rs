//! Where each part of the screen goes.

use std::ops::RangeInclusive;

use ratatui::layout::{Constraint, Layout, Rect};

use super::Side;

/// Narrower panes would cut off most instructions.
const PANE_WIDTH: u16 = 50;
/// The least height of a stacked pane, with its title.
const PANE_HEIGHT: u16 = 6;
/// What a long menu takes even of a low screen, with its title.
const MENU_HEIGHT: u16 = 12;
/// From this width on, the source fits beside both languages.
pub(crate) const THREE_PANES: u16 = 165;
/// From this width on, there is room for the start of the PTX beside each row of SASS.
const FACING_WIDTH: u16 = 72;
/// What a pane keeps of a narrow screen where it only faces the other.
const FOLLOWER_WIDTH: u16 = 28;
/// The follower gives way where columns would leave the other pane more than this short of its need.
const MOST_CUT_WIDTH: u16 = 20;
/// What a profile's samples take of the source pane.
const SAMPLES_WIDTH: u16 = 15;
/// The source takes what the code leaves, within these bounds.
const SOURCE_WIDTH: RangeInclusive<u16> = 64..=104;
/// The rows that explain an instruction, with their title.
const DETAILS_HEIGHT: u16 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// Beside each other, with each instruction's counterpart on its row.
    Facing,
    #[default]
    Beside,
    Single,
    Stacked,
}

impl Arrangement {
    /// In the order in which the key goes through them.
    pub(crate) const ALL: [Arrangement; 4] =
        [Arrangement::Facing, Arrangement::Beside, Arrangement::Single, Arrangement::Stacked];

    pub(super) fn fitting(screen: Rect, can_face: bool) -> Self {
        match screen {
            Rect { width, .. } if can_face && width >= FACING_WIDTH => Arrangement::Facing,
            Rect { width, .. } if width >= 2 * PANE_WIDTH => Arrangement::Beside,
            Rect { height, .. } if height >= 2 * PANE_HEIGHT + 3 => Arrangement::Stacked,
            _ => Arrangement::Single,
        }
    }

    /// As the config file has it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Arrangement::Facing => "facing",
            Arrangement::Beside => "beside",
            Arrangement::Single => "single",
            Arrangement::Stacked => "stacked",
        }
    }
}

/// Each pane's area has its title on the first row. What is not shown has an empty area.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Areas {
    pub header: Rect,
    /// The figures of a profiled launch.
    pub launch: Rect,
    /// What was measured at the cursor.
    pub profile: Rect,
    /// Between the header and the status line.
    pub body: Rect,
    pub panes: [Rect; 2],
    pub source: Rect,
    /// The inline chain. It has a title if it has more than one row.
    pub chain: Rect,
    /// All about the cursor's instruction.
    pub details: Rect,
    pub plot: Rect,
    /// In a diff, the PTX of the cursor's row.
    pub origins: Rect,
    /// The line that explains the cursor's instruction.
    pub explanation: Rect,
    pub menu: Rect,
    pub status: Rect,
}

/// One of the panes that can have the focus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Focus {
    #[default]
    Source,
    Code(Side),
}

/// What there is to find room for.
#[derive(Default)]
pub(crate) struct Needs {
    pub panes: [bool; 2],
    /// Cells that each pane needs for most of its rows.
    pub widths: [u16; 2],
    /// The pane that is in its own order, where the other faces it.
    pub leader: Side,
    pub source: bool,
    /// The frames of the longest inline chain.
    pub frames: u16,
    pub details: bool,
    /// Rows of the outline that stands under a function when it opens.
    pub outline: usize,
    pub plot: bool,
    pub origins: bool,
    /// Rows for a launch's figures and its hottest finding.
    pub launch: u16,
    pub profile: bool,
    /// Rows of a menu.
    pub menu: Option<usize>,
    pub focus: Focus,
    pub arrangement: Arrangement,
}

/// A titled area, less its title.
pub(crate) fn inside(area: Rect) -> Rect {
    Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area }
}

fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

/// The widths of panes that stand side by side: each gets what its content needs, if all can.
fn widths(shown: &[Focus], width: u16, needs: &Needs) -> Vec<u16> {
    let mut room = width.saturating_sub(shown.len().saturating_sub(1) as u16);
    let mut wanted = Vec::new();
    for pane in shown {
        if let Focus::Code(side) = pane {
            wanted.push(needs.widths[*side as usize]);
        }
    }
    let (all, mut widths) = (wanted.iter().sum::<u16>().max(1), Vec::new());
    if shown.first() == Some(&Focus::Source) {
        let samples = if needs.profile { SAMPLES_WIDTH } else { 0 };
        let least = (*SOURCE_WIDTH.start()).min(room / shown.len() as u16) + samples.min(room / 12);
        widths.push(room.saturating_sub(all).clamp(least, *SOURCE_WIDTH.end()).min(room));
        room -= widths[0];
    }
    if all > room && wanted.len() == 2 && needs.arrangement == Arrangement::Facing {
        let leader = needs.leader as usize;
        let beside_follower = room - FOLLOWER_WIDTH.max(room / 3).min(room / 2);
        let legible = wanted[leader].saturating_sub(MOST_CUT_WIDTH).min(room - room / 8);
        wanted[leader] = wanted[leader].min(beside_follower.max(legible));
        wanted[1 - leader] = room - wanted[leader];
    }
    let all = u32::from(wanted.iter().sum::<u16>().max(1));
    widths.extend(wanted.iter().map(|&it| (u32::from(it) * u32::from(room) / all) as u16));
    widths
}

impl Areas {
    pub(crate) fn new(screen: Rect, needs: &Needs) -> Self {
        let mut rest = inside(screen);
        let status = take_bottom(&mut rest, 1);
        let header = Rect { height: screen.height.min(1), ..screen };
        let mut areas = Areas { header, body: rest, status, ..Areas::default() };
        if needs.launch > 0 && rest.height > PANE_HEIGHT {
            areas.launch = Rect { height: needs.launch, ..rest };
            rest = Rect { y: areas.launch.bottom(), height: rest.height - needs.launch, ..rest };
        }
        match needs.menu {
            Some(rows) => {
                let most = if needs.panes == [false; 2] {
                    rest.height
                } else {
                    (rest.height * 2 / 5).max(MENU_HEIGHT).min(rest.height * 3 / 5)
                };
                areas.menu = take_bottom(&mut rest, (rows + 1).min(most.into()) as u16);
            }
            None if rest.height > PANE_HEIGHT => {
                let most = rest.height * 2 / 5;
                areas.menu = match needs.outline {
                    0 => Rect::default(),
                    rows => take_bottom(&mut rest, (rows + 1).min(most.into()) as u16),
                };
                if needs.details {
                    areas.details = take_bottom(&mut rest, DETAILS_HEIGHT.min(most + 1));
                } else {
                    areas.explanation = take_bottom(&mut rest, 1);
                }
                areas.profile = take_bottom(&mut rest, needs.profile.into());
                areas.plot = take_bottom(&mut rest, needs.plot.into());
                areas.origins = take_bottom(&mut rest, needs.origins.into());
            }
            None => {}
        }
        areas.share(rest, needs);
        areas.make_room_for_chain(needs.frames);
        areas
    }

    /// Shares an area out among the source and the code panes.
    fn share(&mut self, mut area: Rect, needs: &Needs) {
        let mut shown = Vec::new();
        if needs.source {
            shown.push(Focus::Source);
        }
        for side in Side::BOTH {
            if needs.panes[side as usize] {
                shown.push(Focus::Code(side));
            }
        }
        match needs.arrangement {
            Arrangement::Single => shown.retain(|&pane| pane == needs.focus),
            Arrangement::Stacked => {}
            _ if shown.len() == 3 && area.width < THREE_PANES => {
                // Under a list, a low screen has room for the code alone.
                let has_room = area.height >= 2 * PANE_HEIGHT || needs.focus == Focus::Source;
                let rows = if has_room || needs.menu.is_none() { area.height * 2 / 5 } else { 0 };
                self.source = take_bottom(&mut area, rows);
                shown.remove(0);
            }
            _ => {}
        }
        let layout = if needs.arrangement == Arrangement::Stacked {
            Layout::vertical(shown.iter().map(|_| Constraint::Fill(1)))
        } else {
            let widths = widths(&shown, area.width, needs);
            Layout::horizontal(widths.into_iter().map(|it| Constraint::Fill(it.max(1)))).spacing(1)
        };
        for (pane, part) in shown.into_iter().zip(layout.split(area).iter()) {
            match pane {
                Focus::Source => self.source = *part,
                Focus::Code(side) => self.panes[side as usize] = *part,
            }
        }
    }

    /// The chain goes under a tall source pane and beside a wide one. Its size does not change with
    /// the cursor, so that the source stays put.
    fn make_room_for_chain(&mut self, frames: u16) {
        const WIDTH: u16 = 46;
        let source = &mut self.source;
        if frames < 2 || source.height < 4 {
            return;
        }
        if frames > 3 && source.height < 20 && source.width >= WIDTH + 64 {
            source.width -= WIDTH + 1;
            self.chain = Rect { x: source.right() + 1, width: WIDTH, ..*source };
        } else {
            let rows = if source.height < 20 { 1 } else { (frames + 1).min(source.height / 3) };
            self.chain = take_bottom(source, rows);
        }
    }

    /// The picker's rows, under its column titles, and the lines for the selected function.
    pub(crate) fn picker(&self) -> (Rect, Rect) {
        let mut list = inside(self.body);
        let rows = if list.height > 30 {
            7
        } else if list.height > 12 {
            4
        } else {
            0
        };
        let details = take_bottom(&mut list, rows);
        (inside(list), details)
    }
}
