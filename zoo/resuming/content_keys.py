"""Keys by which a job of many runs knows those that it has done: their content and settings."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, NamedTuple, Self, TypeVar

from torch import nn

from ..base.errors import InputError
from ..base.files import digest
from ..base.progress import quietly
from ..components.code_hashes import code_sha256, sources_of
from ..components.component import Choice, Component, paths_sha256
from ..components.hooks import Kind
from ..components.interfaces import Backbone, Dynamics, Network
from ..components.pairings import kind_of
from ..components.sources import Corpus, Split
from ..learning.fits import fingerprint
from ..models.keeping import as_the_kept_model
from ..models.stages import pair_up
from ..running.assembly import (
    as_stored,
    blueprint,
    connect,
    model_named,
    new_backbone,
    resolve_unused_settings,
    standing_analyses,
    trained_backbone,
)
from ..settings.experiment import Experiment
from ..settings.job_settings import JOB_SETTINGS
from ..store.registry import ModelEntry

T = TypeVar("T")

NO_BEARING_ON_RESULTS = {"device", "batch_size", "compile"}
COMPONENTS = {
    *("backbone", "frontend", "feedback", "dynamics", "also"),
    *("data", "fit_data", "noise", "analysis"),
}
PAIRED = ("feedback", "dynamics")
TOO_SLOW_TO_BUILD = ("backbone", "feedback")  # for thousands of cells
STAND_IN_LABELS = ("a", "b")


class Partners(NamedTuple):
    """Which feedback and dynamics an experiment's names lead to, whatever their options."""

    entry: ModelEntry | None
    names: dict[Kind, Choice]

    @classmethod
    def of(cls, network: Network, dynamics: Dynamics, like: ModelEntry | None) -> Self:
        parts = (part for part in (network.feedback, dynamics) if part is not None)
        names = {part.kind: Choice(name=part.class_name()) for part in parts}
        return cls(network.backbone.entry or like, names)


def text(*choices: Choice) -> tuple[Hashable, ...]:
    return tuple((choice.name, repr(choice.options), id(choice.instance)) for choice in choices)


