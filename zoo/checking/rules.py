"""The contract. Each rule yields what it finds wrong, and its docstring is the cure."""

from collections.abc import Callable, Iterator

import torch

from ..compute.devices import diagnose_gpu
from .subject import CannotCheckError, Outputs, Subject

ROUNDING = 1e-3  # of an output's largest value: a batch of another size is summed in another order
EXACT = 1e-6

Rule = Callable[[Subject, Outputs], Iterator[str]]


def differences(first: Outputs, second: Outputs, tolerance: float) -> Iterator[str]:
    for name, before in first.items():
        after = second.get(name)
        if after is None or after.shape != before.shape:
            yield f"{name}: another shape, or none,"
            continue
        before, after = (x.cpu().double().nan_to_num(0, 0, 0) for x in (before, after))
        if (
            before.numel()
            and (gap := (before - after).abs().max()) > tolerance * before.abs().max()
        ):
            yield f"{name}: a difference of {gap:.2g}"


def shapes(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """The table of interfaces in docs/plugins.md says what each method returns."""
    return subject.misshapen(outputs)


def step_0(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Gains are measured from step 0, so yield the backbone's own scores before any update."""
    found = differences(*subject.first_step(outputs), ROUNDING)
    return (f"{one} from the feedforward pass" for one in found)


def dtype(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Use .float() on tensors, .astype("float32") on arrays, and .item() for a table's cells."""
    return subject.mistyped(outputs)


def device(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Make tensors beside the input, as with x.new_zeros, and register constants as buffers."""
    # Without a GPU, torch's meta device stands in. It holds no values, so some code cannot use it.
    other = torch.device("meta" if diagnose_gpu() else "cuda")
    try:
        moved = subject.outputs_on(other)
    except (RuntimeError, TypeError, NotImplementedError) as error:
        if other.type == "meta" and "cpu" not in str(error).lower():
            raise CannotCheckError(
                "it needs a real GPU, as it reads its tensors' values"
            ) from error
        cause = str(error).partition("\n")[0].rstrip(".!")
        yield f"with its input on another device, as on a GPU, it fails ({cause})"
        return
    for name, tensor in moved.items():
        if tensor.device.type != other.type and not name.endswith("scores"):
            yield f"{name} is on the {tensor.device.type}, though the input is not"


def finite_output(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Guard each division, root and logarithm: silence and rectified units are exactly 0."""
    return subject.not_finite(outputs)


def repeatability(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Keep no state on self between sounds. Draw random numbers only from a seeded generator."""
    torch.manual_seed(1)
    again = [f"{one} on a second call" for one in differences(outputs, subject.outputs(), EXACT)]
    yield from again
    if not again:
        torch.manual_seed(0)
        fresh = type(subject)(subject.specimen).outputs()
        yield from (f"{one} when it is made again" for one in differences(outputs, fresh, EXACT))


def batch_independence(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Give each mean, maximum or norm its dim=, and leave out the batch's axis, 0."""
    for together, apart in subject.in_other_company(outputs):
        yield from (
            f"{one} between one batch and another" for one in differences(together, apart, ROUNDING)
        )


def save_and_load(subject: Subject, outputs: Outputs) -> Iterator[str]:
    """Keep settings in Options, and what is learned in parameters, buffers or fit's result."""
    torch.manual_seed(2)
    loaded = subject.reloaded().outputs()
    yield from (f"{one} once saved and loaded" for one in differences(outputs, loaded, 10 * EXACT))


RULES: tuple[Rule, ...] = (
    *(shapes, step_0, dtype, finite_output, device),
    *(repeatability, batch_independence, save_and_load),
)
# Rules that mean nothing once another has failed.
DEPENDS_ON: dict[Rule, tuple[Rule, ...]] = {
    step_0: (shapes,),
    finite_output: (shapes,),
    device: (shapes,),
    batch_independence: (shapes, dtype, repeatability),
    save_and_load: (shapes, repeatability),
}
