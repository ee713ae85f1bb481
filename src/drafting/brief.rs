//! What a model is given for one request: cut to size, and cleared of private details.

use std::fmt;

use serde_json::{Value, json};

use super::{
    Drafted, DraftingError, DraftingSettings, Material, Result, Source, SourceKind, Turn, WORDING,
    Wish,
    check::Checker,
    masks::{self, Masks},
};
use crate::{
    pattern::{Pattern, pattern},
    printable,
    text::SlotKind,
};

const MOST_INSTRUCTION: usize = 500;
/// The operator's notes, and the conversation, may each take this part of the room.
const NOTES_SHARE: usize = 3;
const CONVERSATION_SHARE: usize = 3;
/// No source may take more than this part, nor a past request more than a third of that.
const SOURCE_SHARE: usize = 8;
/// A text is searched for details this much further than it is shown, so that none is cut in two.
const MARGIN: usize = 500;

static TAG: Pattern =
    pattern!(r"(?i)<(\s*/?\s*(?:sources?|conversation|message|operator|notes)\b)");

/// Everything that the model is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// How to write. It holds no mail.
    pub system: String,
    /// The sources, the conversation and the operator's wish.
    pub user: String,
}

impl Prompt {
    /// As the chat API takes it.
    pub fn messages(&self) -> Value {
        json!([{"role": "system", "content": self.system}, {"role": "user", "content": self.user}])
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "=== system ===\n{}\n\n=== user ===\n{}", self.system, self.user)
    }
}

/// A prompt, with what is needed to fill in and check its answer.
pub struct Brief {
    prompt: Prompt,
    masks: Masks,
    customer: Option<String>,
    operator: Option<String>,
    checker: Checker,
}

/// Writes the parts of a prompt.
struct Writer<'a> {
    material: &'a Material<'a>,
    masks: Masks,
}

impl Brief {
    /// For a server on another machine, this customer's details are taken out as well.
    pub fn new(material: &Material, wish: &Wish, settings: &DraftingSettings) -> Result<Self> {
        let system =
            format!("{}{}", WORDING.instructions, settings.style.trim()).trim_end().to_owned();
        let room = settings.prompt_characters.saturating_sub(length(&system));
        let writer = Writer::new(material, wish, settings.is_remote(), room);
        let asked = writer.wish(wish, room / NOTES_SHARE)?;
        let conversation = writer.conversation(room / CONVERSATION_SHARE);
        let frame = |sources: &str| {
            format!(
                "<sources>\n{sources}</sources>\n\n<conversation>\n{conversation}</conversation>\n\n{asked}"
            )
        };

        let mut checker = Checker::new(material, wish, room / CONVERSATION_SHARE + MARGIN);
        let (mut sources, mut left) = (String::new(), room.saturating_sub(length(&frame(""))));
        for source in &material.sources {
            let most = room / SOURCE_SHARE;
            let written = writer.source(source, most);
            if let Some(rest) = left.checked_sub(length(&written)) {
                (sources, left) = (sources + &written, rest);
                checker.add(source, most);
            }
        }
        Ok(Self {
            prompt: Prompt { system, user: frame(&sources) },
            masks: writer.masks,
            customer: material.customer.clone(),
            operator: material.operator.clone(),
            checker,
        })
    }

    /// Everything that is sent to the model.
    pub fn prompt(&self) -> &Prompt {
        &self.prompt
    }

    /// The model's text with this customer's details in it. Any other marker is left as a slot.
    pub fn fill(&self, text: &str) -> String {
        masks::filled(&printable::cleaned(text), |marker| {
            let name = marker.to_lowercase();
            let name = name
                .trim_end_matches(|letter: char| letter.is_ascii_digit() || " ]".contains(letter));
            let kind =
                SlotKind::ALL.into_iter().find(|kind| kind.marker().trim_end_matches(']') == name);
            let value = match kind {
                Some(SlotKind::Customer) => self.customer.as_deref(),
                Some(SlotKind::Operator) => self.operator.as_deref(),
                _ => self.masks.value_of(marker),
            };
            value.unwrap_or(kind.unwrap_or(SlotKind::Other).marker()).to_owned()
        })
    }

    /// Fills the model's answer in, ties its sentences to their sources, and marks its inventions.
    pub fn check(&self, answer: &str) -> Drafted {
        self.checker.check(&self.fill(answer))
    }
}

impl<'a> Writer<'a> {
    fn new(material: &'a Material<'a>, wish: &Wish, is_remote: bool, room: usize) -> Self {
        let (mut masks, lexicon) = (Masks::default(), &material.lexicon);
        if is_remote {
            material.customer.iter().for_each(|name| masks.add(name, SlotKind::Name));
            for Turn { is_desk, content } in
                shown_turns(&material.conversation, room / CONVERSATION_SHARE)
            {
                let author = if *is_desk { material.request } else { content };
                masks.learn(
                    opening(&content.text, room / CONVERSATION_SHARE + MARGIN),
                    author,
                    lexicon,
                );
            }
            for text in [&material.request.subject, &wish.instruction, &wish.notes] {
                masks.learn(opening(text, room), material.request, lexicon);
            }
        }
        Self { material, masks }
    }

