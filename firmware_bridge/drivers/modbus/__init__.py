"""The Modbus RTU driver. From the top down: device, line, master, port."""
