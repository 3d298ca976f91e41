"""Lists of S²CDL's settings, of which each combination is a result."""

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
        """Each is a value, a list of values, or None. Blocks become a text, as in "code+detail"."""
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
        """By their results' names, which tell the settings that vary."""
        own = {name: values for name, values in self.values.items() if name in settable}
        return {
            ", ".join(
                [
                    method,
                    *(f"{option_name(name)} {given[name]}" for name in own if len(own[name]) > 1),
                ]
            ): Variant(method, given)
            for given in grid(**own)
        }

    def described(self) -> dict[str, str]:
        return {
            option_name(name): ",".join(map(str, values)) for name, values in self.values.items()
        }


def sweep_lines(results: Sequence[Result]) -> dict[str, dict[str, dict[Any, Result]]]:
    """For each setting that varies, the lines of its plot by name, each with its results by value.

    A line is one method on one task, with the other settings held.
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
