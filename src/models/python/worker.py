"""Runs a user's model for mcsweep, in the user's interpreter. process.c starts it.

It arrives on standard input, so it is one file. Its arguments are the model's path, and "first" or
"further". The messages are described in process.h.
"""

from __future__ import annotations

import sys

if sys.path[:1] == [""]:
    del sys.path[0]  # a file in the current folder could hide a standard module

import ast
import dis
import faulthandler
import fcntl
import hashlib
import importlib.machinery as machinery
import inspect
import json
import mmap
import os
import select
import signal
import struct
import traceback
import types
from typing import TYPE_CHECKING, Any, Callable, Iterator

if TYPE_CHECKING:
    import numpy as np

REQUESTS, REPLIES, LIFELINE, CURRENT_ROW = DESCRIPTORS = range(3, 7)
RESULT, FAILURE, DENSITY, GRADIENT, GENERATE, DESCRIBE, TRACEBACK = range(7)
HEADER = struct.Struct("qq")
FLAGS = ("ordered", "simplex", "cholesky_correlation", "integer", "periodic")
OPTIONS = ("size", "lower", "upper", "start", *FLAGS, "count")


class Mistake(Exception):
    """The model breaks a rule of docs/python.md. A traceback would add nothing."""


class Channel:
    def __init__(self) -> None:
        self.view = memoryview(bytearray(1 << 16))

    def send(self, kind: int, payload: bytes = b"") -> None:
        message = HEADER.pack(kind, len(payload)) + payload
        done = os.write(REPLIES, message)
        while done < len(message):
            done += os.write(REPLIES, memoryview(message)[done:])

    def receive(self) -> tuple[int, bytearray]:
        """The two sides take turns, so a read never reaches into the next message."""
        done = 0
        while done < HEADER.size:
            done += os.readv(REQUESTS, [self.view[done:]]) or sys.exit()
        kind, size = HEADER.unpack_from(self.view)
        payload = bytearray(self.view[HEADER.size:done])
        done = len(payload)
        if done < size:
            payload += bytes(size - done)
        while done < size:
            done += os.readv(REQUESTS, [memoryview(payload)[done:]]) or sys.exit()
        return kind, payload

    def ask(self, question: object) -> bytearray:
        self.send(DESCRIBE, json.dumps(question).encode())
        return self.receive()[1]


