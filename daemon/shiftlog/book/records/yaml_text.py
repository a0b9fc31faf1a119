"""Reading and writing YAML. `no`, `007`, `3.10` and dates are read as text, which is what people mean."""

import re
from typing import Any

import yaml

NODE_LIMIT = 2_000_000  # after aliases are expanded
DEPTH_LIMIT = 60
_INTEGER = "0|-?[1-9][0-9]{0,17}"

_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_Dumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Loader(_BaseLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012 - PyYAML's own way of replacing them

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        if not isinstance(node, yaml.MappingNode):
            raise yaml.MarkedYAMLError(problem="keys with values are expected", problem_mark=node.start_mark)
        names = [key.value for key, _ in node.value if isinstance(key.value, str)]
        if len(names) != len(set(names)):  # PyYAML would keep the last, and lose the other unsaid
            twice = next(name for name in names if names.count(name) > 1)
            raise yaml.MarkedYAMLError(
                problem=f'the key "{twice}" appears twice', problem_mark=node.start_mark
            )
        return {str(name): value for name, value in super().construct_mapping(node, deep).items()}


def _integer(loader: Any, node: Any) -> int | str:
    text: str = loader.construct_scalar(node)
    return int(text) if re.fullmatch(_INTEGER, text) else text


def _boolean(loader: Any, node: Any) -> bool | str:
    text: str = loader.construct_scalar(node)
    return bool(loader.bool_values[text.lower()]) if text.lower() in loader.bool_values else text


for _tag, _pattern, _starts in (
    ("null", "~|null|", ["~", "n", ""]),
    ("bool", "true|false|True|False", "tfTF"),
    ("int", _INTEGER, "-0123456789"),
    ("merge", "<<", "<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), list(_starts))
# Whatever tag a value has, it is read as something that JSON can hold.
for _tag, _constructor in {
    **dict.fromkeys(("timestamp", "binary", "float"), _Loader.construct_scalar),
    **dict.fromkeys(("omap", "pairs"), _Loader.construct_yaml_seq),
    "set": lambda loader, node: list(loader.construct_mapping(node)),
    "int": _integer,
    "bool": _boolean,
}.items():
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _constructor)


def load(source: str, first_line: int = 1) -> Any:
    """Parse YAML. A ValueError names the line of a fault, counting from `first_line`."""
    if re.search(r"(?:[\[{]\s*|- ){1000}", source):  # the C parser would overflow its stack
        raise ValueError("it is nested too deeply")
    try:
        loaded = yaml.load(source, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + first_line}" if mark else ""
        raise ValueError(f"not valid YAML{where}: {getattr(error, 'problem', None) or error}") from None
    _check_expanded_size(loaded)
    return loaded


def dump(value: Any) -> str:
    text = yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000, default_flow_style=False
    )
    return str(text)


def _check_expanded_size(value: Any) -> None:
    """Refuse a value that is huge or endless, as aliases can make it. It is counted one level at a time."""
    level, total = [value], 0
    for _ in range(DEPTH_LIMIT):
        containers = [item for item in level if isinstance(item, dict | list)]
        total += sum(map(len, containers))
        if total > NODE_LIMIT:
            break
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
        if not level:
            return
    raise ValueError("nested too deeply, or its aliases expand too far")
