"""Splits an objective's stacks into dispatches of the one shape that is compiled."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jax
import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.parallel import prefetch
from wv_jax.training.distributed import gather_from_hosts
from wv_jax.training.objective import Batch, Objective, PaddedSampler, Stack


class Position(NamedTuple):
    """A point in a run: the zero-based epoch, and the number of its dispatches that are complete."""

    epoch: int = 0
    dispatch_count: int = 0


class Dispatch(NamedTuple):
    """The steps that this host's replicas run between two returns to Python.

    Attributes:
        epoch: The zero-based epoch.
        batches: Arrays of shape [replica_count * capacity, ...], in which each replica has a contiguous part.
        step_counts: The number of leading batches of its part that each replica runs, shape [replica_count].
        max_step_count: The largest step count on any host.
        progress: The completed fraction of the run before each batch, shape [replica_count * capacity].
        end_progress: The completed fraction of the run after the dispatch.
        word_count: The number of corpus words that the dispatch covers.
        ends_epoch: Whether this is the last dispatch of its epoch.
    """

    epoch: int
    batches: Batch
    step_counts: np.ndarray
    max_step_count: int
    progress: np.ndarray
    end_progress: float
    word_count: float
    ends_epoch: bool = False


def make_rng(seed: int, *stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))


def get_stack_length(stack: Stack) -> int:
    return len(jax.tree.leaves(stack.batches)[0])


def get_step_count(stack: Stack) -> int:
    return get_stack_length(stack) if stack.steps is None else stack.steps


class DispatchPlan:
    """The dispatches of a run. Every host gets the same number.

    Attributes:
        first_stack: The first nonempty stack, which determines the compiled shape.
        capacity: The maximum number of steps of a replica in a dispatch.
        steps_per_epoch: An estimate of the number of steps of a replica in an epoch.
    """

    def __init__(self, objective: Objective, epochs: int, seed: int, replica_count: int) -> None:
        self.objective = objective
        self.epochs = epochs
        self.seed = seed
        self.replica_count = replica_count
        self.first_epoch_stacks = self.sample_stacks(0)
        stack = next(self.first_epoch_stacks, None)
        if not gather_from_hosts(stack is not None).all() or stack is None:
            raise InputError("there is nothing to train on: the first epoch has no batches; sample may be too low")
        self.first_stack = stack

        step_count = math.ceil(get_step_count(stack) / replica_count)
        # A padded stack has the length of all later ones. Otherwise later stacks may be slightly longer.
        capacity = (
            step_count * 9 // 8 + 1 if stack.steps is None else math.ceil(get_stack_length(stack) / replica_count)
        )
        self.capacity = int(gather_from_hosts(capacity).max())
        self.steps_per_epoch = int(gather_from_hosts(round(step_count / (stack.share or 1))).max())

    def sample_stacks(self, epoch: int) -> Iterator[Stack]:
        rng = make_rng(self.seed, epoch + 1, jax.process_index())
        sampler = self.objective.batches
        return filter(
            get_step_count, sampler.sample_padded(rng) if isinstance(sampler, PaddedSampler) else sampler(rng)
        )

    def iterate_from(self, start: Position) -> Iterator[Dispatch]:
        """Yields the dispatches after `start`, while a thread samples the next ones. Call it once."""
        local_dispatches = prefetch(self.iterate_local(start))
        template = next(self.split_stacks([self.first_stack], 0))
        for epoch in range(start.epoch, self.epochs):
            idle = template._replace(epoch=epoch, step_counts=0 * template.step_counts, max_step_count=0, word_count=0)
            dispatches = synchronize_hosts(iter(local_dispatches.__next__, None), idle)
            for dispatch, successor in itertools.pairwise(itertools.chain(dispatches, [None])):
                assert dispatch is not None
                yield dispatch._replace(ends_epoch=successor is None)

    def iterate_local(self, start: Position) -> Iterator[Dispatch | None]:
        """Yields this host's dispatches, and None after each epoch."""
        for epoch in range(start.epoch, self.epochs):
            stacks = (
                self.sample_stacks(epoch) if epoch else itertools.chain([self.first_stack], self.first_epoch_stacks)
            )
            skipped_count = start.dispatch_count if epoch == start.epoch else 0
            yield from itertools.islice(self.split_stacks(stacks, epoch), skipped_count, None)
            yield None

    def split_stacks(self, stacks: Iterable[Stack], epoch: int) -> Iterator[Dispatch]:
        completed_epochs = float(epoch)
        length = self.replica_count * self.capacity
        order = np.arange(length).reshape(self.capacity, self.replica_count).T  # Step i goes to replica i % count.
        for stack in stacks:
            stack_step_count = get_step_count(stack)
            share_per_step = stack.share / stack_step_count
            for start in range(0, stack_step_count, length):
                step_count = min(length, stack_step_count - start)
                indices = start + order.ravel()
                yield Dispatch(
                    epoch=epoch,
                    batches=select_batches(stack, indices),
                    step_counts=(order < step_count).sum(axis=1, dtype=np.int32),
                    max_step_count=math.ceil(step_count / self.replica_count),
                    progress=(completed_epochs + share_per_step * indices.clip(max=stack_step_count)) / self.epochs,
                    end_progress=(completed_epochs + share_per_step * (start + step_count)) / self.epochs,
                    word_count=stack.words * step_count / stack_step_count,
                )
            completed_epochs += stack.share


def select_batches(stack: Stack, indices: np.ndarray) -> Batch:
    if np.array_equal(indices, np.arange(get_stack_length(stack))):
        return stack.batches  # Arrays that were sampled on the device stay there.
    return jax.tree.map(operator.methodcaller("take", indices, axis=0, mode="clip"), jax.device_get(stack.batches))


def synchronize_hosts(dispatches: Iterable[Dispatch], idle: Dispatch) -> Iterator[Dispatch]:
    """Extends `dispatches` with `idle`, which has no steps but joins the merges, until every host has finished."""
    end_progress = 0.0
    for dispatch in itertools.chain(dispatches, itertools.repeat(idle)):
        max_step_count = int(gather_from_hosts(dispatch.max_step_count).max())
        if not max_step_count:
            return
        end_progress = max(end_progress, dispatch.end_progress)
        yield dispatch._replace(max_step_count=max_step_count, end_progress=end_progress)
