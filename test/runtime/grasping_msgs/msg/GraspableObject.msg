Object object
moveit_msgs/Grasp[] grasps
