"""Tabulate the curves that the default checks read. Run it after changing the shipped models."""

from phisical_core import load_models
from phisical_core.mixtures.curves import save_curves
from phisical_core.verdicts.rotamers import staggered_terms

if __name__ == "__main__":
    models = load_models()
    for earlier in models.folder.glob("curves-*.npy"):
        earlier.unlink()
    wanted = [
        (restype, term)
        for restype, model in enumerate(models.models)
        for term in model.terms
        if term in ("omega", "chi5", *staggered_terms(model.residue))
    ]
    save_curves(models, wanted)
