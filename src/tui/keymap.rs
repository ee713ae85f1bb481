//! The one table of commands. It feeds key handling, the footer, the help and the settings.

use std::collections::BTreeMap;

use crossterm::event::KeyEvent;

use super::key::Key;
use crate::desk::settings::Keys;

/// What has the keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// The queue or the guide, with no dialog over it.
    Queue,
    /// One of the trainer's views, with no dialog over it.
    Trainer,
    /// The reply editor.
    Editor,
    /// A dialog to read or to choose from.
    List,
    /// A dialog to type into.
    Field,
}

impl Context {
    /// Where text is typed, a plain character is never a command.
    fn allows(self, key: Key) -> bool {
        matches!(self, Self::Queue | Self::Trainer | Self::List) || !key.is_text()
    }
}

/// A row of the table.
#[derive(Debug)]
pub struct Entry {
    pub command: Command,
    /// Its name under `[keys]` in the settings.
    pub name: &'static str,
    /// Its heading in the help.
    pub section: &'static str,
    pub help: &'static str,
    contexts: &'static [Context],
    defaults: &'static str,
}

macro_rules! commands {
    ($($section:literal {
        $($command:ident $name:literal $keys:literal [$($context:ident)*] $help:literal)*
    })*) => {
        /// Something that a key can ask for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($(#[doc = $help] $command,)*)* }

        /// In the order of [`Command`].
        pub const ENTRIES: &[Entry] = &[$($(Entry {
            command: Command::$command,
            name: $name,
            section: $section,
            help: $help,
            contexts: &[$(Context::$context),*],
            defaults: $keys,
        },)*)*];
    };
}

