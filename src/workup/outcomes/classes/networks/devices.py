"""What a network needs of the machine."""

import re
from importlib.util import find_spec

from workup.core.errors import ModelError, OptionError


def require(name: str, *modules: str) -> None:
    """Refuse the network `name` unless these modules of the `deep` extra are installed."""
    if absent := [module for module in modules if find_spec(module) is None]:
        raise ModelError(
            f"{name} needs {' and '.join(absent)}, which this Python does not have.",
            'In workup’s folder, run: pip install ".[deep]"',
        )


def choose(device: str) -> str:
    """The PyTorch device that `--device` means on this machine."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise OptionError(f"--device cannot be {device!r}.", "Give auto, cpu, cuda, cuda:N or mps.")
    if device == "cpu":
        return device

    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(device, device)
    if wanted not in present:
        raise OptionError(
            f"--device is {device}, but PyTorch {torch.__version__} finds only "
            f"{', '.join(present)} here.",
            "Leave --device out, or install a build of PyTorch for your GPU.",
        )
    return wanted
