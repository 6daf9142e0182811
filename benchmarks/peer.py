"""The peer: TorchXRayVision's DenseNet-121 with its class activation maps.

`python peer.py FILE|DIRECTORY`, in an environment with torchxrayvision. The weights are random,
which costs the same as trained ones and needs no download.
"""

import sys
from itertools import batched
from pathlib import Path

import numpy as np
import torch
import torchxrayvision as xrv

BATCH_SIZE = 8
INPUT_SIZE = 224


def analyze_films(paths: list[Path]) -> None:
    model = xrv.models.DenseNet(num_classes=len(xrv.datasets.default_pathologies)).eval()
    crop, resize = xrv.datasets.XRayCenterCrop(), xrv.datasets.XRayResizer(INPUT_SIZE)
    for batch_paths in batched(paths, BATCH_SIZE, strict=False):
        images = np.stack([resize(crop(xrv.utils.load_image(str(path)))) for path in batch_paths])
        with torch.inference_mode():
            features = model.features(torch.from_numpy(images)).relu()
            scores = model.classifier(features.mean(dim=(2, 3))).sigmoid()
            class_maps = torch.einsum("bchw,kc->bkhw", features, model.classifier.weight)
        for path, film_scores, film_maps in zip(batch_paths, scores, class_maps, strict=True):
            print(path, film_scores.max().item(), film_maps.argmax().item())


if __name__ == "__main__":
    input_path = Path(sys.argv[1])
    analyze_films(sorted(input_path.rglob("*.png")) if input_path.is_dir() else [input_path])
