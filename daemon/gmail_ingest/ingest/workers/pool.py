"""Hands jobs to worker processes, and finds the message to blame when one dies."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol, Self, TypeVar

from gmail_ingest.base.errors import Failure
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.ingest.workers.jobs import Job, Parsed, WorkerCall
from gmail_ingest.mail.problems import Reason, Unreadable


class _Sized(Protocol):
    @property
    def size(self) -> int: ...


Item = TypeVar("Item", bound=_Sized)
Result = TypeVar("Result")

SECONDS_PER_MESSAGE = 60
_CRASHES_TO_BLAME = 3
_ANSWERS_OF_A_WORKER = 300  # Its caches and the libraries that rare mail loads would go on growing.
_BYTES_IN_HAND = 24_000_000


class ParserUnavailable(Failure):
    """No worker will start, which is no message's fault."""

    def __init__(self, cause: str | None) -> None:
        super().__init__(f"The mail parser does not start ({cause}); check free memory, or install again.")


class WorkerDied(Failure):
    def __init__(self, status: int) -> None:
        super().__init__(f"The mail parser ended with status {status}; check free memory, and try again.")
        self.status = status


class _Worker:
    def __init__(self, phone_region: str) -> None:
        near_end, far_end = socket.socketpair()
        arguments = (str(far_end.fileno()), phone_region, str(SECONDS_PER_MESSAGE))
        with near_end, far_end:
            self._channel = near_end.makefile("rwb")
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "gmail_ingest.ingest.workers.worker", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # A library's warning could quote mail.
                pass_fds=[far_end.fileno()],
            )
        self._has_answered = False
        self.answers = 0

    def ask(self, request: Sequence[Job] | WorkerCall) -> Any:
        try:
            if not self._has_answered:
                self._exchange([])
                self._has_answered = True
            return self._exchange(request)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if not self._has_answered:
                raise ParserUnavailable(f"status {self.stop()}") from None
            raise WorkerDied(self.stop()) from None

    def stop(self) -> int:
        self.process.kill()
        with suppress(OSError):
            self._channel.close()
        return self.process.wait()

    def _exchange(self, request: Sequence[Job] | WorkerCall) -> Any:
        pickle.dump(request, self._channel)  # Streamed, which spares each side a copy of a large message.
        self._channel.flush()
        return pickle.load(self._channel)


class Parsers:
    def __init__(self, phone_region: str, processes: int | None = None) -> None:
        """By default one process for each core. Each starts when it is first needed."""
        self.processes = processes or _usable_cores()
        self.erased: tuple[Marks, ...] = ()  # as last heard; see erasing/later_mail.py
        self._phone_region = phone_region
        self._turns = asyncio.Semaphore(self.processes)
        self._idle: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Before they are needed, so that they load while the caller does something else."""
        with suppress(OSError):  # It is met again, and reported, with the first job.
            while len(self._idle) < self.processes:
                self._idle.append(_Worker(self._phone_region))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    async def parse(self, jobs: Sequence[Job]) -> list[Parsed]:
        jobs = [job._replace(erased=self.erased) for job in jobs] if self.erased else jobs
        if len(jobs) == 1:
            return [await self._parse_alone(jobs[0])]
        try:
            return await self._ask(jobs) if jobs else []
        except WorkerDied:
            return [await self._parse_alone(job) for job in jobs]

    async def call(self, module: str, function: str, *arguments: object) -> Any:
        return await self._ask(WorkerCall(module, function, arguments))

    async def in_order(
        self, work: Callable[[list[Item]], Awaitable[Result]], batches: AsyncIterable[list[Item]]
    ) -> AsyncGenerator[Result, None]:
        """Runs `work` on enough batches at once to keep every process busy, and on fewer where messages are large."""
        running: deque[tuple[asyncio.Future[Result], int]] = deque()
        try:
            async for batch in batches:
                running.append((asyncio.ensure_future(work(batch)), sum(item.size for item in batch)))
                del batch
                while len(running) > self.processes + 1 or sum(size for _, size in running) > _BYTES_IN_HAND:
                    yield await running.popleft()[0]
            while running:
                yield await running.popleft()[0]
        finally:
            for task, _ in running:
                task.cancel()
            await asyncio.gather(*(task for task, _ in running), return_exceptions=True)

    async def _parse_alone(self, job: Job) -> Parsed:
        for _ in range(_CRASHES_TO_BLAME):
            try:
                parsed: Parsed = (await self._ask([job]))[0]
                return parsed
            except WorkerDied as death:
                if death.status == -signal.SIGALRM:
                    problem = Unreadable(Reason.PARSER_TIMEOUT, f"not read within {SECONDS_PER_MESSAGE} s")
                    break
                problem = Unreadable(Reason.PARSER_CRASHED, f"the parser ended with status {death.status}")
        return Parsed(problem=problem)

    async def _ask(self, request: Sequence[Job] | WorkerCall) -> Any:
        async with self._turns:
            try:
                worker = self._idle.pop() if self._idle else _Worker(self._phone_region)
            except OSError as error:
                raise ParserUnavailable(error.strerror) from None
            try:
                answer = await asyncio.to_thread(worker.ask, request)
            except BaseException:
                worker.stop()
                raise
            worker.answers += 1
            if worker.answers < _ANSWERS_OF_A_WORKER:
                self._idle.append(worker)
            else:
                worker.stop()
            return answer


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)  # One writer cannot keep up with more.
