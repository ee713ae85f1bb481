//! The whole pipeline, from files to records.

mod exports;
mod mailboxes;
mod mutations;
mod tables;

use std::io::Write;

use jiff::Timestamp;

use super::*;
use crate::{
    mail::{People, Staff},
    records::Message,
};

/// Everything that one reading reported.
#[derive(Debug, Default)]
struct Found {
    records: Vec<Record>,
    left_out: Vec<LeftOut>,
    /// The messages about what could not be read.
    faults: Vec<String>,
    notices: Vec<String>,
    likely_staff: Vec<String>,
}

impl Found {
    /// Each record's text: `request => reply` for a pair, behind `+` for a follow-up.
    fn texts(&self) -> Vec<String> {
        let text = |Message { content, .. }: &Message| {
            format!("{}{}", if content.follow_up { "+" } else { "" }, content.text)
        };
        let describe = |record: &Record| match record {
            Record::Pair { request, reply, .. } => {
                format!("{} => {}", text(request), reply.content.text)
            }
            Record::Request(request) => text(request),
            Record::Automatic(message) => format!("automatic: {}", message.content.text),
        };
        self.records.iter().map(describe).collect()
    }

    fn request(&self, at: usize) -> &Message {
        self.records[at].incoming()
    }
}

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Writes files into a fresh folder and reads it.
fn read_files(files: &[(&str, impl AsRef<[u8]>)], options: &Options) -> Found {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let mut found = Found::default();
    for event in events(vec![folder.path().to_owned()], options.clone()) {
        match event {
            Event::Record(record) => found.records.push(record),
            Event::LeftOut(why) => found.left_out.push(why),
            Event::Skipped(fault) | Event::Damaged(fault) | Event::Refused(fault) => {
                found.faults.push(fault.to_string());
            }
            Event::LikelyStaff { people, .. } => {
                found.likely_staff.extend(people.into_iter().map(|one| one.who))
            }
            Event::Notice(notice) => found.notices.push(notice),
            Event::Progress { .. } => {}
        }
    }
    found.left_out.sort();
    found
}
