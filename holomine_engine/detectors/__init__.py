"""The jobs that train and test a detector. They choose the Sensor, and hand it to `detection`."""
