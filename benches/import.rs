//! Imports a generated mbox with the real program, and reports its speed and peak memory.
//!
//! `cargo bench --bench import -- [MEGABYTES]`. The mbox and the desk go in the temporary folder.

#[path = "support/process.rs"]
mod process;

use std::{
    error::Error,
    fmt::Write as _,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use jiff::Timestamp;
use rand::{Rng, SeedableRng, rngs::SmallRng};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What a mailbox is like. Every request is answered, which is the most work for its size.
struct Shape {
    name: &'static str,
    /// Mail has delivery headers and an HTML part, and one request in ten has an attachment.
    hosted: bool,
}

const SHAPES: [Shape; 2] = [
    Shape { name: "hosted mail", hosted: true },
    Shape { name: "short plain mail", hosted: false },
];

fn main() -> Result<()> {
    let megabytes = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(2000_u64);
    for shape in SHAPES {
        let folder = tempfile::tempdir()?;
        let mbox = folder.path().join("all.mbox");
        let pairs = generate(&mbox, &shape, megabytes * 1_000_000)?;
        let size = mbox.metadata()?.len() as f64 / 1e6;
        let words = ["import", "--json", "--staff", "@shop.example", &mbox.to_string_lossy()];
        let process::Run { time, peak, output } = process::run(&folder.path().join("desk"), &words);
        let report: serde_json::Value = serde_json::from_slice(&output)?;
        assert_eq!(report["added"], pairs, "{report}");
        let seconds = time.as_secs_f64();
        let peak = peak.map_or("unknown".to_owned(), |bytes| format!("{} MB", bytes / 1_000_000));
        println!(
            "{}: {size:.0} MB, {pairs} pairs, {seconds:.1} s, {:.0} MB/s, peak memory {peak}",
            shape.name,
            size / seconds
        );
    }
    Ok(())
}

/// Writes at least `size` bytes of requests and replies, and returns how many pairs that is.
fn generate(path: &Path, shape: &Shape, size: u64) -> Result<u64> {
    let mut random = SmallRng::seed_from_u64(1);
    let mut out = BufWriter::new(File::create(path)?);
    let base64 = lines(&mut random, 6000, |random| letters(random, 76));
    let (mut written, mut pairs) = (0, 0);
    while written < size {
        let customer = format!("customer{}@home.example", random.random_range(0..100_000));
        let subject = letters(&mut random, 20);
        let request = lines(&mut random, 14, sentence);
        let quoted: String = request.lines().map(|line| format!("> {line}\n")).collect();
        let reply = lines(&mut random, 10, sentence)
            + &format!(
                "\nKind regards,\nAna\n\nOn 4 Mar 2025 at 09:12, <{customer}> wrote:\n{quoted}"
            );
        let date = Timestamp::from_second(1_500_000_000 + 300 * pairs as i64)?;
        let ask = format!(
            "From: {customer}\nTo: help@shop.example\nSubject: {subject}\nMessage-ID: <{subject}@q>"
        );
        let answer = format!(
            "From: ana@shop.example\nTo: {customer}\nSubject: Re: {subject}\nMessage-ID: <{}@r>\n\
             In-Reply-To: <{subject}@q>",
            letters(&mut random, 20)
        );
        for (headers, text, attaches) in [(ask, request, pairs % 10 == 0), (answer, reply, false)] {
            let date = date.strftime("%a, %d %b %Y %T +0000");
            let mut mail = format!("From - Tue Mar  4 09:12:00 2025\n{headers}\nDate: {date}\n");
            if shape.hosted {
                for line in base64.lines().take(30) {
                    writeln!(mail, "X-Delivery: {line}")?;
                }
                let html = text.replace('\n', "</div>\n<div style='font-family:sans-serif'>");
                write!(
                    mail,
                    "Content-Type: multipart/mixed; boundary=m\n\n--m\n\
                     Content-Type: multipart/alternative; boundary=a\n\n--a\n\
                     Content-Type: text/plain; charset=utf-8\n\n{text}--a\nContent-Type: text/html\n\
                     Content-Transfer-Encoding: quoted-printable\n\n{}\n--a--\n",
                    html.replace('=', "=3D")
                )?;
                if attaches {
                    mail += "--m\nContent-Type: image/png; name=a.png\nContent-Transfer-Encoding: base64\n\n";
                    mail += &base64[..77 * random.random_range(200..6000)];
                }
                mail += "--m--\n\n";
            } else {
                write!(mail, "\n{text}\n")?;
            }
            out.write_all(mail.as_bytes())?;
            written += mail.len() as u64;
        }
        pairs += 1;
    }
    out.into_inner()?.sync_all()?;
    Ok(pairs)
}

fn lines(random: &mut SmallRng, count: usize, line: impl Fn(&mut SmallRng) -> String) -> String {
    (0..count).map(|_| line(random) + "\n").collect()
}

fn sentence(random: &mut SmallRng) -> String {
    let words: Vec<_> = (0..11).map(|at| letters(random, 2 + at % 8)).collect();
    words.join(" ") + "."
}

fn letters(random: &mut SmallRng, count: usize) -> String {
    (0..count).map(|_| random.random_range('a'..='z')).collect()
}
