//! A server of decision models on a port of the test's own.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use bevy_ai_director::model::ModelServer;
use serde_json::{Map, Value, json};

pub struct Loopback {
    url: String,
    bodies: Arc<Mutex<Vec<String>>>,
    _held: Option<(TcpListener, TcpStream)>,
}

impl Loopback {
    /// Hands each request to `reply`, on a thread of its own.
    pub fn new(reply: impl Fn(&Value, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (bodies, reply) = (Arc::<Mutex<Vec<String>>>::default(), Arc::new(reply));
        let kept = bodies.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (kept, reply) = (kept.clone(), reply.clone());
                thread::spawn(move || {
                    if let Some(body) = read_request(&stream) {
                        let request = serde_json::from_str(&body).unwrap();
                        kept.lock().unwrap().push(body);
                        reply(&request, &mut stream);
                    }
                });
            }
        });
        Self {
            url,
            bodies,
            _held: None,
        }
    }

    /// Gives the same reply to everything.
    pub fn saying(status: u16, body: impl Into<String>) -> Self {
        let body = body.into();
        Self::new(move |_, stream| respond(stream, status, &body))
    }

    /// Chooses the first of these options that a question has, or else its first.
    pub fn favouring(wanted: &'static [&'static str]) -> Self {
        Self::new(move |request, stream| respond(stream, 200, &favour(request, wanted, 0.9)))
    }

    /// A port that this test holds, and that nothing listens on.
    pub fn absent() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let caller = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let url = format!("http://{}", caller.local_addr().unwrap());
        Self {
            url,
            bodies: Arc::default(),
            _held: Some((listener, caller)),
        }
    }

    pub fn client(&self) -> ModelServer {
        ModelServer::new(&self.url, "test").unwrap()
    }

    pub fn bodies(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    assert_eq!(head.first()?, "POST /v1/systemone HTTP/1.1");
    let length = head.iter().find_map(|header| {
        header
            .to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = vec![0; length?];
    reader.read_exact(&mut body).ok()?;
    String::from_utf8(body).ok()
}

pub fn respond(stream: &mut TcpStream, status: u16, body: &str) {
    let head = format!(
        "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.len()
    );
    _ = stream.write_all((head + body).as_bytes());
}

/// A reply in which each choice has this probability.
pub fn favour(request: &Value, wanted: &[&str], probability: f32) -> String {
    let questions = request["questions"].as_object().unwrap();
    let answers = questions.iter().map(|(name, question)| {
        let options = question["criteria"].as_object().unwrap();
        assert!((2..=26).contains(&options.len()) && question["type"] == "choice");
        let open = wanted
            .iter()
            .copied()
            .find(|&choice| choice == "illegal" || options.contains_key(choice));
        let choice = open.unwrap_or(options.keys().next().unwrap());
        let probabilities = json!({choice: probability, "other": 1.0 - probability});
        (
            name.clone(),
            json!({"type": "choice", "choice": choice, "probabilities": probabilities}),
        )
    });
    json!({"answers": Map::from_iter(answers)}).to_string()
}
