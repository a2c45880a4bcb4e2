"""What scikit-learn's tools ask of an estimator. scikit-learn is imported only when one of them asks."""

import importlib
import sys
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from learnrules.rules import CreditRule
from learnrules.rules.errors import DataError, unknown

from .inputs import as_table, require_finite
from .offers import has_yes_no_outputs, offered_if

if TYPE_CHECKING:
    from .job import Job

METADATA = {
    "fit": ("validation", "sample_weight"),
    "partial_fit": ("classes", "sample_weight"),
    "score": ("sample_weight",),
}

CONTAINERS = ("default", "pandas", "polars")
WAY_DOWN = "an autoencoder, linear units without a teacher, a restricted Boltzmann machine or prototypes"


class ScikitEstimator:
    """Tags and metadata routing, for every network."""

    def __sklearn_tags__(self: Any) -> Any:
        """A fitted network is what it has become. Before that, it counts as a classifier unless its task is given."""
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, TransformerTags

        rule, given = self.resolved()
        task = self._using.task if self.__sklearn_is_fitted__() else given.get("task", "classify")
        task = "regress" if has_yes_no_outputs(self) else task  # its scorers would ask a classifier for classes_
        kind = {"classify": "classifier", "regress": "regressor"}.get(task)
        multi_class = not isinstance(rule, CreditRule)
        return Tags(
            estimator_type=kind,
            target_tags=TargetTags(required=self.supervised and task != "autoencode", multi_output=task == "regress"),
            classifier_tags=ClassifierTags(multi_class=multi_class) if task == "classify" else None,
            regressor_tags=RegressorTags() if task == "regress" else None,
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
        )

    def get_metadata_routing(self) -> Any:
        """Which further arguments each method wants a pipeline or a search to pass on."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in vars(self):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method, names in METADATA.items():
            for name in names:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def _request(self, method: str, aliases: dict[str, Any]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in METADATA[method]:
                raise unknown(f"argument of {method}", name, METADATA[method])
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request  # `clone` copies the attribute of this name
        return self

    def set_fit_request(self, **aliases: Any) -> Self:
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: Any) -> Self:
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: Any) -> Self:
        return self._request("score", aliases)


class Transformer:
    """For a network that turns rows into features, and can then be a stage of a pipeline."""

    def _transform(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def transform(self: Any, X: Any) -> Any:
        """The features of each row. The network's own docstring says which."""
        features = self._transform(X)
        scikit = sys.modules.get("sklearn")
        usual = scikit.get_config()["transform_output"] if scikit else "default"
        container = vars(self).get("_sklearn_output_config", {}).get("transform", usual)
        if container == "default":
            return features
        library, names = importlib.import_module(container), self.get_feature_names_out()
        if container == "polars":
            return library.DataFrame(features, schema=list(names), orient="row")
        return library.DataFrame(features, columns=names, index=X.index if isinstance(X, library.DataFrame) else None)

    def _has_way_down(self) -> bool:
        """Whether `_inverse_transform` means something under the present settings."""
        return False

    def _will_have_way_down(self, job: "Job") -> bool:
        """The same, once it has done this job."""
        return self._has_way_down()

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @offered_if(lambda net: net._has_way_down(), WAY_DOWN)
    def inverse_transform(self: Any, codes: Any) -> np.ndarray:
        """From features, such as `transform` gives, back to rows in the data's units."""
        self._require_fitted()
        table = as_table(codes, "codes")
        require_finite(table, "codes")
        if table.shape[1] != self._features_out():
            raise DataError(f"codes needs {self._features_out()} columns, as transform gives, not {table.shape[1]}.")
        return self._inverse_transform(table)

    @offered_if(lambda net: net._has_way_down(), WAY_DOWN)
    def reconstruct(self, X: Any) -> np.ndarray:
        """Each row as it comes back from its features: `inverse_transform(transform(X))`."""
        return self._inverse_transform(self._transform(X))

    def fit_transform(self: Any, X: Any, y: Any = None) -> Any:
        """A rule that finds features does not see the targets of a later stage, unless it is given a task."""
        rule, given = self.resolved()
        untaught = rule.teacher == "rare" and "task" not in given
        return self.fit(X, None if untaught else y).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let `transform` give arrays (default), or pandas or polars data frames."""
        if transform is not None:
            if transform not in CONTAINERS:
                raise unknown("kind of output", transform, CONTAINERS)
            self._sklearn_output_config = {"transform": transform}  # `clone` copies the attribute of this name
        return self

    def get_feature_names_out(self: Any, input_features: Any = None) -> np.ndarray:
        """A name for each column of `transform`: the rule's name and a number from 0."""
        self._require_fitted()
        known = getattr(self, "feature_names_in_", None)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise DataError(f"input_features should have length equal to the {self.n_features_in_} inputs.")
        if input_features is not None and known is not None and list(input_features) != list(known):
            raise DataError("input_features is not equal to feature_names_in_.")
        stem = getattr(self.rule_, "name", type(self.rule_).__name__)
        return np.array([f"{stem}{index}" for index in range(self._features_out())], dtype=object)

    def _features_out(self: Any) -> int:
        return len(self.weights_[0])
