<?xml version="1.0" encoding="UTF-8"?>
<!-- A shared-memory segment of 32 MB in place of 0.5 MB, which is less than one image. See docs/troubleshooting.md. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shm</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>large_shm</transport_id></userTransports>
    </rtps>
  </participant>
</profiles>
