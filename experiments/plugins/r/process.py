"""A worker's handle on its R process.

R is in the worker's process group, so whatever stops the worker stops R. The two talk over pipes of their
own, which leaves R's standard streams to the user's code.
"""

import os
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from topicrates.experiments.errors import near_file
from topicrates.experiments.plugins.r.values import encode
from topicrates.experiments.provenance.inputs import R_PACKAGE
from topicrates.experiments.provenance.r_packages import RSCRIPT, has_r, r_libraries
from topicrates.experiments.provenance.trace import INPUT_EVENT, SOURCE_EVENT
from topicrates.experiments.workers.child import scratch_folder

SERVER = Path(__file__).with_name("serve.R")
INSTALL = (
    "Install R and its Matrix package (on Debian or Ubuntu, apt install r-base-core r-cran-matrix; "
    "elsewhere see https://cran.r-project.org)"
)
HEAD = struct.Struct("=cd")  # a message's kind and length
POLL_SECONDS = 0.2
OPENING = re.compile(r"^  (gz|bz|xz)?file\(.*\Z", re.MULTILINE)  # as the last call of a traceback


class RError(Exception):
    """An error in R. Its note holds R's traceback."""


class RProcess:
    """R, reading `texts` in place of the files at their paths. It tells the trace what R reads."""

    def __init__(self, texts: dict[str, bytes]) -> None:
        _note_package("base")  # R's own version
        if not has_r():
            raise RError(f"Rscript is not on the PATH. {INSTALL}")
        self.sourced: set[str] = set()
        self._texts, self._libraries = texts, r_libraries()
        self._scratch = tempfile.TemporaryDirectory(dir=scratch_folder())
        self._copies = Path(self._scratch.name).resolve() / "copies"
        for path, text in texts.items():
            (copy := Path(f"{self._copies}{path}")).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
        (theirs_in, requests), (self._answers, theirs_out) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [*RSCRIPT, SERVER, f"/dev/fd/{theirs_in}", f"/dev/fd/{theirs_out}", self._copies],
            stdin=subprocess.DEVNULL,
            pass_fds=(theirs_in, theirs_out),
            env={**os.environ, "TMPDIR": self._scratch.name},
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self._requests = os.fdopen(requests, "wb")
        weakref.finalize(self, _stop, self._process, self._answers)

    def call(self, action: str, **arguments: Any) -> bytes:
        """The answer of one of serve.R's actions. Raises RError."""
        request = encode([action, arguments])
        opened: list[str] = []
        with suppress(BrokenPipeError):  # the next read will find it dead
            self._requests.write(request)
            self._requests.flush()
        while True:
            kind, length = HEAD.unpack(self._read(HEAD.size))
            content = self._read(int(length))
            if kind == b"=":
                return content
            if kind == b"!":
                message, _, calls = content.decode(errors="replace").partition("\0")
                error = RError(message + (_unopened(opened) if OPENING.search(calls) else ""))
                if calls:
                    error.add_note(f"R traceback (most recent call last):\n{calls}")
                raise error
            if kind == b"p":
                _note_package(os.fsdecode(content))
            else:
                opened.append(os.fsdecode(content))
                self._note_file(opened[-1], is_written=kind == b"w")

    def _note_file(self, name: str, is_written: bool) -> None:
        path = os.path.normpath(name).removeprefix(str(self._copies))
        if any(Path(path).is_relative_to(folder) for folder in (self._copies.parent, *self._libraries)):
            return
        if path in self._texts and not is_written:
            sys.audit(SOURCE_EVENT, path, self._texts[path])
        else:
            sys.audit("open", path, None, os.O_WRONLY if is_written else os.O_RDONLY)
        if is_r_file(path) and not is_written:
            self.sourced.add(path)

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            # A process that R started can keep the pipe open after R has died.
            while not select.select([self._answers], [], [], POLL_SECONDS)[0]:
                if self._process.poll() is not None:
                    self._die_too()
            parts.append(os.read(self._answers, min(size, 2**16)) or self._die_too())
            size -= len(parts[-1])
        return b"".join(parts)

    def _die_too(self) -> NoReturn:
        """End as R ended, so that its crash is retried and recorded like one in Python."""
        code = self._process.wait()
        print("R crashed, or the code called quit().", file=sys.stderr, flush=True)
        if code < 0:
            with suppress(OSError, ValueError):  # SIGKILL has no handler to remove
                signal.signal(-code, signal.SIG_DFL)
            signal.raise_signal(-code)
        os._exit(code)


def is_r_file(path: str) -> bool:
    return path.endswith((".R", ".r"))


def _unopened(opened: list[str]) -> str:
    """R's error does not name the file that it could not open: only a warning does."""
    for path in map(Path, opened[-1:]):
        return f" to {path}" if os.path.exists(path) else f": there is no file {path}{near_file(path)}"
    return ""


def _note_package(package: str) -> None:
    sys.audit(INPUT_EVENT, f"{R_PACKAGE}:{package}")


def _stop(process: subprocess.Popen[bytes], answers: int) -> None:
    process.kill()
    process.wait()
    os.close(answers)
