//! Decides which message answers which, from hashes of their headers alone.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    num::NonZeroU64,
};

use rustc_hash::FxHashMap;

use crate::{
    import::events::LeftOut,
    mail::{Role, Stance},
};

/// A shared subject links messages only this close in time.
const SAME_SUBJECT_SECONDS: i64 = 30 * 86_400;

/// Bounds every walk up a thread, since forged or repeated ids can make a circle.
const MAX_STEPS: usize = 200;

/// Stands for an id, an address or a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(NonZeroU64);

impl Key {
    pub fn of(value: impl Hash) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(value);
        Self(NonZeroU64::new(hash).unwrap_or(NonZeroU64::MIN))
    }
}

/// What threading needs to know of a message.
#[derive(Debug)]
pub(super) struct Post {
    pub id: Option<Key>,
    /// The ids of its parent and then of earlier messages.
    pub ancestors: Box<[Key]>,
    /// The ticket that it is known to belong to.
    pub ticket: Option<Key>,
    /// Its subject and its Gmail thread, which strangers' messages can share.
    pub topics: [Option<Key>; 2],
    pub author: Key,
    /// Stands for the author in mail whose recipients have lost their addresses.
    pub name: Option<Key>,
    pub recipients: Box<[Key]>,
    /// An answer to it can be known by its recipients, as one to a bare name in a table cannot.
    pub has_address: bool,
    /// A recipient is neither staff nor at the author's domain.
    pub goes_outside: bool,
    /// A colleague has addressed it to the desk.
    pub for_desk: bool,
    /// The list through which its author reads answers.
    pub open_list: Option<Key>,
    /// In seconds.
    pub date: i64,
    pub role: Role,
    pub stance: Stance,
}

impl Post {
    /// Whether this staff message went to the author of `request`.
    fn reaches(&self, request: &Self) -> bool {
        self.recipients.is_empty()
            || !request.has_address && request.ticket.is_some()
            || request.name.is_some_and(|name| self.recipients.contains(&name))
            || self.recipients.contains(&request.author)
            || request.open_list.is_some_and(|list| self.recipients.contains(&list))
            || self.goes_outside && self.stance == Stance::Reply
    }

    /// The keys under which a later message with no usable ids can find this one.
    fn strands(&self) -> impl Iterator<Item = Key> {
        let customers = match self.role {
            Role::Customer => std::slice::from_ref(&self.author),
            _ => &self.recipients,
        };
        let name = self.name.as_ref().filter(|_| self.role == Role::Customer);
        let topics = self.topics.iter().flatten();
        let shared = topics.flat_map(move |topic| {
            customers.iter().chain(name).map(move |who| Key::of((topic, who)))
        });
        self.ticket.into_iter().chain(shared)
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: usize,
    /// The message names this parent itself.
    stated: bool,
}

/// What to do with a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is a reply to these messages, oldest first.
    Answers(Vec<usize>),
    /// It is the request of some reply.
    Paired,
    /// It is a customer's message that is waiting for a reply.
    Waiting,
    /// It is of no use, for this reason.
    LeftOut(LeftOut),
}

/// Messages linked to their parents.
pub(super) struct Threads<'a> {
    posts: &'a [Post],
    /// Positions sorted by id and date.
    by_id: Vec<(Key, usize)>,
    by_date: Vec<usize>,
    links: Vec<Option<Link>>,
}

impl<'a> Threads<'a> {
    pub fn new(posts: &'a [Post]) -> Self {
        let mut by_date: Vec<_> = (0..posts.len()).collect();
        // Where dates give only the day and there is no ticket to give the order, questions go first.
        by_date.sort_by_key(|&at| {
            let post = &posts[at];
            (post.date, post.ticket.is_none() && post.stance != Stance::Opening)
        });
        let mut by_id: Vec<_> =
            by_date.iter().filter_map(|&at| Some((posts[at].id?, at))).collect();
        by_id.sort_by_key(|&(id, _)| id);
        let mut threads = Self { posts, by_id, by_date, links: vec![None; posts.len()] };
        let mut latest = FxHashMap::default();
        for &at in &threads.by_date {
            threads.links[at] = threads.link(at, &latest);
            if !matches!(posts[at].role, Role::Automatic(_)) {
                latest.extend(posts[at].strands().map(|strand| (strand, at)));
            }
        }
        threads
    }

    fn link(&self, at: usize, latest: &FxHashMap<Key, usize>) -> Option<Link> {
        let post = &self.posts[at];
        let mut known = post.ancestors.iter().map(|&id| self.find(id, at));
        if let Some(parent) = known.next().flatten() {
            return Some(Link { parent, stated: true });
        }
        // A customer who uses a subject again, without "Re:", is asking something new.
        let continues =
            post.ticket.is_some() || post.role == Role::Staff || post.stance == Stance::Reply;
        let recent = |&earlier: &usize| {
            post.ticket.is_some() || post.date - self.posts[earlier].date <= SAME_SUBJECT_SECONDS
        };
        let similar = post.strands().filter_map(|strand| latest.get(&strand).copied());
        let similar = similar.filter(|earlier| continues && recent(earlier));
        let parent =
            known.flatten().next().or_else(|| similar.max_by_key(|&one| self.posts[one].date));
        parent.map(|parent| Link { parent, stated: false })
    }

    fn bearers(&self, id: Key) -> &[(Key, usize)] {
        let start = self.by_id.partition_point(|&(other, _)| other < id);
        &self.by_id[start..self.by_id.partition_point(|&(other, _)| other <= id)]
    }

