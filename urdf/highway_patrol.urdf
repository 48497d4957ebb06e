<?xml version="1.0"?>
<!-- A patrol van with a stereo bar and a GPS antenna on its roof. base_link is on the road, under the rear axle.
     The cell adds the left camera's frame and the antenna's, from camera.mount and gps.antenna. -->
<robot name="highway_patrol">
  <material name="paint"><color rgba="0.98 0.72 0.08 1"/></material>
  <material name="glass"><color rgba="0.16 0.25 0.38 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="1.4 0 0.7" rpy="0 0 0"/>
      <geometry><box size="4.5 1.75 0.7"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.85 0 1.35" rpy="0 0 0"/>
      <geometry><box size="3.3 1.65 0.6"/></geometry>
      <material name="glass"/>
    </visual>
    <visual>
      <origin xyz="0.85 0 1.71" rpy="0 0 0"/>
      <geometry><box size="3.3 1.7 0.12"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="2.25 0 1.83" rpy="0 0 0"/>
      <geometry><box size="0.06 0.1 0.12"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="2.25 0 1.92" rpy="0 0 0"/>
      <geometry><box size="0.1 0.62 0.07"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="1.0 0 1.81" rpy="0 0 0"/>
      <geometry><cylinder radius="0.07" length="0.08"/></geometry>
      <material name="rubber"/>
    </visual>
    <inertial>
      <origin xyz="1.4 0 0.6"/>
      <mass value="1600"/>
      <inertia ixx="700" iyy="2800" izz="3000" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="rear_left_axle" type="continuous">
    <parent link="base_link"/>
    <child link="rear_left_wheel"/>
    <origin xyz="0 0.8 0.34" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit velocity="120" effort="1500"/>
  </joint>
  <link name="rear_left_wheel">
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.34" length="0.22"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.34"/></geometry>
    </collision>
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="25"/>
      <inertia ixx="1" iyy="1.6" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="rear_right_axle" type="continuous">
    <parent link="base_link"/>
    <child link="rear_right_wheel"/>
    <origin xyz="0 -0.8 0.34" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit velocity="120" effort="1500"/>
  </joint>
  <link name="rear_right_wheel">
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.34" length="0.22"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.34"/></geometry>
    </collision>
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="25"/>
      <inertia ixx="1" iyy="1.6" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="left_steering" type="revolute">
    <parent link="base_link"/>
    <child link="left_knuckle"/>
    <origin xyz="2.8 0.8 0.34" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="2" effort="3000"/>
  </joint>
  <link name="left_knuckle">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="15"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="front_left_axle" type="continuous">
    <parent link="left_knuckle"/>
    <child link="front_left_wheel"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit velocity="120" effort="1500"/>
  </joint>
  <link name="front_left_wheel">
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.34" length="0.22"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.34"/></geometry>
    </collision>
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="25"/>
      <inertia ixx="1" iyy="1.6" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="right_steering" type="revolute">
    <parent link="base_link"/>
    <child link="right_knuckle"/>
    <origin xyz="2.8 -0.8 0.34" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="2" effort="3000"/>
  </joint>
  <link name="right_knuckle">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="15"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="front_right_axle" type="continuous">
    <parent link="right_knuckle"/>
    <child link="front_right_wheel"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit velocity="120" effort="1500"/>
  </joint>
  <link name="front_right_wheel">
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.34" length="0.22"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.34"/></geometry>
    </collision>
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="25"/>
      <inertia ixx="1" iyy="1.6" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
