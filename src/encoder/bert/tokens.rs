//! Splits a text into the model's tokens.
//!
//! The `tokenizers` library normalises the text and finds its words. Words are split here, against
//! a sorted vocabulary, because the library takes most of a second to load 250,000 pieces.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;
use tokenizers::{
    Encoding, NormalizerWrapper, OffsetReferential, OffsetType, PostProcessor,
    PostProcessorWrapper, PreTokenizedString, PreTokenizer, PreTokenizerWrapper, Token,
    tokenizer::Normalizer,
};

use super::{
    MOST_TOKENS,
    file::{Tensors, Writer},
    unsupported,
};
use crate::encoder::Result;

/// No more of a text is looked at, however few tokens it has given.
const MOST_BYTES: usize = 64 * MOST_TOKENS;

/// A text is normalised in parts of about this size, until it has given enough tokens.
const BYTES_PER_PART: usize = 128;

/// How much less likely than the rarest piece an unknown character is, as in SentencePiece.
const UNKNOWN_PENALTY: f32 = 10.0;

/// What is needed of `tokenizer.json`.
#[derive(Deserialize)]
pub(super) struct Published {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    post_processor: PostProcessorWrapper,
    #[serde(default)]
    added_tokens: Vec<Added>,
    model: PublishedModel,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
}

/// Older files do not name the kind of model, so it is told from the fields.
#[derive(Deserialize)]
#[serde(untagged, expecting = "its model is neither WordPiece nor Unigram")]
enum PublishedModel {
    WordPiece {
        vocab: BTreeMap<String, u32>,
        unk_token: String,
        continuing_subword_prefix: String,
        max_input_chars_per_word: usize,
    },
    Unigram {
        vocab: Vec<(String, f32)>,
        unk_id: u32,
    },
}

#[derive(Serialize, Deserialize)]
enum Splitting {
    /// The longest piece first (Wu et al. 2016).
    WordPiece { continuation: String, longest_word: usize },
    /// The likeliest sequence of pieces (Kudo 2018).
    Unigram { unknown_score: f32 },
}

#[derive(Serialize, Deserialize)]
struct Rules {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    splitting: Splitting,
    unknown: u32,
    opening: u32,
    closing: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Piece {
    /// Where its text lies among the spellings.
    start: u32,
    end: u32,
    token: u32,
    /// The logarithm of its probability.
    score: f32,
}

pub(super) fn prepare(published: Published, vocabulary: usize, file: &mut Writer) -> Result<()> {
    let Published { normalizer, pre_tokenizer, post_processor, added_tokens, model } = published;
    let (mut entries, unknown, splitting): (Vec<_>, _, _) = match model {
        PublishedModel::WordPiece {
            vocab,
            unk_token,
            continuing_subword_prefix: continuation,
            max_input_chars_per_word: longest_word,
        } => {
            let unknown = vocab.get(&unk_token).copied().unwrap_or(u32::MAX);
            let entries = vocab.into_iter().map(|(text, token)| (text, token, 0.0));
            (entries.collect(), unknown, Splitting::WordPiece { continuation, longest_word })
        }
        PublishedModel::Unigram { vocab, unk_id } => {
            let rarest = vocab.iter().fold(0.0, |least, (_, score)| score.min(least));
            let entries = vocab.into_iter().zip(0..).map(|((text, score), id)| (text, id, score));
            (
                entries.collect(),
                unk_id,
                Splitting::Unigram { unknown_score: rarest - UNKNOWN_PENALTY },
            )
        }
    };
    let word = Encoding::from_tokens(vec![Token::new(unknown, String::new(), (0, 0))], 0);
    let framed = post_processor.process(word, None, true).map_err(unsupported)?;
    let &[opening, _, closing] = framed.get_ids() else {
        return Err(unsupported("its tokenizer does not put one token at each end of a text"));
    };
    let mut tokens = entries.iter().map(|entry| entry.1).chain([unknown, opening, closing]);
    if tokens.any(|token| token as usize >= vocabulary) {
        return Err(unsupported("its tokenizer has tokens that the model lacks"));
    }
    // A customer who writes "[SEP]" or "</s>" has written text.
    entries.retain(|(_, token, _)| added_tokens.iter().all(|added| added.id != *token));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let (mut spellings, mut pieces) = (String::new(), Vec::new());
    for (text, token, score) in entries {
        let start = spellings.len() as u32;
        spellings += &text;
        pieces.push(Piece { start, end: spellings.len() as u32, token, score });
    }
    file.put("spellings", spellings.as_bytes());
    file.put("pieces", &pieces);
    file.put_json(
        "rules",
        &Rules { normalizer, pre_tokenizer, splitting, unknown, opening, closing },
    );
    Ok(())
}

pub(super) struct Tokeniser {
    rules: Rules,
    /// In the order of their spellings.
    pieces: OwnedBytes,
    spellings: OwnedBytes,
}

impl Tokeniser {
    pub fn load(tensors: &Tensors) -> Result<Self> {
        let (pieces, spellings) = (tensors.mapped("pieces")?, tensors.mapped("spellings")?);
        Ok(Self { rules: tensors.json("rules")?, pieces, spellings })
    }

