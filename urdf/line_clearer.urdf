<?xml version="1.0"?>
<!-- The example line clearer. base_link is on the conductor's axis, midway between two grooved wheels, and the
     weight hangs below it. The blade is a hot wire across the line, on three slides. -->
<robot name="line_clearer">
  <material name="orange"><color rgba="0.95 0.45 0.08 1"/></material>
  <material name="steel"><color rgba="0.62 0.64 0.68 1"/></material>
  <material name="black"><color rgba="0.12 0.12 0.13 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.06 0 -0.5"/>
      <mass value="11"/>
      <inertia ixx="0.35" iyy="0.7" izz="0.45" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.04 0 -0.64"/>
      <geometry><box size="0.62 0.2 0.18"/></geometry>
      <material name="orange"/>
    </visual>
    <visual>
      <origin xyz="0.25 0.1 -0.25"/>
      <geometry><box size="0.04 0.025 0.68"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="-0.25 0.1 -0.25"/>
      <geometry><box size="0.04 0.025 0.68"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.25 0.07 0.064" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.025" length="0.09"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="-0.25 0.07 0.064" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.025" length="0.09"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="0.2 0.1 0.19"/>
      <geometry><box size="0.025 0.025 0.22"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.19 0 0.31"/>
      <geometry><box size="0.04 0.22 0.04"/></geometry>
      <material name="black"/>
    </visual>
  </link>

  <link name="front_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.036"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="0 0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="0 -0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.036"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
    </collision>
  </link>
  <joint name="front_axle" type="continuous">
    <parent link="base_link"/>
    <child link="front_wheel"/>
    <origin xyz="0.25 0 0.064"/>
    <axis xyz="0 1 0"/>
    <limit effort="6" velocity="60"/>
  </joint>

  <link name="rear_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.036"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="0 0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
      <material name="black"/>
    </visual>
    <visual>
      <origin xyz="0 -0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.036"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.022 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.07" length="0.008"/></geometry>
    </collision>
  </link>
  <joint name="rear_axle" type="continuous">
    <parent link="base_link"/>
    <child link="rear_wheel"/>
    <origin xyz="-0.25 0 0.064"/>
    <axis xyz="0 1 0"/>
    <limit effort="6" velocity="60"/>
  </joint>

  <link name="boom">
    <inertial>
      <origin xyz="-0.4 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.001" iyy="0.04" izz="0.04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.6 0 0"/>
      <geometry><box size="1.2 0.025 0.025"/></geometry>
      <material name="steel"/>
    </visual>
  </link>
  <joint name="reach" type="prismatic">
    <parent link="base_link"/>
    <child link="boom"/>
    <origin xyz="0.62 0 -0.53"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.01" upper="0.95" effort="80" velocity="0.9"/>
  </joint>

  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.04 0.05 0.04"/></geometry>
      <material name="black"/>
    </visual>
  </link>
  <joint name="side" type="prismatic">
    <parent link="boom"/>
    <child link="carriage"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0.1" effort="80" velocity="0.9"/>
  </joint>

  <link name="fork">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.05"/>
      <geometry><box size="0.012 0.012 0.42"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><box size="0.01 0.2 0.01"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0.1 0.195"/>
      <geometry><box size="0.006 0.006 0.07"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 -0.1 0.195"/>
      <geometry><box size="0.006 0.006 0.07"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.23" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.003" length="0.2"/></geometry>
      <material name="orange"/>
    </visual>
  </link>
  <joint name="lift" type="prismatic">
    <parent link="carriage"/>
    <child link="fork"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.01" upper="0.31" effort="80" velocity="0.9"/>
  </joint>

  <link name="blade"/>
  <joint name="blade_mount" type="fixed">
    <parent link="fork"/>
    <child link="blade"/>
    <origin xyz="0 0 0.23"/>
  </joint>
</robot>
