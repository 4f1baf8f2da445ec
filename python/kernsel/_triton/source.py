"""What a kernel's source says: whether it has changed, and which arguments it may write."""

import ast
import builtins
import inspect
import textwrap
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

from kernsel._engine import stable_text

# Their functions reach memory only where their names say so.
_PLAIN_MODULES = {"triton", "triton.language", "triton.language.core", "triton.language.math"}


class Source:
    def __init__(self, function: Callable[..., Any]) -> None:
        text = textwrap.dedent(inspect.getsource(function))
        definition = ast.parse(text).body[0]
        assert isinstance(definition, ast.FunctionDef)
        self.parameters = list(inspect.signature(function).parameters)
        self._text = text.splitlines()[definition.lineno - 1 :]
        self._nodes = [node for statement in definition.body for node in ast.walk(statement)]
        self._scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}

    def fingerprint(self, seen: set[object] | None = None) -> list[object]:
        """Its text, and that of the functions and constants that it uses. Not where it stands."""
        seen = set() if seen is None else seen
        parts: list[object] = [self._text]
        for value in map(self._resolve, self._nodes):
            if not type(value).__module__.startswith("triton."):
                continue
            function = getattr(value, "fn", None)
            if type(value).__name__ == "constexpr":
                parts.append(stable_text(value.value))
            elif inspect.isfunction(function) and function not in seen:
                seen.add(function)
                if not function.__module__.startswith("triton."):
                    parts.append(Source(function).fingerprint(seen))
        return parts

    def accesses(self) -> tuple[set[str], set[str]]:
        """The parameters through which it may read, and may write. In doubt, one is in both."""
        origins: dict[str, set[str]] = defaultdict(set, {name: {name} for name in self.parameters})
        flows = [flow for node in self._nodes for flow in _flows(node)]
        known = -1
        while known != (known := sum(map(len, origins.values()))):
            for target, value in flows:
                found = self._origins(value, origins)
                for part in ast.walk(target):
                    if isinstance(part, ast.Name):
                        origins[part.id] |= found

        read: set[str] = set()
        written: set[str] = set()
        for call in self._nodes:
            if not isinstance(call, ast.Call):
                continue
            name = self._plain_name(call)
            if name is None:
                read |= self._origins(call, origins)
                written |= self._origins(call, origins)
                continue
            keywords = [keyword.value for keyword in call.keywords]
            pointers = self._origins(call.func, origins) or set().union(
                *(self._origins(argument, origins) for argument in call.args[:1] or keywords)
            )
            if any(word in name for word in ("load", "gather", "atomic")):
                read |= pointers
            if any(word in name for word in ("store", "scatter", "atomic")):
                written |= pointers
        return read, written

    def _origins(self, node: ast.AST, origins: dict[str, set[str]]) -> set[str]:
        """The parameters that an expression may point into. What is loaded points into none."""
        if isinstance(node, ast.Name):
            return origins[node.id]
        if isinstance(node, ast.Call) and self._plain_name(node) == "load":
            return set()
        if isinstance(node, ast.Attribute) and node.attr in ("dtype", "type", "shape"):
            return set()
        return set().union(*(self._origins(part, origins) for part in ast.iter_child_nodes(node)))

    def _plain_name(self, call: ast.Call) -> str | None:
        """The name of what is called, unless that may do anything with its arguments."""
        function = call.func
        if isinstance(function, ast.Name):
            is_builtin = hasattr(builtins, function.id) and function.id not in self._scope
            return function.id if is_builtin else None
        if not isinstance(function, ast.Attribute) or "asm" in function.attr:
            return None
        owner = self._resolve(function.value)
        is_plain = owner is None or getattr(owner, "__name__", "") in _PLAIN_MODULES
        return function.attr if is_plain else None

    def _resolve(self, node: ast.AST) -> Any:
        """What a global name, or a member of a module, stands for."""
        if isinstance(node, ast.Name) and node.id not in self.parameters:
            return self._scope.get(node.id)
        if isinstance(node, ast.Attribute):
            owner = self._resolve(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
        return None


def _flows(node: ast.AST) -> list[tuple[ast.AST, ast.AST]]:
    """Each target of an assignment, with its value."""
    if isinstance(node, ast.Assign):
        return [(target, node.value) for target in node.targets]
    if isinstance(node, ast.AugAssign | ast.AnnAssign | ast.NamedExpr) and node.value:
        return [(node.target, node.value)]
    if isinstance(node, ast.For | ast.comprehension):
        return [(node.target, node.iter)]
    return []
