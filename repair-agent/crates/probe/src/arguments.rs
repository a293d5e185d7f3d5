//! What a generated operation calls to get its arguments and to hand over its result.
//!
//! Each argument comes from the step's tokens while they last, and is drawn at random after that.
//! Either way it is recorded, so one piece of generated code serves to explore and to replay.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Debug;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use crate::excuse::Facts;
use crate::random::Random;
use crate::wire::{Step, Token, Wire};

/// The live objects, each with the id of the step that made it.
pub(super) type Pool = Rc<RefCell<Vec<(usize, Box<dyn Any>)>>>;

/// The arguments of one call.
#[derive(Default)]
pub struct Arguments {
    pub(super) random: Random,
    pub(super) pool: Pool,
    pub(super) given: VecDeque<Token>,
    /// Whether to draw what is not given. A replay takes the simplest value instead.
    pub(super) draws: bool,
    pub(super) is_tame: bool,
    /// The step, as far as it has been read.
    pub(super) step: Step,
    pub(super) facts: Facts,
    /// The result, if results are wanted.
    pub(super) shown: Option<String>,
    /// A boolean result.
    pub(super) truth: Option<bool>,
    /// Holds the current sequence, for the agent to read if the process dies; and its length so far.
    pub(super) journal: Option<(File, u64)>,
    /// Whether the step is one that the journal should hold.
    pub(super) is_journalled: bool,
    /// Whether all arguments were found.
    pub(super) was_made: bool,
}

impl Arguments {
    /// An integer in `low..=high`.
    pub fn integer(&mut self, low: i128, high: i128) -> i128 {
        let is_tame = self.is_tame;
        let value = self.number(low, high, |random| random.integer(low, high, is_tame));
        self.random.seen_numbers.push(value);
        self.facts.numbers.push(value);
        value
    }

    /// A float.
    pub fn float(&mut self) -> f64 {
        let is_tame = self.is_tame;
        let draw = |random: &mut Random| random.float(is_tame);
        crate::wire::float(self.number(i32::MIN.into(), i32::MAX.into(), draw))
    }

    /// A character.
    pub fn character(&mut self) -> char {
        let code = self.number(0, u32::from(char::MAX).into(), |random| {
            u32::from(random.character()).into()
        });
        char::from_u32(code as u32).unwrap_or_default()
    }

    /// One of `count` variants.
    pub fn choice(&mut self, count: usize) -> usize {
        self.number(0, count as i128 - 1, |random| random.below(count) as i128) as usize
    }

