"""A rule with settings: how a network is configured."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

from learnrules.rules import Rule, SettingError, plugins
from learnrules.rules.errors import LearnRulesError, PluginError, unknown
from learnrules.rules.formula import analyse
from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.settings import PER_INPUT, Setting, read_settings, split_spec

if TYPE_CHECKING:
    from .network import Network


class Chosen(NamedTuple):
    """The user's settings, checked."""

    rule: Rule  # with its own applied
    own: dict[str, Any]  # those that are fields of the rule
    shared: dict[str, Any]  # those of the network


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
    recurrent: ClassVar[bool] = False  # its units settle from a probe, usually into a stored pattern
    greedy: ClassVar[bool] = False  # its layers learn one after another, each from all the rows
    sequential: ClassVar[bool] = False  # its rows are one sequence in time, and an answer depends on earlier rows
    clusters: ClassVar[bool] = False  # it puts each row in a numbered cluster, which targets only name
    known: ClassVar[dict[str, type["Network"]]] = plugins.networks

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            cls._check_definition()
            cls.known[cls.name] = cast(type["Network"], cls)
            given = inspect.Parameter.KEYWORD_ONLY
            names = [inspect.Parameter(name, given, default=None) for name in dict.fromkeys(["rate", *cls.settings])]
            first = inspect.Parameter("rule", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)
            cls.__signature__ = inspect.Signature([first, *names])  # type: ignore[attr-defined]

    @classmethod
    def _check_definition(cls) -> None:
        if not isinstance(cls.name, str) or not re.fullmatch(r"[^\s:(),=]+", cls.name):
            raise PluginError(f"The name {cls.name!r} must be one word, without colons, commas or brackets.")
        if cls.name in cls.known and is_built_in(cls.known[cls.name]) and not is_built_in(cls):
            raise PluginError(f"The name {cls.name!r} belongs to a built-in network. Choose another.")
        if not hasattr(cls, "usual_rule"):
            raise PluginError(f"{cls.__name__} needs a usual_rule: the name of the rule that it runs by default.")
        for name, declared in cls.settings.items():
            if not isinstance(declared, Setting):
                raise PluginError(f"The setting {name} of {cls.__name__} must be a Setting(default, help, type).")

    def __init__(self, rule: Any = None, **settings: Any) -> None:
        self._given: dict[str, Any] = {}
        self._chosen: Chosen | None = None
        self.set_params(rule=rule, **settings)

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        """Why the rule cannot run on this kind of network, if it cannot."""
        if rule.networks and cls.name not in rule.networks and getattr(rule, "name", "") != cls.usual_rule:
            return f"It runs on: {', '.join(rule.networks)}."
        if not isinstance(rule, cls.kinds):
            return f"It runs on: {usual_network(rule).name}."
        if missing := analyse(rule).reads - cls.supplies:
            others = [f" Try --network {kind.name}." for kind in _supplying(rule, cls.known.values())]
            return f"It reads {', '.join(sorted(missing))}, which this network does not have.{''.join(others[:1])}"
        return None

    @staticmethod
    def parse(rule: Any) -> tuple[Rule, dict[str, Any]]:
        """The rule that a name, a spec, a class or an instance stands for, and the settings that come with it."""
        if isinstance(rule, str):
            name, spec = split_spec(rule)
            kind, implied = Rule.named(name)
            return kind(), implied | spec
        if isinstance(rule, type) and issubclass(rule, Rule):
            return rule(), {}
        rule = Rule.build(rule)
        return rule, {name: getattr(rule, name) for name in rule.settings()}

    def _rule(self, given: dict[str, Any]) -> tuple[Rule, dict[str, Any]]:
        return self.parse(self.usual_rule if given.get("rule") is None else given["rule"])

    def _choose(self, keywords: dict[str, Any]) -> Chosen:
        rule, spec = self._rule(keywords)
        given = _named_seed(spec, rule) | {name: value for name, value in keywords.items() if value is not None}
        given.pop("rule", None)
        given.pop("network", None)
        own, title = rule.settings(), getattr(rule, "name", type(rule).__name__)
        per_input = str(given.get("rate")).strip().upper() == PER_INPUT
        given |= {"rate": 1} if per_input else {}
        owner = f"{title} on a {self.name} network"
        for name in given:
            if name not in self.settings | own:
                raise unknown(f"setting of {owner}", name, type(self)(rule).job().offered())
        given = read_settings(self.settings | own, given, owner)
        rule = rule.but(**{name: given[name] for name in own if name in given})
        if why := self.misfit(rule):
            raise SettingError(f"The rule {title} does not fit a {self.name} network. {why}")
        given |= {"rate": PER_INPUT} if per_input else {}
        shared = {name: value for name, value in given.items() if name not in own}
        return Chosen(rule, {name: given[name] for name in own if name in given}, shared)

    def _checked(self) -> Chosen:
        return self._chosen or self._choose(self._given)

    def resolved(self) -> tuple[Rule, dict[str, Any]]:
        """The rule with its own settings applied, and the network's settings that the user gave."""
        chosen = self._checked()
        return chosen.rule, chosen.shared

    def own_given(self) -> dict[str, Any]:
        """The rule's own settings that the user gave."""
        return self._checked().own

    def given(self) -> dict[str, Any]:
        """Every setting that the user gave."""
        return self._checked().own | self._checked().shared

    def declared(self) -> dict[str, Setting]:
        """Every setting that can be named. A rule's field hides a network's setting of the same name."""
        return self.settings | self._checked().rule.settings()

    def with_settings(self, **settings: Any) -> Self:
        """An unfitted copy with these changes. None restores a default. Another `rule` has its own fields."""
        if (other := settings.pop("rule", None)) is not None:
            return type(self)(other, **self._checked().shared).with_settings(**settings)
        rule = self._checked().rule
        name = getattr(rule, "name", "")
        registered = Rule.known.get(name) is type(rule)
        return type(self)(name if registered else type(rule), **self.given() | _named_seed(settings, rule))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = self._chosen.rule.settings() if self._chosen and self._given["rule"] is not None else {}
        return dict.fromkeys(["rule", "rate", *own, *self.settings]) | self._given

    def set_params(self, **settings: Any) -> Self:
        try:
            rule = self._rule(self._given | settings)[0]
        except LearnRulesError as error:
            if not isinstance(error, SettingError):
                raise
            self._given, self._chosen = self._given | settings, None
            return self  # scikit-learn expects an unknown rule to be refused only by `fit`
        given = _named_seed(self._given, rule) | _named_seed(settings, rule)
        self._chosen = self._choose(given)
        self._given = given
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
        if name[0] != "_" and name[-1] != "_" and name in {*self.get_params(), "seed"}:
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self._given.items() if value is not None and name != "rule"}
        shown = [f"{name}={text if len(text) < 60 else '…'}" for name, text in given.items()]
        rule = self._given.get("rule") or self.usual_rule
        return f"{type(self).__name__}({', '.join([repr(rule), *shown])})"

    @property
    def supervised(self) -> bool:
        """Whether the rule needs targets."""
        return analyse(self.resolved()[0]).supervised


