"""Try a target's cases in a child process, so that a crash, a hang or a flood of memory is only a finding."""

import logging
import multiprocessing
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from engine.errors import InputError
from morphoscope.locations import ROOT

_ADDRESS_SPACE = 8 * 2**30
_GROWTH_KB = 1_000_000  # of the peak resident size, by one input
_PATIENCE = 5  # times the allowance, after which an attempt is broken off
_LONGEST_MESSAGE = 20_000  # characters; messages quote file names


@dataclass
class Outcome:
    inputs: int = 0
    refused: int = 0
    findings: dict[str, int] = field(default_factory=dict)  # each fault, with the first case that shows it


class _Overdue(BaseException):
    """Passes through the readers' `except Exception`."""


class _Logged(logging.Handler):
    """A scene's faults are logged, not raised."""

    def emit(self, record):
        if record.exc_info:
            self.errors.append(record.exc_info[1])


def fuzz(target, cases, seconds, allowance):
    """`cases` are the seeds to try until `seconds` of CPU time are spent; `allowance` is that of one input."""
    outcome, context, waiting = Outcome(), multiprocessing.get_context("fork"), cases
    while waiting and seconds > 0:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(target, waiting, seconds, allowance, sender))
        child.start()
        sender.close()
        case, spent = waiting[0], 0
        with suppress(EOFError):
            while receiver.poll(10 * _PATIENCE * allowance):
                case, spent, refused, finding = receiver.recv()
                outcome.inputs += refused is not None
                outcome.refused += bool(refused)
                if finding:
                    outcome.findings.setdefault(finding, case)
            child.kill()
        child.join()
        if not child.exitcode:
            break
        outcome.findings.setdefault(f"hung or crashed, with exit code {child.exitcode}", case)
        waiting, seconds = range(case + 1, waiting.stop), seconds - spent - allowance
    return outcome


def _work(target, cases, seconds, allowance, sender):
    def interrupt(*_):
        raise _Overdue

    resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE))
    signal.signal(signal.SIGPROF, interrupt)
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the decoders' own complaints
    logging.getLogger("morphoscope").addHandler(log := _Logged())
    spent = 0
    for case in cases:
        if spent > seconds:
            return
        sender.send((case, spent, None, None))
        for _, attempt in target(Random(case)):
            began, modules = time.process_time(), len(sys.modules)
            refused, finding = _judge(attempt, _PATIENCE * allowance, log)
            taken = time.process_time() - began if len(sys.modules) == modules else 0  # not imports
            spent += taken
            slow = f"took over {allowance} s" if taken > allowance else None
            sender.send((case, spent, refused, finding or slow))


def _judge(attempt, patience, log):
    """Whether the input was refused, and what went wrong."""
    peak, refused, log.errors = _peak(), False, []
    signal.setitimer(signal.ITIMER_PROF, patience)
    try:
        attempt()
    except InputError as error:
        refused = True
        # One with an errno is FFmpeg declining to allocate.
        if isinstance(error.__cause__, MemoryError) and not hasattr(error.__cause__, "errno"):
            log.errors.append(error.__cause__)
        elif not _is_clear(str(error)):
            log.errors.append(error)
    except (Exception, _Overdue) as error:
        log.errors.append(error)
    signal.setitimer(signal.ITIMER_PROF, 0)
    if log.errors:
        return refused, _describe(log.errors[0])
    return refused, f"took over {_GROWTH_KB // 1000:,} MB" if _peak() - peak > _GROWTH_KB else None


def _is_clear(text):
    """Whole sentences that can be sent, with no path of the server's."""
    sendable = text == text.encode(errors="replace").decode()
    return sendable and text.endswith(".") and len(text) < _LONGEST_MESSAGE and str(ROOT) not in text


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _describe(error):
    ours = [
        f"{frame.filename.removeprefix(f'{ROOT}/')}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename.startswith(str(ROOT)) and "site-packages" not in frame.filename
    ]
    said = "".join(character for character in ascii(str(error))[:90] if not character.isdigit())
    return f"{type(error).__name__} at {' < '.join(ours[:-4:-1])}: {said}"
