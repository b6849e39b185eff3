"""Synthetic rows and columns, made from training rows alone, and how to judge them."""

from workup.synthesis.catalogue import augmenter_for, generator_for

__all__ = ["augmenter_for", "generator_for"]
