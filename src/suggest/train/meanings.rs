//! What each request and reply means, in coordinates that are fitted to the desk.
//!
//! An encoder's vectors mostly say that a text is about this desk's product. Whitening removes
//! that. Canonical coordinates keep only what a request says about its reply, such as whether it
//! is praise or a complaint, and let a request be compared with a reply.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sensitivity::Sensitivity;
use crate::{
    encoder::{self, Embeddings, Vector, cosine, cosines, nearest, quantise},
    learn::canonical::Canonical,
    simd::{add_scaled, vectorised},
    suggest::{ModelError, history::Reading, ids::PairIndex, snapshot::Column},
};

const DIRECTIONS: usize = 96;
/// The coordinates are fitted on at most this many of the newest pairs.
const MOST_FITTED: usize = 16_000;
/// A search by meaning scans this many of the newest pairs. Older ones are found by their words.
const MOST_SCANNED: usize = 60_000;
/// Training encodes this many of the newest pairs itself, and takes the rest only if they are cached.
const ALWAYS_ENCODED: usize = 200;
/// The mean vector counts for half once it is that of this many pairs.
const MEAN_PRIOR: f32 = 20.0;
/// Vectors are mapped this many at a time.
const BATCH: usize = 512;

/// A text's two unit vectors, end to end: the whitened one, and then the canonical one.
#[derive(Clone, Copy)]
pub struct Meaning<'a>(pub &'a [i8]);

impl Meaning<'_> {
    /// The cosine of two requests, or of two replies, in all that they say.
    pub fn whitened(self, other: Meaning) -> f32 {
        let split = self.0.len() - DIRECTIONS;
        cosine(&self.0[..split], &other.0[..split])
    }

    /// The cosine of any two texts, in what ties requests to replies.
    pub fn canonical(self, other: Meaning) -> f32 {
        let split = self.0.len() - DIRECTIONS;
        cosine(&self.0[split..], &other.0[split..])
    }

    /// Both cosines with each of some meanings that lie end to end.
    pub fn compare(self, others: &[i8], whitened: &mut [f32], canonical: &mut [f32]) {
        let (split, others) = (self.0.len() - DIRECTIONS, others.chunks_exact(self.0.len()));
        cosines(&self.0[..split], others.clone().map(|other| &other[..split]), whitened);
        cosines(&self.0[split..], others.map(|other| &other[split..]), canonical);
    }
}

/// The requests, or the replies.
#[derive(Serialize, Deserialize)]
struct Side {
    mean: Array1<f32>,
    /// The matrix from centred unit vectors to both kinds of coordinates, row after row.
    map: Column<f32>,
    /// Each pair's [`Meaning`]; zeros if it has not been encoded.
    rows: Column<i8>,
}

impl Side {
    fn width(&self) -> usize {
        self.mean.len() + DIRECTIONS
    }

    fn row(&self, pair: PairIndex) -> Meaning<'_> {
        Meaning(self.rows.slice(pair.index() * self.width()..(pair.index() + 1) * self.width()))
    }

    /// The [`Meaning`] of each vector, end to end.
    fn place(&self, vectors: &[Option<&Vector>]) -> Vec<i8> {
        let shape = (self.mean.len(), self.width());
        let entries = self.map.slice(0..shape.0 * shape.1);
        let map =
            ArrayView2::from_shape(shape, entries).expect("the map has a row for each dimension");
        let centred = centred(vectors, &self.mean);
        // For one row, packing the matrix for a product would cost more than the product.
        let placed = if vectors.len() == 1 {
            let mut sum = vec![0.0; shape.1];
            vectorised(
                #[inline(always)]
                || {
                    for (&value, row) in centred.iter().zip(entries.chunks_exact(shape.1)) {
                        add_scaled(&mut sum, value, row);
                    }
                },
            );
            Array1::from(sum).insert_axis(Axis(0))
        } else {
            centred.dot(&map)
        };
        let mut meanings = Vec::with_capacity(placed.len());
        for row in placed.rows() {
            let row = row.to_vec();
            meanings.extend([&row[..shape.0], &row[shape.0..]].map(quantise).concat());
        }
        meanings
    }

    fn extend(&mut self, vectors: &[Option<&Vector>]) {
        let placed: Vec<_> = vectors.par_chunks(BATCH).map(|batch| self.place(batch)).collect();
        placed.iter().for_each(|batch| self.rows.extend(batch));
    }
}

fn unit(vector: &[i8]) -> Array1<f32> {
    normalised(ArrayView1::from(vector).mapv(f32::from))
}

fn normalised(vector: Array1<f32>) -> Array1<f32> {
    let length = vector.dot(&vector).sqrt();
    vector * length.max(f32::MIN_POSITIVE).recip()
}

/// Unit rows, each in the direction of its vector less the mean.
fn centred(vectors: &[Option<&Vector>], mean: &Array1<f32>) -> Array2<f32> {
    let mut rows = Array2::zeros((vectors.len(), mean.len()));
    for (mut row, vector) in rows.rows_mut().into_iter().zip(vectors) {
        if let Some(vector) = vector {
            row.assign(&normalised(unit(vector) - mean));
        }
    }
    rows
}

/// A pair's request and reply, as the encoder gives them.
type Encoded = Option<[Vector; 2]>;

