"""Sweeps over S²CDL's settings, in which each combination of values gives a result."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rgbd_app.errors import InputError
from rgbd_app.evaluation.results import Result, Variant
from rgbd_app.learning.matching import grid
from rgbd_app.model.training_settings import TrainingSettings


@dataclass(frozen=True)
class Sweep:
    """The values of each setting that was given, by its name in `TrainingSettings`."""

    values: Mapping[str, list[Any]] = field(default_factory=dict)

    @staticmethod
    def of(**given: Any) -> "Sweep":
        """Check the settings, each of which is a value, a list of values, or None.

        A choice of blocks is stored as text, such as "code+detail".
        """
        values = {}
        for name, choice in given.items():
            if choice is not None:
                is_list = isinstance(choice, Iterable) and not isinstance(choice, str)
                listed = [_checked(name, each) for each in (choice if is_list else [choice])]
                if not listed:
                    raise InputError(
                        f"The list of {option_name(name)} is empty; give a value or more."
                    )
                values[name] = list(dict.fromkeys(listed))
        return Sweep(values)

    def variants(self, method: str, settable: Collection[str]) -> dict[str, Variant]:
        """Each combination of the `settable` settings, under a name that gives those that vary."""
        own = {name: values for name, values in self.values.items() if name in settable}
        varied = [name for name, values in own.items() if len(values) > 1]
        variants = {}
        for given in grid(**own):
            words = [method, *(f"{option_name(name)} {given[name]}" for name in varied)]
            variants[", ".join(words)] = Variant(method, given)
        return variants

    def described(self) -> dict[str, str]:
        return {
            option_name(name): ",".join(map(str, values)) for name, values in self.values.items()
        }


def sweep_lines(results: Sequence[Result]) -> dict[str, dict[str, dict[Any, Result]]]:
    """Arrange the results for plotting, by setting, then by line, then by the setting's value.

    A line is one method on one task, with the other settings held constant.
    """
    variants = [(result, result.variant) for result in results if result.variant]
    names = dict.fromkeys(name for _, variant in variants for name in variant.given)
    varied = [n for n in names if len({v.given[n] for _, v in variants if n in v.given}) > 1]
    plots: dict[str, dict[str, dict[Any, Result]]] = {name: {} for name in varied}
    for result, (method, given) in variants:
        own = [name for name in varied if name in given]
        for name in own:
            held = (f"{option_name(other)} {given[other]}" for other in own if other != name)
            line = ", ".join([method, *held, result.task])
            plots[name].setdefault(line, {})[given[name]] = result
    return plots


def option_name(setting: str) -> str:
    """A setting's name as a user gives it."""
    return setting.removeprefix("n_")


def _checked(name: str, value: Any) -> Any:
    checked = getattr(TrainingSettings(**{name: value}), name)
    if name == "blocks":
        return "+".join(checked or ["all"])
    if checked is None:
        raise InputError(f"The list of {option_name(name)} holds None; give numbers only.")
    return int(checked) if name == "n_atoms" else float(checked)
