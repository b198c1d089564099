# A Robotiq 2F-85, for `params_file:=`. Grasp poses are those of robotiq_85_base_link.
# If the arm's last link is another, add the coupling to `fingertips`. The sizes are rounded up: measure yours.
/**/clutter_perception:
  ros__parameters:
    gripper:
      max_opening: 0.085
      finger_length: 0.037
      finger_width: 0.024
      finger_thickness: 0.02
      # The linkage counts as part of the palm.
      palm_length: 0.155
      palm_width: 0.075
      palm_height: 0.126
    hand:
      # With the fingers closed, when they reach farthest. They close along the link's x axis.
      fingertips: [0.0, 0.0, 0.163, 0.0, 0.0, 0.70711, 0.70711]
      joints: [robotiq_85_left_knuckle_joint]
      # Radians. The straight line through open and closed opens up to 3 mm too wide in between.
      closed_position: 0.7929
      position_per_metre: -9.328
      effort: 40.0
