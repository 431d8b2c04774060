#!/usr/bin/env python3
"""Describes a model-server pod before vLLM starts. Standard library only, Python 3.9 or later.

    preflight.py [--info] [PORT] [-- COMMAND...]

With a COMMAND, this process becomes that command once the checks are over.

LLMD_PREFLIGHT_CHECKS           pause: hold the serving port until GET /exit. strict: fail on a broken RDMA set-up.
                                Anything else: print and go on.
LLMD_PREFLIGHT_STRICT           1: be strict in any mode
VLLM_INFERENCE_PORT             the port to hold; else COMMAND's --port, else 8000
LLMD_PREFLIGHT_BIND             the address to listen on; default all, since the kubelet probes the pod's address
LLMD_PREFLIGHT_SHOW             more variables whose values may be printed, separated by commas
LLMD_PREFLIGHT_TIMEOUT_SECONDS  how long one tool may take; default 30
LLMD_PREFLIGHT_ROOT             where /sys, /dev and /proc are; default /
"""

from __future__ import annotations

import argparse
import contextlib
import errno
import os
import re
import resource
import shutil
import signal
import socketserver
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import FrameType

# llm-d-pd-utils' runner finds a pod's state by these exact lines, so they are protocol.
STARTED = "=== llm-d-preflight-checks.py starting ==="
PAUSED = "=== Preflight checks PAUSED: waiting for /exit before allowing regular pod startup ==="
LISTENING = "Preflight server listening on :{port}"
STOPPING = "Shutting down preflight server..."
CONTINUING = "Continuing..."

FAILED = "=== Preflight checks FAILED ==="
REDACTED = "<redacted>"
PORTS_TO_TRY = 100
ROOT = Path(os.environ.get("LLMD_PREFLIGHT_ROOT", "/"))


def say(text: str) -> None:
    # As bytes: a variable may hold what the locale cannot print.
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


# The environment. A secret can have any name, so a value is shown only when its name is known to be harmless.

HARMLESS_NAME = re.compile(
    r"(NCCL|RCCL|UCX|NIXL|NVSHMEM|VLLM|CUDA|NVIDIA|TORCH|PYTORCH|HIP|ROCR|HSA|GLOO|OMP|LWS|LLMD_PREFLIGHT)_.*"
    r"|PATH|LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH|HOME|HOSTNAME|LANG|PWD|HF_HOME|POD_(IP|NAME|NAMESPACE)|NODE_NAME"
    r"|(LOCAL_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|(TP|DP)_SIZE(_LOCAL)?"
)
SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZER)|SECRET|PASS(WORD|WD|PHRASE|$)|CREDENTIAL|AUTH|COOKIE|(^|_|API)KEYS?($|_)", re.I
)
SECRET_VALUE = re.compile(
    r"://[^/\s]*@|\b(hf_|sk-|gh[pousr]_|AIza|AKIA|ya29\.|eyJ)[\w.-]{12,}|PRIVATE KEY|Bearer "
    r"|(?i:(token|secret|password|key|signature)[\"']?\s*[=:])"
)


def is_secret(name: str, value: str) -> bool:
    return bool(SECRET_NAME.search(name) or SECRET_VALUE.search(value))


def scrub(text: str) -> str:
    """Removes secrets that turn up elsewhere: inside another variable, or in a tool's output."""
    secrets = {value for name, value in os.environ.items() if len(value) >= 8 and is_secret(name, value)}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return text


def describe_environment() -> str:
    asked_for = {name.strip() for name in os.environ.get("LLMD_PREFLIGHT_SHOW", "").split(",")}

    def shown(name: str, value: str) -> str:
        harmless = name in asked_for or HARMLESS_NAME.fullmatch(name)
        return scrub(value).replace("\n", "\\n") if harmless and not is_secret(name, value) else REDACTED

    return "\n".join(f"{name}={shown(name, value)}" for name, value in sorted(os.environ.items()))


# RDMA


@dataclass(frozen=True)
class Port:
    device: str
    number: str
    state: str
    rate: str
    link_layer: str

    @property
    def active(self) -> bool:
        return self.state.split()[-1:] == ["ACTIVE"]


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def rdma_ports() -> list[Port]:
    """The ports that this container can open. sysfs may list all of the node's, whichever the pod was given."""
    devices = [
        read(verbs / "ibdev")
        for verbs in sorted(ROOT.glob("sys/class/infiniband_verbs/uverbs*"))
        if (ROOT / "dev/infiniband" / verbs.name).exists()
    ]
    return [
        Port(device, port.name, read(port / "state"), read(port / "rate"), read(port / "link_layer"))
        for device in devices
        for port in sorted((ROOT / "sys/class/infiniband" / device).glob("ports/*"))
    ]


def describe_rdma() -> str:
    lines = [f"{port.device}:{port.number}  {port.state}  {port.rate}  {port.link_layer}" for port in rdma_ports()]
    return "\n".join(lines) or "(this container can open no RDMA device)"


def names_in(value: str) -> list[str]:
    return [name.strip().split(":")[0] for name in value.split(",") if name.strip()]


