<!-- The Franka Hand with a wrist camera, in the TCP's frame. -->
<mujoco>
  <site name="tool"/>
  <geom class="link" contype="1" type="box" pos="0 0 -0.1" size="0.085 0.025 0.027"/>
  <geom class="link" type="capsule" fromto="-0.075 0 -0.11 0.075 0 -0.11" size="0.028"/>
  <geom class="trim" type="box" pos="0 0 -0.072" size="0.07 0.014 0.002"/>
  <geom class="trim" type="box" pos="0 0.05 -0.13" size="0.015 0.035 0.003"/>
  <geom class="link" contype="1" type="box" pos="0 0.079 -0.122" euler="0.305 0 0" size="0.045 0.0125 0.012" rgba="0.6 0.62 0.65 1"/>
  <geom name="left finger" type="box" pos="-0.026 0 -0.047" size="0.005 0.008 0.025" rgba="0.2 0.2 0.22 1"/>
  <geom name="right finger" type="box" pos="0.026 0 -0.047" size="0.005 0.008 0.025" rgba="0.2 0.2 0.22 1"/>
  <body name="held plug">
    <!-- The grip is this joint's friction. Its armature keeps a slipping plug stable against stiff contacts. -->
    <joint name="slip" type="slide" range="-0.02 0.02" armature="2" damping="50" frictionloss="100" solreffriction="0.002 1" solimpfriction="0.9999 0.9999 0.001"/>
    <site name="plug"/>
  </body>
</mujoco>
