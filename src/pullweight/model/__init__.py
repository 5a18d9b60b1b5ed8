"""Fitting, saving, loading and merging models."""

from pullweight.model.fitting import fit
from pullweight.model.merging import merge
from pullweight.model.model import Model, load

__all__ = ["Model", "fit", "load", "merge"]
