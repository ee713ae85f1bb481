//! How each method came to its candidate.

use crate::{
    document::{Document, Tone, figure, gauge, percent},
    printable::{count, excerpt},
    records::{Method, Pair},
    suggest::{Candidate, Evidence, NeighbourEvidence, Rule, SentenceEvidence, Suggestion, Test},
};

const ASKED_CHARACTERS: usize = 120;
const BAR: usize = 6;

pub(super) fn write(document: &mut Document, all: &Suggestion, method: Method, pairs: &[Pair]) {
    let candidate = all.candidate(method);
    let star = if all.chosen == Some(method) { "★ " } else { "" };
    let mut heading = |what: &str| {
        document.heading(format!("{star}{method}: {what}"));
        if let Some(name) = &candidate.approved {
            document.remark(format!("It is the approved answer \"{}\".", excerpt(name, 60)));
        }
        if candidate.second_choice {
            document.remark("Its best reply was on offer already, so this is its next best.");
        }
    };
    match &candidate.evidence {
        Evidence::None => heading("nothing to offer"),
        Evidence::Retrieved { narrowed, neighbours } => {
            heading(match narrowed {
                true => "the reply to one request that is very like it",
                false => "the reply that similar requests agree on",
            });
            retrieved(document, neighbours, pairs);
        }
        Evidence::Predicted { path, cluster } => {
            heading("the path through the decision graph");
            predicted(document, path, *cluster, candidate);
        }
        Evidence::Composed(sentences) => {
            heading("sentence by sentence");
            return composed(document, sentences, candidate);
        }
    }
    if let Some(reply) = candidate.reply.as_ref().filter(|_| star.is_empty()) {
        let text = excerpt(&reply.text(), 2 * ASKED_CHARACTERS);
        document.beside(Tone::Faint.of("Offers: "), text);
    }
}

fn detail(document: &mut Document, text: String) {
    document.beside(" ".repeat(BAR + 1), Tone::Faint.of(text));
}

fn scored(document: &mut Document, share: f32, text: String) {
    let mut margin = gauge(share, BAR);
    margin.text.push(' ');
    document.beside(margin, text);
}

fn retrieved(document: &mut Document, neighbours: &[NeighbourEvidence], pairs: &[Pair]) {
    for (at, NeighbourEvidence { source, similarity, age, weight, words }) in
        neighbours.iter().enumerate()
    {
        let asked = match pairs.iter().find(|pair| pair.id == source.pair) {
            Some(Pair { inquiry, .. }) => excerpt(&inquiry.words(), ASKED_CHARACTERS),
            None if source.pair.0 < 0 => "(an example for an approved answer)".to_owned(),
            None => "(no longer in the history)".to_owned(),
        };
        scored(document, *similarity, asked);
        let name = source
            .source_id
            .as_ref()
            .map_or_else(|| format!("pair {}", source.pair.0), |id| format!("id {id}"));
        let mut facts = vec![
            format!("{}{}", excerpt(&name, 27), if at == 0 { ", whose reply it is" } else { "" }),
            format!("similarity {}", figure(*similarity)),
            format!("vote {}", percent(*weight)),
            format!("{} old", count(*age as usize, "pair")),
        ];
        facts.extend((!words.is_empty()).then(|| format!("matches {}", words.join(", "))));
        detail(document, facts.join(" · "));
    }
}

fn predicted(document: &mut Document, path: &[Test], cluster: u32, candidate: &Candidate) {
    if path.is_empty() {
        document.beside("├ ", "the graph tests no word");
    }
    // A path is mostly words that are absent, and one line holds a run of them.
    for tests in path.chunk_by(|one, next| !one.present && !next.present) {
        let words: Vec<_> = tests.iter().map(|test| test.word.as_str()).collect();
        match tests[0].present {
            true => document.beside("├ has   ", Tone::Good.of(words.join(", "))),
            false => document.beside("├ lacks ", Tone::Faint.of(words.join(", "))),
        }
    }
    let share = percent(candidate.confidence);
    document
        .beside("└ ", format!("reply cluster {cluster}, with {share} of the replies at this leaf"));
}

fn composed(document: &mut Document, evidence: &[SentenceEvidence], candidate: &Candidate) {
    let sentences = candidate.reply.iter().flat_map(|reply| &reply.sentences);
    for (sentence, SentenceEvidence { cluster, probability, cohesion, rule, words }) in
        sentences.zip(evidence)
    {
        scored(document, *probability, sentence.text.clone());
        let is_retrieved = matches!(rule, Rule::Retrieved | Rule::Passage);
        let measure = if is_retrieved { "similarity" } else { "probability" };
        let mut facts = vec![format!("{measure} {}", figure(*probability))];
        facts.push(match cluster {
            0 => "in no cluster".to_owned(),
            _ => format!("cluster {cluster}, cohesion {cohesion:.3}"),
        });
        facts.push(format!(
            "rule: {}",
            match rule {
                Rule::Central => "central sentence",
                Rule::BestMatch => "best match in its cluster",
                Rule::Retrieved => "retrieval alone",
                Rule::Passage => "retrieved with its reply, one of the few that suit best",
                Rule::Context => "the other sentences need it",
            }
        ));
        facts.extend((!words.is_empty()).then(|| format!("driven by {}", words.join(", "))));
        detail(document, facts.join(" · "));
    }
}
