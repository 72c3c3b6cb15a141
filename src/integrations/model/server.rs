//! An HTTP client for a model behind `POST /v1/systemone`.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::{Agent, http::Uri};

use super::{Answer, Answers, Model, ModelError, Request};

const ROUTE: &str = "/v1/systemone";
/// The maximum size of a reply, in bytes.
const LARGEST_REPLY: u64 = 256 << 10;
/// How many characters of a server's error message are quoted.
const LONGEST_ERROR: usize = 200;

/// A self-hosted server of decision models, such as a recent llama.cpp or Ollama.
///
/// It speaks plain HTTP to the one address that it is given, with no proxy and no redirects.
#[derive(Clone, Debug)]
pub struct ModelServer {
    url: String,
    model: String,
    timeout: Duration,
    agent: Agent,
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(flatten)]
    request: &'a Request,
    /// Stops Ollama from unloading the model in a quiet spell.
    keep_alive: i32,
}

#[derive(Deserialize)]
struct Response {
    answers: BTreeMap<String, Choice>,
}

/// The server's answer to one question. `confidence` is ignored, because each server computes it differently.
#[derive(Deserialize)]
struct Choice {
    choice: String,
    probabilities: BTreeMap<String, f32>,
}

fn setup(cause: String, remedy: &str) -> ModelError {
    ModelError::Setup {
        cause,
        remedy: remedy.to_owned(),
    }
}

impl ModelServer {
    /// The model of this name on the server at this URL, such as `http://127.0.0.1:8080`.
    pub fn new(url: &str, model: impl Into<String>) -> Result<Self, ModelError> {
        let is_usable = |uri: Uri| {
            // Reject an unparsable port, which would otherwise default to 80.
            let ends_with_host = uri
                .authority()
                .is_some_and(|address| address.as_str().ends_with(address.host()));
            uri.scheme_str() == Some("http")
                && uri.host().is_some_and(|host| !host.is_empty())
                && (ends_with_host || uri.port_u16().is_some())
                && uri.query().is_none()
        };
        let base = url
            .trim()
            .trim_end_matches('/')
            .trim_end_matches(ROUTE)
            .trim_end_matches("/v1");
        if !base.parse().is_ok_and(is_usable) {
            let cause = format!("{url:?} is not the URL of a server");
            return Err(setup(cause, "write it as `http://HOST:PORT`"));
        }
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0);
        let agent = config.max_idle_connections(0).build().new_agent();
        Ok(Self {
            url: format!("{base}{ROUTE}"),
            model: model.into(),
            timeout: Duration::from_secs(20),
            agent,
        })
    }

    /// Sets the timeout of one call, which is 20 s by default. Keep it well above the deadlines: a server goes
    /// on working after a client hangs up, and the next request would queue behind that.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: timeout.min(Duration::from_secs(86_400)),
            ..self
        }
    }

    fn post(&self, body: Vec<u8>) -> Result<(u16, Vec<u8>), ureq::Error> {
        let call = self.agent.post(&self.url).content_type("application/json");
        let mut response = call
            .config()
            .timeout_global(Some(self.timeout))
            .build()
            .send(body)?;
        let status = response.status().as_u16();
        let body = response.body_mut().with_config().limit(LARGEST_REPLY);
        Ok((status, body.read_to_vec()?))
    }

    fn status_error(&self, status: u16, body: &[u8]) -> ModelError {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = json["error"]["message"].as_str().or(json["error"].as_str());
        let message = message.map_or(String::from_utf8_lossy(body), Into::into);
        let excerpt = String::from_iter(message.chars().take(LONGEST_ERROR));
        let cause = format!("{} answers {status} {excerpt:?}", self.url);
        let remedy = match status {
            400 | 413 if status == 413 || message.contains("context") => {
                "the state is too long: give the server a context of 2048 tokens or more"
            }
            404 if message.contains("model") => {
                "check the model's name, and that the server has pulled it"
            }
            300..400 | 404 | 405 => {
                "check the URL, and that the server is recent enough to have this route"
            }
            400 | 501 if status == 501 || message.contains("support") => {
                "load a decision model, not a chat model"
            }
            401 | 403 => "run the server with no API key",
            408 | 429 | 500.. => return ModelError::Unavailable(cause),
            _ => "check that the server speaks the decision-model protocol",
        };
        setup(cause, remedy)
    }
}

impl Model for ModelServer {
    fn answer(&self, request: &Request) -> Result<Answers, ModelError> {
        let malformed = |fault: serde_json::Error| {
            ModelError::Malformed(fault.to_string().chars().take(LONGEST_ERROR).collect())
        };
        let body = serde_json::to_vec(&Body {
            model: &self.model,
            request,
            keep_alive: -1,
        })
        .map_err(malformed)?;
        let (status, body) = self.post(body).map_err(|fault| match fault {
            ureq::Error::BodyExceedsLimit(most) => {
                ModelError::Malformed(format!("it is over {most} bytes"))
            }
            other => ModelError::Unavailable(format!("{}: {other}", self.url)),
        })?;
        if status != 200 {
            return Err(self.status_error(status, &body));
        }
        let response: Response = serde_json::from_slice(&body).map_err(malformed)?;
        let answers = response.answers.into_iter().map(|(name, answer)| {
            // Normalize, because the probabilities may not sum to exactly 1.
            let total = answer.probabilities.values().sum::<f32>();
            let share = answer.probabilities.get(&answer.choice).unwrap_or(&0.0) / total;
            (name, Answer::new(answer.choice, share))
        });
        Ok(answers.collect())
    }
}
