//! Long texts to read: the conversation, earlier requests, the original mail and the keys.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::Flow;
use crate::{
    desk::{Action, Author, ThreadMessage},
    tui::{
        App,
        app::{Current, Input},
        cursor::moved,
        keymap::{Command, ENTRIES},
        letters,
        page::{Page, fit},
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] =
    &[(Command::Down, "scroll"), (Command::PageDown, "page"), (Command::Leave, "close")];

const WIDTH: u16 = 110;
const HELP_WIDTH: u16 = 70;

#[derive(Debug)]
enum Subject {
    Conversation,
    Earlier,
    /// The mail's text, once the store has sent it.
    Original(Option<String>),
    Help,
}

#[derive(Debug)]
pub struct Reader {
    subject: Subject,
    scroll: usize,
    page_rows: usize,
    /// The rows, with the width that they were wrapped for.
    laid_out: Option<(u16, Vec<Line<'static>>)>,
}

impl Reader {
    fn new(subject: Subject) -> Self {
        Self { subject, scroll: 0, page_rows: 1, laid_out: None }
    }

    pub fn conversation() -> Self {
        Self::new(Subject::Conversation)
    }

    pub fn earlier() -> Self {
        Self::new(Subject::Earlier)
    }

    pub fn original() -> Self {
        Self::new(Subject::Original(None))
    }

    pub fn help() -> Self {
        Self::new(Subject::Help)
    }

    pub fn set_original(&mut self, text: Option<String>) {
        if let Subject::Original(original) = &mut self.subject {
            *original = Some(text.unwrap_or_else(|| "This request did not come as mail.".into()));
            self.lay_out_again();
        }
    }

    pub fn lay_out_again(&mut self) {
        self.laid_out = None;
    }

    pub fn take(&mut self, input: &Input) -> Flow {
        let command = match *input {
            Input::Command(Command::Choose) => return Flow::Close,
            Input::Command(Command::Toggle) => Command::PageDown,
            Input::Command(command) => command,
            _ => return Flow::Stay,
        };
        self.scroll =
            moved(command, self.scroll, usize::MAX, self.page_rows).unwrap_or(self.scroll);
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let width = if matches!(self.subject, Subject::Help) { HELP_WIDTH } else { WIDTH };
        let width = width.min(area.width - 4);
        self.laid_out.take_if(|(old, _)| *old != width);
        let (_, rows) = self.laid_out.get_or_insert_with(|| {
            let mut page = Page::whole(width);
            match (&self.subject, &app.current) {
                (Subject::Help, _) => help(&mut page, app),
                (Subject::Conversation, Some(current)) => conversation(&mut page, current, app),
                (Subject::Earlier, Some(current)) => earlier(&mut page, current, app),
                (Subject::Original(Some(text)), _) => page.text(text, Style::new()),
                _ => {}
            }
            (width, page.rows)
        });
        let title = match self.subject {
            Subject::Conversation => "Conversation",
            Subject::Earlier => "This customer's other requests",
            Subject::Original(_) => "The mail as it arrived",
            Subject::Help => "Keys",
        };
        let inside = canvas.popup(area, title, width, rows.len().clamp(3, 999) as u16);
        self.page_rows = usize::from(inside.height).saturating_sub(1);
        canvas.scrolled(inside, rows, &mut self.scroll);
        canvas.wheel(area, Command::Down, Command::Up);
    }
}

fn help(page: &mut Page, app: &App) {
    let mut sections: Vec<_> = ENTRIES.chunk_by(|one, next| one.section == next.section).collect();
    // Those that are wholly for the view on screen come first.
    sections
        .sort_by_key(|section| !section.iter().all(|entry| entry.applies_in(app.view.context())));
    for section in sections {
        page.text(section[0].section, Style::new().bold());
        for entry in section {
            let keys: Vec<_> =
                app.keymap.keys(entry.command).iter().map(|k| k.to_string()).collect();
            let keys = Span::styled(format!(" {} ", fit(&keys.join(" "), 10)), app.theme.accent);
            page.hanging(keys, |page| page.text(entry.help, Style::new()));
        }
        page.blank();
    }
}

fn letter(page: &mut Page, letter: &ThreadMessage, app: &App) {
    let byline = letter.content.byline(&app.zone);
    match letter.author {
        Author::Customer => {
            page.text(&format!("From the customer: {byline}"), app.theme.accent.bold());
            letters::message(page, &letter.content);
        }
        Author::Staff => {
            page.text(&format!("From the desk: {byline}"), app.theme.good.bold());
            page.text(&letter.content.text, Style::new());
        }
    }
    page.blank();
}

fn conversation(page: &mut Page, current: &Current, app: &App) {
    let Current { request, details, .. } = current;
    for file in [&**request].into_iter().chain(&details.merged).flat_map(|one| &one.attachments) {
        let size = indicatif::DecimalBytes(file.size);
        page.text(&format!("Attached: {} ({size})", file.name), app.theme.warning);
    }
    let duplicates = details.merged.iter().map(|duplicate| ThreadMessage {
        author: Author::Customer,
        content: duplicate.inquiry.clone(),
    });
    for one in details.conversation.iter().cloned().chain(duplicates) {
        letter(page, &one, app);
    }
    // Replies are in the conversation already.
    for decision in details.decisions.iter().filter(|one| one.action != Action::Answer) {
        letters::decision(page, decision, app);
        page.blank();
    }
    page.text(&format!("It came from {}.", request.source), app.theme.faint);
}

fn earlier(page: &mut Page, current: &Current, app: &App) {
    for one in &current.details.earlier {
        letter(page, one, app);
    }
    let none = match current.request.inquiry.email {
        _ if !current.details.earlier.is_empty() => "",
        Some(_) => "This is the first request from this address.",
        None => "This request came with no address, and a name alone could be anyone's.",
    };
    page.text(none, Style::new());
}
