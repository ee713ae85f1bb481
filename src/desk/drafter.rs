//! Gathering what a language model needs to draft a reply, and recording what it wrote.

use jiff::Timestamp;

use super::{
    Author, Basis, Desk, Request, RequestId, Result, ThreadMessage,
    database::{from_json, to_json},
};
use crate::{
    drafting::{
        Brief, Chat, Citation, Drafted, DraftingError, DraftingSettings, Lexicon, Material, Source,
        SourceKind, Turn, Wish,
    },
    records::{Inquiry, Method, Origin, PairId},
    suggest::{Article, Correction, Engine, Hold, Reply, Seat, Suggestion},
    text::{Language, Needle, Overlap},
};

/// So many past cases are looked at, and so many of them offered to the model.
const CASES_FOUND: usize = 24;
const MOST_CASES: usize = 10;
/// A text that overlaps this much with an earlier source adds nothing to it.
const REDUNDANT: f32 = 0.85;

/// Has the desk's language model write drafts. It sends no mail.
#[derive(Clone, Debug)]
pub struct Drafter {
    pub(super) desk: Desk,
}

impl Drafter {
    fn settings(&self) -> Result<&DraftingSettings, DraftingError> {
        self.desk.settings.drafting.as_ref().ok_or(DraftingError::Off)
    }

    /// Fails unless the settings name a model.
    pub fn check_is_on(&self) -> Result<()> {
        Ok(self.settings().map(drop)?)
    }

    /// What the model would be given for a request with its articles. Nothing leaves yet.
    pub async fn brief(
        &self,
        engine: &Engine,
        request: &Request,
        articles: &[Article],
        wish: &Wish,
    ) -> Result<Brief> {
        let (settings, seat) = (self.settings()?, self.desk.seat());
        let suggestion = self.desk.suggest(engine, request)?;
        let private = engine.corrections().iter().filter_map(|correction| match correction {
            Correction::Private { value } => Some(Needle::new(value, engine.language())),
            _ => None,
        });
        let mut sources = self.sources(engine, &request.to_answer(), &suggestion, &seat).await?;
        // Articles go after the recommended reply, and before past cases can take all the room.
        let at = sources.len().min(1);
        sources.splice(
            at..at,
            articles.iter().map(|article| article_source(article, engine.language())),
        );
        let material = Material {
            request: &request.inquiry,
            conversation: conversation(request),
            sources,
            holds: suggestion.is_sensitive().then_some(Hold::Sensitive).into_iter().collect(),
            lexicon: Lexicon {
                language: engine.language(),
                kind_of: &|text, at| engine.word_kind(text, at),
                private: private.collect(),
            },
            customer: engine.customer_name(&request.inquiry),
            operator: seat.operator_name,
            lists: engine.hold_lists().clone(),
        };
        Ok(Brief::new(&material, wish, settings)?)
    }

    /// Approved answers first, then the other candidates with their past cases, and then the nearest
    /// other cases. One that repeats an earlier one is left out.
    async fn sources(
        &self,
        engine: &Engine,
        inquiry: &Inquiry,
        suggestion: &Suggestion,
        seat: &Seat,
    ) -> Result<Vec<Source>> {
        let nearest = engine.nearest_cases(inquiry, seat, CASES_FOUND)?;
        let mut sources = Vec::new();
        for method in suggestion.chosen.into_iter().chain(Method::ALL) {
            let candidate = suggestion.candidate(method);
            let pairs: Vec<_> = candidate.sources.iter().map(|source| source.pair).collect();
            let citation = match &candidate.approved {
                Some(name) => {
                    Citation { kind: SourceKind::Answer, name: name.clone(), pairs: Vec::new() }
                }
                None => {
                    sources.extend(
                        self.cases(engine, pairs.get(..1).unwrap_or_default(), seat).await?,
                    );
                    Citation { kind: SourceKind::Candidate, name: method.key().to_owned(), pairs }
                }
            };
            sources.extend(candidate.reply.clone().map(|reply| Source {
                citation,
                request: None,
                reply,
            }));
        }
        sources.extend(self.cases(engine, &nearest, seat).await?);
        sources.sort_by_key(|source| source.citation.kind != SourceKind::Answer);

        let (mut kept, mut wordings) = (Vec::new(), Vec::<Vec<_>>::new());
        for source in sources {
            let terms = engine.language().terms_of(&source.reply.text());
            if wordings
                .iter()
                .all(|earlier| Overlap::between(&terms, earlier).precision < REDUNDANT)
            {
                wordings.push(terms);
                kept.push(source);
            }
        }
        kept.truncate(MOST_CASES);
        Ok(kept)
    }

