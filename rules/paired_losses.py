"""Losses that compare the outputs of several networks or rows. Each returns its value and its gradients."""

from typing import Any

import numpy as np

from .losses import BinaryCrossEntropy


def discriminator(real: Any, fake: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """−mean ln D(real) − mean ln(1 − D(fake)), from a discriminator's probabilities of "real".

    Goodfellow et al. (2014), Generative adversarial nets.
    """
    loss = BinaryCrossEntropy()
    return loss(real, 1.0) + loss(fake, 0.0), loss.gradient(real, 1.0), loss.gradient(fake, 0.0)


def minimax(real: Any, fake: Any) -> tuple[float, np.ndarray, np.ndarray]:
    """mean ln D(real) + mean ln(1 − D(fake)), which the discriminator raises and the generator lowers."""
    value, by_real, by_fake = discriminator(real, fake)
    return -value, -by_real, -by_fake


def triplet(
    anchor: Any, positive: Any, negative: Any, margin: float = 1.0
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """mean max(0, ‖a − p‖² − ‖a − n‖² + margin), over embeddings with a row each.

    Schroff, Kalenichenko and Philbin (2015), FaceNet.
    """
    near, far = np.subtract(anchor, positive, dtype=float), np.subtract(anchor, negative, dtype=float)
    excess = (near**2 - far**2).sum(axis=-1, keepdims=True) + margin
    share = 2 * (excess > 0) / excess.size
    return float(np.maximum(excess, 0).mean()), share * (near - far), -share * near, share * far
