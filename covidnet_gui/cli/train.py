"""`covidnet train`."""

from argparse import Namespace
from importlib.util import find_spec

from covidnet_gui.common.errors import CovidnetError, UsageError
from covidnet_gui.training.presets import PRESETS


def run_command(options: Namespace) -> int:
    if options.list:
        for name, preset in PRESETS.items():
            print(f"{name:16}{preset.purpose}")
        return 0
    if options.preset not in PRESETS:
        raise UsageError(f"Name a preset: {', '.join(PRESETS)}.")
    if not options.data or not options.out:
        raise UsageError("Give --data and --out.")
    if not 0 < options.effort <= 100 or options.seed < 0:
        raise UsageError("--effort must be above 0 and at most 100, and --seed at least 0.")
    if not find_spec("tensorflow"):
        raise CovidnetError(
            'Training needs TensorFlow. In the source directory: pip install ".[train]"'
        )
    from covidnet_gui.datasets.manifest import load_anatomy_samples, load_samples
    from covidnet_gui.training.config import TrainingConfig

    config = TrainingConfig(
        options.preset,
        [*load_samples(options.data), *load_anatomy_samples(options.data)],
        options.out,
        options.work or options.out / "work",
        options.seed,
        options.effort,
        options.with_external,
        options.checkpoint,
    )
    for directory in (config.output_directory, config.work_directory):
        directory.mkdir(parents=True, exist_ok=True)
    PRESETS[options.preset].train(config)
    print(f"Written to {config.output_directory}.")
    return 0
