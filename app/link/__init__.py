"""The link to a line: one state machine, behind Modbus TCP and text over TCP. See docs/line.md."""