class SourceLoader(machinery.SourceFileLoader):
    """Skips cached bytecode, which misses an edit of the same size in the same second."""

    def get_code(self, fullname: str) -> types.CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class Folder:
    """The model's own code, and the files that it reads as it loads."""

    def __init__(self, path: str) -> None:
        self.model = os.path.realpath(path)
        self.path = os.path.dirname(self.model)
        self.opened: dict[str, bool] | None = {}  # whether only to read

    def holds(self, path: str) -> bool:
        """An environment may lie in the folder, but is no part of the model."""
        path = os.path.join(os.path.abspath(path), "")
        inside = os.path.join(self.path, "")
        return (path.startswith(inside) and not path.startswith(os.path.dirname(os.__file__) + "/")
                and not {"site-packages", "dist-packages"} & set(path[len(inside):].split("/")))

    def find_modules_in(self, path: str) -> machinery.FileFinder:
        if not self.holds(path) or not os.path.isdir(path):
            raise ImportError
        return machinery.FileFinder(
            path, (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (SourceLoader, machinery.SOURCE_SUFFIXES))

    def note_open(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self.opened is None or isinstance(arguments[0], int):
            return
        path = os.fsdecode(arguments[0])
        if not os.path.isabs(path) or self.holds(path) and "/." not in path[len(self.path):]:
            path, reads = os.path.abspath(path), arguments[2] & os.O_ACCMODE == os.O_RDONLY
            self.opened[path] = reads and self.opened.get(path, True)

    def load(self) -> types.ModuleType:
        """As `import` would, so that a block under `if __name__ == "__main__"` does not run."""
        sys.argv[:] = [self.model]
        sys.path.insert(0, self.path)
        sys.path_hooks.insert(0, self.find_modules_in)
        sys.path_importer_cache.clear()
        sys.addaudithook(self.note_open)
        module = types.ModuleType(os.path.splitext(os.path.basename(self.model))[0])
        module.__file__ = self.model
        sys.modules.setdefault(module.__name__, module)
        exec(SourceLoader(module.__name__, self.model).get_code(""), vars(module))
        return module

    def imports_of(self, path: str) -> Iterator[str]:
        """An import inside a function has not run yet, so the source is read for them."""
        with open(path, "rb") as file:
            tree = ast.parse(file.read(), path)
        for node in ast.walk(tree):
            if not isinstance(node, (ast.Import, ast.ImportFrom)):
                continue
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            roots = [os.path.normpath(path + "/.." * level)] if level else sys.path
            for stem in filter(self.holds, roots):
                for name in node.names:
                    found = os.path.abspath(stem)
                    for part in filter(None, f"{package}.{name.name}".split(".")):
                        found = os.path.join(found, part)
                        yield from (found + ending for ending in
                                    ["/__init__.py", ".py", *machinery.EXTENSION_SUFFIXES])

    def code(self) -> list[str]:
        loaded = [getattr(module, "__dict__", {}).get("__file__")
                  for module in list(sys.modules.values())]
        waiting = [self.model] + [os.path.abspath(path) for path in loaded
                                  if isinstance(path, str) and self.holds(path)]
        found = set()
        while waiting:
            path = waiting.pop()
            if path not in found and os.path.isfile(path):
                found.add(path)
                waiting += self.imports_of(path) if path.endswith(".py") else []
        return [self.model, *sorted(found - {self.model})]

    def inputs(self) -> list[str]:
        """Ends the watch on files."""
        opened, self.opened = self.opened or {}, None
        return [path for path, reads in opened.items() if reads and os.path.isfile(path)
                and not path.endswith(".py") and "__pycache__" not in path]


def digest(paths: list[str]) -> str:
    total = hashlib.sha256()
    for path in paths:
        with open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                total.update(chunk)
            total.update(b"%d" % file.tell())
    return total.hexdigest()


class Data(dict):
    """An item that cannot be used, such as a column of text, matters only to those who ask."""

    faults: dict[str, str]

    def __missing__(self, name: str) -> None:
        raise KeyError(self.faults.get(name) or f"no item {name!r} was given by --data or --set; "
                       f"there is {', '.join(self) or 'none'}")


def fetch_data(channel: Channel, names: list[str] | None) -> Data:
    data = Data()
    data.faults = {}
    fields = iter(channel.ask({"list": names}).decode(errors="replace").split("\0"))
    for index, (name, shape, fault) in enumerate(zip(fields, fields, fields)):
        if fault:
            data.faults[name] = fault
        else:
            values = np.frombuffer(channel.ask({"item": index}))
            data[name] = values.reshape([int(length) for length in shape.split()])
    return data


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise Mistake(f"{name!r} cannot name a variable; use letters, digits and underscores")
    return name


def numbers(value: Any, shape: list[int], what: str) -> Any:
    """One number, or one for each element, as their bits, since JSON has no infinity."""
    try:
        array = np.asarray(value, dtype=float)
        flat = np.broadcast_to(array, shape).ravel() if array.ndim else array.ravel()
    except (TypeError, ValueError):
        raise Mistake(f"{what} must be a number, or one for each element, not {value!r}") from None
    return flat.view(np.int64).tolist()


def declare(name: str, options: Any) -> dict[str, Any]:
    if not isinstance(options, dict):
        raise Mistake(f"the options of {name} must be a dict such as {{'lower': 0}}, "
                      f"not {options!r}")
    options = {key: value for key, value in options.items() if value is not None}
    for key in options.keys() - OPTIONS:
        raise Mistake(f"{name} has the option {key!r}, which is none of {', '.join(OPTIONS)}")
    size = np.atleast_1d(options.get("size", []))
    if (size.dtype.kind not in "iuf" or size.ndim > 1 or size.size > 2
            or not all(0 <= length < 2 ** 31 and length % 1 == 0 for length in size)):
        raise Mistake(f"the size of {name} must be a whole number, or (rows, columns), "
                      f"not {options['size']!r}")
    shape = [int(length) for length in size]
    declared = {key: bool(options.get(key)) for key in FLAGS} | {"name": name, "shape": shape}
    if "count" in options:
        if not isinstance(options["count"], str):
            raise Mistake(f"the count of {name} must be the name of an integer parameter, "
                          f"not {options['count']!r}")
        declared["count"] = options["count"]
    ranges = {key: options[key] for key in ("lower", "upper") if key in options}
    if "start" in options:
        try:
            ranges["start_low"], ranges["start_high"] = options["start"]
        except (TypeError, ValueError):
            raise Mistake(f"the start of {name} must be a range, (low, high)") from None
    return declared | {key: numbers(value, shape, f"{key.partition('_')[0]!r} of {name}")
                       for key, value in ranges.items()}


def declarations(parameters: Any) -> list[dict[str, Any]]:
    if isinstance(parameters, dict):
        return [declare(checked_name(name), options) for name, options in parameters.items()]
    if isinstance(parameters, (list, tuple, np.ndarray)):
        return [declare(checked_name(name), {}) for name in parameters]
    raise Mistake('it needs `parameters` to name the values of theta, as in parameters = ["a", "b"]'
                  ' or {"a": {}, "sigma": {"lower": 0}}')


def further_arguments(function: Callable[..., Any], usual: int) -> list[inspect.Parameter]:
    try:
        found = list(inspect.signature(function).parameters.values())[usual:]
    except ValueError:  # a compiled function need not tell
        return []
    return [p for p in found
            if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


class Model:
    def __init__(self, module: types.ModuleType, channel: Channel) -> None:
        self.names = vars(module)
        self.data = Data()
        self.set_up(channel)
        self.parameters = declarations(self.names.get("parameters"))
        self.width = sum(int(np.prod(p["shape"])) for p in self.parameters)
        self.vectorized = bool(self.names.get("vectorized"))
        self.log_prob, self.log_prob_and_grad, self.generate = (
            self.bound(name, usual) for name, usual in self.FUNCTIONS.items())
        if not self.log_prob:
            raise Mistake("it needs a function log_prob(theta); if yours has another name, "
                          "add a line such as log_prob = log_probability")
        self.shapes: dict[str, tuple[int, ...]] = {}  # of the generated quantities
        self.current_row = memoryview(mmap.mmap(CURRENT_ROW, 8)).cast("q")

    FUNCTIONS = {"log_prob": 1, "log_prob_and_grad": 1, "generate": 2}

    def set_up(self, channel: Channel) -> None:
        if callable(self.names.get("setup")):
            self.data = fetch_data(channel, None)
            self.names["setup"](self.data)
        else:
            self.data = fetch_data(channel, [
                p.name for name, usual in self.FUNCTIONS.items() if callable(self.names.get(name))
                for p in further_arguments(self.names[name], usual)])

    def argument(self, function: str, name: str) -> Any:
        """What setup has made of an item comes before the item, as when it is standardised."""
        sources = [self.names, self.data] if "setup" in self.names else [self.data, self.names]
        for source in sources:
            if name in source:
                return source[name]
            if name in self.data.faults and source is self.data:
                raise Mistake(self.data.faults[name])
        raise Mistake(f"{function} takes the argument {name}, which is neither an item of --data "
                      "or --set nor a variable at the top level of the file; make it one, or give "
                      "the arguments as args = (...)")

    def bound(self, name: str, usual: int) -> Any:
        """With the arguments that emcee would take from `args`."""
        function = self.names.get(name)
        if function is None:
            return None
        if not callable(function):
            raise Mistake(f"{name} must be a function")
        wanted, args = further_arguments(function, usual), self.names.get("args")
        keywords = {}
        if not isinstance(args, (tuple, list)) or not (wanted or name == "log_prob"):
            args = [self.argument(name, p.name) for p in wanted if p.kind != p.KEYWORD_ONLY]
            keywords = {p.name: self.argument(name, p.name) for p in wanted
                        if p.kind == p.KEYWORD_ONLY}
        if args or keywords:
            return lambda *first: function(*first, *args, **keywords)
        return function

    def density_of(self, result: Any) -> float:
        """What follows the log density is emcee's blobs."""
        if isinstance(result, (tuple, list)) and result:
            result = result[0]
        value = np.asarray(result)
        if value.size != 1 or value.dtype.kind not in "iuf":
            raise Mistake(f"the log density must be one real number, not {describe(result)}")
        return float(value.item())

    def densities_of(self, result: Any, count: int) -> np.ndarray:
        if isinstance(result, tuple) and result and np.ndim(result[0]) == 1:
            result = result[0]
        if isinstance(result, (tuple, list)):
            result = [self.density_of(row) for row in result]
        return shaped(result, (count,), "with vectorized = True, the log densities")

    def call_vectorized(self, function: Any, points: np.ndarray) -> tuple[Any, int]:
        # JAX compiles anew for each shape, so it gets few.
        count = len(points)
        if "jax" in sys.modules and count & (count - 1):
            points = np.resize(points, (1 << count.bit_length(), self.width))
        self.current_row[0] = -1
        return function(points), len(points)

    def densities(self, points: np.ndarray) -> bytes:
        if self.vectorized:
            result = self.densities_of(*self.call_vectorized(self.log_prob, points))
            return result[:len(points)].tobytes()
        log_prob, current_row = self.log_prob, self.current_row
        values: list[float] = []
        for current_row[0], theta in enumerate(points):
            lp = log_prob(theta)
            values.append(lp if isinstance(lp, float) else self.density_of(lp))
        return struct.pack(f"{len(values)}d", *values)

    def gradients(self, points: np.ndarray) -> bytes:
        """A row for each point: the log density, then the gradient."""
        rows = np.zeros((len(points), 1 + self.width))
        if self.vectorized:
            result, count = self.call_vectorized(self.log_prob_and_grad, points)
            lp, gradient = pair(result)
            rows[:, 0] = self.densities_of(lp, count)[:len(rows)]
            rows[:, 1:] = shaped(gradient, (count, self.width), "the gradients")[:len(rows)]
            return rows.tobytes()
        for self.current_row[0], (theta, row) in enumerate(zip(points, rows)):
            lp, gradient = pair(self.log_prob_and_grad(theta))
            row[0] = lp = lp if isinstance(lp, float) else self.density_of(lp)
            if lp > -np.inf:
                row[1:] = shaped(gradient, (self.width,), "the gradient")
        return rows.tobytes()

    def quantities_at(self, theta: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        result = self.generate(theta, np.random.default_rng(seed))
        if not isinstance(result, dict):
            raise Mistake(f"generate must return a dict, not {describe(result)}")
        return {name: shaped(value, None, f"the generated {name}")
                for name, value in result.items()}

    def generated(self, points: np.ndarray, seeds: list[int]) -> bytes:
        parts = []
        for self.current_row[0], (theta, seed) in enumerate(zip(points, seeds)):
            found = self.quantities_at(theta, seed)
            shapes = {name: value.shape for name, value in found.items()}
            if shapes != self.shapes:
                raise Mistake(f"generate must always return the same names and shapes, but gave "
                              f"{self.shapes} and then {shapes}")
            parts += [found[name].tobytes() for name in self.shapes]
        return b"".join(parts)

    def try_generate(self, points: np.ndarray) -> list[dict[str, Any]]:
        """Some points of the start range may lie outside the prior."""
        for self.current_row[0], theta in enumerate(points):
            try:
                found = self.quantities_at(theta, 0)
                break
            except numerical_errors():
                if self.current_row[0] + 1 == len(points):
                    raise
        self.shapes = {checked_name(name): value.shape for name, value in found.items()}
        return [{"name": name, "shape": shape} for name, shape in self.shapes.items()]


def numerical_errors() -> tuple[type[Exception], ...]:
    return ArithmeticError, ValueError, np.linalg.LinAlgError


def describe(value: Any) -> str:
    shape = getattr(value, "shape", ())
    return f"an array of shape {tuple(shape)}" if shape else f"{value!r:.80}"


def pair(result: Any) -> tuple[Any, Any]:
    if isinstance(result, float) and result == -np.inf:
        return result, None
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise Mistake(f"log_prob_and_grad must return (lp, gradient), not {describe(result)}")
    return result[0], result[1]


def shaped(value: Any, shape: tuple[int, ...] | None, what: str) -> np.ndarray:
    """As doubles. Axes of length 1 do not count."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise Mistake(f"{what} must be real numbers, not {value!r:.80}")
    if shape is not None and array.shape != shape:
        if array.squeeze().shape != tuple(length for length in shape if length != 1):
            raise Mistake(f"{what} must have the shape {shape}, not {array.shape}")
        array = array.reshape(shape)
    return array.astype(float, copy=False)


class Server:
    def __init__(self, path: str) -> None:
        self.channel = Channel()
        self.folder = Folder(path)
        self.error: BaseException | None = None
        self.sound_point: np.ndarray | None = None  # one at which the model raised nothing

    def load(self, first: bool) -> bytes:
        global np
        output = os.dup(1)
        if not first:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            import numpy as np
        finally:
            self.channel.receive()  # the model's own code waits until it is needed
        # mcsweep counts the NaNs that matter. A search for modes overflows as a matter of course.
        np.seterr(all="ignore")
        self.model = Model(self.folder.load(), self.channel)
        sys.stdout.flush()
        os.dup2(output, 1)
        inputs = self.folder.inputs()
        return json.dumps({
            "backend": "python {}.{}".format(*sys.version_info), "code": digest(self.folder.code()),
            "inputs": digest(inputs if first else []), "parameters": self.model.parameters,
            "vectorized": self.model.vectorized, "gradient": bool(self.model.log_prob_and_grad),
            "generates": bool(self.model.generate)}).encode()

    def is_numerical(self, error: Exception) -> bool:
        """Python's way to say NaN, as from math.log(-1), and not a `raise` of the user's."""
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        if not last or not isinstance(error, numerical_errors()):
            return False
        code = last.tb_frame.f_code
        raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        return not (raised and self.folder.holds(code.co_filename))

    def one_by_one(self, function: Callable[[np.ndarray], bytes], points: np.ndarray,
                   exploring: list[int], columns: int, error: Exception) -> bytes:
        """After `error`: finds the point at fault, or lets it pass as NaN if it was far out. The
        fault must then lie with that point, and not with the moment, or the draws would change."""
        model, parts, repeated = self.model, [], False
        first_row = model.current_row[0]
        if first_row >= 0 and not (exploring[first_row] and self.is_numerical(error)):
            raise error
        for row, far in enumerate(exploring):
            try:
                parts.append(function(points[row:row + 1].copy()))
            except Exception as again:
                try:
                    if not (far and self.is_numerical(again)):
                        raise
                    if self.sound_point is not None:
                        function(self.sound_point.copy())
                finally:
                    model.current_row[0] = row
                repeated |= first_row in (-1, row)
                parts.append(np.full(columns, np.nan).tobytes())
        if not repeated:
            model.current_row[0] = first_row
            raise error
        return b"".join(parts)

    def answer(self, kind: int, payload: bytearray) -> bytes:
        model = self.model
        count = len(payload) // (8 * model.width + 8)
        points: np.ndarray = np.ndarray((count, model.width), float, payload)
        if kind == DENSITY or kind == GRADIENT:
            function = model.densities if kind == DENSITY else model.gradients
            try:
                result = function(points.copy())
            except Exception as error:
                failure = error
            else:
                self.sound_point = points[:1]
                return result
        words = np.frombuffer(payload, np.uint64, count, points.nbytes).tolist()
        if kind == GENERATE:
            return model.generated(points, words)
        if kind == DESCRIBE:
            return json.dumps(model.try_generate(points)).encode()
        return self.one_by_one(function, points, words, 1 + model.width * (kind == GRADIENT),
                               failure)

    def users_frames(self) -> list[traceback.FrameSummary]:
        frames = traceback.extract_tb(self.error.__traceback__ if self.error else None)
        return [frame for frame in frames if frame.filename != "<stdin>"]

    def summary(self, error: BaseException) -> str:
        if isinstance(error, Mistake):
            return str(error)
        text = f"{type(error).__name__}: {' '.join(str(error).split()):.600}".rstrip(": ")
        if isinstance(error, ImportError):
            text += f"; the interpreter is {sys.executable}, and MCSWEEP_PYTHON names another"
        for frame in self.users_frames()[::-1]:
            if self.folder.holds(frame.filename):
                return f"{os.path.basename(frame.filename)}, line {frame.lineno}: {text}"
        return text

    def print_traceback(self) -> None:
        if self.error and not isinstance(self.error, Mistake):
            report = traceback.TracebackException.from_exception(self.error)
            report.stack[:] = self.users_frames()
            os.write(2, "".join(report.format()).encode(errors="replace"))

    def reply(self, function: Callable[..., bytes], *arguments: object) -> None:
        try:
            result = function(*arguments)
        except BaseException as error:
            self.error = error
            self.channel.send(FAILURE, self.summary(error).encode(errors="replace"))
        else:
            self.channel.send(RESULT, result)

    def serve(self, first: bool) -> None:
        self.reply(self.load, first)
        while True:
            kind, payload = self.channel.receive()
            if kind == TRACEBACK:
                self.print_traceback()
                self.channel.send(RESULT)
            else:
                self.reply(self.answer, kind, payload)


def end_with_mcsweep() -> None:
    """When mcsweep's end of the lifeline closes, however that comes about, Linux kills this process
    and its children. A thread that watched would need the GIL; PR_SET_PDEATHSIG spares children,
    and fires when the thread that started this process ends."""
    os.setpgid(0, 0)
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([LIFELINE], [], [], 0)[0]:
        sys.exit()


def main() -> None:
    end_with_mcsweep()
    for descriptor in DESCRIPTORS:
        os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    faulthandler.enable()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
    os.environ.setdefault("JAX_ENABLE_X64", "1")
    del globals()["__file__"]  # or multiprocessing would look for it
    Server(sys.argv[1]).serve(sys.argv[2] == "first")


main()
