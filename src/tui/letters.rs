//! How requests, replies and notes are laid out, wherever they appear.

use std::ops::Range;

use ratatui::style::Style;

use super::{App, page::Page, theme::Theme};
use crate::{
    desk::{Action, Decision, Draft, Request, when},
    mail::compose,
    printable::excerpt,
    records::Inquiry,
    suggest::Hold,
};

/// A message's subject and text.
pub fn message(page: &mut Page, content: &Inquiry) {
    page.text(&content.subject, Style::new().bold());
    page.text(&content.text, Style::new());
}

/// A note or a move, set apart from what customers see.
pub fn decision(page: &mut Page, decision: &Decision, app: &App) {
    let is_internal = decision.action != Action::Answer && !decision.text.is_empty();
    let heading = decision.heading(&app.zone);
    if is_internal {
        page.text(&format!("{heading} (internal)"), app.theme.warning);
    } else {
        page.text(&heading, app.theme.faint);
    }
    page.text(&decision.text, Style::new());
}

/// The recipients of a reply.
pub fn recipients(request: &Request, draft: &Draft) -> String {
    let to = draft.options.to.trim();
    let Ok(all) = compose::recipients(to) else { return to.to_owned() };
    let shown = request.named(all).into_iter().map(|one| match one.name {
        Some(name) => format!("{name} <{}>", one.email),
        None => one.email.to_string(),
    });
    if to.is_empty() { "(no address)".to_owned() } else { shown.collect::<Vec<_>>().join(", ") }
}

/// A reply's To, Cc and Subject lines, and the options that are not the usual ones.
pub fn headers(page: &mut Page, request: &Request, draft: &Draft, app: &App) {
    page.text(&format!("To: {}", recipients(request, draft)), app.theme.faint);
    copies(page, draft, app);
    page.text(&format!("Subject: {}", request.reply_subject()), app.theme.faint);
    options(page, draft, app);
}

pub fn copies(page: &mut Page, draft: &Draft, app: &App) {
    if !draft.options.cc.trim().is_empty() {
        page.text(&format!("Cc: {}", draft.options.cc), app.theme.accent);
    }
}

pub fn options(page: &mut Page, draft: &Draft, app: &App) {
    let options = &draft.options;
    let at = |label: &str, time| format!("{label} {}", when::minute(time, &app.zone));
    let set = [
        (!options.learn).then(|| "Do not learn".to_owned()),
        options.use_until.map(|time| at("Use until", time)),
        options.follow_up.map(|time| at("Follow up", time)),
    ];
    for file in &options.attachments {
        page.text(&format!("Attached: {}", file.display()), app.theme.accent);
    }
    page.text(&set.into_iter().flatten().collect::<Vec<_>>().join(" · "), app.theme.accent);
}

/// The names of some holds.
pub fn hold_names(holds: &[Hold]) -> String {
    holds.iter().map(|hold| hold.label()).collect::<Vec<_>>().join(", ")
}

/// A reply's holds on one line, or each with its advice.
pub fn holds(page: &mut Page, draft: &Draft, theme: &Theme, with_advice: bool) {
    let holds = draft.holds();
    if with_advice {
        for hold in holds {
            page.text(&format!("Hold, {}: {}", hold.label(), hold.advice()), theme.warning);
        }
    } else if !holds.is_empty() {
        page.text(&format!("Hold: {}", hold_names(&holds)), theme.warning);
    }
    // They may stand within a sentence that is marked as a whole.
    let invented = draft.inventions();
    if !invented.is_empty() {
        page.text(&format!("Invented: {}", excerpt(&invented.join(" · "), 300)), theme.warning);
    }
}

/// Where a draft's slots and held words stand, with their styles.
pub fn marks(draft: &Draft, theme: &Theme) -> Vec<(Range<usize>, Style)> {
    let style = |hold| if hold == Hold::UnfilledSlot { theme.slot() } else { theme.held() };
    draft.marks().into_iter().map(|(hold, range)| (range, style(hold))).collect()
}

/// A reply's body exactly as it goes out, signature included.
pub fn body(page: &mut Page, draft: &Draft, app: &App, style: Style) {
    page.marked(&draft.body(&app.settings), style, &marks(draft, &app.theme));
}

/// A whole reply: its holds, its headers and its body.
pub fn outgoing(page: &mut Page, request: &Request, draft: &Draft, app: &App, style: Style) {
    holds(page, draft, &app.theme, true);
    headers(page, request, draft, app);
    page.blank();
    body(page, draft, app, style);
}
