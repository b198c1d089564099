"""The nodes and their message conversion. No other folder imports ROS."""
