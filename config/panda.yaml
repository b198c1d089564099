# A Franka Panda hand, for `params_file:=`. Grasp poses are those of panda_link8.
# The sizes are rounded up from the stock fingers: measure yours.
/**/clutter_perception:
  ros__parameters:
    gripper:
      max_opening: 0.08
      finger_length: 0.045
      finger_width: 0.021
      finger_thickness: 0.018
      palm_length: 0.21
      palm_width: 0.065
      palm_height: 0.09
    hand:
      # The hand is turned by -45 degrees about the flange's z axis.
      fingertips: [0.0, 0.0, 0.112, 0.0, 0.0, -0.38268, 0.92388]
      joints: [panda_finger_joint1, panda_finger_joint2]
      closed_position: 0.0
      position_per_metre: 0.5
      effort: 40.0
