<!-- The AUBO i5, for the simulator. It holds its commanded pose against any load, so only its tool is a body. -->
<mujoco>
  <custom>
    <!-- Its Denavit-Hartenberg lengths: shoulder, upper arm, forearm and three wrists. -->
    <numeric name="links" data="0.122 0.408 0.376 0.1215 0.1025 0.094"/>
  </custom>
  <worldbody>
    <body name="tool" mocap="true"><include file="tool.xml"/></body>
  </worldbody>
  <sensor><force site="tool"/></sensor>
</mujoco>
