"""The default method beside the classic one and the best possible, on made-up tables of random shapes.

    python benchmarks/sweep.py [--shapes 200] [--seed 0] [--cells 2e6]

A new seed gives new shapes. A shape with few rows is drawn several times, and its log-losses are averaged.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
from workloads import heading, line

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.made_up import Shape, log_losses

PROMISE = 1.02


def random_shape(random, most_cells):
    def between(low, high):
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    while True:
        classes = 2 if random.random() < 0.45 else between(3, 500)
        shape = Shape(
            rows=between(20, 3_000_000),
            columns=between(1, 5_000),
            classes=classes,
            values=0 if random.random() < 0.45 else between(2, 100_000),
            signal=float(random.choice([0, 0.5, 1, 2, 3, 5, 8])),
            useful=float(random.choice([1, 1, 0.3, 0.05])),
            imbalance=float(random.choice([1, 1, 4, 50])),
            blanks=float(random.choice([0, 0, 0.05, 0.4])),
        )
        is_learnable = shape.rows >= 5 * classes and shape.values <= shape.rows / 2
        is_affordable = (
            shape.rows + 4_000
        ) * shape.columns <= 10 * most_cells and shape.rows * shape.columns <= most_cells
        if is_learnable and is_affordable and max(10, shape.values) * classes * shape.columns <= most_cells:
            return shape


def measure(shape, seed):
    draws = int(np.clip(20_000 // (shape.rows + 20 * shape.columns + 500), 1, 20))
    return np.mean([log_losses(shape, [seed, draw]) for draw in range(draws)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cells", type=float, default=2e6, help="the most rows × columns")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    random = np.random.default_rng(arguments.seed)
    heading(*Shape.__annotations__, "default", "classic", "best", "shares", "÷ classic", labels=0)
    ratios = []
    for number in range(arguments.shapes):
        shape = random_shape(random, arguments.cells)
        losses = measure(shape, 1_000 * arguments.seed + number)
        ratios.append((losses[0] + 0.01) / (losses[1] + 0.01))
        line(*vars(shape).values(), *(f"{loss:.4f}" for loss in losses), f"{ratios[-1]:.3f}")
    broken = sum(ratio > PROMISE for ratio in ratios)
    print(f"\nGeometric mean {np.exp(np.log(ratios).mean()):.3f}, worst {max(ratios):.3f}, {broken} above {PROMISE}")


if __name__ == "__main__":
    main()
