"""The joint model over cuboids and clutter, and its MILP."""
