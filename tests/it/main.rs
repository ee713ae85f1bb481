//! The product as its users meet it: each test has a fresh desk in a temporary folder.

mod answering;
mod approvals;
mod commands;
mod corrections;
mod drafting;
mod encoder;
mod engine;
mod evaluation;
mod fixture;
mod generated;
mod holds;
mod http;
mod importing;
mod mailbox;
mod manual;
mod planted;
mod postgres;
mod privacy;
mod pty;
mod real_mail;
mod screen;
mod shift;
mod teams;
mod trainers;
