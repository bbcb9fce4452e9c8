"""This module measures the wall time and peak memory of whole processes, and the time of a call."""

import contextlib
import math
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

MIB = 1 << 20


@dataclass(frozen=True)
class Result:
    """This is one row of the table: a time, its yardstick, and the limits."""

    case: str
    seconds: float
    against: str
    other_seconds: float
    most_ratio: float | None
    mib: float | None = None
    most_mib: int | None = None
    sound: bool = True
    """It is false if the command's answer misses a target, whatever its time."""

    @property
    def ratio(self) -> float:
        return self.seconds / self.other_seconds

    @property
    def met(self) -> bool:
        quick = self.ratio <= (self.most_ratio or math.inf)
        return self.sound and quick and (self.mib or 0) <= (self.most_mib or math.inf)


@dataclass
class Command:
    """This is a process to measure, with the time of each run so far."""

    argv: Sequence[str | Path]
    output: Path = Path(os.devnull)
    prepare: Callable[[], None] = lambda: None
    """It is called before each run, and is not timed."""
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def run(self) -> None:
        self.prepare()
        with self.output.open("wb") as output:
            started = time.perf_counter()
            done = subprocess.run(self.argv, stdout=output, stderr=subprocess.PIPE, text=True)
            self.times.append(time.perf_counter() - started)
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, self.argv))} exited {done.returncode}:\n{done.stderr}")

    def peak_mib(self) -> float:
        """Returns the sum of the peaks of the process and its children, so shared pages count for each."""
        peaks: dict[int, int] = {}
        with self.output.open("wb") as output:
            process = psutil.Popen(self.argv, stdout=output, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                with contextlib.suppress(psutil.Error, OSError, IndexError):
                    for each in (process, *process.children(recursive=True)):
                        status = Path(f"/proc/{each.pid}/status").read_text()
                        peaks[each.pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024
                time.sleep(0.005)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return sum(peaks.values()) / MIB


def in_turns(commands: Sequence[Command], rounds: int) -> None:
    """Runs the commands in turns, which spreads the machine's noise over all of them."""
    for _ in range(rounds):
        for command in commands:
            command.run()


def seconds_per_call(function: Callable[[Any], object], arguments: Sequence[object]) -> float:
    """Returns the mean CPU time of a call in this process, over one call for each argument."""
    started = time.process_time()
    for argument in arguments:
        function(argument)
    return (time.process_time() - started) / len(arguments)
