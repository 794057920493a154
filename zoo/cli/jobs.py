"""The commands that do work."""

import json
import shlex
from pathlib import Path
from typing import Any

import click

from ..base.errors import printable
from .options import FLAGS, gather, new_folder, path, plugin_option, set_option, settings
from .terminal import print_ending, print_prose, print_table


@click.command()
@settings("run")
@click.option("--out", type=path, metavar="DIR", help="A new folder. [default: under ./runs]")
def run(out: Path | None, **flags: Any) -> None:
    """Test a model on words in noise, and write a report."""
    experiment = gather("run", flags)
    from ..running.harness import run_experiment

    out = out or new_folder()
    result = run_experiment(experiment, out)
    print_prose(f"{result.title}\n")
    for name, finding in result.findings.items():
        if finding.summary is not None:
            if name != "accuracy":
                click.echo(f"\n{name.capitalize()}\n")
            print_table(finding.summary.columns, finding.summary.to_numpy(), figures=True)
            print_prose(f"\n{finding.caption}")
    print_ending(result.notes, out)


@click.command()
@click.argument("paper")
@click.option("--quick", is_flag=True, help="A small version on the packaged sounds, offline.")
@click.option("--backbone", metavar="NAME", help="Test another model than the packaged one.")
@click.option("--data", metavar="NAME|PATH", help="Another corpus of the model's words.")
@click.option("--starts", metavar="N", help="Random starts of each fit.")
@click.option("--draws", metavar="N", help="Draws of the noise for each clip.")
@click.option("--limit", metavar="N", help=FLAGS["limit"][1])
@click.option("--seed", metavar="N", help="Seeds the noise. [default: 0]")
@click.option("--batch-size", metavar="N", help=FLAGS["batch-size"][1])
@click.option("--device", metavar="auto|cpu|cuda", help=FLAGS["device"][1])
@click.option("--precision", metavar=FLAGS["precision"][0], help=FLAGS["precision"][1])
@set_option("Any option. `zoo info PAPER` lists them, with their defaults.")
@plugin_option
@click.option(
    "--out",
    type=path,
    metavar="DIR",
    help="A new folder, or one to resume. [default: under ./runs]",
)
def reproduce(
    paper: str, quick: bool, assignments: tuple[str, ...], out: Path | None, **flags: Any
) -> None:
    """Run a paper's experiments, and judge its claims.

    `zoo list reproduction` shows the papers, and `zoo info PAPER` the options that each takes.
    If it is interrupted, the same command resumes it.
    """
    from ..components.reproduction import RULE
    from ..reproducer import reproduce_paper
    from ..settings.experiment import parse_assignment

    options = {name: value for name, value in flags.items() if value is not None}
    options |= map(parse_assignment, assignments)
    outcome = reproduce_paper(paper, options, out, quick=quick)
    click.echo(f"{outcome.title}\n")
    print_table(outcome.summary.columns, outcome.summary.to_numpy(), figures=False)
    print_prose(f"\n{RULE} The report says how each effect is measured.")
    print_ending(outcome.notes, outcome.folder)


@click.command()
@click.option("--name", required=True, metavar="NAME", help="It then works as --backbone.")
@click.option(
    "--keep-weights",
    is_flag=True,
    default=None,
    help="Start from the stored parts of the model that --backbone names.",
)
@settings(
    "train",
    noise="Noises to train and fit in. [default: pink,scene,babble]",
    steps="Steps that --end-to-end unrolls. [default: 4]",
    snr="The SNRs at which the dynamics are fitted. [default: -9,-6,-3,0,3]",
)
def train(name: str, **flags: Any) -> None:
    """Train a backbone, then its feedback, then its dynamics.

    If it is interrupted, the same command resumes it.
    """
    experiment = gather("train", flags)
    from ..models.trainer import train_experiment
    from ..settings.flags import as_flags, plugin_flags

    entry, trials = train_experiment(name, experiment), ("data", "noise", "snr")
    kept = {one: getattr(entry, one) for one in {*trials} - experiment.given}
    same = shlex.join([*as_flags(experiment.model_copy(update=kept), trials), *plugin_flags()])
    click.echo(f"Saved {name}. Test it with:\n  zoo run --backbone {name} {same}")


@click.command("import")
@click.argument("source")
@click.argument("folder", type=path)
@click.option("--name", metavar="NAME", help="What the models' names begin with. [default: SOURCE]")
@plugin_option
def import_(source: str, folder: Path, name: str | None) -> None:
    """Turn published weights into named models.

    `zoo list importer` shows the sources. For kell2018, FOLDER is a copy of
    github.com/mcdermottLab/kelletal2018.
    """
    from ..models.importing import import_models

    for model, entry in import_models(source, folder, name=name).items():
        click.echo(f"Saved {model}, with {len(entry.labels)} labels. Use it as --backbone {model}")


@click.command()
@click.argument("models", nargs=-1)
@settings(
    "leaderboard",
    "noise.babble.talkers=4",
    data="A corpus of the models' words. [default: speech-commands-mini]",
    noise="Noises, sound files or folders. [default: clean,pink,scene,babble]",
)
@click.option(
    "--out",
    type=path,
    metavar="DIR",
    help="A new folder, or one to resume. [default: runs/leaderboard]",
)
def leaderboard(models: tuple[str, ...], out: Path | None, **flags: Any) -> None:
    """Rank MODELS, or all packaged models, on the same trials, as a page of Markdown.

    If it is interrupted, the same command resumes it.
    """
    experiment = gather("leaderboard", flags)
    from ..base.config import as_list
    from ..ranking.job import rank

    click.echo(
        rank([one for text in models for one in as_list(text)], experiment, out).page, nl=False
    )


@click.command()
@click.argument("files", nargs=-1, required=True, type=path)
@settings("predict")
@click.option("--json", "as_json", is_flag=True, help="Print a list of {file, predicted, ...}.")
def predict(files: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Say which word is heard in each file. A folder stands for its sound files."""
    experiment = gather("predict", flags)
    from ..recordings.predicting import predict_files

    answers = predict_files(files, experiment)
    if as_json:
        click.echo(json.dumps(answers, indent=2))
        return
    rows = [
        (
            one["file"],
            one["predicted"] or "(diverged)",
            f"{one['confidence']:.2f}",
            f"{one['start_s']:.2f}-{one['end_s']:.2f}",
        )
        for one in answers
    ]
    print_table(("File", "Word", "Confidence", "Heard (s)"), rows, figures=False)


@click.command()
@click.argument("file", type=path)
@settings(
    "mix",
    "noise.talkers=4",
    noise="One noise, sound file or folder. [default: scene]",
    snr="One signal-to-noise ratio.",
    data="The corpus whose scenes, talkers and spectrum are used. [default: demo]",
)
@click.option("--out", type=path, required=True, metavar="FILE.wav", help="A new file.")
def mix(file: Path, out: Path, **flags: Any) -> None:
    """Put noise behind a recording, which keeps its own level."""
    from ..recordings.mixing import mix_file

    mix_file(file, gather("mix", flags), out)
    click.echo(out)


@click.command()
@click.argument("files", nargs=-1, required=True, type=path)
@settings("features")
@click.option("--out", type=path, required=True, metavar="DIR", help="Gets NAME.npz and NAME.png.")
def features(files: tuple[Path, ...], out: Path, **flags: Any) -> None:
    """Save each file's cochleagram and layer activity, with a picture."""
    experiment = gather("features", flags)
    from ..recordings.exporting import export_features

    for written in export_features(files, out, experiment):
        click.echo(printable(written))


COMMANDS = (run, reproduce, leaderboard, train, import_, predict, mix, features)
