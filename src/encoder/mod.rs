//! The sentence encoder, which turns a text into a vector that stands for its meaning.
//!
//! [`Embeddings`] is what the engine uses: an encoder, and the vectors that it has already made.
//! The encoder is a pretrained BERT that runs in this process, so no text leaves the machine.
//!
//! ```
//! use replydesk::encoder::{Embeddings, HashedWords, cosine};
//!
//! let embeddings = Embeddings::in_memory(HashedWords);
//! let vectors = embeddings.embed(&["my parcel is late", "a late parcel", "wrong password"])?;
//! assert!(cosine(&vectors[0], &vectors[1]) > cosine(&vectors[0], &vectors[2]));
//! # Ok::<(), replydesk::encoder::EncoderError>(())
//! ```

mod bert;
mod cache;
mod embeddings;
mod hashed;
mod hub;
mod library;
mod vectors;

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

pub use bert::Bert;
pub use embeddings::Embeddings;
pub use hashed::HashedWords;
pub use hub::{Downloaded, HubModel, Pinned};
pub use library::{Library, Source};
pub use vectors::{Vector, cosine, cosines, nearest, quantise};

use crate::records::{Inquiry, Pair};

/// Something that turns texts into vectors.
pub trait Encode: Send + Sync + fmt::Debug {
    /// Stands for the model. Vectors may be compared only if their encoders have the same id.
    fn id(&self) -> u64;

    /// What people call the model.
    fn name(&self) -> &str;

    /// The length of each vector.
    fn dimensions(&self) -> usize;

    /// One vector for each text, of any magnitude. No text's vector depends on the others.
    fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>>;
}

/// Why an encoder could not be made or used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EncoderError {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// The model is not of a kind that can be run.
    #[error(
        "this model cannot be used as the encoder: {0}. Choose a sentence-transformers model of \
         the BERT type, with config.json, tokenizer.json and model.safetensors"
    )]
    Unsupported(String),
    /// The settings name a folder that is not there.
    #[error(
        "there is no folder {}; set learning.encoder to a folder, a model such as owner/name, \
         \"auto\" or \"none\"",
        .0.display()
    )]
    NoFolder(PathBuf),
    /// The settings ask for no encoder.
    #[error("learning.encoder is \"none\", so there is nothing to fetch; set it to \"auto\"")]
    Off,
    /// The hub did not give the model.
    #[error(
        "cannot download {name}: {cause}. Suggestions go by words meanwhile. Try `replydesk \
         encoder fetch` again, name a mirror in HF_ENDPOINT, or set learning.encoder to a folder"
    )]
    Download {
        /// The model.
        name: String,
        /// What went wrong.
        cause: String,
    },
    /// The prepared model is not as it was written.
    #[error("the encoder's file {} is damaged; run `replydesk encoder fetch`", .0.display())]
    Damaged(PathBuf),
}

/// The result of anything in this module.
pub type Result<T> = std::result::Result<T, EncoderError>;

fn at_path<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| EncoderError::File { path: path.to_owned(), cause: cause.to_string() })
}

/// The text that stands for a request: its subject, and then what the customer wrote.
pub fn request_text(inquiry: &Inquiry) -> String {
    format!("{}\n{}", inquiry.subject, inquiry.text).trim().to_owned()
}

/// The text that stands for a pair's reply.
pub fn reply_text(pair: &Pair) -> &str {
    &pair.response
}