    /// The message with an id. Where several people have used it, the one who was written to.
    fn find(&self, id: Key, child: usize) -> Option<usize> {
        let (post, bearers) = (&self.posts[child], self.bearers(id));
        // With a wrong clock, a parent can seem to be the later of the two.
        let earlier = bearers.partition_point(|&(_, one)| self.posts[one].date <= post.date).max(1);
        let newest = bearers.iter().take(earlier).rev().map(|&(_, one)| one);
        let mut newest = newest.filter(|&one| one != child).take(MAX_STEPS);
        let first = newest.clone().next()?;
        let addressed =
            newest.clone().find(|&one| post.recipients.contains(&self.posts[one].author));
        addressed.or_else(|| {
            newest.all(|one| self.posts[one].author == self.posts[first].author).then_some(first)
        })
    }

    /// A message's parent, its parent and so on.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        let parent = |&at: &usize| self.links[at].map(|link| link.parent);
        std::iter::successors(parent(&at), parent).take(MAX_STEPS)
    }

    /// Whether people wrote in this conversation before, in these files or not.
    pub fn is_follow_up(&self, at: usize) -> bool {
        let post = &self.posts[at];
        match self.links[at] {
            Some(_) => {
                self.ancestors(at).any(|one| !matches!(self.posts[one].role, Role::Automatic(_)))
            }
            None => post.stance == Stance::Reply && post.ticket.is_none(),
        }
    }

    /// Every message's fate, by position.
    pub fn fates(&self) -> Vec<Fate> {
        let mut fates: Vec<_> = (self.posts.iter())
            .map(|post| match post.role {
                Role::Customer => Fate::Waiting,
                Role::Staff => Fate::LeftOut(LeftOut::NoRequest),
                Role::Automatic(_) => Fate::LeftOut(LeftOut::Automatic),
            })
            .collect();
        // Replies that name their request go first. A guess may only take a request that is left.
        let replies = self.by_date.iter().filter(|&&at| self.posts[at].role == Role::Staff);
        let (stated, guessed): (Vec<usize>, Vec<usize>) = replies.partition(|&&at| {
            self.links[at]
                .is_some_and(|link| link.stated && self.posts[link.parent].role == Role::Customer)
        });
        let replies = stated
            .into_iter()
            .map(|at| (at, true))
            .chain(guessed.into_iter().map(|at| (at, false)));
        for (reply, stated) in replies {
            let is_customer = |&one: &usize| self.posts[one].role == Role::Customer;
            let Some(nearest) = self.ancestors(reply).find(is_customer) else { continue };
            let is_reached =
                |&one: &usize| is_customer(&one) && self.posts[reply].reaches(&self.posts[one]);
            // In a ticket, a supplier's answer may stand between the request and the reply.
            let in_ticket = self.posts[reply].ticket.is_some();
            let request = in_ticket
                .then(|| self.ancestors(reply).find(is_reached))
                .flatten()
                .unwrap_or(nearest);
            fates[reply] = if !is_reached(&request) || in_ticket && self.is_third_party(request) {
                Fate::LeftOut(LeftOut::Internal)
            } else if !stated && fates[request] != Fate::Waiting {
                Fate::LeftOut(LeftOut::FurtherReply)
            } else {
                Fate::Answers(self.resolve(request, stated, &mut fates))
            };
        }
        fates
    }

    /// Whether staff brought a message's author into a ticket, without the customer who opened it.
    fn is_third_party(&self, at: usize) -> bool {
        let earlier = || self.ancestors(at).map(|one| &self.posts[one]);
        let Some(opening) = earlier().filter(|one| one.role == Role::Customer).last() else {
            return false;
        };
        let author = self.posts[at].author;
        earlier().any(|one| {
            one.role == Role::Staff && one.recipients.contains(&author) && !one.reaches(opening)
        })
    }

    /// Marks a request as answered, with its copies and its author's earlier messages. Returns
    /// what the reply answers: in a ticket, all that the customer wrote since the last reply.
    fn resolve(&self, request: usize, stated: bool, fates: &mut [Fate]) -> Vec<usize> {
        let post = &self.posts[request];
        let mut run = vec![request];
        if post.ticket.is_some() && !stated {
            let unanswered =
                |&one: &usize| fates[one] == Fate::Waiting && self.posts[one].author == post.author;
            run.extend(self.ancestors(request).take_while(unanswered));
            run.reverse();
        }
        let earlier = self.ancestors(request).filter(|&one| self.posts[one].author == post.author);
        for one in earlier.chain([request]).flat_map(|one| self.copies(one)) {
            if fates[one] == Fate::Waiting {
                fates[one] = Fate::LeftOut(LeftOut::Answered);
            }
        }
        run.iter().for_each(|&one| fates[one] = Fate::Paired);
        run
    }

    /// A message, and the same one as it lies in other folders.
    fn copies(&self, at: usize) -> impl Iterator<Item = usize> {
        let post = &self.posts[at];
        let bearers = post.id.map_or(&[][..], |id| self.bearers(id));
        let from = bearers.partition_point(|&(_, one)| self.posts[one].date < post.date);
        let same_time = bearers[from..].iter().map(|&(_, one)| one);
        let same_time =
            same_time.take_while(move |&one| self.posts[one].date == post.date).take(MAX_STEPS);
        same_time
            .filter(move |&one| {
                (self.posts[one].author, self.posts[one].topics[0]) == (post.author, post.topics[0])
            })
            .chain([at])
    }
}
