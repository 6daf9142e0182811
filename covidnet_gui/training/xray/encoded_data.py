"""Films and augmented examples after the frozen encoder. All X-ray presets share this cache."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import TrainingConfig, require_samples
from covidnet_gui.training.encoders import build_xray_encoder
from covidnet_gui.training.export import load_frozen_encoder
from covidnet_gui.training.trainer import Batch, BatchSampler
from covidnet_gui.training.xray.dataset import Film, FilmDataset, create_film
from covidnet_gui.training.xray.example_mixes import EXAMPLE_MIXES
from covidnet_gui.training.xray.examples import (
    Example,
    blank_film,
    create_example,
    create_plain_targets,
)
from covidnet_gui.training.xray.loading import load_film
from covidnet_gui.xray.model_runner import ModelRunner
from covidnet_gui.xray.preprocessing import scale_to_unit, stretch_contrast

ENCODER_NAME = "xray-encoder"
BATCH_SIZE = 32
MAX_FILM_COUNT = 1500  # of one label from one source


def load_encoder(config: TrainingConfig) -> InterpreterPool:
    return load_frozen_encoder(config, ENCODER_NAME, build_xray_encoder)


@dataclass(frozen=True, eq=False)
class EncodedFilm:
    film: Film
    tokens: Array


@dataclass(frozen=True, eq=False)
class TrainingData:
    training_films: list[EncodedFilm]
    validation_films: list[EncodedFilm]
    examples: dict[str, Array]  # augmented, with tokens as `input`
    example_samples: list[Sample]  # the film that each example was made from

    @classmethod
    def load(cls, config: TrainingConfig, *, is_blanked: bool = False) -> Self:
        training_films = _encode_split(config, "train", is_blanked)
        films = [encoded.film for encoded in training_films]
        examples, example_samples = _encode_examples(config, films, is_blanked)
        return cls(
            training_films, _encode_split(config, "val", is_blanked), examples, example_samples
        )

    def create_example_sampler(
        self, weights: Array, target_names: Collection[str], batch_size: int = BATCH_SIZE
    ) -> BatchSampler:
        """Sample augmented examples in proportion to `weights`."""
        columns = {name: self.examples[name] for name in ("input", *target_names)}
        probabilities = np.asarray(weights, float) / np.sum(weights, dtype=float)

        def sample_batch(rng: Generator) -> Batch:
            rows = rng.choice(len(probabilities), batch_size, p=probabilities)
            return {name: column[rows] for name, column in columns.items()}

        return sample_batch


def create_film_sampler(
    films: list[EncodedFilm], target_names: Collection[str], batch_size: int = BATCH_SIZE
) -> BatchSampler:
    """Sample films without augmentation."""
    dataset = FilmDataset([encoded.film for encoded in films])

    def sample_batch(rng: Generator) -> Batch:
        chosen = [films[dataset.sample_index(rng)] for _ in range(batch_size)]
        targets = [create_plain_targets(encoded.film) for encoded in chosen]
        batch = {name: np.stack([target[name] for target in targets]) for name in target_names}
        return batch | {"input": np.stack([encoded.tokens for encoded in chosen])}

    return sample_batch


def join_samplers(*samplers: BatchSampler) -> BatchSampler:
    def sample_batch(rng: Generator) -> Batch:
        batches = [sampler(rng) for sampler in samplers]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    return sample_batch


def _encode_split(config: TrainingConfig, split: str, is_blanked: bool) -> list[EncodedFilm]:
    """Films without a `lungs` mask get the bundled segmenter's, or are dropped if it finds none."""
    samples = require_samples(_select_samples(config, split), f"films in the {split} split")
    encoder, models = load_encoder(config), ModelRegistry()

    def encode_sample(sample: Sample) -> dict[str, Array]:
        image, frame = load_film(sample)
        runner = ModelRunner(models, image)
        logits, tokens = runner.run("lungs")["lungs"], runner.encode("lungs")
        is_chest = sample.label != "not-chest"
        if is_blanked and is_chest and (film := create_film(sample, image, frame, logits)):
            tokens = encoder(stretch_contrast(blank_film(film).image))["tokens"]
        return {
            "image": image,
            "frame": np.array(frame),
            "logits": logits.astype(np.float16),
            "tokens": tokens.astype(np.float16),
        }

    columns = compute_cached(config, f"films-{split}", samples, encode_sample, models["lungs"])
    return [
        EncodedFilm(film, tokens)
        for sample, image, frame, logits, tokens in zip(samples, *columns.values(), strict=True)
        if (film := create_film(sample, np.asarray(image), BoundingBox(*frame.tolist()), logits))
    ]


def _select_samples(config: TrainingConfig, split: str) -> list[Sample]:
    """Drop labels that were mined from reports, and subsample the largest groups."""
    groups: dict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in config.select_split(split):
        if sample.is_trusted:
            groups[sample.source, sample.label].append(sample)
    rng = config.create_rng("subsample", split)
    return [
        group[index]
        for group in groups.values()
        for index in sorted(rng.permutation(len(group))[:MAX_FILM_COUNT])
    ]


def _encode_examples(
    config: TrainingConfig, films: list[Film], is_blanked: bool
) -> tuple[dict[str, Array], list[Sample]]:
    encoder, tile_source = load_encoder(config), FilmDataset(films)
    rng = config.create_rng("examples")
    sources = [
        (dataset.sample_film(rng), mix)
        for mix in EXAMPLE_MIXES
        if (
            dataset := FilmDataset(
                [film for film in films if mix.includes(film.sample)], mix.label_shares
            )
        ).films
        for _ in range(config.scale_count(mix.example_count))
    ]

    def encode_example(index: int) -> Example:
        film, mix = sources[index]
        example_rng = config.create_rng("example", index)
        example = create_example(film, mix, tile_source, example_rng, is_blanked=is_blanked)
        tokens = encoder(scale_to_unit(example["input"]))["tokens"]
        return example | {"input": tokens.astype(np.float16)}

    examples = compute_cached(config, "examples", range(len(sources)), encode_example)
    return examples, [film.sample for film, _ in sources]
