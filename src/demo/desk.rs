//! Furnishes the demo's desk: its history and queue, answers, articles, and colleagues' recent work.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::{
    SEED,
    cases::Case,
    history, letter,
    script::{SCRIPT, Topic},
    waiting,
};
use crate::{
    desk::{
        Answer, Basis, Desk, DeskError, Draft, Move, Operation, Options, PageBatch, Priority,
        Request, Tag,
    },
    import::Record,
    records::{HelpPage, Inquiry, Message, NewAnswer},
    suggest::{Reply, Sentence},
    text::{Gap, SlotKind},
};

const COLLEAGUES: [&str; 3] = ["Maya", "Tomas", "Noor"];
const EXAMPLES: usize = 10;
/// How many requests on each tagged topic the colleagues have dealt with.
const HANDLED: usize = 4;

type Result<T = ()> = std::result::Result<T, DeskError>;

/// Fills an empty desk.
pub async fn fill(desk: &Desk, now: Timestamp) -> Result {
    let rng = &mut SmallRng::seed_from_u64(SEED);
    let history = history(now).into_iter().map(|(inquiry, text)| Record::Pair {
        reply: message(Inquiry { text, customer: None, email: None, ..inquiry.clone() }),
        request: message(inquiry),
        needs_quotes: false,
    });
    desk.intake().import(history).await?;
    desk.approvals()
        .import(SCRIPT.topics.iter().filter_map(|it| approved(it, rng)).collect())
        .await?;
    let pages = SCRIPT.articles.iter().map(|article| HelpPage {
        title: article.title.clone(),
        url: Some(article.url.clone()),
        text: article.text.clone(),
    });
    desk.articles()
        .import(vec![PageBatch { pages: pages.collect(), ..PageBatch::default() }])
        .await?;
    desk.trainer().end_first_review().await?;

    let mut colleagues = Vec::new();
    for name in COLLEAGUES {
        colleagues.push(Desk::open_apart(desk.folder(), None, Some(name.to_owned())).await?);
    }
    work_earlier_requests(&colleagues, now, rng).await?;
    queue(&colleagues[0], now).await?;
    for colleague in colleagues {
        colleague.close().await;
    }
    Ok(())
}

fn message(content: Inquiry) -> Message {
    Message { content, source: "demo".into(), ..Message::default() }
}

async fn receive(
    desk: &Desk,
    inquiries: impl IntoIterator<Item = Inquiry>,
) -> Result<Vec<Request>> {
    desk.intake().receive(inquiries.into_iter().map(message).map(Record::Request)).await?;
    desk.waiting_requests().await
}

fn written(topic: &'static Topic, rng: &mut SmallRng) -> (Inquiry, String) {
    letter::write(Case::Topic(topic).draft(true, rng), rng)
}

fn approved(topic: &'static Topic, rng: &mut SmallRng) -> Option<NewAnswer> {
    let name = topic.approved.clone()?;
    let body = topic.reworded.as_ref().unwrap_or(&topic.reply);
    let [customer, operator, order] =
        [SlotKind::Customer, SlotKind::Operator, SlotKind::Order].map(SlotKind::marker);
    let body = body.replace("<order>", order);
    Some(NewAnswer {
        name,
        text: format!("Hi {customer},\n\n{body}\n\nKind regards,\n{operator}"),
        examples: (0..EXAMPLES).map(|_| written(topic, rng).0.words()).collect(),
    })
}

/// Gives the team's figures something to count, and suggested tags their precedents.
async fn work_earlier_requests(colleagues: &[Desk], now: Timestamp, rng: &mut SmallRng) -> Result {
    let topics = SCRIPT.topics.iter().filter(|topic| topic.tag.is_some());
    let mut cases = Vec::new();
    for topic in topics.flat_map(|topic| [topic; HANDLED]) {
        let (inquiry, reply) = written(topic, rng);
        let hours = rng.random_range(1.0_f32..7.5).powi(2);
        let date = Some(now - SignedDuration::from_mins((60.0 * hours) as i64));
        cases.push((topic, Inquiry { date, ..inquiry }, reply));
    }
    for request in receive(&colleagues[0], cases.iter().map(|case| case.1.clone())).await? {
        let Some((topic, _, text)) = cases.iter().find(|case| case.1.text == request.inquiry.text)
        else {
            continue;
        };
        let desk = &colleagues[rng.random_range(0..colleagues.len())];
        let add = Tag::list(topic.tag.as_deref().unwrap_or_default()).unwrap_or_default();
        desk.bulk().apply(&[&request], &Operation::Tag { add, remove: Vec::new() }).await?;
        if topic.escalate.is_some() {
            escalate(desk, &request, &topic.escalate).await?;
        }
        let sentence = Sentence {
            gap: Gap::Space,
            text: text.clone(),
            unfilled: Vec::new(),
            marks: Vec::new(),
        };
        let reply = Reply { sentences: vec![sentence], ..Reply::default() };
        let basis = Basis { reply, ..Basis::default() };
        let basis = if topic.approved.is_some() { basis } else { Basis::default() };
        let options = Options { learn: false, ..Options::for_request(&request, desk.settings()) };
        let draft = Draft { text: text.clone(), ..Draft::new(basis, options) };
        let request = Arc::new(desk.request(request.id).await?);
        desk.answer(&Answer { request, draft, shown: None }, SignedDuration::ZERO).await?;
    }
    colleagues[0].outbox().flush(&[]).await.map(drop)
}

async fn escalate(desk: &Desk, request: &Request, to: &Option<String>) -> Result {
    let step = Move::Escalate { to: to.clone(), note: "Please look into this one.".into() };
    desk.apply(request, &step, None).await.map(drop)
}

async fn queue(colleague: &Desk, now: Timestamp) -> Result {
    for request in receive(colleague, waiting(now)).await? {
        let Some(script) = SCRIPT.waiting.iter().find(|it| it.text == request.inquiry.text) else {
            continue;
        };
        if script.priority != Priority::Normal {
            colleague.bulk().apply(&[&request], &Operation::Prioritise(script.priority)).await?;
        }
        if script.escalated_to.is_some() {
            escalate(colleague, &request, &script.escalated_to).await?;
        }
    }
    Ok(())
}