def ucx_allows_rdma(transports: str) -> bool:
    names = {name.lstrip("\\") for name in names_in(transports.lower().lstrip("^"))}
    if transports.startswith("^"):
        return "ib" not in names and not {"rc", "dc"} <= names
    return not names or any(re.fullmatch(r"all|ib|srd|(rc|dc)(_\w+)?", name) for name in names)


def can_pin_memory() -> bool:
    capabilities = re.search(r"^CapEff:\s*([0-9a-f]+)", read(ROOT / "proc/self/status"), re.M)
    ipc_lock = 1 << 14
    if capabilities and int(capabilities[1], 16) & ipc_lock:
        return True
    limit = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    return limit == resource.RLIM_INFINITY or limit >= 1 << 30


def device_selection_problems(devices: set[str]) -> Iterator[str]:
    have = ", ".join(sorted(devices))
    ucx = os.environ.get("UCX_NET_DEVICES", "all")
    if ucx not in ("", "all") and not ucx.startswith("^") and not devices.intersection(names_in(ucx)):
        yield f"UCX_NET_DEVICES={ucx} names none of this pod's RDMA devices ({have}). Unset it."
    hca = os.environ.get("NCCL_IB_HCA", "")
    wanted = names_in(hca.lstrip("^="))
    matching = {d for d in devices if any(d == name if "=" in hca[:2] else d.startswith(name) for name in wanted)}
    if wanted and not (devices - matching if hca.startswith("^") else matching):
        yield f"NCCL_IB_HCA={hca} leaves NCCL none of this pod's RDMA devices ({have}). Unset it."


def rdma_problems() -> Iterator[str]:
    ports = rdma_ports()
    if not ports:
        yield "This container can open no RDMA device. Give it a NIC: a resource claim, or the RDMA networks."
    else:
        yield from device_selection_problems({port.device for port in ports})
    for port in ports:
        if not port.active:
            yield f"{port.device} port {port.number} is not active ({port.state}). Move the pod and report the node."
    if not ucx_allows_rdma(os.environ.get("UCX_TLS", "")):
        yield f"UCX_TLS={os.environ['UCX_TLS']} allows no RDMA transport, so KV transfers would use TCP. Unset it."
    if os.environ.get("NCCL_IB_DISABLE", "0").strip() not in ("", "0"):
        yield f"NCCL_IB_DISABLE={os.environ['NCCL_IB_DISABLE']} puts NCCL on TCP. Unset it."
    if not can_pin_memory():
        yield "Memory cannot be pinned for RDMA. Add the IPC_LOCK capability to the container."


# Tools

GPU_COMMANDS = {
    "nvidia-smi": ["nvidia-smi", "nvidia-smi topo -m", "nvidia-smi nvlink --status"],
    "rocm-smi": ["rocm-smi", "rocm-smi --showtopo", "rocm-smi --showbus"],
    "amd-smi": ["amd-smi list", "amd-smi topology"],
}
running_tools: set[int] = set()


def kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def run_tool(command: str, seconds: float) -> tuple[str, bool]:
    """Gives the tool's output, and whether it is final: a tool that hung is worth asking again."""
    argv = command.split()
    try:
        tool = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
        )
    except FileNotFoundError:
        return f"({argv[0]} is not installed)", True
    except OSError as error:
        return f"({argv[0]} could not start: {error.strerror})", False
    running_tools.add(tool.pid)
    try:
        output = tool.communicate(timeout=seconds)[0].decode(errors="replace").rstrip()
    except subprocess.TimeoutExpired:
        # Not waited for: a tool stuck inside the GPU driver outlives even SIGKILL.
        kill_group(tool.pid)
        return f"(timed out after {seconds:g} s)", False
    finally:
        running_tools.discard(tool.pid)
    status = f"\n(exit code {tool.returncode})" if tool.returncode else ""
    return scrub(output or "(no output)") + status, True


def collect(seconds: float) -> tuple[str, bool]:
    gpu_commands = next((commands for tool, commands in GPU_COMMANDS.items() if shutil.which(tool)), [])
    commands = [*gpu_commands, "lscpu", "lspci -tv"]
    with ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda command: run_tool(command, seconds), commands))
    sections = {"environment": describe_environment()}
    if not gpu_commands:
        sections["gpu"] = f"(none of {', '.join(GPU_COMMANDS)} is installed)"
    sections.update((command, output) for command, (output, _) in zip(commands, results))
    sections["rdma"] = describe_rdma()
    text = "\n".join(f"===== {title} =====\n{body}\n" for title, body in sections.items())
    return text, all(final for _, final in results)