commands! {
    "Answering" {
        Accept "accept" "a" [Queue] "Send the reply on screen"
        Edit "edit" "e" [Queue List] "Edit the reply on screen"
        Write "write" "w" [Queue] "Write a reply afresh"
        EditOutside "edit-outside" "E ctrl+g" [Queue Editor] "Edit the reply in $EDITOR"
        ModelDraft "model-draft" "i" [Queue] "Have the language model write a draft, or cancel that"
        Instruct "instruct" "I ctrl+t" [Queue Editor] "Instruct the model, or have it write your notes out"
        Options "options" "o ctrl+o" [Queue Editor List] "Set To, Cc, learning and a follow-up"
        Group "group" "A" [Queue] "Answer together the selected, or all that get this reply"
        NewMail "new-mail" "N" [Queue] "Start a new mail"
        Outbox "outbox" "U" [Queue] "Decide about mail that is stuck, or may not have gone"
        Undo "undo" "u" [Queue Trainer] "Take back the last reply, move or replaced draft"
        DiscardDraft "discard-draft" "D" [Queue] "Discard your draft"
    }
    "Candidates" {
        DocRet "doc-ret" "1" [Queue] "Choose Doc-Ret's candidate"
        DocPred "doc-pred" "2" [Queue] "Choose Doc-Pred's candidate"
        SentPred "sent-pred" "3" [Queue] "Choose Sent-Pred's candidate"
        SentHybrid "sent-hybrid" "4" [Queue] "Choose Sent-Hybrid's candidate"
        FirstCase "first-case" "5" [Queue] "With no good match, edit the nearest past reply"
        SecondCase "second-case" "6" [Queue] "Edit the second nearest past reply"
        ShowDraft "draft" "0" [Queue] "Choose your draft"
        NextCandidate "next-candidate" "l right" [Queue] "Choose the next candidate"
        PreviousCandidate "previous-candidate" "h left" [Queue] "Choose the previous candidate"
        Sentences "sentences" "s" [Queue] "Drop sentences, or pull some in from other candidates"
        Sources "sources" "p" [Queue] "Show the past cases behind the candidate"
        Flag "flag" "!" [Queue] "Flag the candidate as bad, for the trainer"
        Refresh "refresh" "r" [Queue] "Show the newer candidates, when there are some"
        Search "search" "/" [Queue Trainer] "Search the history, and use a past reply"
    }
    "Prepared texts" {
        InsertAnswer "insert-answer" "v ctrl+r" [Queue Editor] "Insert an approved answer by its name"
        Nominate "nominate" "Y" [Queue] "Propose this reply as an approved answer"
        FirstLink "link-1" "7 alt+7" [Queue Editor] "Insert the link of the first article"
        SecondLink "link-2" "8 alt+8" [Queue Editor] "Insert the link of the second article"
        ThirdLink "link-3" "9 alt+9" [Queue Editor] "Insert the link of the third article"
        Passage "passage" "C alt+c" [Queue Editor] "Insert the passage of the best imported article"
        Articles "articles" "b ctrl+l" [Queue Editor] "Read and search the help articles"
    }
    "The request" {
        Conversation "conversation" "c enter" [Queue] "Read the conversation, notes and attachments"
        Earlier "earlier" "H" [Queue] "Read this customer's earlier requests"
        Original "original" "O" [Queue] "Read the mail as it arrived"
        SaveAttachments "save-attachments" "V" [Queue] "Save the attachments"
        Note "note" "n" [Queue] "Add an internal note"
        Escalate "escalate" "x" [Queue] "Escalate, with a note"
        Close "close" "d" [Queue] "Close without a reply"
        Reopen "reopen" "R" [Queue] "Put back in the queue"
        Snooze "snooze" "z" [Queue] "Hide until later"
        Merge "merge" "m" [Queue] "Merge the sender's duplicates into this request"
        Block "block" "B" [Queue] "Block the sender"
        Tag "tag" "#" [Queue] "Add or remove tags"
        Priority "priority" "P" [Queue] "Set the priority, and so the deadline"
        Take "take" "t" [Queue] "Make it yours, even from a colleague, or let it go"
        Assign "assign" "T" [Queue] "Give it to a colleague"
    }
    "Finding and selecting" {
        Find "find" "S" [Queue] "Find requests by words, customer, owner, tag or age"
        SaveFilter "save-filter" "ctrl+s" [Queue Field] "Save the search as a filter for the team"
        RemoveFilter "remove-filter" "" [Queue] "Remove the saved filter on screen"
        Sort "sort" "=" [Queue] "Sort by deadline, priority, oldest or newest"
        Select "select" "space" [Queue] "Select the request, to act on several at once"
        SelectAll "select-all" "*" [Queue] "Select all that are listed, or none"
        Back "back" "esc" [Queue] "Drop the selection, or else the search"
    }
    "Moving about" {
        Down "down" "j down" [Queue Trainer List Field] "Move down"
        Up "up" "k up" [Queue Trainer List Field] "Move up"
        PageDown "page-down" "pagedown" [Queue Trainer List Field] "Move down a page"
        PageUp "page-up" "pageup" [Queue Trainer List Field] "Move up a page"
        First "first" "g home" [Queue Trainer List] "Go to the top"
        Last "last" "G end" [Queue Trainer List] "Go to the bottom"
        ReplyDown "reply-down" "J ctrl+f" [Queue Trainer List Field] "Scroll the reply down"
        ReplyUp "reply-up" "K ctrl+b" [Queue Trainer List Field] "Scroll the reply up"
        RequestDown "request-down" "ctrl+d" [Queue Editor] "Scroll the request down"
        RequestUp "request-up" "ctrl+u" [Queue Editor] "Scroll the request up"
        NextFilter "next-filter" "f ]" [Queue Trainer] "Show the next filter"
        PreviousFilter "previous-filter" "F [" [Queue Trainer] "Show the previous filter"
        List "list" "L" [Queue] "Show more of the list, or less"
        WhatIsNew "what-is-new" "+" [Queue] "Open the requests of a new kind, or this week's topics"
        ShowApprove "review-answers" "&" [Queue Trainer] "Review the proposed answers"
        NextView "next-view" "tab" [Queue Trainer] "Show the next view"
        PreviousView "previous-view" "backtab" [Queue Trainer] "Show the previous view"
        Palette "palette" ": ctrl+p" [Queue Trainer] "Find a command by its words, and run it"
        FetchEncoder "fetch-encoder" "M" [Queue Trainer] "Download the encoder, to match by meaning"
        Help "help" "? f1" [Queue Trainer Editor] "List the keys"
        Quit "quit" "q" [Queue Trainer] "Quit, as Ctrl+C does anywhere"
    }
    "In the trainer's views" {
        Open "open" "enter" [Trainer] "Read the selected item at full size"
        More "more" "l right +" [Trainer] "Raise a setting, or go to the next list or candidate"
        Less "less" "h left -" [Trainer] "Lower a setting, or go to the previous list or candidate"
        Save "save" "s" [Trainer] "Save the settings being tried"
        Reset "reset" "D" [Trainer] "Go back to the saved settings"
        Approve "approve" "a" [Trainer] "Approve the proposed answer"
        Change "change" "c" [Trainer] "Change an answer, or rename a topic"
        MergeTopics "merge-topics" "m" [Trainer] "Merge a topic into another"
        Retire "retire" "x" [Trainer] "Stop offering a reply or a sentence"
        Pin "pin" "p" [Trainer] "Pin the wording that stands for a cluster"
        Replace "replace" "r" [Trainer] "Replace an outdated fact in every suggestion"
        MarkPrivate "mark-private" "P" [Trainer] "Mark a value as private"
        MarkOwn "mark-own" "O" [Trainer] "Mark a value as the desk's own"
        WriteAnswer "write-answer" "w" [Trainer] "Write an answer, with example requests"
        UndoCorrection "undo-correction" "U" [Trainer] "Undo the selected correction, or your last"
        RateNotAtAll "rate-0" "0" [Trainer] "Rate a candidate not at all informative"
        RateALittle "rate-1" "1" [Trainer] "Rate it a little informative"
        RateFairly "rate-2" "2" [Trainer] "Rate it fairly informative"
        RateVery "rate-3" "3" [Trainer] "Rate it very informative"
        Evaluate "evaluate" "e" [Trainer] "Run the evaluation, in Results"
        ShowQueue "show-queue" "esc" [Trainer] "Go back to the queue"
    }
    "In the editor" {
        Send "send" "ctrl+s" [Editor List] "Send the reply, or the ticked replies of a group"
        Complete "complete" "tab" [Editor] "Take the offered words, or go to the next slot"
        NextSlot "next-slot" "ctrl+n" [Editor] "Go to the next unfilled slot"
        UndoEdit "undo-edit" "ctrl+z" [Editor] "Undo a change"
        RedoEdit "redo-edit" "ctrl+y" [Editor] "Redo a change"
    }
    "In dialogs" {
        Leave "leave" "esc q" [Editor List Field] "Leave; the editor keeps its draft"
        Choose "choose" "enter" [List Field] "Apply"
        Confirm "confirm" "y" [List] "Send after a last look"
        Toggle "toggle" "space" [List] "Tick or untick"
        TickAlike "tick-alike" "*" [List] "In a group, tick all with the same holds as this one"
        NextField "next-field" "tab" [Field] "Go to the next field"
        MoveLater "move-later" ">" [List] "Move a sentence later"
        MoveEarlier "move-earlier" "<" [List] "Move a sentence earlier"
    }
}

