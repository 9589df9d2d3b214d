"""What the tests of the hosts share."""
