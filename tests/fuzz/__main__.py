"""python -m tests.fuzz [SECONDS] [TARGET]: fuzz for that much CPU time each, on Linux."""

import argparse
import sys
from contextlib import suppress
from fnmatch import fnmatch
from random import Random

from engine.errors import InputError
from tests.fuzz.pages import SCENES
from tests.fuzz.parsers import PARSERS
from tests.fuzz.running import fuzz
from tests.fuzz.seeds import seeds

PARSER_SECONDS, SCENE_SECONDS = 2, 12  # for one input; a scene may have to train or compile


def _mixed(random):
    """Any reader, so that one process imports the libraries for all."""
    return random.choice(list(PARSERS.values()))(random)


def main():
    targets = PARSERS | SCENES | {"mixed": _mixed}
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Targets: {' '.join(targets)}")
    parser.add_argument("seconds", nargs="?", type=float, default=5)
    parser.add_argument("target", nargs="*", default=["*"], help="names or patterns, such as '/*+files'")
    parser.add_argument("--first", type=int, default=0, help="the first case")
    parser.add_argument("--cases", type=int, default=10**9, help="the most cases for each target")
    parser.add_argument(
        "--replay", type=int, help="run this case alone, printing its inputs and any traceback"
    )
    parser.add_argument(
        "--patient", action="store_true", help="allow each input a minute, as compiling needs"
    )
    options = parser.parse_args()
    chosen = [name for name in targets if any(fnmatch(name, pattern) for pattern in options.target)]
    if not chosen:
        parser.error("There is no such target.")
    if options.replay is not None:
        for files, attempt in targets[chosen[0]](Random(options.replay)):
            print(*(f"{file.name[:60]!r}: {file.data[:600]!r}" for file in files), sep="\n", flush=True)
            with suppress(InputError):
                attempt()
        return 0
    seeds()
    cases, faults = range(options.first, options.first + options.cases), 0
    for name in chosen:
        allowance = SCENE_SECONDS if name in SCENES else PARSER_SECONDS
        outcome = fuzz(targets[name], cases, options.seconds, 60 if options.patient else allowance)
        print(f"{name}: {outcome.inputs} inputs, {outcome.refused} refused", flush=True)
        for finding, case in outcome.findings.items():
            print(f"    case {case}: {finding}", flush=True)
        faults += len(outcome.findings)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
