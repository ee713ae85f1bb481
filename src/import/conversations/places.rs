//! Where each message lies, so that its text need not stay in memory.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
};

use crate::{
    import::sources::Source,
    mail::{Role, mbox},
};

/// How many files stay open, since requests and replies alternate between Inbox and Sent.
const KEPT_OPEN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    /// A file with one message.
    File,
    /// An mbox, from this line.
    Mbox(u64),
    /// The temporary file that holds tables' rows. This one was written in this role.
    Row(Role),
    /// The same file, for a row that was written out as mail.
    WrittenMail,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub source: usize,
    pub holder: Holder,
    pub offset: u64,
    pub length: u64,
    /// It is a colleague's forward, and stands for the customer's mail inside it.
    pub is_forward: bool,
}

impl Place {
    pub fn new(source: usize, holder: Holder, offset: u64, length: u64) -> Self {
        Self { source, holder, offset, length, is_forward: false }
    }

    pub fn line(&self) -> Option<u64> {
        if let Holder::Mbox(line) = self.holder { Some(line) } else { None }
    }
}

/// The files that hold the messages.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Vec<Source>,
    /// The rows' texts, and how many bytes they take.
    spool: Option<(BufWriter<File>, u64)>,
    open: Vec<(usize, File)>,
}

impl Files {
    pub fn number(&mut self, source: &Source) -> usize {
        if self.sources.last().is_none_or(|last| !last.is_same_file(source)) {
            self.sources.push(source.clone());
        }
        self.sources.len() - 1
    }

    /// Keeps what was made of a table's row.
    pub fn spool(&mut self, source: &Source, holder: Holder, bytes: &[u8]) -> io::Result<Place> {
        let number = self.number(source);
        let (spool, end) = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert((BufWriter::new(tempfile::tempfile()?), 0)),
        };
        spool.write_all(bytes)?;
        let place = Place::new(number, holder, *end, bytes.len() as u64);
        *end += place.length;
        Ok(place)
    }

    /// A message as it arrived.
    pub fn read(&mut self, place: Place) -> io::Result<Vec<u8>> {
        let known = self.open.iter().position(|(source, _)| *source == place.source);
        let mut file = match (&mut self.spool, known) {
            (Some((spool, _)), _)
                if matches!(place.holder, Holder::Row(_) | Holder::WrittenMail) =>
            {
                spool.flush()?;
                spool.get_ref()
            }
            (_, Some(at)) => &self.open[at].1,
            (_, None) => {
                self.open.truncate(KEPT_OPEN - 1);
                self.open.insert(0, (place.source, self.sources[place.source].open()?));
                &self.open[0].1
            }
        };
        let mut bytes = vec![0; place.length as usize];
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut bytes)?;
        if place.holder == Holder::WrittenMail {
            // More rows may follow.
            file.seek(SeekFrom::End(0))?;
        }
        Ok(if place.line().is_some() { mbox::unescape(bytes) } else { bytes })
    }
}
