"""ROS messages to and from core types. Imports no rclpy."""
