//! The product as its users meet it: each test has a fresh desk in a temporary folder.

mod answering;
mod commands;
mod engine;
mod evaluation;
mod fixture;
mod importing;
mod pty;
mod real_mail;
mod screen;
mod shift;
mod generated;
mod privacy;