/// Those that use the nearest past cases, in order.
pub const CASE_COMMANDS: [Command; 2] = [Command::FirstCase, Command::SecondCase];

/// A mistake under `[keys]`.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeymapError {
    /// No action has this name.
    #[error("[keys] has no action called {0:?}; use one of: {names}", names = action_names())]
    Action(String),
    /// No key has this name.
    #[error("[keys] names {0:?}, which is no key; write keys as a, A, ctrl+a, alt+enter or f2")]
    Key(String),
    /// Two actions that apply at once were given one key.
    #[error("[keys] gives {0} to both {1} and {2}; change one of them")]
    Clash(String, &'static str, &'static str),
    /// An action could never be reached while typing.
    #[error("[keys] leaves {0} no key that works while typing; give it one such as ctrl+t or f2")]
    OnlyText(&'static str),
}

fn action_names() -> String {
    ENTRIES.iter().map(|entry| entry.name).collect::<Vec<_>>().join(", ")
}

/// The keys of every command.
#[derive(Clone, Debug)]
pub struct Keymap {
    /// In the order of [`Command`].
    keys: Vec<Vec<Key>>,
}

impl Keymap {
    /// The default keys, changed as the settings say. A key that they give is taken from any
    /// action that had it by default.
    pub fn new(settings: &BTreeMap<String, Keys>) -> Result<Self, KeymapError> {
        let parse = |name: &str| Key::parse(name).ok_or_else(|| KeymapError::Key(name.to_owned()));
        let defaults =
            ENTRIES.iter().map(|entry| entry.defaults.split_whitespace().map(parse).collect());
        let mut keys: Vec<Vec<Key>> = defaults.collect::<Result<_, _>>()?;
        let mut set = Vec::new();
        for (name, names) in settings {
            let entry = ENTRIES.iter().find(|entry| entry.name == name);
            let entry = entry.ok_or_else(|| KeymapError::Action(name.clone()))?;
            let own = names.names().iter().map(|name| parse(name));
            keys[entry.command as usize] = own.collect::<Result<_, _>>()?;
            set.push(entry);
        }
        for entry in set {
            for key in keys[entry.command as usize].clone() {
                for other in ENTRIES.iter().filter(|other| entry.competes_with(other, key)) {
                    let theirs = &mut keys[other.command as usize];
                    if theirs.contains(&key) && settings.contains_key(other.name) {
                        return Err(KeymapError::Clash(key.to_string(), entry.name, other.name));
                    }
                    theirs.retain(|&one| one != key);
                }
            }
        }
        let keymap = Self { keys };
        for command in [Command::Send, Command::Leave] {
            if keymap.key(command, Context::Editor).is_none() {
                return Err(KeymapError::OnlyText(ENTRIES[command as usize].name));
            }
        }
        Ok(keymap)
    }

