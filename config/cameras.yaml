# Camera presets. Topics are relative to the driver's namespace, and `namespace` is its usual one.
# Depth must be aligned to colour. Where two presets fit one colour topic, the earlier is taken.

kinect1:  # kinect_ros2
  namespace: /kinect
  color: image_raw
  depth: depth/image_raw
  info: camera_info

kinect2:  # kinect2_bridge
  namespace: /kinect2
  color: qhd/image_color_rect
  depth: qhd/image_depth_rect
  info: qhd/camera_info

azure_kinect:  # before openni2: its unaligned depth has the name of that driver's aligned depth
  namespace: /
  color: rgb/image_raw
  depth: depth_to_rgb/image_raw
  info: rgb/camera_info
  hint: Start the driver with color_enabled:=true

openni2:  # openni2_camera, for the Xtion
  namespace: /camera
  color: rgb/image_raw
  depth: depth/image_raw
  info: rgb/camera_info
  hint: Start the driver with depth_registration:=true

realsense:
  namespace: /camera/camera
  color: color/image_raw
  depth: aligned_depth_to_color/image_raw
  info: color/camera_info
  hint: Start the driver with align_depth.enable:=true enable_sync:=true

orbbec:
  namespace: /camera
  color: color/image_raw
  depth: depth/image_raw
  info: color/camera_info
  hint: Start the driver with depth_registration:=true

gazebo:  # an rgbd_camera sensor through ros_gz_bridge
  namespace: /rgbd_camera
  color: image
  depth: depth_image
  info: camera_info
  hint: Bridge image, depth_image and camera_info, and set optical_frame_id in the sensor's SDF
