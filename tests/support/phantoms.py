"""Drawn chests, with and without an opacity in one lung."""

import csv

import cv2
import numpy as np

SIZE = 256
LABELS = ("normal", "normal", "pneumonia", "covid", "normal", "other", "not-chest", "covid")


def draw_phantom(seed, opacity_center=None):
    """Return the film and its lung mask. `opacity_center` is in fractions of the film."""
    rng = np.random.default_rng(seed)
    film, lung_mask = np.full((SIZE, SIZE), 20, np.float32), np.zeros((SIZE, SIZE), np.uint8)
    cv2.rectangle(film, (18, 36), (238, SIZE), 190, -1)
    cv2.rectangle(film, (104, 0), (152, 40), 190, -1)
    for x in (76, 180):
        center = x + int(rng.integers(-3, 4)), 118
        cv2.ellipse(lung_mask, center, (38, int(rng.integers(62, 72))), 0, 0, 360, 255, -1)
    film[lung_mask > 0] = 60
    if opacity_center:
        cv2.circle(film, [int(fraction * SIZE) for fraction in opacity_center], 20, 170, -1)
    film = cv2.GaussianBlur(film, (0, 0), 3) + rng.normal(0, 4, film.shape)
    return film.clip(0, 255).astype(np.uint8), lung_mask


def write_phantoms(directory, hospital_count=1):
    rng, rows = np.random.default_rng(1), []
    for index in range(64):
        label = LABELS[index % len(LABELS)]
        x, y = rng.choice([0.3, 0.7]), rng.uniform(0.33, 0.6)
        is_abnormal = label not in ("normal", "not-chest")
        film, lung_mask = draw_phantom(index, (x, y) if is_abnormal else None)
        if label == "not-chest":
            film = cv2.resize(rng.integers(256, size=(6, 6), dtype=np.uint8), (SIZE, SIZE))
        cv2.imwrite(directory / f"{index}.png", film)
        cv2.imwrite(directory / f"{index}-lungs.png", lung_mask)
        group_index = index // len(LABELS)
        rows.append(
            {
                "path": f"{index}.png",
                "label": label,
                "split": "train" if index < 40 else "val" if index < 56 else "test",
                "source": f"hospital-{group_index % hospital_count}",
                "detail": ("viral", "bacterial")[group_index % 2] if label == "pneumonia" else "",
                "lungs": f"{index}-lungs.png" if label != "not-chest" else "",
                "boxes": f"{x - 0.1} {y - 0.1} 0.2 0.2" if is_abnormal else "",
            }
        )
    with (directory / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return directory
