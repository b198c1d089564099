"""A closed loop in a physics simulator: look, grasp and lift, until nothing is left. It needs the benchmark extra."""
