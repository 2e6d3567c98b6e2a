<!-- The Franka Panda, for the simulator. -->
<mujoco>
  <default>
    <default class="link"><geom group="1" density="750" rgba="0.95 0.95 0.96 1"/></default>
    <default class="trim"><geom group="1" density="100" type="cylinder" rgba="0.16 0.17 0.19 1"/></default>
    <default class="spring"><general biastype="affine"/></default>
  </default>

  <custom>
    <!-- The joint angles from which other poses are reached, and the joint that the null space holds at zero. -->
    <numeric name="posture" data="0 -0.2 0 -2.3 0 2.1 0.7853981633974483"/>
    <numeric name="elbow" data="0 0 1 0 0 0 0"/>
  </custom>

  <worldbody>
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
                    <include file="tool.xml"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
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
