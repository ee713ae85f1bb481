//! `accept`.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    bulk,
    input::{end_of, read_text, start_of, text_in},
    output::Output,
    request_id, tell, train,
};
use crate::{
    desk::{
        Answer, Applied, Basis, Case, Desk, Draft, Options, RequestId, Reversal, SharedText, Status,
    },
    records::{Method, Origin},
    suggest::Suggestion,
};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk accept 42
  replydesk accept 42 --method doc-ret --yes
  replydesk accept 42 --text-file reply.txt --attach label.pdf --follow-up friday
  replydesk accept 42 43 44 --text-file outage.txt")]
pub(super) struct Accept {
    /// The request's number; several get one text, in which [[customer name]] is each one's name
    #[arg(required = true, value_name = "ID", value_parser = request_id)]
    ids: Vec<RequestId>,
    /// Use this method's candidate: doc-ret, doc-pred, sent-pred or sent-hybrid
    #[arg(long, value_name = "NAME")]
    method: Option<Method>,
    /// With no good match, use the reply of one of the past cases that `show` lists
    #[arg(long, value_name = "N", conflicts_with_all = ["method", "text_file"])]
    case: Option<usize>,
    /// Use the approved answer with this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["method", "case"])]
    answer: Option<String>,
    /// Answer with the text in this file, or - for standard input
    #[arg(long, value_name = "FILE")]
    text_file: Option<PathBuf>,
    /// Send a candidate even though it has a hold, or to a no-reply address
    #[arg(long, short)]
    yes: bool,
    /// The recipients [default: the customer]
    #[arg(long, value_name = "ADDRESSES")]
    to: Option<String>,
    /// Who gets a copy [default: everyone whom the customer copied]
    #[arg(long, value_name = "ADDRESSES")]
    cc: Option<String>,
    /// Attach a file; repeatable
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Never offer this reply for another request
    #[arg(long, conflicts_with = "use_until")]
    no_learn: bool,
    /// Offer this reply only until then, such as 2d, friday or a date
    #[arg(long, value_name = "WHEN", value_parser = end_of)]
    use_until: Option<Timestamp>,
    /// Bring the request back to the queue then, to keep a promise
    #[arg(long, value_name = "WHEN", value_parser = start_of)]
    follow_up: Option<Timestamp>,
}

impl Accept {
    /// Nothing is stored unless every reply can go. They keep their undo time, for `undo`.
    async fn answer_several(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let file = self
            .text_file
            .as_deref()
            .context("several requests get one text; add --text-file FILE")?;
        ensure!(
            self.to.is_none()
                && self.cc.is_none()
                && self.method.is_none()
                && self.answer.is_none(),
            "--to, --cc, --method and --answer are for one request; answer that one by itself"
        );
        let text = read_text(file)?;
        let (engine, mut members) = (train::engine(desk).await?, Vec::new());
        for request in desk.requests(&self.ids).await? {
            request.check_unfinished()?;
            let shown = Arc::new(desk.suggest(&engine, &request)?);
            members.push((Arc::new(request), shown));
        }
        let drafts = SharedText::new(text).drafts(&members, desk.settings());
        let mut answers: Vec<Answer> = Vec::new();
        for ((request, shown), mut draft) in members.into_iter().zip(drafts) {
            let options = &mut draft.options;
            options.learn &= !self.no_learn;
            (options.use_until, options.follow_up) = (self.use_until, self.follow_up);
            options.attachments.clone_from(&self.attach);
            let refusal = || format!("nothing was sent, because of {}", request.id);
            draft
                .check()
                .map_err(Into::into)
                .and_then(|()| check_holds(&draft, self.yes))
                .with_context(refusal)?;
            if let Some(address) = draft.options.no_reply_address().filter(|_| !self.yes) {
                bail!(
                    "{}: nobody may read mail to {address}; leave it out, or add --yes",
                    refusal()
                );
            }
            answers.push(Answer { request, draft, shown: Some(shown) });
        }
        let all = answers.len();
        let answers = Answer::once_each(answers);
        if answers.len() < all {
            tell(format_args!(
                "Left open, as their senders get this reply once: {}.",
                all - answers.len()
            ));
        }
        let (undo_time, mut applied) = (desk.settings().sending.undo_time(), Applied::default());
        for answer in &answers {
            match desk.answer(answer, undo_time).await {
                Ok(_) => applied.done.push(answer.request.id),
                Err(error) => applied.refused.push(error),
            }
        }
        if !applied.done.is_empty() {
            desk.bulk().remember(&Reversal::of_replies(&applied.done)).await?;
            tell(format_args!(
                "For {} seconds, `replydesk undo` takes these replies back. After that, the next \
                 command saves them, or `replydesk sync` or the screen sends them.",
                undo_time.as_secs()
            ));
        }
        bulk::report(desk, applied, "answered", output).await
    }

    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let [id] = self.ids[..] else { return self.answer_several(desk, output).await };
        let request = desk.request(id).await?;
        if self.text_file.is_none() {
            request.check_unfinished()?;
        }
        let own_text = text_in(self.text_file.as_deref())?;
        let engine = train::engine(desk).await?;
        let shown = desk.suggest(&engine, &request)?;

