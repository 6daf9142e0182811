"""A disk cache for arrays that take minutes to compute, filled on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tqdm import tqdm

from covidnet_gui.domain.arrays import Array
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.fingerprint import compute_fingerprint

PROGRESS_INTERVAL = 500  # items between two records of progress


def compute_cached[T](
    config: TrainingConfig,
    name: str,
    items: Sequence[T],
    compute_item: Callable[[T], dict[str, Array]],
    depends_on: object = None,
) -> dict[str, Array]:
    """Return `compute_item(item)` for each item, stacked and memory-mapped. It is resumable.

    The key covers the items' file contents, `compute_item`'s code and data, and its first output.
    `depends_on` adds what `compute_fingerprint` cannot reach, such as the models of a registry.
    """
    input_key = compute_fingerprint(items, compute_item, depends_on, config.seed)
    first_arrays = compute_item(items[0])
    key = compute_fingerprint(input_key, first_arrays)
    cache_directory = config.work_directory / f"{name}-{key}"
    cache_directory.mkdir(exist_ok=True)
    progress_path = cache_directory / "progress"
    cached_count = int(progress_path.read_text() or 0) if progress_path.exists() else 0
    columns = {
        column: np.lib.format.open_memmap(
            cache_directory / f"{column}.npy",
            "r+" if cached_count else "w+",
            array.dtype,
            (len(items), *array.shape),
        )
        for column, array in first_arrays.items()
    }
    is_complete = cached_count == len(items)
    progress_bar = tqdm(
        desc=name, total=len(items), initial=cached_count, mininterval=5, disable=is_complete
    )
    with progress_bar, ThreadPoolExecutor(os.process_cpu_count()) as executor:
        outputs = executor.map(compute_item, items[cached_count:], buffersize=32)
        for index, arrays in enumerate(outputs, cached_count):
            for column, array in arrays.items():
                columns[column][index] = array
            progress_bar.update()
            if (index + 1) % PROGRESS_INTERVAL == 0:
                progress_path.write_text(str(index + 1))
    progress_path.write_text(str(len(items)))
    return dict(columns)
