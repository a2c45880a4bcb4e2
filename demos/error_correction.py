"""Error correction on Haykin's double moon: a line serves until the moons interlock."""

import numpy as np

import learnrules as lr

RULES = {
    "perceptron": "perceptron:epochs=50",
    "falling rate": "perceptron:epochs=50,rate=0.1,schedule=linear",
    "delta": "delta",
    "backprop": "backprop",
}

print("Test error over 20 seeds, from 1,000 training and 2,000 test points")
cells = {}
for distance, published in (1, 0.0), (-4, 0.10):
    print(f"\nDistance {distance}, where Haykin's perceptron gets about {published:.0%} wrong:")
    for name, rule in RULES.items():
        errors = []
        for seed in range(20):
            moons = lr.dataset(f"double-moon:n=3000,distance={distance},seed={seed}")
            train, test = moons.take(slice(1000)), moons.take(slice(1000, None))
            net = lr.network(rule, random_state=seed).fit(*train)
            errors.append(1 - net.score(*test))
        print(f"  {name:13} {np.mean(errors):6.2%} ± {np.std(errors, ddof=1):.2%}", end=" ")
        print(f"({min(errors):.1%} to {max(errors):.1%})")
        cells[f"distance {distance}", name] = net, test.take(slice(400)), f"{errors[-1]:.1%} wrong"

print("\nWhere no line fits, a perceptron never settles, though a falling rate calms it.")
print("A hidden layer bends the boundary between the moons.")
lr.plots.present(lr.plots.grid(cells), "error-correction.png")