class Diagnostics:
    """Callers share the collection that is under way. It is kept unless a tool hung."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._collection: Future[str] | None = None

    def text(self) -> str:
        with self._lock:
            mine = self._collection is None
            collection = self._collection = self._collection or Future()
        if mine:
            try:
                text, final = collect(self._seconds)
            except Exception as error:  # Whatever went wrong, it must not keep the model from starting.
                text, final = f"(diagnostics failed: {type(error).__name__})\n", False
            if not final:
                self._collection = None
            collection.set_result(text)
        return collection.result()


# Pausing


class PauseServer(socketserver.ThreadingTCPServer):
    """Closing it waits for the requests in flight."""

    allow_reuse_address = True
    request_queue_size = 64

    def __init__(self, port: int, diagnostics: Diagnostics) -> None:
        self.diagnostics = diagnostics
        self.released = threading.Event()
        super().__init__((os.environ.get("LLMD_PREFLIGHT_BIND", ""), port), PauseHandler)


class PauseHandler(BaseHTTPRequestHandler):
    server: PauseServer
    timeout = 2  # A client that connects and says nothing must not delay the release.

    def do_GET(self) -> None:
        route = self.path.partition("?")[0]
        with contextlib.suppress(OSError):  # The client may have given up.
            if route == "/info":
                self.answer("text/plain; charset=utf-8", self.server.diagnostics.text())
            elif route == "/exit":
                self.server.released.set()
                self.answer("application/json", '{"status":"shutting down"}\n')
            else:
                self.answer("application/json", '{"status":"ok"}\n')

    def answer(self, content_type: str, text: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Probes come every few seconds, and would bury the diagnostics."""


def listen(first_port: int, diagnostics: Diagnostics) -> PauseServer:
    for port in range(first_port, min(first_port + PORTS_TO_TRY, 65536)):
        try:
            return PauseServer(port, diagnostics)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                sys.exit(f"Cannot listen on port {port}: {error.strerror}")
            say(f"Port {port} is taken.")
    sys.exit(f"No free port from {first_port} up.")


def pause(first_port: int, diagnostics: Diagnostics) -> None:
    # Listen first: probes must be answered while a slow tool is still running.
    with listen(first_port, diagnostics) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        listening = LISTENING.format(port=server.server_address[1])
        say(listening)
        say(diagnostics.text())
        # Again, since runners read only the end of the log.
        say(f"{PAUSED}\n{listening}")
        say("GET /info describes this pod. GET /exit, or `llmd-gke pods --unpause`, releases it.")
        server.released.wait()
        say(STOPPING)
        server.shutdown()


# Start-up


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port number")
    return int(text)


def serving_port(command: list[str]) -> int:
    flag = re.search(r"--port[= ]+(\d+)", " ".join(command))
    try:
        return port_number(os.environ.get("VLLM_INFERENCE_PORT", "").strip() or (flag[1] if flag else "8000"))
    except argparse.ArgumentTypeError as error:
        sys.exit(f"VLLM_INFERENCE_PORT or --port: {error}")


def tool_seconds() -> float:
    given = os.environ.get("LLMD_PREFLIGHT_TIMEOUT_SECONDS", "30")
    if re.fullmatch(r"\d+(\.\d+)?", given) and float(given) > 0:
        return float(given)
    say("LLMD_PREFLIGHT_TIMEOUT_SECONDS is not a positive number; using 30.")
    return 30


def fail_on_broken_rdma(diagnostics: Diagnostics) -> None:
    problems = scrub("\n".join(f"FAIL: {problem}" for problem in rdma_problems()))
    if not problems:
        say("RDMA set-up: no problem found.")
        return
    say(f"{diagnostics.text()}\n{FAILED}\n{problems}")
    termination_log = ROOT / "dev/termination-log"  # `kubectl describe pod` shows it.
    if termination_log.exists():
        with contextlib.suppress(OSError):
            termination_log.write_text(problems)
    sys.exit(1)


def become(command: list[str]) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        say(f"Cannot run {command[0]}: {error.strerror}")
        sys.exit(127)


def stop(number: int, _: FrameType | None) -> None:
    """As a container's first process, this one would otherwise ignore SIGTERM."""
    for pid in list(running_tools):
        kill_group(pid)
    os._exit(128 + number)


def main(argv: list[str]) -> None:
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    split = argv.index("--") if "--" in argv else len(argv)
    command = argv[split + 1 :]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--info", action="store_true", help="print the diagnostics and exit, whatever the mode")
    parser.add_argument("port", nargs="?", type=port_number, help="the port to hold while paused")
    args = parser.parse_args(argv[:split])

    say(STARTED)
    diagnostics = Diagnostics(tool_seconds())
    if args.info:
        say(diagnostics.text())
        return
    given = os.environ.get("LLMD_PREFLIGHT_CHECKS", "")
    mode = given.strip().lower()
    say(f"LLMD_PREFLIGHT_CHECKS={given!r} (mode={mode!r})")
    if mode not in ("", "none", "disable", "topology", "nixl", "pause", "strict"):
        say("That mode is unknown, so this only prints. The modes that do more are pause and strict.")
    if mode == "strict" or os.environ.get("LLMD_PREFLIGHT_STRICT", "").strip().lower() in ("1", "true", "yes"):
        fail_on_broken_rdma(diagnostics)
    if mode == "pause":
        pause(serving_port(command) if args.port is None else args.port, diagnostics)
    else:
        say(diagnostics.text())
    say(CONTINUING)
    if command:
        become(command)


if __name__ == "__main__":
    main(sys.argv[1:])
