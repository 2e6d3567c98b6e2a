<!-- The scene of aubo.toml: only what touches. The simulator adds the robot, its tool and the parts. -->
<mujoco model="aubo">
  <option timestep="0.002" integrator="implicitfast" solver="Newton" cone="elliptic">
    <flag multiccd="enable"/>
  </option>
  <default>
    <geom contype="0" conaffinity="0" condim="3" solref="0.004 1" solimp="0 0.95 0.00002"/>
  </default>

  <worldbody>
    <!-- Its z points down, as the tool's and the parts' do. -->
    <body name="table" mocap="true"><geom type="plane" size="1 1 1" zaxis="0 0 -1" conaffinity="3"/></body>
  </worldbody>

  <include file="robot.xml"/>
</mujoco>