    /// What a key asks for.
    pub(super) fn command(&self, event: KeyEvent, context: Context) -> Option<Command> {
        let key = Some(Key::from(event)).filter(|&key| context.allows(key))?;
        let mut entries = ENTRIES.iter().filter(|entry| entry.applies_in(context));
        entries.find(|entry| self.keys(entry.command).contains(&key)).map(|entry| entry.command)
    }

    pub(super) fn keys(&self, command: Command) -> &[Key] {
        &self.keys[command as usize]
    }

    /// The first of a command's keys that works in a context.
    pub(super) fn key(&self, command: Command, context: Context) -> Option<Key> {
        self.keys(command).iter().copied().find(|&key| context.allows(key))
    }

    /// How a sentence on the screen names a command's key.
    pub(super) fn name(&self, command: Command) -> String {
        self.keys(command).first().map_or_else(|| "(no key)".to_owned(), Key::to_string)
    }
}

impl Entry {
    pub fn applies_in(&self, context: Context) -> bool {
        self.contexts.contains(&context)
    }

    fn competes_with(&self, other: &Self, key: Key) -> bool {
        let is_shared = |context: &Context| other.contexts.contains(context) && context.allows(key);
        self.command != other.command && self.contexts.iter().any(is_shared)
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;

    use super::*;
    use crate::desk::settings::Settings;

    fn keymap(keys: &str) -> Result<Keymap, KeymapError> {
        Keymap::new(&Settings::parse(&format!("[keys]\n{keys}")).unwrap().keys)
    }

    #[test]
    fn the_default_keys_do_not_clash() {
        let stated = ENTRIES.iter().map(|entry| {
            format!(
                "{} = {:?}\n",
                entry.name,
                entry.defaults.split_whitespace().collect::<Vec<_>>()
            )
        });
        assert_eq!(keymap(&stated.collect::<String>()).unwrap().keys, keymap("").unwrap().keys);
    }

    #[test]
    fn a_set_key_is_taken_from_its_default_action() {
        let keymap = keymap("down = 'n'").unwrap();
        let command = |c, context| keymap.command(KeyCode::Char(c).into(), context);
        assert_eq!(command('n', Context::Queue), Some(Command::Down));
        assert_eq!((command('j', Context::Queue), command('n', Context::Field)), (None, None));
        assert!(keymap.keys(Command::Note).is_empty());
    }

    #[test]
    fn mistakes_are_named() {
        for (keys, error) in [
            ("acept = 'a'", KeymapError::Action("acept".into())),
            ("accept = 'hyper+a'", KeymapError::Key("hyper+a".into())),
            ("accept = 'b'\nedit = 'b'", KeymapError::Clash("b".into(), "accept", "edit")),
            ("send = 'S'", KeymapError::OnlyText("send")),
        ] {
            assert_eq!(keymap(keys).unwrap_err(), error);
        }
    }

    #[test]
    fn the_manual_lists_every_action_with_its_keys() {
        let manual = include_str!("../../docs/settings.md");
        for Entry { name, defaults, help, .. } in ENTRIES {
            let keys: Vec<_> = defaults.split_whitespace().map(|key| format!("`{key}`")).collect();
            let row = format!("| `{name}` | {} | {help} |", keys.join(" "));
            assert!(manual.contains(&row), "docs/settings.md lacks: {row}");
        }
    }
}
