<!-- The demo cell. core/sim/scene.py adds the meshes and textures: the connectors, the board and the parts. -->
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
    <default class="link"><geom group="1" density="750" rgba="0.95 0.95 0.96 1"/></default>
    <default class="trim"><geom group="1" density="100" type="cylinder" rgba="0.16 0.17 0.19 1"/></default>
    <default class="tool"><geom contype="1"/></default>
    <default class="obstacle"><geom conaffinity="1"/></default>
    <default class="spring"><general biastype="affine"/></default>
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
    <body name="target" mocap="true"><site name="target"/></body>

    <!-- Joint frames: the Panda's Denavit-Hartenberg table. The masses are those of the primitives. -->
    <geom class="link" type="cylinder" fromto="0 0 0 0 0 0.135" size="0.068"/>
    <geom class="link" type="box" pos="-0.05 0 0.04" size="0.075 0.066 0.04"/>
    <geom class="trim" fromto="0 0 0 0 0 0.012" size="0.1"/>
    <geom class="trim" fromto="0 0 0.135 0 0 0.145" size="0.064"/>
    <body name="link1" pos="0 0 0.333">
      <joint range="-2.8973 2.8973"/>
      <geom class="link" type="capsule" fromto="0 0 -0.16 0 -0.03 -0.02" size="0.06"/>
      <geom class="link" type="capsule" fromto="0 -0.06 0 0 0.06 0" size="0.064"/>
      <geom class="trim" fromto="0 -0.004 0 0 0.004 0" size="0.066"/>
      <body name="link2" quat="1 -1 0 0">
        <joint range="-1.7628 1.7628"/>
        <geom class="link" type="capsule" fromto="0 -0.02 0.03 0 -0.18 0" size="0.058"/>
        <geom class="trim" fromto="0 -0.19 0 0 -0.198 0" size="0.059"/>
        <body name="link3" pos="0 -0.316 0" quat="1 1 0 0">
          <joint range="-2.8973 2.8973"/>
          <geom class="link" type="capsule" fromto="0 0 -0.11 0.0825 0.035 0" size="0.055"/>
          <body name="link4" pos="0.0825 0 0" quat="1 1 0 0">
            <joint range="-3.0718 -0.0698"/>
            <geom class="link" type="capsule" fromto="0 0 -0.055 0 0 0.055" size="0.057"/>
            <geom class="trim" fromto="0 0 -0.004 0 0 0.004" size="0.059"/>
            <geom class="link" type="capsule" fromto="0 0 0.035 -0.0825 0.11 0" size="0.054"/>
            <body name="link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
              <joint range="-2.8973 2.8973"/>
              <geom class="trim" fromto="0 0 -0.264 0 0 -0.256" size="0.056"/>
              <geom class="link" type="capsule" fromto="0 0 -0.25 0 0.005 -0.21" size="0.053"/>
              <geom class="link" type="capsule" fromto="0 0.015 -0.2 0 0.07 -0.02" size="0.036"/>
              <body name="link6" quat="1 1 0 0">
                <joint range="-0.0175 3.7525"/>
                <geom class="link" type="capsule" fromto="0 0 -0.07 0 0 0.005" size="0.047"/>
                <geom class="trim" fromto="0 0 -0.024 0 0 -0.016" size="0.049"/>
                <geom class="link" type="capsule" fromto="0 0 0.005 0.088 0 0" size="0.04"/>
                <body name="link7" pos="0.088 0 0" quat="1 1 0 0">
                  <joint range="-2.8973 2.8973"/>
                  <geom class="link" type="capsule" fromto="0 0 -0.03 0 0 0.045" size="0.044"/>
                  <geom class="trim" fromto="0 0 0.05 0 0 0.057" size="0.045"/>
                  <geom class="link" type="cylinder" fromto="0 0 0.057 0 0 0.092" size="0.044"/>
                  <geom class="trim" fromto="0 0 0.092 0 0 0.107" size="0.032"/>
                  <!-- The tool's frame: origin at the plug's tip, z the way it goes in, x along its length. -->
                  <body name="tool" pos="0 0 0.242" euler="0 0 0.78539816">
                    <site name="tool"/>
                    <geom class="link" contype="1" type="box" pos="0 0 -0.1" size="0.085 0.025 0.027"/>
                    <geom class="link" type="capsule" fromto="-0.075 0 -0.11 0.075 0 -0.11" size="0.028"/>
                    <geom class="trim" type="box" pos="0 0 -0.072" size="0.07 0.014 0.002"/>
                    <geom class="trim" type="box" pos="0 0.05 -0.13" size="0.015 0.035 0.003"/>
                    <geom class="link" contype="1" type="box" pos="0 0.079 -0.122" euler="0.305 0 0" size="0.045 0.0125 0.012" rgba="0.6 0.62 0.65 1"/>
                    <geom name="left finger" type="box" pos="-0.026 0 -0.047" size="0.005 0.008 0.025" rgba="0.2 0.2 0.22 1"/>
                    <geom name="right finger" type="box" pos="0.026 0 -0.047" size="0.005 0.008 0.025" rgba="0.2 0.2 0.22 1"/>
                    <body name="held plug"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>

    <body name="loose plug" mocap="true"/>
    <body name="stuck plug" mocap="true"/>
    <body name="clutter" mocap="true"/>

    <!-- The socket's frame: origin in the middle of its face, axes as the tool's when the plug goes in. -->
    <body name="socket" mocap="true"/>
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

  <!-- Cartesian impedance: six springs with dampers between the tool and its target. -->
  <actuator>
    <general class="spring" site="tool" refsite="target" gear="1 0 0 0 0 0"/>
    <general class="spring" site="tool" refsite="target" gear="0 1 0 0 0 0"/>
    <general class="spring" site="tool" refsite="target" gear="0 0 1 0 0 0"/>
    <general class="spring" site="tool" refsite="target" gear="0 0 0 1 0 0"/>
    <general class="spring" site="tool" refsite="target" gear="0 0 0 0 1 0"/>
    <general class="spring" site="tool" refsite="target" gear="0 0 0 0 0 1"/>
  </actuator>

  <sensor>
    <contact subtree2="tool" data="force torque pos" reduce="netforce"/>
  </sensor>
</mujoco>
