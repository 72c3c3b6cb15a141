//! The `Model` trait, with its multiple-choice requests, answers and errors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

/// Answers questions about a state. [`ModelServer`](crate::model::ModelServer) is one, and so is a closure.
///
/// It is called on threads of its own, and may take as long as it needs.
pub trait Model: Send + Sync + 'static {
    /// Gives an answer to each question, by its name.
    fn answer(&self, request: &Request) -> Result<Answers, ModelError>;
}

impl<F: Fn(&Request) -> Result<Answers, ModelError> + Send + Sync + 'static> Model for F {
    fn answer(&self, request: &Request) -> Result<Answers, ModelError> {
        self(request)
    }
}

/// All that a model is told for one decision.
#[derive(Serialize, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// What the Commander or the Director knows, in a few lines.
    pub state: String,
    /// The questions, by name. None depends on the answer to another.
    pub questions: BTreeMap<String, Question>,
}

/// A choice between 2 to 26 options, all of which are legal.
#[derive(Serialize, Clone, Debug, PartialEq, Eq)]
#[serde(tag = "type", rename = "choice")]
#[non_exhaustive]
pub struct Question {
    /// What is asked.
    pub instructions: String,
    /// The name and the meaning of each option. Their order is stable, since it sways models.
    #[serde(rename = "criteria", serialize_with = "in_order")]
    pub options: Vec<(String, String)>,
}

fn in_order<S: Serializer>(options: &[(String, String)], output: S) -> Result<S::Ok, S::Error> {
    output.collect_map(options.iter().map(|(name, meaning)| (name, meaning)))
}

/// The answer to each [`Question`], by its name.
pub type Answers = BTreeMap<String, Answer>;

/// The option that a model chose.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The option's name.
    pub choice: String,
    /// The model's probability for it, from 0 to 1.
    pub probability: f32,
}

impl Answer {
    /// An option, and how likely the model finds it.
    pub fn new(choice: impl Into<String>, probability: f32) -> Self {
        Self {
            choice: choice.into(),
            probability,
        }
    }
}

/// Why a model gave no answer.
#[derive(thiserror::Error, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelError {
    /// The model is unreachable, loading or too slow. Requests back off for a while.
    #[error("the model is not available: {0}")]
    Unavailable(String),
    /// The model or its server is misconfigured. Each remedy is logged once.
    #[error("{cause}; {remedy}")]
    Setup {
        /// What went wrong.
        cause: String,
        /// What to do about it.
        remedy: String,
    },
    /// The reply could not be parsed, or is invalid.
    #[error("the model's reply is malformed: {0}")]
    Malformed(String),
}
