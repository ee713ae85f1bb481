//! Jira's CSV, which has an issue a row and each of its comments as `date;author;text`.

use super::{
    columns::plain,
    guesses::{Sample, share},
    rows::{RowMessage, RowText},
};
use crate::{
    import::{
        dates::{DateColumn, is_date},
        skipped::Reason,
    },
    mail::{Role, Staff},
    pattern::{Pattern, pattern},
    records::Inquiry,
};

pub(super) const NOTICE: &str = "Jira's CSV does not mark internal comments. The first comment after \
    each of the reporter's is learned, unless it mentions someone else; look at them with --dry-run";

static MENTION: Pattern = pattern!(r"\[~(?:accountid:)?([^\]]+)\]");

/// Where an issue's fields are.
pub(super) struct Issues {
    key: Option<usize>,
    summary: Option<usize>,
    description: Option<usize>,
    created: Option<usize>,
    reporter: Option<usize>,
    /// Every column that names the reporter or a participant, by name or by id.
    customers: Vec<usize>,
    assignees: Vec<usize>,
    comments: Vec<usize>,
    /// Comments name their authors as those columns do, so anyone not in them is an agent.
    authors_match: bool,
}

fn comment(cell: &str) -> Option<[&str; 3]> {
    let mut fields = cell.splitn(3, ';').map(str::trim);
    let fields = [fields.next()?, fields.next()?, fields.next()?];
    (fields[1].len() < 130 && fields[0].contains(':') && is_date(fields[0])).then_some(fields)
}

fn names(cells: &[String], columns: &[usize], who: &str) -> bool {
    columns.iter().filter_map(|&at| cells.get(at)).any(|cell| cell.trim().eq_ignore_ascii_case(who))
}

impl Issues {
    /// Recognises the table by its comments.
    pub fn find(sample: &Sample) -> Option<Self> {
        let headings: Vec<_> = sample.headings.iter().map(|heading| plain(heading)).collect();
        let all = |wanted: &str| -> Vec<usize> {
            (0..headings.len())
                .filter(|&at| wanted.split(' ').any(|name| headings[at] == name))
                .collect()
        };
        let first = |wanted| all(wanted).first().copied();
        // Attachments and work logs are written in the same form.
        let comments = all(
            "comment comments kommentar kommentare commentaire comentario comentário commento opmerking komentarz комментарий コメント",
        );
        let values: Vec<_> = comments.iter().flat_map(|&at| sample.values(at)).collect();
        if share(&values, &|value| comment(value).is_some()) < 0.8 {
            return None;
        }
        let reporters = "reporter autor berichterstatter rapporteur informador relator richiedente melder zgłaszający автор 報告者";
        let assignees = "assignee bearbeiter zugewieseneperson responsable responsável assegnatario uitvoerder исполнитель 担当者";
        let with_ids = |names: &str| all(&format!("{names} {}id", names.replace(' ', "id ")));
        let mut issues = Self {
            key: first(
                "issuekey key vorgangsschlüssel schlüssel clédeticket clé clavedeincidencia clave chave 課題キー",
            ),
            summary: first(
                "summary zusammenfassung résumé resumen resumo riepilogo samenvatting podsumowanie тема 要約",
            ),
            description: first(
                "description beschreibung descripción descrição descrizione beschrijving opis описание 説明",
            ),
            created: first(
                "created erstellt création creada criado creati aangemaakt utworzono создано 作成日",
            ),
            reporter: first(reporters),
            customers: [with_ids(reporters), with_ids("customfieldrequestparticipants")].concat(),
            assignees: with_ids(assignees),
            comments,
            authors_match: false,
        };
        let people = [&issues.customers[..], &issues.assignees].concat();
        issues.authors_match = issues.reporter.is_some()
            && sample
                .rows
                .iter()
                .any(|row| issues.comments(row).any(|[_, author, _]| names(row, &people, author)));
        issues.summary.or(issues.description).map(|_| issues)
    }

    fn comments<'a>(&'a self, cells: &'a [String]) -> impl Iterator<Item = [&'a str; 3]> {
        self.comments.iter().filter_map(|&at| comment(cells.get(at)?))
    }

    /// An issue's description and comments. One that is meant for a colleague is `None`.
    pub fn messages(
        &self,
        line: u64,
        cells: &[String],
        dates: &mut DateColumn,
        staff: &Staff,
    ) -> Result<Vec<Option<RowMessage>>, Reason> {
        let cell = |at: Option<usize>| Some(cells.get(at?)?.trim()).filter(|cell| !cell.is_empty());
        let (key, reporter) = (cell(self.key), cell(self.reporter));
        let mut message = |date: Option<&str>, author: Option<&str>, text: &str, role| {
            let is_address = |who: &&str| who.contains('@');
            let content = Inquiry {
                source_id: key.map(str::to_owned),
                date: date.map(|date| dates.read(date)).transpose()?,
                customer: author.filter(|who| !is_address(who)).map(str::to_owned),
                email: author.filter(is_address).map(str::to_lowercase),
                subject: cell(self.summary).unwrap_or_default().to_owned(),
                text: MENTION.replace_all(text, "").replace("\r\n", "\n").trim().to_owned(),
                follow_up: false,
            };
            Ok::<_, Reason>(RowMessage {
                text: RowText { content, former: None, was_whole: true },
                id: None,
                parent: None,
                conversation: Some(key.map_or_else(|| line.to_string(), str::to_owned)),
                role,
                recipients: Vec::new(),
            })
        };
        let description = cell(self.description).unwrap_or_default();
        let mut messages =
            vec![Some(message(cell(self.created), reporter, description, Role::Customer)?)];
        for [date, author, text] in self.comments(cells) {
            let is_customer = |who: &str| names(cells, &self.customers, who);
            let is_agent = !is_customer(author)
                && (self.authors_match
                    || staff.include(author)
                    || names(cells, &self.assignees, author));
            let is_internal = author.is_empty()
                || is_agent && MENTION.captures_iter(text).any(|mention| !is_customer(&mention[1]));
            let (role, author) = match is_agent {
                true => (Role::Staff, Some(author)),
                false => {
                    (Role::Customer, reporter.filter(|_| is_customer(author)).or(Some(author)))
                }
            };
            messages
                .push((!is_internal).then(|| message(Some(date), author, text, role)).transpose()?);
        }
        Ok(messages)
    }
}