        let usual = Options::for_request(&request, desk.settings());
        let options = Options {
            to: self.to.unwrap_or(usual.to),
            cc: self.cc.unwrap_or(usual.cc),
            learn: usual.learn && !self.no_learn,
            use_until: self.use_until,
            follow_up: self.follow_up,
            attachments: self.attach,
            usual_cc: usual.usual_cc,
        };
        options.recipients()?;
        if let Some(address) = options.no_reply_address().filter(|_| !self.yes) {
            bail!("nobody may read mail to {address}; name another with --to, or add --yes");
        }
        let copied = own_text.as_deref().and_then(|text| copied_from(text, &shown));
        let method = self.method.or(copied).or(shown.chosen);
        let mut basis = method.map(|method| Basis::from(shown.candidate(method)));
        if let Some(name) = &self.answer {
            basis = Some(desk.approved_basis(&engine, &request, name)?);
        } else if let Some(number) = self.case {
            let cases =
                desk.finder().nearest_cases(&engine, &shown.nearest_pairs(), &request).await?;
            let case = number.checked_sub(1).and_then(|at| cases.get(at)).and_then(Case::basis);
            basis = Some(case.with_context(|| {
                format!("`replydesk show` lists no case {number} whose reply can be used again")
            })?);
        } else if shown.is_no_match() && own_text.is_none() && self.method.is_none() && !self.yes {
            bail!(
                "there is no good match; read `replydesk show`, then answer with --text-file FILE or --case N, or add --yes to send the best attempt"
            );
        }
        let mut draft = Draft::new(basis.unwrap_or_default(), options);
        if let Some(text) = own_text {
            let is_candidate = draft.basis.origin_of(&text) == Origin::Accepted;
            if !is_candidate && let Some(drafted) = desk.drafter().basis_of(id, &text).await? {
                draft = Draft::new(drafted, draft.options);
            }
            // Parts may have been copied from any candidate, or from a draft on the screen.
            let replies = shown.candidates.iter().filter_map(|one| one.reply.as_ref());
            draft.borrow(replies.flat_map(|reply| &reply.sentences));
            match desk.draft(id).await? {
                // Its copy of the model's words also holds what has no source, which a file settles.
                Some(old) if old.basis.is_drafted && draft.basis.is_drafted => {
                    draft.borrow(&old.borrowed)
                }
                old => draft.borrow(old.iter().flat_map(Draft::sentences)),
            }
            // Copying a held sentence into a file does not settle it.
            let is_copied = draft.text == text
                || draft.sentences().any(|it| !it.marks.is_empty() && text.contains(&it.text));
            draft.text = text;
            if (is_copied || !draft.inventions().is_empty()) && draft.unfilled().is_empty() {
                check_holds(&draft, self.yes)?;
            }
        } else {
            check_candidate(&draft, self.yes)?;
        }

        let answer = Answer { request: Arc::new(request), draft, shown: Some(Arc::new(shown)) };
        send(desk, &answer, output).await?;
        Ok(desk.bulk().forget().await?)
    }
}

/// Answers with no undo time, and says whether the mail was queued or saved.
pub(super) async fn send(desk: &Desk, answer: &Answer, output: &mut Output) -> Result<()> {
    let file = match desk.answer(answer, SignedDuration::ZERO).await {
        Err(error) if error.is_collision() => {
            desk.set_draft(answer.request.id, Some(&answer.draft)).await?;
            bail!("{error}; your text is kept as a draft");
        }
        stored => stored?,
    };
    let saved = desk.outbox().save().await;
    saved.context("the reply is stored, and the next command will try again to save it")?;
    let (id, recipients) = (answer.request.id, answer.draft.options.recipients()?);
    let value = json!({
        "id": id, "status": Status::Answered, "reply": answer.draft.text, "saved": file,
        "queued": file.is_none(), "to": recipients.to, "cc": recipients.cc,
    });
    Ok(output.report(&value, || match &file {
        Some(file) => {
            format!("The reply to {id} was saved, not sent: {}\n{recipients}", file.display())
        }
        None => format!(
            "The reply to {id} is queued; `replydesk sync` or the screen sends it.\n{recipients}"
        ),
    })?)
}

/// The candidate that a text is, or else is an edit of. The recommended one wins a tie.
fn copied_from(text: &str, shown: &Suggestion) -> Option<Method> {
    let origin = |method| Some(shown.candidate(method).reply.as_ref()?.origin_of(text));
    [Origin::Accepted, Origin::Edited].into_iter().find_map(|wanted| {
        shown.chosen.into_iter().chain(Method::ALL).find(|&method| origin(method) == Some(wanted))
    })
}

fn check_candidate(draft: &Draft, is_confirmed: bool) -> Result<()> {
    const OWN_TEXT: &str = "answer with --text-file FILE";
    match draft.basis.method {
        None if draft.text.is_empty() => {
            bail!("there is nothing to suggest for this request; {OWN_TEXT}")
        }
        Some(method) if draft.text.is_empty() => {
            bail!("{method} has nothing for this request; choose another --method, or {OWN_TEXT}")
        }
        _ => {}
    }
    if let Some((slot, _)) = draft.unfilled().first() {
        bail!("the candidate has an unfilled slot, {}; fill it in and {OWN_TEXT}", slot.marker());
    }
    check_holds(draft, is_confirmed)
}

fn check_holds(draft: &Draft, is_confirmed: bool) -> Result<()> {
    let holds: Vec<_> =
        draft.holds().iter().map(|hold| format!("  {}: {}", hold.label(), hold.advice())).collect();
    ensure!(
        is_confirmed || holds.is_empty(),
        "the candidate has a hold; read it with `replydesk show`, then add --yes to send it\n{}",
        holds.join("\n")
    );
    Ok(())
}
