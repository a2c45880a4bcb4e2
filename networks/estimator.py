"""A rule with settings: how a network is configured, and scikit-learn's view of that."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self

from learnrules.rules import CreditRule, Rule, SettingError
from learnrules.rules.errors import LearnRulesError, unknown
from learnrules.rules.formula import analyse
from learnrules.rules.settings import Setting, read_settings, split_spec


class Estimator:
    """Holds the user's settings exactly as they were given. None stands for the default."""

    name: ClassVar[str]
    usual_rule: ClassVar[str]
    kinds: ClassVar[tuple[type, ...]]  # of rule that it can run
    supplies: ClassVar[frozenset[str]] = frozenset()  # the quantities that their formulas may read
    settings: ClassVar[dict[str, Setting]]
    defaults: ClassVar[dict[str, Any]] = {}
    facts: ClassVar[dict[str, Callable]] = {}  # what else a derived default may ask of the job
    textbook: ClassVar[dict[str, Any]] = {}
    recurrent: ClassVar[bool] = False
    known: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            cls.known[cls.name] = cls
            given = inspect.Parameter.KEYWORD_ONLY
            names = [inspect.Parameter(name, given, default=None) for name in dict.fromkeys(["rate", *cls.settings])]
            first = inspect.Parameter("rule", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)
            cls.__signature__ = inspect.Signature([first, *names])  # type: ignore[attr-defined]

    def __init__(self, rule: Any = None, **settings: Any) -> None:
        self._given: dict[str, Any] = {}
        self._resolved: tuple[Rule, dict[str, Any]] | None = None
        self.set_params(rule=rule, **settings)

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        """Why the rule cannot run on this kind of network, if it cannot."""
        if rule.networks and cls.name not in rule.networks:
            return f"It runs on: {', '.join(rule.networks)}."
        if not isinstance(rule, cls.kinds):
            return f"It runs on: {usual_network(rule).name}."
        if missing := analyse(rule).reads - cls.supplies:
            return f"It reads {', '.join(sorted(missing))}, which this network does not have."
        return None

    @staticmethod
    def parse(rule: Any) -> tuple[Rule, dict[str, Any]]:
        """The rule that a name, a spec, a class or an instance stands for, and the settings in the spec."""
        if isinstance(rule, str):
            name, spec = split_spec(rule)
            return Rule.find(name)(), spec
        rule = rule() if isinstance(rule, type) and issubclass(rule, Rule) else rule
        return Rule.build(rule), {}

    def _rule(self) -> tuple[Rule, dict[str, Any]]:
        rule = self._given.get("rule")
        return self.parse(self.usual_rule if rule is None else rule)

    def resolved(self) -> tuple[Rule, dict[str, Any]]:
        """The rule with its settings applied, and every setting that the user gave, checked."""
        return self._resolved or self._resolve()

    def _resolve(self) -> tuple[Rule, dict[str, Any]]:
        rule, spec = self._rule()
        given = spec | {name: value for name, value in self._given.items() if value is not None and name != "rule"}
        given.pop("network", None)
        if "seed" in given:
            given["random_state"] = given.pop("seed")
        own, title = rule.settings(), getattr(rule, "name", type(rule).__name__)
        given = read_settings(self.settings | own, given, f"{title} on a {self.name} network")
        rule = rule.but(**{name: given.pop(name) for name in own if name in given})
        if why := self.misfit(rule):
            raise SettingError(f"The rule {title} does not fit a {self.name} network. {why}")
        return rule, given

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        try:
            own = self.parse(self._given["rule"])[0].settings()
        except SettingError:
            own = {}
        return dict.fromkeys(["rule", "rate", *own, *self.settings]) | self._given

    def set_params(self, **settings: Any) -> Self:
        before, self._given = self._given, self._given | settings
        try:
            self._resolved = self._resolve()
        except LearnRulesError:
            try:
                self._rule()
            except SettingError:
                self._resolved = None  # scikit-learn expects an unknown rule to be refused only by `fit`
                return self
            self._given = before
            raise
        return self

    def __getattr__(self, name: str) -> Any:
        if name[0] != "_" and name[-1] != "_" and name in (given := self.get_params()):
            return given[name]
        if hasattr(type(self), name):
            return object.__getattribute__(self, name)  # raises that attribute's own error
        raise AttributeError(
            f"This {type(self).__name__} has no {name}" + (". Is it fitted?" if name[-1] == "_" else ".")
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and name[-1] != "_" and name in self.get_params():
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self._given.items() if value is not None and name != "rule"}
        shown = [f"{name}={text if len(text) < 60 else '…'}" for name, text in given.items()]
        rule = self._given.get("rule") or self.usual_rule
        return f"{type(self).__name__}({', '.join([repr(rule), *shown])})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, TransformerTags

        rule, given = self.resolved()
        regressor = given.get("task") == "regress"
        return Tags(
            estimator_type="regressor" if regressor else "classifier",
            target_tags=TargetTags(required=self.supervised, multi_output=regressor),
            classifier_tags=None if regressor else ClassifierTags(multi_class=not isinstance(rule, CreditRule)),
            regressor_tags=RegressorTags() if regressor else None,
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
        )

    @property
    def supervised(self) -> bool:
        """Whether the rule needs targets."""
        return analyse(self.resolved()[0]).supervised


def usual_network(rule: Rule) -> Any:
    """The kind of network that a rule runs on unless it is told otherwise."""
    if rule.networks:
        if rule.networks[0] not in Estimator.known:
            raise unknown(f"network of {type(rule).__name__}", rule.networks[0], Estimator.known)
        return Estimator.known[rule.networks[0]]
    fitting = [kind for kind in Estimator.known.values() if isinstance(rule, kind.kinds)]
    if not fitting:
        raise SettingError(f"{type(rule).__name__} must subclass a kind of rule, such as SynapticRule.")
    return min(fitting, key=lambda kind: kind.name not in ("single-layer", "memory"))
