"""Decorators that compile kernels with numba, and keep the compiled code on disk.

A kernel is a function over plain arrays that runs as machine code. It is compiled again whenever
its module changes, or any module of this project that it imports, directly or not.
"""

import ast
import functools
import gc
import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from numpy.typing import NDArray

from gdl.cache_folder import CacheFolder

_KERNELS = CacheFolder("kernels", ".kernel", most_bytes=128 * 2**20)
_kernels_in_use: list[str] = []

LOADED_LATER: dict[str, list[str]] = {}
"""For a module that loads others by name, their names. It enters them as it is imported."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


@functools.cache
def source_digest(module: str) -> str:
    """Hash a module's source, with that of every module of this project that it depends on."""
    found, pending = {}, [module]
    while pending:
        if (name := pending.pop()) not in found:
            found[name], imported = _read_module(name)
            pending += [*imported, *LOADED_LATER.get(name, ())]
    return hashlib.sha256(b"".join(found[name] for name in sorted(found))).hexdigest()[:16]


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """Return a module's source and the names that it imports. A library's counts as empty."""
    if _is_ours(name):
        base = Path(__file__).parents[1].joinpath(*name.split("."))
        for path in (base.with_suffix(".py"), base / "__init__.py"):
            if path.is_file():
                return (source := path.read_bytes()), list(_imports(source))
    return b"", []


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("gdl", "ggp_player")


def _imports(source: bytes) -> Iterator[str]:
    """Yield what a file imports before its first definition. Parsing all would slow each start."""
    head = source.partition(b"\n\n\n")[0]
    for statement in ast.parse(head).body:
        if isinstance(statement, ast.Import):
            yield from (each.name for each in statement.names)
        elif isinstance(statement, ast.ImportFrom) and (package := statement.module):
            yield from (package, *(f"{package}.{each.name}" for each in statement.names))


class _KernelCache(NullCache):  # type: ignore[misc]
    """Takes the place of numba's cache, with a file for each signature and kind of processor.

    numba's own checks only a kernel's own source file, hands damaged code to LLVM, raises on a full
    disk, and lets two processes that compile at once give one file to different signatures.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        module, line = function.__module__, function.__code__.co_firstlineno
        self._source = (module, function.__qualname__, line, source_digest(module))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba's own cache imports all of the compiler, in a second.
        if payload := _KERNELS.find(identity := self._identity(signature)):
            kept_signature, parts = pickle.loads(payload)
            if kept_signature == signature:  # Two types can have one name.
                _kernels_in_use.append(identity)
                return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # Those are addresses in this process.
            *parts, environments = result._reduce()
            # Those of numba's array functions hold nothing, but loading one imports scipy.
            needed = [each for each in environments if each.consts or not _is_for_arrays(each)]
            payload = serialize.dumps((signature, (*parts, tuple(needed))))
            _KERNELS.keep(identity := self._identity(signature), payload)
            _kernels_in_use.append(identity)

    def _identity(self, signature: Any) -> str:
        return repr((self._source, str(signature), _target()))


@functools.cache
def _target() -> tuple[object, ...]:
    """Return all but the source that machine code depends on: the processor and the compiler."""
    processor = cpu_target.target_context.codegen().magic_tuple()  # System, model and features.
    compiler = (numba.__version__, llvmlite.__version__, np.__version__)
    return processor, compiler, numba.config.BOUNDSCHECK


def _is_for_arrays(environment: Any) -> bool:
    return str(environment.globals.get("__name__")).startswith("numba.np.")


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """numba would optimise each function alone, and then the whole twice. Once is as good."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Compiler(Compiler):  # type: ignore[misc]
    library: type[_KernelLibrary] = _KernelLibrary

    def define_pipelines(self) -> Any:
        codegen, name = self.state.targetctx.codegen(), self.state.func_id.func_qualname
        self.state.library = self.library(codegen, name)
        self.state.library.enable_object_caching()
        return super().define_pipelines()

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """numba makes millions of objects, and collecting them meanwhile is a fifth of its time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _HelperLibrary(_KernelLibrary):
    """Code that is only ever linked into kernels, and is optimised and translated there.

    numba would do both for the helper too, and for each helper between it and the kernel.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This keeps a copy with the functions as they are.
        self._finalized = False
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _HelperCompiler(_Compiler):
    library = _HelperLibrary


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """numba would compile a function anew for each constant and width of integer passed to it."""

    def get_call_template(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        return super().get_call_template(tuple(map(_widened, arguments)), keywords)


def _widened(kind: Any) -> Any:
    is_signed = isinstance(kind, types.Integer) and kind.signed
    return types.int64 if is_signed else types.unliteral(kind)


def _dispatcher(function: Callable[..., Any], compiler: type[_Compiler], **options: object) -> Any:
    options |= {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return _Dispatcher(function, targetoptions=options, pipeline_class=compiler)


class Receipt:
    """A note in the cache of the kernels that some task needs. It is a hint, and may be wrong."""

    def __init__(self, name: str, module: str) -> None:
        self._identity = repr((name, source_digest(module), _target()))

    def is_good(self) -> bool:
        """Say whether the cache has the note, and every kernel that it names."""
        named = _KERNELS.find(self._identity)
        return named is not None and all(map(_KERNELS.has, named.decode().splitlines()))

    def write(self) -> None:
        """Name the kernels that this process has loaded or compiled."""
        _KERNELS.keep(self._identity, "\n".join(_kernels_in_use).encode())


def _compile(function: _Function, **options: object) -> _Function:
    kernel = _dispatcher(function, _Compiler, nogil=True, **options)
    # No digest covers a closure's values, or a source outside this project.
    if _is_ours(function.__module__) and not function.__closure__:
        kernel._cache = _KernelCache(function)
    return cast(_Function, kernel)


def kernel(function: _Function) -> _Function:
    """Compile a function that makes no arrays. It runs without the GIL.

    Reference counting is off: it would cost an atomic operation for each array in each call.
    """
    return _compile(function, _nrt=False)


def allocating_kernel(function: _Function) -> _Function:
    """Like `kernel`, for a function that makes arrays."""
    return _compile(function, _nrt=True)


def quick_kernel(function: _Function) -> _Function:
    """Like `kernel`, for a short one that only Python calls, and always with the same types.

    Those are looked at only in the first call, since that would be nine tenths of each.
    """
    dispatcher: Any = kernel(function)
    entry_point = None

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        nonlocal entry_point
        if entry_point is None:
            entry_point = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return entry_point(*arguments)

    return cast(_Function, call)


def _for_kernels(function: _Function, **options: object) -> _Function:
    """Python cannot call the result. Unpacking its arguments would be most of the compiling."""
    options |= {"no_cpython_wrapper": True, "_nrt": False}
    return cast(_Function, _dispatcher(function, _HelperCompiler, **options))


def inlined(function: _Function) -> _Function:
    """Compile a small helper into each kernel that calls it."""
    return _for_kernels(function, forceinline=True)


def subkernel(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return _for_kernels(function)


GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio: the stride of SplitMix64."""


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    """Mix 64 bits one to one, with the finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def random_below(limit: int, random_state: NDArray[np.uint64]) -> int:
    """Draw from 0 to `limit` - 1 with SplitMix64. Advances `random_state`."""
    random_state[0] += GOLDEN_GAMMA
    high_bits = scramble(random_state[0]) >> np.uint64(32)
    return int(np.int64((high_bits * np.uint64(limit)) >> np.uint64(32)))
