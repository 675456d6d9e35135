"""A generative parser has not yet generated the words after b0, so no feature may read them."""

from rbmfeat.parser.features import Address, FeatureModel

BASES = {"s": "stack", "b": "buffer", "input": "buffer"}

_LEFTWARDS = ("pred", "ldep", "lsib")


def refuse_lookahead(features: FeatureModel) -> None:
    for template in features:
        for atom in template.atoms:
            for address in filter(_may_pass_front, atom.addresses):
                raise template.fault(f"a generative parser cannot look ahead, and {address} may lie past b0")
            if atom.kind == "vector" and atom.source in ("hidden", "stacked"):
                raise template.fault(f"a generative parser cannot look ahead, as {atom.source} vectors do")
            if atom.kind == "inputarc" or any(transform.name == "arcdir" for transform in atom.transforms):
                raise template.fault("a generative parser cannot look ahead, as a column of heads does")


def _may_pass_front(address: Address) -> bool:
    if address.base == "lookahead":
        return True
    furthest = -1 - address.index if address.base == "s" else address.index * (address.base in BASES)
    for step in address.steps:
        if furthest > 0:
            break
        furthest = furthest + 1 if step == "succ" else furthest - 1 if step in _LEFTWARDS else 0
    return furthest > 0
