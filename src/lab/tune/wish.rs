//! The wish file: what a designer wants, and what may move.

use std::path::PathBuf;

use ron::value::RawValue;
use serde::{Deserialize, Deserializer, de::Error};

use crate::lab::{
    experiments::{
        lab_file,
        search::{Limit, Range},
    },
    limits::{Count, Seconds},
    play::variant::Variant,
};
use crate::pacing::IntensityCurve;
use crate::settings::ron::dialect;

/// What a designer wants of a game, for [`Lab::tune`](crate::lab::Lab::tune). The manual has the format.
#[derive(Deserialize, Clone, Debug)]
#[serde(default, deny_unknown_fields)]
pub struct Wish {
    #[serde(rename = "version")]
    _version: u32,
    pub(crate) scenario: String,
    pub(super) both: Variant,
    pub(super) seconds: Seconds,
    /// A tuning file to start from.
    pub(super) from: Option<String>,
    pub(super) targets: Vec<Target>,
    pub(super) limits: Vec<Limit>,
    pub(super) curve: Option<IntensityCurve>,
    /// The largest error of the curve that passes. With `None` it is half of the start's.
    pub(super) curve_within: Option<f64>,
    pub(super) fields: Vec<FreeField>,
    /// The runs that the search may play.
    pub(crate) runs: Count,
    /// The seeds that each candidate plays.
    pub(super) seeds: Count,
    /// The fresh seeds that the result plays.
    pub(super) confirm: Count,
    pub(crate) method: Method,
    #[serde(skip)]
    pub(crate) path: PathBuf,
}

impl Default for Wish {
    fn default() -> Self {
        Self {
            _version: 1,
            scenario: "standard".to_owned(),
            both: Variant::default(),
            seconds: Seconds(120.0),
            from: None,
            targets: Vec::new(),
            limits: Vec::new(),
            curve: None,
            curve_within: None,
            fields: Vec::new(),
            runs: Count(2000),
            seeds: Count(3),
            confirm: Count(100),
            method: Method::CmaEs,
            path: PathBuf::new(),
        }
    }
}

lab_file!(Wish, "wish");

#[derive(Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    CmaEs,
    /// A baseline to judge the other by.
    Random,
}

/// The wanted mean of a metric.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
pub(super) struct Target {
    pub metric: String,
    #[serde(default)]
    pub bot: Option<String>,
    pub wanted: f64,
    /// The tolerance, as a share of `wanted`, or of 1 if that is 0.
    #[serde(default = "a_tenth")]
    pub within: f64,
}

fn a_tenth() -> f64 {
    0.1
}

impl Target {
    pub fn tolerance(&self) -> f64 {
        self.within
            * if self.wanted == 0.0 {
                1.0
            } else {
                self.wanted.abs()
            }
    }
}

/// A file gives it as `"path"` or as `("path", low, high)`.
#[derive(Clone, Debug)]
pub(super) struct FreeField {
    pub path: String,
    pub range: Option<Range>,
    /// Where the search starts, if not at the game's own value.
    pub guess: Option<f64>,
}

impl FreeField {
    pub fn new(path: String, range: Option<Range>) -> Self {
        let guess = None;
        Self { path, range, guess }
    }
}

impl<'de> Deserialize<'de> for FreeField {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(input)?;
        if let Ok(path) = raw.into_rust() {
            return Ok(Self::new(path, None));
        }
        let text = raw.trim().get_ron();
        let (path, low, high) = dialect().from_str(text).map_err(|_| {
            D::Error::custom(format!(
                "`{text}` is not \"a.field\" or (\"a.field\", low, high)"
            ))
        })?;
        let range = Some(Range::try_from((low, high)).map_err(D::Error::custom)?);
        Ok(Self::new(path, range))
    }
}

impl Wish {
    /// Why no tuning of any game could meet it.
    pub(super) fn fault(&self) -> Option<String> {
        if self.targets.is_empty() && self.limits.is_empty() && self.curve.is_none() {
            return Some("it wishes for nothing: give it `targets`, `limits` or a `curve`".into());
        }
        if self.fields.is_empty() && self.curve.is_none() {
            return Some("nothing may move: name some `fields`".into());
        }
        if self.curve.as_ref().is_some_and(|it| it.at(0.0).is_none()) {
            return Some("`curve` has no points".into());
        }
        if self.curve.is_some() && self.seconds.0 < 10.0 {
            return Some("a `curve` needs at least 10 `seconds`".into());
        }
        if self
            .curve_within
            .is_some_and(|it| !(1e-3..=1.0).contains(&it))
        {
            return Some("`curve_within` must be from 0.001 to 1".into());
        }
        let is_sound = |it: &&Target| it.wanted.is_finite() && (1e-6..=1e6).contains(&it.within);
        if let Some(Target { metric, .. }) = self.targets.iter().find(|it| !is_sound(it)) {
            return Some(format!(
                "{metric:?} needs a number in `wanted`, and `within` above 0"
            ));
        }
        let bad_limit = self.limits.iter().find_map(Limit::fault);
        bad_limit.or_else(|| self.contradiction())
    }

    fn contradiction(&self) -> Option<String> {
        let span = |it: &Target| (it.wanted - it.tolerance(), it.wanted + it.tolerance());
        let targets = self
            .targets
            .iter()
            .map(|it| (&it.metric, &it.bot, span(it)));
        let limits = self
            .limits
            .iter()
            .map(|it| (&it.metric, &it.bot, it.span()));
        let all = targets.chain(limits);
        all.clone().find_map(|(metric, bot, (least, _))| {
            let mut same = all.clone().filter(|it| (it.0, it.1) == (metric, bot));
            let (.., (_, most)) = same.find(|&(.., (_, most))| most < least)?;
            let whose = bot
                .as_ref()
                .map(|bot| format!(" for {bot:?}"))
                .unwrap_or_default();
            Some(format!(
                "it wants {metric:?}{whose} to be at least {least} and at most {most}"
            ))
        })
    }
}
