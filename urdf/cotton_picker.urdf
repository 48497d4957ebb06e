<?xml version="1.0"?>
<!-- A cart with a four-joint arm and a suction lance. It drives along x, with the row on its left. -->
<robot name="cotton_picker">
  <material name="paint"><color rgba="0.95 0.45 0.08 1"/></material>
  <material name="frame"><color rgba="0.16 0.25 0.38 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0.05 -0.16 0.2" rpy="0 0 0"/>
      <geometry><box size="1.0 0.64 0.12"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="-0.3 -0.51 0.14" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.14" length="0.06"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="-0.3 0.19 0.14" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.14" length="0.06"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0.4 -0.51 0.14" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.14" length="0.06"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0.4 0.19 0.14" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.14" length="0.06"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0 -0.3 0.32" rpy="0 0 0"/>
      <geometry><cylinder radius="0.08" length="0.12"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0.42 0.07 0.45" rpy="0 0 0"/>
      <geometry><cylinder radius="0.015" length="0.38"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0.42 0.08 0.65" rpy="0 0 0"/>
      <geometry><box size="0.09 0.03 0.03"/></geometry>
      <material name="rubber"/>
    </visual>
  </link>

  <joint name="pan" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 -0.3 0.45" rpy="0 0 1.570796"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.2" upper="1.2" velocity="3.1416" effort="150"/>
  </joint>
  <link name="turret">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.065" length="0.14"/></geometry>
      <material name="rubber"/>
    </visual>
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="3"/>
      <inertia ixx="0.008" iyy="0.006" izz="0.008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.2" upper="2.2" velocity="3.1416" effort="150"/>
  </joint>
  <link name="upper_arm">
    <visual>
      <origin xyz="0.3 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.04" length="0.6"/></geometry>
      <material name="paint"/>
    </visual>
    <inertial>
      <origin xyz="0.3 0 0"/>
      <mass value="2.5"/>
      <inertia ixx="0.002" iyy="0.076" izz="0.076" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.6 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-2.7" upper="-0.2" velocity="3.1416" effort="80"/>
  </joint>
  <link name="forearm">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.048" length="0.1"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0.3 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.032" length="0.6"/></geometry>
      <material name="paint"/>
    </visual>
    <inertial>
      <origin xyz="0.3 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.001" iyy="0.045" izz="0.045" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="lance"/>
    <origin xyz="0.6 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-1.0" upper="2.0" velocity="3.1416" effort="20"/>
  </joint>
  <link name="lance">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.036" length="0.07"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0.135 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.27"/></geometry>
      <material name="frame"/>
    </visual>
    <visual>
      <origin xyz="0.285 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.016" length="0.03"/></geometry>
      <material name="rubber"/>
    </visual>
    <inertial>
      <origin xyz="0.12 0 0"/>
      <mass value="0.4"/>
      <inertia ixx="0.0001" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="nozzle_joint" type="fixed">
    <parent link="lance"/>
    <child link="nozzle"/>
    <origin xyz="0.3 0 0" rpy="0 1.570796 0"/>
  </joint>
  <link name="nozzle"/>
</robot>
