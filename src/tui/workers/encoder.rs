//! Downloading the encoder and encoding the history, while the operator works.

use std::sync::Mutex;

use super::EventSender;
use crate::{
    desk::{Desk, DeskError},
    tui::{EncoderNews, EngineReport, Event},
};

/// Downloads the encoder if asked to, and takes the next step of the encoding.
pub async fn step(desk: &Desk, fetches: bool, outlet: &EventSender) -> Result<(), DeskError> {
    let told = Mutex::new(EncoderNews::Idle);
    let tell = |kind: fn(u8) -> EncoderNews, done: u64, all: u64| {
        let news = kind((done * 100 / all.max(1)) as u8);
        if told.lock().is_ok_and(|mut told| std::mem::replace(&mut *told, news) != news) {
            outlet.send(Event::Engine(EngineReport::Encoder(news))).ok();
        }
    };
    if fetches {
        tell(EncoderNews::Downloading, 0, 0);
        desk.encoding().fetch(&|done, all| tell(EncoderNews::Downloading, done, all)).await?;
    }
    tell(EncoderNews::Encoding, 0, 0);
    desk.models()
        .encode_more(&|done, all| tell(EncoderNews::Encoding, done as u64, all as u64))
        .await
}
