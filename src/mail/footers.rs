//! Disclaimers and footers in any language, told by where they stand and by their repeating.
//!
//! A stock paragraph repeats too, and must stay. So an ending counts only if it has followed several
//! different texts, and the less it is set off from them, the more of its sender's mail must have it.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use unicode_segmentation::UnicodeSegmentation;

use super::{signature, staff::domain};

/// A longer ending is part of the message.
const MOST_LINES: usize = 40;
/// A shorter one is a signature or a last remark.
const FEWEST_WORDS: usize = 12;
/// Of a domain that has sent this many messages, only a sample is looked at.
const ALL_OBSERVED: u32 = 2_000;
const THEN_ONE_IN: u32 = 7;
/// Past this many endings, those that were seen only once are forgotten.
const MOST_ENDINGS: usize = 100_000;

/// What stands between a message and its ending.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    /// A sign-off or a name.
    Signature,
    /// A rule, or a short line that may be a name.
    Rule,
    BlankLine,
}

impl Gap {
    /// How many different texts the ending must have followed, in what share of its sender's mail,
    /// and how many words it must have.
    fn needs(self) -> (usize, f64, usize) {
        match self {
            Self::Signature => (3, 0.0, FEWEST_WORDS),
            Self::Rule => (3, 0.5, FEWEST_WORDS),
            Self::BlankLine => (5, 0.8, 25),
        }
    }
}

struct Ending {
    line: usize,
    gap: Gap,
    words: usize,
    /// Of its words, however they are wrapped.
    hash: u64,
}

#[derive(Clone, Debug, Default)]
struct Sightings {
    count: u32,
    /// Hashes of the first few different texts above it.
    under: Vec<u64>,
}

/// The endings of the messages seen so far.
#[derive(Clone, Debug, Default)]
pub struct Footers {
    /// By the sender's domain and the ending.
    endings: FxHashMap<(u64, u64), Sightings>,
    origins: FxHashMap<u64, Origin>,
}

/// What is known of one domain's mail.
#[derive(Clone, Copy, Debug, Default)]
struct Origin {
    sent: u32,
    /// How many of its messages were looked at.
    observed: u32,
    /// Some ending has followed several texts.
    has_repeats: bool,
}

fn origin(sender: Option<&str>) -> u64 {
    FxBuildHasher.hash_one(sender.map(domain))
}

fn is_short(line: &str) -> bool {
    line.split_whitespace().count() <= 5
        && line.chars().count() <= 40
        && !line.trim_end().ends_with(['.', '?', '!', '。', '？', '！'])
}

fn gap_above(above: &[&str]) -> Option<Gap> {
    let filled = above.iter().rev().map(|line| line.trim()).filter(|line| !line.is_empty());
    let is_card =
        |line: &&str| is_short(line) || signature::is_rule(line) || signature::is_contact(line);
    let card: Vec<_> = filled.clone().take_while(is_card).collect();
    // Under a greeting, or a line that announces it, stands the message itself.
    let nearest = filled.clone().find(|line| !signature::is_rule(line))?;
    if card.len() == filled.count() || nearest.ends_with([':', '：']) {
        None
    } else if card.iter().any(|line| signature::is_closing(line)) {
        Some(Gap::Signature)
    } else if !card.is_empty() {
        Some(Gap::Rule)
    } else {
        above.last()?.trim().is_empty().then_some(Gap::BlankLine)
    }
}

/// The places at which a footer could begin, the last first.
fn endings(lines: &[&str]) -> Vec<Ending> {
    let (mut hasher, mut words, mut found) = (FxHasher::default(), 0, Vec::new());
    for (at, line) in lines.iter().enumerate().rev().take(MOST_LINES) {
        // No footer has a sign-off in it, and what is added under one is meant to be read.
        if signature::is_sign_off(line) || signature::is_afterthought(line) {
            break;
        }
        line.split_whitespace().rev().for_each(|word| word.hash(&mut hasher));
        words += line.unicode_words().count();
        if words >= FEWEST_WORDS && !is_short(line) && !signature::is_rule(line) {
            let gap = gap_above(&lines[..at]);
            found.extend(gap.map(|gap| Ending { line: at, gap, words, hash: hasher.finish() }));
        }
    }
    found
}

impl Footers {
    /// Takes note of how a message's new text ends.
    pub fn observe(&mut self, sender: Option<&str>, text: &str) {
        let origin = origin(sender);
        let known = self.origins.entry(origin).or_default();
        known.sent += 1;
        if known.sent > ALL_OBSERVED && !known.sent.is_multiple_of(THEN_ONE_IN) {
            return;
        }
        known.observed += 1;
        let lines: Vec<_> = text.lines().collect();
        for ending in endings(&lines) {
            // Greetings and names differ even between two copies of one stock reply.
            let above: Vec<_> =
                lines[..ending.line].iter().filter(|line| !is_short(line)).collect();
            let above = FxBuildHasher.hash_one(above);
            let seen = self.endings.entry((origin, ending.hash)).or_default();
            seen.count += 1;
            if seen.under.len() < Gap::BlankLine.needs().0 && !seen.under.contains(&above) {
                seen.under.push(above);
                known.has_repeats |= seen.under.len() >= Gap::Signature.needs().0;
            }
        }
        if self.endings.len() > MOST_ENDINGS {
            self.endings.retain(|_, seen| seen.count > 1);
            if self.endings.len() > MOST_ENDINGS / 2 {
                self.endings.retain(|_, seen| seen.under.len() > 2);
            }
        }
    }

    /// A text without its footer, and the footer's lines, if it has one.
    pub fn split<'a>(&self, sender: Option<&str>, text: &'a str) -> Option<(String, Vec<&'a str>)> {
        let origin = origin(sender);
        let sent = f64::from(self.origins.get(&origin).filter(|it| it.has_repeats)?.observed);
        let mut lines: Vec<_> = text.lines().collect();
        let repeats = |ending: &&Ending| {
            let (texts, share, words) = ending.gap.needs();
            self.endings.get(&(origin, ending.hash)).is_some_and(|seen| {
                seen.under.len() >= texts
                    && f64::from(seen.count) >= share * sent
                    && ending.words >= words
            })
        };
        // Under a name, that is the longest such ending. Otherwise as little as possible goes.
        let endings = endings(&lines);
        let set_off = endings.iter().filter(|one| one.gap == Gap::Signature).rfind(repeats);
        let ruled = || endings.iter().filter(|one| one.gap == Gap::Rule).find(repeats);
        let start = set_off.or_else(ruled).or_else(|| endings.iter().find(repeats))?.line;
        let footer = lines.split_off(start);
        signature::trim(&mut lines);
        Some((lines.join("\n"), footer))
    }
}
