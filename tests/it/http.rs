//! A web server on loopback that answers as a test tells it to.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
}

impl Request {
    pub fn path(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (server, answer) = (Self { url, requests: Arc::default() }, Arc::new(answer));
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (request, answer) = (read(&stream), Arc::clone(&answer));
                requests.lock().unwrap().push(request.clone());
                thread::spawn(move || answer(&request, &mut stream));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head, mut body) = (BufReader::new(stream), String::new(), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    reader.take(length.map_or(0, |it| it.parse().unwrap())).read_to_string(&mut body).unwrap();
    Request { head, body }
}

/// Begins an answer that lasts until the connection closes. `head` is the status and any headers.
pub fn respond(stream: &mut TcpStream, head: &str, body: impl AsRef<[u8]>) {
    let head = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n");
    stream.write_all(&[head.as_bytes(), body.as_ref()].concat()).ok();
}
