"""Learners by name, and scikit-learn's in a model file. Only those listed here are ever rebuilt from one."""

import importlib
from typing import Any

from rbmfeat.core.container import Stored, require
from rbmfeat.core.errors import RbmfeatError, choose
from rbmfeat.core.settings import annotations

_MODULES = {
    "LinearSVC": "sklearn.svm",
    "LogisticRegression": "sklearn.linear_model",
    "Perceptron": "sklearn.linear_model",
    "RidgeClassifier": "sklearn.linear_model",
    "SGDClassifier": "sklearn.linear_model",
    "LinearOneVsRest": "rbmfeat.parser.training.one_vs_rest",
}
_BY_NAME = ("linear", "network", "svm", *(name for name in _MODULES if name != "LinearOneVsRest"))
_NOT_SAVED = " (not saved)"


def learner_of(given: Any) -> Any:
    """Our learners by name, and scikit-learn's as objects; `svm` is MaltParser's setting of liblinear."""
    if not isinstance(given, str):
        if not hasattr(given, "fit"):
            raise RbmfeatError(f"a learner is a name or a scikit-learn classifier, not {given!r}")
        return given
    if given.endswith(_NOT_SAVED):
        raise RbmfeatError(
            f"a model file cannot hold this {given.removesuffix(_NOT_SAVED)}: set learner again"
        )
    name = choose("learner", given, _BY_NAME)
    if name in ("linear", "network"):
        return name
    if name in ("svm", "LinearSVC"):
        return _class("LinearSVC")(multi_class="crammer_singer", C=0.1, tol=0.1, fit_intercept=False)
    return _class(name)()


def stored_learner(learner: Any) -> Any:
    """A scikit-learn classifier as JSON values, or else text that says that it could not be saved."""
    name = type(learner).__name__
    if name not in _MODULES or type(learner) is not _class(name):
        return name + _NOT_SAVED
    params: dict[str, Any] = {}
    for key, value in learner.get_params(deep=False).items():
        if hasattr(value, "fit") and isinstance(nested := stored_learner(value), dict):
            params[key] = nested
        elif isinstance(value, bool | int | float | str | None):
            params[key] = value
        else:
            return name + _NOT_SAVED
    return {"classifier": name, "params": params}


def restored_learner(stored: Stored) -> Any:
    """The classifier of `stored_learner`, without any parameter that this scikit-learn lacks."""
    name, params = stored.value("classifier", str), stored.child("params")
    require(name in _MODULES, "an unknown learner")
    values = {
        key: restored_learner(params.child(key)) if isinstance(value, dict) else value
        for key, value in stored.value("params", dict).items()
        if key in annotations(_class(name))
    }
    return _class(name)(**values)


def _class(name: str) -> Any:
    return getattr(importlib.import_module(_MODULES[name]), name)
