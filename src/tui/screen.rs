//! Draws the whole screen: the tabs, a view, any dialogs, the status line and the keys.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span},
    widgets::Clear,
};
use unicode_width::UnicodeWidthStr;

use super::{
    App, EncoderNews,
    app::{Filter, Showing, Target},
    dialogs::Dialog,
    keymap::Command,
    page::{Page, cut, fit},
    views::View,
    widgets::Canvas,
};
use crate::{
    desk::Lateness,
    document::percent,
    printable::count,
    suggest::{Readiness, Stage},
};

/// Below this there is no room to see a reply, so none is drawn, and none can be sent.
const SMALLEST: (u16, u16) = (50, 16);
/// The rows in which a language model's latest words show.
const DRAFTING_ROWS: u16 = 4;

impl App {
    /// Draws the screen, and notes what is where for the next key or click.
    pub fn draw(&mut self, frame: &mut Frame) {
        let area = frame.area();
        self.geometry.screen_rows = area.height;
        let mut canvas = Canvas { frame, theme: self.theme, targets: Vec::new() };
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            let (width, height) = SMALLEST;
            let advice = format!("Make the window at least {width} by {height}.");
            canvas.text(area, &advice, Style::new());
            self.guard.reply_changed();
            self.geometry.targets.clear();
            return;
        }
        let status = self.status(area.width);
        let mut alarm = self.mailbox_alarm(area.width);
        if let Some(news) = self.novelty_line().filter(|_| self.view == View::Queue) {
            alarm.push(Line::styled(
                format!(" ◆ {}", cut(&news, usize::from(area.width) - 4)),
                self.theme.warning.bold(),
            ));
        }
        let [header, alarm_area, body, status_area, footer] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(alarm.len() as u16),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(1),
        ])
        .areas(area);
        self.draw_header(&mut canvas, header);
        canvas.rows(alarm_area, alarm);

        // The editor lays out the whole body by itself.
        if !self.has_editor() {
            self.view.draw(&mut canvas, body, self);
        }
        let mut dialogs = std::mem::take(&mut self.dialogs);
        for dialog in &mut dialogs {
            canvas.targets.clear();
            dialog.draw(&mut canvas, body, self);
        }
        self.dialogs = dialogs;
        self.draw_drafting(&mut canvas, body);

        // A long failure grows upwards, over the view.
        let extra = status.len().saturating_sub(1) as u16;
        let status_area = Rect { y: status_area.y - extra, height: 1 + extra, ..status_area };
        canvas.frame.render_widget(Clear, status_area);
        canvas.rows(status_area, status);
        self.draw_footer(&mut canvas, footer);
        self.geometry.targets = canvas.targets;
    }

    fn draw_header(&self, canvas: &mut Canvas, area: Rect) {
        let mut strip = Strip(area);
        if !canvas.is_compact() {
            strip.add(canvas, Line::styled(" replydesk  ", self.theme.accent.bold()), None);
        }
        let filter_tab = |&(filter, count): &(Filter, usize)| {
            let name = cut(self.queue.label(filter), 24);
            let label = match count == 0 || filter.is_of_finished() {
                true => format!(" {name} "),
                false => format!(" {name} {count} "),
            };
            (
                label,
                if count == 0 { self.theme.faint } else { Style::new() },
                Target::Filter(filter),
            )
        };
        let view_tab =
            |view: View| (format!(" {} ", view.title()), Style::new(), Target::View(view));
        let (mut tabs, chosen): (Vec<_>, _) = match self.view {
            View::Queue => (
                self.queue.filters().iter().map(filter_tab).collect(),
                Target::Filter(self.queue.filter()),
            ),
            view => (View::ALL.map(view_tab).to_vec(), Target::View(View::ALL[view.index()])),
        };
        let standing = self.standing();
        strip.0.width = strip.0.width.saturating_sub(standing.width() as u16);
        canvas.rows(area, vec![standing.right_aligned()]);
        // Filters with nothing to work on give way first, from the right.
        let is_idle = |(_, style, target): &(String, Style, Target)| {
            *target != chosen
                && (*style != Style::new()
                    || matches!(target, Target::Filter(it) if it.is_of_finished()))
        };
        while tabs.iter().map(|tab| tab.0.width()).sum::<usize>() > strip.0.width.into()
            && let Some(idle) = tabs.iter().rposition(is_idle)
        {
            tabs.remove(idle);
        }
        let chosen = tabs.iter().position(|tab| tab.2 == chosen).unwrap_or(0);
        // The chosen tab stays in view when they do not all fit.
        let width =
            |first: usize| tabs[first..=chosen].iter().map(|tab| tab.0.width()).sum::<usize>();
        let first =
            (0..chosen).find(|&first| width(first) <= strip.0.width.into()).unwrap_or(chosen);
        for (at, (label, style, target)) in tabs.into_iter().enumerate().skip(first) {
            let style = if at == chosen { self.theme.accent.bold().reversed() } else { style };
            strip.add(canvas, Line::styled(label, style), Some(target));
        }
        let desk = self.settings.desk.name.iter().chain([&self.operator]);
        let who = format!("{} ", cut(&desk.cloned().collect::<Vec<_>>().join(" · "), 60));
        let who = Line::styled(who, self.theme.faint).right_aligned();
        if who.width() < strip.0.width.into() {
            canvas.rows(strip.0, vec![who]);
        }
    }

    /// How much of the queue is late, and the place in it.
    fn standing(&self) -> Line<'static> {
        let Lateness { overdue, due_soon } = self.queue.lateness();
        let part = |number: usize, words: &str, style| {
            (number > 0).then(|| Span::styled(format!(" {number} {words} "), style))
        };
        let place = (self.queue.len() > 0)
            .then(|| format!(" {} of {} ", self.queue.position() + 1, self.queue.len()));
        let parts = [
            part(overdue, "overdue", self.theme.bad),
            part(due_soon, "due soon", self.theme.warning),
            place.map(|place| Span::styled(place, self.theme.faint)),
        ];
        parts.into_iter().flatten().filter(|_| self.view == View::Queue).collect()
    }

    /// Shows the latest words over the foot of the view, while a draft is being written.
    fn draw_drafting(&self, canvas: &mut Canvas, body: Rect) {
        let Some((id, text)) = self.draft_under_way() else { return };
        if !self.is_current(id) || !matches!(self.dialogs[..], [] | [Dialog::Editor(_)]) {
            return;
        }
        let height = (DRAFTING_ROWS + 2).min(body.height / 2);
        let area = Rect { y: body.bottom() - height, height, ..body };
        canvas.frame.render_widget(Clear, area);
        let key = self.keymap.key(Command::Instruct, self.context());
        let cancel = key.map(|key| format!("{key} cancels")).unwrap_or_default();
        let inside = canvas.pane(area, "The model is writing", &cancel);
        let mut page = Page::whole(inside.width);
        match text.is_empty() {
            true => page.text("Waiting for its first words…", self.theme.faint),
            false => page.text(text, Style::new().italic()),
        };
        let hidden = page.rows.len().saturating_sub(inside.height.into());
        canvas.rows(inside, page.rows.split_off(hidden));
    }

    /// What is wrong with the mailbox. No key dismisses it.
    fn mailbox_alarm(&self, width: u16) -> Vec<Line<'static>> {
        let decide = format!("{} decides", self.keymap.name(Command::Outbox));
        let alarms = self.health.alarms(&self.settings, self.now, &decide);
        let mut page = Page::new(width, 2);
        if let Some(first) = alarms.first() {
            let more =
                if alarms.len() > 1 { format!("1 of {}: ", alarms.len()) } else { String::new() };
            let sign = Span::styled(format!(" ✗ {more}"), self.theme.bad.bold());
            page.hanging(sign, |page| page.text(first, self.theme.bad.bold()));
        }
        page.rows
    }

    /// A notice or the verdict at the left, and what is going on at the right.
    fn status(&self, width: u16) -> Vec<Line<'static>> {
        let activity = self.activity();
        let room = usize::from(width).saturating_sub(activity.width() + 2);
        let (text, style) = match &self.notice {
            Some(notice) if notice.is_failure => {
                let mut page = Page::new(width, 3);
                let sign = Span::styled(" ✗ ", self.theme.bad.bold());
                page.hanging(sign, |page| page.text(&notice.text, self.theme.bad.bold()));
                return page.rows;
            }
            Some(notice) => (notice.text.clone(), self.theme.accent),
            None => self.verdict(room),
        };
        let text = Span::styled(format!(" {} ", fit(&text, room)), style);
        vec![Line::from(vec![text, activity])]
    }

    /// Whether anything is ready, and what the figures of the candidate on screen mean.
    fn verdict(&self, room: usize) -> (String, Style) {
        let current = self.current.as_ref().filter(|_| self.view == View::Queue);
        let Some(current) = current.filter(|_| self.dialogs.is_empty()) else {
            return Default::default();
        };
        if let marks @ 1.. = self.queue.marks() {
            return (
                format!("{} selected. The keys below act on all of them.", count(marks, "request")),
                self.theme.accent,
            );
        }
        if current.newer.is_some() {
            let refresh = self.keymap.name(Command::Refresh);
            return (
                format!("There are newer candidates: {refresh} shows them."),
                self.theme.accent,
            );
        }
        let Some(suggestion) = &current.suggestion else { return Default::default() };
        let candidate = match current.showing() {
            Some(Showing::Candidate(method)) => Some(suggestion.candidate(method)),
            Some(_) => return Default::default(),
            None => None,
        };
        let meaning = candidate.and_then(|candidate| candidate.estimate).map(|estimate| {
            let [precision, recall] =
                [estimate.precision, estimate.recall].map(|share| 100.0 * share);
            let usable = candidate
                .and_then(|it| it.usefulness)
                .map(|it| format!("Usable {}. ", percent(it.usable)));
            format!(
                "{}Against a reply written afresh: precision {precision:.0}%, recall {recall:.0}%.",
                usable.unwrap_or_default()
            )
        });
        let verdict = suggestion.readiness.explanation();
        if suggestion.is_no_match() {
            return (meaning.unwrap_or_else(|| verdict.to_owned()), Style::new());
        }
        let style = if suggestion.is_ready() { self.theme.good } else { Style::new() };
        match meaning {
            Some(meaning) if candidate != suggestion.recommended() => (meaning, Style::new()),
            Some(meaning) if verdict.len() + meaning.len() < room => {
                (format!("{verdict} {meaning}"), style)
            }
            _ if candidate != suggestion.recommended() => Default::default(),
            // The candidates' rule has the verdict, so its figures say more.
            Some(meaning)
                if matches!(suggestion.readiness, Readiness::Imprecise)
                    && meaning.len() <= room =>
            {
                (meaning, style)
            }
            _ => (verdict.to_owned(), style),
        }
    }

    fn activity(&self) -> Span<'static> {
        if self.queue.unconfirmed() > 0 {
            return Span::styled(
                format!("storing {}… ", count(self.queue.unconfirmed(), "change")),
                self.theme.warning,
            );
        }
        if let Some((ids, left)) = self.pending_replies() {
            let what = match ids {
                [id] => id.to_string(),
                _ => count(ids.len(), "reply"),
            };
            let seconds = (left.as_millis() + 999) / 1000;
            let text = match self.undoes_replies_next() {
                true => {
                    format!("✓ {what} · {} undoes, {seconds}s ", self.keymap.name(Command::Undo))
                }
                false => format!("✓ {what} · final in {seconds}s "),
            };
            return Span::styled(text, self.theme.good);
        }
        let training = self
            .training
            .map(|stage| format!("training {}/{} ", stage as usize + 1, Stage::ALL.len()));
        let mailbox = Some(self.health.summary(self.now)).filter(|summary| !summary.is_empty());
        let encoder = match self.encoder {
            EncoderNews::Idle => None,
            EncoderNews::Downloading(percent) => Some(format!("downloading {percent}% ")),
            EncoderNews::Encoding(percent) => Some(format!("encoding {percent}% ")),
            EncoderNews::Offered(_) if mailbox.is_some() => None,
            EncoderNews::Offered(_) => {
                Some(format!("{} gets the encoder ", self.keymap.name(Command::FetchEncoder)))
            }
        };
        let drafting = self.draft_under_way().map(|(id, _)| format!("drafting {id} "));
        let text = drafting.or(training).or(encoder).or(mailbox.map(|summary| summary + " "));
        Span::styled(text.unwrap_or_default(), self.theme.faint)
    }

    /// As many of the keys as fit. The last, which leads to the rest or out, always does.
    fn draw_footer(&self, canvas: &mut Canvas, area: Rect) {
        let hints = match self.dialogs.last() {
            Some(dialog) => dialog.hints(),
            None => self.view.hints(self),
        };
        let button = |&(command, label): &(Command, &str)| {
            let key = self.keymap.key(command, self.context())?;
            let key = match command {
                Command::DocRet => format!(" {key}-{} ", self.keymap.name(Command::SentHybrid)),
                Command::FirstCase => format!(" {key}-{} ", self.keymap.name(Command::SecondCase)),
                _ => format!(" {key} "),
            };
            let key = Span::styled(key, self.theme.accent.bold());
            Some((Line::from(vec![key, format!("{label} ").into()]), Target::Button(command)))
        };
        let mut buttons: Vec<_> = hints.iter().filter_map(button).collect();
        while buttons.len() > 1
            && buttons.iter().map(|(line, _)| line.width()).sum::<usize>() > area.width.into()
        {
            buttons.remove(buttons.len() - 2);
        }
        let mut strip = Strip(area);
        for (line, target) in buttons {
            strip.add(canvas, line, Some(target));
        }
    }
}

/// What is left of a row that is filled from the left.
struct Strip(Rect);

impl Strip {
    fn add(&mut self, canvas: &mut Canvas, line: Line, target: Option<Target>) {
        let width = (line.width() as u16).min(self.0.width);
        let area = Rect { width, ..self.0 };
        canvas.rows(area, vec![line]);
        canvas.targets.extend(target.map(|target| (area, target)));
        self.0 = Rect { x: area.right(), width: self.0.width - width, ..self.0 };
    }
}
