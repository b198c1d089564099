"""Frames from ROS messages, as rclpy or a bag gives them. Nothing here imports ROS."""
