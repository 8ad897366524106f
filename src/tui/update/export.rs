//! Selecting rows, and sending them to the clipboard or a file as Markdown.

use std::path::PathBuf;

use tui_input::Input;

use super::{Outcome, Refusal, ready};
use crate::catalog::short_name;
use crate::render::{Line, Role};
use crate::tui::jobs::Effect;
use crate::tui::jobs::export::{self, Export};
use crate::tui::keys::Action;
use crate::tui::state::{App, Extent, Mode, PromptKind, Selection, View};

impl App {
    /// Starts a selection, or widens it to the loop or region around it.
    pub(super) fn select(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        let mut side = view.side;
        let extent = match &view.selection {
            None if view.in_source => {
                let line = view.source.location().ok_or("There is no source here")?;
                let all = view.instructions_from(side, &line);
                if all.is_empty() {
                    return Err("No code in this function came from this line".into());
                }
                Extent::Instructions(all)
            }
            None => Extent::From(pane.instruction_near_cursor()?),
            Some(selection) => {
                side = selection.side;
                Extent::Region(wider(view, selection)?)
            }
        };
        self.view_mut()?.selection = Some(Selection { side, extent });
        Ok(())
    }

    /// The prompt offers a name made of the function's and the first offset.
    pub(super) fn ask_for_file(&mut self) -> Outcome {
        let view = self.view()?;
        let how = format!("Select rows first, with {}", self.keymap.key(Action::Select));
        let selection = view.selection.as_ref().ok_or(how)?;
        let pane = view.pane(selection.side).ok_or("There is no code here")?;
        let first = *selection.instructions(pane).first().ok_or("No instruction is selected")?;
        let function = short_name(&view.entry.name, 40);
        let function = function.split(['<', '(']).next().unwrap_or_default();
        let name = format!("{function}-{}", pane.listing().address(first));
        let name = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
        self.ask(PromptKind::Write);
        if let Mode::Prompt(prompt) = &mut self.mode {
            prompt.input = Input::new(format!("{}.md", name.trim_start_matches('-')));
        }
        Ok(())
    }

    /// Sends the selection to a file or, without one, to the clipboard.
    pub(super) fn export(&mut self, file: Option<PathBuf>) -> Outcome {
        let view = self.view()?;
        let selection = view.selection.as_ref().ok_or("No instruction is selected")?;
        if !view.digest.is_final() {
            return Err(Refusal::NotYet);
        }
        let request =
            export::Request::new(view, selection, file).ok_or("No instruction is selected")?;
        self.exporting = Some(self.effects.spawn(|job| job.send(request.carry_out(&job.cancel))));
        Ok(())
    }

    pub(super) fn settle_export(&mut self) {
        let Some(task) = &mut self.exporting else { return };
        let export = task.arrivals().pop();
        if export.is_some() || task.has_ended() {
            self.exporting = None;
        }
        match export {
            None => return,
            // The selection stays, for another try.
            Some(Export::Failed(reason)) => {
                self.notice = Some(Line::of(Role::Error, reason));
                return;
            }
            Some(Export::ToCopy { text, what }) => self.effects.push(Effect::Copy { text, what }),
            Some(Export::Written(message)) => self.say(message),
        }
        if let Some(view) = &mut self.view {
            view.selection = None;
        }
    }
}

/// The smallest region that has all of a selection, and more.
fn wider(view: &View, selection: &Selection) -> Outcome<usize> {
    let pane = view.pane(selection.side).ok_or("There is no code here")?;
    let regions = &ready(&pane.analysis)?.regions;
    let found = match selection.extent {
        Extent::Region(region) => regions.all[region].parent,
        // A line's work is often spread out, and its bulk is at the cursor.
        Extent::Instructions(_) => pane.region_at_cursor(),
        Extent::From(_) => {
            let all = selection.instructions(pane);
            let has_all = |&region: &usize| {
                regions.all[region].is_notable()
                    && all.iter().all(|at| at.function == 0 && regions.holds(region, at.index()))
            };
            all.first().and_then(|first| regions.around(first.index()).find(has_all))
        }
    };
    Ok(found.ok_or("No loop or region is around the selection")?)
}