    /// At most [`MOST_TOKENS`], with the opening and closing ones.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let mut tokens = vec![self.rules.opening];
        let mut rest = &text[..text.floor_char_boundary(MOST_BYTES)];
        while !rest.is_empty() && tokens.len() < MOST_TOKENS - 1 {
            let space = rest.bytes().skip(BYTES_PER_PART).position(|byte| byte == b' ');
            let part;
            (part, rest) = rest.split_at(space.map_or(rest.len(), |space| BYTES_PER_PART + space));
            // A part that the library's patterns give up on adds no tokens.
            self.split_part(part, &mut tokens).ok();
        }
        tokens.truncate(MOST_TOKENS - 1);
        tokens.push(self.rules.closing);
        tokens
    }

    fn split_part(&self, part: &str, tokens: &mut Vec<u32>) -> tokenizers::Result<()> {
        let mut words = PreTokenizedString::from(part);
        if let Some(normalizer) = &self.rules.normalizer {
            words.normalize(|text| normalizer.normalize(text))?;
        }
        if let Some(pre_tokenizer) = &self.rules.pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        for (word, ..) in words.get_splits(OffsetReferential::Normalized, OffsetType::None) {
            match &self.rules.splitting {
                Splitting::WordPiece { continuation, longest_word } => {
                    let fits = word.chars().count() <= *longest_word;
                    let pieces = fits.then(|| self.longest_pieces(word, continuation)).flatten();
                    tokens.extend(pieces.unwrap_or_else(|| vec![self.rules.unknown]));
                }
                Splitting::Unigram { unknown_score } => {
                    tokens.extend(self.likeliest_pieces(word, *unknown_score));
                }
            }
        }
        Ok(())
    }

    /// Every piece with which `lead` and then `text` begins, shortest first, and how many bytes of
    /// `text` it covers.
    fn prefixes(&self, lead: &str, text: &str) -> impl Iterator<Item = (usize, Piece)> {
        let mut pieces: &[Piece] = bytemuck::cast_slice(&self.pieces);
        let narrowed = lead.bytes().chain(text.bytes()).enumerate().map_while(move |(at, byte)| {
            let spelt = |piece: &Piece| {
                self.spellings[piece.start as usize..piece.end as usize].get(at).copied()
            };
            pieces = &pieces[pieces.partition_point(|piece| spelt(piece) < Some(byte))..];
            pieces = &pieces[..pieces.partition_point(|piece| spelt(piece) == Some(byte))];
            pieces.first().map(|&shortest| (at + 1, shortest))
        });
        narrowed
            .filter(|(length, piece)| (piece.end - piece.start) as usize == *length)
            .filter(|(length, _)| *length > lead.len())
            .map(|(length, piece)| (length - lead.len(), piece))
    }

    fn longest_pieces(&self, mut word: &str, continuation: &str) -> Option<Vec<u32>> {
        let mut tokens = Vec::new();
        while !word.is_empty() {
            let lead = if tokens.is_empty() { "" } else { continuation };
            let (length, piece) = self.prefixes(lead, word).last()?;
            tokens.push(piece.token);
            word = &word[length..];
        }
        Some(tokens)
    }

    /// Viterbi's search. A run of unknown characters becomes one token.
    fn likeliest_pieces(&self, word: &str, unknown_score: f32) -> Vec<u32> {
        #[derive(Clone, Copy)]
        struct Step {
            score: f64,
            from: usize,
            token: u32,
        }
        let unknown = self.rules.unknown;
        let mut best = vec![Step { score: f64::MIN, from: 0, token: unknown }; word.len() + 1];
        best[0].score = 0.0;
        for (from, character) in word.char_indices() {
            let known =
                self.prefixes("", &word[from..]).map(|(n, piece)| (n, piece.token, piece.score));
            for (length, token, score) in
                known.chain([(character.len_utf8(), unknown, unknown_score)])
            {
                let score = best[from].score + f64::from(score);
                if score > best[from + length].score {
                    best[from + length] = Step { score, from, token };
                }
            }
        }
        let (mut tokens, mut end) = (Vec::new(), word.len());
        while end > 0 {
            tokens.push(best[end].token);
            end = best[end].from;
        }
        tokens.dedup_by(|a, b| *a == unknown && *b == unknown);
        tokens.reverse();
        tokens
    }
}
