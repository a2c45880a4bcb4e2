"""Competing units find clusters; with neighbours they form a map, or a short tour."""

from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

points = lr.dataset("blobs:classes=4,noise=0.6").X
corner = [[-6, -6], [-6.5, -6], [-6, -6.5], [-6.5, -6.5]]  # all four units start far from the data
for conscience in 0, 1:
    clusters = lr.network("competitive", weights=corner, conscience=conscience).fit(points)
    wins = np.bincount(clusters.winner(points), minlength=4)
    print(f"With conscience={conscience}, four units that start in a corner win {wins.tolist()} points.")

square = np.random.default_rng(0).random((500, 2))
sheet = lr.network("som", units=(8, 8)).fit(square)
print(f"\nAn 8 x 8 map spreads over a square. Its topographic error is {sheet.topographic_error(square):.1%}.")

cities = np.random.default_rng(0).random((9, 2))
distances = np.linalg.norm(cities[:, None] - cities, axis=2)
tours = np.array([(0, *rest) for rest in permutations(range(1, len(cities)))])
shortest = distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()
lengths = []
for seed in range(20):
    ring = lr.network("som", topology="ring", random_state=seed).fit(cities)
    tour = np.argsort(ring.winner(cities))
    lengths.append(distances[tour, np.roll(tour, 1)].sum())
mean, spread, found = np.mean(lengths), np.std(lengths, ddof=1), np.isclose(lengths, shortest).sum()
print(f"\nA ring of units orders {len(cities)} cities into a tour of length {mean:.4f} ± {spread:.4f}.")
print(f"The shortest of all tours is {shortest:.4f}, and {found} of {len(lengths)} seeds find it.")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
lr.plots.prototypes(clusters, points, ax=left).set_title("Clusters", loc="left", weight="bold")
lr.plots.lattice(sheet, square, ax=middle).set_title("A map of a square", loc="left", weight="bold")
lr.plots.lattice(ring, cities, ax=right).set_title("A tour of the ringed cities", loc="left", weight="bold")
right.plot(*cities.T, "o", color=lr.plots.COLOURS[0], markersize=13, fillstyle="none")
lr.plots.present(figure, "competitive.png")
