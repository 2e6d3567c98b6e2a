<!-- What touches in the AUBO cell. core/sim/aubo_world.py adds the parts. Bodies have z down, as the tool has. -->
<mujoco model="aubo">
  <option timestep="0.002" integrator="implicitfast" solver="Newton" cone="elliptic">
    <flag multiccd="enable"/>
  </option>
  <default>
    <geom contype="0" conaffinity="0" condim="3" solref="0.004 1" solimp="0 0.95 0.00002"/>
  </default>

  <worldbody>
    <body name="table" mocap="true"><geom type="plane" size="1 1 1" zaxis="0 0 -1" conaffinity="3"/></body>
    <body name="fence" mocap="true"/>
    <body name="housing" mocap="true"/>
    <body name="bolt" mocap="true"/>
    <body name="nut"><freejoint name="nut"/></body>

    <!-- The arm holds its commanded pose against any load. Only the pad's spring gives. -->
    <body name="tool" mocap="true">
      <body name="pad" gravcomp="1">
        <joint name="spring" type="slide" axis="0 0 -1" range="0 0.01" stiffness="1500" springref="-0.002" damping="40"
               solreflimit="0.004 1" solimplimit="0.99 0.99 0.001"/>
        <site name="pad"/>
      </body>
    </body>
  </worldbody>

  <equality>
    <weld name="suction" body1="pad" body2="nut" active="false" solref="0.004 1" solimp="0.99 0.99 0.001" torquescale="0.05"/>
  </equality>
  <sensor><force site="pad"/></sensor>
</mujoco>
