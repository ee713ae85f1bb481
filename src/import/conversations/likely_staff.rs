//! Proposes staff: the people who answer many others' opening messages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::threading::{Key, Post, Threads};
use crate::{
    import::events::LikelyStaff,
    mail::{Role, Stance},
};

const MOST_PROPOSED: usize = 10;

/// Those not known as staff who answered at least a tenth as many people as the busiest did.
pub(super) fn propose(
    posts: &[Post],
    threads: &Threads,
    names: &FxHashMap<Key, Box<str>>,
    none_known: bool,
) -> Vec<LikelyStaff> {
    let mut seen = FxHashSet::default();
    let mut tally: FxHashMap<Key, (usize, Role)> = FxHashMap::default();
    for (at, post) in posts.iter().enumerate() {
        let asker = match threads.ancestors(at).next() {
            _ if matches!(post.role, Role::Automatic(_)) => None,
            Some(parent) if threads.is_follow_up(parent) => None,
            Some(parent) => {
                Some(&posts[parent]).filter(|one| one.role == Role::Customer).map(|one| one.author)
            }
            None => post.recipients.first().copied().filter(|_| post.stance == Stance::Reply),
        };
        if asker.is_some_and(|asker| asker != post.author && seen.insert((post.author, asker))) {
            tally.entry(post.author).or_insert((0, post.role)).0 += 1;
        }
    }
    let busiest = tally.values().map(|&(answered, _)| answered).max().unwrap_or(0);
    let least = busiest.div_ceil(10).max(if none_known { busiest.min(2) } else { 3 });
    let likely =
        tally.into_iter().filter(|&(_, (answered, role))| answered >= least && role != Role::Staff);
    let mut likely: Vec<_> = likely
        .filter_map(|(key, (answered, _))| {
            Some(LikelyStaff { who: names.get(&key)?.to_string(), answered })
        })
        .collect();
    likely.sort_by(|a, b| b.answered.cmp(&a.answered).then_with(|| a.who.cmp(&b.who)));
    likely.truncate(MOST_PROPOSED);
    likely
}