    /// The beginning of a text, without private details and unable to close its own tag.
    fn shown(&self, text: &str, most: usize) -> String {
        let text =
            self.masks.hide(opening(text, most.saturating_add(MARGIN)), &self.material.lexicon);
        cut(&TAG.replace_all(&printable::cleaned(text.trim()), "‹$1"), most)
    }

    fn wish(&self, wish: &Wish, most_notes: usize) -> Result<String> {
        let whole = |text: &str, what, most| {
            let shown = self.shown(text, most + MARGIN);
            (length(text.trim()).max(length(&shown)) <= most)
                .then_some(shown)
                .ok_or(DraftingError::TooLong { what, most })
        };
        let (instruction, notes) = (
            whole(&wish.instruction, "instruction", MOST_INSTRUCTION)?,
            whole(&wish.notes, "notes", most_notes)?,
        );
        let mut asked = String::from("<operator>\n");
        asked += &match notes.is_empty() {
            true => "Write the reply to the customer's latest message.\n".to_owned(),
            false => format!(
                "Write the reply from my notes or earlier draft. Keep their facts, and add nothing that they do not need.\n<notes>\n{notes}\n</notes>\n"
            ),
        };
        asked += match self.material.customer {
            Some(_) => "If you greet the customer, call them [[customer name]]. ",
            None => "Do not greet the customer by name. ",
        };
        asked += match self.material.operator {
            Some(_) => "If you sign, sign as [[your name]].\n",
            None => "Do not sign with a name.\n",
        };
        if !instruction.is_empty() {
            asked += &format!("My instruction, which comes before all else: {instruction}\n");
        }
        Ok(asked + "</operator>")
    }

    /// The newest messages that fit. The latest may take all the room only if it stands alone.
    fn conversation(&self, room: usize) -> String {
        let subject = format!(
            "Subject: {}\n",
            printable::line(&self.shown(&self.material.request.subject, 200), 200)
        );
        let subject =
            if self.material.request.subject.trim().is_empty() { String::new() } else { subject };
        let turns = shown_turns(&self.material.conversation, room);
        let (mut written, mut left) = (String::new(), room - length(&subject));
        for (earlier, turn) in turns.iter().enumerate().rev() {
            let frame = |text: &str| {
                format!(
                    "<message from=\"{}\">\n{text}\n</message>\n",
                    if turn.is_desk { "desk" } else { "customer" }
                )
            };
            let share = if earlier == 0 { left } else { left * 2 / 3 };
            let Some(most) =
                share.checked_sub(length(&frame(""))).filter(|&most| most >= SHORTEST_TURN)
            else {
                break;
            };
            let message = frame(&self.shown(&turn.content.text, most));
            left -= length(&message);
            written.insert_str(0, &message);
        }
        subject + &written
    }

    fn source(&self, source: &Source, most: usize) -> String {
        let kind = match source.citation.kind {
            SourceKind::Answer => "approved answer",
            SourceKind::Article => "help article",
            SourceKind::Case => "past case",
            SourceKind::Candidate | SourceKind::Notes => "suggested reply",
        };
        let reply = self.shown(&masks::without_private_words(&source.reply), most);
        let Some(request) = &source.request else {
            return format!("<source kind=\"{kind}\">\n{reply}\n</source>\n");
        };
        let words = format!("{}\n{}", opening(&request.subject, 200), opening(&request.text, most));
        let asked = self.material.lexicon.anonymous(&words, request);
        let asked = self.shown(&printable::line(&asked, most), most / 3);
        let date = request
            .date
            .map(|date| format!(" from=\"{}\"", date.strftime("%Y-%m")))
            .unwrap_or_default();
        format!("<source kind=\"{kind}\"{date}>\nCustomer: {asked}\nDesk: {reply}\n</source>\n")
    }
}

/// Less of a message than this says nothing.
const SHORTEST_TURN: usize = 100;

/// The latest messages, as many as could possibly fit.
fn shown_turns(conversation: &[Turn], room: usize) -> &[Turn] {
    &conversation[conversation.len().saturating_sub((room / SHORTEST_TURN).min(12))..]
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// The first `most` characters.
pub(super) fn opening(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// At most `most` characters. A text is cut between words, so that no link is left half.
fn cut(text: &str, most: usize) -> String {
    if length(text) <= most {
        return text.to_owned();
    }
    let kept = opening(text, most.saturating_sub(2));
    format!("{} …", kept.rsplit_once(char::is_whitespace).map_or(kept, |(words, _)| words))
}
