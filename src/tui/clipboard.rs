//! Copying, which has to work over SSH and under tmux.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crossterm::clipboard::CopyToClipboard;
use crossterm::execute;

use crate::render::{Line, Role};

/// Copies text, and says how far `what` it holds is known to have got.
pub(super) fn copy(text: &str, what: &str) -> io::Result<Line> {
    let is_in_tmux = std::env::var_os("TMUX").is_some();
    if is_in_tmux && hand_to_tmux(text).unwrap_or(false) {
        return Ok(Line::of(Role::Plain, format!("Sent {what} to tmux's buffer and clipboard")));
    }
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
    let sent = format!("Sent {what} to the terminal's clipboard");
    // tmux on the near side of SSH shows only in `TERM`.
    let term = std::env::var("TERM").unwrap_or_default();
    if is_in_tmux || term.starts_with("tmux") || term.starts_with("screen") {
        return Ok(Line::of(
            Role::Warning,
            format!("{sent}; tmux needs `set-clipboard on` for it"),
        ));
    }
    Ok(Line::of(Role::Plain, sent))
}

/// By default tmux drops a program's OSC 52, but sends its own for a buffer that is loaded with `-w`.
fn hand_to_tmux(text: &str) -> io::Result<bool> {
    let mut command = Command::new("tmux");
    command.args(["load-buffer", "-w", "-"]);
    let mut tmux =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let written = tmux.stdin.take().map(|mut pipe| pipe.write_all(text.as_bytes()));
    Ok(tmux.wait()?.success() && matches!(written, Some(Ok(()))))
}
