"""What `jit.py` adds to numba: cheap text, a test that compiled code means what Python does, and a safe cache."""

import contextlib
import hashlib
import io
import operator
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import caching, compiler, compiler_machinery, errors, typed_passes, types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model, typeof_impl


class Word(str):
    """Text that compiles to a number. It can be tested for equality, at no cost, and nothing else compiles."""


class WordType(types.Type):
    pass


WORD = WordType("word")
typeof_impl.register(Word)(lambda value, context: WORD)


@register_model(WordType)
class _WordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64))


@lower_constant(WordType)
def _word_constant(context: Any, builder: Any, kind: Any, word: Word) -> Any:
    digest = hashlib.sha256(word.encode(errors="surrogatepass")).digest()
    return ir.IntType(64)(int.from_bytes(digest[:8], signed=True))


@infer_global(operator.eq)
@infer_global(operator.ne)
class _WordComparison(ConcreteTemplate):
    cases = [types.boolean(WORD, WORD)]


@lower_builtin(operator.eq, WordType, WordType)
def _words_equal(context: Any, builder: Any, signature: Any, words: Any) -> Any:
    return builder.icmp_signed("==", *words)


@lower_builtin(operator.ne, WordType, WordType)
def _words_differ(context: Any, builder: Any, signature: Any, words: Any) -> Any:
    return builder.icmp_signed("!=", *words)


def _difference(step: Any, kinds: dict[str, Any]) -> str | None:
    """Why this expression could have another value in Python, if it could."""
    operands = [kinds[variable.name] for variable in step.list_vars()]
    whole = all(isinstance(kind, types.Integer | types.Boolean) for kind in operands)
    if step.op == "call":
        function = getattr(kinds[step.func.name], "typing_key", None)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, random.Random | np.random.RandomState) or function in (np.random.seed, np.random.sample):
            return "It draws random numbers."
        if function is pow and all(isinstance(kinds[part.name], types.Integer | types.Boolean) for part in step.args):
            return "It raises a whole number to a power. Make one side a float."
    if step.op == "unary" and step.fn is operator.invert and isinstance(operands[0], types.Boolean):
        return "It applies ~ to a truth value."
    if step.op not in ("binop", "inplace_binop") or not whole:
        return None
    # numba's integers have 64 bits, have no negative powers, and give 0 when they are divided by 0.
    action = step.immutable_fn if step.op == "inplace_binop" else step.fn
    small = [isinstance(kind, types.Literal | types.Boolean) for kind in operands]
    if (
        action in (operator.pow, operator.lshift)
        or (action is operator.mul and (step.op == "inplace_binop" or not any(small)))
        or (action in (operator.floordiv, operator.mod) and not getattr(operands[1], "literal_value", 0))
    ):
        return "It multiplies, divides or raises whole numbers. Make one side a float."
    return None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseDifferences(compiler_machinery.AnalysisPass):
    _name = "learnrules_refuse_differences"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        texts = types.UnicodeType | types.StringLiteral | types.UnicodeCharSeq
        if any(isinstance(kind, texts) for kind in state.typemap.values()):
            raise errors.UnsupportedError("It makes text.")
        if isinstance(state.return_type, types.Optional):
            raise errors.UnsupportedError("It may return None.")
        for block in state.func_ir.blocks.values():
            for step in block.find_exprs():
                if why := _difference(step, state.typemap):
                    raise errors.UnsupportedError(why)
        return False


class Part(compiler.Compiler):
    """numba's usual compiler, for a function that is optimised, and becomes machine code, only within its loop.

    By itself it could not tell that an operation's result is also its input, and would then use no vectors.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library._optimize_final_module = lambda: None
        if self.state.flags.boundscheck:  # a student's code, which may print, and that needs machine code of its own
            library.enable_object_caching()
            return super().compile_extra(function)
        self.state.flags.no_compile = True
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        result = super().compile_extra(function)
        key = library.__sizeof__  # numba files a part under its entry point, which must be some built-in function
        self.state.targetctx.insert_user_function(key, result.fndesc, [library])
        return result._replace(entry_point=key)


class Faithful(Part):
    """The same compiler, which also refuses code that would not compute what Python does."""

    def define_pipelines(self) -> list:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_RefuseDifferences, typed_passes.NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]


def _intact(path: str) -> bool:
    """Whether a file ends in the digest of all that comes before."""
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-32]).digest() == content[-32:]


class _CheckedFiles(caching.IndexDataCacheFile):
    """A damaged file counts as missing, so it is written again. Damaged machine code could crash Python."""

    def _load_index(self) -> dict:
        return super()._load_index() if _intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _intact(self._data_path(name)) else None

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())


class SafeCache(caching.FunctionCache):
    """numba's disk cache, which no damaged file or full disk can break."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)
