"""The built-in scenarios and studies, found without importing them."""

import ast
import pkgutil
from pathlib import Path

_HERE = Path(__file__).parent


def built_in_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HERE / "scenarios").glob("*.yaml"))}


def studies() -> dict[str, str]:
    """Each study's name and its one-line description."""
    folder, found = _HERE / "studies", {}
    for _, name, is_package in pkgutil.iter_modules([str(folder)]):
        if not name.startswith("_"):
            source = folder / name / "__init__.py" if is_package else folder / f"{name}.py"
            description = ast.get_docstring(ast.parse(source.read_bytes())) or ""
            found[name.replace("_", "-")] = description.partition("\n")[0]
    return found
