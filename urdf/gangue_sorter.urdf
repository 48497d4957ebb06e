<?xml version="1.0"?>
<!-- The example conveyor. Its origin is on the belt's centre line, under the camera; x runs downstream.
     The cell adds the camera's optical frame and the gates, from its configuration. -->
<robot name="gangue_sorter">
  <material name="frame"><color rgba="0.16 0.33 0.55 1"/></material>
  <material name="steel"><color rgba="0.3 0.3 0.32 1"/></material>
  <link name="conveyor">
    <inertial>
      <mass value="400"/>
      <inertia ixx="100" iyy="300" izz="300" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.5 0.6 -0.06"/>
      <geometry><box size="3 0.08 0.16"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0 0.7 1.05"/>
      <geometry><box size="0.06 0.06 2.1"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="-1.8 0.6 -0.52"/>
      <geometry><box size="0.08 0.08 0.76"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0.8 0.6 -0.52"/>
      <geometry><box size="0.08 0.08 0.76"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="-0.5 -0.6 -0.06"/>
      <geometry><box size="3 0.08 0.16"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0 -0.7 1.05"/>
      <geometry><box size="0.06 0.06 2.1"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="-1.8 -0.6 -0.52"/>
      <geometry><box size="0.08 0.08 0.76"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0.8 -0.6 -0.52"/>
      <geometry><box size="0.08 0.08 0.76"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0 0 2.13"/>
      <geometry><box size="0.06 1.46 0.06"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0 0 2.06"/>
      <geometry><box size="0.08 0.08 0.08"/></geometry>
      <material name="steel"/>
    </visual>
  </link>
</robot>