def _named_seed(settings: dict[str, Any], rule: Rule) -> dict[str, Any]:
    """`seed` is another name for `random_state`, unless the rule has a field of that name."""
    if "seed" not in settings or "seed" in rule.settings():
        return settings
    settings = dict(settings)
    seed, other = settings.pop("seed"), settings.get("random_state")
    if seed is not None and other is not None and str(seed) != str(other):
        raise SettingError(f"seed and random_state are one setting, but they are {seed} and {other}. Give one.")
    return settings | {"random_state": other if seed is None else seed}


def usual_network(rule: Rule) -> type["Network"]:
    """The kind of network that a rule runs on unless it is told otherwise."""
    if rule.networks:
        if rule.networks[0] not in Estimator.known:
            raise unknown(f"network of {type(rule).__name__}", rule.networks[0], Estimator.known)
        return Estimator.known[rule.networks[0]]
    fitting = [kind for kind in Estimator.known.values() if isinstance(rule, kind.kinds)]
    if not fitting:
        raise SettingError(f"{type(rule).__name__} must subclass a kind of rule, such as SynapticRule.")
    plainest = sorted(fitting, key=lambda kind: kind.name not in ("single-layer", "memory"))
    return next(iter(_supplying(rule, plainest)), plainest[0])


def _supplying(rule: Rule, kinds: Iterable[type["Network"]]) -> list[type["Network"]]:
    """Those kinds of network that have all that the rule reads."""
    reads = analyse(rule).reads
    return [kind for kind in kinds if isinstance(rule, kind.kinds) and reads <= kind.supplies]
