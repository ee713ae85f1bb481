//! What each past conversation is about, and how often each kind occurs.

use std::iter;

use rand::{
    Rng,
    rngs::SmallRng,
    seq::{IndexedRandom, SliceRandom},
};

use super::{
    script::{Frame, Problem, Question, SCRIPT, Topic},
    wording::pick,
};

#[derive(Clone, Copy)]
pub enum Case {
    Topic(&'static Topic),
    Matters,
    Frame(&'static Frame),
    Fact(&'static Question),
    Problem(&'static Problem),
    Oddity(&'static Question),
}

/// The substance of a conversation, with its choices of wording still open.
pub struct Draft {
    pub subject: &'static str,
    pub request: String,
    pub reply: String,
}

/// Chooses `count` cases in random order.
pub fn deal(count: usize, rng: &mut SmallRng) -> Vec<Case> {
    let topics =
        SCRIPT.topics.iter().flat_map(|topic| iter::repeat_n(Case::Topic(topic), topic.weight));
    let decks: [(usize, Vec<Case>); 6] = [
        (10, SCRIPT.oddities.iter().map(Case::Oddity).collect()),
        (10, SCRIPT.problems.iter().map(Case::Problem).collect()),
        (5, SCRIPT.facts.iter().map(Case::Fact).collect()),
        (10, SCRIPT.frames.iter().map(Case::Frame).collect()),
        (25, vec![Case::Matters]),
        (40, topics.collect()),
    ];

    // Going round a deck, unlike drawing at random, keeps every rare case rare and present.
    let mut cases = Vec::with_capacity(count);
    let mut percent_dealt = 0;
    for (percent, mut deck) in decks {
        percent_dealt += percent;
        deck.shuffle(rng);
        let share = count * percent_dealt / 100 - cases.len();
        cases.extend(deck.into_iter().cycle().take(share));
    }
    cases.shuffle(rng);
    cases
}

impl Case {
    /// `late` says that the desk has by now reworded some of its stock replies.
    pub fn draft(self, late: bool, rng: &mut SmallRng) -> Draft {
        match self {
            Self::Topic(topic) => Draft {
                subject: &topic.subject,
                request: pick(&topic.asks, rng).clone(),
                reply: topic.reworded.as_ref().filter(|_| late).unwrap_or(&topic.reply).clone(),
            },
            Self::Matters => several_matters(rng),
            Self::Frame(frame) => Draft {
                subject: &frame.subject,
                request: pick(&frame.asks, rng).clone(),
                reply: frame.reply.clone(),
            }
            .perhaps_with_matter(rng),
            Self::Fact(fact) => Draft {
                subject: &SCRIPT.fact_subject,
                request: format!("{} {}", SCRIPT.fact_opening, fact.ask),
                reply: SCRIPT.fact_reply.replace("<fact>", &fact.answer),
            }
            .perhaps_with_matter(rng),
            Self::Problem(problem) => Draft {
                subject: &problem.subject,
                request: format!("{} {}", problem.ask, SCRIPT.problem_remark),
                reply: problem.answer.clone(),
            },
            Self::Oddity(oddity) => Draft {
                subject: &SCRIPT.oddity_subject,
                request: oddity.ask.clone(),
                reply: oddity.answer.clone(),
            },
        }
    }
}

impl Draft {
    fn perhaps_with_matter(mut self, rng: &mut SmallRng) -> Self {
        if rng.random_bool(0.6) {
            let matter = pick(&SCRIPT.matters, rng);
            self.request += "{ |\n\n|\n\nOne more thing. |\n\nAnd a separate question. }";
            self.request += &matter.ask;
            self.reply = format!("{}\n\n{}", self.reply, matter.answer);
        }
        self
    }
}

fn several_matters(rng: &mut SmallRng) -> Draft {
    let count = rng.random_range(2..=3);
    let matters: Vec<_> = SCRIPT.matters.choose_multiple(rng, count).collect();
    let separator = pick(&[" ", " ", "\n\n", "\n- "], rng);
    let asks = matters.iter().map(|matter| matter.ask.as_str());
    let request: Vec<_> = iter::once(SCRIPT.matters_opening.as_str()).chain(asks).collect();
    let answers: Vec<_> = matters.iter().map(|matter| matter.answer.as_str()).collect();
    Draft {
        subject: &SCRIPT.matters_subject,
        request: request.join(separator),
        reply: SCRIPT.matters_reply.replace("<answers>", &answers.join("\n\n")),
    }
}
