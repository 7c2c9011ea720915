"""A plan's outcome in words."""

import xarray as xr


def verdict(plan: xr.Dataset) -> str:
    """The chance of a find, and how much better a plan could be."""
    value, bound, discount = (plan.attrs[name] for name in ("value", "upper_bound", "discount"))
    chance = f"The chance of a find is {float(plan.found[-1]):.2%}"
    if discount < 1:
        chance += f", worth {value:.4f} at a discount of {discount:g}"
    if plan.attrs["optimal"]:
        return f"{chance}. This plan is proved optimal."
    most = -(-bound // 1e-4) * 1e-4  # rounded up
    if most >= discount - 1e-9:
        return f"{chance}. Better plans are not ruled out."
    return f"{chance}. No plan can exceed {most:{'.4f' if discount < 1 else '.2%'}}."
