"""A summary's whole-model figures as one flat line: what is sorted in a triage, and subtracted in a comparison."""

from typing import Any

# Each figure's name, with its title.
FIGURES = {
    "residues": "residues",
    "scored": "scored",
    "mistakes": "named mistakes",
    "expected_mistakes": "expected mistakes",
    "outlier": "outliers",
    "outlier_percent": "outliers (%)",
    "allowed_percent": "allowed (%)",
    "favored_percent": "favored (%)",
    "backbone_z": "backbone Z",
    "backbone_z_error": "error of backbone Z",
    "backbone_outlier_percent": "backbone outliers (%)",
    "backbone_allowed_percent": "backbone allowed (%)",
    "backbone_favored_percent": "backbone favored (%)",
    "sidechain_z": "side-chain Z",
    "sidechain_z_error": "error of side-chain Z",
    "sidechain_outlier_percent": "side-chain outliers (%)",
    "sidechain_allowed_percent": "side-chain allowed (%)",
    "sidechain_favored_percent": "side-chain favored (%)",
    "cis_proline": "cis peptides before Pro",
    "cis_other": "other cis peptides",
    "twisted": "twisted peptides",
    "chain_breaks": "chain breaks",
    "inverted": "inverted centres",
    "reviewed": "reviewed",
    "lapsed_marks": "lapsed marks",
    "b_factor": "mean B-factor or pLDDT",
}


def figures(summary: dict[str, Any]) -> dict[str, float | None]:
    """By the names of `FIGURES`."""
    flat = summary | {"lapsed_marks": len(summary["marks"]["lapsed"])}
    for prefix, counts in (("", summary), ("backbone_", summary["backbone"]), ("sidechain_", summary["sidechain"])):
        flat |= {f"{prefix}{name}_percent": share for name, share in counts["percent"].items()}
    return {name: flat[name] for name in FIGURES}
