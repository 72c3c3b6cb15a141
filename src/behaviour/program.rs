//! The behaviours of a game by name, each compiled to flat lists so that an NPC's place in one is an index.

use std::{collections::BTreeMap, marker::PhantomData, sync::Arc};

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use super::file::Definitions;
use super::file::{BehavioursFile, Definition, Reaction, Step, VERSION, When};
use super::state::{Behaviour, BehaviourState};
use crate::settings::{file::FileError, read_ron};
use crate::sim::encode;

#[derive(Debug, PartialEq)]
pub(super) enum Instruction {
    Act(Step),
    /// Goes on if the condition holds, and else jumps.
    Unless(When, usize),
    Jump(usize),
    /// Jumps to one of these, at random.
    Pick(Vec<usize>),
}

/// The steps of a routine or a reaction.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Sequence {
    pub instructions: Vec<Instruction>,
    /// A hash of the steps. An NPC whose sequence has been edited starts it again.
    pub digest: u64,
}

#[derive(Debug, PartialEq)]
pub(super) struct Program {
    pub herd: String,
    pub routine: Sequence,
    pub reactions: Vec<(Reaction, Sequence)>,
}

impl Sequence {
    fn of(steps: &[Step]) -> Self {
        let mut sequence = Self {
            instructions: Vec::new(),
            digest: xxh3_64(&encode(&steps)),
        };
        sequence.compile(steps);
        sequence
    }

    fn compile(&mut self, steps: &[Step]) {
        for step in steps {
            let first = self.instructions.len();
            self.instructions.push(Instruction::Jump(0));
            self.instructions[first] = match step {
                Step::If(when, then, otherwise) => {
                    Instruction::Unless(when.clone(), self.branches([then, otherwise])[1])
                }
                Step::OneOf(choices) => Instruction::Pick(self.branches(choices)),
                step => Instruction::Act(step.clone()),
            };
        }
    }

    /// Compiles alternatives that all go on at the same place, and returns where each starts.
    fn branches<'a>(&mut self, all: impl IntoIterator<Item = &'a Vec<Step>>) -> Vec<usize> {
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for steps in all {
            starts.push(self.instructions.len());
            self.compile(steps);
            ends.push(self.instructions.len());
            self.instructions.push(Instruction::Jump(0));
        }
        for end in ends {
            self.instructions[end] = Instruction::Jump(self.instructions.len());
        }
        starts
    }
}

/// The behaviours that a game has, by name. It starts with those in `assets/behaviours.ron`.
///
/// ```
/// # use bevy_ai_director::behaviour::Behaviours;
/// let behaviours = Behaviours::default().overlaid(br#"(behaviours: {
///     "cook": (extends: "civilian", routine: [Use("stove", 20), Use("sit", 8)]),
/// })"#)?;
/// assert!(behaviours.contains("cook"));
/// # Ok::<(), bevy_ai_director::sim::FileError>(())
/// ```
#[derive(Resource, Clone, Debug, PartialEq)]
pub struct Behaviours {
    definitions: BTreeMap<String, Definition>,
    programs: BTreeMap<String, Arc<Program>>,
}

impl Default for Behaviours {
    fn default() -> Self {
        let empty = Self {
            definitions: default(),
            programs: default(),
        };
        let shipped = (empty.clone()).overlaid(include_bytes!("../../assets/behaviours.ron"));
        shipped.unwrap_or_else(|fault| {
            error!("the shipped behaviours cannot be read: {fault}");
            empty
        })
    }
}

/// One step of what an NPC is doing, for a tool to show.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepView {
    /// The step, much as the file has it.
    pub text: String,
    /// Whether it is the one that runs.
    pub is_running: bool,
}

impl Behaviours {
    /// These behaviours with those of a RON file, each of which replaces any of its name.
    pub fn overlaid(self, file: &[u8]) -> Result<Self, FileError> {
        let read: BehavioursFile = read_ron(file, VERSION, PhantomData)?;
        self.with_definitions(read.behaviours, file)
    }

    /// The same, for the `behaviours` that were read from a file.
    pub(crate) fn with_definitions(
        mut self,
        read: Definitions,
        file: &[u8],
    ) -> Result<Self, FileError> {
        let refuse = |name: &str, (part, cause): (String, String)| {
            FileError::Inconsistent(format!("in the behaviour {name:?}, {cause}"))
                .located(file, &format!("behaviours.{name}.{part}"))
        };
        for (name, definition) in read.0 {
            definition.check().map_err(|fault| refuse(&name, fault))?;
            self.definitions.insert(name, definition);
        }
        let compiled = self.compile();
        compiled.map_err(|(name, cause)| refuse(&name, ("extends".to_owned(), cause)))?;
        Ok(self)
    }

