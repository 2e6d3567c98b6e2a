<!-- The scene of panda.toml. The simulator adds the robot, its tool, the connectors, the board and the parts. -->
<mujoco model="cell">
  <compiler angle="radian" inertiagrouprange="0 1"/>
  <!-- No gravity: the arm is taken to compensate for it exactly. -->
  <option timestep="0.001" integrator="implicitfast" solver="Newton" cone="elliptic" gravity="0 0 0">
    <flag multiccd="enable"/>
  </option>
  <statistic extent="1" center="0.4 0 0.2"/>
  <visual>
    <global offwidth="640" offheight="480"/>
    <quality offsamples="0" shadowsize="0" numslices="20" numstacks="8"/>
    <map znear="0.02" zfar="6"/>
    <headlight ambient="0.5 0.5 0.5" diffuse="0.2 0.2 0.2" specular="0 0 0"/>
  </visual>

  <default>
    <geom contype="0" conaffinity="0" condim="3" friction="0.3" solref="0.004 1" solimp="0 0.95 0.00002"/>
    <joint armature="0.1" damping="0.2"/>
    <site group="5"/>
    <default class="obstacle"><geom conaffinity="1"/></default>
  </default>

  <asset>
    <material name="steel" rgba="0.72 0.73 0.75 1" specular="0.7" shininess="0.4"/>
    <material name="plated" rgba="0.78 0.77 0.72 1" specular="0.7" shininess="0.4"/>
    <material name="insulator" rgba="0.16 0.3 0.62 1" specular="0.1"/>
    <material name="holes" rgba="0.03 0.03 0.03 1" specular="0"/>
    <material name="fixture" rgba="0.24 0.25 0.27 1" specular="0.1"/>
    <material name="hood" rgba="0.42 0.44 0.47 1" specular="0.2"/>
    <material name="gold" rgba="0.83 0.66 0.22 1" specular="0.7" shininess="0.4"/>
    <material name="ivory" rgba="0.88 0.87 0.82 1" specular="0.1"/>
    <material name="shade" rgba="0.13 0.13 0.14 1" specular="0"/>
    <material name="table" rgba="0.62 0.64 0.66 1" specular="0"/>
  </asset>

  <worldbody>
    <light name="lamp" type="directional" dir="-0.3 0.25 -1" diffuse="0.4 0.4 0.4" specular="0.3 0.3 0.3" castshadow="false"/>
    <geom name="table" class="obstacle" type="box" pos="0.35 0.05 -0.02" size="0.6 0.62 0.02" material="table"/>
    <geom group="1" type="box" pos="0 0 -0.8" size="3 3 0.01" rgba="0.27 0.3 0.34 1"/>
    <geom group="1" type="box" pos="-0.9 0 0.5" size="0.01 3 1.5" rgba="0.42 0.47 0.54 1"/>
    <geom group="1" type="box" pos="0 -1.1 0.5" size="3 0.01 1.5" rgba="0.42 0.47 0.54 1"/>
  </worldbody>

  <include file="robot.xml"/>

  <worldbody>
    <body name="loose plug" mocap="true"/>
    <body name="stuck plug" mocap="true"/>
    <body name="clutter" mocap="true"/>

    <!-- The socket's frame: origin in the middle of its face, axes as the tool's when the plug goes in. -->
    <body name="socket" mocap="true"/>
    <body name="neighbour" mocap="true"/>
    <!-- A chip that keeps the plug 2 mm from home. -->
    <body name="chip" mocap="true">
      <geom class="obstacle" type="box" size="0.006 0.0011 0.0011" rgba="0.7 0.45 0.2 1"/>
    </body>
    <body name="glove" mocap="true">
      <geom type="ellipsoid" size="0.055 0.06 0.014" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="-0.039 0.03 0 -0.043 0.085 0" size="0.0135" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="-0.013 0.03 0 -0.014 0.1 0" size="0.0135" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="0.013 0.03 0 0.014 0.105 0" size="0.0135" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="0.039 0.03 0 0.043 0.095 0" size="0.0135" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="0.04 -0.02 0 0.08 0.025 0" size="0.0145" rgba="0.25 0.45 0.8 1"/>
      <geom type="capsule" fromto="0 -0.04 0 0 -0.2 0.03" size="0.028" rgba="0.25 0.45 0.8 1"/>
    </body>
  </worldbody>
</mujoco>
