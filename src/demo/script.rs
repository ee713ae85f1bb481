//! The files of `assets/demo`, parsed once.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::desk::Priority;

pub static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let mut table = toml::Table::new();
    for file in [
        include_str!("../../assets/demo/voices.toml"),
        include_str!("../../assets/demo/topics.toml"),
        include_str!("../../assets/demo/matters.toml"),
        include_str!("../../assets/demo/specifics.toml"),
        include_str!("../../assets/demo/problems.toml"),
        include_str!("../../assets/demo/oddities.toml"),
        include_str!("../../assets/demo/waiting.toml"),
        include_str!("../../assets/demo/articles.toml"),
    ] {
        table.extend(file.parse::<toml::Table>().expect("the bundled demo files are TOML"));
    }
    table.try_into().expect("the bundled demo files fit the script")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub request_layout: String,
    pub reply_layout: String,
    /// Given names and family names that go together, each separated by spaces.
    pub names: Vec<(String, String)>,
    pub mail_hosts: Vec<String>,
    pub lists: BTreeMap<String, Vec<String>>,
    pub matters_subject: String,
    pub matters_opening: String,
    pub matters_reply: String,
    pub fact_subject: String,
    pub fact_opening: String,
    pub fact_reply: String,
    pub problem_remark: String,
    pub oddity_subject: String,
    #[serde(rename = "topic")]
    pub topics: Vec<Topic>,
    #[serde(rename = "matter")]
    pub matters: Vec<Question>,
    #[serde(rename = "frame")]
    pub frames: Vec<Frame>,
    #[serde(rename = "fact")]
    pub facts: Vec<Question>,
    #[serde(rename = "problem")]
    pub problems: Vec<Problem>,
    #[serde(rename = "oddity")]
    pub oddities: Vec<Question>,
    #[serde(rename = "request")]
    pub waiting: Vec<WaitingRequest>,
    #[serde(rename = "article")]
    pub articles: Vec<Article>,
}

/// A common subject with a whole stock reply.
#[derive(Deserialize)]
pub struct Topic {
    pub weight: usize,
    pub subject: String,
    pub asks: Vec<String>,
    pub reply: String,
    /// The reply in the later half of the history.
    pub reworded: Option<String>,
    /// The name under which the reply is an approved answer.
    pub approved: Option<String>,
    /// What colleagues tag such requests.
    pub tag: Option<String>,
    /// Whom they escalate them to.
    pub escalate: Option<String>,
}

/// A question with a short answer.
#[derive(Deserialize)]
pub struct Question {
    pub ask: String,
    pub answer: String,
}

/// A stock reply in which one sentence repeats what the request named.
#[derive(Deserialize)]
pub struct Frame {
    pub subject: String,
    pub asks: Vec<String>,
    pub reply: String,
}

/// A rare fault with an answer of its own.
#[derive(Deserialize)]
pub struct Problem {
    pub subject: String,
    pub ask: String,
    pub answer: String,
}

#[derive(Deserialize)]
pub struct WaitingRequest {
    pub minutes_old: i64,
    #[serde(default)]
    pub priority: Priority,
    pub escalated_to: Option<String>,
    pub customer: String,
    pub email: String,
    pub subject: String,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Article {
    pub title: String,
    pub url: String,
    pub text: String,
}