class Keys:
    """A key covers settings, weights, sounds, and the code of any plugin that is not built in.

    Making one also refuses wrong names, options and pairings. Whatever keys share is worked out
    once, so thousands are quick, and a `Keys` does not notice later changes.
    """

    def __init__(self, *, for_new_processes: bool = False) -> None:
        self.for_new_processes = for_new_processes
        self.code_by_owner: dict[str, str] = {}
        """Of the plugins that the keys have covered so far."""
        self._known: dict[Hashable, Any] = {}
        self._version = version("auditory-zoo")

    def run(self, experiment: Experiment, training: Experiment | None = None) -> str:
        """With ``training``, the run is of the model that this would make."""
        model = self.train(training) if training else self.model(experiment)
        if training:
            own = {kind: getattr(experiment, kind).over(getattr(training, kind)) for kind in PAIRED}
            experiment = experiment.model_copy(update=own)

        def pairing() -> tuple[Partners, list[str], int | None]:
            backbone, like = start_of(training) if training else (trained(experiment), None)
            analyses = [choice.build("analysis") for choice in experiment.analysis]
            network, dynamics = connect(backbone, experiment, analyses, like)
            _, network = resolve_unused_settings(experiment, network, dynamics, analyses)
            standing = [*map(self.made, standing_analyses(network, dynamics, analyses))]
            return Partners.of(network, dynamics, like), standing, dynamics.max_steps

        chosen = (training or experiment).backbone, experiment.feedback, experiment.dynamics
        names = [one.instance or one.name for one in (*chosen, *experiment.analysis)]
        paired, standing, max_steps = self.once(("run", bool(training), *names), pairing)
        if max_steps is not None and experiment.steps > max_steps:
            experiment = experiment.model_copy(update={"steps": max_steps})
        return digest(
            self.plain_settings("run", experiment),
            model,
            self.paired_parts(experiment, paired),
            [self.part("analysis", choice) for choice in experiment.analysis] + standing,
            self.sounds(experiment.data, experiment.noise, "test"),
            experiment.fit_data.name and self.sounds(experiment.fit_data, (), "fit"),
        )

    def train(self, training: Experiment) -> str:
        settings = training.model_dump_json(), training.given
        return self.once(settings, lambda: self._train(training))

    def _train(self, training: Experiment) -> str:
        def pairing() -> Partners:
            backbone, like = start_of(training)
            with quietly():
                return Partners.of(*pair_up(backbone, training)[0], like)

        chosen = training.backbone, training.feedback, training.dynamics, *training.also
        way = training.keep_weights, training.end_to_end > 0
        paired = self.once(("train", way, *(choice.name for choice in chosen)), pairing)
        if training.keep_weights:
            training = as_the_kept_model(training)
            start = [self.model(training), sorted(training.given & {"seed", "limit"})]
        else:
            backbone, frontend = blueprint(training.backbone, training.frontend, paired.entry)
            start = [self.part("backbone", backbone), self.part("frontend", frontend)]
        also = training.also or (paired.entry.also if paired.entry else ())
        return digest(
            self.plain_settings("train", training),
            start,
            self.paired_parts(training, paired),
            [self.part(kind_of(choice), as_stored(choice, paired.entry)) for choice in also],
            self.sounds(training.data, training.noise, "train"),
        )

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def plain_settings(self, job: str, experiment: Experiment) -> list[Any]:
        names = sorted({*JOB_SETTINGS[job]} - COMPONENTS - NO_BEARING_ON_RESULTS)
        return [self._version, {name: getattr(experiment, name) for name in names}]

    def model(self, experiment: Experiment) -> str:
        def identify() -> str:
            backbone = trained(experiment)
            content = [self.made(backbone), self.made(backbone.frontend), fingerprint(backbone)]
            if not (entry := backbone.entry):
                return digest(content)
            # Missing parts may be fitted on its own sounds. A user's files can change, or be gone.
            with suppress(InputError):
                if entry.data and "path" in entry.data.options:
                    content += self.sounds(entry.data, (), "fit")
            with suppress(InputError):
                content += [self.part("noise", noise) for noise in entry.noise]
            learned_from = entry.model_dump(include={"labels", "speakers", "snr"})
            return digest(
                content, entry.weights.sha256, learned_from, entry.data and entry.data.name
            )

        return self.once(("model", text(experiment.backbone, experiment.frontend)), identify)

    def paired_parts(self, experiment: Experiment, paired: Partners) -> list[str]:
        return [
            self.part(kind, as_stored(getattr(experiment, kind).over(named), paired.entry))
            for kind, named in paired.names.items()
        ]

    def part(self, kind: Kind, choice: Choice) -> str:
        def identify() -> str:
            if isinstance(choice.instance, nn.Module):
                return digest(self.made(choice.build(kind)), fingerprint(choice.instance))
            if choice.instance or kind not in TOO_SLOW_TO_BUILD:
                return self.made(choice.build(kind))
            cls, given = choice.resolve(kind)
            options = cls.check_options(given)
            about = cls.class_name(), options.model_dump(mode="json"), cls.version
            return digest(about, paths_sha256(options), self.code(cls, options))

        return self.once((kind, text(choice)), identify)

    def made(self, component: Component) -> str:
        return digest(component.describe(), self.code(type(component), component.options))

    def code(self, cls: type[Component], options: Any) -> list[str]:
        sources = sources_of(cls, options)
        for source in sources:
            if source.owner not in self.code_by_owner:
                imported_s = None if self.for_new_processes else cls.imported_s
                self.code_by_owner[source.owner] = code_sha256(source, imported_s)
        return [self.code_by_owner[source.owner] for source in sources]

    def sounds(self, data: Choice, noises: Iterable[Choice], split: Split) -> list[str]:
        """The words of a corpus, and the backgrounds behind them: all, and that split's."""
        corpus: Corpus = self.once(("corpus", text(data)), lambda: data.build("corpus"))

        def words() -> str:
            items = [(i.id, i.label, i.speaker, i.split, corpus.sha256(i)) for i in corpus.items()]
            return digest(self.made(corpus), items)

        def behind(noise: Choice) -> str:
            def identify() -> str:
                built = noise.build("noise")
                drawn = (built.backgrounds(corpus, some, corpus.rate_hz) for some in (None, split))
                return digest(self.made(built), [backgrounds.sha256 for backgrounds in drawn])

            return self.once((split, text(data, noise)), identify)

        return [self.once(("words", text(data)), words), *map(behind, noises)]


def trained(experiment: Experiment) -> Backbone:
    return trained_backbone(experiment.backbone, experiment.frontend)


def start_of(training: Experiment) -> tuple[Backbone, ModelEntry | None]:
    """A stand-in for the backbone that training starts from, and the model that it imitates."""
    if training.keep_weights:
        return trained(training), None
    backbone = new_backbone(training.backbone, training.frontend, STAND_IN_LABELS)
    return backbone, model_named(training.backbone)
