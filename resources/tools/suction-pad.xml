<!-- A foam pad on a spring, in the TCP's frame. -->
<mujoco>
  <site name="flange" pos="0 0 -0.11"/>
  <body name="pad" gravcomp="1">
    <joint name="spring" type="slide" axis="0 0 -1" range="0 0.01" stiffness="1500" springref="-0.002" damping="40"
           solreflimit="0.004 1" solimplimit="0.99 0.99 0.001"/>
    <site name="tool"/>
    <geom name="pad" type="cylinder" fromto="0 0 0 0 0 -0.11" size="0.016" mass="0.05" contype="2"/>
    <geom type="cylinder" fromto="0 0 -0.11 0 0 -0.25" size="0.04" mass="0.05" contype="2"/>
  </body>
</mujoco>
