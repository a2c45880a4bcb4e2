"""A sigmoid that is confidently wrong learns slowly from squared error, and fast from cross-entropy."""

import matplotlib.pyplot as plt
import numpy as np

import learnrules as lr

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
outputs = np.linspace(0.001, 0.999, 200)

print("One sigmoid unit should answer 1, and starts from w = b = -2 with a rate of 0.5.")
for loss, colour, line in zip(("squared", "cross-entropy"), lr.plots.COLOURS, ("-", "--")):
    net = lr.network("delta", activation="sigmoid", loss=loss, weights=[-2], biases=[-2], rate=0.5, epochs=150)
    steps = list(net.steps([[1]], [1]))
    answers = np.array([step.y[0] for step in steps])
    print(f"  {loss:14} first answer {answers[0]:.3f}, first gradient {steps[0].gradients[0].item():.3f},", end=" ")
    print(f"above 0.9 after {np.argmax(answers > 0.9)} steps")
    left.plot(answers, line, color=colour, label=loss)
    pulls = [-lr.loss(loss).slope(output, 1.0) * output * (1 - output) for output in outputs]
    right.plot(outputs, pulls, line, color=colour, label=loss)
print("Squared error's gradient holds the sigmoid's slope y(1 - y). Cross-entropy cancels it.")

left.set(xlabel="step", ylabel="output")
left.set_title("Learning to answer 1", loc="left", weight="bold")
left.legend()
right.set(xlabel="output", ylabel="−∂loss / ∂net")
right.set_title("The pull on the net input", loc="left", weight="bold")
right.legend()
lr.plots.present(figure, "cross-entropy.png")
