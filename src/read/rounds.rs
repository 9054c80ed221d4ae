//! Running readers until one reply confirms all their guesses.

use futures_util::future::join;

use super::{Batch, Reply};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// Rounds at the latest block. Later ones stay on one block, where nothing moves and each round settles a dependency.
const FREE_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = FREE_ROUNDS + 4;

/// A read that rests on a guess. Pairs and options of readers are readers.
pub trait Reader {
    type Slots;
    type Output;

    /// Adds the views that the present guess calls for, and the ones that check it.
    fn plan(&self, cx: &Context, batch: &mut Batch) -> Self::Slots;

    /// The answer if `reply` holds all of it. Otherwise `None`, having improved the guess.
    fn read(&mut self, cx: &Context, slots: Self::Slots, reply: &Reply) -> ToolResult<Option<Self::Output>>;
}

/// A reader's answer, and the reply that all of it came from.
#[derive(Debug)]
pub struct Confirmed<T> {
    pub value: T,
    pub reply: Reply,
}

pub async fn confirm<R: Reader>(cx: &Context, sharing: Sharing, reader: R) -> ToolResult<Confirmed<R::Output>> {
    confirm_beside(cx, sharing, reader, async {}, |_, ()| {}).await.0
}

/// Runs `beside`, typically a subgraph query, during the first round, and lets the reader `learn` from its outcome.
pub async fn confirm_beside<R: Reader, S>(
    cx: &Context,
    sharing: Sharing,
    mut reader: R,
    beside: impl Future<Output = S>,
    learn: impl FnOnce(&mut R, &S),
) -> (ToolResult<Confirmed<R::Output>>, S) {
    let mut batch = Batch::default();
    let mut slots = reader.plan(cx, &mut batch);
    let (first, outcome) = join(batch.send(cx, None, sharing), beside).await;
    learn(&mut reader, &outcome);

    let rest = async move {
        let mut reply = first?;
        let mut rounds = 1;
        loop {
            if let Some(value) = reader.read(cx, slots, &reply)? {
                return Ok(Confirmed { value, reply });
            }
            if rounds == MAX_ROUNDS {
                return Err(ToolError::bad_rpc_reply("its answers for one block keep changing"));
            }
            let mut batch = Batch::default();
            slots = reader.plan(cx, &mut batch);
            reply = batch.send(cx, (rounds >= FREE_ROUNDS).then_some(reply.head.number), sharing).await?;
            rounds += 1;
        }
    };
    (rest.await, outcome)
}

/// Views that need no guess. Its answer is the slots themselves, to be looked up in [`Confirmed::reply`].
#[derive(Debug)]
pub struct Plain<F>(F);

impl<F> Plain<F> {
    pub fn new<S>(plan: F) -> Self
    where
        F: Fn(&mut Batch) -> S,
    {
        Self(plan)
    }
}

impl<S, F: Fn(&mut Batch) -> S> Reader for Plain<F> {
    type Slots = S;
    type Output = S;

    fn plan(&self, _: &Context, batch: &mut Batch) -> S {
        self.0(batch)
    }

    fn read(&mut self, _: &Context, slots: S, _: &Reply) -> ToolResult<Option<S>> {
        Ok(Some(slots))
    }
}

impl<R: Reader> Reader for Option<R> {
    type Slots = Option<R::Slots>;
    type Output = Option<R::Output>;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> Self::Slots {
        self.as_ref().map(|reader| reader.plan(cx, batch))
    }

    fn read(&mut self, cx: &Context, slots: Self::Slots, reply: &Reply) -> ToolResult<Option<Self::Output>> {
        match (self, slots) {
            (Some(reader), Some(slots)) => Ok(reader.read(cx, slots, reply)?.map(Some)),
            (Some(_), None) => Ok(None),
            (None, _) => Ok(Some(None)),
        }
    }
}

impl<A: Reader, B: Reader> Reader for (A, B) {
    type Slots = (A::Slots, B::Slots);
    type Output = (A::Output, B::Output);

    fn plan(&self, cx: &Context, batch: &mut Batch) -> Self::Slots {
        (self.0.plan(cx, batch), self.1.plan(cx, batch))
    }

    fn read(&mut self, cx: &Context, slots: Self::Slots, reply: &Reply) -> ToolResult<Option<Self::Output>> {
        // Both read, so that all wrong guesses are mended in the same round.
        let first = self.0.read(cx, slots.0, reply)?;
        let second = self.1.read(cx, slots.1, reply)?;
        Ok(first.zip(second))
    }
}
