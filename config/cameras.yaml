# Camera presets. Topics are relative to the driver's namespace, and `namespace` is its usual one.
# Of several names for a topic, the first that is published counts, so aligned depth comes first.
# CameraInfo is looked for beside each image topic; `info` names the colour camera's, where it is elsewhere.
# Where two presets fit one colour topic, the earlier is taken.

kinect1:  # kinect_ros2; its depth is registered by the Kinect v1's nominal offset of 25 mm
  namespace: /kinect
  color: image_raw
  depth: depth/image_raw

kinect2:  # kinect2_bridge
  namespace: /kinect2
  color: qhd/image_color_rect
  depth: qhd/image_depth_rect

azure_kinect:  # before openni2: its unaligned depth has the name of that driver's aligned depth
  namespace: /
  color: rgb/image_raw
  depth: depth_to_rgb/image_raw
  hint: Start the driver with color_enabled:=true

openni2:  # openni2_camera, for the Xtion; depth/image_raw became depth_raw/image in Jazzy
  namespace: /camera
  color: rgb/image_raw
  depth: [depth/image_raw, depth_raw/image, depth/image, depth_registered/image_raw]

realsense:  # up to driver 4.57, a D405's colour is image_rect_raw
  namespace: /camera/camera
  color: [color/image_raw, color/image_rect_raw]
  depth: [aligned_depth_to_color/image_raw, depth/image_rect_raw]
  hint: Start the driver with enable_depth:=true

orbbec:
  namespace: /camera
  color: color/image_raw
  depth: depth/image_raw
  hint: Start the driver with enable_depth:=true

zed:  # zed-ros2-wrapper; the second colour topic is that of its earlier releases
  namespace: /zed/zed_node
  color: [rgb/color/rect/image, rgb/image_rect_color]
  depth: depth/depth_registered

oak:  # depthai-ros
  namespace: /oak
  color: rgb/image_raw
  depth: stereo/image_raw

gazebo:  # an rgbd_camera sensor through ros_gz_bridge
  namespace: /rgbd_camera
  color: image
  depth: depth_image
  hint: Bridge image, depth_image and camera_info, and give the sensor an optical frame as docs/cameras.md shows
