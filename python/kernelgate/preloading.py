"""Saves a gate's processes from each importing PyTorch, which takes longer than their cases do.

While one process imports PyTorch and Triton, a server imports them too, from the same places and
with the same environment. The later processes are forks of that server. It has run none of the
project's code and has never opened the device, so each fork does both for itself.

Forks share the host's addresses and their hash seed, which can sway a time on the host. So for CPU
tensors a server makes no more of them than a gate screens with, and a regression must show again in
processes that owe that server nothing.
"""

from __future__ import annotations

import contextlib
import gc
import hashlib
import importlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

# perf_gates/io/results_io.h describes it.
SHARED_FOLDER_VARIABLE = "KERNELGATE_SHARED_FOLDER"
MODULES = ("torch", "triton")
MAX_FORKS_FOR_CPU = 3
# A gate that was killed leaves its folder behind.
MAX_IDLE_SECONDS = 600
SERVE_FLAG = "--serve-forks"
_STANDARD_STREAMS = (0, 1, 2)


def _own_command() -> list[str]:
    """Returns what started this process, without the program's arguments."""
    return [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]]


def _server_name() -> str:
    """A server serves only processes that were started as its own was."""
    # A gate sets this one for the plan alone.
    environment = sorted(each for each in os.environ.items() if each[0] != "BENCHMARK_LIST_TESTS")
    cores = sorted(os.sched_getaffinity(0))
    start = (_own_command(), os.getcwd(), cores, environment)
    return "server-" + hashlib.sha256(ascii(start).encode()).hexdigest()[:16]


@contextlib.contextmanager
def _address(folder: str, name: str) -> Iterator[str]:
    """The folder's own path may be too long for a socket's address."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{name}"
    finally:
        os.close(descriptor)


def hand_over() -> None:
    """If a server waits, has a fork of it do this process's work, and ends as that does."""
    if not (folder := os.environ.get(SHARED_FOLDER_VARIABLE)):
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        try:
            with _address(folder, _server_name()) as address:
                server.connect(address)
            socket.send_fds(server, [json.dumps(sys.argv).encode()], _STANDARD_STREAMS)
        except OSError:
            return
        # A server that has just ended gives no answer.
        with contextlib.suppress(ConnectionResetError):
            if answer := server.recv(16):
                _end_with(int(answer))


def _end_with(code: int) -> NoReturn:
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


class Preloader:
    """Starts a server, and tells it of this process's imports as an entry of sys.meta_path."""

    def __init__(self) -> None:
        self._server = subprocess.Popen(
            [*_own_command(), SERVE_FLAG],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name not in MODULES or self._server.stdin is None:
            return
        # A project may ask whether a module is there, and change its settings before the import.
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            # Python ignores any other entry, such as a pathlib.Path.
            path = [each for each in sys.path if isinstance(each, str)]
            line = json.dumps([name, path, dict(os.environ)])
            with contextlib.suppress(BrokenPipeError):
                self._server.stdin.write(line.encode() + b"\n")

    def finish(self, times_host: bool) -> None:
        """Waits for the server's imports, which must not compete with timed calls."""
        sys.meta_path.remove(self)
        assert self._server.stdin is not None and self._server.stdout is not None
        with self._server.stdout as ready:
            with contextlib.suppress(BrokenPipeError), self._server.stdin as imports:
                imports.write(b"%d\n" % (MAX_FORKS_FOR_CPU if times_host else sys.maxsize))
            ready.read()
        # It outlives this process, which Popen would warn of.
        self._server.returncode = 0


def start_server() -> Preloader | None:
    in_gate = os.environ.get(SHARED_FOLDER_VARIABLE)
    # Nothing tells how a module was imported if that is already over.
    return Preloader() if in_gate and sys.modules.keys().isdisjoint(MODULES) else None


def _import_as_told(name: str, path: list[str], environment: dict[str, str]) -> None:
    own_path, own_environment = sys.path[:], dict(os.environ)
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)
    # A project may do without Triton.
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module(name)
    own_environment.update(os.environ.items() - environment.items())
    sys.path[:] = own_path + [each for each in sys.path if each not in path]
    os.environ.clear()
    os.environ.update(own_environment)


def _wait_for_client(listener: socket.socket, path: Path) -> socket.socket:
    deadline = time.monotonic() + MAX_IDLE_SECONDS
    while not select.select([listener], [], [], 0.1)[0]:
        if not path.exists() or time.monotonic() > deadline:
            os._exit(0)
    return listener.accept()[0]


def _wait_for_fork(fork: int, client: socket.socket) -> int:
    while not (ended := os.waitpid(fork, os.WNOHANG))[0]:
        # The client sends nothing more, so it has been ended, as by an interrupt or a time limit.
        if select.select([client], [], [], 0.005)[0]:
            os.killpg(0, signal.SIGKILL)
    return os.waitstatus_to_exitcode(ended[1])


def _seed_afresh() -> None:
    """If a side's forks all drew alike, chance would be a steady difference between the sides."""
    sys.modules["torch"].default_generator.seed()
    if generator := sys.modules.get("numpy.random"):
        generator.seed()


def serve() -> None:
    """Runs the server. It returns only in a fork, with a client's arguments and streams."""
    folder, name = os.environ[SHARED_FOLDER_VARIABLE], _server_name()
    os.environ.pop("BENCHMARK_LIST_TESTS", None)
    # The number of forks follows the imports.
    while isinstance(told := json.loads(sys.stdin.readline()), list):
        _import_as_told(*told)
    # Triton's first launch would hash all of Triton.
    for module in ("triton.runtime.cache", "triton.compiler.compiler"):
        getattr(sys.modules.get(module), "triton_key", str)()
    # A plugin of PyTorch's might have opened the device, which a fork could then not use.
    if (torch := sys.modules.get("torch")) is None or torch.cuda.is_initialized():
        os._exit(0)
    gc.freeze()
    # A script may start each process in another way. Their servers must not pile up.
    for earlier in Path(folder).glob("server-*"):
        earlier.unlink()
    path = Path(folder, name)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with _address(folder, name) as address:
        listener.bind(address)
    listener.listen()
    # This closes the pipe on which the first process waits.
    os.dup2(2, 1)
    for left in reversed(range(told)):
        with _wait_for_client(listener, path) as client:
            if left == 0:
                listener.close()
                path.unlink()
            arguments, streams, _, _ = socket.recv_fds(client, 1 << 20, len(_STANDARD_STREAMS))
            if (fork := os.fork()) == 0:
                listener.close()
                sys.argv = json.loads(arguments)
                for stream, number in zip(streams, _STANDARD_STREAMS):
                    os.dup2(stream, number)
            for stream in streams:
                os.close(stream)
            if fork == 0:
                return _seed_afresh()
            client.send(str(_wait_for_fork(fork, client)).encode())
    os._exit(0)