fn encode(embeddings: &Embeddings, readings: &[Reading]) -> Result<Vec<Encoded>, ModelError> {
    let requests: Vec<_> =
        readings.iter().map(|reading| encoder::request_text(&reading.pair.inquiry)).collect();
    let texts = requests.iter().zip(readings);
    let texts = texts.flat_map(|(request, reading)| [request, encoder::reply_text(reading.pair)]);
    let vectors = embeddings.embed(&texts.collect::<Vec<_>>())?;
    Ok(vectors.as_chunks().0.iter().cloned().map(Some).collect())
}

/// Every pair's meaning, and the way to find a new request's.
#[derive(Serialize, Deserialize)]
pub struct Meanings {
    requests: Side,
    replies: Side,
    is_encoded: Column<u8>,
    pub sensitivity: Sensitivity,
    /// Never saved: whoever opens a snapshot supplies the encoder that its recipe names.
    #[serde(skip)]
    pub embeddings: Option<Arc<Embeddings>>,
}

impl Meanings {
    /// Fits on `readings`, which are oldest first.
    pub fn fit(readings: &[Reading], embeddings: &Arc<Embeddings>) -> Result<Self, ModelError> {
        encode(embeddings, &readings[readings.len().saturating_sub(ALWAYS_ENCODED)..])?;
        let cached = |reading: &Reading| {
            let request = embeddings.cached(&encoder::request_text(&reading.pair.inquiry))?;
            Some([request, embeddings.cached(encoder::reply_text(reading.pair))?])
        };
        let worded = readings.iter().rev().filter(|reading| reading.is_independent());
        let worded: Vec<_> = worded.take(MOST_FITTED).collect();
        let fitted: Vec<_> = worded.into_par_iter().filter_map(cached).collect();
        let view = |side: usize| {
            let vectors: Vec<_> = fitted.iter().map(|pair| Some(&pair[side])).collect();
            let zeros = Array1::zeros(embeddings.dimensions());
            let sum = fitted.iter().fold(zeros, |sum, pair| sum + unit(&pair[side]));
            let mean = sum / (fitted.len() as f32 + MEAN_PRIOR);
            (centred(&vectors, &mean), mean)
        };
        let (requests, replies) = rayon::join(|| view(0), || view(1));
        let ridge = 3.0 + fitted.len() as f32 / 2_000.0;
        let [to_request, to_reply] = Canonical { ridge, directions: DIRECTIONS, emphasis: 1.5 }
            .fit(requests.0.view(), replies.0.view());
        let side = |mean, map: Array2<f32>| Side {
            mean,
            rows: Vec::with_capacity(readings.len() * map.ncols()).into(),
            map: map.into_iter().collect::<Vec<_>>().into(),
        };
        let mut meanings = Self {
            requests: side(requests.1, to_request),
            replies: side(replies.1, to_reply),
            is_encoded: Column::default(),
            sensitivity: Sensitivity::new(embeddings)?,
            embeddings: Some(embeddings.clone()),
        };
        // A large history's vectors are never all in memory at once.
        for part in readings.chunks(MOST_FITTED) {
            meanings.extend(&part.par_iter().map(cached).collect::<Vec<_>>());
        }
        Ok(meanings)
    }

    /// Places later pairs in the coordinates that there are.
    pub fn add(&mut self, readings: &[Reading]) -> Result<(), ModelError> {
        self.extend(&encode(self.embeddings(), readings)?);
        Ok(())
    }

    fn extend(&mut self, encoded: &[Encoded]) {
        for (at, side) in [&mut self.requests, &mut self.replies].into_iter().enumerate() {
            let vectors = encoded.iter().map(|pair| Some(&pair.as_ref()?[at]));
            side.extend(&vectors.collect::<Vec<_>>());
        }
        encoded.iter().for_each(|pair| self.is_encoded.push(pair.is_some().into()));
    }

    pub fn embeddings(&self) -> &Embeddings {
        self.embeddings.as_ref().expect("an engine has its encoder from training or opening")
    }

    /// The [`Meaning`] of a new request's vector.
    pub fn place_request(&self, vector: &Vector) -> Vec<i8> {
        self.requests.place(&[Some(vector)])
    }

    pub fn is_encoded(&self, pair: PairIndex) -> bool {
        self.is_encoded.get(pair.0) != 0
    }

    pub fn request(&self, pair: PairIndex) -> Meaning<'_> {
        self.requests.row(pair)
    }

    pub fn reply(&self, pair: PairIndex) -> Meaning<'_> {
        self.replies.row(pair)
    }

    /// The `most` pairs whose requests are nearest, by the sum of both cosines.
    pub fn nearest(&self, request: Meaning, most: usize) -> Vec<PairIndex> {
        let width = self.requests.width();
        let oldest = (self.is_encoded.len() as usize).saturating_sub(MOST_SCANNED);
        let (mut first, mut found) = (0, Vec::new());
        for rows in self.requests.rows.parts() {
            let passed = oldest.saturating_sub(first).min(rows.len() / width);
            let hits = nearest(request.0, &rows[passed * width..], most);
            found.extend(hits.into_iter().map(|hit| PairIndex((first + passed) as u32 + hit.0)));
            first += rows.len() / width;
        }
        if found.len() > most {
            let both =
                |pair| request.whitened(self.request(pair)) + request.canonical(self.request(pair));
            let mut ranked: Vec<_> = found.iter().map(|&pair| (both(pair), pair)).collect();
            ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            found = ranked.into_iter().take(most).map(|hit| hit.1).collect();
        }
        found
    }
}