    /// Whether there is a behaviour with this name.
    pub fn contains(&self, name: &str) -> bool {
        self.programs.contains_key(name)
    }

    /// The steps of the reaction that an NPC is in, or else of its routine.
    pub fn steps_of(&self, behaviour: &Behaviour, state: &BehaviourState) -> Vec<StepView> {
        let Some(program) = self.get(behaviour.name()) else {
            return Vec::new();
        };
        let (sequence, cursor) = match &state.reaction {
            Some(running) => (
                program.reaction(&running.name).map(|it| it.1),
                running.cursor,
            ),
            None => (Some(&program.routine), state.routine),
        };
        let instructions = sequence.into_iter().flat_map(|it| &it.instructions);
        let views = instructions.zip(0..).filter_map(|(instruction, index)| {
            let text = match instruction {
                Instruction::Act(step) => format!("{step:?}"),
                Instruction::Unless(when, _) => format!("If({when:?})"),
                Instruction::Pick(_) => "OneOf".to_owned(),
                Instruction::Jump(_) => return None,
            };
            let is_running = index == cursor.step && state.order.is_some();
            Some(StepView { text, is_running })
        });
        views.collect()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Program> {
        self.programs.get(name).map(Arc::as_ref)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.programs.keys().map(String::as_str)
    }

    /// Applies what differs between two readings of the files. A behaviour that was removed stays, as NPCs may name it.
    pub(crate) fn apply_changes(&mut self, old: &Self, new: &Self) {
        for (name, definition) in &new.definitions {
            if old.definitions.get(name) != Some(definition) {
                self.definitions.insert(name.clone(), definition.clone());
            }
        }
        if let Err((name, cause)) = self.compile() {
            error!("in the behaviour {name:?}, {cause}; the last good ones stay in force");
        }
    }

    /// The error is a behaviour's name, and what is wrong with its `extends`.
    fn compile(&mut self) -> Result<(), (String, String)> {
        let programs = self.definitions.keys().map(|name| {
            let program = self.link(name).map_err(|cause| (name.clone(), cause))?;
            Ok::<_, (String, String)>((name.clone(), Arc::new(program)))
        });
        self.programs = programs.collect::<Result<_, _>>()?;
        Ok(())
    }

    /// A behaviour with what it inherits. A reaction takes the place of its parent's of that name, or else comes first.
    fn link(&self, name: &str) -> Result<Program, String> {
        /// The longest chain of `extends`.
        const DEEPEST: usize = 32;
        let (mut line, mut next) = (Vec::new(), Some(name));
        while let Some(name) = next {
            let unknown = || {
                format!(
                    "it extends {name:?}, but the behaviours are {:?}",
                    self.definitions.keys()
                )
            };
            let definition = self.definitions.get(name).ok_or_else(unknown)?;
            if line.len() == DEEPEST {
                return Err(format!(
                    "`extends` makes a circle, or a chain of over {DEEPEST}"
                ));
            }
            line.push(definition);
            next = definition.extends.as_deref();
        }
        let mut reactions = Vec::<&Reaction>::new();
        for reaction in line.iter().rev().flat_map(|it| it.reactions.iter().rev()) {
            match reactions.iter_mut().find(|old| old.name == reaction.name) {
                Some(old) => *old = reaction,
                None => reactions.insert(0, reaction),
            }
        }
        let routine = line.iter().find_map(|it| it.routine.as_deref());
        let compiled = |reaction: &Reaction| (reaction.clone(), Sequence::of(&reaction.steps));
        Ok(Program {
            herd: line
                .iter()
                .find_map(|it| it.herd.clone())
                .unwrap_or_default(),
            routine: Sequence::of(routine.unwrap_or_default()),
            reactions: reactions.into_iter().map(compiled).collect(),
        })
    }
}

impl Program {
    /// The rank and the steps of the reaction with this name.
    pub fn reaction(&self, name: &str) -> Option<(usize, &Sequence)> {
        let rank = self.reactions.iter().position(|(it, _)| it.name == name)?;
        Some((rank, &self.reactions[rank].1))
    }
}
