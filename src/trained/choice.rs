//! The questions that a trained policy answers, and who answers them.

use crate::sim::{Clock, StableId};

/// A kind of question, with a network of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Head {
    /// A squad's tactic.
    Tactic,
    /// One member's part in a fight.
    Assignment,
    /// What a Director has one squad do.
    Objective,
}

impl Head {
    pub const ALL: [Self; 3] = [Self::Tactic, Self::Assignment, Self::Objective];

    /// The number of its inputs.
    pub const fn inputs(self) -> usize {
        match self {
            Self::Tactic => 33,
            Self::Assignment => 63,
            Self::Objective => 22,
        }
    }
}

/// The options that are legal, as a bit for each index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Open(u8);

impl Open {
    pub fn of<T>(options: &[T], is_open: impl Fn(&T) -> bool) -> Self {
        let bits = options.iter().enumerate();
        Self(bits.fold(0, |all, (index, it)| all | u8::from(is_open(it)) << index))
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..8).filter(move |index| self.0 >> index & 1 == 1)
    }
}

/// Numbers that describe a situation. Each is of the order of 1, and none has a position or a direction in it.
#[derive(Clone, Default)]
pub(crate) struct Inputs(pub Vec<f32>);

impl Inputs {
    /// Adds a measure, in units of its usual size. It is capped, and NaN counts as 0.
    pub fn measure(&mut self, value: f32, usual: f32) -> &mut Self {
        let scaled = (value / usual).clamp(-3.0, 3.0);
        self.0.push(if scaled.is_nan() { 0.0 } else { scaled });
        self
    }

    pub fn flag(&mut self, is_set: bool) -> &mut Self {
        self.0.push(is_set.into());
        self
    }

    /// Adds a flag for each case, set if it is `found`.
    pub fn one_hot<T: PartialEq>(&mut self, cases: &[T], found: T) -> &mut Self {
        self.0
            .extend(cases.iter().map(|it| f32::from(*it == found)));
        self
    }
}

#[cfg_attr(not(feature = "lab"), expect(dead_code))]
pub(crate) struct Question<'a> {
    pub head: Head,
    pub inputs: &'a [f32],
    pub open: Open,
    /// The member or the squad that it is about.
    pub about: StableId,
    pub clock: Clock,
}

/// The trained networks, or the lab as it gathers examples.
pub(crate) trait Chooser: Send + Sync + 'static {
    /// The index of an open option, or `None` to leave the question to the heuristic.
    fn choose(&self, question: &Question) -> Option<usize>;

    /// Told what the heuristic did with a question that was left to it.
    fn witness(&self, _question: &Question, _chosen: usize) {}
}

/// Implements the methods that save and copy a policy whose state is its `memory`.
macro_rules! kept_in_memory {
    ($policy:ident) => {
        fn save(&self) -> Vec<u8> {
            $crate::sim::encode(&self.memory)
        }

        fn load(&mut self, state: &[u8]) -> Result {
            self.memory = $crate::sim::parse(state)?;
            Ok(())
        }

        fn reset(&mut self) {
            self.memory = default();
        }

        fn clone_box(&self) -> Option<Box<dyn $policy>> {
            Some(Box::new(self.clone()))
        }
    };
}
pub(super) use kept_in_memory;