    /// A list, whose items `item` reads.
    pub fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length = self.number(0, 64, |random| random.length() as i128);
        self.facts.has_empty |= length == 0;
        (0..length).map(|_| item(self)).collect()
    }

    /// A string.
    pub fn text(&mut self) -> String {
        let text = self.string(Random::text);
        self.random.seen_texts.push(text.clone());
        self.random.seen_numbers.push(text.len() as i128);
        text
    }

    /// Bytes.
    pub fn bytes(&mut self) -> Vec<u8> {
        let text = self.string(Random::bytes);
        text.chars().map(|c| c as u8).collect()
    }

    /// Takes an object out of the pool for good.
    pub fn take<T: Any>(&mut self) -> Option<T> {
        self.lend::<T>()?.object.take().map(|object| *object)
    }

    /// Borrows an object from the pool, so that no other argument can be the same.
    pub fn lend<T: Any>(&mut self) -> Option<Lent<T>> {
        let (id, object) = self.object(&|object| object.is::<T>())?;
        Some(Lent {
            id,
            object: object.downcast().ok(),
            pool: self.pool.clone(),
        })
    }

    /// Notes the receiver's length, which the function's `Panics` section speaks of.
    pub fn length(&mut self, length: usize) {
        self.facts.length = Some(length);
    }

    /// Says that all arguments are read, and the call is about to be made.
    pub fn begin(&mut self) {
        self.was_made = true;
        if let (Some((file, length)), true) = (&mut self.journal, self.is_journalled) {
            let text = self.step.encode() + ";\n";
            let _ = file
                .seek(SeekFrom::Start(*length))
                .and_then(|_| file.write_all(text.as_bytes()));
            *length += text.len() as u64 - 1;
        }
    }

    /// Adds the result to the pool.
    pub fn keep<T: Any>(&mut self, object: T) {
        let id = self.step.id;
        self.pool.borrow_mut().push((id, Box::new(object)));
    }

    /// Offers an integer result to later calls.
    pub fn number_returned(&mut self, number: i128) {
        self.random.seen_numbers.push(number);
    }

    /// Notes a boolean result, which is part of an abstract state.
    pub fn truth_returned(&mut self, truth: bool) {
        self.truth = Some(truth);
    }

    /// Records the result, or one item of it, if results are wanted.
    pub fn show(&mut self, value: Option<&dyn Debug>) {
        if let Some(shown) = &mut self.shown {
            let separator = if shown.is_empty() { "" } else { ", " };
            shown.push_str(&value.map_or(format!("{separator}_"), |value| {
                format!("{separator}{value:?}")
            }));
        }
    }

    fn number(&mut self, low: i128, high: i128, draw: impl FnOnce(&mut Random) -> i128) -> i128 {
        let value = match self.given.pop_front() {
            Some(Token::Number(value)) => value.clamp(low, high),
            _ if self.draws => draw(&mut self.random),
            _ => 0,
        };
        self.step.tokens.push(Token::Number(value));
        value
    }

    fn string(&mut self, draw: fn(&mut Random) -> String) -> String {
        let text = match self.given.pop_front() {
            Some(Token::Text(text)) => text,
            _ if self.draws => draw(&mut self.random),
            _ => String::new(),
        };
        self.facts.has_empty |= text.is_empty();
        self.step.tokens.push(Token::Text(text.clone()));
        text
    }

    fn object(&mut self, fits: &dyn Fn(&dyn Any) -> bool) -> Option<(usize, Box<dyn Any>)> {
        let mut pool = self.pool.borrow_mut();
        let mut fitting = (0..pool.len()).filter(|&at| fits(&*pool[at].1));
        let position = match self.given.pop_front() {
            Some(Token::Object(id)) => fitting.find(|&at| pool[at].0 == id)?,
            _ if self.draws => fitting.clone().nth(self.random.below(fitting.count()))?,
            _ => return None,
        };
        self.facts.has_object = true;
        self.step.tokens.push(Token::Object(pool[position].0));
        Some(pool.remove(position))
    }
}

/// An object that goes back to the pool after the call.
pub struct Lent<T: Any> {
    id: usize,
    object: Option<Box<T>>,
    pool: Pool,
}

impl<T: Any> Deref for Lent<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.object.as_ref().expect("only `take` empties it")
    }
}

impl<T: Any> DerefMut for Lent<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.object.as_mut().expect("only `take` empties it")
    }
}

impl<T: Any> Drop for Lent<T> {
    fn drop(&mut self) {
        if let Some(object) = self.object.take() {
            self.pool.borrow_mut().push((self.id, object));
        }
    }
}

/// Makes an argument outlive the call, for an object that borrows it.
pub fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// `Shown(&x).debug()` is `Some` exactly if `x` implements `Debug`: otherwise the method is found through `Deref`.
pub struct Shown<'a, T>(pub &'a T);

/// See `Shown`.
pub struct Hidden;

impl<'a, T: Debug> Shown<'a, T> {
    /// The value.
    pub fn debug(&self) -> Option<&'a dyn Debug> {
        Some(self.0)
    }
}

impl<T> std::ops::Deref for Shown<'_, T> {
    type Target = Hidden;

    fn deref(&self) -> &Hidden {
        &Hidden
    }
}

impl Hidden {
    /// Nothing.
    pub fn debug(&self) -> Option<&'static dyn Debug> {
        None
    }
}