    /// Each reply is made over for nobody, so every slot is empty and every correction applies.
    async fn cases(&self, engine: &Engine, ids: &[PairId], seat: &Seat) -> Result<Vec<Source>> {
        let seat = Seat { operator_name: None, ..seat.clone() };
        let pairs = self.desk.store.pairs(ids).await?.into_iter();
        let cases = pairs.filter(|pair| !pair.origin.is_drafted()).filter_map(|pair| {
            let name = pair.inquiry.source_id.clone().unwrap_or_else(|| pair.id.0.to_string());
            Some(Source {
                citation: Citation { kind: SourceKind::Case, name, pairs: vec![pair.id] },
                reply: engine.reuse(pair.id, &Inquiry::default(), &seat)?,
                request: Some(pair.inquiry),
            })
        });
        Ok(cases.collect())
    }

    /// Sends the prompt, checks the answer and records it. `written` is shown the text as it
    /// grows. Dropping the future cancels it.
    pub async fn write(
        &self,
        request: RequestId,
        brief: &Brief,
        mut written: impl FnMut(String),
    ) -> Result<Drafted> {
        let chat = Chat::new(self.settings()?).await?;
        let answer = chat.complete(brief.prompt(), |text| written(brief.fill(text))).await?;
        let drafted = brief.check(&answer);
        // `accept --text-file` reads this copy. It holds inventions, but not unsourced sentences.
        let mut basis = Basis::from(&drafted);
        for sentence in &mut basis.reply.sentences {
            sentence.marks.retain(|mark| mark.hold != Hold::Unsourced);
        }
        let json = to_json(&basis)?;
        let mut transaction = self.desk.store.begin().await?;
        transaction.add_model_draft(request, &self.desk.operator, Timestamp::now(), &json).await?;
        transaction.commit().await?;
        Ok(drafted)
    }

    /// The model's draft that a text is, or else is an edit of, if any.
    pub async fn basis_of(&self, request: RequestId, text: &str) -> Result<Option<Basis>> {
        let drafts = self.desk.store.model_drafts(request).await?;
        let drafts = drafts.iter().map(|json| from_json(json)).collect::<Result<Vec<Basis>>>()?;
        let found = |wanted| drafts.iter().find(|draft| draft.origin_of(text) == wanted).cloned();
        Ok(found(Origin::Drafted).or_else(|| found(Origin::DraftEdited)))
    }

    /// Asks the model a question that holds nothing of the desk's. Nothing, if none is set.
    pub async fn try_out(&self) -> Option<Result<String, DraftingError>> {
        let settings = self.settings().ok()?;
        let tried = async { Chat::new(settings).await?.try_out().await }.await;
        let place = if settings.is_remote() { "another machine" } else { "this machine" };
        Some(tried.map(|()| format!("{} answers, on {place}", settings.model)))
    }
}

fn article_source(article: &Article, language: Language) -> Source {
    let parts = [Some(&article.title), article.url.as_ref(), article.passage.as_ref()];
    let text = parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n");
    let citation =
        Citation { kind: SourceKind::Article, name: article.title.clone(), pairs: Vec::new() };
    Source { citation, request: None, reply: Reply::plain(&text, language) }
}

/// Only mail to and from the customer. Notes and escalations are decisions, which are not read.
fn conversation(request: &Request) -> Vec<Turn> {
    let turn = |letter: &ThreadMessage| Turn {
        is_desk: letter.author != Author::Customer,
        content: letter.content.clone(),
    };
    match request.thread.is_empty() {
        true => vec![Turn { is_desk: false, content: request.inquiry.clone() }],
        false => request.thread.iter().rev().map(turn).collect(),
    }
}

impl From<&Drafted> for Basis {
    fn from(drafted: &Drafted) -> Self {
        let sources = drafted.sources().into_iter().flat_map(|source| &source.pairs);
        Self {
            reply: drafted.reply.clone(),
            sources: sources.copied().collect(),
            is_drafted: true,
            ..Self::default()
        }
    }
}

impl Basis {
    /// How a reply that began as this came to be worded.
    pub fn origin_of(&self, sent: &str) -> Origin {
        match (self.reply.origin_of(sent), self.is_drafted) {
            (Origin::Accepted, true) => Origin::Drafted,
            (Origin::Edited, true) => Origin::DraftEdited,
            (origin, _) => origin,
        }
    }
}
