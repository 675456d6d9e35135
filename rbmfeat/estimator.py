"""scikit-learn's parameter protocol, without the half second that importing scikit-learn costs."""

import inspect
import numbers
from typing import Any, TypeVar, cast

from rbmfeat.errors import RbmfeatError, unknown

E = TypeVar("E", bound="Estimator")


class Estimator:
    """A constructor only stores its arguments; what `fit` learns ends in an underscore."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        if deep:
            for name, value in list(params.items()):
                if hasattr(value, "get_params") and not isinstance(value, type):
                    params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self: E, **params: Any) -> E:
        known = self.get_params(deep=False)
        for key, value in sorted(params.items()):
            name, _, inner = key.partition("__")
            if name not in known or (inner and not hasattr(getattr(self, name), "set_params")):
                raise RbmfeatError(unknown("parameter", key, known))
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _check_fitted(self) -> None:
        if not any(name.endswith("_") for name in vars(self)):
            raise RbmfeatError(f"this {type(self).__name__} is not trained yet: call fit or load first")


def check_range(name: str, value: Any, low: float, high: float) -> None:
    """Refuses a setting outside [low, high], or one that is not whole where both bounds are."""
    whole = isinstance(low, int) and isinstance(high, int)
    if (
        not isinstance(value, numbers.Integral if whole else numbers.Real)
        or not low <= cast(float, value) <= high
    ):
        kind = "a whole number" if whole else "a number"
        raise RbmfeatError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r}")
